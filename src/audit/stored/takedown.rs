//! What is kept of a skill that was taken down.

use serde::{Deserialize, Serialize};

use crate::model::{Sketch, Traits, Verdict};

#[derive(Debug, Clone)]
pub struct Takedown {
    /// From the mirror's folder.
    pub path: String,
    /// The content that the decision was about, nested packages included.
    pub digest: String,
    pub name: String,
    pub publisher: Option<String>,
    pub verdict: Verdict,
    pub reason: String,
    /// Seconds since 1970.
    pub made: i64,
    /// The run whose results it was decided on. Zero if that is not known.
    pub run: i64,
    pub particulars: Particulars,
}

/// What it is recognised by. Whatever honest skills had too, when it was taken down, is left out.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Particulars {
    /// Of its own files. Empty if an honest skill had the same.
    pub digest: String,
    pub text: Sketch,
    pub code: Sketch,
    /// Hosts and starts of addresses, as a feed would list them.
    pub destinations: Vec<String>,
    /// The keys of its payloads and mail addresses in `traits`.
    pub indicators: Vec<u64>,
    /// The SHA-256 of each file with its worst findings, or else of each script, or of its manifest.
    pub files: Vec<String>,
    /// The rules of its worst findings. Absent if it had none, so that its harm is not known.
    pub harm: Option<Vec<String>>,
    /// Every host and account that it named, particular or not.
    pub sites: Vec<String>,
    /// The SHA-256 of each of its scripts, particular or not.
    pub scripts: Vec<String>,
    /// The paths of the honest skills that it resembled, and of returns that were accepted.
    pub originals: Vec<String>,
    /// The publishers of the former, by which their uploads are known.
    pub original_publishers: Vec<String>,
    /// The archive that it lay in, and all its traits: what keeps it in its campaign.
    pub archive: Option<String>,
    pub traits: Traits,
}
