//! Lists the files of the packages inside a package, which its own code may still use.

use std::collections::VecDeque;

use super::{Extent, Site};
use crate::model::{MAX_NESTED_SEARCH_DEPTH, MAX_PACKAGE_FILES};
use crate::package::Package;
use crate::package::layout::LAYOUT;
use crate::source::{Budget, Entry, EntryKind};

#[derive(Debug)]
pub struct NestedFile {
    /// From the enclosing package's folder.
    pub path: String,
    /// The length of the nested package's folder in that, with its `/`.
    folder_length: usize,
}

impl NestedFile {
    /// From the nested package's folder.
    pub fn inner_path(&self) -> &str {
        self.path.get(self.folder_length..).unwrap_or_default()
    }
}

impl Site {
    /// Manifests are left out, since each speaks for its own package. So is what cannot be
    /// listed, which that package reports. Also gives the limit that left others out, if one did.
    pub(super) fn nested_files(&self) -> (Vec<NestedFile>, Option<String>) {
        let (mut entries, limit) = self.nested_entries();
        entries.retain(|(it, _)| it.kind == EntryKind::File && !LAYOUT.is_manifest(it.name()));
        let files = entries.iter().map(|(entry, folder_length)| NestedFile {
            path: self.name_of(&entry.path),
            folder_length: *folder_length,
        });
        (files.collect(), limit)
    }

    /// The packages inside it, read as one, with paths from its own folder.
    pub fn load_nested(&self) -> Package {
        let mut budget = Budget::default();
        let entries = self.nested_entries().0;
        let items = budget.read_each(&entries, |(entry, _), budget| self.read(entry, budget));
        Package::assemble(&self.path, None, "", self.kind, items, budget)
    }

    /// Whether a folder above it, under the scanned path, is a skill or a plugin.
    pub fn is_enclosed(&self) -> bool {
        let source = &self.root.source;
        self.folder.ancestors().skip(1).any(|above| {
            let mut manifests = LAYOUT.plugin_manifests.iter();
            manifests.any(|manifest| source.kind(&above.join(manifest)).is_some())
                || (source.list(above).0.iter()).any(|entry| LAYOUT.is_manifest(entry.name()))
        })
    }

    /// All but folders, each with the length of its package's folder.
    pub(super) fn nested_entries(&self) -> (Vec<(Entry, usize)>, Option<String>) {
        let Extent::AllExcept(packages) = &self.extent else {
            return Default::default();
        };
        let tops = packages.iter();
        let tops = tops.map(|top| (top.clone(), self.name_of(top).len() + 1, 1));
        let (mut pending, mut found) = (VecDeque::from_iter(tops), Vec::new());
        while let Some((folder, folder_length, depth)) = pending.pop_front() {
            if depth > MAX_NESTED_SEARCH_DEPTH || found.len() >= MAX_PACKAGE_FILES {
                let limit = format!(
                    "the packages inside it are past the limit of {MAX_PACKAGE_FILES} files or \
                     {MAX_NESTED_SEARCH_DEPTH} folders deep, so what it uses of them is not followed"
                );
                return (found, Some(limit));
            }
            let entries = self.root.source.list(&folder).0.into_iter();
            for entry in entries.filter(|entry| !self.root.is_excluded(&entry.path)) {
                match entry.kind {
                    EntryKind::Folder if entry.name() == ".git" => {}
                    EntryKind::Folder => pending.push_back((entry.path, folder_length, depth + 1)),
                    _ => found.push((entry, folder_length)),
                }
            }
        }
        (found, None)
    }
}
