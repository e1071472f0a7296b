//! Finds the packages under the scanned paths.

mod absent;
mod archives;
mod compared;
#[cfg(feature = "cli")]
mod fetched;
mod found;
mod installed;
mod listings;
mod lone;
mod marketplace;
mod recognise;
#[cfg(feature = "cli")]
mod replicated;
mod search;
mod sources;
mod unnamed;

use std::path::{Path, PathBuf};

pub use compared::{discover_at, discover_in_working_tree};
#[cfg(feature = "cli")]
pub use fetched::{discover_reference, discover_sources, discover_upload};
pub use found::{Discovery, Link};
pub use installed::{discover_installed, holds_package};
pub use listings::Listing;
pub use search::Scout;

use super::DiscoverError;
use super::root::{Root, Scope};
use super::site::{ArchiveAddress, Opener, Site};
use crate::source::Fetching;
use search::Search;
use sources::Gatherer;

/// Finds each package once, however many of `paths` lead to it. It opens no connection.
pub fn discover(paths: &[PathBuf], excludes: &[String]) -> Result<Discovery, DiscoverError> {
    let mut gatherer = Gatherer::new(excludes, Fetching::default())?;
    let roots = paths.iter().map(|path| gatherer.open_path(path));
    let roots = roots.collect::<Result<_, _>>()?;
    find_some(roots, Search::new(excludes), gatherer)
}

/// Like [`discover`], but an archive under `path` is opened only after `scout` came through it.
pub fn discover_scouted(
    path: &Path,
    excludes: &[String],
    scout: Scout,
) -> Result<Discovery, DiscoverError> {
    let mut search = Search::new(excludes);
    search.scout = Some(scout);
    let mut gatherer = Gatherer::new(excludes, Fetching::default())?;
    find_some(vec![gatherer.open_path(path)?], search, gatherer)
}

/// The scout's part: all the work that a search does on one archive. What it finds is dropped,
/// errors too, since the search itself then meets them.
pub fn scout_archive(opener: &Opener, address: ArchiveAddress, excludes: &[String]) {
    if let Ok(root) = opener.open_archive(address) {
        let mut search = Search::new(excludes);
        search.add_root(root);
        search.finish();
    }
}

/// Fails if a source holds no package.
fn find_some(
    roots: Vec<Root>,
    search: Search,
    gatherer: Gatherer,
) -> Result<Discovery, DiscoverError> {
    match search_roots(roots, search, gatherer) {
        (_, Some(emptiness)) => Err(emptiness),
        (mut discovery, None) => {
            discovery.admit_all();
            Ok(discovery)
        }
    }
}

/// The packages, and the complaint to make if every root was expected to hold one.
fn search_roots(
    mut roots: Vec<Root>,
    mut search: Search,
    mut gatherer: Gatherer,
) -> (Discovery, Option<DiscoverError>) {
    // Outer roots go first, so that a package keeps its parent and the widest reach.
    roots.sort_by_cached_key(|root| (root.scope.clone(), root.source.location().to_owned()));
    roots.dedup_by(|a, b| a.source.location() == b.source.location() && a.scope == b.scope);
    let top = match &roots[..] {
        [only] => only.top(),
        _ => None,
    };

    search.plugins = std::mem::take(&mut gatherer.plugins);
    let (mut empty, mut emptied) = (None, None);
    for root in roots {
        let (path, is_narrow) = (root.shown.clone(), root.scope != Scope::Whole);
        let excluded_before = search.excluded_count();
        if search.add_root(root) || is_narrow && search.excluded_count() == excluded_before {
            continue;
        }
        if search.excluded_count() == excluded_before {
            empty.get_or_insert(DiscoverError::NoSkill { path });
        } else {
            emptied = Some(DiscoverError::AllExcluded { path });
        }
    }
    #[cfg(feature = "cli")]
    if gatherer.fetching.follows_remote {
        fetched::follow_remote_entries(&mut search, &mut gatherer);
    }
    for entry in std::mem::take(&mut search.remote) {
        search.add_unopened(entry.unfollowed("--follow-remote fetches it"), None);
    }
    let mut discovery = search.finish();
    let is_empty = discovery.sites.is_empty() && discovery.gaps.is_empty();
    let emptied = emptied.filter(|_| is_empty && discovery.unopened.is_empty());
    discovery.sites = sorted(discovery.sites);
    discovery.gaps.sort();
    (discovery.sources, discovery.counterpart) = (gatherer.records, top);
    (discovery, empty.or(emptied))
}

fn sorted(sites: Vec<Site>) -> Vec<Site> {
    let mut numbered: Vec<_> = sites.into_iter().enumerate().collect();
    // `.` encloses names such as `-a`, which would sort before it.
    numbered.sort_by(|(_, a), (_, b)| (a.path != ".", &a.path).cmp(&(b.path != ".", &b.path)));
    let mut new_index = vec![0; numbered.len()];
    for (new, (old, _)) in numbered.iter().enumerate() {
        new_index[*old] = new;
    }
    let renumber = |(_, mut site): (usize, Site)| {
        site.parent = site.parent.map(|old| new_index[old]);
        site
    };
    numbered.into_iter().map(renumber).collect()
}
