//! The projects whose policy the user has approved. As with direnv, approval is of the content:
//! any edit to the policy, its baseline or its rules withdraws it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::document::Document;
use super::store::Store;
use super::{FILE_NAME, Policy, PolicyError};
use crate::source::portable;
use crate::support::draft::followed;
use crate::support::own_files::{config_folder, draft_for, lock};

const RECORD_NAME: &str = "trusted.toml";

/// By the location of each policy file.
type Approvals = BTreeMap<String, Approval>;

#[derive(PartialEq, Serialize, Deserialize)]
struct Approval {
    /// Checked first, so that an unapproved policy is never even parsed.
    policy: String,
    /// Of the baseline and rules that it names.
    companions: String,
}

pub(super) fn is_trusted(location: &Path) -> Result<bool, PolicyError> {
    let Some(approved) = approvals()?.remove(&portable(location)) else {
        return Ok(false);
    };
    let document = Store::default().read(location).ok().flatten();
    let document = document.filter(|document| hash(&document.text) == approved.policy);
    Ok(document
        .is_some_and(|document| approval(document, location).is_ok_and(|now| now == approved)))
}

/// The nearest folder at or above `folder` whose policy the user has approved. An edit to that is an
/// error, because falling back on another policy would let an agent shed its restrictions.
pub fn nearest_project(folder: &Path) -> Result<Option<PathBuf>, PolicyError> {
    let (approvals, real) = (approvals()?, folder.canonicalize().unwrap_or_default());
    let is_known = |above: &&Path| approvals.contains_key(&portable(&above.join(FILE_NAME)));
    match real.ancestors().find(is_known) {
        Some(project) if !project.join(FILE_NAME).exists() => Err(PolicyError::Gone {
            file: portable(&project.join(FILE_NAME)),
        }),
        Some(project) if !is_trusted(&project.join(FILE_NAME))? => Err(PolicyError::Lapsed {
            file: portable(&project.join(FILE_NAME)),
        }),
        project => Ok(project.map(Path::to_owned)),
    }
}

/// Approves the policy in `folder` as it is now, and returns its location.
pub fn approve(folder: &Path) -> Result<PathBuf, PolicyError> {
    let store = Store::default();
    let location = store.location(&folder.join(FILE_NAME));
    let document = store.read(&location)?.ok_or_else(|| PolicyError::Missing {
        file: store.name(&location),
    })?;
    let approval = approval(document, &location)?;
    update(|approvals| approvals.insert(portable(&location), approval))?;
    Ok(location)
}

/// Returns whether the policy in `folder` had been approved.
pub fn revoke(folder: &Path) -> Result<bool, PolicyError> {
    let location = Store::default().location(&folder.join(FILE_NAME));
    let was_approved = approvals()?.contains_key(&portable(&location));
    if was_approved {
        update(|approvals| approvals.remove(&portable(&location)))?;
    }
    Ok(was_approved)
}

fn approval(document: Document, location: &Path) -> Result<Approval, PolicyError> {
    let store = Store::default();
    let policy = Policy::parse(document, location, &store)?;
    let baseline = policy.baseline_path().map(|path| store.read(&path));
    let baseline = baseline.transpose()?.flatten().unwrap_or_default();
    let rules = policy.rule_texts.iter().map(|(_, text)| text);
    let hashes: String = rules
        .chain([&baseline.text])
        .map(|text| hash(text))
        .collect();
    Ok(Approval {
        policy: hash(&policy.document.text),
        companions: hash(&hashes),
    })
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex().to_string()
}

fn approvals() -> Result<Approvals, PolicyError> {
    let record = config_folder().map(|folder| Store::default().read(&folder.join(RECORD_NAME)));
    let record = record.transpose()?.flatten();
    record.map_or_else(|| Ok(Approvals::new()), |record| record.parse())
}

/// Reads the record under a lock, so that runs in two projects do not undo each other.
fn update(change: impl FnOnce(&mut Approvals) -> Option<Approval>) -> Result<(), PolicyError> {
    let folder = config_folder().ok_or(PolicyError::NoConfigFolder)?;
    let record = folder.join(RECORD_NAME);
    let unwritable = |source| PolicyError::Unwritable {
        file: portable(&record),
        source,
    };
    let _lock = lock(&record).map_err(unwritable)?;
    let mut approvals = approvals()?;
    change(&mut approvals);
    let write = || {
        let text = toml::to_string(&approvals).map_err(std::io::Error::other)?;
        // A manager of dotfiles may have put a link there.
        let draft = draft_for(&followed(&record))?;
        draft.holding(text.as_bytes())?.commit()
    };
    write().map_err(unwritable)
}
