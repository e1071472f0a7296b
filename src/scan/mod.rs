//! The pipeline, and the library's front door.

use std::path::{Path, PathBuf};

use crate::model::Report;
use crate::rules::RuleSet;

/// Why a scan could not run. Trouble with one file or package is a gap in the report instead.
#[derive(Debug, thiserror::Error)]
#[error("todo")]
pub struct Error;

/// Told how a scan is going. Called from worker threads.
pub trait Progress: Sync {
    /// The search is over, and `packages` were found.
    fn found(&self, packages: usize);
    /// One more package is judged.
    fn finished_one(&self);
}

/// Settings for a [`Scanner`].
#[derive(Debug, Clone, Default)]
pub struct ScannerBuilder {
    rule_folders: Vec<PathBuf>,
    excludes: Vec<String>,
    jobs: usize,
}

impl ScannerBuilder {
    /// Adds the rules in a folder to the built-in ones.
    pub fn rules(mut self, folder: impl Into<PathBuf>) -> Self {
        self.rule_folders.push(folder.into());
        self
    }

    /// Leaves out paths that match a glob. The report lists every exclusion.
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.excludes.push(glob.into());
        self
    }

    /// Sets the number of threads. Zero, the default, uses every core.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.jobs = jobs;
        self
    }

    /// Loads the rules.
    pub fn build(self) -> Result<Scanner, Error> {
        Ok(Scanner { rules: RuleSet {} })
    }
}

/// Scans skills, plugins, repositories and mirrors.
pub struct Scanner {
    rules: RuleSet,
}

impl Scanner {
    /// Starts from the default settings.
    pub fn builder() -> ScannerBuilder {
        ScannerBuilder::default()
    }

    /// Finds and judges every package under `paths`.
    pub fn scan(&self, paths: &[impl AsRef<Path>]) -> Result<Report, Error> {
        let _ = paths;
        todo!()
    }

    /// Like [`Scanner::scan`], reporting progress as it goes.
    pub fn scan_with_progress(
        &self,
        paths: &[impl AsRef<Path>],
        progress: &dyn Progress,
    ) -> Result<Report, Error> {
        let _ = (paths, progress);
        todo!()
    }

    pub(crate) fn rules(&self) -> &RuleSet {
        &self.rules
    }
}
