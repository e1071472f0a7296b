//! The file of approvals: its format, and reading and replacing it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::installed::InstalledError;
use crate::model::{Action, Capability, CapabilityKind, Class, Edit};
use crate::package::{Hashes, decode_text};
use crate::support::own_files;

const FORMAT: &str = "skillvet-approvals";
const VERSION: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Stored {
    format: String,
    version: u64,
    pub packages: Vec<Entry>,
    /// By the real folder that `install` wrote.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub installs: BTreeMap<String, Receipt>,
}

/// What `install` did in one folder. Unlike a lock file, no clone can supply it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Receipt {
    /// The digest of each version that it wrote.
    pub written: BTreeSet<String>,
    /// Those whose `review` the user accepted.
    pub accepted: BTreeSet<String>,
    /// The sources that the user named for it.
    pub sources: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// Its real folder.
    pub location: String,
    /// Where hosts found it. These outlast an update, or a link that is pointed elsewhere.
    pub slots: BTreeSet<String>,
    /// The home folder or the project that it was installed in.
    pub owner: String,
    pub digest: Option<String>,
    pub capabilities: Vec<Ability>,
    /// Absent from an earlier release's entries. A file that could not be hashed has an empty digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<Hashes>,
}

#[derive(Serialize, Deserialize)]
pub struct Ability {
    kind: CapabilityKind,
    target: String,
    action: Action,
    class: String,
    file: String,
    line: usize,
}

impl Entry {
    /// `None` if either does not list its files.
    pub fn edits_since(&self, earlier: &Self) -> Option<Vec<Edit>> {
        let (now, before) = (self.files.as_ref()?, earlier.files.as_ref()?);
        let is_unread = |path: &str| now.0.get(path).is_some_and(String::is_empty);
        let edit = |(kind, file): (_, &str)| Edit {
            kind,
            file: file.to_owned(),
        };
        Some(
            now.differences(before, is_unread)
                .into_iter()
                .map(edit)
                .collect(),
        )
    }

    pub fn shares_slot(&self, other: &Self) -> bool {
        !self.slots.is_disjoint(&other.slots)
    }
}

impl Ability {
    pub fn of(capability: &Capability) -> Option<Self> {
        Some(Self {
            kind: capability.kind,
            target: capability.target.clone(),
            action: Action::named(capability.action)?,
            class: capability.class.to_owned(),
            file: capability.file.clone(),
            line: capability.line,
        })
    }

    pub fn restored(&self) -> Capability {
        // The class only colours a line of the diff, so one from another release is no error.
        let class = Class::named(&self.class);
        Capability {
            kind: self.kind,
            target: self.target.clone(),
            action: self.action.as_str(),
            class: class.map_or("unknown", |class| class.as_str()),
            file: self.file.clone(),
            member: None,
            line: self.line,
        }
    }
}

pub fn read(path: &Path) -> Result<Option<Vec<Entry>>, InstalledError> {
    Ok(read_whole(path)?.map(|stored| stored.packages))
}

pub fn read_whole(path: &Path) -> Result<Option<Stored>, InstalledError> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|source| InstalledError::Unreadable {
            path: path.to_owned(),
            source,
        })?,
    };
    let invalid = |problem| InstalledError::Approvals {
        path: path.to_owned(),
        problem,
    };
    let damaged = |cause| {
        invalid(format!(
            "is no record of approvals ({cause}); delete it to start again"
        ))
    };
    let root: serde_json::Value =
        serde_json::from_str(&decode_text(&bytes)).map_err(|error| damaged(error.to_string()))?;
    match root["version"].as_u64() {
        _ if root["format"] != FORMAT => Err(damaged(format!("its format is not `{FORMAT}`"))),
        Some(version) if version > VERSION => Err(invalid(format!(
            "is in format {version}, from a newer skillvet"
        ))),
        _ => match Stored::deserialize(root) {
            Ok(stored) => Ok(Some(stored)),
            Err(error) => Err(damaged(error.to_string())),
        },
    }
}

pub fn update(path: &Path, change: impl FnOnce(&mut Vec<Entry>)) -> Result<(), InstalledError> {
    update_whole(path, |stored| change(&mut stored.packages))
}

/// Reads the file again under a lock, so that runs in two projects do not undo each other.
pub fn update_whole(path: &Path, change: impl FnOnce(&mut Stored)) -> Result<(), InstalledError> {
    let unwritable = |source| InstalledError::Unwritable {
        path: path.to_owned(),
        source,
    };
    let _lock = own_files::lock(path).map_err(unwritable)?;
    let mut stored = read_whole(path)?.unwrap_or_default();
    change(&mut stored);
    (stored.format, stored.version) = (FORMAT.into(), VERSION);
    // A manager of dotfiles may have put a link there.
    let file = crate::support::draft::followed(path);
    let write = || own_files::replace_privately(&file, &serde_json::to_vec_pretty(&stored)?);
    write().map_err(unwritable)
}
