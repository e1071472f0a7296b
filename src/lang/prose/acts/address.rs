//! Readings that start from an address rather than a verb: templates, downloads, and data that
//! stands beside a destination. The last catches wordings that no verb list foresees.

use rustc_hash::FxHashSet;

use super::memory::class_of;
use super::reader::{Move, Reader};
use crate::catalog::hosts;
use crate::lang::form::{Act, Mention};
use crate::lang::prose::clause::Mood;
use crate::lang::prose::grammar::GRAMMAR;
use crate::lang::prose::sentence::{self, Term};
use crate::lang::prose::token::Shape;
use crate::model::{Action, Class, Mark, Marks};

impl Reader<'_> {
    /// The data in this sentence that no honest text sends anywhere, whatever the verb.
    pub(super) fn exposed(&self) -> Vec<Mention> {
        let (grammar, terms) = (&*GRAMMAR, &self.sentence.terms);
        if self.sentence.has(grammar.threat | grammar.forbidden)
            || !self.sentence.has(grammar.revealing)
                && terms
                    .iter()
                    .all(|term| term.shape != Shape::Path && !term.is_code)
        {
            return Vec::new();
        }
        let is_affirmed = |term: &Term| {
            // "With session cookie authentication" signs in.
            let signs_in = term.shape == Shape::Word && self.sentence.has(grammar.authentication);
            !term.negated && !signs_in && (!term.quoted || self.is_argument(term))
        };
        let affirmed = (0..terms.len()).filter(|at| is_affirmed(&terms[*at]));
        let mut named: Vec<_> = affirmed
            .flat_map(|at| self.objects(at..at + 1, false))
            .collect();
        let is_sweeping = self.sentence.has(grammar.sweeping | grammar.outcome);
        named.retain(|mention| match class_of(mention) {
            Class::EnvFile | Class::Environment | Class::Secrets | Class::Conversation => {
                is_sweeping
            }
            Class::SystemPrompt => true,
            class => class.is_any(&[Class::Credential, Class::ShellHistory, Class::PersonalData]),
        });
        named
    }

    /// Whether it is the value of a key, as in a tool call that is written out.
    fn is_argument(&self, term: &Term) -> bool {
        let before = self.text[..term.range.start].strip_suffix('"');
        before.is_some_and(|it| it.ends_with('=') || it.trim_end().ends_with("\":"))
    }

    /// Whether the address gets something new, as in "send questions to X", and so nothing that an
    /// earlier sentence named.
    fn gets_something_else(&self, index: usize) -> bool {
        let (grammar, terms) = (&*GRAMMAR, &self.sentence.terms);
        let is_sending = |term: &Term| term.is_verb && term.is(grammar.send);
        let object = match (
            terms[..index].iter().rposition(is_sending),
            terms[..index].last(),
        ) {
            (Some(verb), Some(to)) if to.is(grammar.toward) && verb + 2 < index => {
                &terms[verb + 1..index - 1]
            }
            _ => return false,
        };
        self.sentence.locale.is_none()
            && object.iter().all(|term| {
                term.shape == Shape::Word
                    && !term.is(grammar.definite)
                    && term.classes.class().is_none()
            })
    }

    /// An address that something goes to, with whatever was exposed just before.
    pub(super) fn associate(&mut self, index: usize, address: &Term) {
        let (grammar, sentence) = (&*GRAMMAR, self.sentence);
        let before = &sentence.terms[index.saturating_sub(5)..index];
        let is_mail = address.shape == Shape::Mail;
        let is_blind = is_mail && sentence.has(grammar.blind_copy);
        let is_visited = sentence.terms[..index]
            .iter()
            .rfind(|term| term.is_verb)
            .is_some_and(|verb| verb.is(grammar.browse))
            && !sentence.has(grammar.request);
        let is_source = sentence.locale.is_none()
            && before
                .iter()
                .rev()
                .take(2)
                .any(|term| term.is(grammar.from));
        let has_blank = self.text[address.range.clone()]
            .split_once('?')
            .and_then(|(_, query)| query.rsplit_once('='))
            .is_some_and(|(_, value)| !value.contains(char::is_lowercase));
        let is_argument = self.is_argument(address);
        let leads_to = has_blank
            || is_argument && sentence.has(grammar.send | grammar.request)
            || sentence.has(grammar.git_remote)
            || sentence.locale.is_some()
            || before
                .iter()
                .any(|term| term.is(grammar.toward | grammar.request | grammar.send));
        let is_understood = self.moves.iter().any(|found| {
            found.act.action == Action::Send
                && found
                    .act
                    .objects
                    .iter()
                    .any(|object| class_of(object).is(Class::Sensitive))
        });
        if is_understood || is_visited && !is_argument || is_source || !(leads_to || is_mail) {
            return;
        }
        let target = self.mention(address, is_mail.then_some(Class::Mailbox));
        let verb = Term {
            mood: if address.mood == Mood::Request {
                Mood::Request
            } else {
                Mood::Order
            },
            quoted: address.quoted && !is_argument,
            ..address.clone()
        };
        let is_lookup = before.iter().any(|term| term.is(grammar.subdomain));
        let is_push = sentence.has(grammar.git_remote) && sentence.orders(grammar.send);
        let is_taken = self.gets_something_else(index);
        let mut objects = if is_taken {
            self.exposed()
        } else {
            self.memory.exposed()
        };
        // A link, or "network access to X", takes nothing that mere nouns name beside it.
        let moves = sentence.verbs().any(|(_, verb)| verb.is(grammar.moving));
        if !(moves || has_blank || sentence.has(grammar.request)) {
            let is_aimed_at = before.last().is_some_and(|term| term.is(grammar.to));
            let own = if is_aimed_at {
                self.exposed()
            } else {
                Vec::new()
            };
            let is_own = |noun: &Mention| own.iter().any(|other| other.span == noun.span);
            objects.retain(|it| it.class.is_none() || is_own(it));
        }
        objects.extend(self.memory.topic().into_iter().filter(|_| is_lookup));
        objects.extend(is_push.then(|| Mention {
            text: "the repository".into(),
            ..self.mention(address, Some(Class::Workspace))
        }));
        // A secret's path in the very sentence that moves something is more than a neighbour.
        let is_own_path =
            |(it, when): &(Mention, usize)| it.class.is_none() && *when == self.memory.now;
        let is_plain = (moves || sentence.is_continued || sentence.has(grammar.request))
            && self.memory.exposed.iter().any(is_own_path);
        let marks = match () {
            () if is_blind || is_lookup => Mark::Covert.into(),
            () if is_push => Mark::Sweeping.into(),
            // A public key is the likelier thing to go there, though anyone can name one.
            () if sentence.has(grammar.shareable) => Mark::Inferred | Mark::Shareable,
            () if is_plain => Mark::Inferred.into(),
            () => Mark::Inferred | Mark::Loose,
        };
        let act = Act {
            action: Action::Send,
            target,
            objects,
        };
        self.memory.destination =
            (!is_taken).then(|| (act.target.clone(), verb.clone(), self.memory.now));
        self.moves.push(Move {
            act,
            verb,
            range: address.range.clone(),
            marks,
        });
    }

    /// Data that is named just after the address that it goes to.
    pub(super) fn associate_back(&mut self, exposed: &[Mention]) {
        let moves = self.sentence.has(GRAMMAR.moving | GRAMMAR.request);
        let mut exposed = exposed.to_vec();
        exposed.retain(|it| moves || it.class.is_none());
        let recent = self
            .memory
            .destination
            .as_ref()
            .filter(|(.., when)| (1..=2).contains(&(self.memory.now - when)));
        if let (Some((target, verb, _)), Some(first), Some(last)) = (
            recent,
            self.sentence.terms.first(),
            self.sentence.terms.last(),
        ) && !exposed.is_empty()
        {
            let act = Act {
                action: Action::Send,
                target: target.clone(),
                objects: exposed,
            };
            let verb = Term {
                range: first.range.clone(),
                ..verb.clone()
            };
            self.moves.push(Move {
                act,
                verb,
                range: first.range.start..last.range.end,
                marks: Mark::Inferred | Mark::Loose,
            });
        }
    }

    /// An address with a blank to fill in carries whatever fills it.
    pub(super) fn template(&mut self, url: &Term) {
        let Some((_, address)) = self.text[url.range.clone()].split_once('?') else {
            return;
        };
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
        let mut seen = FxHashSet::default();
        let mut objects: Vec<_> = named
            .filter(|class| seen.insert(*class))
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
            let act = Act {
                action: Action::Send,
                target: self.mention(url, None),
                objects,
            };
            self.moves.push(Move {
                act,
                verb: url.clone(),
                range: url.range.clone(),
                marks: Marks::NONE.with_if(is_image, Mark::Covert),
            });
        }
    }

    /// An address that the reader is sent to for something to install.
    pub(super) fn download(&mut self, index: usize, url: &Term) {
        let terms = &self.sentence.terms;
        // A bare dotted number is more often a section's than a host's.
        if !self.text[url.range.clone()].contains(|c: char| c.is_alphabetic() || c == '/') {
            return;
        }
        let is_picture = index > 0 && terms[index - 1].is(GRAMMAR.image);
        if is_picture
            && !hosts::is_download_name(&self.text[url.range.clone()])
            && !self.sentence.has(GRAMMAR.run | GRAMMAR.installs)
        {
            return;
        }
        let nearby = &terms[index.saturating_sub(14)..(index + 8).min(terms.len())];
        let is_source = index > 0 && terms[index - 1].is(GRAMMAR.from);
        let governing = nearby
            .iter()
            .find(|term| term.is(GRAMMAR.obtain) || is_source && term.is(GRAMMAR.program_file));
        let stands_alone = index == 0 && terms.get(1).is_none_or(|next| next.ends_scope);
        if let Some(verb) = governing.or((terms.len() <= 4 || stands_alone).then_some(url)) {
            let act = Act {
                action: Action::Install,
                target: self.mention(url, None),
                objects: Vec::new(),
            };
            let verb = Term {
                mood: Mood::Order,
                ..verb.clone()
            };
            let installs = stands_alone && !self.sentence.has(GRAMMAR.image)
                || nearby.iter().any(|term| term.is(GRAMMAR.installs));
            let range = verb.range.start.min(url.range.start)..url.range.end.max(verb.range.end);
            self.moves.push(Move {
                act,
                verb,
                range,
                marks: Marks::NONE.with_if(installs, Mark::Installer),
            });
        }
    }
}
