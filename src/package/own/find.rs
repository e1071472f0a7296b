//! Makes one package of the loose files that hosts load from a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::inline::WithInline;
use super::links::ThroughLinks;
use super::{Bearings, Own};
use crate::catalog::agents::{AGENTS, Files, Pattern, Role};
use crate::catalog::paths::class;
use crate::catalog::wildcard;
use crate::model::{Class, Gap, PackageKind};
use crate::package::exclude::Excludes;
use crate::package::roles::suits;
use crate::package::root::Root;
use crate::package::site::Site;
use crate::package::{DiscoverError, Discovery, FileKind, language, paths};
use crate::source::{Entry, EntryKind, Folder, ReadError, portable};

/// A folder from which hosts load settings and instructions.
#[derive(Debug)]
pub struct HostFolder {
    /// Absolute.
    pub path: PathBuf,
    /// If it is a project's, that project's top, out of which no link is followed.
    pub project: Option<PathBuf>,
    pub wanted: Arc<[Wanted]>,
}

#[derive(Debug, Clone)]
pub struct Wanted {
    /// By its place in the catalogue.
    pub host: usize,
    pub pattern: String,
    pub role: Role,
    pub files: &'static Files,
    /// The file's content, if the host takes that from a variable.
    pub inline: Option<Vec<u8>>,
}

impl Wanted {
    /// Logs and caches lie among a host's files too, and are the user's history.
    fn takes(&self, entry: &Entry) -> bool {
        let (name, last) = (entry.name(), paths::last_component(&self.pattern));
        let kind = language::kind_of_name(name);
        let is_plain = match self.role {
            Role::Support => false,
            Role::Program => !name.contains('.'),
            _ => !name.starts_with('.') && paths::extension(name) != "log",
        };
        entry.kind == EntryKind::Link
            || last.contains('.') && wildcard(last, name)
            || suits(self.role, &kind)
            || kind == FileKind::Text && is_plain
    }
}

impl HostFolder {
    fn open(&self, excludes: &Arc<Excludes>) -> io::Result<Root> {
        let Some(project) = &self.project else {
            let top = self.path.ancestors().last().unwrap_or(&self.path);
            let own = self.path.strip_prefix(top).unwrap_or(&self.path);
            let inline =
                |wanted: &Wanted| Some((own.join(&wanted.pattern), wanted.inline.clone()?));
            let tree = WithInline {
                disk: ThroughLinks(Folder::whole_drive(top)),
                files: self.wanted.iter().filter_map(inline).collect(),
            };
            return Ok(Root::new(Arc::new(tree), portable(top), excludes));
        };
        let is_current = Path::new(".")
            .canonicalize()
            .is_ok_and(|own| own == *project);
        let shown = if is_current {
            ".".into()
        } else {
            portable(project)
        };
        Ok(Root::new(Arc::new(Folder::open(project)?), shown, excludes))
    }
}

impl Discovery {
    /// Adds a package for each of `folders` that holds something. Returns the hosts that load each,
    /// by its location and kind.
    pub fn add_host_folders(
        &mut self,
        folders: &[HostFolder],
        home: &Path,
        excludes: &[String],
    ) -> Result<BTreeMap<(PathBuf, PackageKind), BTreeSet<usize>>, DiscoverError> {
        let (excludes, mut loaders) = (Arc::new(Excludes::new(excludes)?), BTreeMap::new());
        for folder in folders {
            match folder.open(&excludes) {
                Ok(root) => {
                    if let Some((site, hosts)) = self.site_of(folder, Arc::new(root), home) {
                        loaders.insert((site.location(), site.kind), hosts);
                        self.sites.push(site);
                    }
                }
                Err(cause) => self.gaps.push(Gap {
                    file: portable(&folder.path),
                    member: None,
                    reason: cause.to_string(),
                }),
            }
        }
        self.sort();
        Ok(loaders)
    }

    /// Whether no other package has the file at `place`. A host may keep the user's keys in a plugin's
    /// folder, and then the plugin gives that file up.
    fn frees(&mut self, place: &Path, is_users: bool) -> bool {
        let real = place.canonicalize().ok().filter(|_| is_users);
        let is_keys = is_users && class(&portable(place)) == Class::EnvFile;
        if let Some(real) = real.filter(|_| is_keys) {
            self.sites.iter_mut().for_each(|site| site.give_up(&real));
        }
        !self.sites.iter().any(|site| site.owns(place))
    }

