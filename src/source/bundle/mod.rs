//! An archive, a download or a fetched commit, read like a folder on disk.

mod contents;
mod lazy;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::contents::{Contents, Store};
pub use self::lazy::{LazyArchive, read_whole};
use super::archive::{Body, Member};
use super::{Budget, Content, Entry, EntryKind, Item, ReadError, Tree, link};
use crate::model::Class;

#[derive(Debug, Clone)]
pub struct Bundle {
    holder: Holder,
    /// The location of the whole, which is a label: nothing on disk lies under it.
    top: PathBuf,
    /// The folder that this is a view of, from the top.
    folder: PathBuf,
    location: PathBuf,
}

#[derive(Debug, Clone)]
enum Holder {
    Memory(Arc<Contents>),
    LoadPath(Arc<LazyArchive>),
}

/// What an archive holds or reveals outside its tree of files.
pub struct Stray {
    /// Empty for a failure of the archive as a whole.
    pub name: String,
    /// The location of the file or folder that it concerns.
    pub home: PathBuf,
    /// It matters only to a package that holds its home.
    pub is_minor: bool,
    /// It is in the tree too, so a package that holds its home has it already.
    pub is_copy: bool,
}

/// What opening an archive costs.
#[derive(Debug, Clone, Copy)]
pub struct Weight {
    pub stored_bytes: usize,
    pub unpacked_bytes: u64,
    pub entries: usize,
}

impl Bundle {
    pub fn in_memory(contents: Contents, top: PathBuf) -> Self {
        Self::new(Holder::Memory(Arc::new(contents)), top)
    }

    pub fn on_load_path(archive: LazyArchive, top: PathBuf) -> Self {
        Self::new(Holder::LoadPath(Arc::new(archive)), top)
    }

    fn new(holder: Holder, top: PathBuf) -> Self {
        Self {
            holder,
            location: top.clone(),
            top,
            folder: PathBuf::new(),
        }
    }

    /// The folder that `path` is or leads to.
    pub fn enter(&self, path: &Path) -> Option<Self> {
        let contents = self.contents().ok()?;
        let target_of = |path: &Path| contents.link_target(path);
        let folder = link::resolve(&self.folder.join(path), target_of)?;
        matches!(contents.nodes.get(&folder)?.body, Body::Folder).then(|| Self {
            location: self.top.join(&folder).components().collect(),
            folder,
            ..self.clone()
        })
    }

