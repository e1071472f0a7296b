//! How a package, or a finding, differs from an earlier version.

use std::collections::BTreeSet;

use super::words::spelled_enum;
use super::{Capability, Class, Finding, Verdict};

/// What a report was compared with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Comparison {
    /// The revision or older version, as the user named it.
    pub base: String,
    /// The commit that it was read from, if any.
    pub commit: Option<String>,
    /// The paths of the packages that are gone.
    pub removed: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Change {
    pub kind: ChangeKind,
    pub previous_path: Option<String>,
    /// The verdict if old findings counted too.
    pub whole_verdict: Verdict,
    pub gained: Vec<Capability>,
    pub lost: Vec<Capability>,
    /// How many findings above a note are gone.
    pub fixed: usize,
}

spelled_enum! {
    pub(crate) enum ChangeKind {
        Added = "added",
        Modified = "modified",
        Renamed = "renamed",
    }
}

spelled_enum! {
    pub(crate) enum Novelty {
        New = "new",
        /// It was there, but is now stronger or more exposed.
        Worse = "worse",
        Existing = "existing",
    }
}

spelled_enum! {
    /// How near a behaviour is to happening.
    #[derive(Default)]
    pub(crate) enum Exposure {
        /// Described, quoted or inert.
        #[default]
        Mentioned = "mentioned",
        /// In a script that nothing else runs or loads.
        Dormant = "dormant",
        /// In a script that only a README tells people to run.
        Documented = "documented",
        Reached = "reached",
        Automatic = "automatic",
    }
}

/// What a finding is about, apart from where it stands.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Identity {
    /// Equal for the same evidence in any file, on any line, however it is laid out.
    pub evidence: [u8; 32],
    pub exposure: Exposure,
    /// The files that its data passes through, as in a location.
    pub files: Vec<String>,
    /// The hosts that, if all were trusted, would excuse it. Empty when no trust would.
    pub hosts: Vec<String>,
    /// It is about content that cannot be understood, such as a compiled program.
    pub is_opaque: bool,
    /// The other hosts that its requests contact, such as a proxy, divided by spaces. Absent when it
    /// has no remote party. Stored fingerprints leave these out, so they are compared by themselves.
    pub via: Option<String>,
    /// Nothing that a host loads can reach it.
    pub is_apart: bool,
    /// Present when its rule is reported once a package.
    pub share: Option<Box<super::Share>>,
}

impl Identity {
    pub fn detours(&self) -> impl Iterator<Item = &str> {
        self.via.iter().flat_map(|hosts| hosts.split_whitespace())
    }

    /// `known` is spelled as `via` is.
    pub fn goes_only_via(&self, known: Option<&str>) -> bool {
        let known = BTreeSet::from_iter(known.unwrap_or_default().split_whitespace());
        self.detours().all(|host| known.contains(host))
    }
}

/// Something that a package does which counts only when a change brings it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Watched {
    pub subject: Subject,
    /// What to report. The message names the subject, and does not yet say what became of it.
    pub finding: Finding,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Subject {
    /// A hook, a server or another setting, which its finding's evidence identifies.
    Setting {
        /// What tells it from the others of its kind, however it is set.
        name: String,
        /// It may be added freely, though not altered.
        is_free: bool,
    },
    /// A setting that holds the agent back.
    Restriction,
    /// A setting that holds back only what its own file defines, and may go with that file.
    Limit {
        file: String,
    },
    Grant {
        /// As in `Bash(git diff *)`.
        rule: String,
        /// The file, relative to the package.
        file: String,
        /// It counts in a new package too.
        is_broad: bool,
    },
    Destination(Destination),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Destination {
    /// Empty when it is chosen at run time.
    pub host: String,
    pub class: Class,
    /// The name of a secret that goes there.
    pub secret: Option<String>,
    /// The secret is taken to be that host's own, by their names.
    pub is_own_key: bool,
    /// The catalogue knows the host as the one that issues the secret.
    pub is_issuer: bool,
    /// A setting names the host, and no request was followed to it.
    pub is_inferred: bool,
    /// Present when it is only text that presents the host as the place for requests.
    pub described: Option<Described>,
}

/// Where the secret is named, for an address that text describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Described {
    WithSecret,
    Apart,
}
