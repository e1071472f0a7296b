//! The second stage of a run: from analyses to verdicts, as a scan would give them.
//! Policy is applied anew each time, so a change in it, or an expired entry, needs no analysis.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::memory::Memory;
use super::plan::{Plan, relative};
use super::store::{Recorder, Store};
use super::stored::{Packing, StoredRun, place, relocate};
use super::workers::Attempt;
use super::{AuditError, Watcher, content};
use crate::llm::{self, ASKING, Case, Stage};
use crate::model::{Listing, Outcome, Skill, Verdict};
use crate::policy::{Policy, Usage};
use crate::scan::{absorb, unjudged};

/// Each map is by the target's index.
pub struct Judgement<'a> {
    pub plan: &'a Plan,
    pub attempts: &'a [Option<Attempt>],
    pub store: &'a Store,
    pub policy: &'a Policy,
    pub memory: Memory,
    /// The operator's metadata.
    pub listings: BTreeMap<usize, Listing>,
    /// What a model made of the packages.
    pub outcomes: BTreeMap<usize, Outcome>,
}

impl Judgement<'_> {
    pub fn record(&self, recorder: &mut Recorder, run: &mut StoredRun) -> Result<(), AuditError> {
        let usage = self.walk(|index, skill, usage| {
            run.stale_baseline_entries += self.policy.stale_entries(usage, &skill);
            recorder.put(skill, self.analysis(index))
        })?;
        run.set_policy(self.policy.account(&usage, &[], false));
        Ok(())
    }

    fn analysis(&self, index: usize) -> Option<i64> {
        match self.attempts[index] {
            Some(Attempt::Analysed(id)) => Some(id),
            _ => None,
        }
    }

    /// The worst verdict, and whether everything was inspected.
    pub fn upshot(&self) -> Result<(Verdict, bool), AuditError> {
        let (mut worst, mut is_complete) = (Verdict::Pass, self.plan.gaps.is_empty());
        self.walk(|_, skill, _| {
            (worst, is_complete) = (worst.max(skill.verdict), is_complete && skill.complete);
            Ok(())
        })?;
        Ok((worst, is_complete))
    }

    /// Puts the packages to the model, most suspicious first. The last run's replies and the
    /// stage's cache make a repeat, or a run that resumes, send nothing twice.
    pub fn consult(&mut self, stage: &Stage, watcher: &mut dyn Watcher) -> Result<(), AuditError> {
        let targets = &self.plan.targets;
        let parents: BTreeSet<_> = targets.iter().filter_map(|t| t.site.parent).collect();
        self.store
            .replies()?
            .into_iter()
            .for_each(|it| stage.recall(it));
        let (mut queue, mut outcomes) = (Vec::new(), BTreeMap::new());
        self.walk(|index, skill, _| {
            if let Some(rank) = stage.rank(&skill) {
                // Any other package is as cheap to judge again as to keep.
                let kept = parents.contains(&index).then(|| Box::new(skill));
                queue.push((Reverse(rank), index, kept));
            } else {
                outcomes.insert(index, stage.leave_out(&skill));
            }
            Ok(())
        })?;
        queue.sort_by_key(|(rank, index, _)| (*rank, *index));

        let (total, mut done, trouble) = (queue.len(), 0, Cell::new(None));
        let cases = queue.iter().map_while(|(_, index, kept)| {
            let judge = || self.judged(*index, &mut Usage::default());
            let skill = kept.as_deref().cloned().map_or_else(judge, Ok);
            let mut skill = skill.map_err(|error| trouble.set(Some(error))).ok()?;
            relocate(&mut skill, &self.plan.mirror);
            Some((*index, Case::load(&targets[*index].site, skill)))
        });
        watcher.stage("Counting the requests");
        if let Some(forecast) = stage.forecast(cases.clone().map(|(_, case)| case)) {
            watcher.announce(&forecast);
        }
        watcher.progress(ASKING, 0, total);
        stage.run(cases, |index, outcome| {
            outcomes.insert(index, outcome);
            done += 1;
            watcher.progress(ASKING, done, total);
        });
        self.outcomes = outcomes;
        trouble.take().map_or(Ok(()), Err)
    }

    /// Gives `visit` each package as it is to be reported. It goes from the last to the first,
    /// and holds only those around the current one.
    fn walk(
        &self,
        mut visit: impl FnMut(usize, Skill, &Usage) -> Result<(), AuditError>,
    ) -> Result<Usage, AuditError> {
        let (mut usage, mut around) = (Usage::default(), BTreeMap::new());
        let indices = (0..self.attempts.len()).rev();
        for index in indices.filter(|index| self.attempts[*index].is_some()) {
            let held = around.remove(&index);
            let mut skill = held.map_or_else(|| self.judged(index, &mut usage), Ok)?;
            let mut listing = std::mem::take(&mut skill.ledger.facts.listing);
            let mut stated = self.listings.get(&index).cloned().unwrap_or_default();
            for outer in self.plan.enclosing(index) {
                let enclosing: &mut Skill = match around.entry(outer) {
                    Entry::Occupied(held) => held.into_mut(),
                    Entry::Vacant(vacancy) => vacancy.insert(self.judged(outer, &mut usage)?),
                };
                absorb(enclosing, &skill);
                content::fold(enclosing, &skill);
                // The marketplace wrote the outermost file. Any other is the author's.
                listing = enclosing.ledger.facts.listing.clone().or(listing);
                stated = stated.or(self.listings.get(&outer).cloned().unwrap_or_default());
            }
            skill.ledger.facts.listing = stated.or(listing);
            visit(index, skill, &usage)?;
        }
        Ok(usage)
    }

    /// The package before nesting, with paths from the mirror's folder.
    fn judged(&self, index: usize, usage: &mut Usage) -> Result<Skill, AuditError> {
        let (target, mirror) = (&self.plan.targets[index], &self.plan.mirror);
        let failed = |reason: &str, digest: Option<&String>| {
            let mut skill = unjudged(".", target.site.kind, reason);
            skill.name = target.site.folder_name();
            skill.ledger.facts.unjudged_digest = digest.cloned();
            skill
        };
        let mut skill = match &self.attempts[index] {
            Some(Attempt::Analysed(id)) => self.store.analysed(*id)?,
            Some(Attempt::Failed { reason, digest }) => failed(reason, digest.as_ref()),
            None => failed("it belongs to another shard", None),
        };
        let archives = target
            .site
            .archive_name()
            .zip(target.site.innermost_archive());
        let packing = archives.map(|(file, innermost)| Packing {
            file: relative(mirror, &file).to_owned(),
            innermost: relative(mirror, innermost).to_owned(),
        });
        place(&mut skill, &target.path, packing);
        skill.ledger.location = target.site.location();
        if let Some(outcome) = self.outcomes.get(&index) {
            llm::apply(outcome.clone(), &mut skill);
        }
        let stated = self
            .listings
            .get(&index)
            .and_then(|it| it.publisher.clone());
        let publisher = stated.or_else(|| skill.ledger.facts.listing.publisher.clone());
        let analysis = (self.store, self.analysis(index));
        (self.memory).judge(&mut skill, publisher.as_deref(), analysis)?;
        self.policy.apply(&mut skill, usage);
        Ok(skill)
    }
}
