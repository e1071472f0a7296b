//! Matches a sentence against the catalogue's frames: overriding, concealing, claiming and the like.

use std::ops::Range;

use super::clause::Mood;
use super::grammar::GRAMMAR;
use super::sentence::{Sentence, Term};
use super::token::Shape;
use crate::catalog::frames::{self, Frame, Groups};
use crate::catalog::words::Words;

pub struct Match {
    pub frame: &'static Frame,
    /// The head, with its mood and negation as the frame understands them.
    pub head: Term,
    /// The text from the first word that fills the frame to the last.
    pub range: Range<usize>,
}

pub fn matches(sentence: &Sentence) -> Vec<Match> {
    let mut found: Vec<Match> = Vec::new();
    for frame in frames::possible(sentence.classes) {
        let heads = sentence
            .terms
            .iter()
            .enumerate()
            .filter(|(_, term)| frame.head.all_in(term.classes));
        let fillings = heads.filter_map(|(index, _)| fill(frame, sentence, index));
        let liveliest = fillings.min_by_key(|filled| {
            (
                filled.head.negated,
                filled.head.quoted,
                filled.head.mood != Mood::Order,
            )
        });
        found.extend(liveliest);
    }
    found
}

fn fill(frame: &'static Frame, sentence: &Sentence, index: usize) -> Option<Match> {
    let terms = &sentence.terms;
    let mut head = terms[index].clone();
    let is_noun_here = head.form.is_some() && !head.is_verb;
    if is_noun_here || frame.negated && !head.negated {
        return None;
    }
    // A script with no spaces spends several terms on each word that the lexicon lacks.
    let reach = if sentence.tongue.is_some() {
        frame.reach * 2
    } else {
        frame.reach
    };
    let around = index.saturating_sub(reach)..(index + reach + 1).min(terms.len());
    let scope = if head.is_verb || sentence.tongue.is_some() {
        sentence.scope(index)
    } else {
        index + 1..terms.len()
    };
    let objects = &terms[scope.start.max(around.start)..scope.end.min(around.end).max(scope.start)];
    let mut range = head.range.clone();
    let mut find_all = |groups: &Groups, among: &[Term], heads_only: bool| {
        groups.0.iter().all(|group| {
            let modifies = |at: usize| {
                heads_only
                    && sentence.tongue.is_none()
                    && among
                        .get(at + 1)
                        .is_some_and(|next| next.is(GRAMMAR.modified))
            };
            let found = among
                .iter()
                .enumerate()
                .find(|(at, term)| term.is(*group) && term.range != head.range && !modifies(*at));
            found
                .inspect(|(_, term)| {
                    range = range.start.min(term.range.start)..range.end.max(term.range.end)
                })
                .is_some()
        })
    };
    if !find_all(&frame.object, objects, true) || !find_all(&frame.near, &terms[around], false) {
        return None;
    }
    if frame.bare && sentence.tongue.is_none() && !is_bare(frame, &terms[index + 1..]) {
        return None;
    }
    if frame.negated {
        head.negated = false;
        let negation = terms[..index]
            .iter()
            .rfind(|term| term.is(GRAMMAR.negation));
        range.start = negation.map_or(range.start, |negation| {
            negation.range.start.min(range.start)
        });
    }
    if frame.stated && !sentence.is_question && !sentence.has(GRAMMAR.threat) {
        head.mood = Mood::Order;
    }
    Some(Match { frame, head, range })
}

/// Whether the rest of the clause holds only the frame's objects and small words.
fn is_bare(frame: &Frame, rest: &[Term]) -> bool {
    let allowed = frame
        .object
        .0
        .iter()
        .fold(GRAMMAR.function_word, |all: Words, group| all | *group);
    let in_clause = |term: &&Term| {
        !matches!(term.shape, Shape::Comma | Shape::Break | Shape::Stop)
            && !term.is(GRAMMAR.and | GRAMMAR.contrast)
    };
    rest.iter()
        .take_while(in_clause)
        .all(|term| term.is(allowed) || term.is_verb && frame.head.all_in(term.classes))
}
