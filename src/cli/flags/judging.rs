//! The flags of every command that judges skills, and the scanner that they describe.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::advisories::Database;
use super::llm::{Llm, ModelFlags};
use super::rules::RuleFolders;
use crate::cli::Error;
use crate::policy::{self, Request};
use crate::scan::{Branch, Scanner, ScannerBuilder};

#[derive(Debug, Args)]
pub struct Judging<M: ModelFlags = Llm> {
    /// Obey this policy file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    config: Option<PathBuf>,

    /// Block what this list of hosts, addresses, URLs and SHA-256 hashes names (repeatable)
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    feed: Vec<PathBuf>,

    /// The number of threads; 0 uses every core
    ///
    /// In `audit` and `serve` they are worker processes. It never changes the report.
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=1024))]
    jobs: u16,

    /// Leave out the paths that match; the report says so (repeatable)
    ///
    /// The glob is matched against the shown path, the path from the argument, and the bare name.
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,

    #[command(flatten)]
    rules: RuleFolders,

    #[command(flatten)]
    pub database: Database,

    #[command(flatten)]
    llm: M,
}

/// Which baseline a command wants.
#[derive(Clone, Copy)]
pub enum Baseline<'a> {
    /// This file, or else the policy's.
    Obey(Option<&'a Path>),
    /// None, because the command writes one.
    Write,
}

impl<M: ModelFlags> Judging<M> {
    pub fn scanner(
        &self,
        scanned: &[PathBuf],
        branch: Option<&Branch>,
        baseline: Baseline,
    ) -> Result<Scanner, Error> {
        Ok(self.builder(scanned, None, branch, baseline)?.build()?)
    }

    /// `project` is as in a [`Request`].
    pub fn builder(
        &self,
        scanned: &[PathBuf],
        project: Option<&Path>,
        branch: Option<&Branch>,
        baseline: Baseline,
    ) -> Result<ScannerBuilder, Error> {
        let base = branch.map(Branch::for_policy);
        let mut request = Request {
            config: self.config.as_deref(),
            feeds: &self.feed,
            scanned,
            project,
            base: base.as_ref(),
            ..Request::default()
        };
        let mut builder = match branch {
            // The change could edit these folders too, so policy reads them from the base.
            Some(_) => {
                request.rule_folders = &self.rules.folders;
                Scanner::builder()
            }
            None => self.rules.scanner(),
        };
        match baseline {
            Baseline::Obey(file) => request.baseline = file,
            Baseline::Write => (request.without_baseline, builder) = (true, builder.every_repeat()),
        }
        let policy = policy::locate(&request)?;
        let mut foreign = scanned.to_vec();
        foreign.extend(branch.map(|branch| branch.top().to_owned()));
        let stage = self.llm.stage(&policy, &foreign)?;
        let builder = builder
            .jobs(self.jobs.into())
            .advisories(self.database.open()?)
            .policy(policy)
            .llm(stage);
        Ok(self.exclude.iter().fold(builder, ScannerBuilder::exclude))
    }
}
