//! Finds what a package should hold or reaches for, and is kept elsewhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Site;
use crate::package::layout::LAYOUT;
use crate::package::{Package, submodules};
use crate::source::{Entry, EntryKind};

/// A file or folder that is not here.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Absent {
    pub path: PathBuf,
    reason: &'static str,
}

fn submodule(path: PathBuf) -> Absent {
    let reason = submodules::ABSENT;
    Absent { path, reason }
}

impl Site {
    /// `has_empty_folder` says that one may be a submodule of a repository around the package.
    pub(super) fn absent_submodules(
        &self,
        entries: &[Entry],
        has_empty_folder: bool,
    ) -> BTreeSet<Absent> {
        let lists = entries
            .iter()
            .filter(|entry| entry.name() == submodules::LIST);
        let folders = lists.filter_map(|list| list.path.parent());
        let mut declared: Vec<_> = folders
            .flat_map(|top| self.root.submodules_in(top))
            .collect();
        // An archive need not list its empty folders.
        if has_empty_folder || self.root.bundle.is_some() {
            declared.extend(self.declared_above());
        }
        let top = self.root.source.location();
        declared.retain(|path| self.owns(&top.join(path)) && self.root.lacks(path));
        declared.into_iter().map(submodule).collect()
    }

    /// The absent submodule, or the file or folder that a sidecar stands for, that would be or hold `path`.
    pub(super) fn absent_around(&self, path: &Path) -> Option<Absent> {
        match self.root.source.nearest(path)? {
            (nearest, EntryKind::Folder) => self.absent_below(nearest, path),
            _ => None,
        }
    }

    /// The same, where `nearest` is the last folder on the way to `path`.
    pub(super) fn absent_below(&self, nearest: &Path, path: &Path) -> Option<Absent> {
        let missing = path.ancestors().find(|own| own.parent() == Some(nearest));
        if let Some(absent) = missing.and_then(|missing| self.behind_sidecar(missing)) {
            return Some(absent);
        }
        // A folder that holds the package is not empty, and need not be listed.
        if self.folder.starts_with(nearest) || !self.root.lacks(nearest) {
            return None;
        }
        let above = nearest
            .ancestors()
            .flat_map(|top| self.root.submodules_in(top));
        let mut declared = above.chain(self.declared_above());
        declared.find(|own| own == nearest).map(submodule)
    }

    pub(super) fn note_absent(&self, package: &mut Package, absent: &Absent) {
        package.add_gap(&self.name_of(&absent.path), absent.reason.to_owned());
    }

    fn behind_sidecar(&self, missing: &Path) -> Option<Absent> {
        LAYOUT.sidecars.iter().find_map(|(ending, reason)| {
            let mut sidecar = missing.as_os_str().to_owned();
            sidecar.push(ending);
            self.root.source.kind(Path::new(&sidecar))?;
            let path = missing.to_owned();
            Some(Absent { path, reason })
        })
    }

    /// What the lists above the package declare under the root.
    fn declared_above(&self) -> Vec<PathBuf> {
        let inside = self.folder.ancestors().skip(1);
        let inside = inside.flat_map(|top| self.root.submodules_in(top));
        let outside = self.root.submodules_from_outside().into_iter();
        inside.chain(outside.map(|(path, _)| path)).collect()
    }
}
