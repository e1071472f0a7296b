//! Works out what a host does with each file: from its path, from a link to it, or from a setting
//! that names it.

use std::collections::{BTreeMap, BTreeSet};

use super::data::{Node, Value, parse_json, parse_toml, parse_yaml};
use super::layout::LAYOUT;
use super::{File, FileKind, Package, language, paths};
use crate::catalog::agents::{self, Pattern, Role, UNLISTED};
use crate::catalog::settings::SETTINGS;
use crate::model::{FileId, MAX_NAMED_PATHS, MAX_NAMED_PATTERNS, PackageKind};

/// No system opens a longer path, and no pattern of the catalogue needs more of a key.
const MAX_PATH_BYTES: usize = 4096;
const KEY_BYTES: usize = 64;

/// Files that a setting or a link has a host load.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Named {
    /// A file, a folder or a pattern, from the package's folder.
    pub path: String,
    pub role: Role,
    pub by: NamedBy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NamedBy {
    Setting,
    /// The path lies outside the package, and the setting may as well mean a place inside.
    Guess,
    /// A link in the place of a host's file or folder.
    Link,
}

/// How sure it is that a host loads a file in a role.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    Possible,
    /// Its path is a host's, so text of no known kind takes the role's.
    Placed,
    /// A setting names it, so text of any other kind is read a second time.
    Named,
}

impl Certainty {
    fn of_place(is_sure: bool) -> Self {
        if is_sure {
            Self::Placed
        } else {
            Self::Possible
        }
    }
}

/// What is known so far of one package.
#[derive(Debug, Default)]
pub struct Roles {
    /// Its folder's name, where a host's folder was scanned by itself.
    pub folder: Option<String>,
    /// Where each link ends.
    pub links: BTreeMap<String, String>,
    /// Files by their paths in lower case, as macOS and Windows find them.
    by_path: BTreeMap<String, Vec<FileId>>,
    indexed: usize,
    /// How many files have had their paths looked at.
    placed: usize,
    pending: Vec<Named>,
    followed: BTreeSet<Named>,
    /// The name and the end of each link that stands for a host's folder.
    stand_ins: BTreeSet<(String, String)>,
    patterns: usize,
    is_past_limit: bool,
    /// The files that have a second reading in a role.
    read_again: BTreeSet<(FileId, Role)>,
    /// The files that were offered a role.
    offered: BTreeSet<FileId>,
}

pub fn suits(role: Role, kind: &FileKind) -> bool {
    match role {
        Role::Servers | Role::Settings => {
            matches!(kind, FileKind::Json | FileKind::Yaml | FileKind::Toml)
        }
        Role::Instructions | Role::Memory => *kind == FileKind::Markdown,
        Role::Program | Role::Support => matches!(kind, FileKind::Code(_)),
    }
}

/// Whether a host would load a file at `path` in a package, to judge by its name.
pub fn has_role(path: &str) -> bool {
    let roles = agents::roles(&Vec::from_iter(path.split('/')));
    let is_loaded = |role| role != Role::Support && suits(role, &language::kind_of_name(path));
    roles.into_iter().any(|(role, _)| is_loaded(role))
}

/// The kind that `text` has to a host that loads it in `role`, whatever it is called.
fn kind_in(role: Role, text: &str) -> Option<FileKind> {
    let is_map = |root: Node| !root.items().iter().all(|item| item.entries().is_empty());
    match role {
        Role::Instructions | Role::Memory => Some(FileKind::Markdown),
        Role::Program | Role::Support => None,
        _ if text.trim_start().starts_with('{') || parse_json(text).is_ok_and(is_map) => {
            Some(FileKind::Json)
        }
        _ if parse_toml(text).is_ok_and(is_map) => Some(FileKind::Toml),
        _ => parse_yaml(text).is_ok_and(is_map).then_some(FileKind::Yaml),
    }
}

impl File {
    /// Its tree, if it is a data file.
    pub fn parsed(&self) -> Option<Node> {
        match self.kind {
            FileKind::Json => parse_json(&self.text).ok(),
            FileKind::Yaml => parse_yaml(&self.text).ok(),
            FileKind::Toml => parse_toml(&self.text).ok(),
            _ => None,
        }
    }
}

