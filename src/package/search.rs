//! Walks the roots' listings, and decides which folders are packages. Keeps no list of a
//! package's files, so memory grows with the number of packages only.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Discovery;
use super::git::GitFilter;
use super::layout::LAYOUT;
use super::site::{Root, Site};
use crate::model::{Exclusion, Gap, PackageKind};
use crate::source::{Entry, EntryKind, portable};

pub struct Search {
    found: Discovery,
    /// The real location of every package found.
    seen: BTreeSet<PathBuf>,
    /// Installers' links. They wait, so that a package keeps its real path if a root holds it.
    linked: VecDeque<Root>,
}

impl Search {
    pub fn new(patterns: &[String]) -> Self {
        let unmatched = |pattern: &String| Exclusion {
            pattern: pattern.clone(),
            matched: 0,
        };
        let excluded = patterns.iter().map(unmatched).collect();
        Self {
            found: Discovery {
                sites: Vec::new(),
                excluded,
                roots: Vec::new(),
                gaps: Vec::new(),
            },
            seen: BTreeSet::new(),
            linked: VecDeque::new(),
        }
    }

    pub fn excluded_count(&self) -> usize {
        self.found
            .excluded
            .iter()
            .map(|exclusion| exclusion.matched)
            .sum()
    }

    /// Returns whether `root` holds a package, or a gap that may hide one.
    pub fn add_root(&mut self, root: Root) -> bool {
        let location = root.source.location();
        let next_seen = self.seen.range(location.to_path_buf()..).next();
        if next_seen.is_some_and(|package| package.starts_with(location)) {
            return true;
        }
        let tally = |search: &Self| {
            search.found.sites.len() + search.found.gaps.len() + search.linked.len()
        };
        let before = tally(self);
        if !self.count_exclusion(&root, Path::new("")) {
            self.walk(&Arc::new(root));
        }
        tally(self) > before
    }

    /// The sites are in the order found.
    pub fn finish(mut self) -> Discovery {
        while let Some(root) = self.linked.pop_front() {
            if !self.seen.contains(root.source.location()) {
                self.walk(&Arc::new(root));
            }
        }
        self.found
    }

    fn walk(&mut self, root: &Arc<Root>) {
        self.found.roots.push(Arc::clone(root));
        let mut projects = BTreeMap::<PathBuf, Vec<Entry>>::new();
        let mut pending = vec![(PathBuf::new(), None::<usize>)];
        while let Some((folder, mut owner)) = pending.pop() {
            let (mut entries, failure) = root.source.list(&folder);
            entries.retain(|entry| !self.count_exclusion(root, &entry.path));
            if let Some(kind) = package_kind(root, &entries, owner.is_some()) {
                if let Some(owner) = owner {
                    self.found.sites[owner].leave_out(folder.clone());
                }
                if !self.seen.insert(root.source.location().join(&folder)) {
                    continue;
                }
                self.found
                    .sites
                    .push(Site::whole_folder(root, folder.clone(), kind, owner));
                owner = Some(self.found.sites.len() - 1);
            }
            // Inside a package, loading meets the same failure and reports it there.
            if let (Some(failure), None) = (failure, owner) {
                self.found.gaps.push(Gap {
                    file: root.show(&folder),
                    member: None,
                    reason: failure.to_string(),
                });
            }
            for entry in entries {
                if entry.kind == EntryKind::Folder {
                    pending.push((entry.path, owner));
                } else if owner.is_none()
                    && !self.follow_installer_link(root, &entry)
                    && let Some(project) = project_of(root, &entry)
                {
                    projects.entry(project).or_default().push(entry);
                }
            }
        }
        for (folder, entries) in projects {
            self.seen.insert(root.source.location().join(&folder));
            self.found.sites.push(Site::project(root, folder, entries));
        }
    }

    /// Returns whether `path` is excluded.
    fn count_exclusion(&mut self, root: &Root, path: &Path) -> bool {
        let patterns = root.excludes.matching(&root.shown, path);
        for &pattern in &patterns {
            self.found.excluded[pattern].matched += 1;
        }
        !patterns.is_empty()
    }

    /// Queues a link to a package, or the packages directly in a linked `skills` folder. Looking
    /// no deeper keeps a link to `/` from widening the scan. Returns whether it led to a package.
    fn follow_installer_link(&mut self, root: &Root, entry: &Entry) -> bool {
        let Some(target) = (entry.kind == EntryKind::Link)
            .then(|| root.enter(&entry.path))
            .flatten()
        else {
            return false;
        };
        if is_package(&target) {
            self.linked.push_back(target);
            // A link that also stands for agent settings is still reported with its project.
            return project_of(root, entry).is_none();
        }
        if LAYOUT.is_install_folder(entry.name())
            && !target.source.location().starts_with(root.source.location())
        {
            for child in target.source.list(Path::new("")).0 {
                if let Some(package) = target.enter(&child.path).filter(is_package)
                    && !self.count_exclusion(root, &entry.path.join(&child.path))
                {
                    self.linked.push_back(package);
                }
            }
        }
        false
    }
}

fn is_package(root: &Root) -> bool {
    package_kind(root, &root.source.list(Path::new("")).0, false).is_some()
}

/// What the folder that holds `entries` is, if it is a package.
fn package_kind(root: &Root, entries: &[Entry], in_package: bool) -> Option<PackageKind> {
    let is_manifest = |entry: &Entry| {
        entry.kind != EntryKind::Folder
            && LAYOUT.is_manifest(entry.name())
            // A branch may be called `skill.md`.
            && !GitFilter::new(&*root.source).passes_over(entry)
    };
    if entries.iter().any(is_manifest) {
        return Some(PackageKind::Skill);
    }
    let is_plugin = entries.iter().any(|entry| {
        let marks = |markers: &[String], by_link| {
            markers
                .iter()
                .any(|marker| leads_to(root, entry, marker, by_link))
        };
        // `.claude/hooks/hooks.json` belongs to its project.
        marks(&LAYOUT.plugin_manifests, true)
            || (!in_package
                && marks(&LAYOUT.plugin_hints, false)
                && project_of(root, entry).is_none())
    });
    is_plugin.then_some(PackageKind::Plugin)
}

/// Whether `entry` is the file `marker` or the folder that holds it. With `by_link`, a link in
/// that folder's place counts, since it may hide the marker.
fn leads_to(root: &Root, entry: &Entry, marker: &str, by_link: bool) -> bool {
    let (first, rest) = marker.split_once('/').unwrap_or((marker, ""));
    if !entry.name().eq_ignore_ascii_case(first) {
        return false;
    }
    match entry.kind {
        kind if rest.is_empty() => kind != EntryKind::Folder,
        EntryKind::Folder => {
            let children = root.source.list(&entry.path).0;
            children
                .iter()
                .any(|child| !root.is_excluded(&child.path) && leads_to(root, child, rest, by_link))
        }
        kind => by_link && kind == EntryKind::Link,
    }
}

/// The project folder whose agent surface `entry` is.
fn project_of(root: &Root, entry: &Entry) -> Option<PathBuf> {
    // The root's own name counts, so that scanning `.claude` finds the settings in it.
    let root_name = root
        .source
        .location()
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let path = format!("{root_name}/{}", portable(&entry.path));
    let depth = LAYOUT.project_depth(&path, entry.kind == EntryKind::Link)?;
    Some(
        entry
            .path
            .components()
            .take(depth.saturating_sub(1))
            .collect(),
    )
}
