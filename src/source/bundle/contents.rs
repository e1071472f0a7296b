//! The entries of an archive or a fetched commit, arranged as an extractor would leave them.

use std::io::Read;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{MAX_ARCHIVE_BYTES, MAX_ARCHIVE_ENTRIES};
use crate::source::archive::{self, Body, Compression, Listing, Member, Placement};
use crate::source::{Entry, EntryKind, ReadError, link};

const TAR_HEADER_BYTES: u64 = 512;

/// Gives the bytes behind a body.
pub trait Store: std::fmt::Debug + Send + Sync {
    fn read(&self, body: &Body, consume: &mut dyn FnMut(&mut dyn Read)) -> Result<(), ReadError>;
}

impl Store for Vec<u8> {
    fn read(&self, body: &Body, consume: &mut dyn FnMut(&mut dyn Read)) -> Result<(), ReadError> {
        consume(&mut body.open(self)?);
        Ok(())
    }
}

#[derive(Debug)]
pub struct Contents {
    pub(super) nodes: FxHashMap<PathBuf, Member>,
    pub(super) children: FxHashMap<PathBuf, Vec<Entry>>,
    /// What has no place in the tree, each with the folder or file that it concerns.
    pub(super) strays: Vec<(PathBuf, Member)>,
    pub(super) executables: FxHashSet<String>,
    pub(super) store: Box<dyn Store>,
    /// The bytes that it takes as it is stored.
    pub(super) stored_size: usize,
}

impl Contents {
    /// Whether the bytes claim to be an archive, or to be compressed.
    pub fn is_archive(bytes: &[u8], is_named_zip: bool) -> bool {
        is_plain_archive(bytes, is_named_zip) || Compression::of(bytes).is_some()
    }

    /// Whether a file that starts so is a compressed archive, or may be for all that can be told.
    pub fn is_compressed_archive(start: &[u8]) -> bool {
        Compression::of(start).is_some_and(|compression| {
            let (content, failure) = compression.unpack(start, TAR_HEADER_BYTES);
            is_plain_archive(&content, false) || failure.is_some()
        })
    }

    /// Lists a zip, a tar or a 7z, compressed or not. `None` if the bytes are none of these.
    pub fn of_archive(bytes: Vec<u8>, is_named_zip: bool) -> Result<Option<Self>, ReadError> {
        let stored_size = bytes.len();
        let (bytes, failure) = match Compression::of(&bytes) {
            Some(compression) if !is_plain_archive(&bytes, is_named_zip) => {
                let (content, failure) = compression.unpack(&bytes, MAX_ARCHIVE_BYTES);
                let is_too_large = content.len() as u64 > MAX_ARCHIVE_BYTES;
                let excess = is_too_large.then_some(ReadError::ArchiveTooLarge);
                (content, excess.or(failure))
            }
            _ => (bytes, None),
        };
        let (mut listing, bytes) = if opens_as_zip(&bytes, is_named_zip) {
            let mut listing = archive::list_zip(&bytes)?;
            if listing.start > 0 {
                let (name, body) = ("unlisted-at-0".into(), Body::Stored(0..listing.start));
                listing.strays.push(Member { name, body });
            }
            // Compressing it once more earns it no greater allowance.
            listing.ration(archive::allowance(stored_size));
            (listing, bytes)
        } else if archive::is_tar(&bytes) {
            (archive::list_tar(&bytes), bytes)
        } else if archive::is_7z(&bytes) {
            let (mut store, limit) = (Vec::new(), archive::allowance(stored_size));
            (archive::list_7z(&bytes, limit, &mut store)?, store)
        } else {
            return failure.map_or(Ok(None), Err);
        };
        if let Some(cause) = failure {
            listing.add_failure(cause);
        }
        let mut contents = Self::new(listing, Box::new(bytes), stored_size);
        contents.note_outward_links();
        Ok(Some(contents))
    }

