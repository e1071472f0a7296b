//! The hook that a host calls before a tool runs: its protocols, and its place in the settings.
//! Every verdict comes from `scan`.

mod call;
mod decision;
pub mod hosts;
mod litter;
mod reason;
mod script;
pub mod settings;
mod watchdog;

use std::io;
use std::path::PathBuf;

pub use call::Call;
pub use decision::{Decision, decide};
pub use reason::of_failure;
pub use watchdog::supervised;

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error("cannot read the call from standard input")]
    Input(#[source] io::Error),
    #[error("standard input is not the JSON of a hook's call")]
    NotJson(#[source] serde_json::Error),
    #[error("{host} has no event `{event}` that the guard answers; is --agent right?")]
    UnknownEvent { host: &'static str, event: String },
    #[error("the call has no text under `{0}`")]
    Missing(String),
    #[error("cannot enter {}", path.display())]
    Folder { path: PathBuf, source: io::Error },
    #[error("there is no home folder; set HOME")]
    NoHome,
    #[error("skillvet crashed: {0}")]
    Crashed(String),
    #[error("no verdict was reached in {0} s")]
    TimedOut(u64),
    #[error("cannot start a thread")]
    Thread(#[source] io::Error),
    #[error("cannot read {}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("cannot write to {}", path.display())]
    Unwritable { path: PathBuf, source: io::Error },
    #[error("{} is left as it is, because {problem}", path.display())]
    Settings { path: PathBuf, problem: String },
    #[error("the path {} is not UTF-8, which settings cannot hold", .0.display())]
    NotUnicode(PathBuf),
    #[error(transparent)]
    Scan(#[from] crate::scan::Error),
    #[error(transparent)]
    Policy(#[from] crate::policy::PolicyError),
    #[error(transparent)]
    Advisory(#[from] crate::advisory::AdvisoryError),
    #[error(transparent)]
    Installed(#[from] crate::installed::InstalledError),
}

fn home() -> Result<PathBuf, GuardError> {
    let home = std::env::home_dir().filter(|path| path.is_absolute());
    home.ok_or(GuardError::NoHome)
}
