//! Decides which earlier package each present one is a version of.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::model::{PackageKind, Skill};

/// For each of `new`, its index in `old`. No earlier package is given twice, so a copy is new.
///
/// `tops` are the folders that stand for each other on the two sides.
pub fn pair(old: &[Skill], new: &[Skill], tops: [&Path; 2]) -> Vec<Option<usize>> {
    let place = |skill: &Skill, top: &Path| {
        let location = &skill.ledger.location;
        let folder = location.strip_prefix(top).unwrap_or(location).to_owned();
        (folder, skill.kind == PackageKind::Project)
    };
    let earlier = old.iter().enumerate();
    let mut gone: BTreeMap<_, _> = earlier
        .map(|(i, skill)| (place(skill, tops[0]), i))
        .collect();
    let in_place = new.iter().map(|skill| gone.remove(&place(skill, tops[1])));
    let mut pairs: Vec<_> = in_place.collect();

    let gone: Vec<_> = gone
        .into_values()
        .map(|index| (index, Traits::of(&old[index])))
        .collect();
    let mut renames = Vec::new();
    for (now, skill) in new
        .iter()
        .enumerate()
        .filter(|(now, _)| pairs[*now].is_none())
    {
        let traits = Traits::of(skill);
        for (before, earlier) in &gone {
            renames.extend(
                traits
                    .likeness(earlier)
                    .map(|score| (Reverse(score), now, *before)),
            );
        }
    }
    renames.sort_unstable();
    let mut taken = BTreeSet::new();
    for (_, now, before) in renames {
        if pairs[now].is_none() && taken.insert(before) {
            pairs[now] = Some(before);
        }
    }
    pairs
}

struct Traits<'a> {
    name: &'a str,
    contents: BTreeSet<&'a str>,
    evidence: BTreeSet<[u8; 32]>,
}

impl<'a> Traits<'a> {
    fn of(skill: &'a Skill) -> Self {
        let files = skill.ledger.files.values();
        let findings = skill.findings.iter().chain(&skill.ledger.set_aside);
        Self {
            name: &skill.name,
            contents: files.filter_map(|file| file.digest.as_deref()).collect(),
            evidence: findings.map(|finding| finding.identity.evidence).collect(),
        }
    }

    /// `None` if they are unrelated. A generous guess is safe: a pair excuses only the
    /// findings that the removed package had.
    fn likeness(&self, other: &Self) -> Option<(usize, bool, usize)> {
        let files = self.contents.intersection(&other.contents).count();
        let findings = self.evidence.intersection(&other.evidence).count();
        let is_namesake = self.name == other.name;
        let percent = 100 * files / self.contents.len().max(other.contents.len()).max(1);
        let shares_findings = findings > 0 && 2 * findings >= other.evidence.len();
        (percent >= 50 || is_namesake || shares_findings).then_some((
            percent,
            is_namesake,
            findings,
        ))
    }
}
