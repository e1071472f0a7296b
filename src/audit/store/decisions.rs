//! What an operator decided about a skill. A decision never changes a verdict.

use std::collections::BTreeMap;

use rusqlite::Connection;

use super::migrate::migrate;
use super::packed::{PackedSkill, parse_skill};
use super::{Audit, Store, exclusive, now, rows, takedowns, text, version, word};
use crate::audit::error::Trouble;
use crate::audit::stored::{StoredRisk, Takedown, to_json};
use crate::audit::{AuditError, content};
use crate::model::{Skill, spelled_enum};

spelled_enum! {
    #[derive(clap::ValueEnum)]
    pub enum Ruling {
        /// It may stay
        Accepted = "accepted",
        /// It was, or is being, removed
        TakenDown = "taken-down",
        /// No decision stands
        Open = "open",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub ruling: Ruling,
    pub reason: String,
    /// Seconds since 1970.
    pub made: i64,
}

impl Audit {
    /// Records `ruling` on each of `skills`, or on none. A takedown is kept of each of `kept`, and
    /// withdrawn of whatever stood at each of `cleared`. It is on the disk when this returns.
    pub(in crate::audit) fn record(
        &self,
        (ruling, reason): (Ruling, &str),
        skills: &[Skill],
        kept: &[Skill],
        cleared: &[String],
    ) -> Result<Vec<Takedown>, AuditError> {
        self.store.with(|db| {
            // This reads the whole audit, so it comes before the lock.
            let taken_down = takedowns::of(db, kept, reason, self.run.id)?;
            db.execute_batch("COMMIT")?;
            db.pragma_update(None, "synchronous", "FULL")?;
            let transaction = exclusive(db)?;
            migrate(db)?;
            let decision = Decision {
                ruling,
                reason: reason.to_owned(),
                made: now(),
            };
            for skill in skills {
                let (digest, risk) = (content::digest(skill), to_json(&StoredRisk::of(skill)));
                record(db, &skill.path, &digest, &decision, Some(&risk))?;
                if ruling == Ruling::Accepted {
                    takedowns::spare(db, skill)?;
                }
            }
            for path in cleared {
                takedowns::withdraw(db, path, None)?;
            }
            for takedown in &taken_down {
                takedowns::save(db, takedown)?;
            }
            transaction.commit()?;
            Ok(taken_down)
        })
    }
}

fn record(
    db: &Connection,
    path: &str,
    digest: &str,
    decision: &Decision,
    risk: Option<&str>,
) -> Result<(), Trouble> {
    db.prepare_cached("UPDATE decisions SET ended = ? WHERE path = ? AND ended ISNULL")?
        .execute((decision.made, path))?;
    let Decision {
        ruling,
        reason,
        made,
    } = decision;
    let sql = "INSERT INTO decisions (path, digest, decision, reason, made, ended, risk)
               VALUES (?, ?, ?, ?, ?, ?, ?)";
    let ended = (*ruling == Ruling::Open).then_some(made);
    let risk = risk.filter(|_| *ruling == Ruling::Accepted);
    let values = (path, digest, ruling.as_str(), reason, made, ended, risk);
    db.prepare_cached(sql)?.execute(values)?;
    match ruling {
        Ruling::TakenDown => Ok(()),
        Ruling::Accepted | Ruling::Open => takedowns::withdraw(db, path, Some(digest)),
    }
}

/// A takedown of content that was not all hashed lasts until the next run, which cannot tell
/// whether the rest was replaced.
pub(super) fn end_the_unverifiable(db: &Connection) -> Result<(), Trouble> {
    let mut ended = Vec::new();
    each_decided(db, Ruling::TakenDown, |id, _, skill| {
        ended.extend((!content::is_whole(skill)).then_some(id));
        Ok(())
    })?;
    ended.into_iter().try_for_each(|id| end(db, id))
}

/// An acceptance is of the risk that was known then. It ends when rules, advisories, policy or a
/// model make more of the same content.
pub(super) fn end_the_outgrown(db: &Connection) -> Result<(), Trouble> {
    let mut ended = Vec::new();
    each_decided(db, Ruling::Accepted, |id, path, skill| {
        let risk = accepted_risk(db, path)?;
        let risk = risk.map(|risk| serde_json::from_str::<StoredRisk>(&risk));
        let is_covered = risk.transpose()?.is_some_and(|risk| risk.covers(skill));
        ended.extend((!is_covered).then_some(id));
        Ok(())
    })?;
    ended.into_iter().try_for_each(|id| end(db, id))
}

/// Gives `visit` the id, path and skill of each `ruling` that stands for the content as it is now.
pub(super) fn each_decided(
    db: &Connection,
    ruling: Ruling,
    mut visit: impl FnMut(i64, &str, &Skill) -> Result<(), Trouble>,
) -> Result<(), Trouble> {
    let sql =
        "SELECT decisions.id, path, skills.id FROM decisions CROSS JOIN skills USING (path, digest)
               WHERE ended ISNULL AND decision = ?";
    rows(db, sql, [ruling.as_str()], |row| {
        let skill = PackedSkill::with_id(db, row.get(2)?)?.skill()?;
        visit(row.get(0)?, text(row, 1)?, &skill)
    })?;
    Ok(())
}

fn end(db: &Connection, id: i64) -> Result<(), Trouble> {
    db.prepare_cached("UPDATE decisions SET ended = ? WHERE id = ?")?
        .execute((now(), id))?;
    Ok(())
}

/// The risk in the last result for `path`, as it is stored.
pub(super) fn last_risk(db: &Connection, path: &str) -> Result<Option<String>, Trouble> {
    let sql = "SELECT result FROM unseen WHERE path = ?";
    let skill = match PackedSkill::at(db, path)? {
        Some(packed) => Some(packed.skill()?),
        None => rows(db, sql, [path], |row| parse_skill(text(row, 0)?))?.pop(),
    };
    Ok(skill.map(|skill| to_json(&StoredRisk::of(&skill))))
}

/// The risk that the standing decision on `path` accepts. A shard is only read, so not migrated.
fn accepted_risk(db: &Connection, path: &str) -> Result<Option<String>, Trouble> {
    if version(db)? == 1 {
        return last_risk(db, path);
    }
    let sql = "SELECT risk FROM decisions WHERE path = ? AND ended ISNULL";
    Ok(rows(db, sql, [path], |row| Ok(row.get(0)?))?
        .pop()
        .flatten())
}

/// `sql` gives the columns `path, digest, decision, reason, made`.
fn by_path(db: &Connection, sql: &str) -> Result<BTreeMap<String, (String, Decision)>, Trouble> {
    let read = |row: &rusqlite::Row| {
        let decision = Decision {
            ruling: word(text(row, 2)?)?,
            reason: row.get(3)?,
            made: row.get(4)?,
        };
        Ok((row.get(0)?, (row.get(1)?, decision)))
    };
    Ok(rows(db, sql, [], read)?.into_iter().collect())
}

impl Store {
    /// The decisions that stand for the content as it is now, by path, each with its digest.
    pub(super) fn decisions(&self) -> Result<BTreeMap<String, (String, Decision)>, AuditError> {
        let sql = "SELECT path, digest, decision, reason, made
                   FROM decisions JOIN skills USING (path, digest) WHERE ended ISNULL";
        self.with(|db| by_path(db, sql))
    }

    /// Takes over a shard's last word on each of its skills, a withdrawal too, unless this
    /// database has heard it already or has a later one.
    pub fn copy_decisions(&self, shard: &Audit) -> Result<(), AuditError> {
        let sql = "SELECT path, digest, decision, reason, made FROM decisions
                   WHERE id IN (SELECT max(id) FROM decisions GROUP BY path)
                     AND (ended ISNULL OR decision = 'open')
                     AND (path IN (SELECT path FROM skills) OR path IN (SELECT path FROM unseen))";
        let theirs = shard.store.with(|db| by_path(db, sql))?;
        self.with(|db| {
            let sql = "SELECT 1 FROM decisions WHERE path = ?1 AND (made > ?2
                           OR made = ?2 AND digest = ?3 AND decision = ?4 AND reason = ?5)";
            for (path, (digest, decision)) in &theirs {
                let Decision {
                    ruling,
                    reason,
                    made,
                } = decision;
                let values = (path, made, digest, ruling.as_str(), reason);
                if !db.prepare_cached(sql)?.exists(values)? {
                    let risk = accepted_risk(&shard.store.connection, path)?;
                    record(db, path, digest, decision, risk.as_deref())?;
                }
            }
            Ok(())
        })
    }
}
