//! Deletes what mere use has left in an approved skill. Python runs a cache in its source's place,
//! so one cannot be overlooked, and denying it would stop a skill after its first run.

use std::fs;

use crate::catalog::installers::INSTALLERS;
use crate::model::Verdict;
use crate::scan::ActiveSkill;

/// Returns whether it deleted anything. It leaves a skill with any other change as evidence.
pub fn remove(active: &ActiveSkill) -> bool {
    let ActiveSkill { skill, edits, .. } = active;
    if skill.verdict == Verdict::Block || !edits.iter().all(|it| INSTALLERS.is_litter(&it.file)) {
        return false;
    }
    let Ok(top) = skill.ledger.location.canonicalize() else {
        return false;
    };
    let paths = edits.iter().map(|edit| top.join(&edit.file));
    // No link may lead to a file elsewhere.
    let direct = paths.filter(|path| path.canonicalize().is_ok_and(|real| real == *path));
    direct.filter(|path| fs::remove_file(path).is_ok()).count() > 0
}
