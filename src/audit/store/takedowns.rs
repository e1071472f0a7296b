//! The takedowns, which outlive the skills that they are about.

use rusqlite::{Connection, Row};
use rustc_hash::{FxHashMap, FxHashSet};

use super::decisions::each_decided;
use super::packed::{PackedSkill, parse_skill, select_skills};
use super::{Ruling, Store, json, now, rows, text, version, word};
use crate::audit::error::Trouble;
use crate::audit::stored::{Particulars, Takedown, to_json};
use crate::audit::takedowns::{Bystander, Sieve};
use crate::audit::{AuditError, content};
use crate::model::{Skill, Verdict};

const COLUMNS: &str = "path, digest, name, publisher, verdict, reason, made, run, particulars";

/// A skill as the marketplace lists it.
pub struct Listed {
    pub path: String,
    pub name: String,
    pub verdict: Verdict,
    pub publisher: Option<String>,
    pub downloads: Option<u64>,
}

impl Store {
    /// Those that stand, oldest first.
    pub fn takedowns(&self) -> Result<Vec<Takedown>, AuditError> {
        let sql = format!("SELECT {COLUMNS} FROM takedowns WHERE withdrawn ISNULL ORDER BY id");
        self.with(|db| match version(db)? {
            ..3 => from_decisions(db),
            _ => rows(db, &sql, [], read),
        })
    }

    /// Every skill that is not taken down.
    pub fn listed(&self) -> Result<Vec<Listed>, AuditError> {
        let sql = "SELECT path, name, verdict, publisher, downloads FROM skills WHERE path NOT IN (
                       SELECT path FROM decisions WHERE ended ISNULL AND decision = 'taken-down')";
        let listed = |row: &Row| {
            Ok(Listed {
                path: row.get(0)?,
                name: row.get(1)?,
                verdict: word(text(row, 2)?)?,
                publisher: row.get(3)?,
                downloads: row.get::<_, Option<i64>>(4)?.map(i64::unsigned_abs),
            })
        };
        self.with(|db| rows(db, sql, [], listed))
    }

    /// The digest of the own files of each skill that is taken down and still in the mirror, by path.
    pub fn awaiting_removal(&self) -> Result<FxHashMap<String, String>, AuditError> {
        let mut digests = FxHashMap::default();
        self.with(|db| {
            each_decided(db, Ruling::TakenDown, |_, path, skill| {
                digests.insert(path.to_owned(), content::own_digest(skill).clone());
                Ok(())
            })
        })?;
        Ok(digests)
    }

    /// Takes over a shard's takedowns and their withdrawals, unless this database has a later word.
    pub fn copy_takedowns(&self, shard: &Store) -> Result<(), AuditError> {
        let sql = "SELECT path, digest, withdrawn FROM takedowns WHERE withdrawn NOTNULL";
        let withdrawal = |row: &Row| Ok((row.get(0)?, row.get(1)?, row.get(2)?));
        let withdrawn: Vec<(String, String, i64)> = shard.with(|db| match version(db)? {
            ..3 => Ok(Vec::new()),
            _ => rows(db, sql, [], withdrawal),
        })?;
        let standing = shard.takedowns()?;
        self.with(|db| {
            let sql = "SELECT 1 FROM takedowns
                       WHERE path = ? AND digest = ? AND coalesce(withdrawn, made) >= ?";
            for one in standing {
                if !db
                    .prepare_cached(sql)?
                    .exists((&one.path, &one.digest, one.made))?
                {
                    save(db, &Takedown { run: 0, ..one })?;
                }
            }
            let sql = "UPDATE takedowns SET withdrawn = ?3
                       WHERE path = ?1 AND digest = ?2 AND withdrawn ISNULL AND made <= ?3";
            for values in withdrawn {
                db.prepare_cached(sql)?.execute(values)?;
            }
            Ok(())
        })
    }
}

fn read(row: &Row) -> Result<Takedown, Trouble> {
    Ok(Takedown {
        path: row.get(0)?,
        digest: row.get(1)?,
        name: row.get(2)?,
        publisher: row.get(3)?,
        verdict: word(text(row, 4)?)?,
        reason: row.get(5)?,
        made: row.get(6)?,
        run: row.get(7)?,
        particulars: json(row, 8)?,
    })
}

pub(super) fn save(db: &Connection, one: &Takedown) -> Result<(), Trouble> {
    let sql =
        format!("INSERT OR REPLACE INTO takedowns ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    db.prepare_cached(&sql)?.execute((
        &one.path,
        &one.digest,
        &one.name,
        &one.publisher,
        one.verdict.as_str(),
        &one.reason,
        one.made,
        one.run,
        to_json(&one.particulars),
    ))?;
    Ok(())
}

/// Of that content at `path`, or else of any.
pub(super) fn withdraw(db: &Connection, path: &str, digest: Option<&str>) -> Result<(), Trouble> {
    let sql = "UPDATE takedowns SET withdrawn = ?
               WHERE path = ? AND digest = coalesce(?, digest) AND withdrawn ISNULL";
    db.prepare_cached(sql)?.execute((now(), path, digest))?;
    Ok(())
}

