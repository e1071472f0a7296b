//! Applies a database's takedowns to the skills of a later run.

use rustc_hash::FxHashMap;

use super::store::Store;
use super::takedowns::Takedowns;
use super::{AuditError, content};
use crate::model::{Skill, Traits};

pub struct Memory {
    takedowns: Takedowns,
    /// For each skill that is taken down and still there: its own digest, and the run on whose
    /// results that was decided.
    awaiting: FxHashMap<String, (String, i64)>,
}

impl Memory {
    pub fn of(store: &Store) -> Result<Self, AuditError> {
        let all = store.takedowns()?;
        let runs: FxHashMap<_, _> = all.iter().map(|one| (&one.path, one.run)).collect();
        let awaiting = store.awaiting_removal()?.into_iter().map(|(path, digest)| {
            let run = runs.get(&path).copied().unwrap_or_default();
            (path, (digest, run))
        });
        Ok(Self {
            awaiting: awaiting.collect(),
            takedowns: Takedowns::new(all),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.takedowns.is_empty()
    }

    /// `skill` has paths from the mirror's folder.
    pub fn judge(&self, skill: &mut Skill, publisher: Option<&str>, traits: &Traits) {
        if self.is_empty() {
            return;
        }
        // A skill is no return of itself, nor of what was taken down with it or after it.
        let before = match self.awaiting.get(&skill.path) {
            Some((digest, run)) if digest == content::own_digest(skill) => *run,
            _ => i64::MAX,
        };
        self.takedowns.judge(skill, traits, publisher, before);
    }
}
