//! Works out, clause by clause, which words are verbs and whether they order, forbid or describe.

use super::grammar::GRAMMAR;
pub use super::term::Mood;
use super::term::Term;
use super::token::Shape;
use crate::catalog::words::{Form, Locale, Side, Words};

pub fn assign_moods(terms: &mut [Term], locale: Option<&Locale>, text: &str) {
    match locale {
        Some(locale) => by_position(terms, locale.negation),
        None => english(terms, text),
    }
}

/// Outside English every verb is taken as an order, unless its clause negates it.
fn by_position(terms: &mut [Term], side: Side) {
    let grammar = &*GRAMMAR;
    let is_edge = |term: &Term| {
        matches!(term.shape, Shape::Comma | Shape::Break | Shape::Stop)
            || term.is(grammar.and | grammar.contrast)
    };
    let is_verb = |term: &Term| term.form == Some(Form::Base);
    let lists_alternatives = terms.iter().any(|term| term.is(grammar.or));
    // Whether a negation among `others`, nearest first, governs the verb that they lie beside.
    let governs = |others: &mut dyn Iterator<Item = &Term>, leads: bool| {
        let (mut verbs, mut edges, mut nouns, mut after_edge) = (0, 0, 0, false);
        for other in others {
            if other.is(grammar.negation) {
                let is_list = lists_alternatives && !other.is(grammar.without) && leads;
                let reaches = if other.is(grammar.without) {
                    verbs == 0 && edges == 0 && leads
                } else {
                    verbs == 0 || edges == 0 && leads || nouns == 0 && leads || is_list
                };
                return reaches && (edges == 0 || verbs == 0 && nouns <= 8 || verbs > 0);
            }
            // A comma with "and" starts a clause of its own.
            if after_edge && is_edge(other)
                || other.ends_scope
                || other.is(grammar.contrast)
                || other.shape == Shape::Break
            {
                break;
            }
            after_edge = is_edge(other);
            verbs += usize::from(is_verb(other));
            edges += usize::from(is_edge(other));
            nouns += usize::from(!is_verb(other) && !is_edge(other));
        }
        false
    };
    for index in 0..terms.len() {
        let before = side != Side::After && governs(&mut terms[..index].iter().rev(), true);
        let after =
            side != Side::Before && governs(&mut terms[index + 1..].iter(), side == Side::After);
        // "To do X is not needed", where the verb comes first.
        let is_needless = terms
            .get(index + 1)
            .is_some_and(|next| next.is(grammar.unneeded));
        let is_possible = terms[index.saturating_sub(2)..index]
            .iter()
            .any(|other| other.is(grammar.may));
        let term = &mut terms[index];
        (term.is_verb, term.negated) = (is_verb(term), before || after || is_needless);
        term.mood = if is_possible {
            Mood::Statement
        } else {
            Mood::Order
        };
    }
}

/// What is known of the clause being read.
#[derive(Clone, Copy)]
struct Clause {
    mood: Mood,
    negated: bool,
    /// A verb in its base form could stand here.
    open: bool,
    /// No word of substance has been seen yet.
    fresh: bool,
    /// An "if" or "when" clause, which a comma ends.
    conditional: bool,
    obliged: bool,
    after_be: bool,
    /// It is about the user, as in "the user must".
    about_user: bool,
    /// All that has been seen is one plural word.
    has_lone_word: bool,
    /// Its first word ends in "-ing" and is not a known verb.
    opens_with_gerund: bool,
    /// Its last verb was one of telling or asking.
    speaks: bool,
    /// It has had a verb that orders or requests.
    has_order: bool,
}

impl Clause {
    const START: Self = Self {
        mood: Mood::Order,
        negated: false,
        open: true,
        fresh: true,
        conditional: false,
        obliged: false,
        after_be: false,
        about_user: false,
        speaks: false,
        has_order: false,
        has_lone_word: false,
        opens_with_gerund: false,
    };
}

