//! Compares the installed folders with the lock files. It writes nothing and opens no connection.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::lock::Lock;
use super::occupant::Occupant;
use super::target::Place;
use super::{InstallError, Target, npx};
use crate::package::holds_package;

/// One copy of one skill.
pub struct Check {
    pub place: Place,
    pub state: State,
}

pub enum State {
    Intact,
    Missing,
    /// With each difference.
    Changed(Vec<String>),
    /// It lies beside locked skills, as a project's own may.
    Unlocked,
}

pub fn verify(target: &Target) -> Result<Vec<Check>, InstallError> {
    let (lock, theirs) = (Lock::read(target)?, npx::verify(target)?);
    if lock.is_none() && theirs.is_none() {
        return Err(InstallError::NoLock(target.show(&target.lock_file)));
    }
    let mut checks = theirs.unwrap_or_default();
    for (name, locked) in lock.unwrap_or_default().skills {
        for place in target.places(&name, &locked.agents)? {
            let state = match Occupant::of(&place.path) {
                Occupant::Nothing => State::Missing,
                found if found.matching(&locked.digest).is_some() => State::Intact,
                found => State::Changed(found.differences(&locked.files)),
            };
            checks.push(Check { place, state });
        }
    }
    let checked: BTreeSet<PathBuf> = checks.iter().map(|it| it.place.path.clone()).collect();
    let folders: BTreeSet<_> = checked.iter().filter_map(|path| path.parent()).collect();
    for entry in folders
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten()
    {
        let path = entry.path();
        let is_checked = checked.contains(&path) || checked.contains(&super::target::real(&path));
        if !is_checked && holds_package(&path) {
            let (place, state) = (target.place(path), State::Unlocked);
            checks.push(Check { place, state });
        }
    }
    checks.sort_by(|one, other| one.place.path.cmp(&other.place.path));
    Ok(checks)
}
