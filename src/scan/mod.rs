//! The pipeline, and the library's front door.

#[cfg(feature = "cli")]
mod activation;
mod addresses;
mod apart;
#[cfg(feature = "cli")]
mod call;
#[cfg(feature = "cli")]
mod changes;
#[cfg(feature = "cli")]
mod consult;
mod dependencies;
mod echoes;
mod evidence;
#[cfg(feature = "cli")]
mod examples;
mod identity;
#[cfg(feature = "cli")]
mod inspect;
#[cfg(feature = "cli")]
mod installed;
mod judge;
mod line_ends;
#[cfg(feature = "cli")]
mod measure;
#[cfg(feature = "cli")]
mod observed;
mod own;
#[cfg(feature = "cli")]
mod parts;
mod permissions;
#[cfg(feature = "cli")]
pub(crate) mod preload;
mod profile;
#[cfg(feature = "cli")]
mod sources;
#[cfg(not(feature = "cli"))]
mod stubs;
mod threads;
mod traits;
#[cfg(feature = "cli")]
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

#[cfg(feature = "cli")]
pub(crate) use activation::{Activated, ActiveSkill, Wanted};
#[cfg(feature = "cli")]
pub(crate) use call::{JudgedCall, Script, Shell};
#[cfg(feature = "cli")]
pub(crate) use changes::{Branch, Candidate, Vetting};
#[cfg(feature = "cli")]
pub(crate) use examples::Suite;
pub(crate) use judge::{absorb, unjudged};
#[cfg(any(test, fuzzing))]
pub(crate) use judge::{analyse_alone, judge};
#[cfg(feature = "cli")]
pub(crate) use observed::{Account, Attempt, Subject};
#[cfg(feature = "cli")]
pub(crate) use parts::Blueprint;
pub(crate) use permissions::Observed;

#[cfg(feature = "cli")]
use crate::advisory::Advisories;
use crate::graph;
#[cfg(feature = "cli")]
use crate::llm::{Stage, signals};
use crate::model::{Gap, MAX_COMPARED_REPEATS, MAX_REPEATS, PolicyUse, Report, Skill};
use crate::package::{DiscoverError, Discovery, Site, discover};
#[cfg(feature = "cli")]
use crate::policy::{Policy, PolicyError, Usage};
use crate::rules::{RuleError, RuleSet};
use crate::source::Fetching;
use crate::source::git::GitError;
#[cfg(not(feature = "cli"))]
use stubs::{Advisories, Policy, PolicyError, Stage, Usage, signals, watch};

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
    #[error(transparent)]
    Policy(PolicyError),
    #[error(transparent)]
    Git(GitError),
    #[cfg(feature = "cli")]
    #[error(transparent)]
    Installed(crate::installed::InstalledError),
    #[error("with --base, every path must be in the same repository")]
    SeveralRepositories,
    #[error("cannot build the examples' advisory database in the temporary folder")]
    Examples(#[source] std::io::Error),
    #[error("cannot start the worker threads")]
    Threads(#[source] rayon::ThreadPoolBuildError),
}

impl Error {
    pub(crate) fn found_no_skill(&self) -> bool {
        matches!(self.0, Cause::Paths(DiscoverError::NoSkill { .. }))
    }
}

/// Told how a scan is going. Called from worker threads.
pub trait Progress: Sync {
    /// The search is over, and `packages` were found.
    fn found(&self, packages: usize);
    /// One more package is judged.
    fn finished_one(&self);
    /// A language model is about to read `packages`, at the cost that `forecast` tells.
    fn asking(&self, packages: usize, forecast: &str) {
        let _ = forecast;
        self.found(packages);
    }
}

struct Unwatched;

impl Progress for Unwatched {
    fn found(&self, _: usize) {}
    fn finished_one(&self) {}
}

/// Adds what a marketplace knows against a package, before policy sees it.
#[derive(Clone)]
pub(crate) struct UploadCheck(pub Arc<dyn Fn(&mut Skill) + Send + Sync>);

impl std::fmt::Debug for UploadCheck {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("UploadCheck")
    }
}

/// Settings for a [`Scanner`].
#[derive(Debug, Clone, Default)]
pub struct ScannerBuilder {
    rule_folders: Vec<PathBuf>,
    excludes: Vec<String>,
    jobs: usize,
    policy: Policy,
    advisories: Advisories,
    lists_every_repeat: bool,
    with_traits: bool,
    with_addresses: bool,
    upload_check: Option<UploadCheck>,
    with_combinations: bool,
    fetching: Fetching,
    llm: Option<Arc<Stage>>,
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

    pub(crate) fn policy(mut self, policy: Policy) -> Self {
        self.policy = policy;
        self
    }

    pub(crate) fn advisories(mut self, advisories: Advisories) -> Self {
        self.advisories = advisories;
        self
    }

    pub(crate) fn llm(mut self, stage: Option<Stage>) -> Self {
        self.llm = stage.map(Arc::new);
        self
    }

    /// Lists the repeats that a report for people leaves out, as a baseline must.
    pub(crate) fn every_repeat(mut self) -> Self {
        self.lists_every_repeat = true;
        self
    }

    /// Sums each package up in its ledger, for comparison with others.
    pub(crate) fn traits(mut self) -> Self {
        self.with_traits = true;
        self
    }

