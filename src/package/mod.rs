//! Finds skills and plugins, and turns their bytes into identified, decoded files.
//! Knows nothing of rules.

mod assemble;
mod changes;
mod container;
pub mod data;
mod decode;
mod discover;
mod error;
mod exclude;
mod facts;
mod file;
mod format;
mod frontmatter;
mod git;
mod language;
mod layout;
mod own;
mod paths;
mod pattern;
pub mod pointer;
mod reader;
#[cfg(feature = "cli")]
mod replica;
mod roles;
mod root;
mod site;
mod submodules;
pub mod tarball;
#[cfg(test)]
mod tests;

pub use assemble::link_digest;
pub use changes::Changes;
pub use decode::forced_text as decode_text;
pub use discover::{
    Discovery, Link, Listing, Scout, discover, discover_at, discover_in_working_tree,
    discover_installed, discover_scouted, holds_package, scout_archive,
};
#[cfg(feature = "cli")]
pub use discover::{discover_reference, discover_sources, discover_upload};
pub use error::DiscoverError;
pub use file::{File, FileKind, Frontmatter, Language};
pub use language::kind_of_name;
pub(crate) use layout::LAYOUT;
pub use own::{HiddenWords, HostFolder, Wanted, both_names, is_manifest, masked_line};
pub use paths::{
    join as join_paths, join_in as join_paths_in, normalised, relative as relative_path,
};
pub use pattern::{PathPattern, composed, typed_path};
#[cfg(feature = "cli")]
pub use replica::{Hashes, Replica};
pub use roles::has_role;
pub use site::{Address, ArchiveAddress, Census, NestedFile, Opener, Site, glob_matches};

use std::collections::{BTreeMap, BTreeSet};

use crate::catalog::secrets::redact_path;
use crate::model::{Checksum, FileId, FileRecord, Gap, PackageKind};
use crate::source::{Budget, Item};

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
    /// The files of the packages inside it, which are read only once it reaches them.
    pub nested: Vec<NestedFile>,
    /// The innermost archive that it lies in, as reports show that.
    archive: Option<String>,
    /// What is left for files that are reached later.
    budget: Budget,
    /// The hash of every real entry, by path.
    hashes: BTreeMap<String, blake3::Hash>,
    /// Of every file and member that was read, under names that are not yet redacted.
    checksums: Vec<Checksum>,
    /// The entries whose hash says nothing of their content.
    unhashed: BTreeSet<String>,
    /// Every path that was looked for outside it.
    sought: BTreeSet<String>,
    roles: roles::Roles,
    /// Present for the configuration on this machine.
    own: Option<own::Own>,
    /// Present for a tool call.
    call: Option<own::Bearings>,
}

impl Package {
    /// A skill made of the given paths and contents, read exactly as if from disk.
    pub fn in_memory<'a>(path: &str, files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Self {
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort_by_key(|(name, bytes)| {
            (assemble::reading_order(name, bytes.len() as u64), *name)
        });
        let mut budget = Budget::default();
        let items = budget.read_each(files, |(name, bytes), budget| Item {
            name: name.to_owned(),
            content: budget.read(bytes, bytes.len() as u64).into(),
        });
        let mut package = Self::assemble(
            path,
            None,
            paths::last_component(path),
            PackageKind::Skill,
            items,
            budget,
        );
        package.assign_roles(|_, _| {});
        package
    }

    /// The digest of the real file at `path`, if all of it could be hashed.
    pub fn file_digest(&self, path: &str) -> Option<String> {
        let hash = self
            .hashes
            .get(path)
            .filter(|_| !self.unhashed.contains(path))?;
        Some(hash.to_hex().to_string())
    }

    /// Every real entry, by its path as reached from the scanned path.
    pub fn records(&self) -> BTreeMap<String, FileRecord> {
        let has_twins = self.has_twin_names();
        let record = |path: &String| FileRecord {
            path: path.clone(),
            digest: self.file_digest(path).filter(|_| !has_twins),
        };
        let paths = self.hashes.keys();
        paths.map(|path| (self.show(path), record(path))).collect()
    }

    pub fn checksums(&self) -> Vec<Checksum> {
        let shown = |name: &String| redact_path(name).into_owned();
        let redacted = |own: &Checksum| Checksum {
            file: shown(&own.file),
            member: own.member.as_ref().map(shown),
            sha256: own.sha256.clone(),
        };
        self.checksums.iter().map(redacted).collect()
    }

    /// Whether one entry is named as another is shown, with its secret redacted.
    pub fn has_twin_names(&self) -> bool {
        let lookalikes = self.hashes.keys().any(|path| path.contains("****"));
        let shown = || BTreeSet::from_iter(self.hashes.keys().map(|path| self.show(path)));
        lookalikes && shown().len() < self.hashes.len()
    }

    /// The entry behind `file`, as reached from the scanned path. In an archive: `archive!entry`.
    pub fn shown_path(&self, file: &File) -> String {
        self.show(&file.path)
    }

    fn show(&self, relative: &str) -> String {
        paths::join_in(self.archive.as_deref(), &self.path, relative)
    }
}
