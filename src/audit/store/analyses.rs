//! The cache of analyses, by all that went into each. It holds no policy and no path.

use rusqlite::{Connection, OptionalExtension};

use super::{Store, exclusive, json, rows};
use crate::audit::AuditError;
use crate::audit::error::Trouble;
use crate::audit::stored::StoredSkill;
use crate::model::{Skill, Traits};

pub struct Analysis {
    /// `None` if it must not be used again, as when the package changed while it was read.
    pub key: Option<String>,
    /// The engine, its settings and the package's own bytes.
    pub content: String,
    pub traits_version: u32,
    pub traits: String,
    pub result: String,
}

impl Store {
    /// The ways in which packages with this content have depended on things outside it.
    pub fn recipes(&self, content: &str) -> Result<Vec<String>, AuditError> {
        let sql = "SELECT recipe FROM recipes WHERE content = ?";
        self.with(|db| rows(db, sql, [content], |row| Ok(row.get(0)?)))
    }

    pub fn find_analysis(&self, key: &str) -> Result<Option<i64>, AuditError> {
        self.with(|db| Ok(find(db, Some(key))?))
    }

    /// Commits it, and returns its id.
    pub fn save_analysis(&self, analysis: &Analysis, recipe: &str) -> Result<i64, AuditError> {
        self.with(|db| {
            let transaction = exclusive(db)?;
            let id = insert(db, analysis, &[recipe])?;
            transaction.commit()?;
            Ok(id)
        })
    }

    /// The package before policy, with paths from its own folder.
    pub fn analysed(&self, id: i64) -> Result<Skill, AuditError> {
        self.with(|db| {
            let mut statement = db.prepare_cached("SELECT result FROM analyses WHERE id = ?")?;
            let stored = statement.query_row([id], |row| Ok(json::<StoredSkill>(row, 0)))??;
            Ok(stored.into())
        })
    }

    /// Empty if another release made them in another way.
    pub fn traits_of(&self, analysis: i64) -> Result<Traits, AuditError> {
        let sql = "SELECT traits_version, traits FROM analyses WHERE id = ?";
        let mut found = self.with(|db| rows(db, sql, [analysis], traits))?;
        Ok(found.pop().unwrap_or_default())
    }

    /// The publisher that the package's own metadata file names.
    pub fn publisher(&self, analysis: i64) -> Result<Option<String>, AuditError> {
        let sql = "SELECT result ->> 'publisher' FROM analyses WHERE id = ?";
        self.with(|db| {
            Ok(db
                .prepare_cached(sql)?
                .query_row([analysis], |row| row.get(0))?)
        })
    }

    /// Copies an analysis from `other`, within the caller's transaction. Returns its id here.
    pub fn copy_analysis(&self, other: &Self, id: i64) -> Result<i64, AuditError> {
        let analysis = other.with(|db| {
            let sql =
                "SELECT key, content, traits_version, traits, result FROM analyses WHERE id = ?";
            Ok(db.prepare_cached(sql)?.query_row([id], |row| {
                Ok(Analysis {
                    key: row.get(0)?,
                    content: row.get(1)?,
                    traits_version: row.get(2)?,
                    traits: row.get(3)?,
                    result: row.get(4)?,
                })
            })?)
        })?;
        let recipes = other.recipes(&analysis.content)?;
        self.with(|db| insert(db, &analysis, &recipes))
    }
}

/// The first two columns are `traits_version` and `traits`.
pub(super) fn traits(row: &rusqlite::Row) -> Result<Traits, Trouble> {
    match row.get::<_, u32>(0)? {
        Traits::VERSION => json(row, 1),
        _ => Ok(Traits::default()),
    }
}

fn find(db: &Connection, key: Option<&str>) -> rusqlite::Result<Option<i64>> {
    let mut statement = db.prepare_cached("SELECT id FROM analyses WHERE key = ?")?;
    statement.query_row([key], |row| row.get(0)).optional()
}

fn insert(db: &Connection, new: &Analysis, recipes: &[impl AsRef<str>]) -> Result<i64, Trouble> {
    for recipe in recipes {
        db.prepare_cached("INSERT OR IGNORE INTO recipes VALUES (?, ?)")?
            .execute((&new.content, recipe.as_ref()))?;
    }
    if let Some(id) = find(db, new.key.as_deref())? {
        return Ok(id);
    }
    let sql = "INSERT INTO analyses (key, content, traits_version, traits, result)
               VALUES (?, ?, ?, ?, ?)";
    let values = (
        &new.key,
        &new.content,
        new.traits_version,
        &new.traits,
        &new.result,
    );
    Ok(db.prepare_cached(sql)?.insert(values)?)
}

/// Gives `skill` what its analysis alone keeps. `path` is its path from the mirror's folder.
pub(super) fn restore(db: &Connection, path: &str, skill: &mut Skill) -> Result<(), Trouble> {
    let sql = "SELECT analyses.result FROM skills JOIN analyses ON analyses.id = analysis
               WHERE path = ?";
    if let Some(stored) = rows(db, sql, [path], |row| json::<StoredSkill>(row, 0))?.pop() {
        let kept = Skill::from(stored).ledger;
        (skill.ledger.addresses, skill.ledger.checksums) = (kept.addresses, kept.checksums);
    }
    Ok(())
}

/// Drops what no skill uses, so that the file does not grow with every run.
pub(super) fn sweep(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(
        "DELETE FROM analyses WHERE id NOT IN (SELECT analysis FROM skills WHERE analysis NOTNULL);
         DELETE FROM recipes WHERE content NOT IN (SELECT content FROM analyses);",
    )
}