/// What is to be kept of each of `skills`, which are in the last run's results.
pub(super) fn of(
    db: &Connection,
    skills: &[Skill],
    reason: &str,
    run: i64,
) -> Result<Vec<Takedown>, Trouble> {
    if skills.is_empty() {
        return Ok(Vec::new());
    }
    let mut suspects = Vec::new();
    for own in skills {
        let packed = PackedSkill::at(db, &own.path)?;
        let packed = packed.ok_or(rusqlite::Error::QueryReturnedNoRows)?;
        let traits = packed.traits()?.unwrap_or_default();
        suspects.push((packed.skill_with_inventory()?, traits));
    }
    let mut sieve = Sieve::new(suspects.into_iter());
    weigh_all(db, skills, &mut sieve)?;
    let made = now();
    let takedown = |(skill, particulars): (&Skill, _)| Takedown {
        path: skill.path.clone(),
        digest: content::digest(skill),
        name: skill.name.clone(),
        publisher: skill.ledger.facts.listing.publisher.clone(),
        verdict: skill.verdict,
        reason: reason.to_owned(),
        made,
        run,
        particulars,
    };
    Ok(skills.iter().zip(sieve.finish()).map(takedown).collect())
}

fn weigh_all(db: &Connection, suspects: &[Skill], sieve: &mut Sieve) -> Result<(), Trouble> {
    let paths: FxHashSet<_> = suspects.iter().map(|skill| skill.path.as_str()).collect();
    let sql = select_skills!(
        ", skills.path, verdict, publisher, decision",
        "LEFT JOIN decisions ON decisions.path = skills.path
             AND decisions.digest = skills.digest AND ended ISNULL
         WHERE analysis NOTNULL"
    );
    rows(db, sql, [], |row| {
        let packed = PackedSkill::read(row)?;
        let (path, decision) = (text(row, 5)?, text(row, 8).unwrap_or_default());
        let other = Bystander {
            path,
            verdict: match decision {
                _ if paths.contains(path) => Verdict::Block,
                "taken-down" => Verdict::Block,
                "accepted" => Verdict::Pass,
                _ => word(text(row, 6)?)?,
            },
            publisher: text(row, 7).ok().filter(|_| decision != "accepted"),
            traits: &packed.traits()?.unwrap_or_default(),
        };
        let json = packed.analysis_json()?;
        let analysis = sieve.may_concern(&json).then(|| parse_skill(&json));
        sieve.weigh(&other, analysis.transpose()?.as_ref());
        Ok(())
    })?;
    Ok(())
}

/// Before version 3 only the decisions were kept. Of a skill that has since left the mirror or
/// changed, that leaves the digest.
pub(super) fn from_decisions(db: &Connection) -> Result<Vec<Takedown>, Trouble> {
    let sql = "SELECT path, digest, reason, made,
                   (SELECT id FROM skills WHERE (path, digest) = (own.path, own.digest)),
                   (SELECT name FROM changes WHERE path = own.path ORDER BY run DESC LIMIT 1),
                   (SELECT before FROM changes WHERE path = own.path AND kind = 'removed'
                    ORDER BY run DESC LIMIT 1)
               FROM decisions AS own
               WHERE decision = 'taken-down'
                 AND id IN (SELECT max(id) FROM decisions GROUP BY path, digest)
               ORDER BY id";
    let mut present = Vec::new();
    let mut all = rows(db, sql, [], |row| {
        let (path, digest) = (text(row, 0)?, text(row, 1)?);
        if let Some(id) = row.get(4)? {
            present.push(PackedSkill::with_id(db, id)?.skill()?);
        }
        Ok(Takedown {
            path: path.to_owned(),
            digest: digest.to_owned(),
            name: text(row, 5).unwrap_or(path).to_owned(),
            publisher: None,
            verdict: text(row, 6).map_or(Ok(Verdict::Review), word)?,
            reason: row.get(2)?,
            made: row.get(3)?,
            run: 0,
            particulars: Particulars {
                digest: digest.to_owned(),
                ..Particulars::default()
            },
        })
    })?;
    let whole = of(db, &present, "", 0)?.into_iter();
    let mut whole: FxHashMap<_, _> = whole
        .map(|it| ((it.path.clone(), it.digest.clone()), it))
        .collect();
    for one in &mut all {
        if let Some(known) = whole.remove(&(one.path.clone(), one.digest.clone())) {
            let (reason, made) = (std::mem::take(&mut one.reason), one.made);
            *one = Takedown {
                reason,
                made,
                ..known
            };
        }
    }
    Ok(all)
}

/// Later versions of a return that was accepted are no returns of the same takedown.
pub(super) fn spare(db: &Connection, skill: &Skill) -> Result<(), Trouble> {
    let sql = "UPDATE takedowns SET particulars = json_insert(particulars, '$.originals[#]', ?)
               WHERE path = ?";
    let values = (&skill.path, &skill.ledger.facts.return_of);
    db.prepare_cached(sql)?.execute(values)?;
    Ok(())
}
