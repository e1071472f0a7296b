//! Comparing sketches, and finding the few that are worth comparing.

use std::cmp::Reverse;

use super::Subject;
use crate::model::{MAX_CANDIDATES, MAX_HOLDERS, SKETCH_SIZE, Verdict};

/// Fewer features than this say nothing about a text.
pub const MIN_FEATURES: usize = 8;

/// The sketch has every feature of its text up to this one.
pub fn ceiling(sketch: &[u32]) -> u32 {
    sketch.get(SKETCH_SIZE - 1).copied().unwrap_or(u32::MAX)
}

/// The parts of two sketches that sample their texts at the same rate.
pub fn comparable<'a>(left: &'a [u32], right: &'a [u32]) -> [&'a [u32]; 2] {
    let ceiling = ceiling(left).min(ceiling(right));
    [left, right].map(|sketch| &sketch[..sketch.partition_point(|feature| *feature <= ceiling)])
}

pub fn holds(sketch: &[u32], feature: u32) -> bool {
    sketch.binary_search(&feature).is_ok()
}

/// The few numbers that occur most often, the lowest first among equals.
pub fn most_frequent(mut votes: Vec<usize>) -> impl Iterator<Item = usize> {
    votes.sort_unstable();
    let runs = votes.chunk_by(|a, b| a == b);
    let mut tally: Vec<_> = runs.map(|run| (Reverse(run.len()), run[0])).collect();
    tally.sort_unstable();
    tally
        .into_iter()
        .take(MAX_CANDIDATES)
        .map(|(_, number)| number)
}

/// Which of the skills that are not blocked hold each feature.
pub struct Index {
    /// Those skills, the likeliest original first.
    ranked: Vec<usize>,
    /// Each feature with a holder's place in `ranked`, sorted.
    entries: Vec<(u32, u32)>,
}

impl Index {
    pub fn of_unblocked(subjects: &[Subject]) -> Self {
        let mut ranked: Vec<_> = (0..subjects.len()).collect();
        ranked.retain(|index| {
            subjects[*index].verdict < Verdict::Block && !subjects[*index].is_removed
        });
        ranked.sort_by_key(|index| subjects[*index].standing());
        let mut entries = Vec::new();
        for (rank, index) in (0..).zip(&ranked) {
            let traits = subjects[*index].traits;
            entries.extend(
                traits
                    .text
                    .iter()
                    .chain(&traits.code)
                    .map(|feature| (*feature, rank)),
            );
        }
        entries.sort_unstable();
        Self { ranked, entries }
    }

    fn ranks(&self, feature: u32) -> impl Iterator<Item = usize> {
        let first = self.entries.partition_point(|entry| entry.0 < feature);
        let same = self.entries[first..]
            .iter()
            .take_while(move |entry| entry.0 == feature);
        same.take(MAX_HOLDERS).map(|entry| entry.1 as usize)
    }

    /// The first few holders of a feature, mildest first.
    pub fn holders(&self, feature: u32) -> impl Iterator<Item = usize> {
        self.ranks(feature).map(|rank| self.ranked[rank])
    }

    /// The acceptable skills that share the most features with `sketch`.
    pub fn nearest(
        &self,
        sketch: &[u32],
        accepts: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = usize> {
        let votes = sketch.iter().flat_map(|feature| self.ranks(*feature));
        let votes = votes.filter(|rank| accepts(self.ranked[*rank]));
        most_frequent(votes.collect()).map(|rank| self.ranked[rank])
    }
}
