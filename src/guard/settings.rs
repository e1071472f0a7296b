//! Puts the hook into a host's settings and takes it out, keeping every other byte.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::hosts::Host;
use super::{GuardError, home};
use crate::support::draft::followed;
use crate::support::own_files::{draft_for, folder_in};

const PROGRAM: &str = "skillvet";
const HOOKS: &str = "hooks";
const BOM: &str = "\u{feff}";

/// The file that holds a host's hooks.
pub struct Settings {
    pub path: PathBuf,
    host: &'static Host,
    /// It is shared with other machines.
    is_projects: bool,
    before: String,
    root: CstRootNode,
}

impl Settings {
    /// The user's, or those of the project in the current folder.
    pub fn open(host: &'static Host, is_projects: bool) -> Result<Self, GuardError> {
        let path = match is_projects {
            true => projects_file(host)?,
            false => users_file(host)?,
        };
        let before = match fs::metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
            _ => fs::read_to_string(&path),
        };
        let before = match before {
            Ok(text) => text,
            Err(source) => return Err(GuardError::Unreadable { path, source }),
        };
        match parse(before.trim_start_matches(BOM), host) {
            Ok(root) => Ok(Self {
                path,
                host,
                is_projects,
                before,
                root,
            }),
            Err(problem) => Err(GuardError::Settings { path, problem }),
        }
    }

    /// Returns whether the file changed. An earlier entry of the guard's gives way.
    pub fn add(&self, program: &Path, config: Option<&Path>) -> Result<bool, GuardError> {
        let command = self.command(program, config)?;
        let top = self.root.object_value_or_create();
        let top = top.ok_or_else(|| self.refusal("it is not a JSON object".into()))?;
        for (key, value) in &self.host.skeleton {
            if top.get(key).is_none() {
                top.append(key, input(value));
            }
        }
        let hooks = top.object_value_or_create(HOOKS);
        let hooks = hooks.ok_or_else(|| self.refusal(format!("`{HOOKS}` is not an object")))?;
        for event in &self.host.events {
            let (name, entry) = (&event.name, event.entry(&command));
            let list = hooks.array_value_or_create(name);
            let list = list.ok_or_else(|| self.refusal(format!("`{name}` is not a list")))?;
            let is_current = |node: &CstNode| node.to_serde_value().as_ref() == Some(&entry);
            if !list.elements().iter().any(is_current) {
                self.remove_among(list.elements());
                list.append(input(&entry));
            }
        }
        self.save()
    }

    /// Returns whether the guard was there.
    pub fn remove(&self) -> Result<bool, GuardError> {
        let top = self.root.object_value();
        let Some((top, hooks)) = top.and_then(|top| Some((top.clone(), top.object_value(HOOKS)?)))
        else {
            return Ok(false);
        };
        let mut was_there = false;
        for event in hooks.properties() {
            let Some(list) = event.array_value() else {
                continue;
            };
            if self.remove_among(list.elements()) {
                was_there = true;
                if is_blank(&list) {
                    event.remove();
                }
            }
        }
        if let Some(key) = top.get(HOOKS).filter(|_| was_there && is_blank(&hooks)) {
            key.remove();
        }
        let is_spent = self.path.file_stem() == Some(PROGRAM.as_ref())
            && top.to_serde_value() == Some(self.host.skeleton.clone().into());
        if is_spent {
            fs::remove_file(&self.path).map_err(|source| self.unwritable(source))?;
            return Ok(true);
        }
        self.save()
    }

    /// The setting in this file that keeps every hook from running.
    pub fn switched_off_by(&self) -> Option<&str> {
        let all = self.root.to_serde_value()?;
        let mut switches = self.host.off.iter();
        let (pointer, _) = switches.find(|(pointer, off)| all.pointer(pointer) == Some(off))?;
        Some(pointer.trim_start_matches('/'))
    }

    /// What tells the guard's entry from the user's own.
    fn signature(&self) -> String {
        format!(" guard --agent {}", self.host.id)
    }

    fn command(&self, program: &Path, config: Option<&Path>) -> Result<String, GuardError> {
        let word = |path: &Path| {
            let text = path.to_str().map(crate::support::text::shell_quoted);
            text.ok_or_else(|| GuardError::NotUnicode(path.to_owned()))
        };
        // The shells of Windows disagree on how to start a quoted path.
        let mut command = match self.is_projects || cfg!(windows) {
            true => PROGRAM.to_owned(),
            false => word(program)?,
        };
        command += &self.signature();
        if let Some(file) = config {
            command += &format!(" --config {}", word(file)?);
        }
        // A host goes on if the program is gone or is killed. Only code 2, with a reason, denies.
        if cfg!(unix) {
            command += " || sh -c 'echo The skillvet hook failed, so the call is denied. \
                The user can mend skillvet, or take the hook out of the settings. >&2; exit 2'";
        }
        Ok(command)
    }

    /// Removes the guard from a list of handlers, or of groups of them.
    fn remove_among(&self, entries: Vec<CstNode>) -> bool {
        let mut was_there = false;
        for entry in entries {
            let group = entry.as_object().and_then(|group| group.array_value(HOOKS));
            let value = entry.to_serde_value().unwrap_or_default();
            let is_ours = |command: &str| command.contains(&self.signature());
            let is_found = match &group {
                Some(handlers) => self.remove_among(handlers.elements()),
                None => value["command"].as_str().is_some_and(is_ours),
            };
            if is_found && group.as_ref().is_none_or(is_blank) {
                entry.remove();
            }
            was_there |= is_found;
        }
        was_there
    }

    fn save(&self) -> Result<bool, GuardError> {
        let bom = if self.before.starts_with(BOM) {
            BOM
        } else {
            ""
        };
        let after = format!("{bom}{}", self.root);
        if after == self.before {
            return Ok(false);
        }
        // A manager of dotfiles may have put a link there.
        let draft = draft_for(&followed(&self.path));
        let written = draft.and_then(|draft| draft.holding(after.as_bytes())?.commit());
        written.map_err(|source| self.unwritable(source))?;
        Ok(true)
    }

    fn refusal(&self, problem: String) -> GuardError {
        let path = self.path.clone();
        GuardError::Settings { path, problem }
    }

    fn unwritable(&self, source: io::Error) -> GuardError {
        let path = self.path.clone();
        GuardError::Unwritable { path, source }
    }
}

