//! Every alternative of every rule, taken by itself.

use super::neighbours::Neighbours;
use super::{Rule, RuleSet};
use crate::model::{Behaviour, Verdict};

/// The place of a rule in its set, and of an alternative in that rule.
pub type Place = (usize, usize);

impl RuleSet {
    /// Each alternative with its rule, its line and its text.
    pub fn alternatives(&self) -> impl Iterator<Item = (Place, &Rule, usize, String)> {
        self.rules.iter().enumerate().flat_map(|(index, rule)| {
            let own = rule.alternatives.iter().enumerate();
            own.map(move |(at, it)| ((index, at), rule, it.line.unwrap_or(1), it.to_string()))
        })
    }

    /// Each alternative that holds of a behaviour, also where a stronger one would be reported.
    pub fn holding<'a>(&self, behaviours: &'a [Behaviour]) -> Vec<(Place, &'a Behaviour, Verdict)> {
        let neighbours = Neighbours::new(behaviours);
        let mut held = Vec::new();
        for behaviour in behaviours {
            for (index, places) in &self.by_action[behaviour.action as usize] {
                held.extend(places.iter().filter_map(|at| {
                    let hit = self.rules[*index].check(&[*at], behaviour, &neighbours)?;
                    Some(((*index, *at), behaviour, hit.strength().0))
                }));
            }
        }
        held
    }
}
