//! Chooses the unchanged packages to analyse, to learn whether they reach a changed file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::signs::{Signs, Way, Words};
use super::{Changes, compare};
use crate::model::{MAX_FILE_BYTES, MAX_RECHECKED_BYTES, MAX_RECHECKED_PACKAGES, PackageKind};
use crate::package::decode::forced_text;
use crate::package::root::Root;
use crate::package::{Discovery, FileKind, language, paths};
use crate::source::git::Likeness;
use crate::source::{Budget, Entry, EntryKind, Tree, portable};

/// The index of each skill and plugin, by its folder.
type Folders = FxHashMap<PathBuf, usize>;

impl Changes<'_> {
    /// The indices of the packages to analyse. That is all of them, unless the repository is large
    /// and every changed file is judged in any case: with its package, or as a document in none,
    /// whose bytes `is_harmless` is asked about.
    pub fn possible_callers(
        &self,
        found: &Discovery,
        before: &Discovery,
        is_harmless: &dyn Fn(&[u8]) -> bool,
    ) -> BTreeSet<usize> {
        let all = || (0..found.sites.len()).collect();
        let is_whole = |root: &Root| root.source.location() == self.checkout.location();
        let sees_all = found.roots.iter().any(|root| is_whole(root));
        if sees_all && self.changed.is_empty() {
            return BTreeSet::new();
        }
        if found.sites.len() <= MAX_RECHECKED_PACKAGES || !sees_all && self.go_beyond(found) {
            return all();
        }
        self.callers_by_signs(found, before, is_harmless)
            .unwrap_or_else(all)
    }

    /// Whether anything changed in the repository outside the scanned folders.
    fn go_beyond(&self, found: &Discovery) -> bool {
        let Some(first) = found.roots.first() else {
            return false;
        };
        let scanned = first
            .source
            .location()
            .strip_prefix(self.checkout.location());
        let whole = Root {
            source: std::sync::Arc::new(self.checkout.clone()),
            scanned: scanned.ok().map(Path::to_owned),
            ..Root::clone(first)
        };
        let is_scanned = |path: &Path| {
            let location = self.checkout.location().join(path);
            (found.roots.iter()).any(|root| root.source.location() == location)
        };
        let skips = |path: &Path| is_scanned(path) || whole.is_excluded(path);
        let compared = compare(&*whole.source, Path::new(""), &skips, self.sides());
        compared.iter().any(|(_, now)| *now != Likeness::Same)
    }

    /// `None` if signs are not to be relied on.
    fn callers_by_signs(
        &self,
        found: &Discovery,
        before: &Discovery,
        is_harmless: &dyn Fn(&[u8]) -> bool,
    ) -> Option<BTreeSet<usize>> {
        let sites = found.sites.iter().enumerate();
        let (projects, folders): (Vec<_>, Vec<_>) =
            sites.partition(|(_, site)| site.kind == PackageKind::Project);
        let folders = folders
            .iter()
            .map(|(index, site)| (site.location(), *index));
        let folders: Folders = folders.collect();
        let owner = |file: &Path| file.ancestors().find_map(|up| folders.get_key_value(up));
        let earlier = before
            .sites
            .iter()
            .filter(|site| site.kind != PackageKind::Project);
        let earlier: BTreeSet<_> = earlier.map(|site| site.location()).collect();
        let paths = self.changed.iter().map(|file| {
            let is_removed = || file.symlink_metadata().is_err();
            let former = || {
                file.ancestors()
                    .find_map(|up| earlier.get(up))
                    .filter(|_| is_removed())
            };
            let loose = || {
                file.parent()
                    .filter(|_| self.is_document(file, is_harmless))
            };
            let package = owner(file).map(|(folder, _)| folder).or_else(former);
            let package = package.map(PathBuf::as_path).or_else(loose)?;
            Some(Way::to(file, package, self.checkout.location()))
        });
        let paths: BTreeSet<_> = paths.collect::<Option<_>>()?;
        let words = Words::new(paths.iter().flat_map(Way::words));

        let mut files = FxHashMap::<_, Vec<_>>::default();
        let mut scripts = Vec::new();
        for entry in &self.unchanged {
            match owner(&entry.path) {
                Some(package) => files.entry(package).or_default().push(entry),
                None if matches!(language::kind_of_name(entry.name()), FileKind::Code(_)) => {
                    scripts.push(entry)
                }
                None => {}
            }
        }
        // Any package may run a script that lies outside them all, and that names the changed file.
        let (mut signs, _) = self.signs_in(self.checkout.location(), &scripts, &words);
        signs.is_open = false;
        if paths.iter().any(|path| signs.allow(path)) {
            return None;
        }
        let read = files.par_iter().map(|((folder, index), files)| {
            let (signs, size) = self.signs_in(folder, files, &words);
            let may_call = paths.iter().any(|path| signs.allow(path));
            (may_call.then_some(**index), size)
        });
        let (callers, sizes): (Vec<_>, Vec<_>) = read.unzip();
        let mut callers: BTreeSet<_> = callers.into_iter().flatten().collect();

        // These reach into a package without having to name its folder.
        callers.extend(projects.iter().map(|(index, _)| index));
        let enclosing = self.changed.iter().flat_map(|path| path.ancestors());
        let enclosing: BTreeSet<_> = enclosing.filter_map(|up| folders.get(up)).collect();
        let nested = (0..found.sites.len()).filter(|index| {
            let mut line = std::iter::successors(Some(*index), |own| found.sites[*own].parent);
            line.any(|own| enclosing.contains(&own))
        });
        callers.extend(nested);
        (sizes.iter().sum::<usize>() > MAX_RECHECKED_BYTES).then_some(callers)
    }

    /// Whether the file at `location` is Markdown that passes `test`, or was Markdown and is gone.
    fn is_document(&self, location: &Path, test: &dyn Fn(&[u8]) -> bool) -> bool {
        let Ok(path) = location.strip_prefix(self.checkout.location()) else {
            return false;
        };
        language::kind_of_name(&portable(path)) == FileKind::Markdown
            && self.checkout.kind(path).is_none_or(|kind| {
                let read = || self.checkout.read(path, &mut Budget::default());
                kind == EntryKind::File && read().is_ok_and(|bytes| test(&bytes))
            })
    }

    /// The signs in the `files` of the package in `folder`, and their size.
    fn signs_in<'w>(
        &self,
        folder: &Path,
        files: &[&Entry],
        words: &'w Words,
    ) -> (Signs<'w>, usize) {
        let (mut signs, mut size) = (Signs::default(), 0);
        let inside = |location: &Path| {
            Some(
                location
                    .strip_prefix(self.checkout.location())
                    .ok()?
                    .to_owned(),
            )
        };
        let is_file = |path: &str| {
            let location = paths::descend(folder, path).unwrap_or_default();
            let kind = inside(&location).and_then(|path| self.checkout.kind(&path));
            kind == Some(EntryKind::File) || location.is_file()
        };
        for file in files {
            let path = inside(&file.path).filter(|_| file.kind == EntryKind::File);
            let bytes = path.and_then(|path| self.checkout.read_start(&path, MAX_FILE_BYTES).ok());
            let Some(mut bytes) = bytes else {
                signs.is_open = true;
                continue;
            };
            if bytes.iter().take(8).any(|byte| *byte == 0) {
                bytes = forced_text(&bytes).into_bytes();
            }
            size += bytes.len();
            signs.read(&paths::relative(folder, &file.path), &bytes, words, is_file);
        }
        (signs, size)
    }
}