    /// Gathers what a marketplace's takedowns and feeds are matched against.
    pub(crate) fn for_marketplace(mut self) -> Self {
        self.with_addresses = true;
        self.traits()
    }

    pub(crate) fn upload_check(mut self, check: UploadCheck) -> Self {
        self.upload_check = Some(check);
        self.for_marketplace()
    }

    /// Adds the risk links between the packages to each report.
    pub(crate) fn combinations(mut self) -> Self {
        self.with_combinations = true;
        self.traits()
    }

    /// Loads the rules.
    ///
    /// # Errors
    ///
    /// If a folder of rules cannot be read, has no rule, or has one with a mistake.
    pub fn build(self) -> Result<Scanner, Error> {
        let rules = RuleSet::load_with(&self.rule_folders, self.policy.rule_texts())
            .map_err(Cause::Rules)?;
        self.policy.check_rules(&rules).map_err(Cause::Policy)?;
        Ok(Scanner {
            rules,
            excludes: self.excludes,
            jobs: self.jobs,
            fetching: self.fetching,
            with_combinations: self.with_combinations,
            detail: judge::Detail {
                max_repeats: if self.lists_every_repeat || self.policy.suppresses() {
                    MAX_COMPARED_REPEATS
                } else {
                    MAX_REPEATS
                },
                traits: self.with_traits,
                signals: self.llm.is_some(),
                addresses: self.with_addresses || self.policy.names_hosts(),
            },
            policy: self.policy,
            advisories: self.advisories,
            llm: self.llm,
            upload_check: self.upload_check,
        })
    }
}

/// Scans skills, plugins, repositories and mirrors.
pub struct Scanner {
    rules: RuleSet,
    excludes: Vec<String>,
    jobs: usize,
    policy: Policy,
    advisories: Advisories,
    detail: judge::Detail,
    with_combinations: bool,
    fetching: Fetching,
    llm: Option<Arc<Stage>>,
    upload_check: Option<UploadCheck>,
}

impl Scanner {
    /// Starts from the default settings.
    pub fn builder() -> ScannerBuilder {
        ScannerBuilder::default()
    }

    /// Finds and judges every package under `paths`, which may be archives. It opens no connection.
    ///
    /// # Errors
    ///
    /// If a path cannot be opened or holds no package, or an exclusion is not a glob.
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
        self.judge_found(found, progress)
    }

    fn judge_found(&self, found: Discovery, progress: &dyn Progress) -> Result<Report, Error> {
        progress.found(found.sites.len());
        let sites: Vec<_> = found.sites.iter().collect();
        let skills = self.judge_each(&sites, self.detail.max_repeats, progress)?;
        Ok(self.report_on(found, skills, progress))
    }

    /// Applies the model, policy and nesting to the judged `skills`.
    fn report_on(
        &self,
        found: Discovery,
        mut skills: Vec<Skill>,
        progress: &dyn Progress,
    ) -> Report {
        self.consult(&found.sites, &mut skills, progress);
        let parents = judge::parents(&found.sites, &skills);
        let check = |skill: &mut Skill| self.upload_check.iter().for_each(|check| check.0(skill));
        Report {
            policy: self.conclude(&mut skills, &parents, check),
            combinations: self.with_combinations.then(|| graph::of_skills(&skills)),
            skills,
            excluded: found.excluded,
            gaps: found.gaps,
            sources: found.sources,
            advisories: Some(self.advisories.usage()),
            installed: None,
            comparison: None,
            llm: self.llm().map(Stage::account),
        }
    }

    /// Applies `check`, policy and nesting. `parents` has the index of the package around each.
    pub(crate) fn conclude(
        &self,
        skills: &mut [Skill],
        parents: &[Option<usize>],
        check: impl Fn(&mut Skill),
    ) -> PolicyUse {
        let mut usage = Usage::default();
        for skill in &mut *skills {
            check(skill);
            self.policy.apply(skill, &mut usage);
        }
        judge::nest_under(parents, skills);
        self.policy.account(&usage, skills, false)
    }

    fn judge_each(
        &self,
        sites: &[&Site],
        max_repeats: usize,
        progress: &dyn Progress,
    ) -> Result<Vec<Skill>, Error> {
        self.in_parallel(sites, |site| {
            let skill = self.judge_listing(site, max_repeats);
            progress.finished_one();
            skill
        })
    }

    fn judge_listing(&self, site: &Site, max_repeats: usize) -> Skill {
        let detail = judge::Detail {
            max_repeats,
            ..self.detail
        };
        let mut skill = judge::site(site, &self.rules, &self.advisories, detail);
        if max_repeats == MAX_COMPARED_REPEATS && skill.repeats_omitted > 0 {
            // An unlisted finding could be the one that nothing excuses.
            skill.gaps.push(Gap {
                file: skill.path.clone(),
                member: None,
                reason: format!("more than {max_repeats} findings of one rule in one file"),
            });
        }
        skill
    }

    fn in_parallel<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let pool = threads::pool(self.jobs().min(items.len()));
        let done = items.par_iter().with_max_len(1).map(&work);
        Ok(pool.map_err(Cause::Threads)?.install(|| done.collect()))
    }

    pub(crate) fn jobs(&self) -> usize {
        match self.jobs {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            jobs => jobs,
        }
    }

    pub(crate) fn policy(&self) -> &Policy {
        &self.policy
    }

    pub(crate) fn rules(&self) -> &RuleSet {
        &self.rules
    }
}
