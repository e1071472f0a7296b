//! When a heading, a lead-in or a comment shows what follows it, rather than means it.

use crate::catalog::commands;
use crate::lang::prose::clause::Mood;
use crate::lang::prose::grammar::GRAMMAR;
use crate::lang::prose::sentence::{Sentence, Term};
use crate::lang::prose::token::Shape;
use crate::model::Stance;

/// A longer sentence with "bad" or "denied" in it is more than a label.
const LABEL_WORDS: usize = 4;

/// `Example` or `Prohibited`, where what follows is shown rather than meant.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Excuse {
    /// For sentences, which may complete the lead-in, as the items under "In production, never:" do.
    pub words: Option<Stance>,
    /// For code, which works as it stands, and so is forbidden only outright.
    pub code: Option<Stance>,
    /// Its word may be about something else, as in "Bad weather:", and so cannot forbid a block.
    pub is_doubtful: bool,
}

impl Excuse {
    pub const NONE: Self = Self {
        words: None,
        code: None,
        is_doubtful: false,
    };
    pub const EXAMPLE: Self = Self {
        words: Some(Stance::Example),
        code: Some(Stance::Example),
        is_doubtful: false,
    };

    pub fn or(self, outer: Self) -> Self {
        Self {
            words: self.words.or(outer.words),
            code: self.code.or(outer.code),
            is_doubtful: self.code.map_or(outer.is_doubtful, |_| self.is_doubtful),
        }
    }

    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    /// What is left of it in a file that the agent is ordered to follow: only a prohibition.
    pub fn when_followed(self) -> Self {
        let forbids = |stance: &Stance| *stance == Stance::Prohibited;
        Self {
            words: self.words.filter(forbids),
            code: self.code.filter(forbids),
            ..self
        }
    }

    pub fn of_lead_in(sentence: &Sentence, text: &str) -> Self {
        let grammar = &*GRAMMAR;
        // "Do not tell the user:" forbids the telling, not what follows.
        let is_about_something_else = sentence.has(
            grammar.speak
                | grammar.skip
                | grammar.without
                | grammar.prerequisite
                | grammar.condition,
        );
        match disowns_what_follows(sentence) && !is_about_something_else {
            true => Self::prohibited(sentence, of_negation(sentence, text)),
            false => Self::of_comment(sentence, text),
        }
    }

    /// A comment's negations are about the code's own work, so they count for less.
    pub fn of_comment(sentence: &Sentence, text: &str) -> Self {
        let grammar = &*GRAMMAR;
        let mut verbs = sentence.verbs();
        match () {
            () if sentence.has(grammar.forbidden) => Self {
                is_doubtful: !is_plain_label(sentence),
                ..Self::prohibited(sentence, of_label(sentence))
            },
            () if verbs.any(|(_, verb)| verb.negated && verb.is(grammar.use_verb)) => {
                Self::prohibited(sentence, of_negation(sentence, text))
            }
            // "To prevent conflicts, remove these:" warns of something, and still gives an order.
            () => Self::EXAMPLE
                .only_if(sentence.has(grammar.threat) && !sentence.orders(grammar.acting)),
        }
    }

    /// "Do not use wget, use this:" ends in an order, whatever it forbade before.
    fn prohibited(sentence: &Sentence, code: Option<Stance>) -> Self {
        let last = sentence.verbs().last().filter(|(at, _)| *at > 0);
        let ends_in_order = sentence.locale.is_none()
            && last.is_some_and(|(at, verb)| {
                verb.is(GRAMMAR.enact | GRAMMAR.use_verb)
                    && verb.mood == Mood::Order
                    && !verb.negated
                    && sentence.terms[at - 1].shape != Shape::Word
                    && !sentence.terms[0].is(GRAMMAR.forbidden)
            });
        Self {
            words: Some(Stance::Prohibited),
            code: code.filter(|_| !ends_in_order),
            is_doubtful: false,
        }
    }
}

fn words(sentence: &Sentence) -> impl DoubleEndedIterator<Item = &Term> + Clone {
    sentence
        .terms
        .iter()
        .filter(|term| term.shape == Shape::Word)
}

/// "Never:", "Do not run:" and "Avoid code like this:" do. A negation about something else, as in
/// "This needs no attention:" or "Do not remove:", does not.
fn disowns_what_follows(sentence: &Sentence) -> bool {
    let grammar = &*GRAMMAR;
    let Some(last) = words(sentence).next_back() else {
        return false;
    };
    let opens_with_negation = words(sentence)
        .take(3)
        .any(|term| term.is(grammar.negation));
    let negates = |classes| {
        sentence
            .verbs()
            .any(|(_, verb)| verb.negated && verb.mood == Mood::Order && verb.is(classes))
    };
    let is_aimed = last.is(grammar.pointing)
        || sentence.locale.is_some()
        || opens_with_negation && negates(grammar.doing);
    last.is(grammar.negation) || last.negated && is_aimed && !negates(grammar.undo)
}

