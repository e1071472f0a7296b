//! The project or home that skills are installed in, and each skill's folders there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_security::GeneralSecurityProfile;

use super::{InstallError, lock, npx};
use crate::catalog::installers::{Agent, INSTALLERS};
use crate::installed::{InstalledError, Inventory};
use crate::scan::Scanner;
use crate::source::{link, portable};
use crate::support::own_files;

/// The longest name that file systems take.
const NAME_BYTES: usize = 255;

pub struct Target {
    pub(super) inventory: Inventory,
    /// The project's top. `None` for the user's own folders.
    pub project: Option<PathBuf>,
    pub(super) lock_file: PathBuf,
}

/// One copy's folder, which need not exist.
pub struct Place {
    /// Absolute, and with no link on the way to it.
    pub path: PathBuf,
    pub shown: String,
}

impl Target {
    /// A project starts at the nearest lock file in the repository, or else at its top.
    pub fn find(is_global: bool) -> Result<Self, InstallError> {
        let inventory = Inventory::survey(None, None)?;
        let current = real(Path::new("."));
        let has_lock = |folder: &&Path| {
            let mut files = [lock::FILE_NAME, npx::FILE_NAME].into_iter();
            files.any(|name| folder.join(name).symlink_metadata().is_ok())
        };
        let mut upward = (current.ancestors()).take_while(|it| it.starts_with(&inventory.project));
        let top = upward.find(has_lock).unwrap_or(&inventory.project);
        let project = (!is_global).then(|| top.to_owned());
        let folder = project.clone().or_else(own_files::config_folder);
        Ok(Self {
            lock_file: (folder.ok_or(InstalledError::NoConfigFolder)?).join(lock::FILE_NAME),
            project,
            inventory,
        })
    }

    /// The folders that `agents` load skills from, each once.
    pub(super) fn folders(&self, agents: &BTreeSet<String>) -> Result<Vec<PathBuf>, InstallError> {
        let mut folders = Vec::new();
        for name in agents {
            let agent = agent(name)?;
            let folder = match &self.project {
                Some(top) => inside(top, &agent.project)
                    .ok_or_else(|| InstallError::Escapes(agent.project.clone()))?,
                None => (agent.user.iter())
                    .find_map(|folder| self.expanded(folder))
                    .ok_or_else(|| InstallError::NoUserFolder(name.clone()))?,
            };
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        Ok(folders)
    }

    pub(super) fn places(
        &self,
        name: &str,
        agents: &BTreeSet<String>,
    ) -> Result<Vec<Place>, InstallError> {
        let folders = self.folders(agents)?.into_iter();
        Ok(folders.map(|it| self.place(it.join(name))).collect())
    }

    pub(super) fn place(&self, path: PathBuf) -> Place {
        let shown = self.show(&path);
        Place { path, shown }
    }

    /// From the current folder, if `path` lies in that.
    pub(super) fn show(&self, path: &Path) -> String {
        let inner = path.strip_prefix(real(Path::new("."))).ok();
        portable(inner.filter(|it| it.file_name().is_some()).unwrap_or(path))
    }

    fn expanded(&self, folder: &str) -> Option<PathBuf> {
        let (start, rest) = folder.split_once('/')?;
        let start = match start.strip_prefix('$') {
            Some(variable) => own_files::folder_in(variable)?,
            None => self.inventory.home.clone(),
        };
        Some(real(&start.join(rest)))
    }

    /// Approves the skills at `paths` as `scan --installed` sees them, where it looks at all.
    pub(super) fn approve(&self, paths: &[PathBuf]) -> Result<(), InstallError> {
        let mut inventory = Inventory::survey(None, None)?;
        let holds = |folder: &Path, path: &Path| path.parent() == Some(&real(folder));
        inventory.folders.clear();
        (inventory.load_paths).retain(|it| paths.iter().any(|path| holds(&it.path, path)));
        let is_loaded =
            |path: &&PathBuf| inventory.load_paths.iter().any(|it| holds(&it.path, path));
        let names: Vec<_> = (paths.iter().filter(is_loaded).map(|path| portable(path))).collect();
        if !names.is_empty() {
            Scanner::builder().build()?.approve(&inventory, &names)?;
        }
        Ok(())
    }
}

pub fn agent(name: &str) -> Result<&'static Agent, InstallError> {
    let agents = &INSTALLERS.agents;
    agents.iter().find(|it| it.names.has(name)).ok_or_else(|| {
        let known: BTreeSet<_> = agents.iter().flat_map(|it| it.names.iter()).collect();
        let is_near = |known: &&str| known.contains(name) || strsim::levenshtein(known, name) < 3;
        let near: Vec<_> = known.iter().copied().filter(is_near).collect();
        InstallError::UnknownAgent {
            name: name.to_owned(),
            advice: match near.len() {
                1..=3 => format!("did you mean {}?", near.join(" or ")),
                _ => format!("the agents are {}", Vec::from_iter(known).join(", ")),
            },
        }
    })
}

/// Where `folder` leads. A clone chooses its links, so they may only join one folder of skills to another.
fn inside(top: &Path, folder: &str) -> Option<PathBuf> {
    let end = match top.join(folder).canonicalize() {
        Ok(end) => end.strip_prefix(top).ok()?.to_owned(),
        Err(_) => link::resolve(Path::new(folder), |step| top.join(step).read_link().ok())?,
    };
    let is_gits = end.iter().any(|name| name.eq_ignore_ascii_case(".git"));
    (end.ends_with("skills") && !is_gits).then(|| top.join(end))
}

/// `path` with the links resolved in as much of it as exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|start| {
        let (real, rest) = (start.canonicalize().ok()?, path.strip_prefix(start).ok()?);
        Some(real.iter().chain(rest).collect())
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

/// The folder for a skill of this name. `None` if nothing of the name is left. It keeps the visible
/// letters of every script, or `pdf-合并` and `pdf-拆分` would take each other's place.
pub fn folder_name(name: &str) -> Option<String> {
    let is_letter =
        |c: char| c.identifier_allowed() && (c.is_alphanumeric() || is_combining_mark(c));
    slug(&String::from_iter(name.to_lowercase().nfc()), is_letter)
}

/// The folder that `npx skills` gives it.
pub fn npx_folder_name(name: &str) -> Option<String> {
    slug(&name.to_lowercase(), |c| c.is_ascii_alphanumeric())
}

fn slug(name: &str, is_letter: impl Fn(char) -> bool) -> Option<String> {
    let words = name.split(|c: char| !is_letter(c) && !"._".contains(c));
    let mut name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    name.truncate(name.floor_char_boundary(NAME_BYTES));
    Some(name.trim_matches(['.', '-']).to_owned()).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_becomes_one_plain_folder() {
        for (name, folder) in [
            ("PDF Tools", Some("pdf-tools")),
            ("../../.ssh", Some("ssh")),
            ("a--b_c.d", Some("a-b_c.d")),
            ("C:\\x", Some("c-x")),
            ("..", None),
            ("PDF 合并", Some("pdf-合并")),
            ("Re\u{301}sume\u{301}", Some("résumé")),
            ("अनुवाद", Some("अनुवाद")),
            ("a\u{3164}\u{202e}\u{200d}b\u{2215}c", Some("a-b-c")),
        ] {
            assert_eq!(folder_name(name).as_deref(), folder, "{name}");
        }
        let long = folder_name(&format!("a{}", "译".repeat(NAME_BYTES))).unwrap();
        assert!(long.len() <= NAME_BYTES && folder_name(&long) == Some(long));
        assert_eq!(npx_folder_name("PDF 合并").as_deref(), Some("pdf"));
    }
}
