//! Judges a skill that is about to be installed: as it will stand, as it came, and against the
//! version that it replaces.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Sides, counterpart, new_links, new_listings};
use crate::llm::Stage;
use crate::model::{Comparison, MAX_COMPARED_REPEATS, NoticeKind, PackageKind, Report, Skill};
use crate::package::{Discovery, Replica, Site};
use crate::policy::Usage;
use crate::scan::{Cause, Error, Scanner, Unwatched, judge};

pub struct Candidate<'a> {
    pub replica: &'a Replica,
    /// What reports call it.
    pub shown: &'a str,
    /// Where it was found, unless it is installed already.
    pub found: Option<(&'a Discovery, &'a Site)>,
}

pub struct Vetting {
    /// The strictest of its judgements.
    pub whole: Report,
    /// What it changes from the earlier version.
    pub change: Option<Report>,
    /// Whether `change` weighed all that is in `whole`.
    pub is_compared: bool,
}

impl Scanner {
    /// Policy sees the skill at `place`, and at each of the `others` that it is copied to.
    pub(crate) fn vet(
        &self,
        candidate: &Candidate,
        earlier: Option<&Replica>,
        place: &Path,
        others: &[&Path],
    ) -> Result<Vetting, Error> {
        let find = |replica: &Replica| {
            let found = replica.discover(candidate.shown, place);
            let mut found = found.map_err(Cause::Paths)?;
            if earlier.is_some() {
                found.prepare_comparison(None);
            }
            Ok::<_, Error>(found)
        };
        let repeats = earlier.map_or(self.detail.max_repeats, |_| MAX_COMPARED_REPEATS);
        let judged = |sites: Vec<&Site>| self.judge_each(&sites, repeats, &Unwatched);
        let now = find(candidate.replica)?;
        let mut sites: Vec<_> = now.sites.iter().collect();
        // A faulty archive, or a script beside the skill, tells of its author though neither is copied.
        if let Some((found, site)) = candidate.found {
            let home = site.location();
            sites.extend(found.sites.iter().filter(|other| {
                other.kind == PackageKind::Archive || other.location().starts_with(&home)
            }));
        }
        let mut skills = judged(sites)?;
        let as_found = skills.split_off(now.sites.len());
        self.consult(&now.sites, &mut skills, &Unwatched);

        let moved = |to: &&Path| self.placed(&now, skills.clone(), [place, to]);
        let mut rivals: Vec<_> = others.iter().map(moved).collect();
        if let Some((found, site)) = candidate.found {
            rivals.push(self.placed(found, as_found, [&site.location(), place]));
        }
        let mut vetting = Vetting {
            whole: self.placed(&now, skills.clone(), [place; 2]),
            change: None,
            is_compared: earlier.is_some(),
        };
        let entries = entries_in(rivals.iter().chain([&vetting.whole]));
        for rival in rivals {
            if rival.verdict() > vetting.whole.verdict() {
                (vetting.whole, vetting.is_compared) = (rival, false);
            }
        }

        if let Some(earlier) = earlier {
            let before = find(earlier)?;
            let (found, tops) = ([&before, &now], [place; 2]);
            let sides = Sides {
                found,
                tops,
                links: new_links(found, tops),
                listings: new_listings(found, tops),
                comparison: Comparison {
                    base: "the installed version".into(),
                    commit: None,
                    removed: Vec::new(),
                },
            };
            let old = judged(before.sites.iter().collect())?;
            let mut change = self.compare(old, skills, &sides);
            change
                .policy
                .notices
                .retain(|it| it.kind != NoticeKind::Unused);
            vetting.change = Some(change);
        }
        for report in vetting.change.iter_mut().chain([&mut vetting.whole]) {
            let findings = report.skills.iter_mut().flat_map(|it| &mut it.findings);
            for finding in findings.filter(|it| it.ruling.entry.is_some()) {
                if let Some(all) = entries.get(&finding.fingerprint) {
                    finding.ruling.entry =
                        Some(Vec::from_iter(all.iter().map(|it| &**it)).join("\n").into());
                }
            }
        }
        Ok(vetting)
    }

    /// The report on `skills` once they have moved from the first of `tops` to the second.
    fn placed(&self, found: &Discovery, mut skills: Vec<Skill>, tops: [&Path; 2]) -> Report {
        let mut usage = Usage::default();
        for skill in &mut skills {
            skill.ledger.location = counterpart(&skill.ledger.location, tops).iter().collect();
            self.policy.apply(skill, &mut usage);
        }
        judge::nest(&found.sites, &mut skills);
        let mut policy = self.policy.account(&usage, &skills, true);
        // An entry that this one skill has no use for may serve another.
        policy.notices.retain(|it| it.kind != NoticeKind::Unused);
        Report {
            policy,
            skills,
            advisories: Some(self.advisories.usage()),
            llm: self.llm().map(Stage::account),
            ..Report::default()
        }
    }
}

/// By fingerprint, the policy entries that accept a finding in every one of its copies.
fn entries_in<'a>(
    reports: impl Iterator<Item = &'a Report>,
) -> BTreeMap<String, BTreeSet<Box<str>>> {
    let mut entries = BTreeMap::<_, BTreeSet<_>>::new();
    for finding in reports
        .flat_map(|it| &it.skills)
        .flat_map(|it| &it.findings)
    {
        if let Some(entry) = &finding.ruling.entry {
            entries
                .entry(finding.fingerprint.clone())
                .or_default()
                .insert(entry.clone());
        }
    }
    entries
}