impl Package {
    /// Gives roles to the files that were added since the last call, and to those that they name.
    /// `reach` adds the files that lie outside the package.
    pub(super) fn assign_roles(&mut self, mut reach: impl FnMut(&mut Self, &Named)) {
        loop {
            while self.roles.placed < self.files.len() {
                self.roles.placed += 1;
                self.place(self.roles.placed - 1);
            }
            let roles = &self.roles;
            if roles.pending.len().max(roles.followed.len()) > MAX_NAMED_PATHS {
                self.note_too_many(format!("more than {MAX_NAMED_PATHS} paths"));
                self.roles
                    .pending
                    .truncate(MAX_NAMED_PATHS.saturating_sub(self.roles.followed.len()));
            }
            let Some(mut named) = self.roles.pending.pop() else {
                return;
            };
            let way = self.way_to(&named.path);
            // It is a file of whichever machine the package comes to.
            if way.starts_with(['/', '~']) {
                continue;
            }
            named.path = self.behind_links(&paths::normalised(&way));
            if !self.roles.followed.insert(named.clone()) {
                continue;
            }
            self.roles.patterns += usize::from(named.path.contains('*'));
            if named.path.contains('*') && self.roles.patterns > MAX_NAMED_PATTERNS {
                self.note_too_many(format!("more than {MAX_NAMED_PATTERNS} patterns"));
                continue;
            }
            reach(self, &named);
            for id in self.files_under(&named.path) {
                let file = &self.files[id];
                let is_exact = file.path.eq_ignore_ascii_case(&named.path);
                if is_exact || !LAYOUT.is_manifest(file.name()) {
                    self.give(
                        id,
                        named.role,
                        if is_exact {
                            Certainty::Named
                        } else {
                            Certainty::Possible
                        },
                    );
                }
            }
        }
    }

    /// The files that lie where a host loads from, by their own paths or by a setting or a link,
    /// whether or not their kinds suit the role.
    pub fn in_hosts_places(&self) -> impl Iterator<Item = FileId> {
        self.roles.offered.iter().copied()
    }

    fn note_too_many(&mut self, count: String) {
        if !std::mem::replace(&mut self.roles.is_past_limit, true) {
            self.add_gap(
                "",
                format!("its settings and links name {count} for a host to load"),
            );
        }
    }

    fn roles_at(&self, path: &str) -> Vec<(Role, bool)> {
        let own: Vec<_> = path.split('/').collect();
        let mut roles = agents::roles(&own);
        let listed = self.own.as_ref().and_then(|own| own.role_of(path));
        roles.splice(..0, listed.map(|role| (role, true)));
        if let Some(folder) = &self.roles.folder {
            roles.extend(agents::roles(&[&[&**folder], &own[..]].concat()));
        }
        if self.kind != PackageKind::Skill {
            let unlisted = UNLISTED.iter().filter(|place| place.pattern.covers(&own));
            roles.extend(unlisted.map(|place| (place.role, false)));
        }
        roles
    }

    fn place(&mut self, id: FileId) {
        let path = self.files[id].path.clone();
        let roles = self.roles_at(&path);
        let Some(end) = self.roles.links.get(&path).cloned() else {
            return roles
                .into_iter()
                .for_each(|(role, is_sure)| self.give(id, role, Certainty::of_place(is_sure)));
        };
        let names: Vec<_> = path.split('/').collect();
        if roles.is_empty() && agents::project_depth(&names, true).is_some() {
            // It stands for a folder above a host's files.
            let stand_in = (names[names.len() - 1].to_lowercase(), end.clone());
            let is_new = self.roles.stand_ins.insert(stand_in);
            for id in if is_new {
                self.files_under(&end)
            } else {
                Vec::new()
            } {
                let below = self.files[id].path.get(end.len()..).unwrap_or_default();
                for (role, is_sure) in
                    self.roles_at(&format!("{path}/{}", below.trim_start_matches('/')))
                {
                    self.give(id, role, Certainty::of_place(is_sure));
                }
            }
        }
        // The manifest is found through its link already.
        let roles = roles.into_iter().filter(|_| !LAYOUT.is_manifest(&path));
        self.roles.pending.extend(roles.map(|(role, _)| Named {
            path: end.clone(),
            role,
            by: NamedBy::Link,
        }));
    }

    pub(super) fn give(&mut self, id: FileId, role: Role, certainty: Certainty) {
        self.roles.offered.insert(id);
        let role = if role == Role::Memory {
            Role::Instructions
        } else {
            role
        };
        let file = &mut self.files[id];
        if file
            .role
            .is_some_and(|own| own == role || suits(role, &file.kind) && own < role)
        {
            return;
        }
        if file.kind == FileKind::Text
            && certainty >= Certainty::Placed
            && let Some(kind) = kind_in(role, &file.text)
        {
            file.kind = kind;
        }
        let id = match suits(role, &file.kind) {
            true if role == Role::Support => return,
            true => id,
            false
                if certainty != Certainty::Named
                    || file.text.is_empty()
                    || file.member.is_some() =>
            {
                return;
            }
            false => match kind_in(role, &file.text) {
                Some(kind) if self.roles.read_again.insert((id, role)) => self.read_again(id, kind),
                _ => return,
            },
        };
        if role.is_settings() && !self.files[id].role.is_some_and(Role::is_settings) {
            self.reduce(id);
        }
        self.files[id].role = Some(role);
        if role.is_settings()
            && let Some(root) = self.files[id].parsed()
        {
            let own = self.files[id].path.clone();
            gather(&root, &own, "", &mut String::new(), &mut self.roles.pending);
        }
    }

