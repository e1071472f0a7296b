//! Takes skills out of their folders, the lock and the approvals.

use std::collections::{BTreeMap, BTreeSet};

use super::lock::Lock;
use super::occupant::Occupant;
use super::swap::{Swap, commit, sweep};
use super::target::{Place, folder_name};
use super::{InstallError, Target};
use crate::catalog::installers::INSTALLERS;
use crate::installed::Receipts;

pub struct Removal {
    pub names: Vec<String>,
    /// Where edited copies were moved to.
    pub kept: Vec<String>,
}

/// Removes all of `names`, or none. `is_forced` moves an edited skill aside.
pub fn remove(target: &Target, names: &[String], is_forced: bool) -> Result<Removal, InstallError> {
    let mut receipts = Receipts::open(&target.inventory)?;
    let mut lock = Lock::require(target)?;
    let (mut fates, mut listed, mut removed) = (Vec::new(), Vec::new(), Vec::new());
    for name in names {
        let places = left_behind(name, &lock, target, &receipts);
        match places.is_empty() {
            true => listed.push(name.clone()),
            false => removed.push(name.clone()),
        }
        for place in places {
            let fate = Occupant::of(&place.path).fate(&place, None, &receipts, is_forced)?;
            fates.push((place.path, fate));
        }
    }
    let chosen = match listed.is_empty() {
        true => BTreeMap::new(),
        false => lock.chosen(&listed, target)?,
    };
    for (name, locked) in &chosen {
        for place in target.places(name, &locked.agents)? {
            let fate =
                Occupant::of(&place.path).fate(&place, Some(locked), &receipts, is_forced)?;
            sweep(&place.path);
            fates.push((place.path, fate));
        }
        lock.skills.remove(name);
    }
    let present = fates.iter().filter(|(it, _)| it.symlink_metadata().is_ok());
    let swaps = present.map(|(path, fate)| Swap::stage(path, None, *fate));
    let kept = commit(swaps.collect::<Result<_, _>>()?, Some(&lock), target)?;
    receipts.forget(&Vec::from_iter(fates.iter().map(|(path, _)| &**path)))?;
    Ok(Removal {
        names: removed.into_iter().chain(chosen.into_keys()).collect(),
        kept,
    })
}

/// The copies that were written here of a skill which someone else has since taken out of the lock.
fn left_behind(name: &str, lock: &Lock, target: &Target, receipts: &Receipts) -> Vec<Place> {
    let Some(name) = folder_name(name).filter(|name| !lock.skills.contains_key(name)) else {
        return Vec::new();
    };
    let agents = INSTALLERS
        .agents
        .iter()
        .filter_map(|it| it.names.iter().next());
    let places = agents.flat_map(|agent| target.places(&name, &BTreeSet::from([agent.to_owned()])));
    let written = places
        .flatten()
        .filter(|place| receipts.of(&place.path).is_some());
    let distinct = BTreeMap::from_iter(written.map(|place| (place.path.clone(), place)));
    distinct.into_values().collect()
}
