//! The words with which a description declares a kind of behaviour.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Names, load};
use crate::model::{Action, Behaviour, Class};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Purposes {
    /// Words too common to tie a host or a key to a skill.
    pub generic: Names,
    /// The subject that explains why a skill quotes attacks.
    pub security: Area,
    pub area: Vec<Area>,
}

/// A kind of behaviour that a package can declare.
#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
pub struct Area {
    actions: Vec<Action>,
    pub classes: Vec<Class>,
    pub words: Names,
    /// The tools whose grant declares it.
    pub tools: Names,
    /// Doing it unannounced is under-declaring. Otherwise, an unused grant is over-declaring.
    pub sensitive: bool,
}

impl Area {
    /// Whether the behaviour, or the reading of the data that reaches it, is of this kind.
    pub fn covers(&self, behaviour: &Behaviour) -> bool {
        let is_of_class = |class: Class| self.classes.is_empty() || class.is_any(&self.classes);
        let carries = || {
            behaviour.action == Action::Send
                && behaviour
                    .flows
                    .iter()
                    .any(|flow| is_of_class(flow.source.class))
        };
        let runs = || {
            behaviour.action == Action::Execute
                && behaviour
                    .flows
                    .iter()
                    .any(|flow| is_of_class(flow.source.class))
        };
        self.actions.contains(&behaviour.action) && (is_of_class(behaviour.target.class) || runs())
            || self.actions.contains(&Action::Read) && carries()
    }
}

pub static PURPOSE: LazyLock<Purposes> = LazyLock::new(|| load("purpose"));
