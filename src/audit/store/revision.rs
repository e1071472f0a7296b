//! Tells when what was read from a database is out of date.

use std::path::Path;

use rusqlite::{Connection, Row};

use super::{Store, rows, version};
use crate::audit::AuditError;
use crate::audit::error::Trouble;

/// Changes with the results and the decisions, and not with each analysis that a run commits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Revision {
    /// The last finished run.
    run: i64,
    /// A decision ends only by a later one, or as a run finishes.
    last_decision: Option<i64>,
    /// To withdraw the takedown of a skill that is gone records no decision.
    withdrawals: i64,
    /// Whether a later run is under way, or was cut short.
    is_superseded: bool,
}

impl Revision {
    /// Whether the results and decisions are the same, though a run may have begun.
    pub fn has_results_of(self, other: Self) -> bool {
        let is_superseded = other.is_superseded;
        other
            == Self {
                is_superseded,
                ..self
            }
    }

    fn read(db: &Connection) -> Result<Self, Trouble> {
        let sql = "SELECT count(withdrawn) FROM takedowns";
        let withdrawals = match version(db)? {
            ..3 => 0,
            _ => db.query_row(sql, [], |row| row.get(0))?,
        };
        let sql = "SELECT id, (SELECT max(id) FROM decisions), id < (SELECT max(id) FROM runs)
                   FROM runs WHERE finished NOTNULL ORDER BY id DESC LIMIT 1";
        let read = |row: &Row| {
            Ok(Self {
                run: row.get(0)?,
                last_decision: row.get(1)?,
                withdrawals,
                is_superseded: row.get(2)?,
            })
        };
        rows(db, sql, [], read)?.pop().ok_or(Trouble::Unfinished)
    }
}

/// Stays open, and holds no lock between two looks.
pub struct Monitor {
    store: Store,
    /// With SQLite's number for the last commit of any kind, which is cheaper still to read.
    last: Option<(i64, Revision)>,
}

impl Monitor {
    pub fn open(database: &Path) -> Result<Self, AuditError> {
        let store = Store::open(database)?;
        Ok(Self { store, last: None })
    }

    pub fn revision(&mut self) -> Result<Revision, AuditError> {
        let (commit, revision) = self.store.with(|db| {
            let commit = db.pragma_query_value(None, "data_version", |row| row.get(0))?;
            match self.last {
                Some(last) if last.0 == commit => Ok(last),
                _ => Ok((commit, Revision::read(db)?)),
            }
        })?;
        self.last = Some((commit, revision));
        Ok(revision)
    }
}
