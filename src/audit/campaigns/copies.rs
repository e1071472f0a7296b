//! Copies of a milder skill with something added.

use std::cmp::Reverse;

use super::likeness::{Index, MIN_FEATURES, comparable, holds};
use super::{AlteredCopy, Subject};
use crate::model::Verdict;

/// How much of the original a copy holds.
const COPIED_PERCENT: usize = 70;
/// Text that this many skills hold is a template's, or that of a much copied skill.
const COMMON_HOLDERS: usize = 4;
/// With fewer features of its own, a skill is common text and nothing else.
const MIN_OWN_FEATURES: usize = 4;
/// How much of such a skill a copy under another name holds.
const WHOLE_PERCENT: usize = 95;

pub fn find(subjects: &[Subject], milder: &Index) -> Vec<AlteredCopy> {
    let flagged = subjects
        .iter()
        .filter(|subject| subject.verdict > Verdict::Pass && !subject.is_removed);
    let mut copies: Vec<_> = flagged
        .filter_map(|copy| {
            let could_be_original = |index: usize| {
                subjects[index].verdict < copy.verdict && !copy.shares_publisher(&subjects[index])
            };
            let candidates = milder.nearest(&copy.traits.text, could_be_original);
            let mut originals: Vec<_> = candidates.map(|index| &subjects[index]).collect();
            // Honest copies are as close as the original, but are seldom listed under its name.
            originals.sort_by_key(|original| original.slug() != copy.name);
            originals
                .into_iter()
                .find_map(|original| compare(copy, original, milder))
        })
        .collect();
    copies.sort_by_key(|copy| Reverse(copy.skill.verdict));
    copies
}

fn compare(copy: &Subject, original: &Subject, milder: &Index) -> Option<AlteredCopy> {
    let [copied, source] = comparable(&copy.traits.text, &original.traits.text);
    let percent = |features: &[u32]| {
        let kept = features.iter().filter(|feature| holds(copied, **feature));
        kept.count() * 100 / features.len()
    };
    if source.len() < MIN_FEATURES || percent(source) < COPIED_PERCENT {
        return None;
    }
    let is_own = |feature: &u32| milder.holders(*feature).count() < COMMON_HOLDERS;
    let own: Vec<_> = source.iter().copied().filter(is_own).collect();
    let is_more_than_template = match own.len() {
        MIN_OWN_FEATURES.. => percent(&own) >= COPIED_PERCENT,
        _ => percent(source) >= WHOLE_PERCENT || copy.name == original.name,
    };
    let inherited = &original.traits.alarms;
    let mut alarms = copy.traits.alarms.iter().filter(|_| is_more_than_template);
    let mut added = alarms
        .find(|alarm| inherited.iter().all(|old| old.message != alarm.message))?
        .clone();
    added.at = copy.locate(&added.at);
    Some(AlteredCopy {
        skill: copy.member(),
        original: original.member(),
        shared_percent: percent(source),
        added,
    })
}
