//! Checks skills against `skills-lock.json`, the project lock file of `npx skills`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::lock::read_text;
use super::target::{npx_folder_name, real};
use super::{Check, InstallError, State, Target};
use crate::catalog::installers::INSTALLERS;
use crate::package::Replica;
use crate::source::git::sha256;
use crate::source::{Content, EntryKind, Folder};

pub const FILE_NAME: &str = "skills-lock.json";
const VERSION: u64 = 1;
/// The folders that its hash leaves out.
const UNHASHED: [&str; 2] = [".git", "node_modules"];
/// ASCII's other characters as Unicode's default collation orders them, before digits and letters.
const PUNCTUATION: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

#[derive(Deserialize)]
struct Lock {
    version: u64,
    skills: BTreeMap<String, Locked>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Locked {
    computed_hash: String,
}

/// `None` if there is no such file. It names no agents, so every agent's folder is looked in.
pub fn verify(target: &Target) -> Result<Option<Vec<Check>>, InstallError> {
    let Some(top) = &target.project else {
        return Ok(None);
    };
    let file = top.join(FILE_NAME);
    let lock = read(&file).map_err(|problem| InstallError::Lock {
        file: target.show(&file),
        problem,
    })?;
    let Some(lock) = lock else {
        return Ok(None);
    };
    let mut checks = Vec::new();
    for (name, locked) in lock.skills {
        let name = npx_folder_name(&name).unwrap_or_else(|| "unnamed-skill".into());
        let agents = INSTALLERS.agents.iter();
        let paths: Vec<_> = agents.map(|it| top.join(&it.project).join(&name)).collect();
        let present = paths.iter().filter(|path| path.exists());
        let mut copies: BTreeSet<_> = present.map(|path| real(path)).collect();
        if copies.is_empty() {
            copies.extend(paths.into_iter().next());
        }
        checks.extend(copies.into_iter().map(|path| Check {
            state: match path.starts_with(top) {
                true => state_of(&path, &locked.computed_hash),
                false => State::Changed(vec!["a link to it leads out of the project".into()]),
            },
            place: target.place(path),
        }));
    }
    Ok(Some(checks))
}

fn read(file: &Path) -> Result<Option<Lock>, String> {
    let lock = read_text(file)?.map(|text| serde_json::from_str::<Lock>(&text));
    match lock
        .transpose()
        .map_err(|error| format!("is not a lock file: {error}"))?
    {
        Some(lock) if lock.version != VERSION => {
            Err(format!("is in format {}, which is not read", lock.version))
        }
        lock => Ok(lock),
    }
}

fn state_of(path: &Path, hash: &str) -> State {
    if !path.exists() {
        return State::Missing;
    }
    let replica = Replica::read(&Folder::anywhere(), path, |entry| {
        entry.kind == EntryKind::Folder && UNHASHED.contains(&entry.name())
    });
    let mut entries: Vec<_> = replica.entries.iter().collect();
    entries.sort_by_cached_key(|(path, _)| collation_key(path));
    let (mut hashed, mut changes) = (Vec::new(), Vec::new());
    for (path, content) in entries {
        match content {
            Content::Bytes(bytes) => hashed.extend_from_slice(&[path.as_bytes(), bytes].concat()),
            // The hash passes over links, and `npx skills` writes none inside a skill.
            Content::Link { .. } => changes.push(format!("added: {path}")),
            _ => changes.push(format!("unreadable: {path}")),
        }
    }
    if !sha256(&hashed).eq_ignore_ascii_case(hash) {
        changes.push(format!(
            "it does not have the hash in {FILE_NAME}, which names no files"
        ));
    }
    match changes.is_empty() {
        true => State::Intact,
        false => State::Changed(changes),
    }
}

/// As JavaScript's `localeCompare` orders: by letters, then by accents, then lower case first.
fn collation_key(path: &str) -> impl Ord + use<> {
    let rank = |c: char| {
        PUNCTUATION
            .find(c)
            .unwrap_or(PUNCTUATION.len() + c as usize)
    };
    let lower: Vec<_> = path.to_lowercase().nfd().collect();
    let letters = lower.iter().filter(|c| !is_combining_mark(**c));
    (
        Vec::from_iter(letters.map(|c| rank(*c))),
        Vec::from_iter(lower.iter().map(|c| is_combining_mark(*c).then_some(*c))),
        Vec::from_iter(path.chars().map(char::is_uppercase)),
    )
}
