//! Lists and reads a folder on disk, without following links or opening special files.

use std::fmt::Write;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::{ReadError, Tree, fence};

/// A tree on disk. Every path that its methods take or give is relative to its top.
#[derive(Debug)]
pub struct Folder {
    top: PathBuf,
    hides_git: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub path: PathBuf,
    pub kind: EntryKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    Folder,
    File,
    Link,
    /// Something that could block or act when opened, described for the user.
    Special(&'static str),
}

impl Entry {
    /// The last component, or nothing if that is not UTF-8.
    pub fn name(&self) -> &str {
        self.path
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default()
    }
}

impl Folder {
    /// Resolves any links in `path` itself.
    pub fn open(path: &Path) -> io::Result<Self> {
        fence::check(path)?;
        Ok(Self {
            top: fs::canonicalize(path)?,
            hides_git: false,
        })
    }

    /// For reading files by their absolute paths.
    pub fn anywhere() -> Self {
        Self {
            top: PathBuf::new(),
            hides_git: false,
        }
    }

    /// The top of a file system, which need not itself be within the fence.
    pub fn whole_drive(top: &Path) -> Self {
        Self {
            top: top.to_owned(),
            hides_git: false,
        }
    }

    /// Leaves out every `.git`, which no commit can hold.
    pub fn without_git(self) -> Self {
        Self {
            hides_git: true,
            ..self
        }
    }

    pub(super) fn open_file(&self, path: &Path) -> io::Result<(fs::File, u64)> {
        fence::check(&self.top.join(path))?;
        let mut options = fs::OpenOptions::new();
        // The entry was listed as a file, but may have been swapped for a link or pipe since.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            libc::O_NOFOLLOW | libc::O_NONBLOCK,
        );
        let file = options.read(true).open(self.top.join(path))?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("no longer a regular file"));
        }
        Ok((file, metadata.len()))
    }
}

impl Tree for Folder {
    fn location(&self) -> &Path {
        &self.top
    }

    fn list(&self, folder: &Path) -> (Vec<Entry>, Option<ReadError>) {
        let mut entries = Vec::new();
        let mut failure = None;
        for found in WalkDir::new(self.top.join(folder))
            .min_depth(1)
            .max_depth(1)
        {
            match found {
                Ok(found) if self.hides_git && found.file_name() == ".git" => {}
                Ok(found) => entries.push(Entry {
                    path: folder.join(found.file_name()),
                    kind: listed_kind(&found),
                }),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        // walkdir's own message holds the absolute path, which must not reach a report.
        let cause =
            failure.map(|error| error.into_io_error().unwrap_or(io::ErrorKind::Other.into()));
        (entries, cause.map(ReadError::Io))
    }

    fn kind(&self, path: &Path) -> Option<EntryKind> {
        // Most paths that are asked about are guesses, and one call rules those out.
        if path.file_name().is_some() {
            fs::symlink_metadata(self.top.join(path)).ok()?;
        }
        let (nearest, kind) = self.nearest(path)?;
        (nearest == path).then_some(kind)
    }

    fn nearest<'p>(&self, path: &'p Path) -> Option<(&'p Path, EntryKind)> {
        let kind_at = |place: &Path| Some(kind_of(fs::symlink_metadata(place).ok()?.file_type()));
        nearest_by(self.top.clone(), path, kind_at)
    }

    fn size(&self, path: &Path) -> u64 {
        fs::symlink_metadata(self.top.join(path)).map_or(0, |metadata| metadata.len())
    }

    #[cfg(unix)]
    fn is_executable(&self, path: &Path) -> bool {
        use std::os::unix::fs::MetadataExt;
        fs::symlink_metadata(self.top.join(path)).is_ok_and(|file| file.mode() & 0o100 != 0)
    }

    fn link_target(&self, path: &Path) -> io::Result<PathBuf> {
        fs::read_link(self.top.join(path))
    }

    fn linked_folder(&self, path: &Path) -> Option<Box<dyn Tree>> {
        let top = fs::canonicalize(self.top.join(path))
            .ok()
            .filter(|top| top.is_dir() && fence::admits(top))?;
        Some(Box::new(Self {
            top,
            hides_git: self.hides_git,
        }))
    }

    fn with_content(
        &self,
        path: &Path,
        consume: &mut dyn FnMut(&mut dyn Read, u64),
    ) -> io::Result<()> {
        let (mut file, size) = self.open_file(path)?;
        consume(&mut file, size);
        Ok(())
    }
}

/// [`Tree::nearest`] for `path` below `place`, given what is at each place on the way.
pub fn nearest_by(
    mut place: PathBuf,
    path: &Path,
    kind_at: impl Fn(&Path) -> Option<EntryKind>,
) -> Option<(&Path, EntryKind)> {
    let (mut kind, mut missing) = (EntryKind::Folder, path.components().count());
    for component in path.components() {
        if kind != EntryKind::Folder || !matches!(component, Component::Normal(_)) {
            break;
        }
        place.push(component);
        let Some(found) = kind_at(&place) else {
            break;
        };
        (kind, missing) = (found, missing - 1);
    }
    Some((path.ancestors().nth(missing)?, kind))
}

fn listed_kind(found: &walkdir::DirEntry) -> EntryKind {
    match found.file_type() {
        listed if listed.is_symlink() => EntryKind::Link,
        listed if listed.is_dir() => EntryKind::Folder,
        listed if listed.is_file() => EntryKind::File,
        _ => fs::symlink_metadata(found.path())
            .map_or(EntryKind::Special("a special file"), |metadata| {
                kind_of(metadata.file_type())
            }),
    }
}

pub fn kind_of(file_type: fs::FileType) -> EntryKind {
    if file_type.is_symlink() {
        return EntryKind::Link;
    } else if file_type.is_dir() {
        return EntryKind::Folder;
    } else if file_type.is_file() {
        return EntryKind::File;
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::FileTypeExt;
        if file_type.is_fifo() {
            return EntryKind::Special("a named pipe");
        } else if file_type.is_socket() {
            return EntryKind::Special("a socket");
        }
    }
    EntryKind::Special("a device")
}

/// `path` with `/` separators. Bytes that are not UTF-8 become `%FF`, so names stay distinct.
pub fn portable(path: &Path) -> String {
    let text = escape_invalid(dunce::simplified(path).as_os_str().as_encoded_bytes());
    if cfg!(windows) {
        text.replace('\\', "/")
    } else {
        text
    }
}

pub(super) fn escape_invalid(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "%{byte:02X}");
        }
    }
    text
}
