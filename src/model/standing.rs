//! What policy made of a report: its source, its suppressions and each package's trust tier.

use super::words::spelled_enum;

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct PolicyUse {
    /// The policy file that was obeyed, and why it could be.
    pub file: Option<(String, PolicyOrigin)>,
    pub baseline: Option<String>,
    /// Each feed's name, and how many of its entries are in force.
    pub feeds: Vec<(String, usize)>,
    pub notices: Vec<Notice>,
}

spelled_enum! {
    pub(crate) enum PolicyOrigin {
        Flag = "flag",
        Base = "base",
        TrustedProject = "trusted-project",
        User = "user",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Notice {
    pub kind: NoticeKind,
    pub message: String,
}

spelled_enum! {
    pub(crate) enum NoticeKind {
        NotApplied = "not-applied",
        Changed = "changed",
        Expired = "expired",
        Unused = "unused",
    }
}

/// Why a finding does not count.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Suppression {
    pub by: Suppressor,
    pub reason: String,
}

spelled_enum! {
    pub(crate) enum Suppressor {
        Entry = "suppress",
        Acceptance = "accept",
        Level = "level",
        TrustedHost = "trusted-host",
        Baseline = "baseline",
    }
}

spelled_enum! {
    #[derive(Default)]
    #[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
    pub(crate) enum Tier {
        #[default]
        T1 = "T1",
        T2 = "T2",
        T3 = "T3",
        T4 = "T4",
    }
}

spelled_enum! {
    /// Who vouches for a skill.
    #[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
    pub(crate) enum Provenance {
        Community = "community",
        Organisation = "organisation",
        Vendor = "vendor",
    }
}

/// A package's tier, and what it rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Trust {
    pub tier: Tier,
    pub provenance: Option<Provenance>,
    /// G1: wholly inspected, with nothing above a note.
    pub passes_analysis: bool,
    /// G2: a model read all of it and found no harm. `None` if none did.
    pub passes_semantics: Option<bool>,
    /// G3. `None` unless it was observed.
    pub sandbox: Option<super::SandboxGate>,
    /// G4: neither the analysis nor the sandbox shows it to do more than it declares.
    pub passes_permissions: bool,
}

spelled_enum! {
    /// The mildest verdict that gives exit code 1.
    #[derive(Default)]
    #[cfg_attr(feature = "cli", derive(schemars::JsonSchema, clap::ValueEnum))]
    pub(crate) enum FailOn {
        #[default]
        Block = "block",
        Review = "review",
        Never = "never",
    }
}
