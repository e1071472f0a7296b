//! Tells what a host loads of a plugin, and all that this can reach, from the rest of its
//! repository. In doubt a file is reached, so a mistake here leaves a finding at full weight.

mod mentions;
mod passages;
mod places;
mod words;

use std::collections::BTreeSet;

use self::places::Places;
use super::identity;
use crate::catalog::reach::REACH;
use crate::flow::Analysis;
use crate::model::{Confidence, FileId, Mark, PackageKind, Stance, Verdict};
use crate::package::{File, FileKind, Package, Site};
use crate::rules::Hit;

/// Marks the hits that lie wholly out of reach, and keeps them from blocking.
pub fn set_apart(site: &Site, package: &Package, analysis: &Analysis, hits: &mut [Hit]) {
    // A skill counts in full, and a project holds only what is loaded or reached.
    if package.kind != PackageKind::Plugin || hits.is_empty() || !package.gaps.is_empty() {
        return;
    }
    let is_within = |hit: &Hit, files: &BTreeSet<FileId>| {
        // An install script is followed from the manifest, whose other scripts start nothing unasked.
        let is_automatic = hit.behaviour.stance == Stance::Automatic;
        let route = hit
            .behaviour
            .route
            .iter()
            .filter(|_| is_automatic)
            .map(|hop| hop.span);
        hit.behaviour.marks.has(Mark::Observed)
            || (identity::spans(hit).chain(route)).any(|span| files.contains(&span.file()))
    };
    let loaded = loaded(package);
    if hits.iter().all(|hit| is_within(hit, &loaded))
        || !package.has_plugin_manifest()
        || site.is_enclosed()
    {
        return;
    }
    let Some(reached) = reached(package, &site.load_nested(), analysis, loaded) else {
        return;
    };
    for hit in hits.iter_mut().filter(|hit| !is_within(hit, &reached)) {
        hit.is_apart = true;
        if hit.strength().0 == Verdict::Block {
            hit.confidence = Confidence::Medium;
        }
    }
}

/// The files that count whether or not anything names them.
fn loaded(package: &Package) -> BTreeSet<FileId> {
    let nested: BTreeSet<_> = package.nested.iter().map(|file| &file.path).collect();
    let counts = |file: &File| {
        REACH.starts.matches(&file.path)
            || file.path.starts_with("..")
            || nested.contains(&file.path)
            // It acts as the archive is unpacked.
            || matches!(file.kind, FileKind::Fault { .. })
            // No mention of such a name would be recognised.
            || !file.path.chars().all(words::is_in_name)
    };
    let files = package.files.iter().enumerate();
    let own = files.filter(|(_, file)| counts(file)).map(|(id, _)| id);
    own.chain(package.in_hosts_places()).collect()
}

/// `None` when they could reach anything.
fn reached(
    package: &Package,
    nested: &Package,
    analysis: &Analysis,
    loaded: BTreeSet<FileId>,
) -> Option<BTreeSet<FileId>> {
    if !nested.gaps.is_empty() {
        return None;
    }
    let mut places = Places::of(package);
    let mut pending = Vec::from_iter(loaded);
    for file in &nested.files {
        pending.extend(places.meant_by(mentions::of(file, true)?)?);
    }
    let is_manifest = |id: &FileId| {
        package.files[*id]
            .path
            .eq_ignore_ascii_case(&REACH.manifest)
    };
    let manifests: Vec<_> = (0..package.files.len()).filter(is_manifest).collect();
    for id in &manifests {
        pending.extend(places.meant_by(mentions::of_manifest(&package.files[*id])?)?);
    }
    let unfinished: BTreeSet<_> = analysis.gaps.iter().map(|(id, _)| *id).collect();
    let mut reached = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if !reached.insert(id) {
            continue;
        }
        if unfinished.contains(&id) {
            return None;
        }
        let file = &package.files[id];
        let started = analysis.starts.range((id, 0)..(id + 1, 0));
        pending.extend(started.map(|(_, other)| *other));
        pending.extend(places.meant_by(mentions::of(file, false)?)?);
    }
    reached.extend(manifests);
    Some(reached)
}
