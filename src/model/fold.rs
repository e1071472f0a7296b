//! Findings that say the same, as one. This is a view for reports: policy, baselines, comparison
//! and the audit's store all see each finding by itself, so an old one never covers a new one.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Finding, Skill, Verdict};
use crate::support::text::shortlist;

const NAMES_SHOWN: usize = 8;

/// A finding's part in the one statement that its rule makes of a package.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Share {
    /// The statement, with [`Share::NAMES`] in it.
    pub summary: String,
    pub name: String,
}

impl Share {
    pub const NAMES: &str = "{names}";
}

/// A finding, and the later ones that it stands for.
#[derive(Debug, Clone)]
pub(crate) struct Fold<'a> {
    pub first: &'a Finding,
    pub repeats: Vec<&'a Finding>,
}

impl<'a> Fold<'a> {
    pub fn alone(first: &'a Finding) -> Self {
        let repeats = Vec::new();
        Self { first, repeats }
    }

    /// In the order of each fold's first finding.
    pub fn all(findings: &'a [Finding]) -> Vec<Self> {
        let mut folds: Vec<Self> = Vec::new();
        let mut positions = BTreeMap::new();
        for finding in findings {
            let position = *positions.entry(gist(finding)).or_insert(folds.len());
            match folds.get_mut(position) {
                Some(fold) => fold.repeats.push(finding),
                None => folds.push(Self::alone(finding)),
            }
        }
        folds
    }

    pub fn each(&self) -> impl Iterator<Item = &'a Finding> {
        std::iter::once(self.first).chain(self.repeats.iter().copied())
    }

    pub fn message(&self) -> Cow<'a, str> {
        let mut seen = BTreeSet::new();
        let shares = self.each().filter_map(|one| one.identity.share.as_ref());
        let names = shares.map(|share| &share.name);
        let names: Vec<_> = names.filter(|name| seen.insert(*name)).cloned().collect();
        match &self.first.identity.share {
            Some(share) if names.len() > 1 => {
                let names = shortlist(&names, NAMES_SHOWN);
                share.summary.replace(Share::NAMES, &names).into()
            }
            _ => self.first.message.as_str().into(),
        }
    }

    /// What a service should know it by. Above a note that covers every place, or dismissing it
    /// there would also dismiss the places that are added later.
    pub fn fingerprint(&self) -> String {
        let covered = match self.first.verdict() {
            Verdict::Pass => 1,
            _ => usize::MAX,
        };
        let own = self.each().take(covered).map(|one| &*one.fingerprint);
        Vec::from_iter(BTreeSet::from_iter(own)).join(" ")
    }
}

/// All that a reader must not take from one finding for another.
fn gist(finding: &Finding) -> impl Ord {
    let ruling = &finding.ruling;
    let (statement, weight) = match &finding.identity.share {
        Some(share) => (&share.summary, None),
        None => (
            &finding.message,
            Some((&finding.signals, finding.confidence)),
        ),
    };
    let opinion = ruling.opinion.as_ref();
    (
        (&finding.rule, statement, &finding.decoded, weight),
        (
            finding.verdict(),
            finding.severity,
            finding.is_apart(),
            ruling.novelty,
        ),
        ruling.suppression.as_ref().map(|own| (own.by, &own.reason)),
        opinion.map(|own| (own.assessment, own.effect, &own.reason, &own.overruled)),
    )
}

impl Skill {
    /// The findings that count.
    pub(crate) fn folds(&self) -> Vec<Fold<'_>> {
        Fold::all(&self.findings)
    }

    /// How many of those are above a note, and how many are notes.
    pub(crate) fn tally(&self) -> (usize, usize) {
        let folds = self.folds();
        let is_note = |fold: &&Fold| fold.first.verdict() == Verdict::Pass;
        let notes = folds.iter().filter(is_note).count();
        (folds.len() - notes, notes)
    }
}
