//! Why the server could not start.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use crate::audit::{AuditError, TOKEN_VARIABLE};
use crate::model::MIN_TOKEN_BYTES;

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(transparent)]
    Audit(#[from] AuditError),
    /// The policy, a feed, a rule or the advisories cannot be used.
    #[error("{0}")]
    Scanner(String),
    #[error(
        "{0} lets other machines in, so it needs a token: set {TOKEN_VARIABLE}, or pass --token-file"
    )]
    NoToken(String),
    #[error(
        "the token in {0} must be at least {MIN_TOKEN_BYTES} printable ASCII characters, with no space; `openssl rand -hex 32` makes one"
    )]
    BadToken(String),
    #[error("cannot read the token in {}", path.display())]
    TokenFile { path: PathBuf, source: io::Error },
    #[error("cannot listen on {address}")]
    Listen {
        address: SocketAddr,
        source: io::Error,
    },
    #[error("cannot start the server")]
    Start(#[source] io::Error),
}
