//! The rows behind the view `findings`. They are for other programs, which cannot read a result.

use rusqlite::Connection;

use super::rows;
use crate::audit::error::Trouble;
use crate::model::{Finding, Skill};

/// `id` is the skill's row.
pub(super) fn add(db: &Connection, id: i64, skill: &Skill) -> Result<(), Trouble> {
    let sql = "INSERT INTO finding_rows VALUES (?, ?, ?, ?, ?, ?, ?, coalesce(unhex(?), x''))";
    for (finding, number) in skill.findings.iter().zip(0_i64..) {
        let at = &finding.location;
        let rest = at.file.strip_prefix(&skill.path);
        db.prepare_cached(sql)?.execute((
            id,
            number,
            kind_of(db, finding)?,
            &finding.message,
            rest.is_some(),
            rest.unwrap_or(&at.file),
            at.line as i64,
            &finding.fingerprint,
        ))?;
    }
    Ok(())
}

pub(super) fn remove(db: &Connection, id: i64) -> Result<(), Trouble> {
    db.prepare_cached("DELETE FROM finding_rows WHERE skill = ?")?
        .execute([id])?;
    Ok(())
}

fn kind_of(db: &Connection, finding: &Finding) -> Result<i64, Trouble> {
    let kind = [
        &finding.rule,
        finding.category.as_str(),
        finding.severity.as_str(),
        finding.confidence.as_str(),
        finding.verdict().as_str(),
    ];
    let sql = "SELECT id FROM finding_kinds
               WHERE (rule, category, severity, confidence, verdict) = (?, ?, ?, ?, ?)";
    if let Some(id) = rows(db, sql, kind, |row| Ok(row.get(0)?))?.pop() {
        return Ok(id);
    }
    let sql = "INSERT INTO finding_kinds VALUES (NULL, ?, ?, ?, ?, ?)";
    Ok(db.prepare_cached(sql)?.insert(kind)?)
}
