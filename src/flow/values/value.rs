//! What is known of a value: its text, what it names, and where its data came from.

use std::rc::Rc;

use super::digest::List;
use super::provenance::{Fidelity, Provenance};
use super::taint::{Carrying, Taint, Trail};
use super::taints::Taints;
use crate::budget;
use crate::catalog::keys;
use crate::lang::form::{Function, Text};
use crate::model::{Class, Flow, MAX_FOLDED_BYTES, MAX_LIST_ITEMS, MAX_VALUE_DEPTH, Span};
use crate::package::Language;

/// Larger maps are tables, of which one that may be another is kept only as a source.
const RECORD_FIELDS: usize = 16;

/// What a text takes beside its own bytes.
const TEXT_BYTES: usize = 24;

pub type ScopeId = usize;

pub type Items = Vec<(Option<Text>, Value)>;

#[derive(Debug, Clone, Default)]
pub struct Value {
    /// Its text. An unknown part is a hole, written `${__name}`.
    pub text: Option<Text>,
    /// Where the text was written.
    pub at: Option<Span>,
    pub number: Option<i64>,
    /// The library name that it stands for, such as `requests.post`.
    pub symbol: Option<Text>,
    pub items: Option<Rc<List>>,
    pub object: Option<Rc<Object>>,
    pub taints: Taints,
    pub provenance: Provenance,
    /// A word in its text was put together from literal pieces.
    pub spliced: bool,
    /// How deeply its items nest. Walking and freeing them both recurse.
    pub depth: u8,
}

#[derive(Debug)]
pub enum Object {
    Function(Closure),
    /// A module, a class or any of its instances.
    Scope(ScopeId),
    /// An open connection to the destination in the value.
    Connection(Value),
    /// A file opened for writing, at the path in the value.
    File(Value),
}

#[derive(Debug, Clone)]
pub struct Closure {
    pub function: Rc<Function>,
    pub scope: ScopeId,
    pub language: Language,
}

/// Text as a report shows it, with `{name}` for each hole.
pub fn shown(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(200)];
    text.replace("${__}", "…").replace("${__", "{")
}

impl Value {
    pub fn text(text: impl Into<Text>) -> Self {
        let text = text.into();
        match text.len() <= MAX_FOLDED_BYTES {
            true => Self {
                text: Some(text),
                ..Self::default()
            },
            false => Self::default().limited_to(Fidelity::PastLimit),
        }
    }

    pub fn number(number: i64) -> Self {
        Self {
            number: Some(number),
            ..Self::text(number.to_string())
        }
    }

    pub fn symbol(name: impl Into<Text>) -> Self {
        Self {
            symbol: Some(name.into()),
            ..Self::default()
        }
    }

    pub fn object(object: Object) -> Self {
        let object = match object {
            Object::File(path) => Object::File(path.shallow()),
            Object::Connection(peer) => Object::Connection(peer.shallow()),
            other => other,
        };
        Self {
            object: Some(Rc::new(object)),
            ..Self::default()
        }
    }

    /// A source of data.
    pub fn source(class: Class, name: &str, span: Span, verb: &str) -> Self {
        Self {
            taints: Taints::from(Taint::new(
                Carrying::Data,
                class,
                name,
                span,
                &format!("{verb} {}", class.phrase()),
            )),
            ..Self::default()
        }
    }

    pub fn collection(mut items: Items) -> Self {
        items.shrink_to_fit();
        let mut whole = Self::union(items.iter().map(|(_, item)| item));
        for (_, item) in &mut items {
            if item.full_depth() >= MAX_VALUE_DEPTH {
                *item = std::mem::take(item).shallow();
            }
            whole.depth = whole.depth.max(item.full_depth() + 1);
        }
        Self {
            items: Some(Rc::new(List::new(items))),
            ..whole
        }
    }

