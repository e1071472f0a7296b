//! Replaces the last run's results with this one's, in one transaction.

use std::collections::BTreeSet;

use rusqlite::{Connection, Transaction};
use rustc_hash::FxHashSet;

use super::migrate::{migrate, shrink};
use super::packed::{Packed, PackedSkill, parse_skill, select_skills};
use super::{Run, Store, analyses, decisions, exclusive, findings, now, rows, text};
use crate::audit::error::Trouble;
use crate::audit::shortfall::Checks;
use crate::audit::stamps::Stamp;
use crate::audit::stored::{StoredRule, StoredRun, StoredSkill, to_json};
use crate::audit::{AuditError, Changed, Movement, content};
use crate::model::Skill;
use crate::rules::About;

/// Why a run has no result for a skill that an earlier one had.
#[derive(PartialEq)]
pub enum Absence {
    Removed,
    /// It lay in a folder or archive that could not be read.
    Unseen,
    InAnotherShard,
}

/// The analysis that a result was made from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub id: i64,
    pub json: &'a str,
    pub stamp: Option<&'a Stamp>,
}

/// Dropping it before `finish` leaves the database as it was.
pub struct Recorder<'a> {
    store: &'a Store,
    transaction: Transaction<'a>,
    run: i64,
    /// The run that this one's changes are counted from.
    previous: Option<i64>,
    seen: FxHashSet<i64>,
    /// What this run did not check, and the last one did.
    shortfall: Option<String>,
    /// Why a change was kept from counting as fixed, once one was.
    unproven: Option<String>,
}

impl Store {
    /// `engine`, `details` and `rules` say how the results were made.
    pub fn recorder<'r>(
        &self,
        run: i64,
        engine: &str,
        details: &StoredRun,
        rules: impl IntoIterator<Item = &'r About>,
    ) -> Result<Recorder<'_>, AuditError> {
        self.with(|db| {
            db.pragma_update(None, "synchronous", "FULL")?;
            let transaction = exclusive(db)?;
            migrate(db)?;
            decisions::end_the_unverifiable(db)?;
            let earlier_rules = rule_ids(db)?;
            db.execute("DELETE FROM rules", [])?;
            for about in rules {
                let values = (&about.id, to_json(&StoredRule::from(about)));
                db.execute("INSERT OR REPLACE INTO rules VALUES (?, ?)", values)?;
            }
            let checks = Checks {
                engine,
                details,
                rules: rule_ids(db)?,
            };
            let shortfall = Run::last(db)?.and_then(|last| {
                checks.shortfall(&Checks {
                    engine: &last.engine,
                    details: &last.details,
                    rules: earlier_rules,
                })
            });
            // Changes that no report has told are still news.
            let sql = "SELECT iif(delivered, id, coalesce(previous, id)) FROM runs
                       WHERE finished NOTNULL ORDER BY id DESC LIMIT 1";
            Ok(Recorder {
                store: self,
                transaction,
                run,
                previous: rows(db, sql, [], |row| Ok(row.get(0)?))?.pop(),
                seen: FxHashSet::default(),
                shortfall,
                unproven: None,
            })
        })
    }
}

