//! Reads policy, baselines and rules: from disk, or from the base for what the repository holds.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::document::Document;
use super::scope::{Anchors, tidy};
use super::{Base, PolicyError};
use crate::model::MAX_FILE_BYTES;
use crate::package::decode_text;
use crate::source::git::Revision;
use crate::source::{EntryKind, portable};

/// Every location given to it is absolute.
#[derive(Default)]
pub struct Store<'a> {
    pub base: Option<&'a Base<'a>>,
}

impl<'a> Store<'a> {
    /// Where the user's `path` is. Links are resolved only until the path enters the repository:
    /// one that the change adds must not lead the reading back to the working tree.
    pub fn location(&self, path: &Path) -> PathBuf {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let mut place = PathBuf::new();
        let mut parts = absolute.components().peekable();
        while let Some(part) = parts.next() {
            let is_inside = self.in_base(&place).is_some();
            place = tidy(&place.join(part));
            if !is_inside && (parts.peek().is_some() || self.base.is_some()) {
                place = place.canonicalize().unwrap_or(place);
            }
        }
        place
    }

    /// The base and the path inside it, if `location` is the repository's.
    pub fn in_base<'p>(&self, location: &'p Path) -> Option<(&'a Base<'a>, &'p Path)> {
        let base = self.base?;
        Some((base, location.strip_prefix(base.tip.top()).ok()?))
    }

    pub fn name(&self, location: &Path) -> String {
        match self.in_base(location) {
            Some((base, path)) => format!("{}:{}", base.name, portable(path)),
            None => Anchors::new([]).name(location),
        }
    }

    /// `None` if there is no such file.
    pub fn read(&self, location: &Path) -> Result<Option<Document>, PolicyError> {
        self.read_up_to(location, MAX_FILE_BYTES)
    }

    pub fn read_up_to(&self, location: &Path, limit: u64) -> Result<Option<Document>, PolicyError> {
        let name = self.name(location);
        let bytes = match self.in_base(location) {
            Some((base, path)) => {
                let bytes = read_stored(base.tip, path, limit);
                base.tip.check_complete()?;
                bytes
            }
            None => read_file(location, limit),
        };
        match bytes.map(|bytes| decode_text(&bytes)) {
            Ok(text) => Ok(Some(Document { name, text })),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(source) => Err(PolicyError::Unreadable { file: name, source }),
        }
    }

    /// The name and text of each rule file under `folder`.
    pub fn rule_files(&self, folder: &Path) -> Result<Vec<(String, String)>, PolicyError> {
        let mut files = match self.in_base(folder) {
            Some((base, path)) => {
                let stored = base.tip.files_under(path).into_iter();
                stored.map(|file| base.tip.top().join(file)).collect()
            }
            None => self.files_on_disk(folder)?,
        };
        files.retain(|file| {
            file.extension()
                .is_some_and(|e| e.eq_ignore_ascii_case("toml"))
        });
        let mut texts = Vec::new();
        for file in files {
            texts.extend(self.read(&file)?.map(|rule| (rule.name, rule.text)));
        }
        if texts.is_empty() {
            let folder = self.name(folder);
            return Err(PolicyError::NoRules { folder });
        }
        Ok(texts)
    }

    pub fn files_on_disk(&self, folder: &Path) -> Result<Vec<PathBuf>, PolicyError> {
        let mut files = Vec::new();
        for entry in WalkDir::new(folder) {
            let entry = entry.map_err(|error| PolicyError::Unreadable {
                file: self.name(folder),
                source: error.into_io_error().unwrap_or(io::ErrorKind::Other.into()),
            })?;
            if !entry.file_type().is_dir() {
                files.push(entry.into_path());
            }
        }
        files.sort();
        Ok(files)
    }
}

fn read_stored(revision: &Revision, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    match revision.kind(path) {
        None => Err(io::ErrorKind::NotFound.into()),
        Some(EntryKind::File) => revision.with_blob(path, |blob, _| read_bounded(blob, limit))?,
        Some(_) => Err(io::Error::other("it is a link or a folder, not a file")),
    }
}

fn read_file(location: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Opening a named pipe would wait for ever.
    match fs::metadata(location)? {
        file if !file.is_file() => Err(io::Error::other("it is not a regular file")),
        file if file.len() > limit => Err(too_large(limit)),
        _ => read_bounded(&mut fs::File::open(location)?, limit),
    }
}

fn read_bounded(content: &mut dyn Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if content.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> io::Error {
    let problem = format!("file too large: the limit is {} MiB", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, problem)
}
