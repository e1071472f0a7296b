//! The configuration on the user's own machine. It is judged as any package is, but it holds the
//! user's keys and the hosts' running state, so only a part of it is read, and less is shown.

mod bearings;
mod call;
mod find;
mod inline;
mod links;
mod mask;
mod view;
mod words;

use std::collections::{BTreeMap, BTreeSet};

pub(super) use bearings::Bearings;
pub use call::{both_names, is_manifest};
pub use find::{HostFolder, Wanted};
pub use mask::masked_line;
pub use words::HiddenWords;

use super::assemble::hash;
use super::{FileKind, Package, paths};
use crate::catalog::agents::{Files, Role};
use crate::catalog::paths::class;
use crate::model::{Class, FileId};
use crate::source::{Content, portable};

#[derive(Debug, Clone)]
pub(super) struct Own {
    bearings: Bearings,
    /// The files that the catalogue lists, each with the table that does.
    listed: BTreeMap<String, (Role, &'static Files)>,
    /// The files are being analysed, and are masked afterwards.
    pub is_open: bool,
    /// How many files are masked already, and the secrets that were found in those.
    masked: usize,
    secrets: BTreeSet<String>,
}

impl Own {
    pub fn role_of(&self, path: &str) -> Option<Role> {
        Some(self.listed.get(path)?.0)
    }

    /// The host rewrites it as it works, which is no change to what was approved.
    pub fn is_memory(&self, path: &str) -> bool {
        self.role_of(path) == Some(Role::Memory)
    }

    /// Whether all of a file that a hook reads is private, as a key, a history or a shell's profile is.
    fn is_private(&self, path: &str) -> bool {
        let place = paths::descend(&self.bearings.folder, path).unwrap_or_default();
        let place = match place.strip_prefix(&self.bearings.home) {
            Ok(below) => format!("~/{}", portable(below)),
            Err(_) => portable(&place),
        };
        let private = [
            Class::Secret,
            Class::Conversation,
            Class::ShellHistory,
            Class::ShellProfile,
        ];
        self.role_of(path).is_none_or(|role| role == Role::Support)
            && class(&place).is_any(&private)
    }
}

impl Package {
    /// Whether it is part of the configuration on this machine.
    pub fn is_own(&self) -> bool {
        self.own.is_some()
    }

    /// Replaces a file of settings by the part of it that the host acts on.
    pub(super) fn reduce(&mut self, id: FileId) {
        let (Some(own), file) = (&self.own, &mut self.files[id]) else {
            return;
        };
        let files = own.listed.get(&file.path).map(|(_, files)| *files);
        let only = files.and_then(|files| files.only.get(file.name()));
        let (text, content) = match file.parsed() {
            Some(root) => view::of(root, &file.text, only, files.map(|files| &files.state)),
            None if only.is_none() || file.text.trim().is_empty() => return,
            None => {
                // Its state cannot be told from its settings.
                file.set_text(String::new());
                let path = file.path.clone();
                return self.add_gap(
                    &path,
                    "a host loads these settings, which do not parse".into(),
                );
            }
        };
        file.set_text(text);
        file.kind = FileKind::Json;
        if file.member.is_none() {
            self.hashes
                .insert(file.path.clone(), hash(&Content::Bytes(content.into())));
        }
    }

    /// Masks the files that are not masked yet. Offsets and lines stay as they are.
    pub fn mask(&mut self) -> HiddenWords {
        let Some(own) = &mut self.own else {
            return HiddenWords::default();
        };
        let files = &mut self.files[own.masked..];
        own.masked += files.len();
        let masks = files.iter().map(|file| {
            let is_data = matches!(file.kind, FileKind::Json | FileKind::Yaml | FileKind::Toml);
            let mut mask = mask::Mask::new(&file.text);
            match file.parsed() {
                Some(root) if !own.is_private(&file.path) => mask.data(&root),
                None if !own.is_private(&file.path) && !is_data => mask.text(0..file.text.len()),
                _ => mask.all(),
            }
            mask
        });
        let mut masks: Vec<_> = masks.collect();
        own.secrets.extend(
            masks
                .iter_mut()
                .flat_map(|mask| std::mem::take(&mut mask.secrets)),
        );
        let texts = mask::finish(masks, &own.secrets);
        let hidden = HiddenWords::between(
            files
                .iter()
                .map(|file| &*file.text)
                .zip(texts.iter().map(|text| &**text)),
        );
        for (file, text) in files.iter_mut().zip(texts) {
            file.set_text(text);
            file.frontmatter = None;
        }
        hidden
    }
}
