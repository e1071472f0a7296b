//! Names that could be taken for another skill's.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Lookalike, Member, Subject};
use crate::model::{MAX_HOLDERS, MAX_NAME_CHARS, Verdict};

/// Among shorter names, one changed letter makes another word.
const MIN_EDITED_CHARS: usize = 6;
const MIN_CHARS: usize = 4;
/// A skill that passes is suspected only beside one with this many times its downloads.
const POPULARITY_RATIO: u64 = 100;
const MIN_POPULAR_DOWNLOADS: u64 = 1000;

struct Name {
    owner: Member,
    downloads: Option<u64>,
    text: String,
    /// How it looks: without separators, and with one letter for all that resemble it.
    shape: Vec<char>,
}

/// The names that could be imitated.
pub struct Index {
    /// The likeliest original first.
    originals: Vec<Name>,
    /// Each name's keys with its place in `originals`, sorted.
    keys: Vec<(u64, usize)>,
    mildest: FxHashMap<String, Verdict>,
}

pub fn find(subjects: &[Subject]) -> Vec<Lookalike> {
    let index = Index::of(subjects);
    let most = subjects.iter().filter_map(|one| one.downloads).max();
    let lookalike = |subject: &Subject| {
        let may_imitate = |text: &&str| {
            // It has taken a milder skill's very name, so a third name near that is beside the point.
            let mildest = index.mildest.get(*text);
            mildest.is_none_or(|verdict| *verdict >= subject.verdict)
                && (subject.verdict > Verdict::Pass
                    || !text.is_ascii()
                    || is_dwarfed(subject.downloads, most))
        };
        let mut names = subject.names().filter(may_imitate);
        names.find_map(|text| index.imitated(&Name::new(subject, text)?, false))
    };
    let listed = subjects.iter().filter(|subject| !subject.is_removed);
    let mut found: Vec<_> = listed.filter_map(lookalike).collect();
    found.sort_by_key(|lookalike| Reverse(lookalike.skill.verdict));
    found
}

impl Index {
    pub fn of(subjects: &[Subject]) -> Self {
        let is_original = |one: &&Subject| one.verdict < Verdict::Block && !one.is_removed;
        let mut ranked: Vec<_> = subjects.iter().filter(is_original).collect();
        ranked.sort_by_key(|subject| subject.standing());
        let (mut originals, mut mildest) = (Vec::new(), FxHashMap::default());
        for subject in ranked {
            for text in subject.names().filter(|text| text.is_ascii()) {
                if let Entry::Vacant(vacancy) = mildest.entry(text.to_owned()) {
                    vacancy.insert(subject.verdict);
                    originals.extend(Name::new(subject, text));
                }
            }
        }
        let mut keys = Vec::new();
        for (rank, name) in originals.iter().enumerate() {
            keys.extend(name.keys().map(|key| (key, rank)));
        }
        keys.sort_unstable();
        Self {
            originals,
            keys,
            mildest,
        }
    }

    /// A name that is listed already is an update's, and was judged when it was new.
    pub fn imitated_by_upload(&self, upload: &Subject) -> Option<Lookalike> {
        let mut new = upload
            .names()
            .filter(|text| !self.mildest.contains_key(*text));
        new.find_map(|text| self.imitated(&Name::new(upload, text)?, true))
    }

    fn imitated(&self, name: &Name, is_upload: bool) -> Option<Lookalike> {
        let holders = name.keys().flat_map(|key| {
            let rest = &self.keys[self.keys.partition_point(|entry| entry.0 < key)..];
            let same = rest.iter().take_while(move |entry| entry.0 == key);
            same.take(MAX_HOLDERS)
        });
        let judge = |rank: usize| Some((rank, name.imitates(&self.originals[rank], is_upload)?));
        let (rank, reason) = holders.filter_map(|(_, rank)| judge(*rank)).min()?;
        Some(Lookalike {
            skill: name.owner.clone(),
            original: self.originals[rank].owner.clone(),
            name: name.text.clone(),
            resembles: self.originals[rank].text.clone(),
            reason,
        })
    }
}

impl Subject<'_> {
    /// A marketplace lists a skill under its folder's name, and an agent under the declared one.
    fn names(&self) -> impl Iterator<Item = &str> {
        let folder = Some(self.slug()).filter(|folder| *folder != self.name);
        folder.into_iter().chain([self.name])
    }
}

fn is_dwarfed(own: Option<u64>, other: Option<u64>) -> bool {
    own.zip(other).is_some_and(|(own, other)| {
        other >= MIN_POPULAR_DOWNLOADS && other / POPULARITY_RATIO >= own
    })
}

impl Name {
    /// `None` if it is too short or too long to tell.
    fn new(subject: &Subject, text: &str) -> Option<Self> {
        let skeleton: String = unicode_security::skeleton(&text.to_lowercase()).collect();
        // A skeleton spells `m` as `rn`, which would make one slip count as two.
        let folded = skeleton.to_lowercase().replace("rn", "m").replace('i', "l");
        let shape: Vec<_> = folded.chars().filter(|c| c.is_alphanumeric()).collect();
        (MIN_CHARS..=MAX_NAME_CHARS)
            .contains(&shape.len())
            .then(|| Self {
                owner: subject.member(),
                downloads: subject.downloads,
                text: text.to_owned(),
                shape,
            })
    }

    /// Its shape, whole and less each letter. Names one edit apart have a key in common.
    fn keys(&self) -> impl Iterator<Item = u64> {
        (0..=self.shape.len()).map(|gone| {
            let kept = self.shape.iter().enumerate().filter(|(at, _)| *at != gone);
            kept.fold(0, |hash, (_, c)| FxBuildHasher.hash_one((hash, c)))
        })
    }

    /// Why it could be taken for `original`, if there is also cause to suspect it.
    fn imitates(&self, original: &Name, is_upload: bool) -> Option<&'static str> {
        let (own, other) = (&self.owner, &original.owner);
        let plain = |text: &str| -> String {
            let letters = text.chars().filter(|c| c.is_alphanumeric());
            letters.flat_map(char::to_lowercase).collect()
        };
        let is_same_name = self.text.eq_ignore_ascii_case(&original.text);
        let is_same_hand = own.publisher.is_some() && own.publisher == other.publisher;
        if own.path == other.path || is_same_hand || is_same_name {
            return None;
        }
        let is_same_shape = self.shape == original.shape;
        if is_same_shape && !self.text.is_ascii() {
            return Some("letters from another alphabet");
        }
        // An upload came second, so it is suspect beside any skill that is not known to be obscure.
        let is_suspect = own.verdict > other.verdict
            || is_dwarfed(self.downloads, original.downloads)
            || is_upload
                && original
                    .downloads
                    .is_none_or(|n| n >= MIN_POPULAR_DOWNLOADS);
        if !is_suspect {
            return None;
        }
        let (typed, meant) = (plain(&self.text), plain(&original.text));
        // Honest authors reach the same words, a plural or a next number by themselves.
        let stem = |name: &str| {
            name.trim_end_matches(|c: char| c == 's' || c.is_ascii_digit())
                .to_owned()
        };
        if stem(&typed) == stem(&meant) && own.verdict < Verdict::Block {
            None
        } else if typed == meant {
            Some("only the separators differ")
        } else if is_same_shape {
            Some("letters that look alike")
        } else {
            let is_near = meant.chars().count() >= MIN_EDITED_CHARS
                && strsim::osa_distance(&typed, &meant) == 1;
            is_near.then_some("one letter apart")
        }
    }
}
