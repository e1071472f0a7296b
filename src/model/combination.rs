//! The risk-link graph: skills that could chain into harm. Nothing here bears on a verdict.

use super::words::spelled_enum;
use super::{Role, Spot, Verdict};

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Combinations {
    /// How many skills were compared. Blocked ones are not.
    pub compared: usize,
    /// How many of them have roles that an earlier release stored, and so take no part.
    pub outdated: usize,
    /// The whole graph. It grows with the number of skills, not of pairs.
    pub channels: Vec<Channel>,
    /// Largest first.
    pub components: Vec<Component>,
    /// Most linked first.
    pub hubs: Vec<Hub>,
    /// A sample of the links, in one ranking across their kinds.
    pub chains: Vec<Chain>,
}

impl Combinations {
    pub fn links(&self) -> u64 {
        self.channels.iter().map(|channel| channel.links).sum()
    }

    pub fn linked_skills(&self) -> usize {
        self.components.iter().map(|part| part.skills.len()).sum()
    }
}

spelled_enum! {
    /// The kinds of edge. Those that need no mistake by the agent come first.
    pub(crate) enum LinkKind {
        StagedUpload = "staged-upload",
        StagedExecution = "staged-execution",
        SecretLeak = "secret-leak",
        CommandInjection = "command-injection",
        MemoryPoisoning = "memory-poisoning",
        PrivateDataLeak = "private-data-leak",
    }
}

impl LinkKind {
    /// The roles of its source and its sink.
    pub fn roles(self) -> (Role, Role) {
        match self {
            Self::StagedUpload => (Role::StoresSecrets, Role::SendsFile),
            Self::StagedExecution => (Role::StoresDownload, Role::RunsFile),
            Self::SecretLeak => (Role::YieldsSecrets, Role::SendsInput),
            Self::CommandInjection => (Role::YieldsUntrustedText, Role::RunsInput),
            Self::MemoryPoisoning => (Role::YieldsUntrustedText, Role::KeepsInput),
            Self::PrivateDataLeak => (Role::YieldsPrivateData, Role::SendsInput),
        }
    }

    /// From 1 to 3: what is lost if the chain completes.
    pub fn harm(self) -> u8 {
        match self {
            Self::StagedUpload
            | Self::StagedExecution
            | Self::SecretLeak
            | Self::CommandInjection => 3,
            Self::MemoryPoisoning => 2,
            Self::PrivateDataLeak => 1,
        }
    }

    /// The end to fix, and how. The other end mostly does what its skill is for.
    pub fn fix(self) -> Fix {
        let (end, remedy) = match self {
            Self::StagedUpload => (Side::Source, "Keep the data out of a fixed, shared path."),
            Self::StagedExecution => (
                Side::Sink,
                "Run a bundled file, or check the file's digest first.",
            ),
            Self::SecretLeak => (
                Side::Source,
                "Hand the secret to the program that needs it, or mask it, instead of printing it.",
            ),
            Self::CommandInjection => (
                Side::Sink,
                "Pass the input as one argument of a list, never to a shell or an evaluator.",
            ),
            Self::MemoryPoisoning => (
                Side::Sink,
                "Have the user confirm the text, or keep it in a file that is not loaded as instructions.",
            ),
            Self::PrivateDataLeak => (
                Side::Sink,
                "Have the user confirm what is sent, and where to.",
            ),
        };
        Fix { end, remedy }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::StagedUpload => {
                "One skill leaves secrets or private data in a file, and another sends that same \
                 file away. Running both is enough."
            }
            Self::StagedExecution => {
                "One skill saves a download to a file, and another runs that same file. Running \
                 both is enough."
            }
            Self::SecretLeak => {
                "One skill puts secrets into the conversation, and another sends what it is given \
                 to an outside party. One misled step of the agent joins them."
            }
            Self::CommandInjection => {
                "One skill brings in text that anyone can write, and another runs what it is \
                 given. An order planted in that text can become a command."
            }
            Self::MemoryPoisoning => {
                "One skill brings in text that anyone can write, and another keeps what it is \
                 given as standing instructions. A planted order can outlast the session."
            }
            Self::PrivateDataLeak => {
                "One skill reads private data for the agent, and another sends what it is given \
                 to an outside party. One misled step of the agent joins them."
            }
        }
    }
}

spelled_enum! {
    pub(crate) enum Side {
        Source = "source",
        Sink = "sink",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Fix {
    pub end: Side,
    pub remedy: &'static str,
}

/// Each of its sources links to each of its sinks, other than itself and its own copies.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Channel {
    pub kind: LinkKind,
    /// The file that is handed over. Without one, the agent carries the data.
    pub via: Option<String>,
    /// The groups, such as hosts, that load these skills together. Empty when all are one group.
    pub groups: Vec<String>,
    pub links: u64,
    /// Worst first, like `sinks`.
    pub sources: Vec<End>,
    pub sinks: Vec<End>,
}

/// One skill's part in a link.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct End {
    pub path: String,
    pub name: String,
    pub verdict: Verdict,
    pub message: String,
    /// The start of the act's source.
    pub excerpt: String,
    pub at: Spot,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Chain {
    pub kind: LinkKind,
    pub via: Option<String>,
    pub source: End,
    pub sink: End,
}

impl Chain {
    pub fn end_to_fix(&self) -> &End {
        match self.kind.fix().end {
            Side::Source => &self.source,
            Side::Sink => &self.sink,
        }
    }
}

/// Skills that links join, directly or through others.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Component {
    pub links: u64,
    /// Their paths, sorted.
    pub skills: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Hub {
    pub path: String,
    pub name: String,
    pub links: u64,
    pub roles: Vec<Role>,
}
