//! The second stage of a run: from analyses to verdicts, as a scan would give them.
//! Policy is applied anew each time, so a change in it, or an expired entry, needs no analysis.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::memory::Memory;
use super::plan::{Plan, relative};
use super::read_ahead::read_ahead;
use super::store::{Origin, PackedAnalysis, Recorder, Store, parse_skill};
use super::stored::{Packing, StoredRun, place, relocate};
use super::workers::Attempt;
use super::{AuditError, Trouble, Watcher, content};
use crate::llm::{self, ASKING, Case, Stage};
use crate::model::{Listing, Outcome, Skill, Traits, Verdict};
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

/// A package before policy, with paths from its own folder.
struct Analysed {
    skill: Skill,
    /// Empty unless there are takedowns to match them with.
    traits: Traits,
}

/// The analysis and its JSON, if the target has one.
type Unpacked = Result<Option<(Analysed, String)>, AuditError>;

fn unpack(packed: &PackedAnalysis, with_traits: bool) -> Result<(Analysed, String), Trouble> {
    let json = packed.result.json()?.into_owned();
    let traits = if with_traits { packed.traits()? } else { None };
    let (skill, traits) = (parse_skill(&json)?, traits.unwrap_or_default());
    Ok((Analysed { skill, traits }, json))
}

impl Judgement<'_> {
    pub fn record(&self, recorder: &mut Recorder, run: &mut StoredRun) -> Result<(), AuditError> {
        let usage = self.walk(|_, skill, origin, usage| {
            run.stale_baseline_entries += self.policy.stale_entries(usage, &skill);
            recorder.put(skill, origin)
        })?;
        run.set_policy(self.policy.account(&usage, &[], false));
        Ok(())
    }

    /// Fetches the target's analysis, if it has one. Returns its size, and the job that unpacks it.
    fn fetch(&self, index: usize) -> (usize, impl FnOnce() -> Unpacked + use<>) {
        let packed = match self.attempts[index] {
            Some(Attempt::Analysed { id, .. }) => Some(self.store.analysis(id)),
            _ => None,
        };
        let size = packed.iter().flatten().map(PackedAnalysis::size).sum();
        let (with_traits, database) = (!self.memory.is_empty(), self.store.path().to_owned());
        let job = move || {
            let unpacked = packed.transpose()?.map(|own| unpack(&own, with_traits));
            unpacked.transpose().map_err(|error| error.at(&database))
        };
        (size, job)
    }

    /// The worst verdict, and whether everything was inspected.
    pub fn upshot(&self) -> Result<(Verdict, bool), AuditError> {
        let (mut worst, mut is_complete) = (Verdict::Pass, self.plan.gaps.is_empty());
        self.walk(|_, skill, _, _| {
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
        self.walk(|index, skill, _, _| {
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
        mut visit: impl FnMut(usize, Skill, Option<Origin>, &Usage) -> Result<(), AuditError>,
    ) -> Result<Usage, AuditError> {
        let (mut usage, mut around) = (Usage::default(), BTreeMap::new());
        let indices = (0..self.attempts.len()).rev();
        let indices = indices.filter(|index| self.attempts[*index].is_some());
        let analyses = read_ahead(indices.clone().map(|index| self.fetch(index)));
        for (index, analysis) in indices.zip(analyses) {
            let (analysed, json) = analysis?.unzip();
            let held = around.remove(&index);
            let mut skill = held.unwrap_or_else(|| self.judge(index, analysed, &mut usage));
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
            let origin = match (&self.attempts[index], &json) {
                (Some(Attempt::Analysed { id, stamp }), Some(json)) => Some(Origin {
                    id: *id,
                    json,
                    stamp: stamp.as_ref(),
                }),
                _ => None,
            };
            visit(index, skill, origin, &usage)?;
        }
        Ok(usage)
    }

    fn judged(&self, index: usize, usage: &mut Usage) -> Result<Skill, AuditError> {
        let (_, unpack) = self.fetch(index);
        Ok(self.judge(index, unpack()?.map(|(analysed, _)| analysed), usage))
    }

    /// The package before nesting, with paths from the mirror's folder.
    fn judge(&self, index: usize, analysed: Option<Analysed>, usage: &mut Usage) -> Skill {
        let (target, mirror) = (&self.plan.targets[index], &self.plan.mirror);
        let failed = |reason: &str, digest: Option<&String>| {
            let mut skill = unjudged(".", target.site.kind, reason);
            skill.name = target.site.folder_name();
            skill.ledger.facts.unjudged_digest = digest.cloned();
            let traits = Traits::default();
            Analysed { skill, traits }
        };
        let Analysed { mut skill, traits } = match (analysed, &self.attempts[index]) {
            (Some(analysed), _) => analysed,
            (_, Some(Attempt::Failed { reason, digest })) => failed(reason, digest.as_ref()),
            _ => failed("it belongs to another shard", None),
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
        self.memory.judge(&mut skill, publisher.as_deref(), &traits);
        self.policy.apply(&mut skill, usage);
        skill
    }
}
