//! Why nothing could be observed.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum ObserveError {
    #[cfg(not(target_os = "linux"))]
    #[error("`observe` needs Linux; run it in a Linux virtual machine")]
    Unsupported,
    #[error(
        "the sandbox needs `{program}`, which is not among the system's programs on PATH; install the package `{package}`"
    )]
    Missing {
        program: &'static str,
        package: &'static str,
    },
    #[error(
        "the sandbox could not be set up: {0}\nit needs the packages `bubblewrap` (0.8 or later) and `strace` (5.3 or later), and a kernel that lets any user nest user namespaces"
    )]
    SetUp(String),
    #[error("cannot {what}")]
    Io {
        what: &'static str,
        source: io::Error,
    },
    #[error("this command is the inside of `skillvet observe`, and runs only in its sandbox")]
    Unconfined,
}

/// Says what an operation was for.
pub trait Attempted<T> {
    fn to(self, what: &'static str) -> Result<T, ObserveError>;
}

impl<T, E: Into<io::Error>> Attempted<T> for Result<T, E> {
    fn to(self, what: &'static str) -> Result<T, ObserveError> {
        self.map_err(|source| ObserveError::Io {
            what,
            source: source.into(),
        })
    }
}
