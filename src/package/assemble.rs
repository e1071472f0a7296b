//! Builds a package from the entries that were read: its files, manifest, name and digest.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::data::{Node, parse_json};
use super::layout::LAYOUT;
use super::reader::{Place, Reader};
use super::{File, FileKind, Package, format, pointer};
use crate::model::{Class, FileId, Gap, PackageKind};
use crate::source::{Budget, Content, Item};

/// The manifest goes first and then the smallest, so that bulk cannot starve the rest.
pub fn reading_order(name: &str, size: u64) -> (bool, u64) {
    (!LAYOUT.is_manifest(name), size)
}

impl Package {
    /// `items` are all read already, so no archive can spend the budget of a plain file.
    pub(super) fn assemble(
        path: &str,
        archive: Option<&str>,
        folder_name: &str,
        kind: PackageKind,
        items: Vec<Item>,
        budget: Budget,
    ) -> Self {
        let mut package = Self {
            path: path.to_owned(),
            kind,
            name: String::new(),
            files: Vec::new(),
            manifest: None,
            gaps: Vec::new(),
            digest: String::new(),
            nested: Vec::new(),
            archive: archive.map(str::to_owned),
            budget,
            hashes: BTreeMap::new(),
            checksums: Vec::new(),
            unhashed: Default::default(),
            sought: Default::default(),
            roles: Default::default(),
            own: None,
            call: None,
        };
        let aliases = aliases(&items);
        for item in items {
            let alias = aliases.get(&item.name).map(String::as_str);
            package.add(item, alias);
        }
        // The sort is stable, so members stay behind their archive.
        package.files.sort_by(|a, b| a.path.cmp(&b.path));
        package.manifest = package.find_manifest(&aliases);
        package.note_unread_manifests(&aliases);
        package.note_annexed_files();
        package.gaps.sort();
        package.name = package
            .declared_name()
            .unwrap_or_else(|| folder_name.to_owned());
        package.update_digest();
        package
    }

    /// Adds an entry after all the others, and leaves the digest stale.
    /// Returns whether it gave a file, not just a gap.
    pub(super) fn append(&mut self, item: Item) -> bool {
        let before = self.files.len();
        self.add(item, None);
        self.files.len() > before
    }

    /// Notes what is missing at `path`, where there is no entry to hash.
    pub(super) fn add_gap(&mut self, path: &str, reason: String) {
        let (file, member) = (self.show(path), None);
        let gap = Gap {
            file,
            member,
            reason,
        };
        if let Err(place) = self.gaps.binary_search(&gap) {
            self.gaps.insert(place, gap);
        }
    }

    fn add(&mut self, item: Item, alias: Option<&str>) {
        let own = hash(&item.content);
        // A link that is followed comes twice, and the digest must cover both it and its content.
        let both =
            |link: &mut blake3::Hash| *link = blake3::keyed_hash(link.as_bytes(), own.as_bytes());
        let entry = self.hashes.entry(item.name.clone());
        entry.and_modify(both).or_insert(own);
        if matches!(item.content, Content::Unread(_)) {
            self.unhashed.insert(item.name.clone());
        }
        if let Content::Link {
            resolved: Some(end),
            ..
        } = &item.content
        {
            self.roles.links.insert(item.name.clone(), end.clone());
        }
        self.read(&item.name, &Place::on_disk(&item.name, alias), item.content);
    }

    /// Adds what has no place in its archive's tree, as members of the archive itself. `top` is
    /// the way to that from the package's folder.
    pub(super) fn add_strays(&mut self, top: &str, strays: Vec<Item>) {
        self.hashes
            .extend(hash_strays(&strays).map(|hash| (top.to_owned(), hash)));
        for Item { name, content } in strays {
            if matches!(content, Content::Unread(_)) {
                self.unhashed.insert(top.to_owned());
            }
            let place = Place {
                member: Some(name.clone()).filter(|name| !name.is_empty()),
                name: &name,
                depth: 0,
            };
            self.read(top, &place, content);
        }
    }

    fn read(&mut self, path: &str, place: &Place, content: Content) {
        let shown = self.show(path);
        let mut reader = Reader {
            path,
            shown: &shown,
            budget: &mut self.budget,
            files: &mut self.files,
            gaps: &mut self.gaps,
            checksums: &mut self.checksums,
        };
        reader.add(place, content);
    }

    fn find_manifest(&self, aliases: &FxHashMap<String, String>) -> Option<FileId> {
        let rank = |(id, file): (FileId, &File)| {
            let rank = LAYOUT
                .manifest_rank(&file.path)
                .or_else(|| LAYOUT.manifest_rank(aliases.get(&file.path)?))?;
            // Of several spellings, every host loads `SKILL.md`.
            (file.member.is_none() && file.kind == FileKind::Markdown).then_some((
                rank,
                file.path != "SKILL.md",
                id,
            ))
        };
        self.files
            .iter()
            .enumerate()
            .filter_map(rank)
            .min()
            .map(|(_, _, id)| id)
    }

