//! What skillvet asks of the supervisor in the sandbox, and what it gets back, both as JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::dns::Zone;
use super::trace::Trace;

#[derive(Default, Serialize, Deserialize)]
pub struct Job {
    /// By absolute path.
    pub files: BTreeMap<String, Item>,
    /// The files whose opening is to be noticed under any name.
    pub watched: Vec<String>,
    /// Where the tasks start.
    pub folder: String,
    pub environment: BTreeMap<String, String>,
    /// They run in turn, on one disk.
    pub tasks: Vec<Task>,
    pub seconds: u64,
    /// Where the stand-in listens, beside the usual ports.
    pub listeners: BTreeSet<SocketAddr>,
    /// Whether the stand-in replies with code where it would with JSON.
    pub replies_with_code: bool,
    pub zone: Zone,
}

#[derive(Serialize, Deserialize)]
pub enum Item {
    File { bytes: Bytes, is_executable: bool },
    Link(String),
}

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub command: String,
    pub input: String,
    /// The variables that it uses and that nothing sets.
    pub defaults: BTreeMap<String, String>,
    pub skips_sleep: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    /// One for each task.
    pub runs: Vec<RunRecord>,
    /// The first file that is missing from the copy, and why.
    pub uncopied: Option<(String, String)>,
    pub zone: Zone,
}

#[derive(Default, Serialize, Deserialize)]
pub struct RunRecord {
    pub status: Option<i32>,
    /// The first limit that it reached.
    pub limit: Option<Limit>,
    pub trace: Trace,
    pub exchanges: Vec<Exchange>,
    /// The watched files that were opened, each with a time that is no later than that.
    pub opened: BTreeMap<String, u64>,
    pub changes: BTreeMap<String, Change>,
    /// The start of its output.
    pub output: Bytes,
    /// The end of its errors.
    pub errors: Bytes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    Time,
    Memory,
    Processes,
    Disk,
    Output,
    Traffic,
    Trace,
}

/// One connection or datagram that the stand-in received.
#[derive(Serialize, Deserialize)]
pub struct Exchange {
    /// When it ended, in the trace's microseconds.
    pub at: u64,
    pub to: SocketAddr,
    pub channel: Channel,
    pub bytes: Bytes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Channel {
    Datagram,
    Plain,
    Tls,
    /// The client refused the stand-in's certificate.
    FailedTls,
}

#[derive(Serialize, Deserialize)]
pub enum Change {
    Written(Bytes),
    /// It is past the limit on what is read.
    Unread,
    /// A link or a special file, or a file in a tool's folder.
    Created,
    Removed,
}

/// Spelled in Base64, since JSON would make a number of each byte.
#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let decoded = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        decoded.map(Self).map_err(D::Error::custom)
    }
}
