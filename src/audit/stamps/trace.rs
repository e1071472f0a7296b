//! The paths that a package was read from, with a hash of their state at the time.

use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::status::Status;
use crate::source::EntryKind;

/// Marks a path that was read or listed.
const READ: &str = "r";
/// Marks a path of which only the kind was asked, or whether anything is there.
const PROBED: &str = "p";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// Each is its mark, the path from the top of the tree, and a NUL.
    pub paths: String,
    pub state: [u8; 32],
}

pub struct Observation<'a> {
    pub path: &'a str,
    pub is_read: bool,
    pub status: Option<Status>,
}

impl Trace {
    /// `None` if there is one that cannot be told from a later state.
    pub fn of<'a>(observations: impl Iterator<Item = Option<Observation<'a>>>) -> Option<Self> {
        let (mut paths, mut state) = (String::new(), Vec::new());
        for observation in observations {
            let seen = observation?;
            paths.extend([if seen.is_read { READ } else { PROBED }, seen.path, "\0"]);
            state.push(match seen.status.map(|status| status.kind) {
                None => 0,
                Some(EntryKind::Folder) => 1,
                Some(EntryKind::File) => 2,
                Some(EntryKind::Link) => 3,
                Some(EntryKind::Special(_)) => return None,
            });
            if let Some(status) = seen.status.filter(|_| seen.is_read) {
                let inode = status.inode?;
                let changed = inode.changed.duration_since(SystemTime::UNIX_EPOCH).ok()?;
                state.extend(changed.as_nanos().to_le_bytes());
                let numbers = [inode.device, inode.number, status.size];
                state.extend(numbers.into_iter().flat_map(u64::to_le_bytes));
            }
        }
        let state = blake3::hash(&state).into();
        Some(Self { paths, state })
    }

    /// The trace that `paths` under `top` give now.
    pub fn again(top: &Path, paths: &str) -> Option<Self> {
        Self::of(paths.split_terminator('\0').map(|marked| {
            let (mark, path) = marked.split_at_checked(1)?;
            Some(Observation {
                path,
                is_read: mark == READ,
                status: Status::of(&top.join(path)).ok()?,
            })
        }))
    }
}
