//! Judges packages with the behaviours that an observer adds to their analysis. Nothing runs here.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::evidence::Evidence;
use super::{Error, Progress, Scanner, judge, profile};
use crate::catalog::paths;
use crate::flow::Analysis;
use crate::model::{Capability, Ending, FileId, Observation, Report, Run, Skill, Span};
use crate::package::{Package, Site};
use crate::source::Source;
use crate::support::text::{clip, unfold};

/// The characters shown of a command, and of the reason why it failed.
const SHOWN: usize = 200;

/// A package with its analysis. An observer may only add to them.
pub struct Subject<'a> {
    pub site: &'a Site,
    /// The outermost package that encloses it, or else itself.
    pub top: &'a Site,
    pub package: &'a mut Package,
    pub analysis: &'a mut Analysis,
}

/// An observer's account, not yet redacted.
pub struct Account {
    pub attempts: Vec<Attempt>,
    pub unreached: Vec<FileId>,
}

pub struct Attempt {
    pub command: String,
    pub span: Span,
    pub ending: Ending,
    pub reason: Option<String>,
}

impl Scanner {
    pub(crate) fn scan_observed<E: From<Error> + Send>(
        &self,
        source: &Source,
        progress: &dyn Progress,
        observe: impl Fn(Subject) -> Result<Account, E> + Sync,
    ) -> Result<Report, E> {
        let found = self.find(std::slice::from_ref(source));
        let found = found.map_err(Error::from)?;
        progress.found(found.sites.len());
        let mut skills = Vec::new();
        // One at a time, so that the limits of one sandbox are those of the whole command.
        for site in &found.sites {
            let outwards = std::iter::successors(Some(site), |it| found.sites.get(it.parent?));
            let top = outwards.last().unwrap_or(site);
            let judged = self.in_parallel(&[site], |site| {
                let work = AssertUnwindSafe(|| self.judge_observed(site, top, &observe));
                catch_unwind(work).unwrap_or_else(|_| Ok(self.judge_unobserved(site)))
            })?;
            for skill in judged {
                skills.push(judge::placed(site, skill?));
            }
            progress.finished_one();
        }
        Ok(self.report_on(found, skills, progress))
    }

    /// A run that makes skillvet crash must not take the findings of the analysis with it.
    fn judge_unobserved(&self, site: &Site) -> Skill {
        let mut skill = judge::site(site, &self.rules, &self.advisories, self.detail);
        skill.gaps.extend(judge::crashed(site).gaps);
        skill.settle();
        skill
    }

    fn judge_observed<E>(
        &self,
        site: &Site,
        top: &Site,
        observe: impl Fn(Subject) -> Result<Account, E>,
    ) -> Result<Skill, E> {
        let (mut package, mut analysis) = judge::analyse(site, &self.rules);
        let predicted = profile::capabilities(&package, &analysis, &[], &Evidence::new(&package));
        let predicted: BTreeSet<_> = predicted.iter().flatten().map(resource).collect();
        let files = package.files.len();
        let account = observe(Subject {
            site,
            top,
            package: &mut package,
            analysis: &mut analysis,
        })?;

        let evidence = Evidence::new(&package);
        // Text is redacted before it is cut, because half a secret would not be recognised.
        let shown = |text: &str| {
            let line = evidence.redacted(text.trim()).replace('\n', " ↵ ");
            clip(&unfold(&line), SHOWN).into_owned()
        };
        let run = |attempt: &Attempt| Run {
            command: shown(&attempt.command),
            file: evidence.file(attempt.span),
            member: None,
            line: evidence.line(attempt.span, attempt.span.range().start).0,
            ending: attempt.ending,
            reason: attempt.reason.as_deref().map(shown),
        };
        let capabilities = profile::observed(&analysis, &evidence);
        let mut unpredicted = capabilities.clone();
        unpredicted.retain(|seen| !predicted.contains(&resource(seen)));
        let name = |id: &FileId| evidence.spot(Span::new(*id, 0..0)).file;
        let observation = Observation {
            runs: account.attempts.iter().map(run).collect(),
            capabilities,
            unpredicted,
            unreached: account.unreached.iter().map(name).collect(),
        };

        let (rules, advisories) = (&self.rules, &self.advisories);
        let mut skill = judge::analysed(site, &package, analysis, rules, advisories, self.detail);
        // The records of the runs were read as files, and are none of the package's.
        skill.files = files;
        skill.ledger.observation = Some(Box::new(observation));
        Ok(skill)
    }
}

/// What a capability is about, in one spelling.
fn resource(capability: &Capability) -> (&'static str, String) {
    let name = paths::normalise(&capability.target);
    let name = name.trim_start_matches("./").to_owned();
    (capability.kind.as_str(), name)
}
