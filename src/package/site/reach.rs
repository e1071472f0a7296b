//! Finds and adds the files around a package that it runs or loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Site;
use super::absent::Absent;
use crate::catalog::wildcard;
use crate::model::{FileId, MAX_GLOB_ENTRIES};
use crate::package::{Package, paths};
use crate::source::{EntryKind, Item, link};

/// Why a path cannot be followed, though there may be something at its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("lies outside the scanned path")]
    AboveRoot,
    #[error("lies behind a link that leaves the scanned path")]
    OutwardLink,
    #[error("is not a regular file")]
    Special,
    #[error("takes a search of more than {MAX_GLOB_ENTRIES} entries")]
    TooWide,
    #[error("did not come with this file; scan the skill's folder, archive or repository")]
    NotFetched,
}

/// What a wanted path leads to.
#[derive(Default)]
pub(super) struct Reached {
    /// Each file's name from the package's folder, and its place in the root once links are followed.
    pub files: Vec<(String, PathBuf)>,
    pub obstacle: Option<Obstacle>,
    /// What would be or hold it, and is kept elsewhere.
    pub absent: Option<Absent>,
    entries_seen: usize,
}

/// Whether `path` fits `pattern`, in which `*` stands for any part of a name and `**` for any folders.
pub fn glob_matches(pattern: &str, path: &str) -> bool {
    let names: Vec<_> = path.split('/').collect();
    // For each count of names, whether the pattern so far can stand for that many.
    let mut fits = vec![false; names.len() + 1];
    fits[0] = true;
    for part in pattern.split('/') {
        let is_inside = |name: &str| name != "..";
        if part == "**" {
            (1..fits.len()).for_each(|at| fits[at] |= fits[at - 1] && is_inside(names[at - 1]));
            continue;
        }
        for at in (1..fits.len()).rev() {
            let name = names[at - 1];
            fits[at] = fits[at - 1] && (part == name || is_inside(name) && wildcard(part, name));
        }
        fits[0] = false;
    }
    fits[names.len()]
}

impl Site {
    /// Adds the files at `path` that are under the scan root and not in the package yet, and returns
    /// whether there were any. The path is from the package's folder, or with a leading `/` from that
    /// or any folder above it. It may be a pattern, as [`glob_matches`] takes one.
    pub fn reach(&self, package: &mut Package, path: &str) -> bool {
        self.reach_all(package, [path])
    }

    /// Like [`Site::reach`] for each path. The digest covers every file, so it is taken only once.
    pub fn reach_all<'a>(
        &self,
        package: &mut Package,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> bool {
        let (known, mut is_added) = (package.hashes.len(), false);
        for path in paths {
            is_added |= self.add_reached(package, path).0;
        }
        if package.hashes.len() > known {
            package.update_digest();
            self.assign_roles(package);
        }
        if package.own.as_ref().is_some_and(|own| !own.is_open) {
            package.mask();
        }
        is_added
    }

    /// Leaves the digest stale. Returns whether a file was added, and what kept it from others.
    pub(super) fn add_reached(
        &self,
        package: &mut Package,
        path: &str,
    ) -> (bool, Option<Obstacle>) {
        if !package.sought.insert(path.to_owned()) {
            return (false, None);
        }
        let (reached, mut is_added) = (self.look_for(path), false);
        if let Some(absent) = &reached.absent {
            self.note_absent(package, absent);
        }
        for (name, place) in reached.files {
            if !package.hashes.contains_key(&name) && !self.is_installed_program(&place) {
                let read = package
                    .budget
                    .take_file()
                    .and_then(|()| self.root.source.read(&place, &mut package.budget));
                is_added |= package.append(Item {
                    name,
                    content: read.into(),
                });
            }
        }
        (is_added, reached.obstacle)
    }

    /// Those of the `wanted` paths that a lone manifest spells out, and so expects beside it. The
    /// others are guesses, such as the files that an import might mean.
    pub fn expected_beside(&self, package: &Package, wanted: &[String]) -> Vec<(FileId, String)> {
        let Some(id) = package.manifest.filter(|_| self.root.is_lone) else {
            return Vec::new();
        };
        let text = &package.files[id].text;
        let words = text.split(|c: char| !c.is_alphanumeric() && !"./_-".contains(c));
        let spelled: BTreeSet<_> = words
            .filter(|word| word.contains('/'))
            .map(|word| word.trim_end_matches('.').trim_start_matches(['.', '/']))
            .collect();
        let expected = wanted.iter().filter(|path| spelled.contains(path.as_str()));
        expected.map(|path| (id, path.clone())).collect()
    }

