//! The flags that choose an advisory database, and opening it.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use clap::{Args, ValueHint};

use crate::advisory::{Advisories, Choice};
use crate::cli::Error;
use crate::cli::output::{self, Color};

/// How long a person waits before being told why.
const PATIENCE: Duration = Duration::from_secs(1);

/// The flags of every command that checks dependencies.
#[derive(Debug, Args)]
pub struct Database {
    /// Check dependencies against the OSV database in this folder [default: osv-scanner's]
    ///
    /// The folder holds `osv-scanner/ECOSYSTEM/all.zip`, so the two tools share one download;
    /// `osv-scalibr/` and the folder itself are read too, and the newest file wins. The default is
    /// OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY, or else the user's cache folder, and never the
    /// temporary folder, where anyone can write. With this flag, a missing database is an error.
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    osv_db: Option<PathBuf>,

    /// Use no OSV database, even if there is one
    #[arg(long, conflicts_with = "osv_db")]
    no_osv: bool,
}

impl Database {
    pub fn choice(&self) -> Choice {
        match &self.osv_db {
            _ if self.no_osv => Choice::Off,
            Some(folder) => Choice::Folder(folder.clone()),
            None => Choice::Default,
        }
    }

    pub fn open(&self) -> Result<Advisories, Error> {
        open(&self.choice())
    }
}

pub fn open(choice: &Choice) -> Result<Advisories, Error> {
    let advisories = thread::scope(|scope| {
        let (_opening, opened) = mpsc::channel::<()>();
        scope.spawn(move || {
            if io::stderr().is_terminal()
                && opened.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout)
            {
                output::to_stderr(Color::Never, |_| "Indexing the new OSV database".into());
            }
        });
        Advisories::open(choice)
    })?;
    for ecosystem in advisories.unsaved() {
        output::to_stderr(Color::Never, |_| {
            format!(
                "notice: no cache folder can be written, so every run indexes OSV's {ecosystem} \
                 database again; set XDG_CACHE_HOME"
            )
        });
    }
    Ok(advisories)
}
