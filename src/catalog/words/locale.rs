//! The languages besides English, and how to tell which one a text is in.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::lexicon::Lexicon;
use crate::catalog::{Names, load};

/// Where a language puts a verb's negation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Before,
    After,
    Either,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locale {
    pub(super) code: String,
    /// Ranges of characters that give the language away.
    #[serde(default)]
    letters: Vec<(char, char)>,
    /// Common words that give it away, where it shares English's letters.
    #[serde(default)]
    markers: Names,
    pub negation: Side,
    #[serde(skip)]
    lexicon: OnceLock<Lexicon>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Locales {
    pub(super) language: Vec<Locale>,
}

pub(super) static LOCALES: LazyLock<Locales> = LazyLock::new(|| load("words/languages"));
static MARKERS: LazyLock<FxHashMap<&str, Vec<usize>>> = LazyLock::new(|| {
    let mut markers: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (index, locale) in LOCALES.language.iter().enumerate() {
        locale
            .markers
            .iter()
            .for_each(|marker| markers.entry(marker).or_default().push(index));
    }
    markers
});

impl Locale {
    /// The language other than English that these folded words are most likely in.
    pub fn of<'a>(words: impl Iterator<Item = &'a str>) -> Option<&'static Self> {
        let locales = &LOCALES.language;
        let (mut votes, markers) = ([0u32; 16], &*MARKERS);
        for word in words {
            let first = word.chars().next().filter(|first| !first.is_ascii());
            let writes = |locale: &Locale| {
                first.is_some_and(|c| {
                    locale
                        .letters
                        .iter()
                        .any(|(low, high)| (*low..=*high).contains(&c))
                })
            };
            match first.and_then(|_| locales.iter().position(writes)) {
                // Earlier scripts weigh more: Japanese also uses Chinese characters.
                Some(index) => votes[index] += if index == 0 { 8 } else { 2 },
                None if word.len() <= 12 => markers
                    .get(word)
                    .into_iter()
                    .flatten()
                    .for_each(|index| votes[*index] += 1),
                None => {}
            }
        }
        let most = votes.iter().max().filter(|most| **most >= 2)?;
        locales.get(votes.iter().position(|count| count == most)?)
    }

    pub fn lexicon(&self) -> &Lexicon {
        self.lexicon
            .get_or_init(|| Lexicon::new(&load(&format!("words/{}", self.code)), false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_has_a_place_among_the_votes() {
        assert!(LOCALES.language.len() <= 16);
    }
}
