//! One audit, from the mirror to a finished run in the database.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::judgement::Judgement;
use super::memory::Memory;
use super::plan::{Plan, is_within, relative};
use super::store::{Absence, RunLock, Store};
use super::stored::StoredRun;
use super::workers::{Attempt, analyse_all, search};
use super::{AuditError, ENGINE, Limits, Metadata, Shard, Tally, Watcher};
use crate::advisory::Choice;
use crate::llm::Stage;
use crate::model::{AUDIT_STRANGE_MIRROR_SKILLS, Gap, Verdict};
use crate::policy::every_rule;
use crate::scan::Scanner;

pub struct Request<'a> {
    pub mirror: &'a Path,
    pub database: &'a Path,
    pub shard: Option<Shard>,
    pub metadata: Option<Metadata>,
    /// How the scanner came by its advisories.
    pub advisories: Choice,
    pub limits: Limits,
    /// Whether to go on if the mirror holds none of the database's skills.
    pub is_new_mirror: bool,
    /// Whether to hash even the packages whose stamps hold.
    pub rehashes: bool,
}

pub struct Finished {
    pub tally: Tally,
    /// What a dry run has in place of results: the worst verdict, and whether all was inspected.
    pub unrecorded: Option<(Verdict, bool)>,
}

pub fn audit(
    scanner: &Scanner,
    request: &Request,
    watcher: &mut dyn Watcher,
) -> Result<Finished, AuditError> {
    let _lock = RunLock::take(request.database)?;
    watcher.stage("Looking for skills");
    let read_at = jiff::Timestamp::now().as_microsecond();
    let plan = Plan::new(search(scanner, request)?, request.shard);
    let mut details = describe(scanner, request, &plan);
    details.read_at = Some(read_at);
    let assignment = request.metadata.as_ref().map(|rows| rows.assign(&plan));
    let assignment = assignment.transpose()?.unwrap_or_default();
    let mut store = Store::create(request.database)?;
    // A dry run keeps its analyses, and nothing else.
    let is_dry_run = scanner.llm().is_some_and(Stage::is_dry_run);
    let present: FxHashSet<_> = plan.targets.iter().map(|t| t.path.as_str()).collect();
    let absence = |path: &str| match present.contains(path) {
        true => Absence::InAnotherShard,
        false => absence_from(path, &plan.mirror, &plan.gaps),
    };
    if !is_dry_run && !request.is_new_mirror {
        check_mirror(&store, &plan.mirror, |path| {
            absence(path) == Absence::Removed
        })?;
    }
    let run = (!is_dry_run).then(|| store.begin_run()).transpose()?;

    let (attempts, tally) = analyse_all(scanner, &plan, &mut store, request, watcher)?;
    let (listings, strays) = assignment.settle(|index| match attempts[index] {
        Some(Attempt::Analysed { id, .. }) => store.publisher(id),
        _ => Ok(None),
    })?;
    details.strays = strays;

    let mut judgement = Judgement {
        plan: &plan,
        attempts: &attempts,
        store: &store,
        policy: scanner.policy(),
        memory: Memory::of(&store)?,
        listings,
        outcomes: Default::default(),
    };
    if let Some(stage) = scanner.llm() {
        judgement.consult(stage, watcher)?;
        details.llm = Some(stage.account());
    }
    let Some(run) = run else {
        let unrecorded = Some(judgement.upshot()?);
        return Ok(Finished { tally, unrecorded });
    };
    watcher.stage("Recording the results");
    let mut recorder = store.recorder(run, ENGINE, &details, every_rule(scanner.rules()))?;
    judgement.record(&mut recorder, &mut details)?;
    recorder.drop_the_rest(absence)?;
    recorder.finish(details)?;
    Ok(Finished {
        tally,
        unrecorded: None,
    })
}

fn describe(scanner: &Scanner, request: &Request, plan: &Plan) -> StoredRun {
    let patterns: Vec<_> = plan.excluded.iter().map(|e| e.pattern.as_str()).collect();
    let metadata = request.metadata.as_ref().map(Metadata::identity);
    let model = scanner.llm().map(|stage| stage.account().model);
    let basis = [
        ("builds of skillvet", ENGINE.to_owned()),
        ("policies, baselines or feeds", scanner.policy().identity()),
        ("models", model.unwrap_or_default()),
        ("rules", scanner.blueprint().identity()),
        ("OSV databases", scanner.advisories().identity()),
        ("exclusions", super::hash_of(patterns)),
        ("metadata files", metadata.unwrap_or_default()),
        ("sets of skills", plan.inventory.clone()),
    ];
    StoredRun {
        mirror: plan.mirror.clone(),
        shard: request.shard,
        basis: basis.map(|(what, hash)| (what.to_owned(), hash)).into(),
        fail_on: scanner.policy().fail_on(),
        feeds: scanner.policy().feeds().to_vec(),
        advisories: Some(scanner.advisories().usage()),
        ..StoredRun::of_search(&plan.sources, &plan.gaps, &plan.excluded)
    }
}

/// One run on the wrong folder would count every skill as removed, and end every takedown.
pub(super) fn check_mirror(
    store: &Store,
    mirror: &str,
    is_gone: impl Fn(&str) -> bool,
) -> Result<(), AuditError> {
    let earlier = store.paths()?;
    let count = earlier.len();
    if count >= AUDIT_STRANGE_MIRROR_SKILLS && earlier.iter().all(|path| is_gone(path)) {
        let mirror = mirror.to_owned();
        return Err(AuditError::StrangeMirror { mirror, count });
    }
    Ok(())
}

/// A skill in a folder or archive that could not be read may still be there.
pub(super) fn absence_from(path: &str, mirror: &str, gaps: &[Gap]) -> Absence {
    let is_behind_gap = (gaps.iter()).any(|gap| is_within(path, relative(mirror, &gap.file)));
    if is_behind_gap {
        Absence::Unseen
    } else {
        Absence::Removed
    }
}
