//! Fetches each source that is not a path, and turns it into a root: an archive, a lone file or a commit.

use std::path::{Path, PathBuf};

use super::search::Search;
use super::sources::{Gatherer, damaged, open_archive_in};
use super::{Discovery, find_some, lone, marketplace};
use crate::model::{MAX_FOLLOWED_BYTES, MAX_FOLLOWED_ENTRIES, SourceKind, SourceRecord};
use crate::package::layout::LAYOUT;
use crate::package::root::{Packing, Root, Scope};
use crate::package::{DiscoverError, decode, paths};
use crate::source::bundle::{Bundle, Contents};
use crate::source::git::{Commit, sha256};
use crate::source::http::Guard;
use crate::source::{Fetched, Fetching, Payload, Reference, Source, SourceError, portable};

/// Like [`discover`](super::discover), fetching each source that is not a path.
pub fn discover_sources(
    sources: &[Source],
    excludes: &[String],
    fetching: Fetching,
) -> Result<Discovery, DiscoverError> {
    let mut gatherer = Gatherer::new(excludes, fetching)?;
    find_some(gatherer.open_all(sources)?, Search::new(excludes), gatherer)
}

/// Like [`discover_sources`], for an address that a file names and the user does not.
pub fn discover_reference(
    reference: &Reference,
    fetching: Fetching,
) -> Result<Discovery, DiscoverError> {
    let mut gatherer = Gatherer::new(&[], fetching)?;
    let root = gatherer.open_fetched(reference.fetch(&Guard::default(), fetching)?)?;
    find_some(vec![root], Search::new(&[]), gatherer)
}

/// Like [`discover_sources`], for an archive in memory that reports call `name`. It reads no file.
pub fn discover_upload(
    name: &str,
    bytes: Vec<u8>,
    excludes: &[String],
) -> Result<Discovery, DiscoverError> {
    let mut gatherer = Gatherer::new(excludes, Fetching::default())?;
    let record = SourceRecord {
        sha256: Some(sha256(&bytes)),
        ..SourceRecord::new(name, SourceKind::Archive)
    };
    let root = gatherer.open_in_memory(bytes, &record, name)?;
    let root = root.ok_or_else(|| DiscoverError::NotAnArchive { path: name.into() })?;
    gatherer.records.push(record);
    find_some(vec![root], Search::new(excludes), gatherer)
}

/// Fetches and searches each remote entry. One that cannot be becomes a gap.
pub(super) fn follow_remote_entries(search: &mut Search, gatherer: &mut Gatherer) {
    let (mut followed, mut bytes) = (Vec::new(), 0);
    for entry in std::mem::take(&mut search.remote) {
        let gap = if followed.contains(&entry.reference) {
            continue;
        } else if followed.len() >= MAX_FOLLOWED_ENTRIES || bytes >= MAX_FOLLOWED_BYTES {
            entry.unfollowed("this scan has reached its limit on what it fetches")
        } else {
            followed.push(entry.reference.clone());
            let fetched = entry.reference.fetch(&entry.guard, gatherer.fetching);
            let fetched = fetched.map_err(DiscoverError::from);
            match fetched.and_then(|fetched| gatherer.open_fetched(fetched)) {
                Ok(root) => {
                    bytes += root.weight().map_or(0, |weight| {
                        weight.unpacked_bytes.max(weight.stored_bytes as u64)
                    });
                    if search.add_plugin(root) {
                        continue;
                    }
                    entry.gap("was fetched, but could not be scanned as a plugin")
                }
                Err(error) => entry.gap(&format!("was not fetched: {error}")),
            }
        };
        search.add_unopened(gap, None);
    }
    for entry in std::mem::take(&mut search.remote) {
        let gap = entry.unfollowed("what a remote entry names in turn is not fetched");
        search.add_unopened(gap, None);
    }
}