    /// The one folder that holds everything else, as most archives have.
    pub fn wrapper(&self) -> Option<PathBuf> {
        match &self.list(Path::new("")).0[..] {
            [only] if only.kind == EntryKind::Folder => Some(only.path.clone()),
            _ => None,
        }
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The hash of the archive, if that is a file that is read again when needed.
    pub fn digest(&self) -> Option<blake3::Hash> {
        match &self.holder {
            Holder::Memory(_) => None,
            Holder::LoadPath(archive) => Some(archive.digest),
        }
    }

    pub fn weight(&self) -> Result<Weight, ReadError> {
        let contents = self.contents()?;
        let strays = contents.strays.iter().map(|(_, member)| member);
        let sizes = contents.nodes.values().chain(strays).map(|m| m.body.size());
        Ok(Weight {
            stored_bytes: contents.stored_size,
            unpacked_bytes: sizes.fold(0, u64::saturating_add),
            entries: contents.nodes.len() + contents.strays.len(),
        })
    }

    pub fn strays(&self) -> Vec<Stray> {
        let Ok(contents) = self.contents() else {
            return Vec::new();
        };
        let stray = |(home, member): &(PathBuf, Member)| Stray {
            name: member.name.clone(),
            home: self.top.join(home),
            is_copy: matches!(&member.body, Body::Link(target) if contents.link_target(home) == Some(target.into())),
            is_minor: member.body.is_fault(Class::ArchiveLink),
        };
        contents.strays.iter().map(stray).collect()
    }

    /// Reads the one at `index` in [`Bundle::strays`].
    pub fn read_stray(&self, index: usize, budget: &mut Budget) -> Item {
        let contents = match self.contents() {
            Ok(contents) => contents,
            Err(cause) => return Item::whole(cause),
        };
        let (_, Member { name, body }) = &contents.strays[index];
        let content = match body {
            Body::Link(_) | Body::Fault { .. } => body.content(&[], budget),
            _ => Content::from(read_body(&contents, body, budget)),
        };
        let name = name.clone();
        Item { name, content }
    }

    fn contents(&self) -> Result<Arc<Contents>, ReadError> {
        match &self.holder {
            Holder::Memory(contents) => Ok(Arc::clone(contents)),
            Holder::LoadPath(archive) => archive.contents(),
        }
    }

    fn with_body<T>(
        &self,
        path: &Path,
        work: impl FnOnce(&Contents, &Body) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let contents = self.contents()?;
        let member = contents.nodes.get(&self.folder.join(path));
        let member = member.ok_or_else(|| io::Error::from(io::ErrorKind::NotFound))?;
        work(&contents, &member.body)
    }
}

fn read_body(contents: &Contents, body: &Body, budget: &mut Budget) -> Result<Vec<u8>, ReadError> {
    budget.admits(body.size())?;
    let mut outcome = Ok(Vec::new());
    let mut consume = |reader: &mut dyn Read| outcome = budget.read(reader, body.size());
    contents.store.read(body, &mut consume)?;
    outcome
}

impl Tree for Bundle {
    fn location(&self) -> &Path {
        &self.location
    }

    fn may_hold_repositories(&self) -> bool {
        false
    }

    fn list(&self, folder: &Path) -> (Vec<Entry>, Option<ReadError>) {
        let contents = match self.contents() {
            Ok(contents) => contents,
            Err(cause) => return (Vec::new(), Some(cause)),
        };
        let path = self.folder.join(folder);
        if let Some(Body::Submodule) = contents.nodes.get(&path).map(|node| &node.body) {
            let reason = "a submodule, which is not fetched; scan its own repository";
            return (Vec::new(), Some(ReadError::Skipped(reason.into())));
        }
        let listed = contents.children.get(&path);
        let entries = listed.into_iter().flatten().map(|entry| Entry {
            path: folder.join(entry.path.file_name().unwrap_or_default()),
            kind: entry.kind,
        });
        (entries.collect(), None)
    }

    fn kind(&self, path: &Path) -> Option<EntryKind> {
        let kind = self.with_body(path, |_, body| Ok(contents::kind_of(body)));
        kind.ok()
    }

    fn size(&self, path: &Path) -> u64 {
        let size = self.with_body(path, |_, body| Ok(body.size()));
        size.unwrap_or_default()
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.contents().is_ok_and(|contents| {
            let member = contents.nodes.get(&self.folder.join(path));
            member.is_some_and(|member| contents.executables.contains(&member.name))
        })
    }

    fn link_target(&self, path: &Path) -> io::Result<PathBuf> {
        let target = self.with_body(path, |_, body| match body {
            Body::Link(target) => Ok(target.into()),
            _ => Err(io::Error::from(io::ErrorKind::InvalidInput).into()),
        });
        target.map_err(io::Error::other)
    }

    fn linked_folder(&self, path: &Path) -> Option<Box<dyn Tree>> {
        Some(Box::new(self.enter(path)?))
    }

    fn with_content(
        &self,
        path: &Path,
        consume: &mut dyn FnMut(&mut dyn Read, u64),
    ) -> io::Result<()> {
        let outcome = self.with_body(path, |contents, body| {
            let store = &contents.store;
            store.read(body, &mut |reader| consume(reader, body.size()))
        });
        outcome.map_err(io::Error::other)
    }

    fn read(&self, path: &Path, budget: &mut Budget) -> Result<Vec<u8>, ReadError> {
        self.with_body(path, |contents, body| read_body(contents, body, budget))
    }
}
