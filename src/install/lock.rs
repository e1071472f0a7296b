//! `skillvet.lock`: what is installed, and where it came from. One in a clone is a stranger's file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::error::unwritable;
use super::origin::Origin;
use super::target::{agent, folder_name};
use super::{InstallError, Target};
use crate::model::MAX_FILE_BYTES;
use crate::package::{Hashes, decode_text};
use crate::source::git::is_id;
use crate::support::draft::{Draft, followed};
use crate::support::own_files;

pub const FILE_NAME: &str = "skillvet.lock";
const VERSION: i64 = 1;
const HEAD: &str =
    "# Written by `skillvet install`. `skillvet verify` checks the skills against it.\n";

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    version: i64,
    /// By the name of the skill's folder.
    #[serde(default)]
    pub skills: BTreeMap<String, Locked>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Locked {
    #[serde(flatten)]
    pub origin: Origin,
    pub agents: BTreeSet<String>,
    pub digest: String,
    pub files: Hashes,
}

impl Default for Lock {
    fn default() -> Self {
        Self {
            version: VERSION,
            skills: BTreeMap::new(),
        }
    }
}

impl Lock {
    pub fn read(target: &Target) -> Result<Option<Self>, InstallError> {
        let read = || {
            read_text(&file_of(target))?
                .map(|it| Self::parse(&it))
                .transpose()
        };
        read().map_err(|problem| InstallError::Lock {
            file: target.show(&target.lock_file),
            problem,
        })
    }

    pub fn require(target: &Target) -> Result<Self, InstallError> {
        Self::read(target)?.ok_or_else(|| InstallError::NoLock(target.show(&target.lock_file)))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let damaged = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            let line = before.unwrap_or_default().matches('\n').count() + 1;
            format!("is not a lock file: line {line}: {}", error.message())
        };
        let table: toml::Table = text.parse().map_err(damaged)?;
        match table.get("version").and_then(toml::Value::as_integer) {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(format!("is in format {newer}, from a newer skillvet"));
            }
            _ => {
                return Err(format!(
                    "is not a lock file: it lacks `version = {VERSION}`"
                ));
            }
        }
        let lock: Self = toml::from_str(text).map_err(damaged)?;
        for (name, locked) in &lock.skills {
            let mut agents = locked.agents.iter();
            (agents.try_for_each(|it| agent(it).map(drop)))
                .map_err(|it| format!("is refused: {it}"))?;
            let problem = match &locked.origin.commit {
                _ if folder_name(name).as_ref() != Some(name) => "is not a plain folder name",
                _ if locked.agents.is_empty() => "has no agent",
                _ if locked.files.digest() != locked.digest => {
                    "has files that do not fit its digest"
                }
                Some(commit) if !is_id(commit) => "has a commit that is not a full id",
                _ => continue,
            };
            return Err(format!("is refused: the skill `{name}` {problem}"));
        }
        Ok(lock)
    }

    /// The skills called `names`, or all of them.
    pub fn chosen(
        &self,
        names: &[String],
        target: &Target,
    ) -> Result<BTreeMap<String, Locked>, InstallError> {
        if names.is_empty() || names.iter().any(|name| name == "*") {
            return Ok(self.skills.clone());
        }
        let entry = |name: &String| {
            let found = folder_name(name).and_then(|key| self.skills.get_key_value(&key));
            let found = found.map(|(name, locked)| (name.clone(), locked.clone()));
            found.ok_or_else(|| InstallError::NotLocked {
                file: target.show(&target.lock_file),
                name: name.clone(),
                known: match Vec::from_iter(self.skills.keys().cloned()).join(", ") {
                    none if none.is_empty() => "none".into(),
                    known => known,
                },
            })
        };
        names.iter().map(entry).collect()
    }

    /// The file's next content, written aside.
    pub fn draft(&self, target: &Target) -> Result<Draft, InstallError> {
        let draft = || {
            let text = toml::to_string(self).map_err(io::Error::other)?;
            own_files::draft_for(&file_of(target))?.holding(format!("{HEAD}{text}").as_bytes())
        };
        draft().map_err(unwritable(&target.lock_file))
    }
}

/// Only the user's own link is followed.
fn file_of(target: &Target) -> PathBuf {
    match target.project {
        Some(_) => target.lock_file.clone(),
        None => followed(&target.lock_file),
    }
}

/// `None` if there is no such file. A link could have a secret quoted in an error, and is refused.
pub fn read_text(path: &Path) -> Result<Option<String>, String> {
    let unreadable = |cause| format!("cannot be read: {cause}");
    match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(unreadable(error)),
        Ok(file) if !file.is_file() => Err("is not a regular file".into()),
        Ok(file) if file.len() > MAX_FILE_BYTES => Err("is too large for a lock file".into()),
        Ok(_) => Ok(Some(decode_text(&fs::read(path).map_err(unreadable)?))),
    }
}
