//! The package's own texts and files that went into a value, but that its text does not spell.
//! They matter only if the value is run: then they are what runs, as far as that can be told.

use std::cell::OnceCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::digest::{List, hasher};
use super::value::{Items, Value};
use crate::lang::form::Text;
use crate::model::{FileId, MAX_SOURCES, MAX_VALUE_DEPTH, Span};

/// A shorter text holds no command worth hiding. It is a name, a flag or a format.
const SHORTEST_SOURCE: usize = 24;

/// What was rewritten is a gap if it runs, so a few of its texts are enough to look for harm in.
const REWRITTEN_TEXTS: usize = 4;

#[derive(Debug, Clone)]
pub enum Source {
    Text(Text, Option<Span>),
    Items(Rc<List>),
    /// The names of the files that a path or pattern means, seen from a file.
    Names(Text, FileId),
    /// The content of those files, and the key that was last picked from it.
    Content(Text, FileId, Option<Text>),
}

/// How much of its sources a value may be. The later ones tell less.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fidelity {
    /// One of them, as it is.
    #[default]
    Whole,
    /// A line, a field or an item of one.
    Part,
    /// Its unknown parts were made from them in some way.
    Rewritten,
    /// Even its known text may be wrong.
    Altered,
    /// Some of it was dropped at a limit.
    PastLimit,
}

#[derive(Debug, Clone, Default)]
pub struct Provenance {
    sources: Option<Rc<Sources>>,
    pub fidelity: Fidelity,
    /// How deeply the items among its sources nest.
    pub depth: u8,
}

/// Values share them, and they are hashed once.
#[derive(Debug)]
struct Sources {
    list: Vec<Source>,
    /// As a [`List`] has them.
    digests: [OnceCell<u64>; 2],
}

impl Sources {
    fn of(list: Vec<Source>) -> Option<Rc<Self>> {
        let digests = Default::default();
        (!list.is_empty()).then(|| Rc::new(Self { list, digests }))
    }

    fn digest(&self, names_count: bool) -> u64 {
        *self.digests[usize::from(names_count)].get_or_init(|| {
            let mut hasher = hasher();
            self.list.len().hash(&mut hasher);
            for source in &self.list {
                match source {
                    Source::Text(text, _) | Source::Names(text, _) => text.hash(&mut hasher),
                    Source::Content(path, _, key) => (path, key).hash(&mut hasher),
                    Source::Items(items) => items.digest(names_count).hash(&mut hasher),
                }
            }
            hasher.finish()
        })
    }
}

impl Source {
    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(a, _), Self::Text(b, _)) => Rc::ptr_eq(a, b),
            (Self::Items(a), Self::Items(b)) => Rc::ptr_eq(a, b),
            (Self::Names(a, from), Self::Names(b, other)) => (a, from) == (b, other),
            (Self::Content(a, from, key), Self::Content(b, other, other_key)) => {
                (a, from, key) == (b, other, other_key)
            }
            _ => false,
        }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self, Self::Text(..) | Self::Items(_))
    }
}

impl Provenance {
    pub fn of(source: Source) -> Self {
        Self {
            sources: Sources::of(vec![source]),
            ..Self::default()
        }
    }

    pub fn sources(&self) -> &[Source] {
        self.sources.as_ref().map_or(&[], |sources| &sources.list)
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_none() && self.fidelity == Fidelity::Whole
    }

    pub fn is_past_limit(&self) -> bool {
        self.fidelity == Fidelity::PastLimit
    }

    /// Whether a file's content is among its sources.
    pub fn has_content(&self) -> bool {
        self.sources()
            .iter()
            .any(|source| matches!(source, Source::Content(..)))
    }

    /// Says that the value keeps no more than this of its sources.
    pub fn limit_to(&mut self, fidelity: Fidelity) {
        if self.sources.is_some() || fidelity == Fidelity::PastLimit {
            self.fidelity = self.fidelity.max(fidelity);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if !other.is_empty() {
            self.fidelity = self.fidelity.max(other.fidelity);
            self.depth = self.depth.max(other.depth);
            match (&self.sources, &other.sources) {
                (Some(own), Some(others)) if !Rc::ptr_eq(own, others) => self.extend(&others.list),
                (None, others) => self.sources.clone_from(others),
                _ => {}
            }
        }
    }

    /// Adds what `value` spells or holds itself.
    pub fn add(&mut self, value: &Value) {
        let source = match (&value.items, &value.text) {
            (Some(_), _) if value.full_depth() >= MAX_VALUE_DEPTH => {
                return self.limit_to(Fidelity::PastLimit);
            }
            (Some(items), _) if value.depth > 1 || has_much_text(items) => {
                self.depth = self.depth.max(value.full_depth());
                Source::Items(items.clone())
            }
            // A file's text is read again from the file, where it can be shown.
            _ if value.at.is_none()
                && value.provenance.has_content()
                && value.provenance.fidelity == Fidelity::Whole =>
            {
                return;
            }
            (None, Some(text)) if text.len() >= SHORTEST_SOURCE && !value.is_opaque() => {
                Source::Text(text.clone(), value.at)
            }
            _ => return,
        };
        self.extend(&[source]);
    }

    fn extend(&mut self, added: &[Source]) {
        let own = self.sources();
        let literals = own.iter().filter(|source| source.is_literal()).count();
        let has_enough = self.fidelity >= Fidelity::Rewritten && literals >= REWRITTEN_TEXTS;
        let new = added.iter().filter(|source| {
            !(has_enough && source.is_literal() || own.iter().any(|known| known.is(source)))
        });
        let new: Vec<_> = new.collect();
        match new.len() {
            0 => {}
            more if own.len() + more > MAX_SOURCES => {
                self.fidelity = self.fidelity.max(Fidelity::Altered)
            }
            _ => self.sources = Sources::of(own.iter().chain(new).cloned().collect()),
        }
    }

    /// With each source replaced, or dropped.
    fn map(&self, change: impl Fn(&Source) -> Option<Source>) -> Self {
        Self {
            sources: Sources::of(self.sources().iter().filter_map(change).collect()),
            ..self.clone()
        }
    }

    /// Notes the key that was picked from the files among its sources, or that any may be.
    pub fn pick(&mut self, key: Option<&str>) {
        let is_other =
            |source: &Source| matches!(source, Source::Content(.., own) if own.as_deref() != key);
        if self.sources().iter().any(is_other) {
            let key = key.map(Text::from);
            *self = self.map(|source| match source {
                Source::Content(path, from, _) => {
                    Some(Source::Content(path.clone(), *from, key.clone()))
                }
                other => Some(other.clone()),
            });
        }
    }

    /// That of what is read from the files which the value names.
    pub fn opened(&self) -> Self {
        if self.sources.is_none() {
            return Self::default();
        }
        let opened = self.map(|source| match source {
            Source::Names(path, from) => Some(Source::Content(path.clone(), *from, None)),
            _ => None,
        });
        Self {
            sources: opened.sources,
            ..Self::default()
        }
    }

    pub fn digest(&self, names_count: bool) -> impl Hash {
        let sources = self.sources.as_ref();
        (self.fidelity, sources.map(|it| it.digest(names_count)))
    }
}

fn has_much_text(items: &Items) -> bool {
    let lengths = items.iter().map(|(key, item)| {
        let key = key.as_ref().map_or(0, |key| key.len());
        if key >= SHORTEST_SOURCE {
            key
        } else {
            item.known().map_or(0, str::len)
        }
    });
    let mut total = 0;
    lengths.into_iter().any(|length| {
        total += length;
        total >= SHORTEST_SOURCE
    })
}
