//! Lowers what was seen to behaviours. Each run's record becomes a text inside the file that holds
//! its entry point, so that findings show it, and redact it, as they do any other evidence.

mod derived;
mod ending;
mod files;
mod log;
mod network;

use std::collections::BTreeSet;

use super::decoys::Decoys;
use super::entries::Entry;
use super::places;
use super::protocol::Record;
use super::trace::Call;
use crate::catalog::paths;
use crate::context::{self, Purpose};
use crate::model::{Alignment, Behaviour, FileId, Hop, Mark, Marks, Observation};
use crate::package::Package;
use crate::scan::{Account, Attempt, Subject};
use derived::Derived;
use log::Log;

/// `folder` is where the commands started. There may be more `entries` than runs.
pub fn add(
    subject: Subject,
    folder: &str,
    entries: &[Entry],
    decoys: &Decoys,
    record: &Record,
) -> Account {
    let (package, analysis) = (subject.package, subject.analysis);
    let purpose = Purpose::of(package);
    let unreached = unreached(package, folder, record);
    let (mut attempts, mut seen, mut derived) = (Vec::new(), Vec::new(), Derived::default());
    let own_files = package.files.len();
    let mut logs = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let run = record.runs.get(index);
        let (ending, reason, mut cut) = ending::of(entry, run);
        if let Some(run) = run {
            let mut log = Log::new(own_files + index, entry, folder, decoys);
            files::note_opened(&mut log, run, package);
            network::note(&mut log, run, &record.zone, &purpose);
            derived.add_commands(index, run, folder);
            let unread = files::note_changes(&mut log, run, package, |path, bytes| {
                derived.add_file(index, path, bytes)
            });
            files::note_output(&mut log, run);
            let is_exhausted = decoys.finder.take_exhausted();
            cut = cut.or(unread).or(is_exhausted.then(ending::unsearched));
            seen.extend(log.behaviours.drain(..).map(|behaviour| (index, behaviour)));
            logs.push(log.text);
        }
        if let Some(cut) = cut {
            let reason = format!("{}run {} {cut}", Observation::CUT, index + 1);
            analysis.gaps.push((entry.span.file(), reason));
        }
        attempts.push(Attempt {
            command: entry.command.clone(),
            span: entry.span,
            ending,
            reason,
        });
    }
    if let Some(((path, why), entry)) = record.uncopied.as_ref().zip(entries.first()) {
        let path = places::shown(path, folder);
        let reason = format!("{}{path} could not be copied: {why}", Observation::CUT);
        analysis.gaps.push((entry.span.file(), reason));
    }
    // The logs get their text only afterwards, so that the analysis does not read them.
    package.files.extend(logs.iter().map(|_| log::file()));
    seen.extend(derived.analyse(package, analysis, entries));
    for (index, text) in logs.into_iter().enumerate() {
        package.files[own_files + index].text = text;
        log::place(package, own_files + index, entries, index, "");
    }

    let stated = |entry: &Entry| {
        let all = analysis.behaviours.iter();
        Vec::from_iter(all.filter(|it| it.span.overlaps(entry.span)))
    };
    let stated = Vec::from_iter(entries.iter().take(record.runs.len()).map(stated));
    let placed = |(run, seen): (usize, _)| in_circumstances(seen, &entries[run], &stated[run]);
    let mut seen: Vec<_> = seen.into_iter().map(placed).collect();
    let alignment = context::apply(package, &purpose, &mut seen, &mut []);
    analysis.alignment = combined(analysis.alignment, alignment);
    analysis.behaviours.append(&mut seen);
    Account {
        attempts,
        unreached,
    }
}

/// `stated` is what the analysis reads in the entry point's own text.
fn in_circumstances(mut seen: Behaviour, entry: &Entry, stated: &[&Behaviour]) -> Behaviour {
    // What a command says in the open is no worse for having been seen.
    let name = paths::normalise(&seen.target.name);
    let open = stated.iter().find(|said| {
        let is_said = |name: &String| said.flows.iter().any(|flow| flow.source.name == *name);
        said.action == seen.action
            && paths::normalise(&said.target.name) == name
            && seen.flows.iter().all(|flow| is_said(&flow.source.name))
    });
    let softening = Mark::Snippet | Mark::Consented | Mark::Placeholder;
    seen.marks |= open.map_or(Marks::NONE, |said| said.marks.only(softening));
    seen.marks |= entry.marks | Mark::Observed;
    if seen.stance.is_live() {
        seen.stance = entry.stance;
    }
    let note = "runs in the sandbox".to_owned();
    seen.route.insert(
        0,
        Hop {
            span: entry.span,
            note,
        },
    );
    seen
}

/// Either may show that it does more than it declares. A grant is spare only if neither uses it.
fn combined(predicted: Alignment, seen: Alignment) -> Alignment {
    use Alignment::{Match, Mixed, OverDeclared, UnderDeclared};
    let both = [predicted, seen];
    let is_over = both.iter().all(|it| matches!(it, OverDeclared | Mixed));
    match (
        is_over,
        both.iter().any(|it| matches!(it, UnderDeclared | Mixed)),
    ) {
        (false, false) => Match,
        (true, false) => OverDeclared,
        (false, true) => UnderDeclared,
        (true, true) => Mixed,
    }
}

fn unreached(package: &Package, folder: &str, record: &Record) -> Vec<FileId> {
    let events = record.runs.iter().flat_map(|run| &run.trace.events);
    let reached = events.filter_map(|event| match &event.call {
        Call::Open { path, .. } | Call::Execute { path, .. } => Some(places::shown(path, folder)),
        _ => None,
    });
    let reached: BTreeSet<_> = reached
        .map(|it| it.trim_start_matches("./").to_owned())
        .collect();
    let files = package.files.iter().enumerate();
    let left = files.filter(|(_, file)| file.is_runnable() && !reached.contains(&file.path));
    left.map(|(id, _)| id).collect()
}
