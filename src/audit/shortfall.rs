//! What a run did not check, and the one before it did. A finding that goes for such a reason
//! was not fixed.

use std::collections::BTreeSet;

use semver::Version;

use super::stored::StoredRun;
use crate::model::Database;

/// What a run checked skills with.
pub struct Checks<'a> {
    pub engine: &'a str,
    pub details: &'a StoredRun,
    pub rules: BTreeSet<String>,
}

impl Checks<'_> {
    /// The first way in which these fall short of `earlier`, in words that follow "this run".
    pub fn shortfall(&self, earlier: &Checks) -> Option<String> {
        let (now, before) = (self.details, earlier.details);
        let advisories = earlier.databases().find_map(|old| {
            let name = &old.ecosystem;
            match self.databases().find(|new| new.ecosystem == *name) {
                None => Some(format!("had no OSV data for {name}")),
                Some(new) if new.as_of < old.as_of || new.unreadable > old.unreadable => {
                    Some(format!("had older or damaged OSV data for {name}"))
                }
                Some(_) => None,
            }
        });
        let model = (before.llm.is_some() && now.llm.is_none()).then(|| "asked no model".into());
        let rule = earlier.rules.difference(&self.rules).next();
        let is_dropped = |name: &&String| now.feeds.iter().all(|(new, _)| new != *name);
        let feed = before.feeds.iter().map(|(old, _)| old).find(is_dropped);
        let is_new = |pattern: &&String| before.excluded.iter().all(|(old, _)| old != *pattern);
        let exclusion = now.excluded.iter().map(|(new, _)| new).find(is_new);
        let releases = self.release().zip(earlier.release());
        let is_older = releases.is_some_and(|(new, old)| new.cmp_precedence(&old).is_lt());
        (is_older.then(|| "was made by an older skillvet".into()))
            .or(advisories)
            .or(model)
            .or(feed.map(|name| format!("lacked the feed {name}")))
            .or(rule.map(|id| format!("lacked the rule {id}")))
            .or(exclusion.map(|pattern| format!("began to exclude `{pattern}`")))
    }

    fn databases(&self) -> impl Iterator<Item = &Database> {
        let used = self.details.advisories.iter();
        used.flat_map(|used| &used.databases)
    }

    fn release(&self) -> Option<Version> {
        self.engine.parse().ok()
    }
}
