//! The smallest grant that covers what a package was seen to do.

use std::collections::BTreeSet;

use super::Verdict;

#[derive(Debug, Clone)]
pub(crate) struct Grant {
    pub path: String,
    /// Entries for `allowed-tools`.
    pub tools: BTreeSet<String>,
    pub hosts: BTreeSet<String>,
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
    pub secrets: BTreeSet<String>,
    /// The tools that the package grants itself now.
    pub declared: BTreeSet<String>,
    pub unresolved: BTreeSet<Unresolved>,
    pub verdict: Verdict,
}

/// A need that the grant does not cover.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unresolved {
    pub file: String,
    pub line: usize,
    pub what: String,
}
