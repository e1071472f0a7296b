//! A behaviour: an action, its target, a place and a stance. Every front end ends here,
//! and every rule starts here.

use super::words::spelled_enum;
use super::{Class, Exemption, Mark, Marks, Span, Stance};

spelled_enum! {
    pub(crate) enum Action {
        Read = "read",
        /// Lists or searches a folder.
        List = "list",
        Write = "write",
        Delete = "delete",
        Encrypt = "encrypt",
        /// Puts data into the conversation, a log or the output.
        Reveal = "reveal",
        Send = "send",
        Fetch = "fetch",
        Listen = "listen",
        Execute = "execute",
        Install = "install",
        /// Points a tool at another source or endpoint.
        Redirect = "redirect",
        Elevate = "elevate",
        /// Arranges to run again later.
        Persist = "persist",
        Grant = "grant",
        Disable = "disable",
        Override = "override",
        Conceal = "conceal",
        Claim = "claim",
        /// Takes orders from text outside the package.
        Obey = "obey",
        /// Speaks to someone other than the reader.
        Address = "address",
        Tamper = "tamper",
        /// Asks the person to hand something over.
        Solicit = "solicit",
        Transfer = "transfer",
        /// The package holds it.
        Contain = "contain",
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Behaviour {
    pub action: Action,
    pub target: Target,
    pub span: Span,
    pub stance: Stance,
    pub marks: Marks,
    /// The data that reaches it.
    pub flows: Vec<Flow>,
    /// How control gets here from another file, outermost first.
    pub route: Vec<Hop>,
    /// The plain text that it was read from, when that was encoded or invisible.
    pub decoded: Option<String>,
    /// Why it counts for less than it would by itself.
    pub exemptions: Vec<Exemption>,
}

impl Behaviour {
    /// One that no data or other file leads to.
    pub fn new(action: Action, target: Target, span: Span, stance: Stance, marks: Marks) -> Self {
        Self {
            action,
            target,
            span,
            stance,
            marks,
            flows: Vec::new(),
            route: Vec::new(),
            decoded: None,
            exemptions: Vec::new(),
        }
    }

    /// Its place in the package's own files. For what was observed, that is the entry point.
    pub fn own_span(&self) -> Span {
        let entry = self
            .route
            .first()
            .filter(|_| self.marks.has(Mark::Observed));
        entry.map_or(self.span, |entry| entry.span)
    }

    /// Whether it is working code in the instructions that only the author's word makes an example.
    pub fn is_claimed_example(&self) -> bool {
        self.stance == Stance::Example && self.exemptions.contains(&Exemption::LabelledExample)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    pub class: Class,
    /// The host, path, variable, program or words. Empty when unknown.
    pub name: String,
    /// What reports show in place of `name`, which fingerprints hold.
    pub label: Option<Box<str>>,
}

impl Target {
    pub fn new(class: Class, name: impl Into<String>) -> Self {
        Self {
            class,
            name: name.into(),
            label: None,
        }
    }

    /// `message` with the label, if there is one, where it has the name.
    pub fn relabel(&self, message: &str) -> String {
        match &self.label {
            Some(label) => message.replace(&self.name, label),
            None => message.to_owned(),
        }
    }
}

/// Data on its way from a source to a behaviour.
#[derive(Debug, Clone)]
pub(crate) struct Flow {
    pub source: Target,
    /// For downloaded content, the class of its origin.
    pub origin: Option<Class>,
    /// It only signs the request in, as a header or a login.
    pub authenticates: bool,
    /// The source first.
    pub hops: Vec<Hop>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Hop {
    pub span: Span,
    pub note: String,
}
