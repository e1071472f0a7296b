//! The record of what the user has approved. It lives in the user's own folder, never in a
//! project's, and it changes no verdict: it only gives the next run something to compare with.

mod receipts;
mod stored;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{InstalledError, Inventory};
use crate::catalog::installers::INSTALLERS;
use crate::catalog::secrets::redact_path;
use crate::model::{
    Approval, Approvals, Change, ChangeKind, Installed, PackageKind, Placement, Scope, Skill,
    Verdict,
};
use crate::package::Hashes;
use crate::policy::compare;
use crate::source::portable;
use crate::support::own_files;
pub use receipts::Receipts;
use stored::{Ability, Entry, read, update};

const FILE_NAME: &str = "approved.json";

/// The approvals, as they were when it was opened.
pub struct Record {
    /// `None` when there is no folder to keep it in.
    path: Option<PathBuf>,
    entries: Option<Vec<Entry>>,
    home: String,
    project: String,
}

impl Record {
    pub fn open(inventory: &Inventory) -> Result<Self, InstalledError> {
        let path = own_files::config_folder().map(|folder| folder.join(FILE_NAME));
        // A project's `.envrc` or task file can point XDG_CONFIG_HOME at a folder of its own.
        let real = path
            .iter()
            .flat_map(|path| path.ancestors())
            .find_map(|part| part.canonicalize().ok());
        let is_the_projects = real.is_some_and(|real| real.starts_with(&inventory.project))
            && inventory.project.join(".git").exists()
            && !inventory.home.starts_with(&inventory.project);
        if let Some(path) = path.clone().filter(|path| is_the_projects && path.exists()) {
            let problem = "lies inside the project, which must not approve its own skills; set XDG_CONFIG_HOME elsewhere".into();
            return Err(InstalledError::Approvals { path, problem });
        }
        let path = path.filter(|_| !is_the_projects);
        Ok(Self {
            entries: path.as_deref().map(read).transpose()?.flatten(),
            path,
            home: portable(&inventory.home),
            project: portable(&inventory.project),
        })
    }

    /// Gives each installed skill its state, and its capability diff if it is not as approved.
    pub fn compare(&self, installed: &mut Installed, skills: &mut [Skill], is_partial: bool) {
        let (Some(path), Some(entries)) = (&self.path, &self.entries) else {
            return;
        };
        let mut claimed = vec![false; entries.len()];
        let (mut states, mut edits) = (Vec::new(), BTreeMap::new());
        for (index, skill) in skills.iter_mut().enumerate() {
            let Some(now) = self.entry(installed, index, skill) else {
                states.push(None);
                continue;
            };
            let in_place = entries
                .iter()
                .position(|entry| entry.location == now.location);
            let earlier =
                in_place.or_else(|| entries.iter().rposition(|entry| entry.shares_slot(&now)));
            earlier
                .into_iter()
                .for_each(|position| claimed[position] = true);
            let earlier = earlier.map(|position| &entries[position]);
            let (state, kind) = match earlier {
                Some(entry) if now.digest.is_some() && entry.digest == now.digest => {
                    (Approval::Unchanged, None)
                }
                Some(entry) if has_only_lost_litter(skill, &now, entry) => {
                    (Approval::Unchanged, None)
                }
                Some(entry) => {
                    edits.insert(index, now.edits_since(entry));
                    (Approval::Changed, Some(ChangeKind::Modified))
                }
                None => (Approval::Unapproved, Some(ChangeKind::Added)),
            };
            let before = earlier.iter().flat_map(|entry| &entry.capabilities);
            let before: Vec<_> = before.map(Ability::restored).collect();
            skill.ledger.change = kind.map(|kind| Change {
                kind,
                previous_path: None,
                whole_verdict: skill.verdict,
                gained: compare::only_in(&skill.capabilities, &before),
                lost: compare::lost_by(skill, &before),
                fixed: 0,
            });
            states.push(Some(state));
        }
        let unclaimed = entries.iter().zip(claimed).filter(|(_, claimed)| !claimed);
        // A project's nested folders are not all searched from every place in it.
        let is_gone = |entry: &&Entry| {
            let is_there = || entry.slots.iter().any(|slot| Path::new(slot).exists());
            !is_partial && (entry.owner == self.home || entry.owner == self.project && !is_there())
        };
        let removed = unclaimed.map(|(entry, _)| entry).filter(is_gone);
        installed.approvals = Some(Approvals {
            file: portable(path),
            states,
            edits,
            removed: removed.map(|entry| entry.location.clone()).collect(),
            recorded: None,
        });
    }

