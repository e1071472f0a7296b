//! Replaces folders whole: each is built aside, and then trades places with what was there.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::error::unwritable;
use super::lock::Lock;
use super::occupant::Fate;
use super::{InstallError, Target};
use crate::package::Replica;
use crate::source::Content;
use crate::support::draft::folder_of;

const STAGING: &str = ".skillvet-staging-";
const KEPT: &str = ".skillvet-kept-";

/// The next content of one place. Dropping it deletes whichever version is aside, but for a kept one.
pub struct Swap {
    place: PathBuf,
    aside: PathBuf,
    fate: Fate,
    is_done: bool,
}

impl Swap {
    /// With no `content`, the place is to be emptied.
    pub fn stage(
        place: &Path,
        content: Option<&Replica>,
        fate: Fate,
    ) -> Result<Self, InstallError> {
        let stage = || {
            let folder = folder_of(place);
            fs::create_dir_all(folder)?;
            let prefix = if fate == Fate::Kept { KEPT } else { STAGING };
            let inner = tempfile::Builder::new()
                .prefix(prefix)
                .tempdir_in(folder)?
                .keep();
            // No agent loads what a kill leaves above its folder. A mounted folder has no way out.
            let outer = folder_of(folder).join(inner.file_name().unwrap_or_default());
            let holder = fs::rename(&inner, &outer).map_or(inner, |()| outer);
            let swap = Self {
                place: place.to_owned(),
                aside: holder.join(place.file_name().unwrap_or_default()),
                fate,
                is_done: false,
            };
            content.map_or(Ok(()), |replica| write(replica, &swap.aside))?;
            Ok(swap)
        };
        stage().map_err(unwritable(place))
    }

    /// A second call undoes the first.
    fn trade(&mut self) -> io::Result<()> {
        match [&self.aside, &self.place].map(|path| path.symlink_metadata().is_ok()) {
            [true, true] => exchange(&self.aside, &self.place)?,
            [true, false] => fs::rename(&self.aside, &self.place)?,
            [false, true] => fs::rename(&self.place, &self.aside)?,
            [false, false] => {}
        }
        self.is_done = !self.is_done;
        Ok(())
    }
}

impl Drop for Swap {
    fn drop(&mut self) {
        let holder = folder_of(&self.aside);
        // What cannot be deleted now is swept by the next run.
        let _ = match self.fate {
            Fate::Kept if self.is_done || !self.place.exists() => fs::remove_dir(holder),
            _ => fs::remove_dir_all(holder),
        };
    }
}

/// Makes every swap and writes the lock, or else none of it. Returns where occupants were kept.
pub fn commit(
    mut swaps: Vec<Swap>,
    lock: Option<&Lock>,
    target: &Target,
) -> Result<Vec<String>, InstallError> {
    let draft = lock.map(|lock| lock.draft(target)).transpose()?;
    let trade = |swap: &mut Swap| swap.trade().map_err(unwritable(&swap.place));
    let outcome = swaps.iter_mut().try_for_each(trade).and_then(|()| {
        let written = draft.map_or(Ok(()), |draft| draft.commit());
        written.map_err(unwritable(&target.lock_file))
    });
    if outcome.is_err() {
        (swaps.iter_mut().filter(|swap| swap.is_done)).try_for_each(trade)?;
    }
    let kept = swaps.iter().filter(|swap| swap.fate == Fate::Kept);
    outcome.map(|()| kept.map(|swap| target.show(&swap.aside)).collect())
}

/// Deletes what a killed run left aside for `place`.
pub fn sweep(place: &Path) {
    let folders = place.ancestors().skip(1).take(2);
    for entry in folders.flat_map(fs::read_dir).flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(STAGING) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    // Without that call, the place is empty for a moment.
    let spare = one.with_file_name(".earlier");
    fs::rename(other, &spare)?;
    match fs::rename(one, other) {
        Ok(()) => fs::rename(spare, one),
        Err(error) => fs::rename(spare, other).and(Err(error)),
    }
}

/// Folders come first and nothing is overwritten, so no two names that a file system takes for
/// one can have a file written through a link.
fn write(replica: &Replica, top: &Path) -> io::Result<()> {
    for name in replica.entries.keys() {
        fs::create_dir_all(folder_of(&top.join(name)))?;
    }
    for (name, content) in &replica.entries {
        let path = top.join(name);
        let written = match content {
            Content::Bytes(bytes) => write_file(&path, bytes, replica.executables.contains(name)),
            #[cfg(unix)]
            Content::Link { target, .. } => std::os::unix::fs::symlink(target, path),
            _ => Err(io::Error::other("it is not a regular file")),
        };
        written.map_err(|error| io::Error::new(error.kind(), format!("{name}: {error}")))?;
    }
    Ok(())
}

fn write_file(path: &Path, bytes: &[u8], _is_executable: bool) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if _is_executable { 0o777 } else { 0o666 },
    );
    let mut file = options.write(true).create_new(true).open(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}
