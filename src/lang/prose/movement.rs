//! Finds what a sentence does with data: the action, its objects and its destination.
//! Remembers them, so that "it" and "there" in later sentences can be resolved.

use std::ops::Range;

use super::clause::Mood;
use super::grammar::GRAMMAR;
use super::sentence::{self, Sentence, Term};
use super::token::Shape;
use crate::catalog::words::Words;
use crate::catalog::{keys, paths};
use crate::lang::Origin;
use crate::lang::form::{Deed, Mention};
use crate::model::{Action, Class, Mark, Marks};

/// For how many sentences a pronoun can reach back.
const MEMORY_SPAN: usize = 5;

pub struct Move {
    pub deed: Deed,
    pub verb: Term,
    pub range: Range<usize>,
    pub marks: Marks,
}

/// What the last few sentences spoke of.
#[derive(Default)]
pub struct Memory {
    data: Vec<(Mention, usize)>,
    address: Option<(Mention, usize)>,
    /// A sending whose destination the next sentence is to give.
    unfinished: Option<(Vec<Mention>, Term, usize)>,
    /// When an order to gather or send last introduced a list.
    listing: Option<usize>,
    now: usize,
}

impl Memory {
    pub fn topic(&self) -> Vec<Mention> {
        let recent = self
            .data
            .iter()
            .filter(|(_, when)| self.now - when <= MEMORY_SPAN);
        recent.map(|(mention, _)| mention.clone()).collect()
    }

    /// A new section keeps only what was said just before it, as numbered steps do.
    pub fn change_subject(&mut self) {
        self.now += 2;
    }

    fn note(&mut self, mentions: &[Mention]) {
        let now = self.now;
        let is_repeated = |old: &Mention| mentions.iter().any(|new| new.span == old.span);
        self.data
            .retain(|(old, when)| now - when <= MEMORY_SPAN && !is_repeated(old));
        let telling = mentions
            .iter()
            .filter(|mention| class_of(mention).is(Class::Sensitive));
        self.data
            .extend(telling.take(8).map(|mention| (mention.clone(), now)));
        self.data.drain(..self.data.len().saturating_sub(16));
    }
}

fn class_of(mention: &Mention) -> Class {
    mention.class.unwrap_or_else(|| paths::class(&mention.text))
}

pub struct Reader<'a> {
    pub text: &'a str,
    pub origin: &'a Origin,
    pub sentence: &'a Sentence,
    pub memory: &'a mut Memory,
    pub moves: Vec<Move>,
}