impl Recorder<'_> {
    /// `skill` has paths from the mirror's folder.
    pub fn put(&mut self, mut skill: Skill, origin: Option<Origin>) -> Result<(), AuditError> {
        // These are bulky, and the analysis keeps them.
        (skill.ledger.addresses, skill.ledger.checksums) = Default::default();
        let path = skill.path.clone();
        let stored = StoredSkill::from(skill);
        let result = to_json(&stored);
        let store = self.store;
        let id = store.with(|db| {
            let sql = select_skills!(", skills.id, stamp", "WHERE path = ?");
            let read = |row: &rusqlite::Row| {
                let stamp = row.get::<_, Option<_>>(6)?.map(Stamp);
                Ok((PackedSkill::read(row)?, row.get(5)?, stamp))
            };
            let old = match rows(db, sql, [&path], read)?.pop() {
                Some((packed, id, old_stamp)) => {
                    let is_same_analysis = packed.analysis_id() == origin.map(|own| own.id);
                    let old = match origin.filter(|_| is_same_analysis) {
                        Some(origin) => packed.json_given(origin.json)?,
                        None => packed.json()?,
                    };
                    if is_same_analysis && old == result {
                        let stamp = origin.and_then(|own| own.stamp);
                        if stamp != old_stamp.as_ref() {
                            db.prepare_cached("UPDATE skills SET stamp = ? WHERE id = ?")?
                                .execute((stamp.map(|stamp| &stamp.0), id))?;
                        }
                        return Ok(id);
                    }
                    findings::remove(db, id)?;
                    if old == result {
                        return write(db, &stored.into(), origin, result);
                    }
                    Some(parse_skill(&old)?)
                }
                None => take_unseen(db, &path)?,
            };
            let skill = Skill::from(stored);
            if self.previous.is_some()
                && let Some(mut change) = Changed::between(old.as_ref(), &skill)
            {
                let was_sent = |skill: &Skill| {
                    (skill.ledger.llm.as_ref()).is_some_and(|outcome| outcome.unsent.is_none())
                };
                let lost_its_model = change.is_same_content
                    && old.as_ref().is_some_and(was_sent)
                    && !was_sent(&skill);
                let unasked = lost_its_model.then(|| "asked the model about fewer skills".into());
                if let Some(cause) = self.shortfall.clone().or(unasked) {
                    if change.kind == Movement::Fixed {
                        self.unproven = Some(cause);
                    }
                    change.unproven();
                }
                self.note(db, &change)?;
            }
            write(db, &skill, origin, result)
        })?;
        self.seen.insert(id);
        Ok(())
    }

    /// Takes the skills that were not `put` out of the results. Those that may still be there are
    /// kept aside, for a later run to compare or to find removed.
    pub fn drop_the_rest(&self, absence: impl Fn(&str) -> Absence) -> Result<(), AuditError> {
        self.store.with(|db| {
            let read = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?));
            let all = rows(db, "SELECT id, path FROM skills", [], read)?;
            for (id, path) in all.iter().filter(|(id, _)| !self.seen.contains(id)) {
                if absence(path) != Absence::InAnotherShard {
                    // As plain text, since its analysis is not kept.
                    db.prepare_cached("INSERT OR REPLACE INTO unseen VALUES (?, ?)")?
                        .execute((path, PackedSkill::with_id(db, *id)?.json()?))?;
                }
                findings::remove(db, *id)?;
                db.prepare_cached("DELETE FROM skills WHERE id = ?")?
                    .execute([id])?;
            }
            for path in rows(db, "SELECT path FROM unseen", [], |row| {
                Ok(row.get::<_, String>(0)?)
            })? {
                let absence = absence(&path);
                if absence != Absence::Unseen
                    && let Some(old) = take_unseen(db, &path)?
                    && absence == Absence::Removed
                {
                    self.note(db, &Changed::removed(&old))?;
                }
            }
            Ok(())
        })
    }

    /// Takes over what a shard could not see, for a database with no history of its own.
    pub fn adopt_unseen(&self, shard: &Store) -> Result<(), AuditError> {
        let read = |row: &rusqlite::Row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?));
        let unseen = shard.with(|db| rows(db, "SELECT path, result FROM unseen", [], read))?;
        self.store.with(|db| {
            for row in unseen {
                db.prepare_cached("INSERT OR IGNORE INTO unseen VALUES (?, ?)")?
                    .execute(row)?;
            }
            Ok(())
        })
    }

    pub fn has_history(&self) -> bool {
        self.previous.is_some()
    }

    /// Takes the changes that shards found, for a database with no history of its own.
    pub fn adopt(&mut self, changes: &[Changed], details: &StoredRun) -> Result<(), AuditError> {
        self.unproven.clone_from(&details.shortfall);
        self.previous = Some(0);
        let note_all = |db| changes.iter().try_for_each(|change| self.note(db, change));
        self.store.with(note_all)
    }

    fn note(&self, db: &Connection, change: &Changed) -> Result<(), Trouble> {
        let sql = "INSERT OR REPLACE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)";
        db.prepare_cached(sql)?.execute((
            self.run,
            &change.path,
            change.kind.as_str(),
            &change.name,
            change.before.map(|verdict| verdict.as_str()),
            change.after.map(|verdict| verdict.as_str()),
            to_json(&change.details()),
        ))?;
        Ok(())
    }

    pub fn finish(self, mut details: StoredRun) -> Result<(), AuditError> {
        details.shortfall = self.unproven;
        self.store.with(|db| {
            // Ended for good: a skill that comes back as it was taken down must queue again.
            // An empty digest says only that the skill could not be read this time.
            db.execute(
                "UPDATE decisions SET ended = ?1 WHERE ended ISNULL AND (
                     EXISTS (SELECT 1 FROM skills WHERE skills.path = decisions.path
                             AND skills.digest NOT IN (decisions.digest, ''))
                     OR decision = 'taken-down'
                        AND path IN (SELECT path FROM changes WHERE run = ?2 AND after ISNULL))",
                (now(), self.run),
            )?;
            decisions::end_the_outgrown(db)?;
            analyses::sweep(db)?;
            let sql = "UPDATE runs SET finished = ?, previous = ?, details = ? WHERE id = ?";
            db.execute(sql, (now(), self.previous, to_json(&details), self.run))?;
            self.transaction.commit()?;
            shrink(db);
            Ok(())
        })
    }
}

fn rule_ids(db: &Connection) -> Result<BTreeSet<String>, Trouble> {
    let ids = rows(db, "SELECT id FROM rules", [], |row| Ok(row.get(0)?))?;
    Ok(ids.into_iter().collect())
}

fn take_unseen(db: &Connection, path: &str) -> Result<Option<Skill>, Trouble> {
    // Most runs have none, and a read costs less than a write.
    let sql = "SELECT result FROM unseen WHERE path = ?";
    let old = rows(db, sql, [path], |row| parse_skill(text(row, 0)?))?.pop();
    if old.is_some() {
        db.prepare_cached("DELETE FROM unseen WHERE path = ?")?
            .execute([path])?;
    }
    Ok(old)
}

fn write(
    db: &Connection,
    skill: &Skill,
    origin: Option<Origin>,
    result: String,
) -> Result<i64, Trouble> {
    let listing = &skill.ledger.facts.listing;
    let downloads = listing.downloads.map(|n| n.try_into().unwrap_or(i64::MAX));
    let sql = "INSERT OR REPLACE INTO skills
        (path, name, verdict, complete, digest, publisher, version, downloads, analysis, result, stamp)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let id = db.prepare_cached(sql)?.insert((
        &skill.path,
        &skill.name,
        skill.verdict.as_str(),
        skill.complete,
        content::digest(skill),
        &listing.publisher,
        &listing.version,
        downloads,
        origin.map(|own| own.id),
        Packed::result(result, origin.map(|own| own.json)),
        origin.and_then(|own| Some(&own.stamp?.0)),
    ))?;
    findings::add(db, id, skill)?;
    Ok(id)
}
