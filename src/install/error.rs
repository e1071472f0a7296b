//! Why a skill could not be installed, removed or checked.

use std::io;
use std::path::{Path, PathBuf};

use crate::installed::InstalledError;
use crate::package::DiscoverError;
use crate::source::SourceError;

const TRUST: &str = "if you trust the lock file's sources, pass --trust-sources";

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Discover(#[from] DiscoverError),
    #[error(transparent)]
    Scan(#[from] crate::scan::Error),
    #[error(transparent)]
    Installed(#[from] InstalledError),
    #[error("cannot write to {}", path.display())]
    Unwritable { path: PathBuf, source: io::Error },

    #[error("no agent is named `{name}`; {advice}")]
    UnknownAgent { name: String, advice: String },
    #[error("the agent `{0}` loads skills only from a project")]
    NoUserFolder(String),
    #[error(
        "{0} leads through a link to something other than a `skills` folder of this project, so nothing is written there"
    )]
    Escapes(String),

    #[error("{file} {problem}")]
    Lock { file: String, problem: String },
    #[error("there is no {0}; `skillvet install SOURCE` starts one")]
    NoLock(String),
    #[error("{file} has no skill named `{name}`; it has {known}")]
    NotLocked {
        file: String,
        name: String,
        known: String,
    },
    #[error("it came from standard input; give `skillvet install` its source again")]
    FromStdin,
    #[error("its source {0} lies outside the project; {TRUST}")]
    OutsideSource(String),
    #[error(
        "{0}; a lock file's source is held to public addresses, and gets no login on unknown hosts; {TRUST}"
    )]
    GuardedSource(DiscoverError),
    #[error(
        "{0} no longer holds the locked bytes; `skillvet install --update` judges what it holds now. If git only changed its line ends, mark it `-text` in .gitattributes and check it out again"
    )]
    OtherBytes(String),

    #[error("the source holds no folder with a SKILL.md, and only skills are installed")]
    NoSkill,
    #[error(
        "the source holds several skills; choose with --skill NAME, or take all with --skill '*': {0}"
    )]
    Unchosen(String),
    #[error("the source has no skill named `{name}`; it has {known}")]
    UnknownSkill { name: String, known: String },
    #[error(
        "several different skills are named `{name}`; give --skill the folder of one: {folders}"
    )]
    Namesakes { name: String, folders: String },
    #[error("it is installed from {0}; pass --update to replace it from another source")]
    OtherSource(String),
    #[error("its source and {0} lie inside one another")]
    Overlap(String),
    #[error("`{path}` cannot be copied: {cause}")]
    Uncopied { path: String, cause: String },
    #[error("{0} was not installed by skillvet, and is left as it is; move it away first")]
    Foreign(String),
    #[error("{place} was edited ({changes}), and is left as it is; --force moves it aside")]
    Edited { place: String, changes: String },
}

pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> InstallError {
    move |source| InstallError::Unwritable {
        path: path.to_owned(),
        source,
    }
}
