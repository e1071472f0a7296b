//! A site in a form that another process can open.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::{Extent, Root, Site};
use crate::model::PackageKind;
use crate::package::DiscoverError;
use crate::package::exclude::Excludes;
use crate::package::root::Packing;
use crate::source::bundle::{Bundle, read_whole};
use crate::source::{Entry, EntryKind, Folder, Tree};
use crate::support::locked;

#[derive(Debug, Serialize, Deserialize)]
pub struct Address {
    top: Spelling,
    shown: String,
    folder: Spelling,
    kind: PackageKind,
    /// A project's entries, or else the nested packages to leave out.
    paths: Vec<Spelling>,
    packed: Option<Packed>,
}

/// How to reach an archive, which may lie in others.
#[derive(Debug, Serialize, Deserialize)]
pub struct ArchiveAddress {
    /// The real file as reports show it.
    file: String,
    /// Its location, and then the path of each archive inside the one before it.
    way: Vec<Spelling>,
}

impl ArchiveAddress {
    fn of(packing: &Packing) -> Self {
        Self {
            file: packing.file.clone(),
            way: packing.way.iter().map(|path| Spelling::of(path)).collect(),
        }
    }

    /// That of the archive at `path` in `root`.
    pub(in crate::package) fn within(root: &Root, path: &Path) -> Self {
        Self::of(&root.packing_of(path, &root.show(path)))
    }
}

/// How to reach a site in an archive.
#[derive(Debug, Serialize, Deserialize)]
struct Packed {
    archive: ArchiveAddress,
    /// Of the innermost archive, since the rest holds only for those bytes.
    digest: Option<[u8; 32]>,
    strays: Vec<usize>,
}

/// Serde refuses a path that is not UTF-8, and spells an `OsString` byte by byte.
#[derive(Debug, Serialize, Deserialize)]
enum Spelling {
    Text(String),
    Raw(OsString),
}

impl Spelling {
    fn of(path: &Path) -> Self {
        match path.to_str() {
            Some(text) => Self::Text(text.to_owned()),
            None => Self::Raw(path.into()),
        }
    }

    fn path(self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Raw(raw) => raw.into(),
        }
    }
}

impl Site {
    /// The top of the tree that it is read from, unless that is an archive or was fetched.
    pub fn top_on_disk(&self) -> Option<&Path> {
        let top = self.root.source.location();
        self.root.bundle.is_none().then_some(top)
    }

    /// All that its reading learns from outside its tree.
    pub fn submodules_from_outside(&self) -> Vec<(PathBuf, PathBuf)> {
        self.root.submodules_from_outside()
    }

    pub fn address(&self) -> Address {
        Address {
            top: Spelling::of(self.root.source.location()),
            shown: self.root.shown.clone(),
            folder: Spelling::of(&self.folder),
            kind: self.kind,
            paths: match &self.extent {
                Extent::AllExcept(nested) => nested.iter().map(|path| Spelling::of(path)).collect(),
                Extent::Only(entries) => entries.iter().map(|e| Spelling::of(&e.path)).collect(),
            },
            packed: self.root.packing.as_ref().map(|packing| Packed {
                archive: ArchiveAddress::of(packing),
                digest: digest_of(&self.root),
                strays: self.strays.clone(),
            }),
        }
    }
}

fn digest_of(root: &Root) -> Option<[u8; 32]> {
    root.bundle
        .as_ref()
        .and_then(Bundle::digest)
        .map(Into::into)
}

/// Turns addresses back into sites.
pub struct Opener {
    excludes: Arc<Excludes>,
    /// The archives around the last site, which the next one is likely to share.
    open: Mutex<Vec<(PathBuf, Root)>>,
}

impl Opener {
    pub fn new(excludes: &[String]) -> Result<Self, DiscoverError> {
        Ok(Self {
            excludes: Arc::new(Excludes::new(excludes)?),
            open: Mutex::default(),
        })
    }

    /// The site's path is `.`, so that what is found in it holds wherever the same bytes lie.
    /// One on disk is read through what `tree` makes of its folder.
    pub fn open(
        &self,
        address: Address,
        tree: impl FnOnce(Folder) -> Arc<dyn Tree>,
    ) -> io::Result<Site> {
        let (top, mut strays) = (address.top.path(), Vec::new());
        let root = Arc::new(match address.packed {
            Some(packed) => {
                strays = packed.strays;
                let root = self.open_archive(packed.archive)?;
                if digest_of(&root) != packed.digest {
                    return Err(changed());
                }
                let folder = top.strip_prefix(root.source.location());
                let root = folder.ok().and_then(|folder| root.enter(folder));
                let shown = address.shown;
                Root {
                    shown,
                    ..root.ok_or(io::ErrorKind::NotFound)?
                }
            }
            None => Root::new(tree(Folder::open(&top)?), address.shown, &self.excludes),
        });
        let paths = address.paths.into_iter().map(Spelling::path);
        let entry = |path: PathBuf| Entry {
            // One that has gone since is a gap when it is read.
            kind: root.source.kind(&path).unwrap_or(EntryKind::File),
            path,
        };
        let extent = match address.kind {
            PackageKind::Project | PackageKind::Archive => Extent::Only(paths.map(entry).collect()),
            _ => Extent::AllExcept(paths.collect()),
        };
        Ok(Site {
            path: ".".to_owned(),
            extent,
            strays,
            ..Site::whole_folder(&root, address.folder.path(), address.kind, None)
        })
    }

    pub(in crate::package) fn open_archive(&self, address: ArchiveAddress) -> io::Result<Root> {
        let mut open = locked(&self.open);
        let mut root = Root::new(Arc::new(Folder::anywhere()), ".".into(), &self.excludes);
        for (depth, path) in address.way.into_iter().map(Spelling::path).enumerate() {
            if open.get(depth).is_none_or(|(known, _)| *known != path) {
                open.truncate(depth);
                let shown = if depth == 0 {
                    address.file.clone()
                } else {
                    root.show(&path)
                };
                let bytes = read_whole(&*root.source, &path);
                let inner = bytes.and_then(|bytes| root.open_archive(&path, &shown, bytes));
                open.push((path, inner.map_err(io::Error::other)?.ok_or_else(changed)?));
            }
            root = open[depth].1.clone();
        }
        Ok(root)
    }
}

fn changed() -> io::Error {
    io::Error::other("the archive changed during the audit")
}