fn users_file(host: &Host) -> Result<PathBuf, GuardError> {
    let place = |pattern: &String| match pattern.split_once('/')? {
        ("~", below) => Some(home().ok()?.join(below)),
        (variable, below) => Some(folder_in(variable.strip_prefix('$')?)?.join(below)),
    };
    host.user.iter().find_map(place).ok_or(GuardError::NoHome)
}

/// A clone chooses its links, and must not turn the write on another file.
fn projects_file(host: &Host) -> Result<PathBuf, GuardError> {
    let path = PathBuf::from(&host.project);
    match path.ancestors().find(|part| part.is_symlink()) {
        Some(link) => {
            let problem = format!("{} is a link", link.display());
            Err(GuardError::Settings { path, problem })
        }
        None => Ok(path),
    }
}

/// Refuses what the host would not load, since a hook in it would never run.
fn parse(text: &str, host: &Host) -> Result<CstRootNode, String> {
    let invalid =
        |error: &dyn std::fmt::Display| format!("{} cannot read it: {error}", host.name());
    if !host.comments && !text.trim().is_empty() {
        serde_json::from_str::<Value>(text).map_err(|error| invalid(&error))?;
    }
    let options = ParseOptions {
        allow_comments: true,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(text, &options).map_err(|error| invalid(&error))?;
    let top = root.object_value();
    let hooks = top.as_ref().and_then(|top| top.object_value(HOOKS));
    match top.iter().chain(&hooks).find_map(repeated_key) {
        Some(key) => Err(format!("it has the key `{key}` twice")),
        None => Ok(root),
    }
}

fn repeated_key(object: &CstObject) -> Option<String> {
    let mut seen = BTreeSet::new();
    let mut keys = object.properties().into_iter();
    keys.find_map(|key| key.decoded_name().filter(|name| !seen.insert(name.clone())))
}

/// Whether a list or an object holds nothing, not even a comment.
fn is_blank(container: &impl ToString) -> bool {
    container
        .to_string()
        .split_whitespace()
        .map(str::len)
        .sum::<usize>()
        == "[]".len()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, inner)| (key.clone(), input(inner)));
            CstInputValue::Object(fields.collect())
        }
    }
}