    /// Adds an item, but not its taints.
    pub fn push(&mut self, key: Option<Text>, item: Self) {
        let item = item.shallow();
        self.depth = self.depth.max(item.full_depth() + 1);
        let list = self.items.get_or_insert_default();
        budget::read(list.len());
        match Rc::get_mut(list) {
            Some(own) => own.edit().push((key, item)),
            // A copy has no room for one more, and would be moved again.
            None => {
                *list = Rc::new(List::new(
                    list.iter().cloned().chain([(key, item)]).collect(),
                ))
            }
        }
    }

    pub fn full_depth(&self) -> u8 {
        let own = self.depth.max(self.provenance.depth);
        match self.object.as_deref() {
            Some(Object::File(inner) | Object::Connection(inner)) => {
                own.max(inner.full_depth() + 1)
            }
            _ => own,
        }
    }

    /// Without what it holds, if that nests too deeply to be put inside another value.
    fn shallow(mut self) -> Self {
        if self.full_depth() >= MAX_VALUE_DEPTH {
            (self.items, self.object, self.depth) = (None, None, 0);
            self.provenance = Provenance::default();
            self.provenance.limit_to(Fidelity::PastLimit);
        }
        self
    }

    /// How much there is to look through, in bytes of text or what takes as long.
    pub fn bulk(&self) -> usize {
        let items = self.items.as_ref().map_or(0, |items| items.len());
        self.text.as_ref().map_or(0, |text| text.len()) + 8 * items + 32 * self.taints.len()
    }

    /// About the memory that nothing else holds, and so was just filled.
    pub fn unshared_bytes(&self) -> usize {
        let unshared = |text: &Text| {
            if Rc::strong_count(text) == 1 {
                TEXT_BYTES + text.len()
            } else {
                0
            }
        };
        let texts = |value: &Self| {
            let blobs = value.carried(Carrying::Blob).map(|blob| &blob.name);
            value.text.iter().chain(blobs).map(unshared).sum::<usize>()
        };
        let item = |item: &Self| size_of::<Self>() + size_of_val(&*item.taints) + texts(item);
        match &self.items {
            Some(items) if Rc::strong_count(items) == 1 => {
                texts(self) + self.elements().map(item).sum::<usize>()
            }
            _ => texts(self),
        }
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::collection(items.into_iter().map(|item| (None, item)).collect())
    }

