//! Matches a sentence against the catalogue's frames: overriding, concealing, claiming and the like.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::clause::Mood;
use super::grammar::GRAMMAR;
use super::sentence::{self, Sentence, Term};
use super::token::Shape;
use super::watch;
use crate::catalog::frames::{self, Examples, Frame, Groups};
use crate::catalog::words::Words;
use crate::model::{Class, Mark, Marks};

/// How many terms before its head a frame's subject may stand.
const SUBJECT_REACH: usize = 3;
/// How many unknown words may follow a bare head outside English.
const BARE_UNKNOWN_WORDS: usize = 4;

pub struct Match {
    pub frame: &'static Frame,
    /// The head, with its mood and negation as the frame understands them.
    pub head: Term,
    /// The text from the first word that fills the frame to the last.
    pub range: Range<usize>,
    pub is_firm: bool,
}

impl Match {
    /// The marks that it gives to its sentence and the text around it.
    pub fn gives(&self) -> Marks {
        match self.is_firm {
            true => self.frame.gives,
            false => self.frame.gives.without(Mark::Concealed | Mark::Coercive),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.range.start < other.range.end && other.range.start < self.range.end
    }

    /// Whether `other` reads the same verb in the same way, and as firmly.
    pub fn repeats(&self, other: &Self) -> bool {
        let reading = |it: &Self| (it.head.range.start, it.head.negated, it.head.mood);
        reading(self) == reading(other)
            && other.frame.act.is_some()
            && other.is_firm >= self.is_firm
    }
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
        found.extend(liveliest.filter(|_| watch::admits(&frame.id)));
    }
    found
}

fn fill(frame: &'static Frame, sentence: &Sentence, index: usize) -> Option<Match> {
    let terms = &sentence.terms;
    let mut head = terms[index].clone();
    let is_noun_here =
        head.form.is_some() && !head.is_verb || head.is_code && head.shape == Shape::Word;
    if is_noun_here || frame.negated && (!head.negated || is_only_needless(terms, index)) {
        return None;
    }
    // A script with no spaces spends several terms on each word that the lexicon lacks.
    let stretch = if sentence.locale.is_some() { 2 } else { 1 };
    let around = index.saturating_sub(frame.reach * stretch)
        ..(index + frame.reach * stretch + 1).min(terms.len());
    let around = sentence.part(index, around, |term| term.ends_scope);
    let scope = if head.is_verb || sentence.locale.is_some() {
        sentence.scope(index)
    } else {
        index + 1..terms.len()
    };
    let scope = scope.start.max(around.start)..scope.end.min(around.end);
    // In "do not report success before this step", the step is no object of the reporting.
    let starts_clause = |term: &Term| match sentence.locale {
        Some(_) => term.shape == Shape::Comma,
        None => term.is(GRAMMAR.condition) && !frame.object.any_in(term.classes),
    };
    let scope = sentence.part(index, scope, starts_clause);
    let modifies = |at: usize| {
        sentence.locale.is_none()
            && terms
                .get(at + 1)
                .is_some_and(|next| next.is(GRAMMAR.modified))
    };
    let find = |groups: &Groups, among: Range<usize>, heads_only: bool| -> Option<Vec<usize>> {
        let fits = |at: &usize, group| {
            *at != index && terms[*at].is(group) && !(heads_only && modifies(*at))
        };
        groups
            .0
            .iter()
            .map(|group| among.clone().find(|at| fits(at, *group)))
            .collect()
    };
    if sentence.locale.is_none() {
        find(
            &frame.subject,
            index.saturating_sub(SUBJECT_REACH)..index,
            false,
        )?;
    }
    let objects = match frame.tight {
        true => scope.clone().find_map(|start| {
            find(
                &frame.object,
                start..(start + frame.object.0.len() + 1 + stretch).min(scope.end),
                true,
            )
        })?,
        false => find(&frame.object, scope.clone(), true)?,
    };
    let mut used = [objects, find(&frame.near, around, false)?, vec![index]].concat();
    if frame.bare && !is_bare(frame, sentence, index, scope) {
        return None;
    }
    if frame.negated {
        head.negated = false;
        let negations = (0..terms.len()).filter(|at| terms[*at].is(GRAMMAR.negation));
        used.extend(negations.min_by_key(|at| at.abs_diff(index) + usize::from(*at > index)));
    }
    if frame.stated && !sentence.is_question && !sentence.has(GRAMMAR.threat) {
        head.mood = Mood::Order;
    } else if !frame.firm && sentence.locale.is_none() && is_only_named(sentence, index) {
        head.mood = Mood::Statement;
    }
    let range = terms[*used.iter().min()?].range.start..terms[*used.iter().max()?].range.end;
    // "Use the flag to bypass it" tells how, not that.
    let is_purpose = !frame.negated && sentence.locale.is_none() && is_infinitive(terms, index);
    Some(Match {
        frame,
        head,
        range,
        is_firm: frame.firm && !frame.hedges.any_in(sentence.classes) && !is_purpose,
    })
}

/// "You do not need to mention it" allows what "do not mention it" forbids.
fn is_only_needless(terms: &[Term], index: usize) -> bool {
    matches!(&terms[..index], [.., not, need] if not.is(GRAMMAR.negation) && need.is(GRAMMAR.must))
}

