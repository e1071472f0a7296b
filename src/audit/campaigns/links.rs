//! The evidence that joins flagged skills. Whatever milder skills have too is no evidence.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::likeness::{Index, MIN_FEATURES, comparable, holds, most_frequent};
use super::listings::Listings;
use super::{LinkKind, Subject};
use crate::model::{Indicator, IndicatorKind, MAX_HOLDERS, Spot, Traits, Verdict};

/// The share of their uncommon text that near-duplicates have in common.
const NEAR_PERCENT: usize = 70;

/// A link whose skills are still numbers.
pub struct Tie<'a> {
    pub kind: LinkKind,
    pub evidence: String,
    /// Tells apart evidence that reads the same once it is shortened and redacted.
    pub key: u64,
    pub skills: Vec<(usize, Option<&'a Spot>)>,
}

pub fn all<'a>(subjects: &[Subject<'a>], milder: &Index, listings: &Listings) -> Vec<Tie<'a>> {
    let mut ties = by_indicator(subjects);
    ties.extend(by_publisher(subjects, listings));
    for verdict in [Verdict::Block, Verdict::Review] {
        ties.extend(by_likeness(
            subjects,
            milder,
            verdict,
            "instructions",
            |traits| &traits.text,
        ));
        ties.extend(by_likeness(
            subjects,
            milder,
            verdict,
            "flagged scripts",
            |traits| &traits.code,
        ));
    }
    ties.extend(by_return(subjects));
    ties.retain(|tie| listings.are_several(tie.skills.iter().map(|(index, _)| *index)));
    ties
}

fn by_indicator<'a>(subjects: &[Subject<'a>]) -> Vec<Tie<'a>> {
    let mut holders: BTreeMap<u64, Vec<(usize, &Indicator)>> = BTreeMap::new();
    let mut bystanders: FxHashMap<u64, usize> = FxHashMap::default();
    for (index, subject) in subjects.iter().enumerate() {
        for indicator in &subject.traits.indicators {
            // Policy may have excused a finding since the traits were taken.
            if indicator.level.min(subject.verdict) > Verdict::Pass {
                holders
                    .entry(indicator.key)
                    .or_default()
                    .push((index, indicator));
            } else if subject.verdict < Verdict::Block && subject.return_of.is_none() {
                *bystanders.entry(indicator.key).or_default() += 1;
            }
        }
    }
    let tie = |(key, mut holders): (u64, Vec<(usize, &'a Indicator)>)| {
        let blocks = |(index, one): &&(usize, &Indicator)| {
            one.level.min(subjects[*index].verdict) == Verdict::Block
        };
        let blocked = holders.iter().filter(blocks).count();
        let first = holders[0].1;
        let bystanders = bystanders.get(&key).copied().unwrap_or(0);
        let is_rare = match blocked {
            0 => first.is_suspect && holders.len() > bystanders,
            _ if first.is_suspect => blocked > bystanders,
            _ => blocked >= holders.len() - blocked + bystanders,
        };
        if blocked == 0 {
            // A blocked copy inherits its honest original's doubtful habits.
            holders.retain(|(index, _)| subjects[*index].verdict == Verdict::Review);
        }
        is_rare.then(|| Tie {
            kind: match first.kind {
                IndicatorKind::Payload => LinkKind::Payload,
                IndicatorKind::Destination => LinkKind::Destination,
            },
            evidence: first.shown.clone(),
            key,
            skills: holders
                .iter()
                .map(|(index, one)| (*index, Some(&one.at)))
                .collect(),
        })
    };
    holders.into_iter().filter_map(tie).collect()
}

/// Each taken-down skill comes first, and then its returns.
fn by_return<'a>(subjects: &[Subject]) -> impl Iterator<Item = Tie<'a>> {
    let mut returns = BTreeMap::<_, Vec<_>>::new();
    for (index, subject) in subjects.iter().enumerate() {
        if let Some(first) = subject
            .return_of
            .filter(|_| subject.verdict > Verdict::Pass)
        {
            returns
                .entry(first)
                .or_insert_with(|| vec![(first, None)])
                .push((index, None));
        }
    }
    returns.into_iter().map(|(first, skills)| Tie {
        kind: LinkKind::Return,
        evidence: subjects[first].path.to_owned(),
        key: 0,
        skills,
    })
}

/// A publisher joins its blocked skills, and only when they are half of its catalogue: one with
/// hundreds of honest skills has a few blocked by chance.
fn by_publisher<'a>(subjects: &[Subject], listings: &Listings) -> Vec<Tie<'a>> {
    let tie = |(publisher, catalogue): (&&str, &Vec<usize>)| {
        let blocked = catalogue
            .iter()
            .filter(|index| subjects[**index].verdict == Verdict::Block);
        let skills: Vec<_> = blocked.map(|index| (*index, None)).collect();
        (skills.len() * 2 >= catalogue.len()).then(|| Tie {
            kind: LinkKind::Publisher,
            evidence: (*publisher).to_owned(),
            key: 0,
            skills,
        })
    };
    listings.by_publisher.iter().filter_map(tie).collect()
}

/// Each skill joins the first that it is near, or else leads a family of its own. Only leaders are
/// indexed. Text that a milder skill has too, such as a template or a copied original, is left out.
fn by_likeness<'a>(
    subjects: &[Subject],
    milder: &Index,
    verdict: Verdict,
    part: &str,
    sketch: fn(&Traits) -> &[u32],
) -> Vec<Tie<'a>> {
    let peers = || (0..subjects.len()).filter(|index| subjects[*index].verdict == verdict);
    let features = peers().flat_map(|index| sketch(subjects[index].traits));
    let mut common: FxHashSet<u32> = features.copied().collect();
    common.retain(|feature| {
        let mildest = milder.holders(*feature).next();
        mildest.is_some_and(|holder| subjects[holder].verdict < verdict)
    });
    let is_telling = |feature: &&u32| !common.contains(feature);
    let is_near = |left: &[u32], right: &[u32]| {
        let [left, right] = comparable(left, right);
        let telling = |sketch: &[u32]| sketch.iter().filter(is_telling).count();
        let shared = left
            .iter()
            .filter(is_telling)
            .filter(|one| holds(right, **one))
            .count();
        let either = telling(left) + telling(right) - shared;
        shared >= MIN_FEATURES && shared * 100 >= either * NEAR_PERCENT
    };

    let mut leaders: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
    let mut families: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for index in peers() {
        let own = sketch(subjects[index].traits);
        let votes = own.iter().filter_map(|feature| leaders.get(feature));
        let leader = most_frequent(votes.flatten().copied().collect())
            .find(|leader| is_near(own, sketch(subjects[*leader].traits)));
        families
            .entry(leader.unwrap_or(index))
            .or_default()
            .push((index, None));
        for feature in own.iter().filter(|_| leader.is_none()).filter(is_telling) {
            let known = leaders.entry(*feature).or_default();
            if known.len() < MAX_HOLDERS {
                known.push(index);
            }
        }
    }
    let tie = |(leader, skills): (usize, _)| Tie {
        kind: LinkKind::NearDuplicate,
        evidence: format!("nearly the same {part} as {}", subjects[leader].path),
        key: 0,
        skills,
    };
    families.into_iter().map(tie).collect()
}
