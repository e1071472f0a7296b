//! What a model replied in the last run, which is stored with each skill.

use std::collections::BTreeMap;

use super::packed::{PackedSkill, select_skills};
use super::{Store, rows};
use crate::audit::AuditError;

impl Store {
    /// For each skill that the model has a word on, its replies by their requests' keys.
    pub fn replies(&self) -> Result<Vec<BTreeMap<String, String>>, AuditError> {
        let read = |row: &rusqlite::Row| {
            let outcome = PackedSkill::read(row)?.skill()?.ledger.llm;
            Ok(outcome.map(|outcome| outcome.replies))
        };
        let all = self.with(|db| rows(db, select_skills!("", ""), [], read))?;
        Ok(all.into_iter().flatten().collect())
    }
}
