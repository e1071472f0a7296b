//! A skill's folder held in memory, so that the bytes that are judged are those that are written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::assemble::{digest, hash};
use crate::source::archive::{Placement, placement};
use crate::source::{Budget, Content, Entry, EntryKind, ReadError, Tree, link, portable};

#[derive(Debug, Default)]
pub struct Replica {
    /// Every file and link, with those of nested packages. A folder is here only if it is unread.
    pub entries: BTreeMap<String, Content>,
    pub executables: BTreeSet<String>,
    pub left_out: Vec<String>,
}

/// The digest of each entry, by its path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Hashes(pub BTreeMap<String, String>);

impl Hashes {
    /// Each path at which these are not `wanted`, after the word for how.
    pub fn differences<'a>(
        &'a self,
        wanted: &'a Self,
        is_unread: impl Fn(&str) -> bool,
    ) -> Vec<(&'static str, &'a str)> {
        let paths: BTreeSet<_> = self.0.keys().chain(wanted.0.keys()).collect();
        let difference = |path: &'a String| {
            let word = match (wanted.0.get(path), self.0.get(path)) {
                _ if is_unread(path) => "unreadable",
                (None, _) => "added",
                (_, None) => "deleted",
                (before, now) if before != now => "modified",
                _ => return None,
            };
            Some((word, if path.is_empty() { "." } else { path.as_str() }))
        };
        paths.into_iter().filter_map(difference).collect()
    }

    /// What a report calls the digest of a package with just these entries.
    pub fn digest(&self) -> String {
        // What is not a digest is the hash of no entry.
        let parse = |hex| blake3::Hash::from_hex(hex).unwrap_or_else(|_| [0; 32].into());
        let parsed = self.0.iter().map(|(path, hex)| (path.clone(), parse(hex)));
        digest(&parsed.collect())
    }
}

impl Replica {
    /// Reads `folder` under the limits of one package. No link is followed.
    pub fn read(tree: &dyn Tree, folder: &Path, leaves_out: impl Fn(&Entry) -> bool) -> Self {
        let (mut replica, mut budget) = (Self::default(), Budget::default());
        let mut pending = vec![PathBuf::new()];
        while let Some(inner) = pending.pop() {
            let (listed, failure) = tree.list(&folder.iter().chain(&inner).collect::<PathBuf>());
            let failure = failure.map(|cause| (portable(&inner), Content::Unread(cause)));
            replica.entries.extend(failure);
            for entry in listed {
                let path = inner.join(entry.path.file_name().unwrap_or_default());
                let name = portable(&path);
                if leaves_out(&entry) {
                    replica.left_out.push(name);
                    continue;
                } else if entry.kind == EntryKind::Folder {
                    pending.push(path);
                    continue;
                } else if let Err(limit) = budget.take_file() {
                    replica.entries.insert(name, Content::Unread(limit));
                    return replica;
                }
                let content = match entry.kind {
                    _ if placement(&name) != Placement::At(path.clone()) => {
                        Content::Unread(ReadError::Skipped("its name is not portable".into()))
                    }
                    EntryKind::Special(what) => Content::Unread(ReadError::Special(what)),
                    EntryKind::Link => read_link(tree, folder, &path),
                    _ => tree.read(&entry.path, &mut budget).into(),
                };
                if tree.is_executable(&entry.path) {
                    replica.executables.insert(name.clone());
                }
                replica.entries.insert(name, content);
            }
        }
        replica
    }

    pub fn hashes(&self) -> Hashes {
        let entries = self.entries.iter();
        let hashed = entries.map(|(path, content)| (path.clone(), hash(content).to_string()));
        Hashes(hashed.collect())
    }

    /// Each entry that could not be read, with the cause.
    pub fn unread(&self) -> impl Iterator<Item = (&str, &ReadError)> {
        let entries = self.entries.iter();
        entries.filter_map(|(path, content)| match content {
            Content::Unread(cause) => Some((&**path, cause)),
            _ => None,
        })
    }

    pub fn outward_link(&self) -> Option<&str> {
        let leaves = |content: &Content| matches!(content, Content::Link { resolved: None, .. });
        let mut entries = self.entries.iter();
        entries.find_map(|(path, content)| leaves(content).then_some(&**path))
    }
}

fn read_link(tree: &dyn Tree, folder: &Path, path: &Path) -> Content {
    let target_of = |inner: &Path| tree.link_target(&folder.join(inner));
    match target_of(path) {
        Ok(target) => Content::Link {
            target: portable(&target),
            resolved: link::resolve(path, |inner| target_of(inner).ok()).map(|end| portable(&end)),
        },
        Err(cause) => Content::Unread(cause.into()),
    }
}
