//! The SQLite database: opening it, and telling it from any other file.

mod analyses;
mod decisions;
mod findings;
mod lock;
mod migrate;
mod packed;
mod read;
mod record;
mod replies;
mod revision;
mod takedowns;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, OpenFlags, Row, Transaction, TransactionBehavior};
use serde::de::{DeserializeOwned, IntoDeserializer};

pub use analyses::Analysis;
pub use decisions::{Decision, Ruling};
pub use lock::RunLock;
pub use packed::{Packed, PackedAnalysis, PackedSkill, parse_skill};
pub use read::{Audit, Entry, Run};
pub use record::{Absence, Origin, Recorder};
pub use revision::{Monitor, Revision};

use super::error::Trouble;
use super::{AuditError, ENGINE};

/// "SkVt", which marks the file as skillvet's.
const APPLICATION_ID: i32 = 0x536b_5674;
const VERSION: i32 = 4;
/// The space that is left over on each page is about half an analysis, whatever the page's size.
const PAGE_BYTES: i32 = 16 << 10;
/// More than a run's recording uses.
const CACHED_STATEMENTS: usize = 64;
/// How long another program's lock is waited for.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Store {
    connection: Connection,
    path: PathBuf,
}

impl Store {
    /// Opens the database for a run, and makes it if the file is missing or empty.
    pub fn create(path: &Path) -> Result<Self, AuditError> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let store = Self::connect(path, flags)?;
        store.with(|db| {
            let is_made = is_made(db)?;
            if !is_made {
                db.pragma_update(None, "page_size", PAGE_BYTES)?;
                // A new release replaces every analysis, which would leave half the file unused.
                db.pragma_update(None, "auto_vacuum", "FULL")?;
            }
            // Readers then never wait for a run, nor a run for them.
            db.execute_batch("PRAGMA journal_mode = WAL")?;
            // A kill loses no commit. A power cut may lose the last analyses, which are made again.
            db.pragma_update(None, "synchronous", "NORMAL")?;
            if !is_made {
                let transaction = exclusive(db)?;
                db.execute_batch(include_str!("schema.sql"))?;
                db.execute_batch(include_str!("takedowns.sql"))?;
                db.execute_batch(include_str!("findings.sql"))?;
                db.pragma_update(None, "application_id", APPLICATION_ID)?;
                db.pragma_update(None, "user_version", VERSION)?;
                transaction.commit()?;
            }
            Ok(())
        })?;
        Ok(store)
    }

    /// Opens a database that exists. SQLite settles for reading if the file cannot be written.
    fn open(path: &Path) -> Result<Self, AuditError> {
        if let Ok(false) = path.try_exists() {
            return Err(Trouble::Missing.at(path));
        }
        let mut store = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let mut is_made_now = is_made(&store.connection);
        // On a read-only or full disk the log's index cannot be made, and without a log it is not needed.
        let has_no_log = || {
            beside(path, "-wal")
                .metadata()
                .map_or(true, |log| log.len() == 0)
        };
        if matches!(
            is_made_now,
            Err(Trouble::Other(_) | Trouble::Disk(_) | Trouble::Full)
        ) && has_no_log()
            && let Some(frozen) = Self::frozen(path)
        {
            store = frozen;
            is_made_now = is_made(&store.connection);
        }
        match is_made_now {
            Ok(true) => Ok(store),
            Ok(false) => Err(Trouble::Unfinished.at(path)),
            Err(trouble) => Err(trouble.at(path)),
        }
    }

    fn frozen(path: &Path) -> Option<Self> {
        let uri = url::Url::from_file_path(path.canonicalize().ok()?).ok()?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("{uri}?immutable=1"), flags).ok()?;
        let path = path.to_owned();
        Some(Self { connection, path })
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self, AuditError> {
        if path.is_dir() {
            return Err(Trouble::Other("it is a folder".into()).at(path));
        }
        // SQLite gives names such as `:memory:` and `file:a` another meaning.
        let file = Path::new(".").join(path);
        let opened = Connection::open_with_flags(file, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX);
        let store = Self {
            connection: opened.map_err(|error| Trouble::from(error).at(path))?,
            path: path.to_owned(),
        };
        (store.connection).set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        store.with(|db| Ok(db.busy_timeout(PATIENCE)?))?;
        Ok(store)
    }

    /// Runs `work`, and names the database in its error.
    fn with<'a, T>(
        &'a self,
        work: impl FnOnce(&'a Connection) -> Result<T, Trouble>,
    ) -> Result<T, AuditError> {
        work(&self.connection).map_err(|trouble| trouble.at(&self.path))
    }

    /// As it was named.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path of every skill of the last run, and of those that it could not see.
    pub fn paths(&self) -> Result<Vec<String>, AuditError> {
        let sql = "SELECT path FROM skills UNION ALL SELECT path FROM unseen";
        self.with(|db| rows(db, sql, [], |row| Ok(row.get(0)?)))
    }

    /// Starts a run, or takes over the one that was cut short. Returns its number.
    pub fn begin_run(&self) -> Result<i64, AuditError> {
        self.with(|db| {
            let transaction = exclusive(db)?;
            db.execute("DELETE FROM runs WHERE finished IS NULL", [])?;
            let sql = "INSERT INTO runs (started, engine) VALUES (?, ?)";
            db.execute(sql, (now(), ENGINE))?;
            transaction.commit()?;
            Ok(db.last_insert_rowid())
        })
    }
}

