//! What the guard asks of a site.

use std::path::PathBuf;

use super::Site;
use crate::package::layout::LAYOUT;
use crate::package::own::Bearings;
use crate::source::{Entry, EntryKind};

impl Site {
    pub(in crate::package) fn called_from(self, bearings: Bearings) -> Self {
        let call = Some(bearings);
        Self { call, ..self }
    }

    /// The files that `path` means, as [`Site::reach`] takes it. They are absolute.
    pub fn locate(&self, path: &str) -> Vec<PathBuf> {
        let (top, found) = (self.root.source.location(), self.look_for(path).files);
        found.iter().map(|(_, place)| top.join(place)).collect()
    }

    /// The name that it gives itself, or else its folder's. Only its manifests are read.
    pub fn declared_name(&self) -> String {
        let source = &self.root.source;
        let mut entries = source.list(&self.folder).0;
        entries.retain(|entry| LAYOUT.is_manifest(entry.name()));
        let others = LAYOUT
            .plugin_manifests
            .iter()
            .chain(&LAYOUT.loose_manifests);
        entries.extend(others.filter_map(|name| {
            let path = self.folder.join(name);
            source.kind(&path).map(|kind| Entry { path, kind })
        }));
        match entries.iter().all(|entry| entry.kind == EntryKind::File) {
            true => {
                Self::listed(&self.root, self.folder.clone(), self.kind, entries)
                    .load()
                    .name
            }
            // A link is followed only with the rest of the package.
            false => self.load().name,
        }
    }
}
