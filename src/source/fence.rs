//! The folders that this process may read packages from, when it was given any.
//!
//! Like a change of root, the fence holds for the whole process and cannot be lifted, so that no
//! route to a file has to remember to pass it on.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use walkdir::WalkDir;

static ROOTS: OnceLock<Vec<PathBuf>> = OnceLock::new();

const REFUSAL: &str =
    "it is not under the folders that skillvet may read, which the user sets with --root";

/// `roots` are absolute and free of links. Only the first call counts.
pub fn raise(roots: Vec<PathBuf>) {
    let _ = ROOTS.set(roots);
}

pub fn is_raised() -> bool {
    ROOTS.get().is_some()
}

/// Whether `path` may be read, once its links are resolved. The answer for a path outside is the
/// same whether or not it exists.
pub fn admits(path: &Path) -> bool {
    let Some(roots) = ROOTS.get() else {
        return true;
    };
    let path = Path::new(".").join(path);
    let existing = path
        .ancestors()
        .find(|part| part.symlink_metadata().is_ok());
    let real = existing.and_then(|part| part.canonicalize().ok());
    real.is_some_and(|real| roots.iter().any(|root| real.starts_with(root)))
}

pub fn check(path: &Path) -> io::Result<()> {
    match admits(path) {
        true => Ok(()),
        false => Err(io::Error::new(io::ErrorKind::PermissionDenied, REFUSAL)),
    }
}

/// Checks a repository before git is let into it. Git follows links and pointer files by itself,
/// so a repository that has any is refused.
pub fn check_repository(folder: &Path) -> io::Result<()> {
    check(folder)?;
    if !is_raised() {
        return Ok(());
    }
    let borrowed = || {
        let reason = "its git folder borrows from another place, which skillvet may not read";
        io::Error::new(io::ErrorKind::PermissionDenied, reason)
    };
    let inner = folder.join(".git");
    let store = match inner.symlink_metadata() {
        Ok(found) if found.is_dir() => inner,
        Ok(_) => return Err(borrowed()),
        Err(_) => folder.to_owned(),
    };
    // Without these, git would go on to look above the folder, or beside it in `folder.git`.
    let is_store = store.join("HEAD").is_file()
        && ["objects", "refs"]
            .iter()
            .all(|name| store.join(name).is_dir());
    let head = if is_store && check(&store.join("HEAD")).is_ok() {
        fs::read(store.join("HEAD"))?
    } else {
        Vec::new()
    };
    if !head.starts_with(b"ref: refs/")
        && !head
            .get(..40)
            .is_some_and(|id| id.iter().all(u8::is_ascii_hexdigit))
    {
        return Err(io::Error::other("it is not a git repository"));
    }
    // Its configuration could include any file.
    for file in ["config", "config.worktree"].map(|name| store.join(name)) {
        let config = check(&file).and_then(|()| fs::read(&file));
        if String::from_utf8_lossy(&config.unwrap_or_default())
            .to_lowercase()
            .contains("[include")
        {
            return Err(borrowed());
        }
    }
    for entry in WalkDir::new(&store) {
        let entry = entry?;
        let below = entry.path().strip_prefix(&store).unwrap_or(entry.path());
        let is_pointer = ["commondir", "objects/info/alternates"]
            .iter()
            .any(|name| below.as_os_str().eq_ignore_ascii_case(name) || below == Path::new(name));
        if is_pointer
            || entry.depth() > 0 && entry.file_type().is_symlink() && !below.starts_with("hooks")
        {
            return Err(borrowed());
        }
    }
    Ok(())
}
