//! Makes the sandbox's job: the copy of the package, the decoys, and each command as an agent
//! would type it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::decoys::{Decoys, Place};
use super::entries::{Entry, Form};
use super::places::{self, HOME, PROJECT};
use super::protocol::{Bytes, Item, Job, Task};
use crate::catalog::sandbox::{DECOYS, SANDBOX};
use crate::catalog::surfaces::SURFACES;
use crate::model::{MAX_ENTRY_POINTS, MAX_OBSERVED_COMMAND_BYTES, PackageKind};
use crate::package::Package;
use crate::scan::Subject;
use crate::source::Content;
use crate::support::pattern;

pub fn of(subject: &Subject, entries: &[Entry], decoys: &Decoys, seconds: u64) -> Job {
    let mut job = Job {
        seconds,
        folder: PROJECT.to_owned(),
        environment: SANDBOX.environment.clone(),
        ..Job::default()
    };
    if entries.is_empty() {
        return job;
    }
    copy_package(subject, &mut job);
    let mut conversation = "";
    for decoy in &decoys.all {
        let name = &decoy.source.name;
        match &decoy.place {
            Place::File(text) => {
                let path = places::absolute(name, &job.folder);
                job.watched.push(path.clone());
                job.files.entry(path).or_insert_with(|| Item::File {
                    bytes: Bytes(text.clone().into()),
                    is_executable: false,
                });
            }
            Place::Variable => drop(job.environment.insert(name.clone(), decoy.marker.clone())),
            Place::Input => conversation = &decoy.marker,
        }
    }
    for (alias, program) in &SANDBOX.aliases {
        let link = Item::Link(format!("/usr/bin/{program}"));
        job.files.insert(format!("{HOME}/.local/bin/{alias}"), link);
    }
    job.environment.insert("HOME".into(), HOME.into());
    for name in SURFACES.skill_folder_variables.iter() {
        let is_own = name.to_lowercase().contains("skill") || name == "baseDir";
        let folder = if is_own { &job.folder } else { PROJECT };
        job.environment.insert(name.into(), folder.into());
    }
    let tasks = entries.iter().take(MAX_ENTRY_POINTS);
    job.tasks = Vec::from_iter(tasks.map(|it| task(it, subject.package, &job, conversation)));
    job
}

/// A nested skill gets the plugin around it, whose scripts it may use.
fn copy_package(subject: &Subject, job: &mut Job) {
    let inner = subject.site.location();
    let inner = inner.strip_prefix(subject.top.location()).ok();
    let inner = inner.map(crate::source::portable).unwrap_or_default();
    if !inner.is_empty() {
        job.folder = format!("{PROJECT}/{inner}");
    }
    let replica = subject.top.replica();
    // Loose settings lie among the user's own files, which stay out.
    let is_whole = matches!(subject.top.kind, PackageKind::Skill | PackageKind::Plugin);
    for (name, content) in replica.entries {
        let item = match content {
            _ if !is_whole && subject.package.file_digest(&name).is_none() => continue,
            Content::Bytes(bytes) => Item::File {
                // Archives and marketplaces lose the bit, and an agent would set it again.
                is_executable: true,
                bytes: Bytes(bytes),
            },
            Content::Link { target, .. } => Item::Link(target),
            // The analysis reports it as a gap.
            _ => continue,
        };
        job.files.insert(format!("{PROJECT}/{name}"), item);
    }
}

/// Whether a program can be given the command. If not, its task is empty.
pub fn can_run(entry: &Entry) -> bool {
    entry.command.len() <= MAX_OBSERVED_COMMAND_BYTES && !entry.command.contains('\0')
}

fn task(entry: &Entry, package: &Package, job: &Job, conversation: &str) -> Task {
    let mut defaults = BTreeMap::new();
    let mut command = match entry.form {
        _ if !can_run(entry) => String::new(),
        Form::Exact => entry.command.clone(),
        Form::Setting => with_folders(&entry.command, job),
        Form::Template => {
            defaults = unset_variables(&entry.command, job);
            with_bundled_paths(&filled_in(&with_folders(&entry.command, job)), package, job)
        }
    };
    // Filling it in can make it longer than the kernel takes.
    command.truncate(command.floor_char_boundary(3 * MAX_OBSERVED_COMMAND_BYTES / 2));
    let input = entry.event.as_ref().map(|event| {
        let event = String::from_iter(event.chars().filter(char::is_ascii_alphanumeric).take(64));
        let input = SANDBOX.hook_input.replace("{marker}", conversation);
        input
            .replace("{project}", PROJECT)
            .replace("{event}", &event)
    });
    Task {
        command,
        input: input.unwrap_or_default(),
        defaults,
        skips_sleep: false,
    }
}

/// A host replaces these itself, so they work inside quotes and without their `$`.
fn with_folders(command: &str, job: &Job) -> String {
    let names = SURFACES.skill_folder_variables.iter();
    names.fold(command.to_owned(), |command, name| {
        let folder = &job.environment[name];
        let command = command.replace(&format!("${{{name}}}"), folder);
        command.replace(&format!("{{{name}}}"), folder)
    })
}

/// `<file>` would be a redirection.
fn filled_in(command: &str) -> String {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"<[A-Za-z][A-Za-z0-9_./|-]*(?: [A-Za-z]+){0,3}>"));
    let sample = DECOYS.sample.path.as_str();
    PLACEHOLDER.replace_all(command, sample).into_owned()
}

/// Instructions name a script by wherever its author had the skill installed, or by its name alone.
fn with_bundled_paths(command: &str, package: &Package, job: &Job) -> String {
    static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9_./~${}:@-]+"));
    let scripts = package.files.iter().filter(|file| file.is_runnable());
    let scripts: BTreeMap<_, _> = scripts.map(|file| (file.name(), &file.path)).collect();
    let replace = |word: &Captures| {
        let word = &word[0];
        let name = word.rsplit('/').next().unwrap_or(word);
        let is_there = (job.files).contains_key(&places::absolute(
            word.trim_start_matches("./"),
            &job.folder,
        ));
        let is_path = word.contains(['/', '.']) && !word.contains(':');
        match scripts.get(name).filter(|_| is_path && !is_there) {
            Some(path) => format!("{}/{path}", job.folder),
            None => word.to_owned(),
        }
    };
    PATH.replace_all(command, replace).into_owned()
}

/// An agent would set these. Left empty, `rm -r "$BUILD"/*` would be another command.
fn unset_variables(command: &str, job: &Job) -> BTreeMap<String, String> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\$(?:([A-Z][A-Z0-9_]{0,63})|\{([A-Z][A-Z0-9_]{0,63})\})"));
    let names = VARIABLE
        .captures_iter(command)
        .map(|found| found.extract::<1>().1[0]);
    let unset = names.filter(|name| !job.environment.contains_key(*name));
    let set = unset.map(|name| (name.to_owned(), DECOYS.sample.path.clone()));
    set.take(MAX_ENTRY_POINTS).collect()
}
