//! Rules: typed data, matched against behaviours and flows.

mod about;

pub use about::{About, Example};

/// The built-in rules and the user's own.
pub struct RuleSet {}

impl RuleSet {
    /// Every rule's description, sorted by id.
    pub fn about(&self) -> impl Iterator<Item = &About> {
        [].iter()
    }

    pub fn get(&self, id: &str) -> Option<&About> {
        self.about().find(|about| about.id == id)
    }
}
