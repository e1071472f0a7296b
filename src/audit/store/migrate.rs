//! Brings an earlier version's database up to date. Only a command that writes does so, and
//! inside its transaction: reading needs no migration, and works on a read-only file.

use rusqlite::Connection;

use super::packed::{PackedSkill, select_skills};
use super::{VERSION, decisions, findings, now, rows, takedowns, text, version};
use crate::audit::error::Trouble;

pub fn migrate(db: &Connection) -> Result<(), Trouble> {
    let found = version(db)?;
    if found < 2 {
        record_accepted_risks(db)?;
    }
    if found < 3 {
        let earlier = takedowns::from_decisions(db)?;
        db.execute_batch(include_str!("takedowns.sql"))?;
        earlier
            .iter()
            .try_for_each(|one| takedowns::save(db, one))?;
    }
    // Results and analyses stay plain text until a run replaces them.
    if found < 4 {
        db.execute_batch(include_str!("findings.sql"))?;
        rows(db, select_skills!(", skills.id", ""), [], |row| {
            findings::add(db, row.get(5)?, &PackedSkill::read(row)?.skill()?)
        })?;
        db.pragma_update(None, "user_version", VERSION)?;
    }
    Ok(())
}

/// Has a file from before version 4 give back its unused pages, now and from now on. It must be
/// outside a transaction, and needs room for a copy, so the next run tries again if it fails.
pub fn shrink(db: &Connection) {
    if let Ok(0) = db.pragma_query_value(None, "auto_vacuum", |row| row.get::<_, i32>(0)) {
        let _ = db.execute_batch("PRAGMA auto_vacuum = FULL; VACUUM");
    }
}

/// Version 1 did not keep what an acceptance was of. Unless a run has since found the skill worse,
/// that is its last result, or else the verdict with which it left the mirror.
fn record_accepted_risks(db: &Connection) -> Result<(), Trouble> {
    db.execute_batch("ALTER TABLE decisions ADD COLUMN risk TEXT")?;
    db.execute(
        "UPDATE decisions SET ended = ? WHERE ended ISNULL AND decision = 'accepted' AND path IN (
             SELECT path FROM changes JOIN runs ON runs.id = run
             WHERE kind = 'worse' AND changes.path = decisions.path AND finished > made)",
        [now()],
    )?;
    let sql = "SELECT path FROM decisions WHERE ended ISNULL AND decision = 'accepted'";
    for path in rows(db, sql, [], |row| Ok(text(row, 0)?.to_owned()))? {
        let sql = "UPDATE decisions SET risk = coalesce(?2, (
                       SELECT json_object('verdict', before) FROM changes
                       WHERE changes.path = ?1 AND before NOTNULL ORDER BY run DESC LIMIT 1))
                   WHERE path = ?1 AND ended ISNULL";
        let risk = decisions::last_risk(db, &path)?;
        db.prepare_cached(sql)?.execute((&path, risk))?;
    }
    Ok(())
}