impl Gatherer {
    fn open_all(&mut self, sources: &[Source]) -> Result<Vec<Root>, DiscoverError> {
        if sources.iter().filter(|s| **s == Source::Stdin).count() > 1 {
            return Err(SourceError::StdinTwice.into());
        }
        let mut fetched = Vec::new();
        let unique = sources.iter().filter(|source| {
            let is_repeat = source.needs_network() && fetched.contains(source);
            fetched.extend(source.needs_network().then_some(*source));
            !is_repeat
        });
        unique.map(|source| self.open(source)).collect()
    }

    fn open(&mut self, source: &Source) -> Result<Root, DiscoverError> {
        let fetched = match source {
            Source::Path(path) => return self.open_path(path),
            Source::Stdin => Fetched::stdin(),
            Source::Git(remote) => Fetched::git(remote, None, self.fetching),
            Source::Download(url) => Fetched::download(url, &Guard::named(url), self.fetching),
            Source::ClawHub(slug) => slug.fetch(self.fetching),
        };
        self.open_fetched(fetched?)
    }

    fn open_fetched(&mut self, fetched: Fetched) -> Result<Root, DiscoverError> {
        let mut record = fetched.record;
        // Two URLs may differ only in the query or the user, which are not shown.
        let is_namesake =
            |other: &SourceRecord| other.source == record.source && !is_same(other, &record);
        let mut suffix = String::new();
        if self.records.iter().any(is_namesake) {
            suffix = format!(" ({})", self.records.len() + 1);
        }
        record.source += &suffix;
        let name = &fetched.name;
        let root = match fetched.payload {
            Payload::Commit(mut commit) => {
                commit.shown += &suffix;
                self.open_commit(*commit, name, self.location_of(&record))?
            }
            Payload::Bytes { bytes, folder } => {
                let root = self.open_bytes(bytes, &mut record, name)?;
                match folder {
                    Some(folder) => {
                        let wrapper = root.bundle.as_ref().and_then(Bundle::wrapper);
                        enter(&root, &wrapper.unwrap_or_default().join(folder))?
                    }
                    None => root,
                }
            }
        };
        self.records.push(record);
        let guard = fetched.guard;
        Ok(Root { guard, ..root })
    }

    /// A label under which no other source's files lie. As paths, `a//b` is `a/b` and lies in `a`.
    fn location_of(&self, record: &SourceRecord) -> PathBuf {
        let own = Path::new(&record.source);
        let overlaps = |other: &SourceRecord| {
            let theirs = Path::new(&other.source);
            !is_same(other, record) && (own.starts_with(theirs) || theirs.starts_with(own))
        };
        match self.records.iter().any(overlaps) {
            true => format!("<{}>/{}", self.records.len(), record.source).into(),
            false => own.to_owned(),
        }
    }

    /// `None` if the bytes are no archive.
    fn open_in_memory(
        &self,
        bytes: Vec<u8>,
        record: &SourceRecord,
        name: &str,
    ) -> Result<Option<Root>, DiscoverError> {
        let (shown, location) = (&*record.source, self.location_of(record));
        let contents = Contents::of_archive(bytes, LAYOUT.is_zip(name)).map_err(damaged(shown))?;
        Ok(contents.map(|contents| {
            let bundle = Bundle::in_memory(contents, location.clone());
            let name = LAYOUT.without_archive_ending(name);
            Root {
                packing: Some(Packing::outermost(shown, location)),
                ..Root::of_bundle(bundle, shown, name, &self.excludes)
            }
        }))
    }