    /// Adds a second reading of a file, as a member of it.
    fn read_again(&mut self, id: FileId, kind: FileKind) -> FileId {
        let file = &self.files[id];
        self.files.push(File {
            path: file.path.clone(),
            member: Some(file.name().to_owned()),
            kind,
            text: file.text.clone(),
            literal: None,
            in_shell: None,
            frontmatter: None,
            role: None,
        });
        self.files.len() - 1
    }

    /// `path`, with the first link on it replaced by where that ends.
    fn behind_links(&self, path: &str) -> String {
        let mut ends = path
            .match_indices('/')
            .map(|(at, _)| at)
            .chain([path.len()]);
        let replaced = ends.find_map(|at| {
            Some(format!(
                "{}{}",
                self.roles.links.get(&path[..at])?,
                &path[at..]
            ))
        });
        replaced.map_or_else(
            || path.to_owned(),
            |path| path.trim_start_matches('/').to_owned(),
        )
    }

    /// The files that the file, folder or pattern `path` stands for.
    fn files_under(&mut self, path: &str) -> Vec<FileId> {
        let roles = &mut self.roles;
        for (id, file) in self.files.iter().enumerate().skip(roles.indexed) {
            roles
                .by_path
                .entry(file.path.to_lowercase())
                .or_default()
                .push(id);
        }
        roles.indexed = self.files.len();
        let lower = path.to_lowercase();
        let pattern = Pattern::new(if lower.is_empty() { "*" } else { &lower });
        let (start, exact) = match lower.split_once('*') {
            Some((start, _)) => (start.to_owned(), None),
            None if lower.is_empty() => (String::new(), None),
            None => (format!("{lower}/"), roles.by_path.get(&lower)),
        };
        let after = roles.by_path.range(start.clone()..);
        let inside = after.take_while(|(own, _)| own.starts_with(&start));
        let covered = inside.filter(|(own, _)| pattern.covers(&Vec::from_iter(own.split('/'))));
        covered
            .map(|(_, ids)| ids)
            .chain(exact)
            .flatten()
            .copied()
            .collect()
    }
}

/// Adds the paths that `node`, at `keys` in the settings file `file`, has a host load. `source` is
/// the folder of the marketplace's entry that it is in.
fn gather(node: &Node, file: &str, source: &str, keys: &mut String, named: &mut Vec<Named>) {
    match &node.value {
        _ if named.len() > MAX_NAMED_PATHS => {}
        Value::Map(entries) => {
            let source = node.get("source").and_then(Node::as_str).unwrap_or(source);
            for (key, value) in entries {
                let length = keys.len();
                keys.extend([".", &key[..key.floor_char_boundary(KEY_BYTES)]]);
                gather(value, file, source, keys, named);
                keys.truncate(length);
            }
        }
        Value::List(items) => items
            .iter()
            .for_each(|item| gather(item, file, source, keys, named)),
        Value::Scalar(text)
            if text.len() + source.len() > MAX_PATH_BYTES
                || text.is_empty()
                || text.contains('\n') => {}
        Value::Scalar(text) => {
            for (role, _) in SETTINGS.paths.iter().filter(|(_, known)| known.has(keys)) {
                let found = meanings(text, file, source);
                let is_outside = |path: &str| path.starts_with("..");
                let may_be_inside = !found.iter().all(|path| is_outside(path));
                named.extend(found.into_iter().map(|path| Named {
                    by: match may_be_inside && is_outside(&path) {
                        true => NamedBy::Guess,
                        false => NamedBy::Setting,
                    },
                    path,
                    role: *role,
                }));
            }
        }
    }
}

/// Hosts count from the package's top, from the file, or from the plugin that the file describes.
fn meanings(path: &str, file: &str, source: &str) -> Vec<String> {
    let path = path
        .trim_start_matches("file://")
        .replace("${/}", "/")
        .replace('\\', "/");
    if path.starts_with(['/', '~']) {
        return vec![path];
    }
    let path = match path.strip_prefix('$') {
        Some(rest) => rest.split_once('/').map_or(".", |(_, below)| below),
        None => &path,
    };
    let folder = file.rsplit_once('/').map_or("", |(folder, _)| folder);
    let hidden = folder.split('/').collect::<Vec<_>>();
    let hidden = hidden
        .iter()
        .rposition(|name| name.starts_with('.') && *name != "..")
        .map(|at| hidden[..at].join("/"));
    let owner = hidden.as_deref().unwrap_or(folder);
    let bases = ["", folder, owner, &format!("{owner}/{source}")].map(str::to_owned);
    let mut found = Vec::from(bases.map(|base| paths::normalised(&format!("{base}/{path}"))));
    found.sort();
    found.dedup();
    found
}
