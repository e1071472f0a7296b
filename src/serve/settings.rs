//! What a server is started with.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use super::Access;
use crate::advisory::Choice;
use crate::audit::Limits;
use crate::scan::Scanner;

pub struct Settings {
    pub address: SocketAddr,
    pub access: Access,
    pub database: PathBuf,
    /// Reads the policy, feeds, rules and advisories, or says why it cannot.
    pub load_scanner: Box<dyn Fn() -> Result<Scanner, String> + Send + Sync>,
    /// How that comes by its advisories.
    pub advisories: Choice,
    /// What one upload's analysis may cost.
    pub limits: Limits,
    pub max_upload_bytes: usize,
    /// How many uploads may wait for a worker.
    pub queue: usize,
    /// The time allowed for a request's headers, and again for its body.
    pub read_timeout: Duration,
}
