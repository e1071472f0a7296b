//! A tool call as a package: its command is one more file in the folder that it runs in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Bearings;
use super::inline::WithInline;
use super::links::ThroughLinks;
use crate::catalog::paths::class;
use crate::model::{Class, PackageKind};
use crate::package::layout::LAYOUT;
use crate::package::root::Root;
use crate::package::{Package, Site, paths};
use crate::source::{Entry, EntryKind, Folder, portable};

impl Package {
    /// Whether it is a tool call, with the scripts that this starts.
    pub fn is_call(&self) -> bool {
        self.call.is_some()
    }

    /// Whether it is a call in a project's folder below one such as `~/Documents`.
    pub fn lies_among_documents(&self) -> bool {
        let mut above = self
            .call
            .iter()
            .filter_map(|at| at.folder.parent()?.strip_prefix(&at.home).ok());
        above.any(|folder| class(&format!("~/{}", portable(folder))) == Class::UserFiles)
    }
}

impl Site {
    /// `files` are named from the absolute `folder`. One with no content given is read from the disk.
    pub fn of_call(folder: &Path, home: &Path, files: Vec<(String, Option<Vec<u8>>)>) -> Self {
        let top = folder.ancestors().last().unwrap_or(folder);
        let own = folder.strip_prefix(top).unwrap_or(folder);
        let mut tree = WithInline {
            disk: ThroughLinks(Folder::whole_drive(top)),
            files: Default::default(),
        };
        let mut entries = Vec::new();
        for (name, content) in files {
            let path = paths::descend(own, &name).unwrap_or_default();
            tree.files.extend(content.map(|it| (path.clone(), it)));
            let kind = EntryKind::File;
            entries.push(Entry { path, kind });
        }
        let root = Arc::new(Root::new(Arc::new(tree), portable(top), &Arc::default()));
        Self::listed(&root, own.to_owned(), PackageKind::Project, entries).called_from(Bearings {
            folder: folder.to_owned(),
            home: home.to_owned(),
            top: top.to_owned(),
        })
    }
}

/// Whether reading the file at `path` is how an agent takes up a skill.
pub fn is_manifest(path: &Path) -> bool {
    LAYOUT.is_manifest(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// The file at `path` under each name that it has: as given, and behind links.
pub fn both_names(path: PathBuf) -> impl Iterator<Item = PathBuf> {
    path.canonicalize().into_iter().chain([path])
}
