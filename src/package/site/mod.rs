//! A package that was found, and the reading of its entries from their source.

mod absent;
mod address;
mod call;
mod census;
mod compared;
mod named;
mod nested;
mod reach;
#[cfg(feature = "cli")]
mod replicated;

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use address::{Address, ArchiveAddress, Opener};
pub use census::Census;
pub use nested::NestedFile;
pub use reach::glob_matches;

use self::absent::Absent;
use super::assemble::{file_hasher, reading_order};
use super::git::GitFilter;
use super::layout::LAYOUT;
use super::own::{Bearings, Own};
use super::root::Root;
use super::{Package, paths};
use crate::catalog;
use crate::model::{Class, MAX_HASHED_BYTES, PackageKind};
use crate::source::{Budget, Content, Entry, EntryKind, Item, ReadError, link, portable};

/// A package that was found and not yet read.
#[derive(Debug)]
pub struct Site {
    pub path: String,
    pub kind: PackageKind,
    /// The index of the innermost enclosing skill or plugin.
    pub parent: Option<usize>,
    root: Arc<Root>,
    /// Relative to the root, as every other path here is.
    folder: PathBuf,
    extent: Extent,
    /// Its share of what has no place in its archive's tree, as indices.
    pub(super) strays: Vec<usize>,
    own: Option<Own>,
    call: Option<Bearings>,
}

#[derive(Debug)]
enum Extent {
    /// The whole folder but for these nested packages.
    AllExcept(BTreeSet<PathBuf>),
    Only(Vec<Entry>),
}

impl Site {
    pub(super) fn whole_folder(
        root: &Arc<Root>,
        folder: PathBuf,
        kind: PackageKind,
        parent: Option<usize>,
    ) -> Self {
        let extent = Extent::AllExcept(BTreeSet::new());
        Self {
            path: root.show(&folder),
            kind,
            parent,
            root: Arc::clone(root),
            folder,
            extent,
            strays: Vec::new(),
            own: None,
            call: None,
        }
    }

    /// A package of just these entries.
    pub(super) fn listed(
        root: &Arc<Root>,
        folder: PathBuf,
        kind: PackageKind,
        entries: Vec<Entry>,
    ) -> Self {
        Self {
            extent: Extent::Only(entries),
            ..Self::whole_folder(root, folder, kind, None)
        }
    }

    /// The same, as part of the configuration on this machine.
    pub(super) fn of_own(self, own: Own) -> Self {
        let own = Some(own);
        Self { own, ..self }
    }

    pub(super) fn leave_out(&mut self, package: PathBuf) {
        if let Extent::AllExcept(nested) = &mut self.extent {
            nested.insert(package);
        }
    }

    /// Leaves out the file at the absolute `location`, if it is one of its own.
    pub(super) fn give_up(&mut self, location: &Path) {
        let path = location.strip_prefix(self.root.source.location());
        if let Some(path) = path.ok().filter(|_| self.owns(location)) {
            self.leave_out(path.to_owned());
        }
    }

    /// Its folder: absolute, and free of links. In an archive or a fetched source it is only a label.
    pub fn location(&self) -> PathBuf {
        self.root
            .source
            .location()
            .join(&self.folder)
            .components()
            .collect()
    }

    /// The real file that it lies in, if that is an archive, as reports show it.
    pub fn archive_name(&self) -> Option<String> {
        // One that was opened from its address names everything from its own folder.
        let packing = self.root.packing.as_ref().filter(|_| self.path != ".");
        Some(packing?.file.clone())
    }

    /// The archive that directly holds it, which may lie in another, as its path spells that.
    pub fn innermost_archive(&self) -> Option<&str> {
        self.root.archive()
    }

    /// The location of the real file.
    pub fn archive_file(&self) -> Option<&Path> {
        Some(&self.root.packing.as_ref()?.way[0])
    }

    /// Whether the file at the absolute `location` is one of its own.
    pub fn owns(&self, location: &Path) -> bool {
        let Ok(path) = location.strip_prefix(self.root.source.location()) else {
            return false;
        };
        match &self.extent {
            Extent::AllExcept(nested) => {
                path.starts_with(&self.folder)
                    && !path.ancestors().any(|above| nested.contains(above))
            }
            Extent::Only(entries) => entries.iter().any(|entry| entry.path == path),
        }
    }

    /// Reads the package, with the user's own secrets masked. Failures become gaps.
    pub fn load(&self) -> Package {
        let mut package = self.load_unmasked();
        package.own.iter_mut().for_each(|own| own.is_open = false);
        package.mask();
        package
    }

    /// For the analysis, which must see all. [`Package::mask`] has to follow before anything is shown.
    pub fn load_unmasked(&self) -> Package {
        let mut budget = Budget::default();
        let (mut entries, mut items, absent) = self.list();
        entries.sort_by_cached_key(|entry| {
            reading_order(
                &self.name_of(&entry.path),
                self.root.source.size(&entry.path),
            )
        });
        items.extend(budget.read_each(&entries, |entry, budget| self.read(entry, budget)));
        let (top, strays) = self.read_strays(&mut budget);
        let (archive, name) = (self.root.archive(), self.folder_name());
        let mut package = Package::assemble(&self.path, archive, &name, self.kind, items, budget);
        package.add_strays(&top, strays);
        for submodule in &absent {
            self.note_absent(&mut package, submodule);
        }
        self.hash_unread(&mut package, &entries);
        let (nested, limit) = self.nested_files();
        package.nested = nested;
        limit
            .into_iter()
            .for_each(|limit| package.add_gap("", limit));
        package.roles.folder = (self.kind == PackageKind::Project).then_some(name);
        package.own = self.own.clone();
        package.call = self.call.clone();
        if package.is_call() {
            // A clone chooses its folder's name, which must not make a host its own service.
            package.name.clear();
        }
        self.assign_roles(&mut package);
        package
    }

