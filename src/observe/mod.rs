//! Runs a package's entry points in a sandbox, and lowers what was seen to ordinary behaviours.
//! It is the only module that runs scanned code, and only the `observe` command calls it.

// Elsewhere the sandbox is only an error, so nothing fills a record.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod decoys;
pub mod dns;
mod entries;
mod error;
pub mod http;
mod job;
mod lower;
pub mod markers;
mod places;
mod protocol;
mod rounds;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod sandbox;
mod temporary;
pub mod trace;

pub use error::ObserveError;
pub use sandbox::supervise;

use crate::scan::{Account, Subject};
use decoys::Decoys;
use sandbox::Sandbox;

pub struct Observer {
    sandbox: Sandbox,
    /// The commands to run in place of the entry points.
    commands: Vec<String>,
    /// The time for each entry point.
    seconds: u64,
}

impl Observer {
    pub fn new(commands: Vec<String>, seconds: u64) -> Result<Self, ObserveError> {
        Ok(Self {
            sandbox: Sandbox::find()?,
            commands,
            seconds,
        })
    }

    pub fn observe(&self, subject: Subject) -> Result<Account, ObserveError> {
        let (package, analysis) = (&*subject.package, &*subject.analysis);
        let entries = match &self.commands[..] {
            [] => entries::find(package, analysis),
            // A nested package is in the copy that they run in.
            _ if subject.site.parent.is_some() => Vec::new(),
            commands => entries::named(package, commands),
        };
        let decoys = Decoys::of(package, analysis);
        let job = job::of(&subject, &entries, &decoys, self.seconds);
        let folder = job.folder.clone();
        let mut record = rounds::run(job, |job| self.sandbox.run(job))?;
        temporary::number(&mut record);
        Ok(lower::add(subject, &folder, &entries, &decoys, &record))
    }
}
