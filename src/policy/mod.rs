//! What the user accepts and forbids, and what a change made new. Works on judged packages,
//! and never parses their files.

pub mod additions;
pub mod baseline;
mod call;
mod capabilities;
pub mod compare;
mod document;
mod entry;
mod error;
pub mod feed;
mod file;
mod llm;
mod locate;
pub mod pairing;
mod proposal;
mod raised;
pub mod reputation;
mod restriction;
mod ruling;
mod scope;
mod store;
mod target;
pub mod trusted;
pub mod uses;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub use error::PolicyError;
pub use locate::{Base, Request, locate};
pub use proposal::Proposal;
pub use ruling::Usage;

use crate::model::{FailOn, PolicyUse};
use crate::rules::advice::suggestion;
use crate::rules::{About, RuleSet};
use crate::support::date::{Date, today};
use baseline::Baseline;
pub use document::Document;
pub use file::PolicyFile;
use restriction::Restriction;
pub use scope::Anchors;
use store::Store;

pub const FILE_NAME: &str = "skillvet.toml";
/// What `skillvet init` writes.
pub const TEMPLATE: &str = include_str!("template.toml");

/// The rules whose findings come from policy or a model, not from a match.
static OWN_RULES: LazyLock<Vec<About>> = LazyLock::new(|| {
    [
        &capabilities::RULES[..],
        &*additions::RULES,
        &*reputation::RULES,
        &crate::llm::RULES,
    ]
    .concat()
});

/// Every rule that a finding can name.
pub fn every_rule(rules: &RuleSet) -> impl Iterator<Item = &About> {
    rules.about().chain(&*OWN_RULES)
}

/// A policy with the baseline and rules that it names. The default one changes no verdict.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    settings: PolicyFile,
    document: Document,
    restrictions: Vec<Restriction>,
    anchors: Anchors,
    /// What the paths of a new entry are relative to, even when there is no policy file yet.
    home: Anchors,
    baseline: Option<Baseline>,
    feeds: Arc<feed::Feeds>,
    /// Each extra rule file's name and text.
    rule_texts: Vec<(String, String)>,
    today: Date,
    provenance: PolicyUse,
}

impl Policy {
    /// The policy in `document`, which was read from `location`, with its extra rules.
    fn parse(document: Document, location: &Path, store: &Store) -> Result<Self, PolicyError> {
        let settings: PolicyFile = document.parse()?;
        settings.check(&document)?;
        let folder = location.parent().unwrap_or(location);
        let restrictions = settings.capability.iter();
        let restrictions = restrictions.map(|entry| Restriction::new(entry, &document));
        let mut policy = Self {
            restrictions: restrictions.collect::<Result<_, _>>()?,
            anchors: Anchors::new([folder]),
            today: today(),
            settings,
            document,
            ..Self::default()
        };
        for rules in policy.rule_folders() {
            policy.rule_texts.extend(store.rule_files(&rules)?);
        }
        Ok(policy)
    }

    fn rule_folders(&self) -> Vec<PathBuf> {
        let folders = self.settings.extra_rules.iter();
        folders.map(|folder| self.anchors.resolve(folder)).collect()
    }

    /// The baseline that the policy file names.
    pub fn baseline_path(&self) -> Option<PathBuf> {
        Some(self.anchors.resolve(self.settings.baseline.as_ref()?))
    }

    pub fn fail_on(&self) -> Option<FailOn> {
        self.settings.fail_on
    }

    /// Each feed's name, and how many of its entries are in force.
    pub fn feeds(&self) -> &[(String, usize)] {
        &self.provenance.feeds
    }

    pub fn rule_texts(&self) -> &[(String, String)] {
        &self.rule_texts
    }

    /// Equal for policies that say the same, wherever their files lie.
    pub fn identity(&self) -> String {
        let entries = self.baseline.as_ref().map(Baseline::identity);
        let text = self.document.text.replace('\r', "");
        let all = format!("{entries:?}{text}{}", self.feeds.identity());
        blake3::hash(all.as_bytes()).to_hex().to_string()
    }

    /// Whether it may set findings aside, so that none may go unlisted.
    pub fn suppresses(&self) -> bool {
        self.baseline.is_some()
            || !self.settings.suppress.is_empty()
            || !self.settings.trusted_hosts.is_empty()
    }

    /// Whether it judges links and the paths of addresses, which a scan must then gather.
    pub fn names_hosts(&self) -> bool {
        !self.feeds.is_empty() || self.restrictions.iter().any(Restriction::names_hosts)
    }

    /// Fails if it names a rule that does not exist.
    pub fn check_rules(&self, rules: &RuleSet) -> Result<(), PolicyError> {
        let known = every_rule(rules).map(|about| &*about.id);
        let known: Vec<_> = known.collect();
        let suppressed = self
            .settings
            .suppress
            .iter()
            .flat_map(|s| &s.get_ref().rule);
        let mut named = self.settings.levels.keys().chain(suppressed);
        match named.find(|id| !known.contains(&id.get_ref().as_str())) {
            Some(id) => {
                let advice = suggestion(id.get_ref(), &known)
                    .unwrap_or_else(|| "`skillvet rules` lists them".into());
                let problem = format!("no rule is named `{}`; {advice}", id.get_ref());
                Err(self.document.mistake(id.span(), problem))
            }
            None => Ok(()),
        }
    }
}

/// The JSON Schema of `skillvet.toml`.
pub fn schema() -> serde_json::Value {
    let settings = schemars::generate::SchemaSettings::draft07();
    let schema = settings
        .into_generator()
        .into_root_schema_for::<PolicyFile>();
    schema.to_value()
}