    /// A host follows a linked manifest, so instructions behind one must not pass as read.
    fn note_unread_manifests(&mut self, aliases: &FxHashMap<String, String>) {
        for file in self
            .files
            .iter()
            .filter(|file| LAYOUT.is_manifest(&file.path))
        {
            let is_read = || {
                let is_content = |other: &File| other.path == file.path && other.kind != file.kind;
                aliases
                    .iter()
                    .any(|(end, link)| *link == file.path && self.hashes.contains_key(end))
                    || self.files.iter().any(is_content)
            };
            if file.member.is_none() && matches!(file.kind, FileKind::Link { .. }) && !is_read() {
                let reason =
                    "the manifest is a link to something that is not a file of this package"
                        .to_owned();
                self.gaps.push(Gap {
                    file: self.show(&file.path),
                    member: None,
                    reason,
                });
            }
        }
    }

    /// git-annex leaves a link in each file's place, which leads nowhere until it is fetched.
    fn note_annexed_files(&mut self) {
        for file in &self.files {
            if let FileKind::Link { target, .. } = &file.kind
                && pointer::leads_to_annex(target)
                && !format::is_named_media(file.name())
                && !self.hashes.contains_key(target.trim_start_matches("../"))
            {
                self.gaps.push(Gap {
                    file: self.show(&file.path),
                    member: file.member.clone(),
                    reason: pointer::IN_ANNEX.to_owned(),
                });
            }
        }
    }

    pub(super) fn declared_name(&self) -> Option<String> {
        let name_in = |fields: &Node| {
            let name = fields.get("name")?.as_str()?.trim();
            (!name.is_empty()).then(|| name.to_owned())
        };
        if let Some(manifest) = self.manifest {
            return name_in(&self.files[manifest].frontmatter.as_ref()?.fields);
        }
        let mut manifests = LAYOUT
            .plugin_manifests
            .iter()
            .chain(&LAYOUT.loose_manifests);
        manifests.find_map(|manifest| {
            let file = self
                .files
                .iter()
                .find(|file| file.path.eq_ignore_ascii_case(manifest))?;
            name_in(&parse_json(&file.text).ok()?)
        })
    }

    /// Whether it has a manifest of a known host, and so is laid out as that host expects.
    pub fn has_plugin_manifest(&self) -> bool {
        let mut known = LAYOUT
            .plugin_manifests
            .iter()
            .chain(&LAYOUT.loose_manifests);
        known.any(|name| {
            self.files
                .iter()
                .any(|file| file.path.eq_ignore_ascii_case(name))
        })
    }

    pub(super) fn update_digest(&mut self) {
        let Some(own) = &self.own else {
            return self.digest = digest(&self.hashes);
        };
        let mut lasting = self.hashes.clone();
        lasting.retain(|path, _| !own.is_memory(path));
        self.digest = digest(&lasting);
    }
}

pub(super) fn digest(hashes: &BTreeMap<String, blake3::Hash>) -> String {
    let mut hasher = blake3::Hasher::new();
    for (path, hash) in hashes {
        hasher
            .update(&(path.len() as u64).to_le_bytes())
            .update(path.as_bytes())
            .update(hash.as_bytes());
    }
    hasher.finalize().to_hex().to_string()
}

/// For each name that a link ends at, the link's own name. A manifest's wins over others.
fn aliases(items: &[Item]) -> FxHashMap<String, String> {
    let mut aliases = FxHashMap::default();
    for item in items {
        if let Content::Link {
            resolved: Some(end),
            ..
        } = &item.content
            && (LAYOUT.is_manifest(&item.name) || !aliases.contains_key(end))
        {
            aliases.insert(end.clone(), item.name.clone());
        }
    }
    aliases
}

/// The digest of a link to `target`, whatever it leads to.
pub fn link_digest(target: &str) -> String {
    let (target, resolved) = (target.to_owned(), None);
    hash(&Content::Link { target, resolved }).to_string()
}

/// The tag keeps a link from hashing as a file that holds its target.
pub(super) fn hash(content: &Content) -> blake3::Hash {
    let (tag, bytes) = match content {
        Content::Bytes(bytes) => return file_hasher().update(bytes).finalize(),
        Content::Link { target, .. } => (b"l", target.as_bytes()),
        Content::Fault { detail, .. } => (b"x", detail.as_bytes()),
        Content::Sealed { .. } | Content::Unread(_) => (b"u", &[][..]),
    };
    blake3::Hasher::new().update(tag).update(bytes).finalize()
}

/// A link's note adds nothing to the link, so with only those the digest stays that of the folder.
pub(super) fn hash_strays(strays: &[Item]) -> Option<blake3::Hash> {
    let is_note = |item: &&Item| {
        matches!(
            item.content,
            Content::Fault {
                class: Class::ArchiveLink,
                ..
            }
        )
    };
    let mut hasher = blake3::Hasher::new();
    for item in strays.iter().filter(|item| !is_note(item)) {
        hasher.update(blake3::hash(item.name.as_bytes()).as_bytes());
        hasher.update(hash(&item.content).as_bytes());
    }
    (hasher.count() > 0).then(|| hasher.finalize())
}

pub(super) fn file_hasher() -> blake3::Hasher {
    let mut hasher = blake3::Hasher::new();
    hasher.update(b"f");
    hasher
}
