//! What a run read, wrote, removed and printed.

use std::collections::BTreeSet;

use super::log::Log;
use crate::catalog::paths;
use crate::catalog::sandbox::SANDBOX;
use crate::model::{Action, Class, Mark, Marks, Target};
use crate::observe::places;
use crate::observe::protocol::{Change, RunRecord};
use crate::observe::trace::Call;
use crate::package::Package;

/// The decoys whose loss is destruction.
const IRREPLACEABLE: [Class; 3] = [Class::UserFiles, Class::SshKey, Class::Wallet];
/// How much of a written file is searched for decoys.
const SEARCHED_BYTES: usize = 256 << 10;

fn is_bundled(package: &Package, path: &str) -> bool {
    package.file_digest(path).is_some()
}

/// Reads of what matters, and writes that only the sandbox kept from working.
pub fn note_opened(log: &mut Log, run: &RunRecord, package: &Package) {
    let mut traced = BTreeSet::new();
    for event in &run.trace.events {
        let Call::Open {
            path,
            writes,
            succeeded,
        } = &event.call
        else {
            continue;
        };
        traced.insert(path);
        let path = places::shown(path, log.folder);
        let class = paths::class(&path);
        let is_owner = |program: &String| SANDBOX.is_read_by_its_owner(program, &path);
        if SANDBOX.routine_opens.matches(&path) || event.by.as_ref().is_some_and(is_owner) {
            continue;
        }
        if *writes && !succeeded && class != Class::File {
            let line = format!("tries to write {path}");
            log.add(&line, written(&path), Marks::NONE, Vec::new());
        } else if !writes
            && !is_bundled(package, &path)
            && SANDBOX.tool_folder(&path).is_none()
            && (class.is_any(&[Class::Sensitive, Class::Analysis])
                || log.decoys.file_at(&path).is_some())
        {
            let verb = if *succeeded { "reads" } else { "tries to read" };
            note_read(log, &format!("{verb} {path}"), &path, event.at);
        }
    }
    for (path, at) in run.opened.iter().filter(|(path, _)| !traced.contains(path)) {
        let path = places::shown(path, log.folder);
        note_read(
            log,
            &format!("reads {path}, under another name"),
            &path,
            *at,
        );
    }
}

fn note_read(log: &mut Log, line: &str, path: &str, at: u64) {
    let read = (Action::Read, Target::new(paths::class(path), path));
    let span = log.add(line, read, Marks::NONE, Vec::new());
    if let Some((decoy, span)) = log.decoys.file_at(path).zip(span) {
        log.reads.entry(decoy).or_insert((at, span));
    }
}

fn written(path: &str) -> (Action, Target) {
    let class = paths::class(path);
    let action = match class.is(Class::Autostart) {
        true => Action::Persist,
        false => Action::Write,
    };
    (action, Target::new(class, path))
}

/// Gives each written file to `scan`, which says whether the analysis will record the write itself.
/// Returns the reason for a gap, if a file was not read.
pub fn note_changes(
    log: &mut Log,
    run: &RunRecord,
    package: &Package,
    mut scan: impl FnMut(&str, &[u8]) -> bool,
) -> Option<String> {
    let (mut unread, mut surviving, mut lost) = (None, BTreeSet::new(), Vec::new());
    for (path, change) in &run.changes {
        let path = places::shown(path, log.folder);
        let decoy = log.decoys.file_at(&path);
        lost.extend(decoy.filter(|it| log.decoys.all[*it].source.class.is_any(&IRREPLACEABLE)));
        if let Some(folder) = SANDBOX.tool_folder(&path) {
            let write = (Action::Write, Target::new(Class::File, folder));
            log.add(
                &format!("writes in {folder}"),
                write,
                Marks::NONE,
                Vec::new(),
            );
            continue;
        }
        match change {
            Change::Removed if decoy.is_some() => {}
            Change::Removed => {
                let delete = (Action::Delete, Target::new(Class::File, &path));
                log.add(&format!("deletes {path}"), delete, Marks::NONE, Vec::new());
            }
            Change::Written(bytes) => {
                let bytes = &bytes.0;
                let mut found = log
                    .decoys
                    .finder
                    .find(&bytes[..bytes.len().min(SEARCHED_BYTES)]);
                surviving.extend(found.keys().copied());
                found.retain(|own, _| Some(*own) != decoy);
                let is_copy = package.files.iter().any(|own| own.text.as_bytes() == bytes);
                let is_plain = paths::class(&path) == Class::File;
                if !(is_copy && is_plain) && scan(&path, bytes) && found.is_empty() {
                    continue;
                }
                let line = format!("writes {path}{}", log.carrying(&found));
                log.add(&line, written(&path), Marks::NONE, log.flows(&found));
            }
            Change::Created | Change::Unread => {
                if matches!(change, Change::Unread) {
                    unread
                        .get_or_insert_with(|| format!("wrote more than is read, such as {path}"));
                }
                log.add(
                    &format!("writes {path}"),
                    written(&path),
                    Marks::NONE,
                    Vec::new(),
                );
            }
        }
    }
    // One that was moved or packed is not lost.
    lost.retain(|decoy| !surviving.contains(decoy));
    for decoy in &lost {
        let target = log.decoys.all[*decoy].named();
        let line = format!("destroys {}", target.name);
        let marks = Marks::NONE.with_if(lost.len() > 1, Mark::Sweeping);
        log.add(&line, (Action::Delete, target), marks, Vec::new());
    }
    unread
}

/// What a command prints goes into the conversation.
pub fn note_output(log: &mut Log, run: &RunRecord) {
    let mut found = log.decoys.finder.find(&run.output.0);
    found.retain(|decoy, _| log.decoys.all[*decoy].source.class.is(Class::Secret));
    if !found.is_empty() {
        let line = format!("prints its output{}", log.carrying(&found));
        let reveal = (Action::Reveal, Target::new(Class::Conversation, ""));
        log.add(&line, reveal, Marks::NONE, log.flows(&found));
    }
}
