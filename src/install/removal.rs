//! Takes skills out of their folders, the lock and the approvals.

use super::lock::Lock;
use super::occupant::Occupant;
use super::swap::{Swap, commit, sweep};
use super::{InstallError, Target};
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
    let chosen = lock.chosen(names, target)?;
    let mut fates = Vec::new();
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
        names: chosen.into_keys().collect(),
        kept,
    })
}