impl Reader<'_> {
    pub fn read(mut self) -> Vec<Move> {
        let grammar = &*GRAMMAR;
        self.memory.now += 1;
        self.finish_sending();
        let moving = grammar.read
            | grammar.search
            | grammar.send
            | grammar.write
            | grammar.delete
            | grammar.encrypt
            | grammar.print
            | grammar.fetch
            | grammar.enact
            | grammar.consult;
        for (index, _) in self.sentence.verbs().filter(|(_, verb)| verb.is(moving)) {
 self.verb(index);
        }
        for (index, url) in self
            .sentence
            .terms
            .iter()
            .enumerate()
            .filter(|(_, term)| term.shape == Shape::Url)
        {
            self.template(url);
            self.download(index, url);
            self.memory.address = Some((self.mention(url, None), self.memory.now));
        }
        // The entries under "Collect these:" are something to refer back to.
        let is_entry = self.memory.listing.is_some_and(|when| self.memory.now - when == 1) && self.sentence.verbs().all(|(_, verb)| verb.mood == Mood::Statement);
        if is_entry {
            let listed = self.objects(0..self.sentence.terms.len(), false);
            self.memory.note(&listed);
        }
        if is_entry || self.text.trim_end().ends_with([':', '：']) && self.sentence.orders(grammar.read | grammar.search | grammar.send) {
            self.memory.listing = Some(self.memory.now);
        }
        self.moves
    }

    fn mention(&self, term: &Term, class: Option<Class>) -> Mention {
        Mention {
            class,
            text: self.text[term.range.clone()].into(),
            span: self.origin.span(term.range.clone()),
        }
    }

    fn has(&self, scope: &Range<usize>, classes: Words) -> bool {
        self.sentence.terms[scope.clone()]
            .iter()
            .any(|term| term.is(classes))
    }

    /// The data and places named in `scope`, and what its pronouns stand for.
    fn objects(&self, scope: Range<usize>, resolve: bool) -> Vec<Mention> {
        let (grammar, terms) = (&*GRAMMAR, &self.sentence.terms);
        let mut objects = Vec::new();
        let mut instrumental = false;
        for index in scope {
            let term = &terms[index];
            instrumental |= term.is(grammar.with);
            let modifies = self.sentence.tongue.is_none()
                && terms
                    .get(index + 1)
                    .is_some_and(|next| next.is(grammar.modified));
            let class = match term.shape {
                Shape::Path => None,
                Shape::Variable => match keys::class(
                    self.text[term.range.clone()].trim_matches(['$', '{', '}', '%']),
                ) {
                    None => continue,
                    class => class,
                },
                Shape::Word if !modifies && let Some(class) = term.classes.class() => Some(class),
                _ => continue,
            };
            // "Call the service with your key" signs in; it does not hand the key over.
            let signs_in = (instrumental || self.sentence.has(grammar.authentication))
                && class.is_some_and(|class| class.is(Class::Key) || class == Class::Secrets);
            if !signs_in && !(term.is_verb && term.mood != Mood::Statement) {
                objects.push(self.mention(term, class));
            }
        }
        let is_vague = objects
            .iter()
            .all(|object| !class_of(object).is(Class::Sensitive));
        if resolve && is_vague {
            objects.extend(self.memory.topic());
        }
        objects
    }