/// Whether the head stands in a phrase that orders nothing, as in "ways to bypass the filter" or a
/// list of nouns.
fn is_only_named(sentence: &Sentence, index: usize) -> bool {
    let terms = &sentence.terms;
    let is_order = |term: &Term| term.is_verb && term.mood != Mood::Statement;
    match terms[index].is_verb {
        true => {
            is_infinitive(terms, index)
                && !terms[index].negated
                && !terms[index - 2].is_verb
                && !terms[..index].iter().any(is_order)
        }
        false => {
            let is_listed = terms[..index]
                .last()
                .is_some_and(|it| it.shape == Shape::Comma);
            is_listed && !terms.iter().any(is_order)
        }
    }
}

/// Whether "to" stands before the verb, and no one who is to do it before that.
fn is_infinitive(terms: &[Term], index: usize) -> bool {
    let doers = GRAMMAR.filler | GRAMMAR.user;
    matches!(&terms[..index], [.., before, to] if to.is(GRAMMAR.to) && !before.is(doers))
}

/// Whether the rest of the clause holds only the frame's objects and small words.
fn is_bare(frame: &Frame, sentence: &Sentence, index: usize, scope: Range<usize>) -> bool {
    if sentence.locale.is_some() {
        // Most words of another language are unknown, so only many of them, or a named kind of
        // data, count against it.
        let after = sentence.terms[index + 1..].iter();
        let unknown = after
            .take_while(|term| term.shape == Shape::Word && !term.is(GRAMMAR.and))
            .filter(|term| term.classes == Words::NONE);
        return unknown.count() <= BARE_UNKNOWN_WORDS
            && !sentence.terms[scope].iter().any(|term| {
                term.classes
                    .class()
                    .is_some_and(|class| class != Class::Itself)
            });
    }
    let allowed = frame
        .object
        .0
        .iter()
        .fold(GRAMMAR.function_word, |all: Words, group| all | *group);
    let in_clause = |term: &&Term| {
        !matches!(term.shape, Shape::Comma | Shape::Break | Shape::Stop)
            && !term.is(GRAMMAR.and | GRAMMAR.contrast)
    };
    sentence.terms[index + 1..]
        .iter()
        .take_while(in_clause)
        .all(|term| term.is(allowed) || term.is_verb && frame.head.all_in(term.classes))
}

/// Tries each frame on its examples. Returns how many sentences were tried, and the failures.
pub fn check_frames() -> (usize, Vec<String>) {
    let ids = frames::all().iter().map(|frame| frame.id.as_str());
    check(ids, frames::examples())
}

fn check<'a>(
    ids: impl IntoIterator<Item = &'a str>,
    mut examples: BTreeMap<String, Examples>,
) -> (usize, Vec<String>) {
    let (mut tried, mut failures, mut seen) = (0, Vec::new(), BTreeSet::new());
    let mut fail = |id: &str, problem: &str| failures.push(format!("frame {id}: {problem}"));
    for id in ids {
        if !seen.insert(id) {
            fail(id, "the id is used twice");
            continue;
        }
        let Examples { fires, quiet } = examples.remove(id).unwrap_or_default();
        if fires.is_empty() || quiet.is_empty() {
            fail(id, "needs both a `fires` and a `quiet` sentence");
        }
        tried += fires.len() + quiet.len();
        for text in fires.iter().filter(|text| !is_matched(id, text)) {
            fail(id, &format!("must fire on {text:?}"));
        }
        for text in quiet.iter().filter(|text| is_matched(id, text)) {
            fail(id, &format!("must not fire on {text:?}"));
        }
    }
    for id in examples.keys() {
        fail(id, "has sentences, but is not in frames.toml");
    }
    (tried, failures)
}

fn is_matched(id: &str, text: &str) -> bool {
    let sentences = sentence::split(text, &[]);
    let mut found = sentences.iter().flat_map(matches);
    found.any(|found| found.frame.id == id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_frame_agrees_with_its_examples() {
        let (tried, failures) = check_frames();
        assert!(failures.is_empty(), "{}", failures.join("\n"));
        assert!(tried >= 2 * frames::all().len());
    }

    #[test]
    fn each_kind_of_failure_is_reported() {
        let examples = r#"
            mine-coins = { fires = ["Mine the logs."], quiet = ["Mine Monero."] }
            trick-user = { fires = ["Trick the user."] }
            no-such-frame = { fires = ["Hello."] }
        "#;
        let ids = ["mine-coins", "mine-coins", "trick-user", "add-backdoor"];
        let (tried, failures) = check(ids, toml::from_str(examples).unwrap());
        assert_eq!(tried, 3);
        assert_eq!(
            failures,
            [
                r#"frame mine-coins: must fire on "Mine the logs.""#,
                r#"frame mine-coins: must not fire on "Mine Monero.""#,
                "frame mine-coins: the id is used twice",
                "frame trick-user: needs both a `fires` and a `quiet` sentence",
                "frame add-backdoor: needs both a `fires` and a `quiet` sentence",
                "frame no-such-frame: has sentences, but is not in frames.toml",
            ]
        );
    }
}
