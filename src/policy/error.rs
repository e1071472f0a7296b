//! Why a policy could not be used.

use std::io;

use crate::source::git::GitError;

#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    #[error(
        "{file} has changed since it was trusted; read it and run `skillvet trust` in its folder, or `skillvet trust --revoke`"
    )]
    Lapsed { file: String },
    #[error(
        "{file} was trusted and is gone; restore it, or run `skillvet trust --revoke` in its folder"
    )]
    Gone { file: String },
    #[error("cannot read {file}")]
    Unreadable { file: String, source: io::Error },
    #[error("cannot write to {file}")]
    Unwritable { file: String, source: io::Error },
    #[error("{file} does not exist")]
    Missing { file: String },
    #[error("the baseline {file} does not exist; `skillvet baseline` writes it")]
    MissingBaseline { file: String },
    #[error(
        "{file} is not a feed: most of it is no host, address, URL or SHA-256 hash, starting with {first}. If it is compressed, unpack it"
    )]
    NoFeed { file: String, first: String },
    #[error("{folder} holds no .toml rule file")]
    NoRules { folder: String },
    #[error("{file}:{line}: {problem}")]
    Invalid {
        file: String,
        line: usize,
        problem: String,
    },
    #[error("there is no configuration folder; set XDG_CONFIG_HOME or HOME")]
    NoConfigFolder,
    #[error(
        "{file} lies in what is scanned, so its [llm] is not obeyed; pass --llm-base-url and --llm-model"
    )]
    ScannedSettings { file: String },
    #[error(transparent)]
    Git(#[from] GitError),
}
