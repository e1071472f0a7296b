//! The pipeline, and the library's front door.

mod evidence;
#[cfg(test)]
mod examples;
mod judge;
mod profile;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::model::{Report, STACK_BYTES};
use crate::package::{DiscoverError, discover};
use crate::rules::{RuleError, RuleSet};

/// Why a scan could not run. Trouble with one file or package is a gap in the report instead.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] Cause);

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Paths(DiscoverError),
    #[error(transparent)]
    Rules(RuleError),
    #[error("cannot start the worker threads")]
    Threads(#[source] rayon::ThreadPoolBuildError),
}

/// Told how a scan is going. Called from worker threads.
pub trait Progress: Sync {
    /// The search is over, and `packages` were found.
    fn found(&self, packages: usize);
    /// One more package is judged.
    fn finished_one(&self);
}

struct Unwatched;

impl Progress for Unwatched {
    fn found(&self, _: usize) {}
    fn finished_one(&self) {}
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
        let rules = RuleSet::load(&self.rule_folders).map_err(Cause::Rules)?;
        Ok(Scanner {
            rules,
            excludes: self.excludes,
            jobs: self.jobs,
        })
    }
}

/// Scans skills, plugins, repositories and mirrors.
pub struct Scanner {
    rules: RuleSet,
    excludes: Vec<String>,
    jobs: usize,
}

impl Scanner {
    /// Starts from the default settings.
    pub fn builder() -> ScannerBuilder {
        ScannerBuilder::default()
    }

    /// Finds and judges every package under `paths`.
    pub fn scan(&self, paths: &[impl AsRef<Path>]) -> Result<Report, Error> {
        self.scan_with_progress(paths, &Unwatched)
    }

    /// Like [`Scanner::scan`], reporting progress as it goes.
    pub fn scan_with_progress(
        &self,
        paths: &[impl AsRef<Path>],
        progress: &dyn Progress,
    ) -> Result<Report, Error> {
        let paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let found = discover(&paths, &self.excludes).map_err(Cause::Paths)?;
        progress.found(found.sites.len());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if self.jobs == 0 { cores } else { self.jobs }.min(found.sites.len());
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK_BYTES)
            .build();
        let judged = found.sites.par_iter().with_max_len(1).map(|site| {
            let skill = judge::site(site, &self.rules);
            progress.finished_one();
            skill
        });
        let mut skills: Vec<_> = pool.map_err(Cause::Threads)?.install(|| judged.collect());
        judge::nest(&found.sites, &mut skills);
        Ok(Report {
            skills,
            excluded: found.excluded,
            gaps: found.gaps,
        })
    }

    pub(crate) fn rules(&self) -> &RuleSet {
        &self.rules
    }
}
