//! Reads revisions from a repository's objects, here or fetched, with no checkout.
//!
//! The repository may be hostile, so only plumbing that prints stored objects is run. `status`
//! and `diff` are avoided on purpose: they start the filters and monitors that it configures.

#[cfg(feature = "cli")]
mod attributes;
mod checkout;
mod command;
#[cfg(feature = "cli")]
mod commit;
mod conversion;
mod link;
mod names;
mod object;
#[cfg(feature = "cli")]
mod problem;
mod remote;
mod revision;
#[cfg(feature = "cli")]
mod rewrite;
#[cfg(feature = "cli")]
mod scratch;
#[cfg(feature = "cli")]
mod session;
mod snapshot;
#[cfg(feature = "cli")]
mod transport;

use std::io;
use std::path::{Path, PathBuf};

pub use checkout::Checkout;
#[cfg(feature = "cli")]
pub use commit::Commit;
pub use object::{is_id, sha256};
#[cfg(feature = "cli")]
pub use problem::FetchProblem;
pub use remote::Remote;
pub use revision::{Likeness, Revision};
#[cfg(feature = "cli")]
pub use scratch::is_fetching;
pub use snapshot::Snapshot;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
pub use {attributes::sets_encoding, commit::record, revision::records, rewrite::covers_host};

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git, which must be installed to read a revision")]
    Unavailable(#[source] io::Error),
    #[error("`{path}` is not in a git working tree: {reason}")]
    NoRepository { path: String, reason: String },
    #[error("the revision `{name}` is not in this repository; check its spelling, or run `{fix}`")]
    UnknownRevision { name: String, fix: String },
    #[error("`{name}` is a range; give one revision, such as the branch that the change is for")]
    Range { name: String },
    #[error(
        "the revision `{name}` is ambiguous: it may mean {meanings}; write one of them in full"
    )]
    Ambiguous { name: String, meanings: String },
    #[error("this shallow clone lacks the history that joins HEAD to `{name}`; run `{UNSHALLOW}`")]
    Shallow { name: String },
    #[error(
        "HEAD and `{name}` have no commit in common; give the branch that this one started from"
    )]
    Unrelated { name: String },
    #[error("HEAD has no commit yet; scan without --base")]
    Unborn,
    #[error(
        "the repository lacks the stored content of `{path}`; in a partial clone, run \
         `git fetch --refetch --no-filter origin`"
    )]
    MissingObject { path: String },
    #[error("`git {command}` failed: {reason}")]
    Failed { command: String, reason: String },
}

const UNSHALLOW: &str = "git fetch --unshallow origin";

/// A repository with a working tree.
#[derive(Debug, Clone)]
pub struct Repository {
    top: PathBuf,
}

impl Repository {
    /// The repository whose working tree holds `path`.
    pub fn around(path: &Path) -> Result<Self, GitError> {
        let outside = |reason: String| GitError::NoRepository {
            path: super::portable(path),
            reason,
        };
        let place = path.canonicalize().map_err(|e| outside(e.to_string()))?;
        // Asking git would let `core.worktree`, or a bare repository that the change commits,
        // choose the top. Git never checks out a path named `.git`.
        let top = place.ancestors().find(|above| above.join(".git").exists());
        let top = top.ok_or_else(|| outside("no folder above it holds `.git`".into()))?;
        super::fence::check_repository(top).map_err(|refusal| outside(refusal.to_string()))?;
        match command::output(top, &["rev-parse", "--git-dir"]) {
            Ok(_) => Ok(Self { top: top.into() }),
            Err(GitError::Failed { reason, .. }) => Err(outside(reason)),
            Err(other) => Err(other),
        }
    }

    /// The working tree's folder: absolute, and free of links.
    pub fn top(&self) -> &Path {
        &self.top
    }

    fn disk(&self) -> Result<super::Folder, GitError> {
        super::Folder::open(&self.top).map_err(|cause| GitError::NoRepository {
            path: super::portable(&self.top),
            reason: cause.to_string(),
        })
    }

    /// Where HEAD left the commit `tip`, which the user calls `name`.
    pub fn merge_base(&self, tip: &str, name: &str) -> Result<String, GitError> {
        let head = self.commit("HEAD")?;
        // In the middle of a merge, the working tree descends from both sides.
        let merged = self.commit("MERGE_HEAD").unwrap_or_else(|_| head.clone());
        let name = name.to_owned();
        self.line(&["merge-base", tip, &head, &merged])
            .map_err(|_| {
                if self.is_shallow() {
                    GitError::Shallow { name }
                } else {
                    GitError::Unrelated { name }
                }
            })
    }

    fn fetch_command(&self, name: &str) -> String {
        let fetch = if self.is_shallow() {
            UNSHALLOW
        } else {
            "git fetch origin"
        };
        // The advice gets pasted into a shell, so it repeats plain names only.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
        match name.strip_prefix("origin/") {
            _ if !name.chars().all(is_plain) || name.starts_with('-') => fetch.to_owned(),
            _ if object::is_id(name) => format!("{fetch} {name}"),
            Some(branch) => format!("{fetch} +{branch}:refs/remotes/{name}"),
            None => format!("{fetch} {name}:{name}"),
        }
    }

    fn is_shallow(&self) -> bool {
        let answer = self.line(&["rev-parse", "--is-shallow-repository"]);
        answer.is_ok_and(|answer| answer == "true")
    }

    fn line(&self, arguments: &[&str]) -> Result<String, GitError> {
        let output = command::output(&self.top, arguments)?;
        Ok(String::from_utf8_lossy(&output).trim().to_owned())
    }
}
