//! One renderer per format. Renderers decide nothing.
//!
//! Every string that came from a package passes through [`escape`] on its way out.

pub mod agent;
pub mod audit;
pub mod escape;
pub mod github;
pub mod gitlab;
pub mod grant;
pub mod html;
pub mod inspection;
pub mod json;
mod layout;
pub mod markdown;
mod palette;
pub mod preview;
pub mod reference;
#[cfg(test)]
mod samples;
pub mod sarif;
mod summary;
#[cfg(test)]
mod tests;
pub mod text;
pub mod words;

use std::collections::BTreeMap;

pub use palette::Palette;
pub use summary::Summary;

use crate::model::Finding;
use crate::rules::About;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The rules' descriptions by id. A finding whose rule is missing is shown without one.
pub struct RuleIndex<'a>(BTreeMap<&'a str, &'a About>);

impl<'a> RuleIndex<'a> {
    pub fn new(rules: impl IntoIterator<Item = &'a About>) -> Self {
        let by_id = rules.into_iter().map(|about| (about.id.as_str(), about));
        Self(by_id.collect())
    }

    pub fn get(&self, id: &str) -> Option<&'a About> {
        self.0.get(id).copied()
    }

    /// The rules behind `findings`, once each and sorted by id.
    fn behind<'f>(&self, findings: impl Iterator<Item = &'f Finding>) -> Vec<&'a About> {
        let fired = Self::new(findings.filter_map(|finding| self.get(&finding.rule)));
        fired.0.into_values().collect()
    }
}
