//! What feeds and takedowns need to know of lists and addresses.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Names, load, name_parts};

/// Each field is explained in `rules/catalog/feeds.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Feeds {
    denials: Names,
    warnings: Names,
    subjects: Names,
    denial_phrases: Vec<String>,
    pub columns: Names,
    pub kind_columns: Names,
    pub wanted_columns: Names,
    pub own_names: Names,
    pub shared_hosts: Names,
    pub shared_paths: Names,
    pub aliases: BTreeMap<String, String>,
    pub shorthands: BTreeMap<String, String>,
}

pub static FEEDS: LazyLock<Feeds> = LazyLock::new(|| load("feeds"));

impl Feeds {
    /// Whether `label` names a list of things to keep away from.
    pub fn is_denial(&self, label: &str) -> bool {
        let (lower, words) = (label.to_lowercase(), name_parts(label));
        let has = |names: &Names| words.iter().any(|word| names.has(word));
        has(&self.denials)
            || has(&self.warnings) && has(&self.subjects)
            || (self.denial_phrases.iter()).any(|phrase| lower.contains(phrase))
    }
}
