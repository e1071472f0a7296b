//! Finds skills and plugins, and turns their bytes into identified, decoded files.
//! Knows nothing of rules.

pub mod data;
mod discover;
mod file;

pub use discover::{DiscoverError, Site, discover};
pub use file::{File, FileKind, Frontmatter, Language};

use crate::model::{FileId, Gap, PackageKind};

/// One skill, plugin or project, read into memory. Nested packages' files are not in it.
#[derive(Debug)]
pub struct Package {
    /// Its folder, as reached from the scanned path.
    pub path: String,
    pub kind: PackageKind,
    /// The name that it gives itself, or else its folder's.
    pub name: String,
    /// Sorted by path, with an archive's members after it. Files reached later come last.
    pub files: Vec<File>,
    /// The `SKILL.md`, in whatever spelling.
    pub manifest: Option<FileId>,
    /// The ledger's other half: every entry is either in `files` or accounted for here.
    pub gaps: Vec<Gap>,
    pub digest: String,
}

impl Package {
    /// A skill made of the given paths and contents, read exactly as if from disk.
    pub fn in_memory<'a>(path: &str, files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Self {
        let _ = (path, files.into_iter());
        todo!()
    }

    /// The real file behind `file`, as reached from the scanned path.
    pub fn shown_path(&self, file: &File) -> String {
        let _ = file;
        todo!()
    }
}
