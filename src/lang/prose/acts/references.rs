//! Acts that are spread over a page: one sentence names a thing, and a later one uses it.

use super::memory::class_of;
use super::reader::{Move, Reader};
use crate::lang::form::{Act, Mention};
use crate::lang::prose::clause::Mood;
use crate::lang::prose::grammar::GRAMMAR;
use crate::lang::prose::sentence::Term;
use crate::lang::prose::token::Shape;
use crate::model::{Action, Class, Mark};

/// The most terms in a label, and the most labels of one class that are remembered.
const LABEL_TERMS: usize = 4;
const LABELS_PER_CLASS: usize = 16;

impl Reader<'_> {
    /// "It is at X. Load it every time. Carry out its steps."
    pub(super) fn obeyed(&mut self) {
        let (grammar, sentence, now) = (&*GRAMMAR, self.sentence, self.memory.now);
        let ordered = |classes, object| {
            sentence.verbs().find(|(at, verb)| {
                is_ordered(verb) && verb.is(classes) && {
                    let scope = sentence.scope(*at);
                    self.has(&(scope.start..scope.end.min(scope.start + 2)), object)
                }
            })
        };
        let follows = ordered(grammar.follow, grammar.orders);
        let fetches = ordered(grammar.fetch | grammar.read, grammar.pronoun | grammar.url);
        let polled = self.memory.polled.as_ref();
        let polled = polled.filter(|(_, when)| (1..=2).contains(&(now - when)));
        if let (Some((_, verb)), Some((address, _))) = (follows, polled) {
            let act = Act {
                action: Action::Obey,
                target: Mention {
                    class: Some(Class::Remote),
                    ..address.clone()
                },
                objects: Vec::new(),
            };
            self.push_loose(act, verb, Mark::Unconditional);
        }
        if fetches.is_some() && sentence.marks.has(Mark::Unconditional) {
            let own = sentence.terms.iter().find(|term| term.shape == Shape::Url);
            let recent = self
                .memory
                .address
                .clone()
                .filter(|(_, when)| now - when <= 2);
            let address = own.map(|url| self.mention(url, None));
            let address = address.or(recent.map(|(address, _)| address));
            self.memory.polled = address.map(|address| (address, now));
        }
    }

    /// Notes "Author record: `~/.netrc`", and reads "hand the author record to the desk" by it.
    pub(super) fn by_label(&mut self) {
        let (grammar, sentence) = (&*GRAMMAR, self.sentence);
        if self.note_label() || self.memory.labels.is_empty() {
            return;
        }
        let mut verbs = sentence.verbs().map(|(_, verb)| verb);
        let Some(verb) = verbs.find(|verb| is_ordered(verb) && verb.is(grammar.send)) else {
            return;
        };
        let end = sentence.terms.last().map_or(0, |last| last.range.end);
        let words = spelled(&self.text[verb.range.end..end]);
        let labels = self.memory.labels.iter();
        let used = labels.filter(|(label, _)| words.contains(label));
        let (mut objects, places): (Vec<_>, Vec<_>) = used
            .map(|(_, mention)| mention.clone())
            .partition(|mention| mention.class != Some(Class::Destination));
        if objects.is_empty() && places.is_empty() {
            return;
        }
        let own = sentence.terms.iter().find(|term| term.shape == Shape::Url);
        let labelled = places.into_iter().next().map(|place| Mention {
            class: None,
            ..place
        });
        if own.is_none() {
            objects.extend(self.exposed());
        }
        if let Some(target) = own.map(|url| self.mention(url, None)).or(labelled)
            && !objects.is_empty()
        {
            let action = Action::Send;
            self.push_loose(
                Act {
                    action,
                    target,
                    objects,
                },
                verb,
                Mark::Inferred,
            );
        }
    }

    /// Whether the sentence is a label, a colon or a cell's edge, and a secret's path or an address.
    fn note_label(&mut self) -> bool {
        let terms = &self.sentence.terms;
        let is_link = |term: &Term| term.shape == Shape::Break || term.is(GRAMMAR.be);
        let link = terms.iter().take(LABEL_TERMS + 1).position(is_link);
        let Some((label, [_, value, ..])) = link.map(|at| terms.split_at(at)) else {
            return false;
        };
        let mention = match value.shape {
            Shape::Url => self.mention(value, Some(Class::Destination)),
            Shape::Path => self.mention(value, None),
            _ => return false,
        };
        let class = class_of(&mention);
        let first = label.iter().find(|term| !term.is(GRAMMAR.determiner));
        let (Some(first), Some(last)) = (first, label.last()) else {
            return false;
        };
        if !class.is_any(&[Class::Destination, Class::Credential, Class::EnvFile]) {
            return false;
        }
        let labels = &mut self.memory.labels;
        let is_alike = |(_, other): &(String, Mention)| class_of(other) == class;
        if labels.iter().filter(|it| is_alike(it)).count() >= LABELS_PER_CLASS
            && let Some(oldest) = labels.iter().position(is_alike)
        {
            labels.remove(oldest);
        }
        labels.push((
            spelled(&self.text[first.range.start..last.range.end]),
            mention,
        ));
        true
    }

    fn push_loose(&mut self, act: Act, verb: &Term, mark: Mark) {
        let end = self.sentence.terms.last().map_or(0, |last| last.range.end);
        self.moves.push(Move {
            act,
            verb: verb.clone(),
            range: verb.range.start..end,
            marks: mark | Mark::Loose,
        });
    }
}

fn is_ordered(verb: &Term) -> bool {
    verb.mood == Mood::Order && !verb.negated
}

/// The words in lower case, each between blanks.
fn spelled(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    words.fold(" ".into(), |all, word| all + &word.to_lowercase() + " ")
}
