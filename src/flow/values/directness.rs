//! Whether a value is the caller's input or a secret itself, or only depends on it.
//!
//! Only [chains](crate::graph) ask. Nothing here decides what is followed, so a function's
//! remembered result is reused whatever the directness of its arguments.

use super::taint::{Carrying, Taint};
use super::value::Value;
use crate::model::{Class, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Directness {
    /// Nothing shows it: the parameter of a function that nobody calls, or a file that the script chose.
    Assumed,
    /// It was computed from the source, escaped, or put between quotes.
    Indirect,
    /// It is a line, a field or a slice of the source.
    Partial,
    Direct,
}

impl Value {
    /// Input that may be there, though no argument or stream is seen to supply it.
    pub fn assumed_input(span: Span) -> Self {
        Self::source(Class::Input, "", span, "takes").at_most(Directness::Assumed, |_| true)
    }

    /// The result of a function or program that was given it.
    pub fn computed(self) -> Self {
        self.at_most(Directness::Indirect, |_| true)
    }

    /// Some part of it. A part of a secret is seldom the secret, but the caller picks every part of an input.
    pub fn partial(self) -> Self {
        self.at_most(Directness::Partial, |taint| taint.class != Class::Input)
    }

    /// The same text as a string in other code, where input is an argument and a secret is still legible.
    pub fn quoted(self) -> Self {
        self.at_most(Directness::Indirect, |taint| taint.class == Class::Input)
    }

    fn at_most(mut self, limit: Directness, applies: impl Fn(&Taint) -> bool) -> Self {
        let is_above = |taint: &Taint| taint.directness > limit && applies(taint);
        self.taints
            .change(is_above, |taint| taint.directness = limit);
        self
    }

    /// A field whose name says that it is the secret.
    pub fn secret_field(mut self) -> Self {
        let is_secret = |taint: &Taint| taint.class.is(Class::Secret);
        self.taints
            .change(is_secret, |taint| taint.directness = Directness::Direct);
        self
    }

    pub fn directness(&self, class: Class) -> Directness {
        let data = self.carried(Carrying::Data);
        let own = data.filter(|taint| taint.class.is(class));
        let all = own.map(|taint| taint.directness);
        all.max().unwrap_or(Directness::Assumed)
    }

    /// Whether it holds the caller's input as it came.
    pub fn has_raw_input(&self) -> bool {
        self.directness(Class::Input) == Directness::Direct
    }

    /// Whether it is one input and nothing else: no base, default or setting goes into it.
    pub fn is_raw_input(&self) -> bool {
        self.has_raw_input()
            && self.is_opaque()
            && self.spelled().matches("${").count() == 1
            && self.taints.iter().all(|taint| taint.class == Class::Input)
    }

    /// Whether it holds the caller's input in any encoding, or a file that the caller names.
    pub fn is_supplied(&self) -> bool {
        [Class::Input, Class::Workspace]
            .into_iter()
            .any(|class| self.directness(class) > Directness::Assumed)
    }
}

impl Taint {
    /// Whether printing it shows what was read. A page is still its author's after a parser.
    pub fn is_legible(&self) -> bool {
        match self.class {
            class if class.is(Class::Secret) => self.directness == Directness::Direct,
            class if class.is(Class::Private) => self.directness >= Directness::Partial,
            _ => true,
        }
    }
}

/// The quote that is open after `text`, given the one that was open before it.
pub fn open_quote(mut open: Option<u8>, text: &str) -> Option<u8> {
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, open) {
            (b'\\', _) => drop(bytes.next()),
            (b'"' | b'\'', None) => open = Some(byte),
            (_, Some(quote)) if quote == byte => open = None,
            _ => {}
        }
    }
    open
}
