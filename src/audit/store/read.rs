//! The last finished run, read a skill at a time.

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::Connection;
use unicode_normalization::UnicodeNormalization;

use super::packed::{PackedSkill, select_skills};
use super::{Decision, Store, json, rows, text, word};
use crate::audit::error::Trouble;
use crate::audit::plan::relative;
use crate::audit::read_ahead::read_ahead;
use crate::audit::stored::{StoredRule, StoredRun, Takedown, joined, relocate};
use crate::audit::{AuditError, Changed};
use crate::model::Skill;
use crate::package::typed_path;
use crate::rules::About;

/// A snapshot: a run that finishes meanwhile changes nothing in it.
pub struct Audit {
    pub(in crate::audit) store: Store,
    pub run: Run,
    /// Whether a later run is under way, or was cut short.
    pub is_superseded: bool,
    pub rules: Vec<About>,
    pub(super) decisions: BTreeMap<String, (String, Decision)>,
}

pub struct Run {
    pub id: i64,
    /// Seconds since 1970.
    pub started: i64,
    pub finished: i64,
    pub engine: String,
    /// The run that its changes are counted from. Zero stands for the earlier runs of its shards.
    pub previous: Option<i64>,
    pub details: StoredRun,
}

/// A skill with paths as reports show them.
pub struct Entry<'a> {
    pub skill: Skill,
    pub decision: Option<&'a Decision>,
}

impl Run {
    /// The last finished one.
    pub(super) fn last(db: &Connection) -> Result<Option<Self>, Trouble> {
        let sql = "SELECT id, started, finished, engine, previous, details FROM runs
                   WHERE finished NOTNULL ORDER BY id DESC LIMIT 1";
        let mut runs = rows(db, sql, [], |row| {
            Ok(Self {
                id: row.get(0)?,
                started: row.get(1)?,
                finished: row.get(2)?,
                engine: row.get(3)?,
                previous: row.get(4)?,
                details: json(row, 5)?,
            })
        })?;
        Ok(runs.pop())
    }
}

impl Store {
    pub fn last_run(&self) -> Result<Option<Run>, AuditError> {
        self.with(Run::last)
    }
}

impl Audit {
    pub fn open(path: &Path) -> Result<Self, AuditError> {
        let store = Store::open(path)?;
        let (run, newest, rules) = store.with(|db| {
            db.execute_batch("BEGIN")?;
            let run = Run::last(db)?.ok_or(Trouble::Unfinished)?;
            let newest: i64 = db.query_row("SELECT max(id) FROM runs", [], |row| row.get(0))?;
            let rule = |row: &rusqlite::Row| Ok(json::<StoredRule>(row, 0)?.into());
            let rules = rows(db, "SELECT about FROM rules ORDER BY id", [], rule)?;
            Ok((run, newest, rules))
        })?;
        Ok(Self {
            decisions: store.decisions()?,
            is_superseded: newest > run.id,
            store,
            run,
            rules,
        })
    }

    /// Notes that this run's report was written, so that the next run counts changes from it.
    pub fn mark_delivered(self) -> Result<(), AuditError> {
        self.store.with(|db| {
            db.execute_batch("COMMIT")?;
            db.execute("UPDATE runs SET delivered = 1 WHERE id = ?", [self.run.id])?;
            Ok(())
        })
    }

    /// A path from the mirror's folder, as reports show it.
    pub fn show(&self, path: &str) -> String {
        joined(&self.run.details.mirror, path)
    }

    /// The decisions that stand, each with its skill's path as reports show it.
    pub fn standing_decisions(&self) -> impl Iterator<Item = (String, &Decision)> {
        let decisions = self.decisions.iter();
        decisions.map(|(path, (_, decision))| (self.show(path), decision))
    }

    /// Every skill's id, in the order of a scan.
    pub fn ids(&self) -> Result<Vec<i64>, AuditError> {
        let sql = "SELECT id FROM skills ORDER BY path != '.', path";
        self.store
            .with(|db| rows(db, sql, [], |row| Ok(row.get(0)?)))
    }

    /// The skill at a path as reports show it, or from the mirror's folder.
    pub fn find(&self, path: &str) -> Result<i64, AuditError> {
        let exact = path.trim_start_matches("./").trim_end_matches('/');
        let typed = typed_path(path);
        let sql = "SELECT id FROM skills WHERE path IN (?1, ?2) ORDER BY path = ?1";
        for path in [exact, &typed, &typed.nfd().collect::<String>()] {
            let spellings = [relative(&self.run.details.mirror, path), path];
            let found = |db| rows(db, sql, spellings, |row| Ok(row.get(0)?));
            if let Some(id) = self.store.with(found)?.pop() {
                return Ok(id);
            }
        }
        Err(AuditError::Unknown(format!(
            "the audit holds no skill at `{path}`; give its path as `skillvet report` shows it"
        )))
    }

