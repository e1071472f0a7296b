//! What the hosts on this machine load: where it is, which names collide, and what was approved.
//! Works on folders and judged packages, and never parses their files.

mod approvals;
mod homes;
mod inventory;
mod load_paths;
mod shadows;

use std::io;
use std::path::PathBuf;

pub use approvals::{Receipts, Record};
pub use inventory::Inventory;
pub use load_paths::LoadPath;
pub use shadows::shadows;

#[derive(Debug, thiserror::Error)]
pub enum InstalledError {
    #[error("there is no home folder; set HOME, or pass --home")]
    NoHome,
    #[error("cannot read {}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("cannot write to {}", path.display())]
    Unwritable { path: PathBuf, source: io::Error },
    #[error("no skill is installed for any known host, under {} or in this project", .0.display())]
    Nothing(PathBuf),
    #[error("{} {problem}", path.display())]
    Approvals { path: PathBuf, problem: String },
    #[error("there is no configuration folder to keep approvals in; set XDG_CONFIG_HOME or HOME")]
    NoConfigFolder,
    #[error("no installed skill has the name or path `{0}`, so nothing was approved")]
    Unknown(String),
    #[error("`{name}` names {}; give the path of the one to approve", paths.join(" and "))]
    Ambiguous { name: String, paths: Vec<String> },
}