    fn open_bytes(
        &self,
        bytes: Vec<u8>,
        record: &mut SourceRecord,
        name: &str,
    ) -> Result<Root, DiscoverError> {
        let (shown, location) = (&*record.source, self.location_of(record));
        let unusable = |what: &str| DiscoverError::Unusable {
            path: shown.to_owned(),
            what: what.to_owned(),
        };
        let is_named_markdown = paths::extension(name) == "md";
        if !is_named_markdown && Contents::is_archive(&bytes, LAYOUT.is_zip(name)) {
            let root = self.open_in_memory(bytes, record, name)?;
            return root.ok_or_else(|| unusable("compressed, but not a tar"));
        }
        let text = match decode::text(&bytes) {
            None if is_named_markdown => decode::forced_text(&bytes),
            text => text.ok_or_else(|| unusable("binary data of another kind"))?,
        };
        let is_marketplace = !is_named_markdown && marketplace::is_manifest(&text);
        if let Some(what) = lone::impostor(&text).filter(|_| !is_marketplace) {
            return Err(unusable(&what));
        } else if !(is_marketplace || is_named_markdown || text.trim_start().starts_with("---"))
            && shown != Fetched::STDIN
        {
            return Err(unusable("other text"));
        }
        let (folder, file) = match shown.rsplit_once('/') {
            Some((folder, file)) if LAYOUT.is_manifest(file) => (folder, file),
            Some((folder, file)) if is_marketplace && LAYOUT.is_marketplace(file) => (folder, file),
            _ if is_marketplace => (shown, "marketplace.json"),
            _ => (shown, "SKILL.md"),
        };
        let bundle = Bundle::in_memory(Contents::of_file(file, bytes), location);
        let name = paths::last_component(folder).trim_matches(['<', '>']);
        let mut root = Root::of_bundle(bundle, folder, name, &self.excludes);
        root.is_lone = !is_marketplace;
        if is_marketplace {
            root.scope = Scope::Manifest(file.into());
        }
        record.kind = SourceKind::File;
        Ok(root)
    }

    fn open_commit(
        &self,
        commit: Commit,
        name: &str,
        location: PathBuf,
    ) -> Result<Root, DiscoverError> {
        let (shown, path) = (commit.shown.clone(), PathBuf::from(&commit.path));
        let whole = |commit: Commit, scope: &Path| {
            let bundle = commit.into_bundle(scope, location)?;
            Ok::<_, DiscoverError>(Root::of_bundle(bundle, &shown, name, &self.excludes))
        };
        let is_file = commit.files().any(|file| file == path);
        if is_file && LAYOUT.is_archive(&commit.path) {
            let root = whole(commit, &path)?;
            return Ok(open_archive_in(&root, &path, &root.show(&path))?.0);
        }
        let (folder, scope) = if is_file && LAYOUT.is_marketplace(&commit.path) {
            let base = marketplace::base_of(&path);
            let manifest = path.strip_prefix(base).unwrap_or(&path);
            (base.to_owned(), Scope::Manifest(manifest.to_owned()))
        } else if LAYOUT.is_manifest(paths::last_component(&commit.path)) {
            (path.parent().unwrap_or(&path).to_owned(), Scope::Whole)
        } else if is_file {
            // A link to any file of a skill stands for the skill.
            let folders = commit.files().filter_map(|file| {
                let is_manifest = LAYOUT.is_manifest(file.file_name()?.to_str()?);
                file.parent()
                    .filter(|folder| is_manifest && path.starts_with(folder))
            });
            let innermost = folders.max().ok_or_else(|| DiscoverError::NotAManifest {
                path: paths::join(&shown, &commit.path),
            })?;
            (innermost.to_owned(), Scope::Whole)
        } else {
            (path, Scope::Whole)
        };
        let root = enter(&whole(commit, &folder)?, &folder)?;
        Ok(Root { scope, ..root })
    }
}

fn is_same(one: &SourceRecord, other: &SourceRecord) -> bool {
    one.source == other.source && one.sha256 == other.sha256 && one.commit == other.commit
}

fn enter(root: &Root, folder: &Path) -> Result<Root, DiscoverError> {
    root.enter(folder).ok_or_else(|| DiscoverError::NoFolder {
        path: root.shown.clone(),
        folder: portable(folder),
    })
}
