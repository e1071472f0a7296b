//! What the file system says of a path, without reading it.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::SystemTime;

use crate::source::{EntryKind, kind_of};

#[derive(Debug, Clone, Copy)]
pub struct Status {
    pub kind: EntryKind,
    pub size: u64,
    /// `None` where the system keeps no change time.
    pub inode: Option<Inode>,
}

#[derive(Debug, Clone, Copy)]
pub struct Inode {
    pub device: u64,
    pub number: u64,
    /// Its `ctime`, which every change sets to the clock's time, and no program can choose.
    pub changed: SystemTime,
}

impl Status {
    /// `None` if nothing is there, or could be. A link at the end is not followed.
    pub fn of(path: &Path) -> io::Result<Option<Self>> {
        match fs::symlink_metadata(path) {
            Ok(found) => Ok(Some(Self {
                kind: kind_of(found.file_type()),
                size: found.len(),
                inode: inode_of(&found),
            })),
            Err(error) => match error.kind() {
                ErrorKind::NotFound
                | ErrorKind::NotADirectory
                | ErrorKind::InvalidFilename
                | ErrorKind::InvalidInput => Ok(None),
                _ => Err(error),
            },
        }
    }
}

#[cfg(unix)]
fn inode_of(found: &Metadata) -> Option<Inode> {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanoseconds) = (found.ctime().try_into(), found.ctime_nsec().try_into());
    let since_1970 = std::time::Duration::new(seconds.ok()?, nanoseconds.ok()?);
    Some(Inode {
        device: found.dev(),
        number: found.ino(),
        changed: SystemTime::UNIX_EPOCH.checked_add(since_1970)?,
    })
}

#[cfg(not(unix))]
fn inode_of(_: &Metadata) -> Option<Inode> {
    None
}

/// Whether this kernel itself keeps the change times under `folder`. A server, a FUSE program, an
/// image or a layer of an overlay may give any time, and FAT has none.
#[cfg(target_os = "linux")]
pub fn keeps_change_times(folder: &Path) -> bool {
    const EXT: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;
    const F2FS: u32 = 0xf2f5_2010;
    const ZFS: u32 = 0x2fc1_2fc1;
    let kind = rustix::fs::statfs(folder).map(|system| system.f_type as u32);
    matches!(kind, Ok(EXT | XFS | BTRFS | F2FS | ZFS))
}

#[cfg(not(target_os = "linux"))]
pub fn keeps_change_times(_: &Path) -> bool {
    false
}
