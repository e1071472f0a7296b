//! Scans that start from any source. Only these may open a connection.

use super::{Cause, Error, Observed, Progress, Scanner, ScannerBuilder, judge};
use crate::model::{Proposal, Report};
use crate::package::{Discovery, discover_sources};
use crate::source::{Fetching, Source};

impl ScannerBuilder {
    pub(crate) fn fetching(mut self, fetching: Fetching) -> Self {
        self.fetching = fetching;
        self
    }
}

impl Scanner {
    pub(crate) fn scan_sources(
        &self,
        sources: &[Source],
        progress: &dyn Progress,
    ) -> Result<Report, Error> {
        self.judge_found(self.find(sources)?, progress)
    }

    /// The smallest grant for each package in `source`.
    pub(crate) fn grants(
        &self,
        source: &Source,
        observed: Option<&Observed>,
    ) -> Result<Proposal, Error> {
        let found = self.find(std::slice::from_ref(source))?;
        let sites: Vec<_> = found.sites.iter().collect();
        Ok(Proposal {
            grants: self.in_parallel(&sites, |site| judge::grant(site, &self.rules, observed))?,
            sources: found.sources,
            gaps: found.gaps,
        })
    }

    pub(super) fn find(&self, sources: &[Source]) -> Result<Discovery, Cause> {
        discover_sources(sources, &self.excludes, self.fetching).map_err(Cause::Paths)
    }
}