/// Whether the file holds skillvet's tables, or else nothing at all. Anything else is an error.
fn is_made(db: &Connection) -> Result<bool, Trouble> {
    let application: i32 = db.pragma_query_value(None, "application_id", |row| row.get(0))?;
    let objects: i64 = db.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
    // SQLite takes a file of one byte for an empty one.
    let size = db.path().and_then(|file| std::fs::metadata(file).ok());
    let is_stub = size.is_some_and(|size| size.len() == 1);
    match (application, version(db)?) {
        (APPLICATION_ID, 1..=VERSION) => Ok(true),
        (APPLICATION_ID, found) if found > VERSION => Err(Trouble::Newer {
            found,
            known: VERSION,
        }),
        (0, 0) if objects == 0 && !is_stub => Ok(false),
        _ => Err(Trouble::Foreign),
    }
}

fn version(db: &Connection) -> rusqlite::Result<i32> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}

/// A transaction that holds the write lock from its start.
fn exclusive(db: &Connection) -> rusqlite::Result<Transaction<'_>> {
    Transaction::new_unchecked(db, TransactionBehavior::Immediate)
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.canonicalize().unwrap_or(path.into()).into_os_string();
    name.push(suffix);
    name.into()
}

fn now() -> i64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
    elapsed.unwrap_or_default().as_secs() as i64
}

fn text<'a>(row: &'a Row, column: usize) -> Result<&'a str, Trouble> {
    let value = row.get_ref(column)?.as_str();
    value.map_err(|error| Trouble::Damaged(error.to_string()))
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T, Trouble> {
    Ok(serde_json::from_str(text(row, column)?)?)
}

/// The variant that is spelled `text`.
fn word<T: DeserializeOwned>(text: &str) -> Result<T, Trouble> {
    let spelled = IntoDeserializer::<serde_json::Error>::into_deserializer(text);
    Ok(T::deserialize(spelled)?)
}

/// The row that `sql` must give, through `read`.
fn one_row<T>(
    db: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
    read: impl FnOnce(&Row) -> Result<T, Trouble>,
) -> Result<T, Trouble> {
    let mut statement = db.prepare_cached(sql)?;
    statement.query_row(parameters, |row| Ok(read(row)))?
}

/// Every row that `sql` gives, through `read`.
fn rows<T>(
    db: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
    read: impl FnMut(&Row) -> Result<T, Trouble>,
) -> Result<Vec<T>, Trouble> {
    let mut statement = db.prepare_cached(sql)?;
    statement.query_and_then(parameters, read)?.collect()
}
