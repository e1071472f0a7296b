//! The result of a scan.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::words::spelled_enum;
use super::{
    Change, Class, Comparison, Finding, LlmUse, Outcome, PolicyUse, Signals, Trust, Verdict,
};

/// Every package found under the scanned paths.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Report {
    /// The packages, sorted by path.
    pub skills: Vec<Skill>,
    /// Each exclusion pattern that the user gave.
    pub excluded: Vec<Exclusion>,
    /// What could not be read outside any package, and so may hide one.
    pub gaps: Vec<Gap>,
    /// Present when risk links were asked for.
    pub(crate) combinations: Option<super::Combinations>,
    pub(crate) policy: PolicyUse,
    /// The commit or digest of each source that is not a folder.
    pub(crate) sources: Vec<super::SourceRecord>,
    /// Present when the packages are those that hosts load.
    pub(crate) installed: Option<super::Installed>,
    /// Absent when it is not known what dependencies were checked against.
    pub(crate) advisories: Option<super::AdvisoryUse>,
    /// Present when only what changed is judged.
    pub(crate) comparison: Option<Comparison>,
    /// Present when a model was to be asked.
    pub(crate) llm: Option<LlmUse>,
}

impl Report {
    /// The worst verdict of any package.
    pub fn verdict(&self) -> Verdict {
        let verdicts = self.skills.iter().map(|skill| skill.verdict);
        verdicts.max().unwrap_or(Verdict::Pass)
    }

    /// Whether everything was inspected.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.skills.iter().all(|skill| skill.complete)
    }
}

/// One package's verdict and evidence.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skill {
    /// The package's folder, as reached from the scanned path, with `/` separators.
    /// Inside an archive it is `archive!folder`.
    pub path: String,
    /// The name that it gives itself, or else its folder's.
    pub name: String,
    /// What sort of package it is.
    pub kind: PackageKind,
    /// The worst of its findings and of the packages inside it. At least `Review` if incomplete.
    pub verdict: Verdict,
    /// The path of the nested package that decided the verdict, when one did.
    pub verdict_from: Option<String>,
    /// Whether all of its content was inspected.
    pub complete: bool,
    /// A hash of its paths and bytes.
    pub digest: String,
    /// How many files were read, archive members included.
    pub files: usize,
    /// How its promises compare with its behaviour.
    pub alignment: Alignment,
    /// What makes it under-declared.
    pub undeclared: Vec<Undeclared>,
    /// What it can do, sorted. A capability is no accusation.
    pub capabilities: Vec<Capability>,
    /// Its findings, worst first, with one for each place.
    pub findings: Vec<Finding>,
    /// Repeats left out of `findings`, past the limit for one rule in one file.
    pub repeats_omitted: usize,
    /// Why it is incomplete.
    pub gaps: Vec<Gap>,
    pub(crate) ledger: Ledger,
}

impl Skill {
    /// The digest of one of its files, named as [`Skill::entry`] names it.
    pub(crate) fn digest_of(&self, file: &str) -> Option<&str> {
        self.ledger.files.get(file)?.digest.as_deref()
    }

    /// Its capabilities, and then what it only seems to mention.
    pub(crate) fn possibilities(&self) -> impl Iterator<Item = &Capability> {
        self.capabilities.iter().chain(&self.ledger.mentioned)
    }

    /// Its own digest, provided that every byte of it went into that.
    pub(crate) fn whole_digest(&self) -> Option<&str> {
        let is_whole = self.ledger.files.values().all(|file| file.digest.is_some());
        (is_whole && !self.digest.is_empty()).then_some(&self.digest)
    }

    /// The digest by which policy can accept a gap.
    pub(crate) fn digest_for(&self, gap: &Gap) -> Option<&str> {
        let entry = self.entry(&gap.file, gap.member.as_deref());
        let digest = self.digest_of(entry).or_else(|| self.whole_digest());
        digest.filter(|_| !gap.is_unjudged())
    }

    /// The name in findings of the file at `path`, which is relative to its folder.
    pub(crate) fn file_at(&self, path: &str) -> String {
        let found = self
            .ledger
            .files
            .iter()
            .find(|(_, record)| record.path == path);
        found.map_or(&self.path, |(file, _)| file).clone()
    }

    /// Brings `verdict` and `complete` in line with the findings and gaps that count.
    pub(crate) fn settle(&mut self) {
        self.findings
            .sort_by_key(|finding| std::cmp::Reverse(finding.strength()));
        self.gaps.sort();
        self.complete = self.gaps.is_empty();
        let floor = if self.complete {
            Verdict::Pass
        } else {
            Verdict::Review
        };
        self.verdict = self
            .findings
            .iter()
            .map(Finding::verdict)
            .fold(floor, Verdict::max);
    }
}

/// What policy and comparison need to know of a package, and what they made of it.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Ledger {
    /// Its folder: absolute, and free of links.
    pub location: PathBuf,
    /// The archive that it lies in, as findings name that.
    pub archive: Option<String>,
    /// Every real entry, by its name in findings and gaps, or else as `archive!entry`.
    pub files: BTreeMap<String, FileRecord>,
    /// What would be capabilities, but reads as samples and references. Policy still judges these.
    pub mentioned: Vec<Capability>,
    /// The findings that do not count: suppressed, or there before the change.
    pub set_aside: Vec<Finding>,
    /// The gaps that do not count: accepted, or there before the change.
    pub excused_gaps: Vec<Gap>,
    /// Present when it is to be compared with other packages.
    pub traits: Option<Box<super::Traits>>,
    pub facts: super::Facts,
    pub trust: Trust,
    pub change: Option<Change>,
    /// Gathered only for a comparison.
    pub watched: Vec<super::Watched>,
    /// These two are gathered only for a marketplace, feeds, or a policy that names hosts.
    pub addresses: Vec<super::UsedAddress>,
    pub checksums: Vec<super::Checksum>,
    /// Gathered only for the model stage.
    pub signals: Signals,
    pub llm: Option<Box<Outcome>>,
    /// Present when it was run in the sandbox.
    pub observation: Option<Box<super::Observation>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FileRecord {
    /// Relative to the package's folder.
    pub path: String,
    /// Absent when not all of it could be hashed.
    pub digest: Option<String>,
}

