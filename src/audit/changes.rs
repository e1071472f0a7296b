//! What became of a skill between two runs.

use serde::{Deserialize, Serialize};

use super::content;
use super::stored::{StoredCapability, all, joined};
use crate::model::{Capability, Finding, Skill, Verdict, spelled_enum};
use crate::policy::compare;

spelled_enum! {
    /// In the order in which an operator wants to hear of them.
    #[derive(clap::ValueEnum)]
    pub enum Movement {
        /// Its verdict rose, or it has a new or stronger finding above a note
        Worse = "worse",
        /// It was not there
        New = "new",
        /// Its verdict fell, or a finding above a note is gone
        Fixed = "fixed",
        /// Its content or capabilities changed, for neither better nor worse
        Changed = "changed",
        /// It is gone, or now excluded
        Removed = "removed",
    }
}

#[derive(Debug, Clone)]
pub struct Changed {
    pub kind: Movement,
    pub path: String,
    pub name: String,
    pub before: Option<Verdict>,
    pub after: Option<Verdict>,
    pub gained: Vec<Capability>,
    pub lost: Vec<Capability>,
    /// The rule and message of each new or stronger finding above a note.
    pub findings: Vec<(String, String)>,
    /// How many findings above a note are gone.
    pub fixed: usize,
    /// Its bytes are the same, so rules, policy or advisories made the difference.
    pub is_same_content: bool,
}

/// The part of a change that has no column of its own. A stored type.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    gained: Vec<StoredCapability>,
    lost: Vec<StoredCapability>,
    findings: Vec<(String, String)>,
    fixed: usize,
    same_content: bool,
}

impl Changed {
    pub fn new(kind: Movement, path: &str, name: &str) -> Self {
        Self {
            kind,
            path: path.to_owned(),
            name: name.to_owned(),
            before: None,
            after: None,
            gained: Vec::new(),
            lost: Vec::new(),
            findings: Vec::new(),
            fixed: 0,
            is_same_content: false,
        }
    }

    pub fn removed(old: &Skill) -> Self {
        Self {
            before: Some(old.verdict),
            ..Self::new(Movement::Removed, &old.path, &old.name)
        }
    }

    /// `None` if nothing that matters differs. A `Fixed` one may yet have to be [`Self::unproven`].
    pub fn between(old: Option<&Skill>, new: &Skill) -> Option<Self> {
        let mut change = Self {
            before: old.map(|old| old.verdict),
            after: Some(new.verdict),
            is_same_content: old.is_some_and(|old| content::digest(old) == content::digest(new)),
            ..Self::new(Movement::New, &new.path, &new.name)
        };
        // A crash leaves no digest, and says nothing of what the skill lost.
        if !new.digest.is_empty() {
            change.compare(old, new.clone());
        }
        let Some(old) = old else {
            return Some(change);
        };
        let is_better = new.verdict < old.verdict || change.fixed > 0;
        change.kind = if new.verdict > old.verdict || !change.findings.is_empty() {
            Movement::Worse
        } else if is_better && new.complete {
            Movement::Fixed
        } else {
            Movement::Changed
        };
        let is_alike = change.is_same_content
            && new.verdict == old.verdict
            && change.gained.is_empty()
            && change.lost.is_empty();
        (change.kind != Movement::Changed || !is_alike).then_some(change)
    }

    /// For findings that may be gone only because they were not looked for.
    pub fn unproven(&mut self) {
        self.fixed = 0;
        if self.kind == Movement::Fixed {
            self.kind = Movement::Changed;
        }
    }

    fn compare(&mut self, old: Option<&Skill>, mut new: Skill) {
        // What policy set aside did not count, so it is news when it starts to.
        let counted = old.cloned().map(|mut old| {
            old.ledger.set_aside.clear();
            old
        });
        new.ledger.set_aside.clear();
        compare::against(counted.as_ref(), &mut new, Default::default());
        let news = new.findings.into_iter();
        let news = news.filter(|finding| finding.verdict() > Verdict::Pass);
        self.findings = news.map(|f: Finding| (f.rule, f.message)).collect();
        self.findings.dedup();
        if let Some(diff) = new.ledger.change {
            (self.gained, self.lost, self.fixed) = (diff.gained, diff.lost, diff.fixed);
        }
    }

    pub fn details(&self) -> Details {
        Details {
            gained: all(self.gained.clone()),
            lost: all(self.lost.clone()),
            findings: self.findings.clone(),
            fixed: self.fixed,
            same_content: self.is_same_content,
        }
    }

    pub fn with(self, details: Details) -> Self {
        Self {
            gained: all(details.gained),
            lost: all(details.lost),
            findings: details.findings,
            fixed: details.fixed,
            is_same_content: details.same_content,
            ..self
        }
    }

    /// As [`super::stored::relocate`] does for a skill.
    pub fn relocate(&mut self, folder: &str) {
        let files = self.gained.iter_mut().chain(&mut self.lost);
        for path in files.map(|c| &mut c.file).chain([&mut self.path]) {
            *path = joined(folder, path);
        }
    }
}