    /// What keeps [`Site::reach`] from `path`. Nothing does if it is plainly not there.
    pub fn obstacle(&self, path: &str) -> Option<Obstacle> {
        self.look_for(path).obstacle
    }

    pub(super) fn look_for(&self, wanted: &str) -> Reached {
        let mut reached = Reached::default();
        let (path, folders) = match wanted.strip_prefix('/') {
            Some(path) => (path, self.folder.ancestors().count()),
            None => (wanted, 1),
        };
        let fixed = path
            .find('*')
            .map_or(path.len(), |star| path[..star].rfind('/').unwrap_or(0));
        let (fixed, pattern) = path.split_at(fixed);
        let pattern: Vec<_> = pattern.split('/').filter(|part| !part.is_empty()).collect();
        let top = self.root.source.location();
        for folder in self.folder.ancestors().take(folders) {
            let location = paths::descend(&top.join(folder), fixed);
            match location
                .as_deref()
                .and_then(|location| location.strip_prefix(top).ok())
            {
                Some(start) => self.walk(start, &pattern, &mut reached),
                None => reached.obstacle = Some(Obstacle::AboveRoot),
            }
        }
        if self.root.is_lone && reached.files.is_empty() {
            reached.obstacle.get_or_insert(Obstacle::NotFetched);
        }
        reached.files.sort();
        reached.files.dedup();
        reached
    }

    /// Gathers what `pattern` means below `path`, or with no pattern the file at `path`.
    fn walk(&self, path: &Path, pattern: &[&str], reached: &mut Reached) {
        let source = &self.root.source;
        let (place, kind) = match source.nearest(path) {
            Some((end, kind)) if end == path && kind != EntryKind::Link => (end.into(), Some(kind)),
            // Most wanted paths are guesses that end at a real folder, with no link to resolve.
            Some((nearest, EntryKind::Folder)) => {
                if reached.absent.is_none() && !self.root.hides(path) {
                    reached.absent = self.absent_below(nearest, path);
                }
                return;
            }
            _ => match link::resolve(path, |inner| source.link_target(inner).ok()) {
                Some(end) => (end.clone(), source.kind(&end)),
                None => return reached.obstacle = Some(Obstacle::OutwardLink),
            },
        };
        if self.root.hides(path) || self.root.hides(&place) {
            return;
        }
        let is_folder = kind == Some(EntryKind::Folder) || place.as_os_str().is_empty();
        match (kind, pattern.split_first()) {
            (Some(EntryKind::File), None) => reached.files.push((self.name_of(path), place)),
            (Some(EntryKind::Special(_)), _) => reached.obstacle = Some(Obstacle::Special),
            (_, Some((part, rest))) if is_folder => {
                let entries = source.list(&place).0;
                if entries.iter().all(|entry| entry.name() == ".git") {
                    reached.absent = reached.absent.take().or_else(|| self.absent_around(&place));
                }
                if *part == "**" {
                    self.walk(path, rest, reached);
                }
                for entry in entries {
                    reached.entries_seen += 1;
                    let inner = path.join(entry.path.file_name().unwrap_or_default());
                    match *part {
                        _ if reached.entries_seen > MAX_GLOB_ENTRIES => {
                            return reached.obstacle = Some(Obstacle::TooWide);
                        }
                        "**" if entry.kind == EntryKind::Folder && entry.name() != ".git" => {
                            self.walk(&inner, pattern, reached)
                        }
                        "**" => {}
                        part if wildcard(part, entry.name()) => self.walk(&inner, rest, reached),
                        _ => {}
                    }
                }
            }
            _ => reached.absent = reached.absent.take().or_else(|| self.absent_around(&place)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stays_in_its_name_and_never_climbs() {
        for (pattern, path, expected) in [
            ("../lib/*.sh", "../lib/a.sh", true),
            ("../lib/*.sh", "../lib/b/a.sh", false),
            ("lib/**/*.sh", "lib/a.sh", true),
            ("lib/**/*.sh", "lib/b/c/a.sh", true),
            ("*/a.sh", "../a.sh", false),
            ("**/a.sh", "../b/a.sh", false),
        ] {
            assert_eq!(glob_matches(pattern, path), expected, "{pattern} on {path}");
        }
    }
}
