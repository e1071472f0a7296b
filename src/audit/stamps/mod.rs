//! Tells that a package is unchanged without reading it, much as git's index does.
//!
//! A worker traces every path that it asks about for a package. The stamp holds those paths, and a
//! hash of their inodes and change times. No modification time counts, since anyone can set one.
//! Wherever there is doubt there is no stamp, and the package is hashed.

mod status;
mod trace;
mod traced;

use std::path::Path;

use rustc_hash::FxHashMap;

pub use trace::Trace;
pub use traced::Traced;

use super::compression::{compress, decompress};
use super::plan::{Plan, Target};
use super::stored::to_json;
use crate::scan::Scanner;
use crate::support::hash_of;

/// Nobody can choose what is hashed, so half a hash is ample.
const HASH_BYTES: usize = 16;
/// With the package's path, the dictionary for its traced paths.
const USUAL_NAMES: &str = "/__init__.py.json.dvc/src/index.ts/package.json/references/scripts/\
                           README.md\0/_meta.json\0/SKILL.md\0";

/// As it is stored: whether it rests on advisories, the hash, and the compressed paths.
#[derive(Clone, PartialEq)]
pub struct Stamp(pub Vec<u8>);

/// Makes and checks the stamps of one run.
pub struct Stamps<'a> {
    /// For each tree that can have stamps, by its top: all that no trace in it shows.
    settings: FxHashMap<&'a Path, Option<String>>,
    advisories: String,
}

impl<'a> Stamps<'a> {
    /// `settings` identifies the engine and its settings.
    pub fn new(plan: &'a Plan, scanner: &Scanner, settings: &str) -> Self {
        let mut by_top = FxHashMap::default();
        for site in plan.targets.iter().map(|target| &target.site) {
            let Some(top) = site.top_on_disk() else {
                continue;
            };
            by_top.entry(top).or_insert_with(|| {
                let untraced = (scanner.excludes(), site.submodules_from_outside());
                status::keeps_change_times(top).then(|| format!("{settings} {untraced:?}"))
            });
        }
        Self {
            settings: by_top,
            advisories: scanner.advisories().identity(),
        }
    }

    /// `None` if the target can have no stamp. `is_advised` says that its analysis looked up
    /// dependencies.
    pub fn make(&self, target: &Target, trace: &Trace, is_advised: bool) -> Option<Stamp> {
        let hash = self.hash(target, trace, is_advised)?;
        let paths = compress(&trace.paths, &dictionary(target));
        Some(Stamp([&[is_advised.into()], &hash[..], &paths].concat()))
    }

    /// Whether reading the target would give what it gave when `stamp` was made.
    pub fn holds(&self, target: &Target, stamp: &Stamp) -> bool {
        let is_same = || {
            let (is_advised, rest) = stamp.0.split_first()?;
            let (hash, paths) = rest.split_first_chunk()?;
            let paths = decompress(paths, &dictionary(target)).ok()?;
            let trace = Trace::again(target.site.top_on_disk()?, &paths)?;
            Some(self.hash(target, &trace, *is_advised != 0)? == *hash)
        };
        is_same().unwrap_or(false)
    }

    fn hash(&self, target: &Target, trace: &Trace, is_advised: bool) -> Option<[u8; HASH_BYTES]> {
        let settings = self.settings.get(target.site.top_on_disk()?)?.as_ref()?;
        let advisories = if is_advised { &*self.advisories } else { "" };
        let (address, state) = (target.site.address(), blake3::Hash::from(trace.state));
        let (address, state) = (to_json(&address), state.to_hex());
        let hash = hash_of([settings, advisories, &address, &trace.paths, &state]);
        hash.as_bytes().first_chunk().copied()
    }
}

fn dictionary(target: &Target) -> String {
    format!("{USUAL_NAMES}r{}/", target.path)
}
