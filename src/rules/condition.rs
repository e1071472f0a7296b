//! An expanded condition, and whether it holds of a behaviour.

use std::sync::Arc;

use serde::Deserialize;

use super::neighbours::Neighbours;
use crate::catalog::wildcard;
use crate::model::{Action, Behaviour, Class, Confidence, Flow, Mark, Marks, Severity, Stance};

/// Holds when one of its alternatives does.
#[derive(Deserialize)]
#[serde(try_from = "toml::Spanned<super::expression::Expression>")]
pub struct Condition {
    pub(super) alternatives: Vec<Alternative>,
}

/// Holds when all of its parts do.
#[derive(Clone, Default)]
pub(super) struct Alternative {
    pub parts: Vec<Part>,
    pub severity: Option<Severity>,
    pub confidence: Option<Confidence>,
    pub message: Option<String>,
    /// Where the rule's file sets it apart from the other alternatives.
    pub line: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Part {
    pub test: Test,
    /// The name by which the rule asked for it.
    pub predicate: Option<Arc<str>>,
}

#[derive(Clone)]
pub(super) enum Test {
    Action(Vec<Action>),
    Target(Vec<Class>),
    Stance(Vec<Stance>),
    With(Marks),
    WithAny(Marks),
    Without(Marks),
    Signals(usize),
    Name(Vec<String>),
    Not(Arc<Condition>),
    Beside(Arc<Condition>),
    /// The default where no `stance` is given.
    Live,
    /// The default where `with` does not name `inferred`.
    NotInferred,
    // One and the same flow must pass all of these.
    From(Vec<Class>),
    Origin(Vec<Class>),
    Payload,
}

impl From<Test> for Part {
    fn from(test: Test) -> Self {
        let predicate = None;
        Self { test, predicate }
    }
}

impl Condition {
    pub(super) fn new(mut alternatives: Vec<Alternative>) -> Self {
        for alternative in &mut alternatives {
            alternative.parts.sort_by_key(|part| part.test.order());
        }
        Self { alternatives }
    }

    /// The flows that satisfy the first alternative that holds, or `None` when none does.
    pub fn check<'a>(
        &self,
        behaviour: &'a Behaviour,
        neighbours: &Neighbours,
    ) -> Option<Vec<&'a Flow>> {
        let mut alternatives = self.alternatives.iter();
        alternatives.find_map(|alternative| alternative.check(behaviour, neighbours))
    }
}

impl Alternative {
    /// Both at once. `inner` has the last word on the grade and the message.
    pub fn and(&self, inner: &Self) -> Self {
        Self {
            parts: [&self.parts[..], &inner.parts].concat(),
            severity: inner.severity.or(self.severity),
            confidence: inner.confidence.or(self.confidence),
            message: inner.message.as_ref().or(self.message.as_ref()).cloned(),
            line: inner.line.or(self.line),
        }
    }

    pub fn add_defaults(&mut self) {
        if !self.has(|test| matches!(test, Test::Stance(_))) {
            self.parts.push(Test::Live.into());
        }
        if !self.has(|test| matches!(test, Test::With(marks) if marks.has(Mark::Inferred))) {
            self.parts.push(Test::NotInferred.into());
        }
    }

    fn has(&self, is_it: impl Fn(&Test) -> bool) -> bool {
        self.parts.iter().any(|part| is_it(&part.test))
    }

    pub fn has_action(&self) -> bool {
        self.has(|test| matches!(test, Test::Action(_)))
    }

    pub fn has_from(&self) -> bool {
        self.has(|test| matches!(test, Test::From(_)))
    }

    /// Whether it qualifies a flow without asking for one.
    pub fn lacks_from(&self) -> bool {
        self.has(|test| matches!(test, Test::Origin(_) | Test::Payload)) && !self.has_from()
    }

    pub fn grades(&self) -> bool {
        self.severity.is_some() || self.confidence.is_some() || self.message.is_some()
    }

    pub fn concerns(&self, action: Action) -> bool {
        !self.has(|test| matches!(test, Test::Action(actions) if !actions.contains(&action)))
    }

    /// The flows that satisfy it, or `None` when it does not hold.
    pub fn check<'a>(
        &self,
        behaviour: &'a Behaviour,
        neighbours: &Neighbours,
    ) -> Option<Vec<&'a Flow>> {
        if self.has(|test| !test.holds(behaviour, neighbours)) {
            return None;
        }
        Some(self.flows(behaviour)).filter(|flows| !flows.is_empty() || !self.has_from())
    }

    /// The flows that it asks for.
    pub fn flows<'a>(&self, behaviour: &'a Behaviour) -> Vec<&'a Flow> {
        let is_wanted = |flow: &&Flow| self.has_from() && !self.has(|test| !test.admits(flow));
        behaviour.flows.iter().filter(is_wanted).collect()
    }
}

impl Test {
    /// Cheap and selective tests go first, and `from` before what qualifies it.
    fn order(&self) -> u8 {
        match self {
            Self::Action(_) => 0,
            Self::Target(_) => 1,
            Self::Signals(_) | Self::Name(_) => 3,
            Self::Not(_) | Self::Beside(_) => 4,
            Self::From(_) => 5,
            Self::Origin(_) | Self::Payload => 6,
            _ => 2,
        }
    }

    /// True for a test of flows, which [`Self::admits`] decides.
    pub fn holds(&self, behaviour: &Behaviour, neighbours: &Neighbours) -> bool {
        let (marks, target) = (behaviour.marks, &behaviour.target);
        match self {
            Self::Action(actions) => actions.contains(&behaviour.action),
            Self::Target(classes) => target.class.is_any(classes),
            Self::Stance(stances) => stances.contains(&behaviour.stance),
            Self::Live => behaviour.stance.is_live(),
            Self::NotInferred => !marks.has(Mark::Inferred),
            Self::With(all) => marks.contains(*all),
            Self::WithAny(any) => marks.intersects(*any),
            Self::Without(none) => !marks.intersects(*none),
            Self::Signals(least) => marks.signals().count() >= *least,
            Self::Name(patterns) => patterns.iter().any(|one| wildcard(one, &target.name)),
            Self::Not(inner) => inner.check(behaviour, neighbours).is_none(),
            Self::Beside(inner) => inner.alternatives.iter().any(|wanted| {
                // Each has an action, and that sorts first.
                let Some(Self::Action(actions)) = wanted.parts.first().map(|part| &part.test)
                else {
                    return false;
                };
                let around = |action: &Action| neighbours.around(behaviour, *action);
                actions.iter().flat_map(around).any(|other| {
                    !std::ptr::eq(*other, behaviour) && wanted.check(other, neighbours).is_some()
                })
            }),
            Self::From(_) | Self::Origin(_) | Self::Payload => true,
        }
    }

    /// True for a test of the behaviour, which [`Self::holds`] decides.
    pub fn admits(&self, flow: &Flow) -> bool {
        match self {
            Self::From(classes) => flow.source.class.is_any(classes),
            Self::Origin(classes) => flow.origin.is_some_and(|origin| origin.is_any(classes)),
            Self::Payload => !flow.authenticates,
            _ => true,
        }
    }
}
