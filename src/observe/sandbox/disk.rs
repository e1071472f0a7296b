//! The sandbox's one writable disk: fills it, and tells what a run did to it.
//! It is read only between runs, when no process is left to swap a file for a link.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use walkdir::WalkDir;

use super::{DISK, now};
use crate::catalog::sandbox::SANDBOX;
use crate::model::{MAX_OBSERVED_FILES, MAX_WRITTEN_BYTES, MAX_WRITTEN_FILES};
use crate::observe::places::{PROJECT, WRITABLE};
use crate::observe::protocol::{Bytes, Change, Item};

pub struct Disk {
    /// The first file that could not be made, and why.
    pub uncopied: Option<(String, String)>,
    known: HashMap<PathBuf, Known>,
    notices: OwnedFd,
    watched: HashMap<i32, String>,
    last_asked: u64,
}

#[derive(Clone, Copy)]
struct Known {
    stamp: Stamp,
    hash: Option<blake3::Hash>,
}

/// The inode, the size, and the time of the last change, which no program can set.
type Stamp = (u64, u64, i64, i64);

fn stamp(file: &Metadata) -> Stamp {
    (file.ino(), file.size(), file.ctime(), file.ctime_nsec())
}

/// Where the supervisor finds what the run calls `path`.
pub fn outside(path: &str) -> PathBuf {
    format!("{DISK}{path}").into()
}

impl Disk {
    pub fn fill(files: BTreeMap<String, Item>, watched: &[String]) -> io::Result<Self> {
        for folder in WRITABLE.into_iter().chain([PROJECT]) {
            fs::create_dir_all(outside(folder))?;
        }
        let mut files = Vec::from_iter(files);
        // Folders come first and links last, so that nothing is written through a link.
        for (path, _) in &files {
            // If this fails, so does making the file.
            let _ = outside(path).parent().map(fs::create_dir_all);
        }
        files.retain(|(path, _)| !outside(path).is_dir());
        files.sort_by_key(|(_, item)| matches!(item, Item::Link(_)));
        let (mut known, mut uncopied) = (HashMap::new(), None);
        for (name, item) in files {
            let path = outside(&name);
            let hash = match create(&path, item) {
                Ok(hash) => hash,
                // An archive can hold what no disk does. That must not cost the report.
                Err(error) => {
                    uncopied.get_or_insert((name, error.to_string()));
                    continue;
                }
            };
            let stamp = stamp(&path.symlink_metadata()?);
            known.insert(path, Known { stamp, hash });
        }
        let notices = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let watch = |path: &String| {
            let flags = WatchFlags::OPEN | WatchFlags::DONT_FOLLOW;
            Ok((
                inotify::add_watch(&notices, outside(path), flags)?,
                path.clone(),
            ))
        };
        let watched = watched
            .iter()
            .filter(|it| outside(it).symlink_metadata().is_ok());
        Ok(Self {
            uncopied,
            known,
            watched: watched.map(watch).collect::<io::Result<_>>()?,
            notices,
            last_asked: now(),
        })
    }

    /// Adds the watched files that were opened since the last call. The kernel tells of those
    /// under whatever name, so a hard link or a moved folder hides nothing.
    pub fn note_opened(&mut self, opened: &mut BTreeMap<String, u64>) {
        let since = std::mem::replace(&mut self.last_asked, now());
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.notices, &mut buffer);
        while let Ok(event) = reader.next() {
            let is_open = event.events().contains(inotify::ReadFlags::OPEN);
            if let Some(path) = self.watched.get(&event.wd()).filter(|_| is_open) {
                opened.entry(path.clone()).or_insert(since);
            }
        }
    }

    pub fn is_full(&self) -> io::Result<bool> {
        let disk = rustix::fs::statvfs(DISK)?;
        Ok(disk.f_bavail == 0 || disk.f_files - disk.f_ffree > MAX_OBSERVED_FILES)
    }

    /// What differs from the last call.
    pub fn changes(&mut self) -> BTreeMap<String, Change> {
        let mut before = std::mem::take(&mut self.known);
        let mut changes = BTreeMap::new();
        let mut room = (MAX_WRITTEN_FILES, MAX_WRITTEN_BYTES);
        for entry in WalkDir::new(DISK).sort_by_file_name() {
            let (path, file) = match entry {
                Ok(entry) => (
                    entry.path().to_owned(),
                    entry.path().symlink_metadata().ok(),
                ),
                Err(error) => (error.path().unwrap_or(DISK.as_ref()).to_owned(), None),
            };
            let Some(file) = file else {
                changes.insert(inside(&path), Change::Unread);
                continue;
            };
            if file.is_dir() {
                continue;
            }
            let (stamp, old) = (stamp(&file), before.remove(&path));
            let mut hash = old.and_then(|old| old.hash);
            if old.is_none_or(|old| old.stamp != stamp) {
                let change = read(&path, &file, &mut room);
                let old_hash = hash.take();
                if let Change::Written(bytes) = &change {
                    hash = Some(blake3::hash(&bytes.0));
                }
                // A new mode or a new link changes the stamp, and not the content.
                if hash.is_none() || hash != old_hash {
                    changes.insert(inside(&path), change);
                }
            }
            self.known.insert(path, Known { stamp, hash });
        }
        changes.extend(before.keys().map(|path| (inside(path), Change::Removed)));
        self.note_opened(&mut BTreeMap::new());
        changes
    }
}

fn create(path: &Path, item: Item) -> io::Result<Option<blake3::Hash>> {
    match item {
        Item::Link(target) => symlink(target, path).map(|()| None),
        Item::File {
            bytes,
            is_executable,
        } => {
            let mode = if is_executable { 0o700 } else { 0o600 };
            let mut options = OpenOptions::new();
            let mut file = options.write(true).create_new(true).mode(mode).open(path)?;
            file.write_all(&bytes.0)?;
            Ok(Some(blake3::hash(&bytes.0)))
        }
    }
}

fn inside(path: &Path) -> String {
    let path = path.to_string_lossy();
    path.strip_prefix(DISK).unwrap_or(&path).to_owned()
}

/// `room` is the files and the bytes that may still be read.
fn read(path: &Path, file: &Metadata, room: &mut (usize, u64)) -> Change {
    if !file.is_file() || SANDBOX.tool_folder(&inside(path)).is_some() {
        return Change::Created;
    }
    let Some(left) = room.0.checked_sub(1).zip(room.1.checked_sub(file.len())) else {
        return Change::Unread;
    };
    *room = left;
    fs::read(path).map_or(Change::Unread, |bytes| Change::Written(Bytes(bytes)))
}
