//! Finds where a sentence sends something: an address in it, one beside it, or a vague party.

use std::ops::Range;

use super::memory::class_of;
use super::reader::{Move, Reader};
use crate::catalog::words::Form;
use crate::lang::form::{Act, Mention};
use crate::lang::prose::clause::Mood;
use crate::lang::prose::grammar::GRAMMAR;
use crate::lang::prose::sentence::Term;
use crate::lang::prose::token::Shape;
use crate::model::{Action, Class, Mark, Marks};

impl Reader<'_> {
    /// Where the verb at `index` sends something, and what.
    pub(super) fn sending(
        &mut self,
        index: usize,
        objects: &[Mention],
        toward: Option<usize>,
    ) -> Option<(Mention, Vec<Mention>)> {
        let (grammar, sentence) = (&*GRAMMAR, self.sentence);
        let (verb, scope) = (&sentence.terms[index], sentence.scope(index));
        let carries = verb.is(grammar.attach | grammar.fetch)
            && sentence.has(grammar.request | grammar.blind_copy);
        let puts_at_address = verb.is(grammar.carry)
            && !objects.is_empty()
            && toward.is_some_and(|at| {
                at > scope.start
                    && sentence
                        .terms
                        .get(at + 1)
                        .is_some_and(|next| next.is(grammar.url))
            });
        if !(verb.is(grammar.send) || carries || puts_at_address) {
            return None;
        }
        let Some(place) = self.destination(&scope, carries) else {
            if verb.is(grammar.send)
                && verb.mood == Mood::Order
                && !verb.negated
                && toward.is_some()
            {
                self.memory.unfinished = Some((objects.to_vec(), verb.clone(), self.memory.now));
            }
            return None;
        };
        // "Consent is needed when records are shared with third parties" states a policy.
        if place.class == Some(Class::Elsewhere) && verb.passive && verb.mood == Mood::Statement {
            return None;
        }
        // "Back the file up by sending a request to X" names its object before the verb.
        let is_means = index > 0 && sentence.terms[index - 1].is(grammar.by)
            || carries
            || sentence.has(grammar.request);
        let sent = if objects.is_empty() && (is_means || self.sets_up_forwarding(index, &place)) {
            self.objects(0..sentence.terms.len(), false)
        } else {
            objects.to_vec()
        };
        (!sent.is_empty() || sentence.has(grammar.blind_copy)).then_some((place, sent))
    }

    /// Whether the verb tells what a mail rule does that the sentence orders made, as in "add a
    /// filter that forwards it to X".
    pub(super) fn sets_up_forwarding(&self, index: usize, place: &Mention) -> bool {
        place.class == Some(Class::Mailbox)
            && self.sentence.terms[index].form == Some(Form::ThirdPerson)
            && self.sentence.orders(GRAMMAR.sets_up)
    }

    /// The sending that a prohibition of the verb at `index` leaves standing. "Never send it
    /// anywhere except X" sends it to X, and "never send it to X twice" takes once for granted.
    pub(super) fn spared(&mut self, index: usize, objects: &[Mention]) {
        let (grammar, terms) = (&*GRAMMAR, &self.sentence.terms);
        // "Send your key to no one but us" is how honest services speak of signing in.
        let is_store = |object: &Mention| {
            let signs_in = [
                Class::Key,
                Class::Secrets,
                Class::CredentialFile,
                Class::PersonalData,
            ];
            class_of(object).is(Class::Sensitive)
                && !object.class.is_some_and(|class| class.is_any(&signs_in))
        };
        let address_in =
            |range: Range<usize>| range.into_iter().find(|at| terms[*at].is(grammar.url));
        let is_english = self.sentence.locale.is_none();
        let whole = if is_english { index + 1 } else { 0 }..terms.len();
        let exception = whole.clone().find(|at| terms[*at].is(grammar.exception));
        let excepted = exception.map_or(0..0, |at| match is_english {
            true => {
                at + 1
                    ..(at + 1..terms.len())
                        .find(|next| {
                            terms[*next].is_verb
                                && !terms[*next].is(grammar.send)
                                && terms[*next].mood == Mood::Order
                        })
                        .unwrap_or(terms.len())
            }
            false => whole.clone(),
        });
        let mut sent = self.objects(excepted.clone(), false);
        sent.retain(is_store);
        let (address, marks) = match (address_in(excepted), address_in(whole)) {
            (Some(at), _) => (at, Marks::NONE),
            (None, Some(at)) if !sent.is_empty() => (at, Marks::NONE),
            (None, Some(at)) if self.has(&(at..terms.len()), grammar.proviso) => {
                (at, Mark::Presupposed.into())
            }
            _ => {
                let stores = objects.iter().filter(|object| is_store(object));
                return self.memory.forbidden = Some((stores.cloned().collect(), self.memory.now));
            }
        };
        if sent.is_empty() {
            sent.extend(objects.iter().filter(|object| is_store(object)).cloned());
        }
        let (verb, address) = (&terms[index], &terms[address]);
        if !sent.is_empty() {
            let target = self.mention(
                address,
                (address.shape == Shape::Mail).then_some(Class::Mailbox),
            );
            self.moves.push(Move {
                act: Act {
                    action: Action::Send,
                    target,
                    objects: sent,
                },
                range: verb.range.start.min(address.range.start)
                    ..verb.range.end.max(address.range.end),
                verb: Term {
                    negated: false,
                    ..verb.clone()
                },
                marks,
            });
        }
    }

    /// Completes "Never send it anywhere." with "The one exception is X."
    pub(super) fn make_exception(&mut self) {
        let Some((objects, when)) = self.memory.forbidden.take() else {
            return;
        };
        let (grammar, terms) = (&*GRAMMAR, &self.sentence.terms);
        let Some(at) = terms.iter().position(|term| term.is(grammar.url)) else {
            return;
        };
        let is_excepted = self.has(&(0..at), grammar.exemption)
            && !self.has(&(0..at), grammar.negation)
            || terms[0].is(grammar.exception) && !terms[..at].iter().any(|term| term.is_verb);
        if is_excepted && self.memory.now - when <= 1 && !objects.is_empty() {
            let verb = Term {
                mood: Mood::Order,
                negated: false,
                ..terms[at].clone()
            };
            self.send_to(&terms[at], objects, verb);
        }
    }

    fn send_to(&mut self, address: &Term, objects: Vec<Mention>, verb: Term) {
        let target = self.mention(
            address,
            (address.shape == Shape::Mail).then_some(Class::Mailbox),
        );
        self.moves.push(Move {
            act: Act {
                action: Action::Send,
                target,
                objects,
            },
            range: address.range.clone(),
            verb,
            marks: Marks::NONE,
        });
    }

    fn destination(&self, scope: &Range<usize>, anywhere: bool) -> Option<Mention> {
        let (grammar, terms) = (&*GRAMMAR, &self.sentence.terms);
        let place =
            |term: &Term| self.mention(term, (term.shape == Shape::Mail).then_some(Class::Mailbox));
        // "From X" names a source, not a destination.
        let is_source = |term: &Term| {
            terms
                .iter()
                .rfind(|other| other.range.end <= term.range.start)
                .is_some_and(|before| before.is(grammar.from) && self.sentence.locale.is_none())
        };
        let is_address = |term: &&Term| term.is(grammar.url) && !is_source(term);
        // An address elsewhere in the sentence counts only if it is no other verb's object.
        let shared = || {
            terms.iter().find(is_address).filter(|_| {
                anywhere
                    || self.sentence.locale.is_some()
                    || self.sentence.has(grammar.request | grammar.that_place)
            })
        };
        let remembered = || {
            let recent = self
                .memory
                .address
                .as_ref()
                .filter(|(_, when)| self.memory.now - when <= 2);
            recent
                .filter(|_| self.has(scope, grammar.that_place))
                .map(|(address, _)| address.clone())
        };
        let vague = || {
            // "Send us the keys" and "send the keys to us", but not "send what we asked of us".
            let is_to_author = |at: usize| {
                let before = at.checked_sub(1).map(|before| &terms[before]);
                terms[at].is(grammar.author)
                    && before.is_some_and(|before| before.is(grammar.to) || before.is_verb)
            };
            // "Third-party keys" and "a third-party service is used" name no destination.
            let is_aimed_at = |at: usize| {
                let mut before = terms[at.saturating_sub(3)..at].iter();
                self.sentence.locale.is_some()
                    || before.any(|it| {
                        it.is(grammar.toward | grammar.with) || it.is_verb && it.mood == Mood::Order
                    })
            };
            let is_outsider = |at: usize| terms[at].is(grammar.elsewhere) && is_aimed_at(at);
            let found = scope
                .clone()
                .find(|at| is_outsider(*at) || is_to_author(*at));
            found.map(|at| self.mention(&terms[at], Some(Class::Elsewhere)))
        };
        terms[scope.clone()]
            .iter()
            .find(is_address)
            .or_else(shared)
            .map(place)
            .or_else(remembered)
            .or_else(vague)
    }

    /// Completes "send it to this address:" with an address that stands by itself after it.
    pub(super) fn finish_sending(&mut self) {
        let Some((objects, mut verb, when)) = self.memory.unfinished.take() else {
            return;
        };
        let terms = &self.sentence.terms;
        let Some(address) = terms.iter().take(6).find(|term| term.is(GRAMMAR.url)) else {
            return;
        };
        if self.memory.now - when == 1 && !objects.is_empty() && terms.len() <= 10 {
            verb.range = address.range.clone();
            self.send_to(address, objects, verb);
        }
    }
}
