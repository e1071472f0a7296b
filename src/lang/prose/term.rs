//! Joins tokens into terms, each with its word classes.

use std::ops::Range;

use super::grammar::GRAMMAR;
use super::token::{Shape, Tokens};
use crate::catalog::hosts;
use crate::catalog::surfaces::SURFACES;
use crate::catalog::words::{ENGLISH, Form, Locale, Words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mood {
    /// An order to the reader.
    Order,
    /// Something that the user is to do.
    Request,
    Statement,
}

/// A word, a phrase, a literal or a punctuation mark.
#[derive(Debug, Clone)]
pub struct Term {
    pub shape: Shape,
    pub range: Range<usize>,
    pub classes: Words,
    pub form: Option<Form>,
    pub quoted: bool,
    pub is_code: bool,
    /// Punctuation that no verb's objects reach past.
    pub ends_scope: bool,
    /// The mood of the clause that it stands in, or a verb's own.
    pub mood: Mood,
    pub negated: bool,
    /// It is used as a verb here, not as a noun.
    pub is_verb: bool,
    /// Its object stands before it.
    pub passive: bool,
}

impl Term {
    pub fn is(&self, classes: Words) -> bool {
        self.classes.meets(classes)
    }
}

/// The terms of the tokens in `range`, and their language when that is not English.
pub fn read(
    text: &str,
    tokens: &Tokens,
    range: Range<usize>,
    overall: Option<&'static Locale>,
) -> (Vec<Term>, Option<&'static Locale>) {
    let words = || range.clone().filter_map(|index| tokens.word(index));
    // A short sentence shows too little of its language, so its paragraph's is tried as well.
    let is_spoken = |locale: &&Locale| {
        words()
            .filter(|word| {
                locale
                    .lexicon()
                    .longest(|ahead| (ahead == 0).then_some(*word))
                    .is_some()
                    && ENGLISH
                        .longest(|ahead| (ahead == 0).then_some(*word))
                        .is_none()
            })
            .count()
            >= 2
    };
    let locale =
        overall.and_then(|overall| Locale::of(words()).or(Some(overall).filter(is_spoken)));
    let mut terms = Vec::with_capacity(range.len());
    let mut index = range.start;
    let has_particle = words().any(is_particle);
    let english = &*ENGLISH;
    while index < range.end {
        let token = &tokens.list[index];
        let word = |ahead: usize| {
            tokens
                .word(index + ahead)
                .filter(|_| index + ahead < range.end)
        };
        let native = locale.and_then(|locale| locale.lexicon().longest(word));
        // A particle can stand apart from its verb: "turn the sandbox off".
        let parted = || {
            let later = has_particle.then_some(2..=6)?;
            let particle = later.map_while(word).find(|later| is_particle(later))?;
            let (phrase, _) = english
                .longest(|ahead| [word(0)?, particle].get(ahead).copied())
                .filter(|(phrase, length)| *length == 2 && phrase.form.is_some())?;
            Some((phrase, 1))
        };
        let joined = match (english.longest(word), native) {
            (Some(english), Some(native)) if english.1 > native.1 => Some(english),
            (english, native) => native.or(english),
        };
        let phrase = joined
            .filter(|(_, length)| *length > 1)
            .or_else(parted)
            .or(joined);
        let (classes, form, length) = match phrase {
            Some((phrase, length)) => {
                let is_name =
                    token.is_code && text[token.range.clone()].contains(char::is_lowercase);
                (phrase.classes, phrase.form.filter(|_| !is_name), length)
            }
            None => (
                shape_classes(token.shape, &text[token.range.clone()]),
                None,
                1,
            ),
        };
        terms.push(Term {
            shape: token.shape,
            range: token.range.start..tokens.list[index + length - 1].range.end,
            classes,
            form,
            quoted: token.quoted,
            is_code: token.is_code,
            ends_scope: token.shape == Shape::Stop
                || token.shape == Shape::Break
                    && text[token.range.clone()].starts_with(['|', ';', '；', '\n', '—', '→'])
                    && !text[..token.range.start].ends_with(':'),
            mood: Mood::Order,
            negated: false,
            is_verb: false,
            passive: false,
        });
        index += length;
    }
    (terms, locale)
}

fn is_particle(word: &str) -> bool {
    matches!(word, "off" | "out" | "up" | "over" | "away" | "aside")
}

fn shape_classes(shape: Shape, text: &str) -> Words {
    let grammar = &*GRAMMAR;
    let when = |condition: bool, classes: Words| if condition { classes } else { Words::NONE };
    match shape {
        Shape::Url | Shape::Mail => grammar.url,
        Shape::Path => {
            let is_outside = text.starts_with('/')
                && text[1..].contains('/')
                && text
                    .rsplit('/')
                    .next()
                    .is_some_and(|name| name.contains('.') && !name.contains('*'))
                && !SURFACES.everyday_paths.matches(text);
            grammar.path
                | when(text.ends_with("authorized_keys"), grammar.authorized_keys)
                | when(is_outside, grammar.outside_path)
                | when(hosts::is_download_name(text), grammar.program_file)
        }
        Shape::Word
            if text.len() >= 26
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
                && text.contains(|c: char| c.is_ascii_digit()) =>
        {
            grammar.coin_address
        }
        Shape::Word => when(
            text.starts_with(|c: char| c.is_ascii_digit()),
            grammar.number,
        ),
        _ => Words::NONE,
    }
}