    /// Records the skills that `names` choose. With no names, records all but the blocked, and
    /// forgets those that are gone.
    pub fn approve(
        &self,
        installed: &mut Installed,
        skills: &[Skill],
        names: &[String],
    ) -> Result<(), InstalledError> {
        let path = self.path.as_deref().ok_or(InstalledError::NoConfigFolder)?;
        let entry = |index: usize| Some((index, self.entry(installed, index, &skills[index])?));
        let mut present: Vec<_> = (0..skills.len()).filter_map(entry).collect();
        let locations: BTreeSet<_> = present
            .iter()
            .map(|(_, entry)| entry.location.clone())
            .collect();
        let named = names.iter().map(|name| chosen(name, &present, skills));
        let named = named.collect::<Result<Vec<_>, _>>()?;
        present.retain(|(index, _)| match names {
            [] => skills[*index].verdict < Verdict::Block,
            _ => named.iter().any(|outer| holds(outer, &skills[*index])),
        });
        let left_out = locations.len() - present.len();
        if names.is_empty() && left_out > 0 {
            installed.notices.push(format!(
                "what is blocked was not approved ({left_out}); --approve=NAME approves one by name"
            ));
        }
        let approvals = installed.approvals.get_or_insert_with(|| Approvals {
            file: portable(path),
            ..Approvals::default()
        });
        approvals.recorded = Some(present.len());
        let gone = if names.is_empty() {
            &approvals.removed[..]
        } else {
            &[]
        };
        update(path, |entries| {
            entries.retain(|old| {
                let is_replaced = |(_, new): &(usize, Entry)| {
                    old.location == new.location
                        || old.shares_slot(new) && !locations.contains(&old.location)
                };
                !gone.contains(&old.location) && !present.iter().any(is_replaced)
            });
            entries.extend(present.into_iter().map(|(_, entry)| entry));
        })
    }

    /// `None` for a skill that no host loads.
    fn entry(&self, installed: &Installed, index: usize, skill: &Skill) -> Option<Entry> {
        let all = installed.hosts.iter().flat_map(|host| &host.placements);
        let placements: Vec<&Placement> = all.filter(|placed| placed.skill == index).collect();
        let owner = match placements.iter().map(|placed| placed.scope).min()? {
            Scope::User => &self.home,
            Scope::Project => &self.project,
        };
        Some(Entry {
            location: portable(&skill.ledger.location),
            slots: placements
                .iter()
                .map(|placed| placed.slot.clone())
                .collect(),
            owner: owner.clone(),
            digest: skill.whole_digest().map(str::to_owned),
            capabilities: skill.capabilities.iter().filter_map(Ability::of).collect(),
            files: Some(hashes(skill)),
        })
    }
}

fn hashes(skill: &Skill) -> Hashes {
    let files = skill.ledger.files.values().map(|file| {
        let digest = file.digest.clone().unwrap_or_default();
        (redact_path(&file.path).into_owned(), digest)
    });
    Hashes(files.collect())
}

/// A cache that was there at the approval is not missed.
fn has_only_lost_litter(skill: &Skill, now: &Entry, approved: &Entry) -> bool {
    let edits = now.edits_since(approved).unwrap_or_default();
    // Two redacted names may be the same, and one would then hide the other.
    let mut paths = skill.ledger.files.values().map(|file| &file.path);
    !edits.is_empty()
        && edits
            .iter()
            .all(|it| it.kind == "deleted" && INSTALLERS.is_litter(&it.file))
        && now.digest.is_some()
        && paths.all(|path| redact_path(path) == **path)
}

/// Loose settings lie in a folder, but what else lies there is no part of them.
fn is_loose(skill: &Skill) -> bool {
    matches!(skill.kind, PackageKind::Project | PackageKind::Settings)
}

fn holds(outer: &Skill, inner: &Skill) -> bool {
    std::ptr::eq(outer, inner)
        || !is_loose(outer) && inner.ledger.location.starts_with(&outer.ledger.location)
}

/// The one package that has `name` as its name or path.
fn chosen<'a>(
    name: &str,
    present: &[(usize, Entry)],
    skills: &'a [Skill],
) -> Result<&'a Skill, InstalledError> {
    let all = present.iter().map(|(index, _)| &skills[*index]);
    let place = Path::new(name).canonicalize().ok();
    let is_named = |skill: &&Skill| {
        skill.name == name || skill.path == name || Some(&skill.ledger.location) == place.as_ref()
    };
    let mut named: Vec<_> = all.filter(is_named).collect();
    // A repository is often named after its skill.
    if !named.iter().all(|skill| is_loose(skill)) {
        named.retain(|skill| !is_loose(skill));
    }
    match named[..] {
        [] => Err(InstalledError::Unknown(name.to_owned())),
        // A plugin often has a skill of its own name.
        [outer, ..] if named.iter().all(|skill| holds(outer, skill)) => Ok(outer),
        _ => Err(InstalledError::Ambiguous {
            name: name.to_owned(),
            paths: named.iter().map(|skill| skill.path.clone()).collect(),
        }),
    }
}
