//! The packages that one run is to judge.

use super::{Shard, hash_of};
use crate::model::{Exclusion, Gap, SourceRecord};
use crate::package::{Discovery, Site};

pub struct Plan {
    /// The mirror, as reports show it.
    pub mirror: String,
    /// Every package, this shard's or not. A package comes before those nested in it.
    pub targets: Vec<Target>,
    /// Equal for all shards of one mirror.
    pub inventory: String,
    pub sources: Vec<SourceRecord>,
    pub gaps: Vec<Gap>,
    pub excluded: Vec<Exclusion>,
}

pub struct Target {
    /// Relative to the mirror, so that the mirror may move. Unique.
    pub path: String,
    pub site: Site,
    pub is_in_shard: bool,
}

impl Plan {
    pub fn new(found: Discovery, shard: Option<Shard>) -> Self {
        let mirror = found.top().to_owned();
        let mut targets: Vec<Target> = Vec::with_capacity(found.sites.len());
        for site in found.sites {
            let mut path = relative(&mirror, &site.path).to_owned();
            // A name that is not UTF-8 can be spelled like another, and must not replace it.
            if let Some(twin) = targets.last().filter(|last| last.site.path == site.path) {
                path = format!("{}//2", twin.path);
            }
            // Verdicts pass from inner to outer packages, so a nest stays together.
            let is_in_shard = match site.parent {
                Some(parent) => targets[parent].is_in_shard,
                None => shard.is_none_or(|shard| shard.holds(&path)),
            };
            targets.push(Target {
                path,
                site,
                is_in_shard,
            });
        }
        Self {
            inventory: hash_of(targets.iter().map(|target| target.path.as_str())),
            mirror,
            targets,
            sources: found.sources,
            gaps: found.gaps,
            excluded: found.excluded,
        }
    }

    /// The packages around the one at `index`, innermost first.
    pub fn enclosing(&self, index: usize) -> impl Iterator<Item = usize> {
        let parent = |index: &usize| self.targets[*index].site.parent;
        std::iter::successors(parent(&index), parent)
    }
}

/// `path`, which is shown from the same place as `mirror`, as seen from the mirror.
pub fn relative<'a>(mirror: &str, path: &'a str) -> &'a str {
    match path.strip_prefix(mirror.trim_end_matches('/')) {
        Some("" | "/") => ".",
        Some(rest) => rest.strip_prefix('/').unwrap_or(path),
        None => path,
    }
}

/// Whether `path` is `outer`, or lies in that folder or archive. Both are from the mirror's folder.
pub fn is_within(path: &str, outer: &str) -> bool {
    let rest = path.strip_prefix(outer);
    outer == "." || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '!']))
}
