//! The words with which a description declares a kind of behaviour.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Names, load};
use crate::model::{Action, Behaviour, Class, Target};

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
    /// How a report names it, if it is sensitive.
    pub name: String,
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
        self.subject(behaviour).is_some()
    }

    /// What makes it so: its target, or else the data that it sends or runs.
    pub fn subject<'a>(&self, behaviour: &'a Behaviour) -> Option<&'a Target> {
        let fits = |target: &&Target| self.classes.is_empty() || target.class.is_any(&self.classes);
        let is_of_action = self.actions.contains(&behaviour.action);
        let takes_data = match behaviour.action {
            Action::Send => self.actions.contains(&Action::Read),
            Action::Execute => is_of_action,
            _ => false,
        };
        let sources = behaviour.flows.iter().filter(|_| takes_data);
        let own = is_of_action.then_some(&behaviour.target).into_iter();
        own.chain(sources.map(|flow| &flow.source)).find(fits)
    }
}

pub static PURPOSE: LazyLock<Purposes> = LazyLock::new(|| load("purpose"));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sensitive_area_has_a_name() {
        for area in PURPOSE.area.iter().filter(|area| area.sensitive) {
            assert!(!area.name.is_empty(), "{:?}", area.actions);
        }
    }
}
