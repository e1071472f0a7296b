//! Where a value's data came from, and the steps that it took.

use std::hash::Hash;
use std::rc::Rc;

use super::directness::Directness;
use super::value::shown;
use crate::lang::form::Text;
use crate::model::{Class, Flow, Hop, Span, Target};

/// Further steps are not shown, but the data is still followed.
const MAX_HOPS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Carrying {
    /// The data itself.
    Data,
    /// Only the path of such data.
    Path,
    /// An address, which the taint's name spells.
    Address,
    /// An encoded literal, whose plain text is the taint's name.
    Blob,
}

#[derive(Debug, Clone)]
pub struct Taint {
    pub carrying: Carrying,
    pub class: Class,
    pub name: Text,
    /// For downloaded data and for an address, the class of its host.
    pub origin: Option<Class>,
    /// It is all of a file, with nothing picked out.
    pub is_whole_file: bool,
    pub directness: Directness,
    pub trail: Rc<Trail>,
}

#[derive(Debug)]
pub struct Trail {
    span: Span,
    note: Text,
    before: Option<Rc<Trail>>,
    length: usize,
}

impl Trail {
    pub fn after(before: Option<&Rc<Self>>, span: Span, note: Text) -> Rc<Self> {
        match before {
            Some(before) if !before.takes(span) => before.clone(),
            _ => Rc::new(Self {
                span,
                note,
                before: before.cloned(),
                length: before.map_or(1, |before| before.length + 1),
            }),
        }
    }

    /// Whether a step at `span` would be shown.
    pub fn takes(&self, span: Span) -> bool {
        self.length < MAX_HOPS && !self.span.overlaps(span)
    }

    /// Where the data was read or fetched.
    pub fn start(&self) -> Span {
        self.before.as_ref().map_or(self.span, |it| it.start())
    }

    pub fn hops(&self) -> Vec<Hop> {
        let back = std::iter::successors(Some(self), |trail| trail.before.as_deref());
        let mut hops: Vec<_> = back
            .map(|trail| Hop {
                span: trail.span,
                note: trail.note.to_string(),
            })
            .collect();
        hops.reverse();
        hops
    }
}

impl Taint {
    pub fn new(carrying: Carrying, class: Class, name: &str, span: Span, note: &str) -> Self {
        Self {
            carrying,
            class,
            name: name.into(),
            origin: None,
            is_whole_file: false,
            directness: match class {
                Class::Workspace => Directness::Assumed,
                _ => Directness::Direct,
            },
            trail: Trail::after(None, span, note.into()),
        }
    }

    pub fn flow(&self) -> Flow {
        Flow {
            source: Target::new(self.class, shown(&self.name)),
            origin: self.origin,
            authenticates: false,
            hops: self.trail.hops(),
        }
    }
}
