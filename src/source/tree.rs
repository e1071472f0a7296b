//! What a folder on disk, in a git revision and in an archive have in common.

use std::fmt::Debug;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Budget, Entry, EntryKind, ReadError};

/// Every path that its methods take or give is relative to its top. No link is followed.
pub trait Tree: Debug + Send + Sync {
    /// The absolute path, free of links, which tells one folder from another.
    fn location(&self) -> &Path;

    /// Whether a `.git` in it may be git's own, which in an archive it never is.
    fn may_hold_repositories(&self) -> bool {
        true
    }

    /// The entries directly in `folder`, sorted, and the first error if some may be missing.
    fn list(&self, folder: &Path) -> (Vec<Entry>, Option<ReadError>);

    /// What is at `path`, provided that only real folders lead to it.
    fn kind(&self, path: &Path) -> Option<EntryKind>;

    /// `path` if it is there, or else the last thing on the way to it.
    fn nearest<'p>(&self, path: &'p Path) -> Option<(&'p Path, EntryKind)> {
        let mut above = path.ancestors();
        above.find_map(|above| Some((above, self.kind(above)?)))
    }

    /// Zero when unknown: reading the entry then reports the cause.
    fn size(&self, path: &Path) -> u64;

    /// Whether the file's mode lets it be run. It is asked only of a source that is copied.
    fn is_executable(&self, _: &Path) -> bool {
        false
    }

    fn link_target(&self, path: &Path) -> io::Result<PathBuf>;

    /// The folder that the link at `path` leads to, as a tree of its own.
    fn linked_folder(&self, path: &Path) -> Option<Box<dyn Tree>>;

    /// Gives `consume` a file's bytes and its declared size.
    fn with_content(
        &self,
        path: &Path,
        consume: &mut dyn FnMut(&mut dyn Read, u64),
    ) -> io::Result<()>;

    fn read(&self, path: &Path, budget: &mut Budget) -> Result<Vec<u8>, ReadError> {
        let mut outcome = Ok(Vec::new());
        self.with_content(path, &mut |file, size| outcome = budget.read(file, size))?;
        outcome
    }

    /// Up to `count` bytes from the start of a file.
    fn read_start(&self, path: &Path, count: u64) -> Result<Vec<u8>, ReadError> {
        let (mut bytes, mut outcome) = (Vec::new(), Ok(0));
        self.with_content(path, &mut |file, size| {
            bytes.reserve(size.min(count) as usize);
            outcome = file.take(count).read_to_end(&mut bytes);
        })?;
        outcome?;
        Ok(bytes)
    }
}
