//! What lies in a skill's place, and whether it is skillvet's to replace.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;

use super::InstallError;
use super::lock::Locked;
use super::target::Place;
use crate::catalog::installers::INSTALLERS;
use crate::installed::Receipts;
use crate::package::{Hashes, Replica};
use crate::source::Folder;
use crate::support::text::shortlist;

const CHANGES_SHOWN: usize = 5;

pub enum Occupant {
    Nothing,
    /// A link or a file, or what cannot be looked at.
    Other,
    Folder(Replica),
}

/// What becomes of an occupant when its place is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Deleted,
    /// It may hold the user's work.
    Kept,
}

impl Occupant {
    pub fn of(path: &Path) -> Self {
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => {
                Self::Folder(Replica::read(&Folder::anywhere(), path, |_| false))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Self::Nothing,
            _ => Self::Other,
        }
    }

    /// Its content, if all of that was read and has this digest.
    pub fn matching(&self, digest: &str) -> Option<&Replica> {
        match self {
            Self::Folder(replica) if replica.unread().next().is_none() => {
                (replica.hashes().digest() == digest).then_some(replica)
            }
            _ => None,
        }
    }

    /// Its content and the digest that it was installed with, if the user has not edited it since.
    /// `locked` is the lock's entry for this place.
    pub fn unedited(
        &self,
        place: &Place,
        locked: Option<&Locked>,
        receipts: &Receipts,
    ) -> Option<(&Replica, String)> {
        let Self::Folder(replica) = self else {
            return None;
        };
        let is_known = |digest: &String| {
            locked.is_some_and(|locked| locked.digest == *digest)
                || (receipts.of(&place.path)).is_some_and(|it| it.written.contains(digest))
        };
        let (all, mut tidy) = (replica.hashes(), replica.hashes());
        (tidy.0).retain(|path, _| !INSTALLERS.is_litter(path));
        let digest = [all, tidy].iter().map(Hashes::digest).find(is_known)?;
        replica
            .unread()
            .next()
            .is_none()
            .then_some((replica, digest))
    }

    /// Fails unless it may give way.
    pub fn fate(
        &self,
        place: &Place,
        locked: Option<&Locked>,
        receipts: &Receipts,
        is_forced: bool,
    ) -> Result<Fate, InstallError> {
        match (self, locked) {
            (Self::Nothing, _) => Ok(Fate::Deleted),
            (Self::Folder(replica), _) if replica.entries.is_empty() => Ok(Fate::Deleted),
            _ if self.unedited(place, locked, receipts).is_some() => Ok(Fate::Deleted),
            (_, None) if receipts.of(&place.path).is_none() => {
                Err(InstallError::Foreign(place.shown.clone()))
            }
            _ if is_forced => Ok(Fate::Kept),
            (_, None) => Err(InstallError::Edited {
                place: place.shown.clone(),
                changes: "since it was installed".into(),
            }),
            (_, Some(locked)) => Err(InstallError::Edited {
                place: place.shown.clone(),
                changes: shortlist(&self.differences(&locked.files), CHANGES_SHOWN),
            }),
        }
    }

    /// Each way in which it is not `wanted`, as in `modified: SKILL.md`.
    pub fn differences(&self, wanted: &Hashes) -> Vec<String> {
        let Self::Folder(replica) = self else {
            return vec!["it is not a folder".into()];
        };
        let present = replica.hashes();
        let unread: BTreeSet<_> = replica.unread().map(|(path, _)| path).collect();
        let differences = present.differences(wanted, |path| unread.contains(path));
        let spell = |(word, path)| format!("{word}: {path}");
        differences.into_iter().map(spell).collect()
    }
}