    /// As it was named.
    pub fn database(&self) -> &Path {
        self.store.path()
    }

    /// Those that stand, oldest first.
    pub fn takedowns(&self) -> Result<Vec<Takedown>, AuditError> {
        self.store.takedowns()
    }

    /// The packages inside `outer` that were published with it, with paths from the mirror's folder.
    pub(in crate::audit) fn nested(&self, outer: &Skill) -> Result<Vec<Skill>, AuditError> {
        // A package around everything is the marketplace itself.
        let sql = select_skills!(
            "",
            "WHERE (path > ?1 || '/' AND path < ?1 || '0' OR path > ?1 || '!' AND path < ?1 || '\"')
               AND (publisher ISNULL OR publisher = ?2)
               AND EXISTS (SELECT 1 FROM skills WHERE substr(path, 1, length(?1)) != ?1)"
        );
        let values = (&outer.path, &outer.ledger.facts.listing.publisher);
        let read = |row: &rusqlite::Row| PackedSkill::read(row)?.skill();
        self.store.with(|db| rows(db, sql, values, read))
    }

    pub fn entry(&self, id: i64) -> Result<Entry<'_>, AuditError> {
        Ok(self.entry_of(self.stored(id)?))
    }

    /// `skill` has paths from the mirror's folder.
    pub(in crate::audit) fn entry_of(&self, mut skill: Skill) -> Entry<'_> {
        let decision = self.decision_on(&skill.path);
        relocate(&mut skill, &self.run.details.mirror);
        Entry { skill, decision }
    }

    /// `path` is from the mirror's folder.
    pub(in crate::audit) fn decision_on(&self, path: &str) -> Option<&Decision> {
        self.decisions.get(path).map(|(_, made)| made)
    }

    /// A skill with paths from the mirror's folder.
    pub(in crate::audit) fn stored(&self, id: i64) -> Result<Skill, AuditError> {
        self.store.with(|db| PackedSkill::with_id(db, id)?.skill())
    }

    /// What `unpack` makes of each of the skills, in their order.
    pub(in crate::audit) fn unpack_each<T: Send + 'static>(
        &self,
        ids: impl Iterator<Item = i64>,
        unpack: impl Fn(&PackedSkill) -> Result<T, Trouble> + Copy + Send + 'static,
    ) -> impl Iterator<Item = Result<T, AuditError>> {
        let job = move |id| {
            let packed = PackedSkill::with_id(&self.store.connection, id);
            let size = packed.as_ref().map_or(0, PackedSkill::size);
            (size, move || unpack(&packed?))
        };
        read_ahead(ids.map(job)).map(|done| done.map_err(|trouble| trouble.at(self.database())))
    }

    /// What a reader must know of the run.
    pub(in crate::audit) fn notices(&self) -> Vec<String> {
        let shard = self.run.details.shard;
        let shard = shard
            .map(|shard| format!("this is shard {shard} alone; `skillvet merge` joins the shards"));
        let later =
            "a later audit is under way or was cut short; these are the last finished results";
        let later = self.is_superseded.then(|| later.to_owned());
        let own = self.run.details.strays.notice();
        let shortfall = self.run.details.shortfall.as_ref().map(|cause| {
            format!(
                "this run {cause}, so skills that seem better are counted as changed, not fixed"
            )
        });
        [shard, later, own, shortfall]
            .into_iter()
            .flatten()
            .collect()
    }

    /// What the runs after `since` found changed, with paths from the mirror's folder.
    pub(in crate::audit) fn changes(&self, since: i64) -> Result<Vec<Changed>, AuditError> {
        let sql = "SELECT path, kind, name, before, after, details FROM changes
                   WHERE run > ? ORDER BY path, run";
        self.store.with(|db| {
            rows(db, sql, [since], |row| {
                let verdict = |column| {
                    let spelled = row.get::<_, Option<String>>(column)?;
                    spelled.as_deref().map(word).transpose()
                };
                let change = Changed::new(word(text(row, 1)?)?, text(row, 0)?, text(row, 2)?);
                let change = Changed {
                    before: verdict(3)?,
                    after: verdict(4)?,
                    ..change
                };
                Ok(change.with(json(row, 5)?))
            })
        })
    }
}
