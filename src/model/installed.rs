//! What is installed where. Skills are named by their index in the report. Nothing here bears on a verdict.

use std::collections::BTreeMap;

use super::words::spelled_enum;

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Installed {
    /// Each of the main hosts, even one that loads nothing, and each other that loads something.
    pub hosts: Vec<Loader>,
    /// The packages that were named beside `--installed`, and are weighed as if they were.
    pub candidates: Vec<usize>,
    pub shadows: Vec<Shadow>,
    /// Absent until something is approved.
    pub approvals: Option<Approvals>,
    /// Folders and links that were passed over, and why.
    pub notices: Vec<String>,
}

impl Installed {
    /// `None` for a candidate, and when there was no record to compare with.
    pub fn approval(&self, skill: usize) -> Option<Approval> {
        *self.approvals.as_ref()?.states.get(skill)?
    }
}

/// One host, and what it loads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Loader {
    pub id: &'static str,
    pub name: &'static str,
    pub placements: Vec<Placement>,
}

impl Loader {
    /// Each skill once, in the report's order.
    pub fn skills(&self) -> Vec<usize> {
        let mut skills: Vec<_> = self.placements.iter().map(|placed| placed.skill).collect();
        skills.sort_unstable();
        skills.dedup();
        skills
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Placement {
    pub skill: usize,
    /// Where the host finds it, which may be a link.
    pub path: String,
    pub scope: Scope,
    /// The absolute path without a plugin's version: what an update leaves the same.
    pub slot: String,
    pub is_in_plugin: bool,
}

spelled_enum! {
    pub(crate) enum Scope {
        User = "user",
        Project = "project",
    }
}

/// Skills that answer to one name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Shadow {
    pub name: String,
    pub skills: Vec<usize>,
    /// They are copies, so it does not matter which is used.
    pub is_identical: bool,
    /// Each host that loads them all, and the one that it uses where that is documented.
    pub hosts: Vec<(usize, Option<usize>)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Approvals {
    pub file: String,
    /// For each skill of the report. A candidate has none.
    pub states: Vec<Option<Approval>>,
    /// The files that differ in each changed skill, or `None` where its approval lists no files.
    pub edits: BTreeMap<usize, Option<Vec<Edit>>>,
    /// The paths of approved packages that are gone.
    pub removed: Vec<String>,
    /// How many this run recorded, if it was asked to.
    pub recorded: Option<usize>,
}

/// A file that is not as it was approved.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Edit {
    /// `added`, `modified`, `deleted` or `unreadable`.
    pub kind: &'static str,
    /// Relative to the package's folder.
    pub file: String,
}

spelled_enum! {
    pub(crate) enum Approval {
        Unchanged = "unchanged",
        Changed = "changed",
        Unapproved = "unapproved",
    }
}