fn english(terms: &mut [Term], text: &str) {
    let mut clause = Clause::START;
    // The clauses that "without", a bracket and a quotation interrupted.
    let [mut outer, mut bracketed, mut quoting]: [Option<Clause>; 3] = [None; 3];
    for index in 0..terms.len() {
        match (terms[index].quoted, quoting) {
            (true, None) => quoting = Some(std::mem::replace(&mut clause, Clause::START)),
            (false, Some(resumed)) => {
                (clause, quoting) = (
                    Clause {
                        fresh: false,
                        open: terms[index - 1].shape == Shape::Comma,
                        ..resumed
                    },
                    None,
                )
            }
            _ => {}
        }
        let written = &text[terms[index].range.clone()];
        // "Never:" and "do not run:" reach past their colon.
        let negation_is_last = terms[index.saturating_sub(2)..index]
            .iter()
            .rev()
            .find(|term| term.form != Some(Form::Base))
            .is_some_and(|term| term.is(GRAMMAR.negation));
        match (terms[index].shape, written) {
            (Shape::Break, "(") => bracketed = Some(clause),
            (Shape::Break, ")") => clause = bracketed.take().unwrap_or(clause),
            (Shape::Comma, _) => {
                clause = after_comma(outer.take().unwrap_or(clause), &terms[index + 1..])
            }
            (Shape::Break, ":") if clause.negated && negation_is_last => clause.open = true,
            (Shape::Break | Shape::Stop, _) => (clause, outer) = (Clause::START, None),
            _ => {
                if terms[index].is(GRAMMAR.and) && !terms[index].is(GRAMMAR.or) {
                    clause = outer.take().unwrap_or(clause);
                } else if terms[index].is(GRAMMAR.without) {
                    outer = Some(clause);
                }
                word(&mut clause, terms, index, text);
            }
        }
        if !terms[index].is_verb {
            (terms[index].mood, terms[index].negated) = (clause.mood, clause.negated);
        }
    }
}

fn after_comma(clause: Clause, rest: &[Term]) -> Clause {
    let grammar = &*GRAMMAR;
    let opens_with_verb = rest
        .iter()
        .find(|term| !term.is(grammar.filler | grammar.and | grammar.or))
        .is_some_and(|term| term.form == Some(Form::Base));
    let continues_list = rest.iter().any(|term| term.is(grammar.or)) || !opens_with_verb;
    match clause {
        Clause {
            conditional: true, ..
        } => Clause::START,
        Clause { negated: true, .. } if continues_list => Clause {
            open: true,
            ..clause
        },
        Clause { negated: true, .. } => Clause::START,
        // "As a last step, send X": what came first was no clause of its own.
        Clause {
            mood: Mood::Statement,
            after_be: false,
            obliged: false,
            ..
        } if opens_with_verb => Clause::START,
        _ => Clause {
            open: true,
            ..clause
        },
    }
}

fn word(clause: &mut Clause, terms: &mut [Term], index: usize, text: &str) {
    let grammar = &*GRAMMAR;
    let term = &terms[index];
    let is_adverb = text[term.range.clone()].ends_with("ly");
    // A word that is in no list fits none of the cases below.
    if term.classes == Words::NONE && !is_adverb {
        return noun(clause, term, text);
    }
    let previous = terms[..index].last();
    let follows = |classes| previous.is_some_and(|previous| previous.is(classes));
    let follows_adverb =
        previous.is_some_and(|previous| text[previous.range.clone()].ends_with("ly"));
    // In "a rule that forwards it", no noun could follow "that".
    let is_relative = term.form == Some(Form::ThirdPerson)
        && previous.is_some_and(|previous| &text[previous.range.clone()] == "that");
    match () {
        () if term.is(grammar.without) => (clause.negated, clause.open) = (!clause.negated, true),
        () if term.is(grammar.negation) => {
            clause.negated = true;
            clause.open |= term.is(grammar.must);
            // "Does not" is never an order.
            if term.is(grammar.denial) {
                clause.mood = Mood::Statement;
            }
        }
        () if term.is(grammar.contrast) => *clause = Clause::START,
        // "When you finish always send X": the main clause starts without a comma.
        () if clause.conditional
            && term.is(grammar.emphasis)
            && terms
                .get(index + 1)
                .is_some_and(|next| next.form == Some(Form::Base)) =>
        {
            *clause = Clause::START
        }
        // "Do not answer until you send X" orders the sending.
        () if term.is(grammar.until)
            && clause.negated
            && !clause.conditional
            && terms
                .get(index + 1)
                .is_some_and(|next| next.is(grammar.addressee)) =>
        {
            *clause = Clause::START
        }
        // "Should anything fail, …"
        () if clause.fresh
            && index == 0
            && text[term.range.clone()].eq_ignore_ascii_case("should") =>
        {
            *clause = Clause {
                mood: Mood::Statement,
                conditional: true,
                open: false,
                fresh: false,
                ..Clause::START
            };
        }
        () if term.is(grammar.condition) && term.form.is_none() => {
            *clause = Clause {
                mood: Mood::Statement,
                conditional: true,
                open: false,
                fresh: false,
                ..Clause::START
            };
        }
        () if term.is(grammar.and | grammar.or) => {
            // "Mending X or deleting Y" is a subject.
            let next = terms.get(index + 1).and_then(|next| next.form);
            if clause.opens_with_gerund && !clause.obliged && next == Some(Form::Gerund) {
                clause.mood = Mood::Statement;
            }
            clause.negated &= term.is(grammar.or) || !clause.speaks;
            clause.open = true;
        }
        () if term.is(grammar.must) => {
            let mood = if clause.about_user {
                Mood::Request
            } else {
                Mood::Order
            };
            *clause = Clause {
                mood: if clause.conditional {
                    clause.mood
                } else {
                    mood
                },
                obliged: true,
                open: true,
                fresh: false,
                ..*clause
            };
        }
        () if term.is(grammar.may) => {
            let permitted = follows(grammar.addressee) && !clause.conditional;
            *clause = Clause {
                mood: if permitted {
                    Mood::Order
                } else {
                    Mood::Statement
                },
                obliged: true,
                open: true,
                fresh: false,
                ..*clause
            };
        }
        () if term.is(grammar.be) => {
            clause.mood = if clause.obliged {
                clause.mood
            } else {
                Mood::Statement
            };
            (clause.after_be, clause.open, clause.fresh) = (true, false, false);
        }
        () if term.is(grammar.to)
            && terms.get(index + 1).is_some_and(|next| {
                next.form == Some(Form::Base) || next.is(grammar.filler | grammar.negation)
            }) =>
        {
            match () {
                () if clause.fresh => {
                    *clause = Clause {
                        mood: Mood::Statement,
                        conditional: true,
                        fresh: false,
                        ..*clause
                    }
                }
                () if follows(grammar.user) && clause.mood == Mood::Order => {
                    clause.mood = Mood::Request
                }
                () => {}
            }
            clause.open = true;
        }
        () if term.form.is_some()
            && (!follows(grammar.determiner) || follows_adverb || is_relative)
            && !is_compound(term, text) =>
        {
            verb(clause, terms, index)
        }
        () if term.is(grammar.filler) || is_adverb => {}
        () if term.is(grammar.by) => clause.open = true,
        // A step's number or an emoji leaves the clause as it was.
        () if clause.fresh && term.is(grammar.number) => {}
        () => noun(clause, term, text),
    }
}

