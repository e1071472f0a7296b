//! A folder that notes each path that is asked about, and answers a repeated question from memory.
//! Whatever the reading of a package comes to depend on is thus in its trace.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::status::Status;
use super::trace::{Observation, Trace};
use crate::source::{Entry, EntryKind, Folder, ReadError, Tree, nearest_by};
use crate::support::locked;

/// A second change within one tick of a file system's clock leaves the change time as it was. The
/// coarsest tick is a second.
const SETTLING: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Traced {
    folder: Folder,
    /// What changed later than this may change again unseen.
    settled: SystemTime,
    seen: Mutex<FxHashMap<OsString, Seen>>,
    /// An answer was given that the state of the paths does not decide, such as a failure to read.
    is_spoilt: AtomicBool,
}

#[derive(Debug)]
struct Seen {
    /// From before it was first read.
    status: Option<Status>,
    is_read: bool,
    listing: Option<Vec<Entry>>,
}

impl Traced {
    /// `now` is a time before anything is read.
    pub fn new(folder: Folder, now: SystemTime) -> Self {
        Self {
            folder,
            settled: now.checked_sub(SETTLING).unwrap_or(SystemTime::UNIX_EPOCH),
            seen: Mutex::default(),
            is_spoilt: AtomicBool::default(),
        }
    }

    /// `None` unless any later change to what was asked about would change the trace.
    pub fn trace(&self) -> Option<Trace> {
        let top = Status::of(self.location()).ok()??.inode?;
        if self.is_spoilt.load(Relaxed) {
            return None;
        }
        let seen = locked(&self.seen);
        // A folder's change time covers the names and kinds of its entries.
        let is_in_listed_folder = |path: &OsStr| {
            let folder = Path::new(path).parent();
            let folder = folder.and_then(|folder| seen.get(folder.as_os_str()));
            folder.is_some_and(|folder| folder.listing.is_some())
        };
        let needed = seen.iter().filter(|(path, own)| {
            own.is_read && own.status.is_some() || !is_in_listed_folder(path)
        });
        let mut needed: Vec<_> = needed.collect();
        needed.sort_unstable_by_key(|(path, _)| *path);
        Trace::of(needed.into_iter().map(|(path, own)| {
            if let Some(status) = own.status.filter(|_| own.is_read) {
                // Only the top's file system is known to keep change times.
                (status.inode).filter(|it| it.device == top.device && it.changed < self.settled)?;
            }
            Some(Observation {
                path: path.to_str().filter(|path| !path.contains('\0'))?,
                is_read: own.is_read,
                status: own.status,
            })
        }))
    }

    fn spoil(&self) {
        self.is_spoilt.store(true, Relaxed);
    }

    fn with_seen<T>(&self, path: &Path, work: impl FnOnce(&mut Seen) -> T) -> T {
        let mut seen = locked(&self.seen);
        if let Some(known) = seen.get_mut(path.as_os_str()) {
            return work(known);
        }
        let status = Status::of(&self.location().join(path));
        work(seen.entry(path.into()).or_insert(Seen {
            status: status.inspect_err(|_| self.spoil()).unwrap_or_default(),
            is_read: false,
            listing: None,
        }))
    }

    /// Notes that `path` is about to be read as a `kind`. Returns whether it is one.
    fn note_read(&self, path: &Path, kind: EntryKind) -> bool {
        self.with_seen(path, |seen| {
            let is_one = seen.status.is_some_and(|status| status.kind == kind);
            seen.is_read |= is_one;
            is_one
        })
    }

    /// A read must succeed on what was noted as readable, and on nothing else.
    fn check(&self, is_readable: bool, is_read: bool) {
        if is_readable != is_read {
            self.spoil();
        }
    }
}

impl Tree for Traced {
    fn location(&self) -> &Path {
        self.folder.location()
    }

    fn list(&self, folder: &Path) -> (Vec<Entry>, Option<ReadError>) {
        if let Some(known) = self.with_seen(folder, |seen| seen.listing.clone()) {
            return (known, None);
        }
        let is_folder = self.note_read(folder, EntryKind::Folder);
        let (entries, failure) = self.folder.list(folder);
        self.check(is_folder, failure.is_none());
        if is_folder && failure.is_none() {
            self.with_seen(folder, |seen| seen.listing = Some(entries.clone()));
        }
        (entries, failure)
    }

