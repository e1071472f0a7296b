//! The cache of analyses, by all that went into each. It holds no policy and no path.

use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, Row};
use rustc_hash::FxHashMap;

use super::packed::{Packed, PackedAnalysis, parse_skill};
use super::{Store, exclusive, one_row, rows, version};
use crate::audit::AuditError;
use crate::audit::error::Trouble;
use crate::audit::stamps::Stamp;

/// Recipes are found by the start of a hash. A stranger among them costs time and no more, since a
/// key covers the whole hash.
const CONTENT_BYTES: usize = 8;

pub struct Analysis {
    /// `None` if it must not be used again, as when the package changed while it was read.
    pub key: Option<blake3::Hash>,
    /// The engine, its settings and the package's own bytes.
    pub content: blake3::Hash,
    pub recipe: Packed,
    pub packed: PackedAnalysis,
}

impl Store {
    /// The ways in which packages with this content have depended on things outside it, as JSON.
    pub fn recipes(&self, content: &blake3::Hash) -> Result<Vec<String>, AuditError> {
        self.with(|db| {
            let recipes = recipes(db, &content_column(content))?;
            recipes.iter().map(|one| Ok(one.json()?.into())).collect()
        })
    }

    pub fn find_analysis(&self, key: &blake3::Hash) -> Result<Option<i64>, AuditError> {
        self.with(|db| Ok(find(db, &key_column(key))?))
    }

    /// Commits it, and returns its id.
    pub fn save_analysis(&self, new: Analysis) -> Result<i64, AuditError> {
        let key = new.key.as_ref().map_or(Value::Null, key_column);
        let content = content_column(&new.content);
        self.with(|db| {
            let transaction = exclusive(db)?;
            let id = insert(db, &key, &content, &new.packed, &[new.recipe])?;
            transaction.commit()?;
            Ok(id)
        })
    }

    /// The package before policy, with paths from its own folder.
    pub fn analysis(&self, id: i64) -> Result<PackedAnalysis, AuditError> {
        self.with(|db| packed(db, id))
    }

    /// The publisher that the package's own metadata file names.
    pub fn publisher(&self, analysis: i64) -> Result<Option<String>, AuditError> {
        let skill = self.with(|db| parse_skill(&packed(db, analysis)?.result.json()?))?;
        Ok(skill.ledger.facts.listing.publisher)
    }

    /// For each skill that has a stamp, by its path: the analysis that the stamp vouches for.
    pub fn stamps(&self) -> Result<FxHashMap<String, (i64, Stamp)>, AuditError> {
        let sql = "SELECT path, analysis, stamp FROM skills WHERE stamp NOTNULL";
        let read = |row: &Row| Ok((row.get(0)?, (row.get(1)?, Stamp(row.get(2)?))));
        self.with(|db| match version(db)? {
            ..4 => Ok(FxHashMap::default()),
            _ => Ok(rows(db, sql, [], read)?.into_iter().collect()),
        })
    }

    /// Copies an analysis from `other`, within the caller's transaction. Returns its id here and its
    /// JSON, which are those of its equal if there is one already.
    pub fn copy_analysis(&self, other: &Self, id: i64) -> Result<(i64, String), AuditError> {
        let (analysis, key, content, recipes) = other.with(|db| {
            let sql = "SELECT key, content FROM analyses WHERE id = ?";
            let (key, content) = one_row(db, sql, [id], |row| Ok((row.get(0)?, row.get(1)?)))?;
            let recipes = recipes(db, &content)?;
            Ok((packed(db, id)?, key, content, recipes))
        })?;
        self.with(|db| {
            let id = insert(db, &key, &content, &analysis, &recipes)?;
            // A row with this key may have been there, and results are compressed against that one.
            Ok((id, packed(db, id)?.result.json()?.into()))
        })
    }
}

fn key_column(key: &blake3::Hash) -> Value {
    Value::Blob(key.as_bytes().to_vec())
}

fn content_column(content: &blake3::Hash) -> Value {
    Value::Blob(content.as_bytes()[..CONTENT_BYTES].to_vec())
}

fn packed(db: &Connection, id: i64) -> Result<PackedAnalysis, Trouble> {
    let sql = "SELECT id, result, traits_version, traits FROM analyses WHERE id = ?";
    one_row(db, sql, [id], PackedAnalysis::read)
}

fn recipes(db: &Connection, content: &Value) -> Result<Vec<Packed>, Trouble> {
    let sql = "SELECT recipe FROM recipes WHERE content = ?";
    rows(db, sql, [content], |row| Ok(row.get(0)?))
}

fn find(db: &Connection, key: &Value) -> rusqlite::Result<Option<i64>> {
    let mut statement = db.prepare_cached("SELECT id FROM analyses WHERE key = ?")?;
    statement.query_row([key], |row| row.get(0)).optional()
}

fn insert(
    db: &Connection,
    key: &Value,
    content: &Value,
    new: &PackedAnalysis,
    recipes: &[Packed],
) -> Result<i64, Trouble> {
    for recipe in recipes {
        db.prepare_cached("INSERT OR IGNORE INTO recipes VALUES (?, ?)")?
            .execute((content, recipe))?;
    }
    if let Some(id) = find(db, key)? {
        return Ok(id);
    }
    let sql = "INSERT INTO analyses (key, content, traits_version, traits, result)
               VALUES (?, ?, ?, ?, ?)";
    let values = (key, content, new.traits_version, &new.traits, &new.result);
    Ok(db.prepare_cached(sql)?.insert(values)?)
}

/// Drops what no skill uses, so that the file does not grow with every run.
pub(super) fn sweep(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(
        "DELETE FROM analyses WHERE id NOT IN (SELECT analysis FROM skills WHERE analysis NOTNULL);
         DELETE FROM recipes WHERE content NOT IN (SELECT content FROM analyses);",
    )
}
