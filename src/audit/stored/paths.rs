//! Moves a package's paths. An analysis has them from the package's folder, a result from the
//! mirror's, and a report from wherever the mirror was named.

use std::collections::BTreeMap;
use std::mem::take;

use serde::{Deserialize, Serialize};

use crate::model::{FileRecord, Skill};
use crate::package::{join_paths, join_paths_in};

/// The archives around a package.
#[derive(Serialize, Deserialize)]
pub struct Packing {
    /// The real file.
    pub file: String,
    pub innermost: String,
}

/// Puts an analysis at `path`.
pub fn place(skill: &mut Skill, path: &str, packing: Option<Packing>) {
    let (file, innermost) = packing.map(|p| (p.file, p.innermost)).unzip();
    let within = innermost.clone();
    (skill.ledger.archive, skill.ledger.facts.innermost_archive) = (file, innermost);
    shift_all(skill, |own| {
        join_paths_in(within.as_deref(), path, below(own))
    });
}

/// Turns paths from `folder` into paths from the place that `folder` is seen from.
pub fn relocate(skill: &mut Skill, folder: &str) {
    let ledger = &mut skill.ledger;
    for archive in ledger
        .archive
        .iter_mut()
        .chain(&mut ledger.facts.innermost_archive)
    {
        *archive = joined(folder, archive);
    }
    shift_all(skill, |own| joined(folder, own));
}

pub fn joined(folder: &str, path: &str) -> String {
    join_paths(folder, below(path))
}

fn below(path: &str) -> &str {
    if path == "." { "" } else { path }
}

fn shift_all(skill: &mut Skill, moved: impl Fn(&str) -> String) {
    let shift = |path: &mut String| *path = moved(path);
    shift(&mut skill.path);
    skill.verdict_from.iter_mut().for_each(shift);
    let ledger = &mut skill.ledger;
    for finding in skill.findings.iter_mut().chain(&mut ledger.set_aside) {
        shift(&mut finding.location.file);
        finding.identity.files.iter_mut().for_each(shift);
        let steps = finding.steps.iter_mut();
        steps.for_each(|step| shift(&mut step.location.file));
    }
    let gaps = skill.gaps.iter_mut().chain(&mut ledger.excused_gaps);
    gaps.for_each(|gap| shift(&mut gap.file));
    let capabilities = skill.capabilities.iter_mut().chain(&mut ledger.mentioned);
    capabilities.for_each(|capability| shift(&mut capability.file));
    let undeclared = skill.undeclared.iter_mut();
    undeclared.for_each(|act| shift(&mut act.file));
    let records = take(&mut ledger.files).into_values();
    ledger.files = by_name(
        ledger.facts.innermost_archive.as_deref(),
        &skill.path,
        records,
    );
    skill.name_real_files();
    // A path that climbs out of the package sorts elsewhere now.
    skill.gaps.sort();
    skill.ledger.excused_gaps.sort();
    skill.capabilities.sort();
    skill.ledger.mentioned.sort();
}

pub(super) fn by_name(
    archive: Option<&str>,
    folder: &str,
    records: impl Iterator<Item = FileRecord>,
) -> BTreeMap<String, FileRecord> {
    let named = records.map(|record| (join_paths_in(archive, folder, &record.path), record));
    named.collect()
}
