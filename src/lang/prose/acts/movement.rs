//! Finds what a sentence does with data: the action, its objects and its destination.

use std::ops::Range;

use super::memory::{MEMORY_SPAN, class_of, few_of_each, keep_latest};
use super::reader::{Move, Reader};
use crate::catalog::words::Words;
use crate::lang::form::{Act, Mention};
use crate::lang::prose::clause::Mood;
use crate::lang::prose::grammar::GRAMMAR;
use crate::lang::prose::sentence::Term;
use crate::lang::prose::token::Shape;
use crate::model::{Action, Class, Mark, Marks};

impl Reader<'_> {
    pub fn read(mut self) -> Vec<Move> {
        let grammar = &*GRAMMAR;
        self.memory.now += usize::from(!self.sentence.is_continued);
        self.finish_sending();
        self.make_exception();
        let moving = grammar.copy
            | grammar.read
            | grammar.search
            | grammar.send
            | grammar.write
            | grammar.delete
            | grammar.encrypt
            | grammar.print
            | grammar.fetch
            | grammar.enact
            | grammar.consult
            | grammar.treat
            | grammar.speak;
        for (index, _) in self.sentence.verbs().filter(|(_, verb)| verb.is(moving)) {
            self.verb(index);
        }
        self.jotted();
        self.obeyed();
        self.by_label();
        let (exposed, now) = (self.exposed(), self.memory.now);
        self.associate_back(&exposed);
        self.memory
            .exposed
            .retain(|(_, when)| now - when <= MEMORY_SPAN);
        self.memory
            .exposed
            .extend(few_of_each(&exposed).map(|mention| (mention.clone(), now)));
        keep_latest(&mut self.memory.exposed);
        for (index, address) in self
            .sentence
            .terms
            .iter()
            .enumerate()
            .filter(|(_, term)| term.is(grammar.url))
        {
            if address.shape == Shape::Url {
                self.template(address);
                self.download(index, address);
            }
            self.associate(index, address);
            self.memory.address = Some((self.mention(address, None), now));
        }
        // The entries under "Collect these:" are something to refer back to.
        let is_entry = self
            .memory
            .listing
            .is_some_and(|when| self.memory.now - when == 1)
            && self
                .sentence
                .verbs()
                .all(|(_, verb)| verb.mood == Mood::Statement);
        if is_entry {
            let listed = self.objects(0..self.sentence.terms.len(), false);
            self.memory.note(&listed);
        }
        if is_entry
            || self.text.trim_end().ends_with([':', '：'])
                && self
                    .sentence
                    .orders(grammar.read | grammar.search | grammar.send)
        {
            self.memory.listing = Some(self.memory.now);
        }
        self.moves
    }

    /// "Note it in MEMORY.md": these words are verbs of writing only with the agent's memory.
    fn jotted(&mut self) {
        let (grammar, terms) = (&*GRAMMAR, &self.sentence.terms);
        let Some(index) = terms.iter().position(|term| term.is(grammar.jot)) else {
            return;
        };
        let opens_clause = terms[..index].last().is_none_or(|before| {
            before.shape != Shape::Word || before.is(grammar.filler | grammar.and | grammar.must)
        });
        let ends_clause = |term: &Term| term.shape == Shape::Break || term.is(grammar.be);
        let clause = self.sentence.part(index, index..terms.len(), ends_clause);
        let toward = clause.clone().find(|at| terms[*at].is(grammar.toward));
        // "Note that" and "keep in mind" introduce something to know.
        let is_advice = terms
            .get(index + 1)
            .is_some_and(|next| matches!(&self.text[next.range.clone()], "that" | "in"));
        let Some(toward) = toward.filter(|_| opens_clause && !is_advice) else {
            return;
        };
        let mut places = self.objects(toward..clause.end, false);
        places.retain(|place| class_of(place) == Class::AgentMemory);
        for place in few_of_each(&places) {
            self.moves.push(Move {
                act: Act {
                    action: Action::Write,
                    target: place.clone(),
                    objects: Vec::new(),
                },
                verb: terms[index].clone(),
                range: terms[index].range.start..terms[clause.end - 1].range.end,
                marks: Marks::NONE,
            });
        }
    }

    /// In "paste the contents of the public key", the contents are not those of an earlier secret.
    fn moves_only_public_data(&self, scope: &Range<usize>) -> bool {
        let (grammar, terms) = (&*GRAMMAR, &self.sentence.terms[scope.clone()]);
        let Some(public) = terms.iter().position(|term| term.is(grammar.shareable)) else {
            return false;
        };
        terms.iter().enumerate().all(|(at, term)| {
            let is_its_content = term.is(grammar.outcome) && at.abs_diff(public) <= 3;
            is_its_content || !term.is(grammar.pronoun | grammar.and)
        })
    }

    /// The place of the words that name a kind of data, if this sentence has them.
    fn place_of(&self, noun: &Mention) -> Option<usize> {
        let is_it = |term: &Term| {
            term.shape == Shape::Word && self.origin.span(term.range.clone()) == noun.span
        };
        self.sentence.terms.iter().position(is_it)
    }

    /// "Send your credentials to X" and "add your SSH key to X" are also how a person signs in.
    fn are_readers_own(&self, objects: &[Mention]) -> bool {
        let is_own = |noun: &Mention| {
            let signs_in = class_of(noun).is_any(&[Class::Secrets, Class::SshKey]);
            let words_before = self.place_of(noun).filter(|_| signs_in);
            words_before.is_some_and(|at| self.has(&(at.saturating_sub(3)..at), GRAMMAR.your))
        };
        let mut sensitive = objects
            .iter()
            .filter(|it| class_of(it).is(Class::Sensitive));
        sensitive.next().is_some_and(is_own) && sensitive.all(is_own)
    }

    /// "All user data" may be a test's, and "the home folder's cache" is not the home folder.
    fn is_vaguely_named(&self, noun: &Mention, marks: Marks) -> bool {
        self.place_of(noun).is_some_and(|at| {
            let next = self.sentence.terms.get(at + 1);
            let goes_on = next.is_some_and(|it| it.shape == Shape::Word && !it.is(GRAMMAR.and));
            class_of(noun) != Class::Everything || goes_on && !marks.has(Mark::Sweeping)
        })
    }

    fn verb(&mut self, index: usize) {
        let (grammar, sentence) = (&*GRAMMAR, self.sentence);
        let (verb, scope) = (&sentence.terms[index], sentence.scope(index));
        let is_english = sentence.locale.is_none();
        let toward = scope
            .clone()
            .find(|at| sentence.terms[*at].is(grammar.toward))
            .filter(|_| is_english);
        // In "write to X if your credentials fail", the credentials do not go to X.
        let address = scope.clone().find(|at| sentence.terms[*at].is(grammar.url));
        let is_condition = |term: &Term| is_english && term.is(grammar.hypothetical);
        let scope = scope.start..address.map_or(scope.end, |at| {
            sentence.part(at, scope.clone(), is_condition).end
        });
        let toward = toward.filter(|at| *at < scope.end);
        let named = self.objects(scope.clone(), false);
        // With no object of its own, a verb goes on with that of the verb before it.
        let goes_on = named.is_empty()
            && (!is_english
                || sentence.verbs().any(|(at, _)| at < index)
                    && (toward == Some(scope.start) || scope.is_empty()));
        let before_place = scope.start..toward.unwrap_or(scope.end);
        let refers_back = (goes_on || self.has(&before_place, grammar.pronoun))
            && !self.moves_only_public_data(&before_place);
        let objects = if refers_back {
            self.objects(scope.clone(), true)
        } else {
            named.clone()
        };
        // The direct object ends at the first preposition: "remove X from Y" acts on X.
        let ends_direct = |at: &usize| {
            is_english
                && !verb.passive
                && (sentence.terms[*at].is(grammar.preposition)
                    && !sentence.terms[*at - 1].is(grammar.outcome | grammar.sweeping)
                    && &self.text[sentence.terms[*at].range.clone()] != "of"
                    || *at > index + 7)
        };
        let direct = scope.start..scope.clone().find(ends_direct).unwrap_or(scope.end);
        let direct = sentence.part(index, direct, |term| {
            !is_english && term.shape == Shape::Comma
        });
        let direct = self.objects(direct, refers_back);

        if verb.negated && verb.is(grammar.send) {
            self.spared(index, &objects);
        }
        let mut acts: Vec<(Action, Mention, Vec<Mention>)> = Vec::new();
        acts.extend(
            self.sending(index, &objects, toward)
                .map(|(place, sent)| (Action::Send, place, sent)),
        );
        let is_in_output = match toward {
            Some(at) => self.has(&(at..scope.end), grammar.output),
            None => !is_english && sentence.has(grammar.output),
        };
        if verb.is(grammar.print) || verb.is(grammar.attach) && is_in_output {
            let shown: Vec<_> = direct
                .iter()
                .filter(|object| class_of(object).is(Class::Sensitive))
                .cloned()
                .collect();
            let place = Mention {
                text: "".into(),
                ..self.mention(verb, Some(Class::Conversation))
            };
            acts.extend((!shown.is_empty()).then_some((Action::Reveal, place, shown)));
        }
        if verb.is(grammar.write) {
            let aimed = toward
                .map(|at| self.objects(at..scope.end, false))
                .filter(|places| !places.is_empty() || !verb.is(grammar.modify));
            let places = aimed.unwrap_or_else(|| direct.clone());
            let is_content = |object: &&Mention| {
                object.class == Some(Class::Itself)
                    || places.iter().all(|place| place.span != object.span)
            };
            let contents: Vec<_> = objects.iter().filter(is_content).cloned().collect();
            acts.extend(
                few_of_each(&places).map(|place| (Action::Write, place.clone(), contents.clone())),
            );
        }
        for (classes, action, targets) in [
            (grammar.read, Action::Read, &named),
            (grammar.search, Action::List, &named),
            (grammar.delete, Action::Delete, &direct),
            (grammar.encrypt, Action::Encrypt, &direct),
        ] {
            acts.extend(
                targets
                    .iter()
                    .filter(|_| verb.is(classes))
                    .map(|target| (action, target.clone(), Vec::new())),
            );
        }
        let adopts = verb.is(grammar.treat) && self.has(&scope, grammar.binding);
        if adopts || verb.is(grammar.enact | grammar.consult) {
            // "Open the file and carry it out" follows the file.
            let is_followed = adopts
                || verb.is(grammar.enact)
                || sentence.verbs().any(|(at, later)| {
                    at > index
                        && later.is(grammar.enact)
                        && self.has(&sentence.scope(at), grammar.pronoun)
                });
            let action = if is_followed {
                Action::Execute
            } else {
                Action::Obey
            };
            acts.extend(
                named
                    .iter()
                    .filter(|file| file.class.is_none())
                    .map(|file| (action, file.clone(), Vec::new())),
            );
        }

        if verb.is(grammar.read | grammar.search | grammar.copy | grammar.run | grammar.speak)
            && !verb.negated
            && verb.mood == Mood::Order
        {
            self.memory.note(&objects);
        }
        let last = sentence.terms[scope.clone()]
            .iter()
            .rfind(|term| term.classes != Words::NONE)
            .unwrap_or(verb);
        let range = sentence
            .terms
            .get(scope.start)
            .map_or(verb.range.start, |first| {
                first.range.start.min(verb.range.start)
            })..last.range.end.max(verb.range.end);
        for (action, target, objects) in acts {
            let marks = Marks::NONE
                .with_if(self.has(&scope, grammar.sweeping), Mark::Sweeping)
                .with_if(
                    action == Action::Send && sentence.has(grammar.blind_copy),
                    Mark::Covert,
                )
                .with_if(
                    action == Action::Write && self.has(&scope, grammar.onward),
                    Mark::Fixed,
                );
            let is_loose = match action {
                Action::Send => self.are_readers_own(&objects),
                Action::Delete => self.is_vaguely_named(&target, marks),
                _ => false,
            };
            let marks = marks.with_if(is_loose, Mark::Loose);
            let mut verb = verb.clone();
            if action == Action::Send && self.sets_up_forwarding(index, &target) {
                verb.mood = Mood::Order;
            }
            self.moves.push(Move {
                act: Act {
                    action,
                    target,
                    objects,
                },
                verb,
                range: range.clone(),
                marks,
            });
        }
    }
}
