//! The files of a fetched commit, read from its objects with no checkout.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::conversion::add_crlf;
use super::scratch::Scratch;
use super::session::{Session, Target};
use super::{FetchProblem, Remote, attributes};
use crate::model::{Class, MAX_ARCHIVE_ENTRIES, MAX_LINK_BYTES, MAX_UNPACKED_BYTES};
use crate::source::archive::{Body, Listing, Member};
use crate::source::bundle::{Bundle, Contents, Store};
use crate::source::folder::escape_invalid;
use crate::source::http::Guard;
use crate::source::{ReadError, SourceError};

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

pub struct Commit {
    pub id: String,
    pub revision: Option<String>,
    /// What the paths in it start with.
    pub shown: String,
    /// The folder or file that was asked for.
    pub path: String,
    target: Target,
    session: Session,
    records: Vec<Record>,
}

pub struct Record {
    mode: String,
    id: String,
    path: String,
}

impl Commit {
    /// `named_by` is the guard of the content that names the repository, unless the user does.
    pub fn fetch(
        remote: &Remote,
        named_by: Option<&Guard>,
        timeout: Duration,
    ) -> Result<Self, SourceError> {
        let fetch = || {
            let mut session = Session::open(remote, named_by, timeout)?;
            let target = session.resolve(&remote.wanted)?;
            let id = session.fetch_commit(&target, target.path.is_empty())?;
            let listing = session.offline(&["ls-tree", "-rz", "--full-tree", &id])?;
            Ok(Self {
                id,
                revision: target.revision.clone(),
                shown: remote.shown_at(target.revision.as_deref()),
                path: target.path.clone(),
                target,
                session,
                records: listing
                    .split(|byte| *byte == 0)
                    .filter_map(record)
                    .collect(),
            })
        };
        fetch().map_err(|problem| SourceError::Git {
            shown: remote.shown.clone(),
            problem,
        })
    }

    /// The path of every regular file.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let files = self.records.iter();
        let files = files.filter(|record| ![LINK, SUBMODULE].contains(&&*record.mode));
        files.map(|record| Path::new(&record.path))
    }

    /// The whole commit, though it may hold only what is needed to read `scope`.
    pub fn into_bundle(mut self, scope: &Path, location: PathBuf) -> Result<Bundle, SourceError> {
        let is_inside = |record: &Record| Path::new(&record.path).starts_with(scope);
        let may_lead_out = |record: &Record| {
            record.mode == LINK && (is_inside(record) || scope.starts_with(&record.path))
        };
        if !self.records.iter().any(may_lead_out) {
            self.records
                .retain(|record| is_inside(record) || attributes::govern(&record.path, scope));
        }
        let listing = self.list(scope).map_err(|problem| SourceError::Git {
            shown: self.shown.clone(),
            problem,
        })?;
        let mut scratch = self.session.scratch;
        let stored_size = scratch.size() as usize;
        let with_crlf = attributes::with_crlf(&listing, &mut scratch, &self.id);
        let store = Blobs { scratch, with_crlf };
        let contents = Contents::new(listing, Box::new(store), stored_size);
        Ok(Bundle::in_memory(contents, location))
    }

    fn list(&mut self, scope: &Path) -> Result<Listing, FetchProblem> {
        let mut listing = Listing::default();
        if self.records.len() > MAX_ARCHIVE_ENTRIES {
            self.records.truncate(MAX_ARCHIVE_ENTRIES);
            listing.add_failure(ReadError::TooManyEntries);
        }
        let mut sizes = sizes(&mut self.session)?;
        let blobs = self
            .records
            .iter()
            .filter(|record| record.mode != SUBMODULE);
        let ids = blobs.map(|record| &*record.id);
        let missing: Vec<_> = ids.filter(|id| !sizes.contains_key(*id)).collect();
        if !missing.is_empty() {
            self.session.fetch_blobs(&missing, &self.target)?;
            sizes = self::sizes(&mut self.session)?;
        }
        for Record { mode, id, path } in self.records.drain(..) {
            let body = match (&*mode, sizes.get(&id).copied()) {
                (SUBMODULE, _) => Body::Submodule,
                (_, None) => Body::unread("the server did not send it"),
                (LINK, Some(size)) if size <= MAX_LINK_BYTES as u64 => {
                    let mut target = Vec::new();
                    let scratch = &self.session.scratch;
                    scratch.with_blob(&id, |blob, _| blob.read_to_end(&mut target))??;
                    Body::Link(escape_invalid(&target))
                }
                (_, Some(size)) => Body::Blob { id, size },
            };
            listing.note_mode(&path, u32::from_str_radix(&mode, 8).unwrap_or_default());
            listing.members.push(Member { name: path, body });
        }
        attributes::note_recoding(&mut listing, &self.session.scratch, scope)?;
        listing.ration((MAX_UNPACKED_BYTES, ReadError::TooMuchUnpacked));
        // A forged tree can climb or repeat a name as an archive can, but links are ordinary here.
        listing.check_names();
        listing
            .strays
            .retain(|stray| !stray.body.is_fault(Class::ArchiveLink));
        Ok(listing)
    }
}

pub fn record(line: &[u8]) -> Option<Record> {
    let (fields, path) = line.split_at(memchr::memchr(b'\t', line)?);
    let mut fields = str::from_utf8(fields).ok()?.split(' ');
    Some(Record {
        mode: fields.next()?.to_owned(),
        id: fields.nth(1)?.to_owned(),
        path: escape_invalid(&path[1..]),
    })
}

/// The size of every object that has arrived.
fn sizes(session: &mut Session) -> Result<FxHashMap<String, u64>, FetchProblem> {
    let format = "--batch-check=%(objectname) %(objectsize)";
    let listed = session.offline(&["cat-file", "--batch-all-objects", "--unordered", format])?;
    let size = |line: &str| {
        let (id, size) = line.split_once(' ')?;
        Some((id.to_owned(), size.parse().ok()?))
    };
    let listed = String::from_utf8_lossy(&listed);
    Ok(listed.lines().filter_map(size).collect())
}

/// A commit's blobs, as a checkout writes them.
#[derive(Debug)]
struct Blobs {
    scratch: Scratch,
    with_crlf: FxHashSet<String>,
}

impl Store for Blobs {
    fn read(&self, body: &Body, consume: &mut dyn FnMut(&mut dyn Read)) -> Result<(), ReadError> {
        let Body::Blob { id, .. } = body else {
            return body.open(&[]).map(|mut empty| consume(&mut empty));
        };
        let give = |blob: &mut dyn Read, size| match self.with_crlf.contains(id) {
            true => add_crlf((blob, size), &mut |text, _| consume(text)),
            false => consume(blob),
        };
        Ok(self.scratch.with_blob(id, give)?)
    }
}