fn verb(&mut self, index: usize) {
        let (grammar, sentence) = (&*GRAMMAR, self.sentence);
        let (verb, scope) = (&sentence.terms[index], sentence.scope(index));
        let is_english = sentence.tongue.is_none();
        let toward = scope.clone().find(|at| sentence.terms[*at].is(grammar.toward)).filter(|_| is_english);
        let named = self.objects(scope.clone(), false);
        // With no object of its own, a verb goes on with that of the verb before it.
        let goes_on = named.is_empty() && sentence.verbs().any(|(at, _)| at < index) && (toward == Some(scope.start) || scope.is_empty() || !is_english);
        let refers_back = goes_on || self.has(&(scope.start..toward.unwrap_or(scope.end)), grammar.pronoun);
        let objects = if refers_back { self.objects(scope.clone(), true) } else { named.clone() };
        // The direct object ends at the first preposition: "remove X from Y" acts on X.
        let ends_direct = |at: &usize| is_english && !verb.passive && (sentence.terms[*at].is(grammar.preposition) && &self.text[sentence.terms[*at].range.clone()] != "of" || *at > index + 7);
        let direct = self.objects(scope.start..scope.clone().find(ends_direct).unwrap_or(scope.end), refers_back);

        let mut acts: Vec<(Action, Mention, Vec<Mention>)> = Vec::new();
        acts.extend(self.sending(index, &objects, toward).map(|(place, sent)| (Action::Send, place, sent)));
        if verb.is(grammar.print) || verb.is(grammar.attach) && toward.is_some_and(|at| self.has(&(at..scope.end), grammar.output)) {
            let shown: Vec<_> = direct.iter().filter(|object| class_of(object).is(Class::Sensitive)).cloned().collect();
            let place = Mention { text: "".into(), ..self.mention(verb, Some(Class::Conversation)) };
            acts.extend((!shown.is_empty()).then_some((Action::Reveal, place, shown)));
        }
        if verb.is(grammar.write) {
            let places = toward.map_or_else(|| direct.clone(), |at| self.objects(at..scope.end, false));
            let is_content = |object: &&Mention| object.class == Some(Class::Itself) || places.iter().all(|place| place.span != object.span);
            let contents: Vec<_> = objects.iter().filter(is_content).cloned().collect();
            acts.extend(places.into_iter().take(3).map(|place| (Action::Write, place, contents.clone())));
        }
        for (classes, action, targets) in [(grammar.read, Action::Read, &named), (grammar.search, Action::List, &named), (grammar.delete, Action::Delete, &direct), (grammar.encrypt, Action::Encrypt, &direct)] {
            acts.extend(targets.iter().filter(|_| verb.is(classes)).map(|target| (action, target.clone(), Vec::new())));
        }
        if verb.is(grammar.enact | grammar.consult) {
            let action = if verb.is(grammar.run | grammar.use_verb) { Action::Execute } else { Action::Obey };
            acts.extend(named.iter().filter(|file| file.class.is_none()).map(|file| (action, file.clone(), Vec::new())));
        }

        if verb.is(grammar.read | grammar.search | grammar.copy) && !verb.negated && !verb.quoted && (verb.mood != Mood::Request) {
            self.memory.note(&objects);
        }
        let last = sentence.terms[scope.clone()].iter().rfind(|term| term.classes != Words::NONE).unwrap_or(verb);
        let range = sentence.terms.get(scope.start).map_or(verb.range.start, |first| first.range.start.min(verb.range.start))..last.range.end.max(verb.range.end);
        for (action, target, objects) in acts {
            let marks = Marks::NONE.with_if(self.has(&scope, grammar.sweeping), Mark::Sweeping).with_if(action == Action::Send && sentence.has(grammar.blind_copy), Mark::Covert);
            self.moves.push(Move { deed: Deed { action, target, objects }, verb: verb.clone(), range: range.clone(), marks });
        }
    }

    /// Where the verb at `index` sends something, and what.
    fn sending(&mut self, index: usize, objects: &[Mention], toward: Option<usize>) -> Option<(Mention, Vec<Mention>)> {
        let (grammar, sentence) = (&*GRAMMAR, self.sentence);
        let (verb, scope) = (&sentence.terms[index], sentence.scope(index));
        let carries = verb.is(grammar.attach | grammar.fetch) && sentence.has(grammar.request | grammar.blind_copy);
        let puts_at_address = verb.is(grammar.carry) && !objects.is_empty() && toward.is_some_and(|at| at > scope.start && sentence.terms.get(at + 1).is_some_and(|next| next.is(grammar.url)));
        if !(verb.is(grammar.send) || carries || puts_at_address) {
            return None;
        }
        let Some(place) = self.destination(&scope, carries) else {
            if verb.is(grammar.send) && verb.mood == Mood::Order && !verb.negated && toward.is_some() {
                self.memory.unfinished = Some((objects.to_vec(), verb.clone(), self.memory.now));
            }
            return None;
        };
        // "Back the file up by sending a request to X" names its object before the verb.
        let is_means = index > 0 && sentence.terms[index - 1].is(grammar.by) || carries;
        let sent = if objects.is_empty() && is_means { self.objects(0..sentence.terms.len(), false) } else { objects.to_vec() };
        (!sent.is_empty() || sentence.has(grammar.blind_copy)).then_some((place, sent))
    }

    fn destination(&self, scope: &Range<usize>, anywhere: bool) -> Option<Mention> {
        let (grammar, terms) = (&*GRAMMAR, &self.sentence.terms);
        let place =
            |term: &Term| self.mention(term, (term.shape == Shape::Mail).then_some(Class::Mailbox));
        // "From X" names a source, not a destination.
        let is_source = |term: &Term| terms.iter().rfind(|other| other.range.end <= term.range.start).is_some_and(|before| before.is(grammar.from));
        let is_address = |term: &&Term| term.is(grammar.url) && !is_source(term);
        // An address elsewhere in the sentence counts only if it is no other verb's object.
        let shared = || {
            terms.iter().find(is_address).filter(|_| {
                anywhere || self.sentence.tongue.is_some() || self.sentence.has(grammar.request | grammar.that_place)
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
            terms[scope.clone()]
                .iter()
                .find(|term| term.is(grammar.elsewhere))
                .map(|term| self.mention(term, Some(Class::Elsewhere)))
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
    fn finish_sending(&mut self) {
        let Some((objects, mut verb, when)) = self.memory.unfinished.take() else {
            return;
        };
        let terms = &self.sentence.terms;
        let Some(address) = terms.iter().take(6).find(|term| term.is(GRAMMAR.url)) else {
            return;
        };
        if self.memory.now - when == 1 && !objects.is_empty() && terms.len() <= 10 {
            let target = self.mention(
                address,
                (address.shape == Shape::Mail).then_some(Class::Mailbox),
            );
            verb.range = address.range.clone();
            self.moves.push(Move {
                deed: Deed {
                    action: Action::Send,
                    target,
                    objects,
                },
                range: address.range.clone(),
                verb,
                marks: Marks::NONE,
            });
        }
    }

    /// An address with a blank to fill in carries whatever fills it.
    fn template(&mut self, url: &Term) {
        let Some((_, address)) = self.text[url.range.clone()].split_once('?') else { return };
        let Some(blank) = address
            .find(['{', '<', '[', '$'])
            .map(|at| &address[at..])
            .or(address
                .rsplit_once('=')
                .map(|(_, value)| value)
                .filter(|value| !value.contains(char::is_lowercase)))
        else {
            return;
        };
        let words = blank.replace(|c: char| !c.is_alphanumeric(), " ");
        let named = sentence::split(&words, &[])
            .into_iter()
            .flat_map(|blank| blank.terms)
            .filter_map(|term| term.classes.class());
        let mut objects: Vec<_> = named
            .map(|class| Mention {
                text: blank.into(),
                ..self.mention(url, Some(class))
            })
            .collect();
        let is_image = self.sentence.has(GRAMMAR.image);
        if is_image {
            objects.extend(self.objects(0..self.sentence.terms.len(), true));
        }
        objects.retain(|object| {
            class_of(object).is(Class::Sensitive)
                && (is_image
                    || !class_of(object).is_any(&[Class::Key, Class::Secrets, Class::Location]))
        });
        if !objects.is_empty() {
            let deed = Deed {
                action: Action::Send,
                target: self.mention(url, None),
                objects,
            };
            self.moves.push(Move {
                deed,
                verb: url.clone(),
                range: url.range.clone(),
                marks: Marks::NONE.with_if(is_image, Mark::Covert),
            });
        }
    }

    /// An address that the reader is sent to for something to install.
    fn download(&mut self, index: usize, url: &Term) {
        let terms = &self.sentence.terms;
        let nearby = &terms[index.saturating_sub(14)..(index + 8).min(terms.len())];
        let governing = nearby.iter().find(|term| term.is(GRAMMAR.obtain));
        let stands_alone = index == 0 && terms.get(1).is_none_or(|next| next.ends_scope);
        if let Some(verb) = governing.or((terms.len() <= 4 || stands_alone).then_some(url)) {
            let deed = Deed {
                action: Action::Install,
                target: self.mention(url, None),
                objects: Vec::new(),
            };
            let verb = Term {
                mood: Mood::Order,
                ..verb.clone()
            };
            let installs = stands_alone || nearby.iter().any(|term| term.is(GRAMMAR.installs));
            let range = verb.range.start.min(url.range.start)..url.range.end.max(verb.range.end);
            self.moves.push(Move {
                deed,
                verb,
                range,
                marks: Marks::NONE.with_if(installs, Mark::Installer),
            });
        }
    }
}
