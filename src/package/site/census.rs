//! Hashes all that the reading of a package depends on, without decoding any of it.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use super::Site;
use crate::model::{MAX_HASHED_BYTES, MAX_PACKAGE_BYTES, PackageKind, Skill};
use crate::package::assemble::{digest, file_hasher, hash, hash_strays};
use crate::source::{Budget, Content, Entry, EntryKind, Item, ReadError};

/// A package's entries at one moment.
pub struct Census {
    /// Equal for packages that read the same, wherever they lie.
    pub content: String,
    /// The package's digest, as long as it reaches no file outside its folder.
    /// `None` unless all of it could be read.
    pub digest: Option<String>,
    hashes: Hashes,
}

/// The files that a package would reach outside its folder, at one moment.
pub struct Surroundings {
    pub hash: String,
    hashes: Hashes,
}

/// By name. `None` for what cannot be read.
type Hashes = BTreeMap<String, Option<blake3::Hash>>;

impl Census {
    /// Whether `skill` was judged on these very bytes, which may have changed meanwhile.
    pub fn matches(&self, outside: &Surroundings, skill: &Skill) -> bool {
        let counted = self.hashes.iter().chain(&outside.hashes);
        let counted = counted.map(|(name, hash)| (name, hash.map(|hash| hash.to_string())));
        let judged = skill.ledger.files.values();
        let judged = judged.map(|file| (&file.path, file.digest.clone()));
        counted.collect::<BTreeMap<_, _>>() == judged.collect()
    }
}

impl Site {
    pub fn census(&self) -> Census {
        let (entries, failures, absent) = self.list();
        let mut allowance = MAX_PACKAGE_BYTES + MAX_HASHED_BYTES;
        let counted = entries.iter().map(|entry| {
            let state = self.count(entry, &mut allowance);
            (self.name_of(&entry.path), state)
        });
        let failures = failures.into_iter();
        let failures = failures.map(|item| (item.name, State::of(&item.content)));

        let mut content = blake3::Hasher::new();
        content.update(self.kind.as_str().as_bytes());
        let (mut hashes, mut for_digest) = (BTreeMap::new(), BTreeMap::new());
        for (name, state) in failures.chain(counted) {
            state.add_to(&mut content, &name);
            hashes.insert(name.clone(), state.is_read.then_some(state.hash));
            for_digest.insert(name, state.hash);
        }
        let (nested, limit) = self.nested_files();
        content.update(limit.unwrap_or_default().as_bytes());
        for file in nested {
            content.update(format!("\0{}\0{}", file.path, file.inner_path()).as_bytes());
        }
        // What lies around and inside a plugin decides which of its findings are apart.
        if self.kind == PackageKind::Plugin {
            content.update(&[u8::from(self.is_enclosed())]);
            let mut allowance = MAX_PACKAGE_BYTES;
            for (entry, _) in self.nested_entries().0 {
                let state = self.count(&entry, &mut allowance);
                state.add_to(&mut content, &self.name_of(&entry.path));
            }
        }
        for submodule in &absent {
            content.update(format!("\0\0{}", self.name_of(&submodule.path)).as_bytes());
        }
        let (top, strays) = self.read_strays(&mut Budget::default());
        for stray in &strays {
            State::of(&stray.content).add_to(content.update(top.as_bytes()), &stray.name);
        }
        if let Some(hash) = hash_strays(&strays) {
            let is_unread = |stray: &Item| matches!(stray.content, Content::Unread(_));
            hashes.insert(top.clone(), (!strays.iter().any(is_unread)).then_some(hash));
            for_digest.insert(top, hash);
        }
        Census {
            content: content.finalize().to_hex().to_string(),
            digest: (hashes.values().all(Option::is_some)).then(|| digest(&for_digest)),
            hashes,
        }
    }

    /// Hashes what [`Site::reach`] would find at each of `sought`.
    pub fn surroundings(&self, census: &Census, sought: &[String]) -> Surroundings {
        let (mut found, mut hashes) = (blake3::Hasher::new(), Hashes::new());
        let mut allowance = MAX_PACKAGE_BYTES;
        for (index, wanted) in sought.iter().enumerate() {
            let reached = self.look_for(wanted);
            if let Some(obstacle) = reached.obstacle {
                found.update(format!("{index} {obstacle}").as_bytes());
            }
            if let Some(absent) = &reached.absent {
                found.update(format!("{index} {}", self.name_of(&absent.path)).as_bytes());
            }
            for (name, path) in reached
                .files
                .into_iter()
                .filter(|(name, _)| !census.hashes.contains_key(name))
            {
                let state = self.count_file(&path, &mut allowance);
                state.add_to(found.update(&(index as u64).to_le_bytes()), &name);
                hashes.insert(name, state.is_read.then_some(state.hash));
            }
        }
        let hash = found.finalize().to_hex().to_string();
        Surroundings { hash, hashes }
    }

    fn count(&self, entry: &Entry, allowance: &mut u64) -> State {
        match entry.kind {
            EntryKind::File => self.count_file(&entry.path, allowance),
            _ => State::of(&self.read(entry, &mut Budget::default()).content),
        }
    }

    fn count_file(&self, path: &Path, allowance: &mut u64) -> State {
        let mut hashed = Err(ReadError::PackageTooLarge);
        let opened = self.root.source.with_content(path, &mut |file, size| {
            let Some(left) = allowance.checked_sub(size) else {
                return;
            };
            let mut hasher = file_hasher();
            let read = hasher.update_reader(file.take(*allowance));
            hashed = read.map(|all| all.finalize()).map_err(ReadError::from);
            *allowance = left;
        });
        match opened.map_err(ReadError::from).and(hashed) {
            Ok(hash) => State {
                hash,
                is_read: true,
                remark: String::new(),
            },
            Err(cause) => State::of(&Content::Unread(cause)),
        }
    }
}

/// One entry.
struct State {
    hash: blake3::Hash,
    is_read: bool,
    /// What the analysis sees and the hash does not: where a link ends, or why a file is unread.
    remark: String,
}

impl State {
    fn of(content: &Content) -> Self {
        Self {
            hash: hash(content),
            is_read: !matches!(content, Content::Unread(_)),
            remark: match content {
                Content::Link { resolved, .. } => format!("{resolved:?}"),
                Content::Unread(cause) => cause.to_string(),
                _ => String::new(),
            },
        }
    }

    fn add_to(&self, hasher: &mut blake3::Hasher, name: &str) {
        for part in [
            name.as_bytes(),
            self.hash.as_bytes(),
            self.remark.as_bytes(),
        ] {
            hasher.update(&(part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
    }
}