    fn kind(&self, path: &Path) -> Option<EntryKind> {
        let (nearest, kind) = self.nearest(path)?;
        (nearest == path).then_some(kind)
    }

    fn nearest<'p>(&self, path: &'p Path) -> Option<(&'p Path, EntryKind)> {
        let kind_at = |place: &Path| self.with_seen(place, |seen| Some(seen.status?.kind));
        nearest_by(PathBuf::new(), path, kind_at)
    }

    fn size(&self, path: &Path) -> u64 {
        self.with_seen(path, |seen| {
            seen.is_read |= seen.status.is_some();
            seen.status.map_or(0, |status| status.size)
        })
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.spoil();
        self.folder.is_executable(path)
    }

    fn link_target(&self, path: &Path) -> io::Result<PathBuf> {
        let is_link = self.note_read(path, EntryKind::Link);
        let target = self.folder.link_target(path);
        self.check(is_link, target.is_ok());
        target
    }

    fn linked_folder(&self, path: &Path) -> Option<Box<dyn Tree>> {
        self.spoil();
        self.folder.linked_folder(path)
    }

    fn with_content(
        &self,
        path: &Path,
        consume: &mut dyn FnMut(&mut dyn Read, u64),
    ) -> io::Result<()> {
        let is_file = self.note_read(path, EntryKind::File);
        let mut consume = |file: &mut dyn Read, size| consume(&mut Checked(file, self), size);
        let opened = self.folder.with_content(path, &mut consume);
        self.check(is_file, opened.is_ok());
        opened
    }
}

/// A file whose failure to be read spoils the trace.
struct Checked<'a>(&'a mut dyn Read, &'a Traced);

impl Read for Checked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect_err(|_| self.1.spoil())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    /// The trace of a reading that begins `delay` from now.
    fn trace_of(top: &Path, delay: Duration) -> Option<Trace> {
        let tree = Traced::new(Folder::open(top).unwrap(), SystemTime::now() + delay);
        tree.list(Path::new("own"));
        tree.read_start(Path::new("own/a.sh"), 10).unwrap();
        for guess in ["own/b.sh", "lib/c.sh"] {
            assert_eq!(tree.kind(Path::new(guess)), None);
        }
        tree.trace()
    }

    fn package() -> tempfile::TempDir {
        let top = tempfile::tempdir().unwrap();
        fs::create_dir(top.path().join("own")).unwrap();
        fs::write(top.path().join("own/a.sh"), "true").unwrap();
        top
    }

    #[test]
    fn what_could_change_again_within_the_same_tick_has_no_trace() {
        let top = package();
        let file = Status::of(&top.path().join("own/a.sh")).unwrap().unwrap();
        let soon = file.inode.unwrap().changed + Duration::from_secs(1);
        let tree = Traced::new(Folder::open(top.path()).unwrap(), soon);
        assert!(tree.trace().is_some());
        tree.read_start(Path::new("own/a.sh"), 10).unwrap();
        assert_eq!(tree.trace(), None);
    }

    #[test]
    fn a_trace_holds_what_no_listing_covers() {
        let top = package();
        let trace = trace_of(top.path(), SETTLING * 2).unwrap();
        assert_eq!(trace.paths, "plib\0rown\0rown/a.sh\0");
        let again = || Trace::again(top.path(), &trace.paths).unwrap();
        assert_eq!(again(), trace);
        fs::create_dir(top.path().join("lib")).unwrap();
        assert_ne!(again(), trace);
    }

    #[test]
    fn a_file_that_goes_while_it_is_read_leaves_no_trace() {
        let (top, file) = (package(), Path::new("own/a.sh"));
        let later = SystemTime::now() + SETTLING * 2;
        let tree = Traced::new(Folder::open(top.path()).unwrap(), later);
        assert_eq!(tree.kind(file), Some(EntryKind::File));
        fs::remove_file(top.path().join(file)).unwrap();
        assert!(tree.read_start(file, 10).is_err());
        assert_eq!(tree.trace(), None);
    }
}