    /// The name of a package that gives itself none.
    pub fn folder_name(&self) -> String {
        match &self.root.name {
            Some(name) if self.folder.as_os_str().is_empty() => name.clone(),
            _ => portable(Path::new(self.location().file_name().unwrap_or_default())),
        }
    }

    /// Its strays, and the way from its folder to the top of the archive that they belong to.
    fn read_strays(&self, budget: &mut Budget) -> (String, Vec<Item>) {
        let Some(bundle) = &self.root.bundle else {
            return Default::default();
        };
        let read = |index: &usize, budget: &mut Budget| bundle.read_stray(*index, budget);
        let top = paths::relative(&self.location(), bundle.top());
        (top, budget.read_each(&self.strays, read))
    }

    /// A digest that policy accepts must cover the files that were too large to inspect.
    fn hash_unread(&self, package: &mut Package, entries: &[Entry]) {
        let mut allowance = MAX_HASHED_BYTES;
        for entry in entries.iter().filter(|entry| entry.kind == EntryKind::File) {
            let name = self.name_of(&entry.path);
            if !package.unhashed.contains(&name) {
                continue;
            }
            // A file that cannot be hashed is a gap already, and stays without a digest.
            let _ = self
                .root
                .source
                .with_content(&entry.path, &mut |file, size| {
                    let Some(left) = allowance.checked_sub(size) else {
                        return;
                    };
                    allowance = left;
                    if let Ok(hasher) = file_hasher().update_reader(file.take(size)) {
                        package.hashes.insert(name.clone(), hasher.finalize());
                        package.unhashed.remove(&name);
                    }
                });
        }
        package.update_digest();
    }

    /// The entries to read, the folders that could not be listed, and the absent submodules.
    fn list(&self) -> (Vec<Entry>, Vec<Item>, BTreeSet<Absent>) {
        let nested = match &self.extent {
            Extent::AllExcept(nested) => nested,
            Extent::Only(entries) => return (entries.clone(), Vec::new(), BTreeSet::new()),
        };
        let (mut entries, mut failures, mut has_empty_folder) = (Vec::new(), Vec::new(), false);
        let mut git = GitFilter::new(&*self.root.source);
        let mut pending = vec![self.folder.clone()];
        while let Some(folder) = pending.pop() {
            let (listed, failure) = self.root.source.list(&folder);
            has_empty_folder |= listed.iter().all(|entry| entry.name() == ".git");
            failures.extend(failure.map(|cause| Item {
                name: self.name_of(&folder),
                content: Content::Unread(cause),
            }));
            for entry in listed {
                if self.root.is_excluded(&entry.path)
                    || nested.contains(&entry.path)
                    || git.passes_over(&entry)
                {
                    continue;
                }
                match entry.kind {
                    EntryKind::Folder => pending.push(entry.path),
                    _ => entries.push(entry),
                }
            }
        }
        let absent = self.absent_submodules(&entries, has_empty_folder);
        (entries, failures, absent)
    }

    fn read(&self, entry: &Entry, budget: &mut Budget) -> Item {
        let source = &self.root.source;
        let content = match entry.kind {
            EntryKind::Special(what) => Content::Unread(ReadError::Special(what)),
            EntryKind::Link => match source.link_target(&entry.path) {
                Ok(target) => Content::Link {
                    target: portable(&target),
                    resolved: self.resolve(&entry.path),
                },
                Err(cause) => Content::Unread(cause.into()),
            },
            EntryKind::File | EntryKind::Folder => source.read(&entry.path, budget).into(),
        };
        Item {
            name: self.name_of(&entry.path),
            content,
        }
    }

    /// Where the link at `path` ends, if that is inside the package.
    fn resolve(&self, path: &Path) -> Option<String> {
        if matches!(self.extent, Extent::Only(_)) {
            return self.resolve_in_project(path);
        }
        let target_of = |inner: &Path| self.root.source.link_target(&self.folder.join(inner)).ok();
        let end = link::resolve(path.strip_prefix(&self.folder).ok()?, target_of)?;
        let entry = Entry {
            path: self.folder.join(&end),
            kind: EntryKind::File,
        };
        // A link must not lend an innocent name to a file that was passed over.
        let is_inside = self.root.source.kind(&entry.path) != Some(EntryKind::File)
            || !GitFilter::new(&*self.root.source).passes_over(&entry);
        is_inside.then(|| portable(&end))
    }

    /// What a link in the place of a host's file leads to joins the project, unless it is a secret.
    fn resolve_in_project(&self, path: &Path) -> Option<String> {
        let end = link::resolve(path, |inner| self.root.source.link_target(inner).ok())?;
        let (own, name) = (self.name_of(path), self.name_of(&end));
        let is_read = LAYOUT.project_depth(&own, false).is_some()
            && self.root.source.kind(&end).is_some()
            && !self.root.hides(&end)
            && !catalog::paths::class(&name).is(Class::Secret);
        (is_read || LAYOUT.project_depth(&name, false) == Some(0)).then_some(name)
    }

    fn name_of(&self, path: &Path) -> String {
        paths::relative(&self.folder, path)
    }
}
