//! Joins the shards of one audit into the run that one machine would have made.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::freshness::{self, Reading};
use super::memory::Memory;
use super::plan::is_within;
use super::run::{absence_from, check_mirror};
use super::store::{Absence, Origin, PackedSkill, RunLock, Store};
use super::stored::StoredRun;
use super::{Audit, AuditError, Movement, Shard};
use crate::model::{NoticeKind, Skill, Traits};
use crate::rules::About;
use crate::scan::absorb;

pub fn merge(shards: &[PathBuf], database: &Path, is_new_mirror: bool) -> Result<(), AuditError> {
    let _lock = RunLock::take(database)?;
    let Agreed {
        details,
        engine,
        rules,
        readings,
    } = agreed(shards, database)?;
    let store = Store::create(database)?;
    let gaps = details.frame().gaps;
    let absence = |path: &str| absence_from(path, &details.mirror, &gaps);
    let mut present = BTreeSet::new();
    // One shard is open at a time, since there may be more of them than file handles.
    for file in shards {
        present.extend(Audit::open(file)?.store.paths()?);
    }
    let is_gone = |path: &str| !present.contains(path) && absence(path) == Absence::Removed;
    if !is_new_mirror {
        check_mirror(&store, &details.mirror, is_gone)?;
    }
    // The results for another mirror are replaced whatever their age.
    if let Some(last) = store.last_run()?
        && !(is_new_mirror && store.paths()?.iter().all(|path| is_gone(path)))
    {
        freshness::check_against(&readings, &last, database)?;
    }
    let mut recorder = store.recorder(store.begin_run()?, &engine, &details, &rules)?;
    for file in shards {
        let shard = Audit::open(file)?;
        store.copy_takedowns(&shard.store)?;
        store.copy_decisions(&shard)?;
    }
    let memory = Memory::of(&store)?;
    let mut changes = Some(Vec::new());
    for file in shards {
        let shard = Audit::open(file)?;
        let mut raised = Vec::new();
        let is_recalled = !memory.is_empty();
        let unpack = move |packed: &PackedSkill| {
            let (skill, traits) = match is_recalled {
                true => (packed.skill_with_inventory()?, packed.traits()?),
                false => (packed.skill()?, None),
            };
            Ok((skill, traits.unwrap_or_default(), packed.analysis_id()))
        };
        // Inner packages come first, since their verdicts pass outwards.
        // Inner packages come first, since their verdicts pass outwards.
        for unpacked in shard.unpack_each(shard.ids()?.into_iter().rev(), unpack) {
            let (mut skill, traits, analysis) = unpacked?;
            if is_recalled {
                recall(&memory, &mut skill, &traits, &mut raised);
            }
            let copy = analysis.map(|id| store.copy_analysis(&shard.store, id));
            let copy = copy.transpose()?;
            // A stamp is of another machine's files.
            let origin = copy.as_ref().map(|(id, json)| Origin {
                id: *id,
                json,
                stamp: None,
            });
            recorder.put(skill, origin)?;
        }
        if !recorder.has_history() {
            recorder.adopt_unseen(&shard.store)?;
        }
        changes = changes.filter(|_| !recorder.has_history() && shard.run.previous.is_some());
        if let Some(changes) = &mut changes {
            changes.extend(shard.changes(shard.run.previous.unwrap_or_default())?);
        }
    }
    if let Some(mut changes) = changes {
        changes.retain(|c| c.kind != Movement::Removed || !present.contains(&c.path));
        // Of a skill's changes over several runs the last is kept, so the most urgent goes last.
        changes.sort_by_key(|change| Reverse(change.kind));
        recorder.adopt(&changes, &details)?;
    }
    recorder.drop_the_rest(absence)?;
    recorder.finish(details)
}

/// A shard knows only its own takedowns. `raised` holds the packages that the others made worse,
/// in falling order of their paths.
fn recall(memory: &Memory, skill: &mut Skill, traits: &Traits, raised: &mut Vec<Skill>) {
    let (earlier, publisher) = (skill.verdict, skill.ledger.facts.listing.publisher.clone());
    memory.judge(skill, publisher.as_deref(), traits);
    skill.settle();
    skill.verdict = skill.verdict.max(earlier);
    let path = skill.path.clone();
    let is_inside = |inner: &&Skill| is_within(&inner.path, &path);
    let is_raised = skill.verdict > earlier;
    let first = raised.partition_point(|other| path != "." && !other.path.starts_with(&path));
    raised[first..]
        .iter()
        .filter(is_inside)
        .for_each(|inner| absorb(skill, inner));
    raised.extend(is_raised.then(|| skill.clone()));
}

struct Agreed<'a> {
    details: StoredRun,
    engine: String,
    rules: Vec<About>,
    readings: Vec<Reading<'a>>,
}

