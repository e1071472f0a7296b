//! Why the packages under a path or source could not be found.

use std::io;

use crate::source::ReadError;

#[derive(Debug, thiserror::Error)]
pub enum DiscoverError {
    #[error("`{path}` does not exist")]
    Missing { path: String },
    #[error("cannot read `{path}`: {cause}")]
    Unreadable { path: String, cause: io::Error },
    #[error("the exclusion `{pattern}` is not a valid glob: {reason}")]
    BadGlob { pattern: String, reason: String },
    #[error(
        "no skill found under `{path}`: no folder there holds a SKILL.md, a plugin or agent settings"
    )]
    NoSkill { path: String },
    #[error("no skill found under `{path}` outside what is excluded")]
    AllExcluded { path: String },
    #[error("`{path}` is not a folder or a SKILL.md, nor a zip or tar: give the skill's folder")]
    NotAManifest { path: String },
    #[error("`{path}` is neither a zip nor a tar nor a 7z")]
    NotAnArchive { path: String },
    #[error("cannot open `{path}`: {cause}")]
    Archive { path: String, cause: ReadError },
    #[error("`{path}` is neither a zip, a tar nor a SKILL.md: it is {what}")]
    Unusable { path: String, what: String },
    #[error("`{path}` has no folder `{folder}`")]
    NoFolder { path: String, folder: String },
    #[cfg(feature = "cli")]
    #[error(transparent)]
    Source(#[from] crate::source::SourceError),
}
