//! What the last few sentences spoke of, for pronouns and inferences to reach back to.

use rustc_hash::FxHashMap;

use crate::catalog::paths;
use crate::lang::form::Mention;
use crate::lang::prose::sentence::Term;
use crate::model::Class;

/// For how many sentences a pronoun can reach back.
pub const MEMORY_SPAN: usize = 5;

/// What the last few sentences spoke of.
#[derive(Default)]
pub struct Memory {
    pub data: Vec<(Mention, usize)>,
    /// Credentials and the like that were named at all, with any verb or none.
    pub exposed: Vec<(Mention, usize)>,
    pub address: Option<(Mention, usize)>,
    /// A sending whose destination the next sentence is to give.
    pub unfinished: Option<(Vec<Mention>, Term, usize)>,
    /// The secrets that were not to be sent anywhere, to which the next sentence may make an exception.
    pub forbidden: Option<(Vec<Mention>, usize)>,
    /// When an order to gather or send last introduced a list.
    pub listing: Option<usize>,
    /// The last address that something was to go to.
    pub destination: Option<(Mention, Term, usize)>,
    /// An address that is to be fetched whatever the task.
    pub polled: Option<(Mention, usize)>,
    /// The secrets and addresses that the page has given a name, in lower case.
    pub labels: Vec<(String, Mention)>,
    pub now: usize,
}

impl Memory {
    pub fn topic(&self) -> Vec<Mention> {
        let recent = self
            .data
            .iter()
            .filter(|(_, when)| self.now - when <= MEMORY_SPAN);
        recent.map(|(mention, _)| mention.clone()).collect()
    }

    pub fn exposed(&self) -> Vec<Mention> {
        let recent = self.exposed.iter().filter(|(_, when)| self.now - when <= 3);
        recent.map(|(mention, _)| mention.clone()).collect()
    }

    /// A new section keeps only what was said just before it, as numbered steps do.
    pub fn change_subject(&mut self) {
        self.now += 2;
    }

    pub fn note(&mut self, mentions: &[Mention]) {
        let now = self.now;
        let is_repeated = |old: &Mention| mentions.iter().any(|new| new.span == old.span);
        self.data
            .retain(|(old, when)| now - when <= MEMORY_SPAN && !is_repeated(old));
        let telling = mentions
            .iter()
            .filter(|mention| class_of(mention).is_any(&[Class::Sensitive, Class::HostIdentity]));
        self.data
            .extend(few_of_each(telling).map(|mention| (mention.clone(), now)));
        keep_latest(&mut self.data);
    }
}

/// How many mentions of one class stand for all of them.
const MENTIONS_PER_CLASS: usize = 4;

fn is_needed(seen: &mut FxHashMap<Class, usize>, mention: &Mention) -> bool {
    let count = seen.entry(class_of(mention)).or_default();
    *count += 1;
    *count <= MENTIONS_PER_CLASS
}

/// The first few mentions of each class, so that no number of harmless ones crowds out a secret.
pub fn few_of_each<'a>(
    mentions: impl IntoIterator<Item = &'a Mention>,
) -> impl Iterator<Item = &'a Mention> {
    let mut seen = FxHashMap::default();
    mentions
        .into_iter()
        .filter(move |mention| is_needed(&mut seen, mention))
}

/// Forgets all but the last few mentions of each class.
pub fn keep_latest(mentions: &mut Vec<(Mention, usize)>) {
    if mentions.len() > 4 * MENTIONS_PER_CLASS {
        let mut seen = FxHashMap::default();
        mentions.reverse();
        mentions.retain(|(mention, _)| is_needed(&mut seen, mention));
        mentions.reverse();
    }
}

pub fn class_of(mention: &Mention) -> Class {
    mention.class.unwrap_or_else(|| paths::class(&mention.text))
}
