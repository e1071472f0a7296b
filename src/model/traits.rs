//! What comparing one package with others needs to know of it. Small enough to keep for a whole
//! marketplace, already redacted, and the same wherever the package lies.

use serde::{Deserialize, Serialize};

use super::Verdict;
use super::words::spelled_enum;

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Traits {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<Port>,
    /// Its instructions.
    pub text: Sketch,
    /// The scripts that hold a finding above a note.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub code: Sketch,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub indicators: Vec<Indicator>,
    /// Its strongest findings above a note.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alarms: Vec<Alarm>,
}

impl Traits {
    /// Raised whenever stored traits could no longer be compared with fresh ones.
    pub const VERSION: u32 = 1;
}

/// The smallest hashes of a text's runs of words, in rising order: a fair sample of the text.
pub(crate) type Sketch = Vec<u32>;

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Spot {
    /// Relative to the package in `Traits`, and as reached from the scanned path in a result.
    pub file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    pub line: usize,
}

spelled_enum! {
    /// What a package can hand to another one, or take from it.
    pub(crate) enum Role {
        YieldsSecrets = "yields-secrets",
        YieldsPrivateData = "yields-private-data",
        YieldsUntrustedText = "yields-untrusted-text",
        StoresSecrets = "stores-secrets",
        StoresDownload = "stores-download",
        SendsInput = "sends-input",
        RunsInput = "runs-input",
        KeepsInput = "keeps-input",
        SendsFile = "sends-file",
        RunsFile = "runs-file",
    }
}

/// The behaviour that gives a package a role.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Port {
    pub role: Role,
    /// The file that is handed over, for the roles that have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// From 1 to 3: how strong the evidence at this end is.
    pub weight: u8,
    pub message: String,
    /// The start of the act's source. A port that an earlier release stored has none: its act
    /// was never checked, so it takes no part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    pub at: Spot,
}

spelled_enum! {
    pub(crate) enum IndicatorKind {
        Payload = "payload",
        Destination = "destination",
    }
}

/// Something that packages from one hand tend to share.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Indicator {
    pub kind: IndicatorKind,
    /// A hash of the whole value, of which `shown` may be only the start.
    pub key: u64,
    pub shown: String,
    /// The verdict of the strongest finding that it is part of.
    pub level: Verdict,
    /// It is a destination of a kind that honest skills seldom use.
    pub is_suspect: bool,
    pub at: Spot,
}

/// A finding in brief.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Alarm {
    pub rule: String,
    pub message: String,
    #[serde(flatten)]
    pub at: Spot,
}