    /// An unknown function of `parts`.
    pub fn blend<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.absorb(part);
            whole.provenance.add(part);
            whole.provenance.limit_to(Fidelity::Rewritten);
        }
        whole.partial()
    }

    /// What `parts` carry, for a value that goes on to spell or hold them itself.
    pub fn union<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut whole = Self::default();
        parts.into_iter().for_each(|part| whole.absorb(part));
        whole
    }

    /// The same data, with its text no longer known.
    pub fn unspelled(&self) -> Self {
        let mut same = Self::default().tainted_by(self);
        same.provenance.add(self);
        same
    }

    /// Some line, field or item of it.
    pub fn part(&self) -> Self {
        self.unspelled().limited_to(Fidelity::Part).excerpted()
    }

    /// Notes that it is no longer all of the files that it came from.
    pub fn excerpted(mut self) -> Self {
        self.taints.change(
            |taint| taint.is_whole_file,
            |taint| taint.is_whole_file = false,
        );
        self.partial()
    }

    pub fn limited_to(mut self, fidelity: Fidelity) -> Self {
        self.provenance.limit_to(fidelity);
        self
    }

    /// It keeps its text, though something changed that in a way which is not followed.
    pub fn altered(mut self) -> Self {
        self.provenance = self.unspelled().provenance;
        self.limited_to(Fidelity::Altered)
    }

    pub fn tainted_by(mut self, other: &Self) -> Self {
        self.absorb(other);
        self
    }

    pub fn absorb(&mut self, other: &Self) {
        self.taints.merge(&other.taints);
        self.provenance.merge(&other.provenance);
    }

    pub fn add(&mut self, taint: Taint) {
        self.taints.add(&taint);
    }

    /// Either value: the better known one, with the taints of both.
    pub fn or(self, other: Self) -> Self {
        let knowledge = |value: &Self| match () {
            // Downloaded text must stay unknown, whatever default it is joined with.
            () if value.holds(Class::Remote) && value.is_opaque() && value.items.is_none() => 3,
            () if value.object.is_some()
                || value.items.as_ref().is_some_and(|items| !items.is_empty()) =>
            {
                3
            }
            () if value
                .text
                .as_ref()
                .is_some_and(|text| !text.is_empty() && !text.starts_with("${")) =>
            {
                2
            }
            () => usize::from(
                value.text.as_ref().is_some_and(|text| !text.is_empty()) || value.symbol.is_some(),
            ),
        };
        let (kept, dropped) = match knowledge(&other) > knowledge(&self) {
            true => (other, self),
            false => (self, other),
        };
        let mut either = kept.tainted_by(&dropped);
        if !either.extends(&dropped) {
            either.provenance.add(&dropped);
        }
        if either.is_record() && dropped.is_record() && !either.extends(&dropped) {
            either.merge_fields(&dropped);
        }
        if dropped.provenance.fidelity == Fidelity::Rewritten
            && dropped.text.is_none()
            && dropped.items.is_none()
        {
            either.provenance.limit_to(Fidelity::Altered);
        }
        either
    }

    fn is_record(&self) -> bool {
        let is_small = |items: &Items| items.len() <= RECORD_FIELDS;
        let items = self.items.as_deref().filter(|items| is_small(items));
        items.is_some_and(|items| items.iter().any(|(key, _)| key.is_some()))
    }

    /// Each plain field may be that of `other` instead.
    fn merge_fields(&mut self, other: &Self) {
        let fields = other.items.iter().flat_map(|items| items.iter());
        for (key, value) in fields.filter(|(key, value)| key.is_some() && value.full_depth() == 0) {
            let items = Rc::make_mut(self.items.get_or_insert_default()).edit();
            match items.iter_mut().rfind(|(own, _)| own == key) {
                Some((_, own)) => *own = std::mem::take(own).or(value.clone()),
                None => items.push((key.clone(), value.clone())),
            }
        }
    }

    /// Whether it starts with all of `earlier`, as after `+=` or `append`.
    fn extends(&self, earlier: &Self) -> bool {
        match (&self.items, &earlier.items) {
            (Some(own), Some(others)) => {
                Rc::ptr_eq(own, others)
                    || own.len() >= others.len()
                        && own
                            .iter()
                            .zip(others.iter())
                            .all(|(a, b)| a.0 == b.0 && a.1.text == b.1.text)
            }
            (None, None) => self.spelled().starts_with(earlier.spelled()),
            _ => false,
        }
    }

    /// Its text, when no part of it is unknown.
    pub fn known(&self) -> Option<&str> {
        self.text.as_deref().filter(|text| !text.contains("${__"))
    }

    pub fn spelled(&self) -> &str {
        self.text.as_deref().unwrap_or("${__}")
    }

    /// Whether a library made it, rather than being the library.
    pub fn is_instance(&self) -> bool {
        self.symbol.as_deref().is_some_and(|it| it.ends_with(')'))
    }

    /// Whether nothing of its text is known.
    pub fn is_opaque(&self) -> bool {
        let mut rest = self.spelled().trim_start();
        while rest.starts_with("${") || rest.starts_with('}') {
            rest = rest
                .split_once('}')
                .map_or("", |(_, after)| after.trim_start());
        }
        rest.is_empty()
    }

    /// Whether its text is known only because an encoding was undone.
    pub fn is_unveiled(&self) -> bool {
        let is_shown = |taint: &Taint| {
            taint.class == Class::Decoded
                && !taint.name.is_empty()
                && self.spelled().contains(&*taint.name)
        };
        self.carried(Carrying::Data).any(is_shown)
    }

    /// The same data under other text.
    pub fn retold(&self, text: impl Into<Text>) -> Self {
        let mut retold = Self {
            at: self.at,
            spliced: self.spliced,
            taints: self.taints.clone(),
            ..Self::text(text)
        };
        retold.provenance.merge(&self.provenance);
        retold
    }

    pub fn elements(&self) -> impl Iterator<Item = &Value> {
        self.items
            .iter()
            .flat_map(|items| items.iter().map(|(_, item)| item))
    }

    pub fn element(&self, index: usize) -> Option<&Value> {
        Some(&self.items.as_deref()?.get(index)?.1)
    }

    /// A list's items, or else the value itself.
    pub fn spread(&self) -> Vec<Value> {
        Self::spread_all([self])
    }

    /// Each of `values` spread. Lists may hold each other many times over, so there is a limit.
    pub fn spread_all<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<Value> {
        fn gather(value: &Value, all: &mut Vec<Value>) -> bool {
            match value.items.as_deref() {
                Some(items) if !items.is_empty() && items.iter().all(|(key, _)| key.is_none()) => {
                    value.elements().all(|item| gather(item, all))
                }
                _ if all.len() >= MAX_LIST_ITEMS => false,
                _ => {
                    all.push(value.clone());
                    true
                }
            }
        }
        let mut all = Vec::new();
        for value in values {
            if !gather(value, &mut all) {
                all.push(value.rest());
            }
        }
        if all.len() > 1 {
            budget::hold(size_of_val(&*all));
        }
        all
    }

    /// Stands for what a limit left out of it.
    pub fn rest(&self) -> Self {
        Self::blend([self]).limited_to(Fidelity::PastLimit)
    }

    pub fn entry(&self, key: &str) -> Option<&Value> {
        let mut items = self.items.as_deref()?.iter().rev();
        items
            .find(|(name, _)| {
                name.as_deref()
                    .is_some_and(|name| name.eq_ignore_ascii_case(key))
            })
            .map(|(_, item)| item)
    }

    pub fn carried(&self, carrying: Carrying) -> impl Iterator<Item = &Taint> {
        self.taints
            .iter()
            .filter(move |taint| taint.carrying == carrying)
    }

    pub fn holds(&self, class: Class) -> bool {
        self.carried(Carrying::Data)
            .any(|taint| taint.class.is(class))
    }

    pub fn flows(&self) -> Vec<Flow> {
        self.carried(Carrying::Data).map(Taint::flow).collect()
    }

    /// Records a step on the way of its data.
    pub fn through(mut self, span: Span, note: impl Fn() -> String) -> Self {
        let mut text: Option<Text> = None;
        let is_traced = |taint: &Taint| {
            taint.carrying == Carrying::Data
                && taint.class != Class::Input
                && taint.trail.takes(span)
        };
        self.taints.change(is_traced, |taint| {
            let note = text.get_or_insert_with(|| note().into()).clone();
            taint.trail = Trail::after(Some(&taint.trail), span, note);
        });
        self
    }

    /// One setting picked out of a file of secrets is a key, no longer the whole file.
    pub fn narrowed(mut self, name: &str) -> Self {
        let of_settings = |class| {
            matches!(
                class,
                Class::EnvFile | Class::AgentSettings | Class::AgentMemory | Class::Environment
            )
        };
        let applies = |taint: &Taint| taint.carrying == Carrying::Data && of_settings(taint.class);
        self.taints.change(applies, |taint| {
            let named = keys::class(name).filter(|class| class.is(Class::Secret));
            taint.class = named.unwrap_or(Class::ApiKey);
            taint.name = if named.is_some() {
                name.into()
            } else {
                taint.name.clone()
            };
        });
        match !self.taints.is_empty() && keys::names_one_secret(name) {
            true => self.secret_field(),
            false => self.partial(),
        }
    }
}