spelled_enum! {
    /// What sort of package was found.
    #[non_exhaustive]
    pub enum PackageKind {
        /// A folder with a `SKILL.md`.
        Skill = "skill",
        /// A plugin or extension: its hooks, commands, agents and servers.
        Plugin = "plugin",
        /// A project's loose agent settings, commands and hooks.
        Project = "project",
        /// The settings, commands and hooks that a host loads from the user's or the system's folder.
        Settings = "settings",
        /// What an archive holds outside its packages that could mislead an extractor.
        Archive = "archive",
    }
}

spelled_enum! {
    /// Declared against actual behaviour, in SkillProbe's classes.
    #[non_exhaustive]
    pub enum Alignment {
        /// It does what it declares.
        Match = "match",
        /// It asks for more than it uses.
        OverDeclared = "over-declared",
        /// It does more than it declares.
        UnderDeclared = "under-declared",
        /// Both.
        Mixed = "mixed",
    }
}

/// Something sensitive that a package does, of which its name, description and grants give no hint.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Undeclared {
    /// What kind of thing it is, such as "network use".
    pub kind: String,
    /// The host, path or words.
    pub target: String,
    /// The first file that does it, as in a finding.
    pub file: String,
    /// The entry, when the package lies in the archive `file`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// The line.
    pub line: usize,
}

spelled_enum! {
    /// The sections of a capability profile.
    #[non_exhaustive]
    #[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
    pub enum CapabilityKind {
        /// A destination that it sends to or fetches from.
        Network = "network",
        /// A path that it reads, writes or deletes.
        File = "file",
        /// A key or credential store that it reads.
        Secret = "secret",
        /// A program that it runs.
        Command = "command",
        /// A package that it installs.
        Dependency = "dependency",
        /// A grant, hook or server that it sets up.
        Permission = "permission",
    }
}

/// One thing that a package can do, and the first place where it does.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Capability {
    /// The profile's section.
    pub kind: CapabilityKind,
    /// The host, path, variable, program, package or grant.
    pub target: String,
    /// What is done with it, such as `send` or `read`.
    pub action: &'static str,
    /// The target's class, such as `ssh-key` or `own-service`.
    pub class: &'static str,
    /// The file, as in a finding.
    pub file: String,
    /// The entry, when the package lies in the archive `file`.
    pub member: Option<String>,
    /// The line.
    pub line: usize,
}

impl Capability {
    /// The action in policy's finding about an address that is only linked to.
    pub(crate) const LINK: &str = "link";

    /// Its target with `…` for each part that is filled in later, whatever that part is called.
    pub(crate) fn fixed_target(&self) -> String {
        if self.kind != CapabilityKind::File {
            return self.target.clone();
        }
        let mut parts = self.target.split('{');
        let mut fixed = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            fixed.push('…');
            fixed.push_str(part.split_once('}').map_or("", |(_, rest)| rest));
        }
        if self.class == Class::File.as_str()
            && (fixed.starts_with('…') || fixed == Class::File.phrase())
        {
            return "files chosen at run time".to_owned();
        }
        fixed
    }

    /// The words that go before its target, as in "sends to".
    pub(crate) fn verb(&self) -> &'static str {
        match (self.action, self.class) {
            ("grant", "hook") => "has the hook",
            ("grant", "server") => "starts the tool server",
            ("grant", "world-writable") => "lets everyone write",
            ("grant", _) => "grants",
            ("send", _) => "sends to",
            ("fetch", _) => "fetches from",
            (Self::LINK, _) => "links to",
            ("listen", _) => "listens on",
            ("redirect", _) => "redirects traffic to",
            ("read", _) => "reads",
            ("list", _) => "lists",
            ("write", _) => "writes",
            ("delete", _) => "deletes",
            ("encrypt", _) => "encrypts",
            ("persist", _) => "persists through",
            ("execute", _) => "runs",
            ("install", _) => "installs",
            _ => "uses",
        }
    }
}

/// Content that was left uninspected.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Gap {
    /// The file or folder, as in a finding.
    pub file: String,
    /// The entry inside `file`, when that is an archive.
    pub member: Option<String>,
    /// The cause, such as the limit that was reached.
    pub reason: String,
}

impl Gap {
    /// How the reason starts when the model stage failed.
    pub(crate) const UNJUDGED: &str = "not judged by the model: ";

    /// No policy accepts such a gap, and no earlier version excuses it.
    pub(crate) fn is_unjudged(&self) -> bool {
        self.reason.starts_with(Self::UNJUDGED)
    }

    /// Whether it is in the record of a run, and not in the package.
    pub(crate) fn is_unobserved(&self) -> bool {
        self.reason.starts_with(super::Observation::CUT)
    }
}

/// A pattern that the user excluded.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exclusion {
    /// The glob.
    pub pattern: String,
    /// How many files and folders it matched.
    pub matched: usize,
}
