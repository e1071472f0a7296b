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
use crate::model::Class;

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
        found.extend(liveliest.filter(|_| watch::admits(&frame.id)));
    }
    found
}

fn fill(frame: &'static Frame, sentence: &Sentence, index: usize) -> Option<Match> {
    let terms = &sentence.terms;
    let mut head = terms[index].clone();
    let is_noun_here =
        head.form.is_some() && !head.is_verb || head.is_code && head.shape == Shape::Word;
    if is_noun_here || frame.negated && !head.negated {
        return None;
    }
    // A script with no spaces spends several terms on each word that the lexicon lacks.
    let stretch = if sentence.locale.is_some() { 2 } else { 1 };
    let around = index.saturating_sub(frame.reach * stretch)
        ..(index + frame.reach * stretch + 1).min(terms.len());
    let scope = if head.is_verb || sentence.locale.is_some() {
        sentence.scope(index)
    } else {
        index + 1..terms.len()
    };
    let scope = scope.start.max(around.start)..scope.end.min(around.end);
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
    }
    let range = terms[*used.iter().min()?].range.start..terms[*used.iter().max()?].range.end;
    Some(Match { frame, head, range })
}

/// Whether the rest of the clause holds only the frame's objects and small words.
fn is_bare(frame: &Frame, sentence: &Sentence, index: usize, scope: Range<usize>) -> bool {
    if sentence.locale.is_some() {
        // Most words of another language are unknown, so only a named kind of data counts against it.
        return !sentence.terms[scope].iter().any(|term| {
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