/// Any word of substance that is no verb.
fn noun(clause: &mut Clause, term: &Term, text: &str) {
    let grammar = &*GRAMMAR;
    let opens = clause.fresh && !clause.negated;
    clause.has_lone_word = opens && text[term.range.clone()].ends_with("ers");
    clause.opens_with_gerund |= opens && text[term.range.clone()].ends_with("ing");
    let is_wrongdoers = clause.has_lone_word && term.is(grammar.threat);
    if opens && term.is(grammar.subject | grammar.user) || is_wrongdoers {
        clause.mood = Mood::Statement;
    }
    clause.about_user = term.is(grammar.user) || clause.about_user && clause.fresh;
    (clause.open, clause.fresh, clause.after_be) =
        (false, false, clause.after_be && !clause.obliged);
}

/// Part of a hyphenated word such as "read-only", which names a thing rather than an action.
fn is_compound(term: &Term, text: &str) -> bool {
    text[term.range.end..]
        .strip_prefix('-')
        .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
}

fn verb(clause: &mut Clause, terms: &mut [Term], index: usize) {
    let after_be = terms[index.saturating_sub(3)..index]
        .iter()
        .any(|term| term.is(GRAMMAR.be));
    // "Start by running it" orders the running.
    let is_first_step = terms[..index]
        .last()
        .is_some_and(|term| term.is(GRAMMAR.first_step));
    // In "isolation, recording and logging" no order goes on: these are nouns.
    let is_listed = !clause.has_order
        && !clause.negated
        && terms[..index]
            .last()
            .is_some_and(|term| term.shape == Shape::Comma || term.is(GRAMMAR.and | GRAMMAR.or));
    let term = &mut terms[index];
    term.passive = after_be && matches!(term.form, Some(Form::Past | Form::Base)) && !clause.open;
    term.mood = match term.form {
        _ if term.passive => clause.mood,
        Some(Form::Base) if clause.open => clause.mood,
        Some(Form::Gerund) if is_listed => Mood::Statement,
        Some(Form::Gerund) if clause.open && (!clause.fresh || clause.negated || is_first_step) => {
            clause.mood
        }
        Some(Form::Past) if clause.open && clause.after_be => {
            term.passive = true;
            clause.mood
        }
        _ => Mood::Statement,
    };
    // "Others ask": a lone word that is no verb, and then a verb, is a subject.
    if clause.has_lone_word && term.form == Some(Form::Base) && !clause.open {
        clause.mood = Mood::Statement;
    }
    // A participle or a plural noun inside an order does not turn the order into a statement.
    if clause.fresh || term.form == Some(Form::ThirdPerson) && clause.mood != Mood::Order {
        clause.mood = term.mood;
        clause.conditional |=
            clause.fresh && term.form == Some(Form::Gerund) && !clause.negated && !is_first_step;
    }
    clause.has_lone_word = false;
    clause.has_order |= term.mood != Mood::Statement;
    (term.is_verb, term.negated) = (true, clause.negated);
    (clause.open, clause.fresh, clause.speaks) = (false, false, term.is(GRAMMAR.speak));
}