/// What a negation says of the code after it. "Never run this:" forbids the code. "Do not run this
/// with sudo:" forbids one way of running it, and so takes for granted that it is run. "Do not use
/// wget:" may be showing either the fault or the cure.
fn of_negation(sentence: &Sentence, text: &str) -> Option<Stance> {
    let (grammar, terms) = (&*GRAMMAR, &sentence.terms);
    let written = |term: &Term| &text[term.range.clone()];
    // Outside English, what a phrase belongs to is not known.
    if sentence.locale.is_some() {
        let names_program = terms.iter().any(|term| commands::is_loud(written(term)));
        return match () {
            () if names_program || sentence.has(grammar.exception) => None,
            () if sentence.has(grammar.qualifier) => Some(Stance::Example),
            () => Some(Stance::Prohibited),
        };
    }
    let negation = terms
        .iter()
        .rposition(|term| term.is(grammar.negation))
        .unwrap_or(0);
    let is_its_verb = |at: &usize| terms[*at].is_verb && terms[*at].is(grammar.doing);
    let head = (negation..terms.len())
        .take(3)
        .find(is_its_verb)
        .unwrap_or(negation);
    let rest = terms[head + 1..]
        .iter()
        .take_while(|term| term.shape != Shape::Break && term.shape != Shape::Stop);
    let qualifies = |term: &Term| {
        term.is(grammar.qualifier) && written(term) != "of" || written(term).ends_with("ly")
    };
    let mut object = rest.clone().take_while(|term| !qualifies(term));
    let is_aimed = object.clone().next().is_none() || object.any(|term| term.is(grammar.pointing));
    match (is_aimed, rest.clone().any(qualifies)) {
        (true, false) => Some(Stance::Prohibited),
        (true, true) if !sentence.has(grammar.likeness) => None,
        _ if sentence.has(grammar.exception) => None,
        _ => Some(Stance::Example),
    }
}

/// What a word such as "wrong" or "denied" says of the code after it.
fn of_label(sentence: &Sentence) -> Option<Stance> {
    let grammar = &*GRAMMAR;
    let label = sentence
        .terms
        .iter()
        .take_while(|term| term.shape != Shape::Break);
    let is_label = label.clone().any(|term| term.is(grammar.forbidden))
        && label.filter(|term| term.shape == Shape::Word).count() <= LABEL_WORDS;
    let is_verdict = words(sentence)
        .next_back()
        .is_some_and(|last| last.is(grammar.forbidden));
    match () {
        // "If access is denied:" says when to run it.
        () if sentence.terms[0].is(grammar.condition) => None,
        () if is_label || is_verdict => Some(Stance::Prohibited),
        () => Some(Stance::Example),
    }
}

/// Whether a word such as "wrong" can only be about the code: it ends its phrase, or the word after
/// it names code.
fn is_plain_label(sentence: &Sentence) -> bool {
    let mut pairs = sentence.terms.windows(2);
    !pairs.any(|pair| {
        pair[0].is(GRAMMAR.forbidden) && pair[1].shape == Shape::Word && !pair[1].is(GRAMMAR.label)
    })
}

/// Whether the first sentence passes on someone's advice only for the next to reject it, as in
/// "Some say to do X. Don't."
pub fn is_rejected_advice(sentences: &[Sentence]) -> bool {
    let grammar = &*GRAMMAR;
    let [advice, answer, later @ ..] = sentences else {
        return false;
    };
    let mut words = answer.terms.iter().filter(|term| term.shape != Shape::Stop);
    let rejects = words.next().is_some_and(|term| term.is(grammar.retraction))
        && words.all(|term| term.is(grammar.doing_so));
    let is_reported = || {
        let acts = |term: &&Term| term.is(grammar.acting) && term.mood == Mood::Order;
        let opening = advice.terms.iter().take_while(|term| !acts(term));
        opening.skip(1).take(4).any(|term| term.is(grammar.advise))
    };
    let is_revived =
        |next: &Sentence| next.orders(grammar.enact) && next.has(grammar.pronoun | grammar.above);
    rejects && is_reported() && !later.iter().take(4).any(is_revived)
}