/// What the whole run rests on, provided that the shards are all there and belong together.
fn agreed<'a>(shards: &'a [PathBuf], database: &Path) -> Result<Agreed<'a>, AuditError> {
    let refuse = |problem: String| Err(AuditError::Merge(problem));
    let mut found: Vec<(Shard, std::path::Display, StoredRun)> = Vec::new();
    let (mut engine, mut rules, mut readings) = (String::new(), Vec::new(), Vec::new());
    for file in shards {
        let (audit, name) = (Audit::open(file)?, file.display());
        let run = &audit.run.details;
        if file.canonicalize().ok() == database.canonicalize().ok() {
            return refuse(format!("{name} is both a shard and the database to write"));
        } else if audit.is_superseded {
            return refuse(format!(
                "the last audit in {name} did not finish; run it again"
            ));
        }
        let Some(shard) = run.shard else {
            return refuse(format!("{name} was not audited with --shard"));
        };
        if let Some((_, twin, _)) = found.iter().find(|(other, ..)| *other == shard) {
            return refuse(format!("{twin} and {name} both hold shard {shard}"));
        }
        if let Some((other, first, basis)) = found.first().map(|(s, f, run)| (s, f, &run.basis)) {
            if other.count != shard.count {
                return refuse(format!(
                    "{first} holds shard {other}, but {name} holds {shard}"
                ));
            }
            if let Some((what, _)) = basis.iter().find(|part| !run.basis.contains(part)) {
                return refuse(format!("{first} and {name} come from different {what}"));
            }
        }
        readings.push(Reading::new(file, shard, &audit.run));
        found.push((shard, name, audit.run.details));
        (engine, rules) = (audit.run.engine, audit.rules);
    }
    found.sort_by_key(|(shard, ..)| shard.index);
    let count = found.first().map_or(1, |(shard, ..)| shard.count);
    let is_missing = |index: &u16| found.binary_search_by_key(index, |f| f.0.index).is_err();
    let missing = (1..=count).filter(is_missing);
    let missing: Vec<_> = missing.map(|index| format!("{index}/{count}")).collect();
    match missing.as_slice() {
        [] => {}
        [one] => return refuse(format!("shard {one} is missing")),
        many => return refuse(format!("shards {} are missing", many.join(", "))),
    }
    freshness::check_together(&readings)?;
    let runs = found.into_iter().map(|(_, _, run)| run);
    let whole = runs.reduce(joined).unwrap_or_default();
    let details = StoredRun {
        shard: None,
        read_at: None,
        merged: readings.iter().map(Reading::stored).collect(),
        ..whole
    };
    Ok(Agreed {
        details,
        engine,
        rules,
        readings,
    })
}

/// A policy's entry is unused only if no shard used it.
fn joined(mut whole: StoredRun, part: StoredRun) -> StoredRun {
    // Each message starts with the policy's path, which may differ between machines.
    let entry = |run: &StoredRun, message: &str| {
        let file = run.policy_file.as_ref().map_or("", |(file, _)| file);
        message.strip_prefix(file).unwrap_or(message).to_owned()
    };
    let notices = part.policy_notices.iter();
    let theirs: BTreeSet<_> = notices.map(|(_, message)| entry(&part, message)).collect();
    let mut notices = std::mem::take(&mut whole.policy_notices);
    notices.retain(|(kind, text)| {
        *kind != NoticeKind::Unused || theirs.contains(&entry(&whole, text))
    });
    // Only the shard that holds a path can tell that an entry missed it.
    let file = whole.policy_file.as_ref().map_or("", |(file, _)| file);
    for (kind, text) in &part.policy_notices {
        let about = entry(&part, text);
        let notice = (*kind, format!("{file}{about}"));
        if *kind == NoticeKind::NotApplied && about.starts_with(':') && !notices.contains(&notice) {
            notices.push(notice);
        }
    }
    whole.policy_notices = notices;
    whole.shortfall = whole.shortfall.take().or(part.shortfall);
    whole.strays.disowned += part.strays.disowned;
    if let Some((line, skill)) = &part.strays.first {
        whole.strays.note(*line, skill);
    }
    whole.stale_baseline_entries += part.stale_baseline_entries;
    if let (Some(all), Some(more)) = (&mut whole.llm, part.llm) {
        all.escalated += more.escalated;
        all.failed += more.failed;
        all.unsent += more.unsent;
        all.requests += more.requests;
        all.cached += more.cached;
        all.input_tokens += more.input_tokens;
        all.output_tokens += more.output_tokens;
        all.stopped = all.stopped.take().or(more.stopped);
        all.notices.extend(more.notices);
        all.notices.sort();
        all.notices.dedup();
    }
    whole
}