    fn site_of(
        &mut self,
        folder: &HostFolder,
        root: Arc<Root>,
        home: &Path,
    ) -> Option<(Site, BTreeSet<usize>)> {
        let top = root.source.location();
        let own = folder.path.strip_prefix(top).ok()?;
        let (mut entries, mut listed, mut hosts) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
        // Claude Code keeps one file beside its folder.
        for (base, prefix) in [(Some(own), ""), (own.parent(), "../")] {
            let here = folder.wanted.iter().filter_map(|wanted| {
                let pattern = wanted
                    .pattern
                    .strip_prefix(prefix)
                    .filter(|rest| !rest.starts_with("../"))?;
                Some((Pattern::new(pattern), wanted))
            });
            let (patterns, wanted): (Vec<_>, Vec<_>) = here.unzip();
            let Some(base) = base
                .filter(|base| !patterns.is_empty() && top.join(base).try_exists().unwrap_or(true))
            else {
                continue;
            };
            let mut is_included = |path: &Path| {
                let matched = root.exclusions(path);
                matched
                    .iter()
                    .for_each(|pattern| self.excluded[*pattern].matched += 1);
                matched.is_empty()
            };
            // What lies in these is read if something that is loaded uses it.
            let is_tooling =
                |name: &str| matches!(name, ".git" | ".venv") || AGENTS.unsearched.has(name);
            let is_loaded_anyway = |entry: &Entry| {
                let below = portable(entry.path.strip_prefix(base).unwrap_or(&entry.path));
                let below = Vec::from_iter(below.split('/'));
                let mut covering = patterns
                    .iter()
                    .zip(&wanted)
                    .filter(|(pattern, _)| pattern.passes_through(&below));
                covering.any(|(_, wanted)| !matches!(wanted.role, Role::Program | Role::Support))
            };
            let (mut found, failures) = matching(&root, base, &patterns, |entry| {
                (!is_tooling(entry.name()) || is_loaded_anyway(entry)) && is_included(&entry.path)
            });
            found.retain(|entry| is_included(&entry.path));
            self.gaps.extend(
                failures
                    .into_iter()
                    .map(|(path, cause)| root.gap(&path, cause)),
            );
            for entry in found {
                let below = portable(entry.path.strip_prefix(base).unwrap_or(&entry.path));
                let below = Vec::from_iter(below.split('/'));
                let fits = |pattern: &Pattern| {
                    pattern.covers(&below)
                        || entry.kind == EntryKind::Link && pattern.passes_through(&below)
                };
                let takers = patterns
                    .iter()
                    .zip(&wanted)
                    .filter(|(pattern, wanted)| fits(pattern) && wanted.takes(&entry));
                let takers: Vec<_> = takers.map(|(_, wanted)| *wanted).collect();
                let place = top.join(&entry.path);
                let suited = takers
                    .iter()
                    .find(|wanted| suits(wanted.role, &language::kind_of_name(entry.name())));
                if let Some(first) = suited.or(takers.first())
                    && self.frees(&place, folder.project.is_none())
                {
                    hosts.extend(takers.iter().map(|wanted| wanted.host));
                    if entry.kind != EntryKind::Link {
                        listed.insert(paths::relative(own, &entry.path), (first.role, first.files));
                    }
                    entries.push(entry);
                }
            }
        }
        let kind = match folder.project {
            Some(_) => PackageKind::Project,
            None => PackageKind::Settings,
        };
        let private = Own {
            bearings: Bearings {
                folder: folder.path.clone(),
                home: home.to_owned(),
                top: top.to_owned(),
            },
            listed,
            is_open: true,
            masked: 0,
            secrets: BTreeSet::new(),
        };
        let site =
            (!entries.is_empty()).then(|| Site::listed(&root, own.to_owned(), kind, entries))?;
        Some((site.of_own(private), hosts))
    }
}

/// What `patterns` cover under `folder`, and the folders on the way that cannot be listed.
/// A folder is entered only if it is `wanted`.
fn matching(
    root: &Root,
    folder: &Path,
    patterns: &[Pattern],
    mut wanted: impl FnMut(&Entry) -> bool,
) -> (Vec<Entry>, Vec<(PathBuf, ReadError)>) {
    let (mut found, mut failures, mut pending) = (Vec::new(), Vec::new(), vec![folder.to_owned()]);
    while let Some(next) = pending.pop() {
        let (entries, failure) = root.source.list(&next);
        failures.extend(failure.map(|cause| (next, cause)));
        for entry in entries {
            let below = portable(entry.path.strip_prefix(folder).unwrap_or(&entry.path));
            let below: Vec<_> = below.split('/').collect();
            let is_on_the_way = patterns
                .iter()
                .any(|pattern| pattern.passes_through(&below));
            match entry.kind {
                EntryKind::Folder if is_on_the_way && wanted(&entry) => pending.push(entry.path),
                EntryKind::Folder => {}
                EntryKind::Link if is_on_the_way => found.push(entry),
                _ if patterns.iter().any(|pattern| pattern.covers(&below)) => found.push(entry),
                _ => {}
            }
        }
    }
    found.sort_by(|a, b| a.path.cmp(&b.path));
    (found, failures)
}
