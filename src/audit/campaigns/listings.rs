//! What was published as one thing. A skill that bundles others, as a scanner bundles its test
//! samples, is a single listing however many packages it holds.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{SEPARATORS, Subject};

pub struct Listings<'a> {
    /// For each skill, the outermost package that was published with it.
    pub outermost: Vec<usize>,
    /// Each publisher's listings.
    pub by_publisher: BTreeMap<&'a str, Vec<usize>>,
}

impl<'a> Listings<'a> {
    pub fn of(subjects: &[Subject<'a>]) -> Self {
        let listed = || subjects.iter().zip(0..).filter(|(one, _)| !one.is_removed);
        let mut by_path: FxHashMap<_, _> = listed().map(|(one, at)| (one.path, at)).collect();
        // A package around everything is the marketplace itself.
        let shortest = by_path.keys().copied().min_by_key(|path| path.len());
        if let Some(top) = shortest.filter(|top| listed().all(|(one, _)| one.path.starts_with(top)))
        {
            by_path.remove(top);
        }
        let outermost_of = |(index, subject): (usize, &Subject)| {
            let folders = subject
                .path
                .match_indices(SEPARATORS)
                .map(|(at, _)| &subject.path[..at]);
            let mut around = folders.filter_map(|folder| by_path.get(folder).copied());
            let is_same_hand = |outer: &usize| {
                subject.publisher.is_none() || subject.shares_publisher(&subjects[*outer])
            };
            around.find(is_same_hand).unwrap_or(index)
        };
        let outermost: Vec<_> = subjects.iter().enumerate().map(outermost_of).collect();
        let mut by_publisher: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, subject) in subjects.iter().enumerate() {
            if let Some(publisher) = subject.publisher.filter(|_| outermost[index] == index) {
                by_publisher.entry(publisher).or_default().push(index);
            }
        }
        Self {
            outermost,
            by_publisher,
        }
    }

    /// Whether the skills belong to more than one listing.
    pub fn are_several(&self, skills: impl Iterator<Item = usize>) -> bool {
        let mut listings = skills.map(|index| self.outermost[index]);
        let first = listings.next();
        listings.any(|listing| Some(listing) != first)
    }
}
