//! The system's programs that the sandbox is made of.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::catalog::sandbox::SANDBOX;
use crate::observe::ObserveError;

#[derive(Serialize, Deserialize)]
pub struct Tools {
    pub bwrap: PathBuf,
    pub strace: PathBuf,
    pub bash: PathBuf,
}

impl Tools {
    pub fn find() -> Result<Self, ObserveError> {
        Ok(Self {
            bwrap: find("bwrap", "bubblewrap")?,
            strace: find("strace", "strace")?,
            bash: find("bash", "bash")?,
        })
    }
}

/// Only the system's folders are mounted, and a namesake anywhere else could be the skill's own.
fn find(program: &'static str, package: &'static str) -> Result<PathBuf, ObserveError> {
    let found = which::which_all(program).into_iter().flatten();
    let mut real = found.filter_map(|path| path.canonicalize().ok());
    real.find(|path| path.to_str().is_some_and(|path| SANDBOX.is_system(path)))
        .ok_or(ObserveError::Missing { program, package })
}
