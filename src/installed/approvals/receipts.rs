//! What `install` wrote on this machine, which is kept with the approvals.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::Record;
use super::stored::{Receipt, Stored, read_whole, update_whole};
use crate::installed::{InstalledError, Inventory};
use crate::source::portable;
use crate::support::own_files;

/// While it is open, other runs that install or remove skills wait.
pub struct Receipts {
    path: PathBuf,
    by_folder: BTreeMap<String, Receipt>,
    _turn: File,
}

impl Receipts {
    pub fn open(inventory: &Inventory) -> Result<Self, InstalledError> {
        let path = Record::open(inventory)?.path;
        let path = path.ok_or(InstalledError::NoConfigFolder)?;
        let turn = own_files::lock(&path.with_file_name("install"));
        Ok(Self {
            _turn: turn.map_err(|source| InstalledError::Unwritable {
                path: path.clone(),
                source,
            })?,
            by_folder: read_whole(&path)?.unwrap_or_default().installs,
            path,
        })
    }

    pub fn of(&self, folder: &Path) -> Option<&Receipt> {
        self.by_folder.get(&portable(folder))
    }

    pub fn has_source(&self, source: &str) -> bool {
        let mut receipts = self.by_folder.values();
        receipts.any(|receipt| receipt.sources.contains(source))
    }

    pub fn amend(
        &mut self,
        folders: &[&Path],
        change: impl Fn(&mut Receipt),
    ) -> Result<(), InstalledError> {
        self.update(|stored| {
            for folder in folders {
                change(stored.installs.entry(portable(folder)).or_default());
            }
        })
    }

    /// Also withdraws the approval of all that lay in `folders`.
    pub fn forget(&mut self, folders: &[&Path]) -> Result<(), InstalledError> {
        self.update(|stored| {
            for folder in folders.iter().map(|folder| portable(folder)) {
                (stored.packages).retain(|entry| !Path::new(&entry.location).starts_with(&folder));
                stored.installs.remove(&folder);
            }
        })
    }

    fn update(&mut self, change: impl FnOnce(&mut Stored)) -> Result<(), InstalledError> {
        update_whole(&self.path, |stored| {
            change(stored);
            self.by_folder.clone_from(&stored.installs);
        })
    }
}
