//! How a package, or a finding, differs from an earlier version.

use super::words::spelled_enum;
use super::{Capability, Verdict};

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
}
