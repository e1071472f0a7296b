//! Why an audit, a merge or a report could not run.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum AuditError {
    #[error(transparent)]
    Scan(#[from] crate::scan::Error),
    #[error("the database {} {trouble}", path.display())]
    Database { path: PathBuf, trouble: Trouble },
    #[error("cannot start a worker process: {0}")]
    Worker(String),
    #[error("cannot read the metadata in {}", path.display())]
    UnreadableMetadata { path: PathBuf, source: io::Error },
    #[error("{}:{line}: {problem}", path.display())]
    Metadata {
        path: PathBuf,
        line: u64,
        problem: String,
    },
    #[error(
        "none of the {count} skills in the database is in {mirror}, so nothing was recorded. Check the path, or pass --new-mirror to count them all as removed"
    )]
    StrangeMirror { mirror: String, count: usize },
    #[error("cannot merge: {0}")]
    Merge(String),
    /// The command names something that the audit does not hold.
    #[error("{0}")]
    Unknown(String),
    #[error("`{path}` has other content now, with the digest {digest}")]
    Changed { path: String, digest: String },
    #[error("{0}")]
    Usage(String),
}

/// What is wrong with a database. Each text follows "the database FILE".
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error("does not exist; `skillvet audit` makes one")]
    Missing,
    #[error("was not made by skillvet, and is left as it is")]
    Foreign,
    #[error("has version {found}, and this skillvet reads up to version {known}: upgrade skillvet")]
    Newer { found: i32, known: i32 },
    #[error("holds no finished audit; run `skillvet audit` again to resume it")]
    Unfinished,
    #[error("is locked by another audit or merge; stored results are unchanged")]
    InUse,
    #[error("is locked by another program; stored results are unchanged")]
    Locked,
    #[error(
        "cannot be written: the disk is full. Stored results are whole; make room and run the command again"
    )]
    Full,
    #[error(
        "cannot be read or written ({0}); the disk may be full or failing. Stored results are whole"
    )]
    Disk(String),
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("cannot be opened: {0}")]
    Unopened(#[from] io::Error),
    #[error("cannot be used: {0}")]
    Other(String),
}

impl Trouble {
    pub fn at(self, path: &Path) -> AuditError {
        AuditError::Database {
            path: path.to_owned(),
            trouble: self,
        }
    }
}

impl From<rusqlite::Error> for Trouble {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            Some(ErrorCode::SystemIoFailure) => Self::Disk(error.to_string()),
            Some(ErrorCode::DatabaseCorrupt) | None => Self::Damaged(error.to_string()),
            Some(_) => Self::Other(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Trouble {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("a stored value cannot be read: {error}"))
    }
}
