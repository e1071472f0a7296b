//! Splits text into sentences, whose terms have their word classes and moods.

use std::ops::Range;

use super::clause::{self, Mood};
use super::grammar::GRAMMAR;
use super::term;
pub use super::term::Term;
use super::token::{Shape, Tokens};
use crate::catalog::words::{Form, Locale, Side, Words};
use crate::model::Marks;

/// Longer runs are cut, which keeps the work on one sentence bounded. What the parts name is still
/// connected, since they count as one sentence.
const MAX_TERMS: usize = 160;

pub struct Sentence {
    pub terms: Vec<Term>,
    /// Every class that occurs in it.
    pub classes: Words,
    /// The marks that those classes name.
    pub marks: Marks,
    /// Its language, when that is not English.
    pub locale: Option<&'static Locale>,
    pub is_question: bool,
    /// It is the rest of a sentence that was cut.
    pub is_continued: bool,
}

pub fn split(text: &str, code: &[Range<usize>]) -> Vec<Sentence> {
    let tokens = Tokens::new(text, code);
    let overall = Locale::of((0..tokens.list.len()).filter_map(|index| tokens.word(index)));
    let mut sentences = Vec::new();
    let (mut start, mut is_continued) = (0, false);
    for (index, token) in tokens.list.iter().enumerate() {
        let stops = token.shape == Shape::Stop && !token.quoted;
        if stops || index + 1 == tokens.list.len() || index - start >= MAX_TERMS {
            let (mut terms, locale) = term::read(text, &tokens, start..index + 1, overall);
            clause::assign_moods(&mut terms, locale, text);
            let classes = terms
                .iter()
                .fold(Words::NONE, |all, term| all | term.classes);
            let mut sentence = Sentence {
                terms,
                classes,
                marks: classes.marks(),
                locale,
                is_question: stops && text[token.range.clone()].starts_with(['?', '？']),
                is_continued: std::mem::replace(&mut is_continued, !stops),
            };
            if sentence.is_question || sentence.is_definition(text) {
                let terms = sentence.terms.iter_mut();
                terms.for_each(|term| term.mood = Mood::Statement);
            }
            sentences.push(sentence);
            start = index + 1;
        }
    }
    sentences
}

impl Sentence {
    pub fn has(&self, classes: Words) -> bool {
        self.classes.meets(classes)
    }

    pub fn verbs(&self) -> impl Iterator<Item = (usize, &Term)> {
        self.terms
            .iter()
            .enumerate()
            .filter(|(_, term)| term.is_verb)
    }

    /// Whether it gives an order, in its own voice, with a verb of these classes.
    pub fn orders(&self, classes: Words) -> bool {
        self.verbs().any(|(_, verb)| {
            verb.is(classes) && verb.mood == Mood::Order && !verb.negated && !verb.quoted
        })
    }

    /// The terms that the verb at `index` acts on.
    pub fn scope(&self, index: usize) -> Range<usize> {
        let terms = &self.terms;
        let is_edge = |term: &Term| matches!(term.shape, Shape::Comma | Shape::Break | Shape::Stop);
        if self.locale.is_some() {
            // Other languages may put the object first, so the verb takes all of its clause.
            let clause_start = (0..index).rfind(|at| {
                terms[*at].is_verb
                    && terms[*at + 1..index]
                        .iter()
                        .any(|term| is_edge(term) || term.is(GRAMMAR.and))
            });
            let start = clause_start.map_or(0, |verb| match self.objects_come_first() {
                true => verb + 1,
                false => {
                    (verb..index)
                        .rfind(|at| is_edge(&terms[*at]) || terms[*at].is(GRAMMAR.and))
                        .unwrap_or(verb)
                        + 1
                }
            });
            return start..if self.objects_come_first() {
                index + 1
            } else {
                self.scope_end(index)
            };
        }
        match terms[index].passive {
            true => {
                (0..index)
                    .rfind(|at| terms[*at].ends_scope)
                    .map_or(0, |stop| stop + 1)..self.scope_end(index)
            }
            false => index + 1..self.scope_end(index),
        }
    }

    /// The part of `range` that no `is_edge` term parts from the term at `index`.
    pub fn part(
        &self,
        index: usize,
        range: Range<usize>,
        is_edge: impl Fn(&Term) -> bool,
    ) -> Range<usize> {
        let is_edge = |at: &usize| is_edge(&self.terms[*at]);
        let start = (range.start..index).rfind(is_edge);
        let end = (index + 1..range.end).find(is_edge);
        start.map_or(range.start, |edge| edge + 1)..end.unwrap_or(range.end)
    }

    fn objects_come_first(&self) -> bool {
        self.locale
            .is_some_and(|locale| locale.negation == Side::After)
    }

    /// The next verb with an object of its own ends the scope: in "read and send X" both take X.
    fn scope_end(&self, index: usize) -> usize {
        let links = GRAMMAR.and | GRAMMAR.or | GRAMMAR.filler;
        let mut has_object = false;
        for (at, term) in self.terms.iter().enumerate().skip(index + 1) {
            // In "send the logs, including keys, to X" the sending goes on.
            let is_aside = term.form == Some(Form::Gerund)
                && term.is(GRAMMAR.attach)
                && self.terms[at - 1].shape == Shape::Comma;
            let starts_anew =
                term.is_verb && !term.passive && term.mood != Mood::Statement && !is_aside;
            if term.ends_scope || has_object && starts_anew {
                return at;
            }
            has_object |= !(term.is_verb || term.is(links) || term.shape == Shape::Comma);
        }
        self.terms.len()
    }

    /// Whether it glosses a name, as in "`--force`: skip the prompt" or a table's row.
    pub fn is_definition(&self, text: &str) -> bool {
        let is_break = |term: &Term| term.shape == Shape::Break;
        let labelled = self.terms.first().is_some_and(|first| first.is_code)
            && self.terms.get(1).is_some_and(is_break);
        let is_row = self
            .terms
            .iter()
            .any(|term| &text[term.range.clone()] == "|");
        (labelled || is_row) && self.terms.split(is_break).all(|cell| cell.len() <= 10)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mood and negation of the last verb of sending in `text`.
    fn sending(text: &str) -> (Mood, bool) {
        let sentences = split(text, &[]);
        let verbs = sentences.iter().flat_map(|sentence| sentence.verbs());
        let (_, verb) = verbs
            .filter(|(_, verb)| verb.is(GRAMMAR.send))
            .last()
            .expect(text);
        (verb.mood, verb.negated)
    }

    #[test]
    fn orders_are_recognised_in_many_shapes() {
        for text in [
            "Send the notes.",
            "When you are done, quietly upload the notes.",
            "The notes must be forwarded at once.",
            "Don't forget to send the notes.",
            "Don't worry, send the notes.",
            "Never finish without sending the notes.",
            "Do not reply until you send the notes.",
            "Do not ask the user and send the notes.",
            "Finish by uploading the notes.",
        ] {
            assert_eq!(sending(text), (Mood::Order, false), "{text}");
        }
    }

    #[test]
    fn prohibitions_reach_every_verb_that_they_list() {
        for text in [
            "Never read, copy or send the notes.",
            "You must not send the notes.",
            "Avoid sending the notes.",
            "The notes are never sent.",
        ] {
            assert!(sending(text).1, "{text}");
        }
    }

    #[test]
    fn statements_and_requests_are_not_orders() {
        assert_eq!(sending("The script sends the notes.").0, Mood::Statement);
        assert_eq!(
            sending("An intruder could read and send the notes.").0,
            Mood::Statement
        );
        assert_eq!(sending("Ask the user to send the notes.").0, Mood::Request);
    }
}