    /// Such a link is unpacked with the rest, even where no package holds it.
    fn note_outward_links(&mut self) {
        let leaves = |path: &Path| {
            self.link_target(path).is_some()
                && link::resolve(path, |p| self.link_target(p)).is_none()
        };
        let links = self.nodes.iter().filter(|(path, _)| leaves(path));
        let mut links: Vec<_> = links
            .map(|(path, link)| (path.clone(), link.clone()))
            .collect();
        links.sort_by(|a, b| a.0.cmp(&b.0));
        self.strays.append(&mut links);
    }

    pub(super) fn link_target(&self, path: &Path) -> Option<PathBuf> {
        match &self.nodes.get(path)?.body {
            Body::Link(target) => Some(target.into()),
            _ => None,
        }
    }

    /// One file and nothing else.
    pub fn of_file(name: &str, bytes: Vec<u8>) -> Self {
        let (name, body) = (name.to_owned(), Body::Stored(0..bytes.len()));
        let listing = Listing {
            members: vec![Member { name, body }],
            ..Listing::default()
        };
        let size = bytes.len();
        Self::new(listing, Box::new(bytes), size)
    }

    pub fn new(listing: Listing, store: Box<dyn Store>, stored_size: usize) -> Self {
        let mut contents = Self {
            nodes: FxHashMap::default(),
            children: FxHashMap::default(),
            strays: Vec::new(),
            executables: listing.executables,
            store,
            stored_size,
        };
        contents.make_folders(Path::new(""));
        for member in listing.members {
            if contents.nodes.len() > MAX_ARCHIVE_ENTRIES {
                let body = Body::unread(ReadError::TooManyEntries);
                let name = String::new();
                contents.add_stray(Member { name, body });
                break;
            }
            contents.add(member);
        }
        for stray in listing.strays {
            contents.add_stray(stray);
        }
        for (path, member) in &contents.nodes {
            if let Some(parent) = path.parent() {
                let (path, kind) = (path.clone(), kind_of(&member.body));
                let siblings = contents.children.entry(parent.to_owned()).or_default();
                siblings.push(Entry { path, kind });
            }
        }
        for entries in contents.children.values_mut() {
            entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        }
        contents
    }

    /// Of two entries with one name, the later gets the place, as it does on extraction.
    fn add(&mut self, member: Member) {
        let Placement::At(path) = archive::placement(&member.name) else {
            return self.add_stray(member);
        };
        if matches!(member.body, Body::Folder) {
            return self.make_folders(&path);
        }
        let is_folder = |taken: &Member| matches!(taken.body, Body::Folder);
        if member.name.ends_with('/') || self.nodes.get(&path).is_some_and(is_folder) {
            return self.add_stray(member);
        }
        self.make_folders(path.parent().unwrap_or(&path));
        if let Some(earlier) = self.nodes.insert(path, member) {
            self.add_stray(earlier);
        }
    }

    fn make_folders(&mut self, path: &Path) {
        for folder in path.ancestors() {
            let (name, body) = (String::new(), Body::Folder);
            match self.nodes.insert(folder.to_owned(), Member { name, body }) {
                Some(earlier) if matches!(earlier.body, Body::Folder) => return,
                Some(earlier) => self.add_stray(earlier),
                None => {}
            }
        }
    }

    fn add_stray(&mut self, member: Member) {
        let (Placement::At(home) | Placement::Astray(home)) = archive::placement(&member.name);
        if !matches!(member.body, Body::Folder) {
            self.strays.push((home, member));
        }
    }
}

fn is_plain_archive(bytes: &[u8], is_named_zip: bool) -> bool {
    opens_as_zip(bytes, is_named_zip) || archive::is_tar(bytes) || archive::is_7z(bytes)
}

/// `unzip` reads from the end, whatever the first bytes say.
fn opens_as_zip(bytes: &[u8], is_named_zip: bool) -> bool {
    matches!(bytes, [b'P', b'K', 3 | 5, 4 | 6, ..]) && !archive::is_tar(bytes)
        || is_named_zip && archive::is_zip(bytes)
}

pub(super) fn kind_of(body: &Body) -> EntryKind {
    match body {
        Body::Folder | Body::Submodule => EntryKind::Folder,
        Body::Link(_) => EntryKind::Link,
        _ => EntryKind::File,
    }
}
