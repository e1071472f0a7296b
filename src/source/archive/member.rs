//! An archive's entries as they are listed, before any is unpacked.

use std::io::{Cursor, Read};
use std::ops::Range;

use flate2::bufread::DeflateDecoder;
use rustc_hash::FxHashSet;

use super::Compression;
use crate::model::{
    Class, MAX_ARCHIVE_RATIO, MAX_LINK_BYTES, MAX_UNPACKED_BYTES, RATIO_FREE_BYTES,
};
use crate::source::folder::escape_invalid;
use crate::source::{Bounded, Budget, Content, ReadError};

#[derive(Debug, Default)]
pub struct Listing {
    /// In the archive's order, with repeated names.
    pub members: Vec<Member>,
    /// Faults, failures, and content that the archive's own list leaves out.
    pub strays: Vec<Member>,
    /// How many bytes come before the archive, as a script does before an appended zip.
    pub start: usize,
    /// The names of the members whose mode lets them be run.
    pub executables: FxHashSet<String>,
}

#[derive(Debug, Clone)]
pub struct Member {
    /// As the archive spells it. Trouble with the archive as a whole has the empty name.
    pub name: String,
    pub body: Body,
}

#[derive(Debug, Clone)]
pub enum Body {
    Folder,
    /// These bytes of the archive.
    Stored(Range<usize>),
    Deflated {
        range: Range<usize>,
        /// As declared, which is not believed.
        size: u64,
    },
    /// An entry of a zip with another method.
    Compressed {
        compression: Compression,
        range: Range<usize>,
        size: u64,
    },
    /// A sparse file, with its holes filled in.
    Expanded(Vec<u8>),
    /// An object in a git repository.
    Blob {
        id: String,
        size: u64,
    },
    /// Another repository, of which a commit holds only the id.
    Submodule,
    Link(String),
    Sealed {
        encrypted: bool,
    },
    /// Why it is not read.
    Unread(String),
    /// Something in the archive's form that could mislead a reader or an extractor.
    Fault {
        class: Class,
        detail: String,
    },
}

/// The most that an archive of `size` bytes may unpack to, and the name of that limit.
pub fn allowance(size: usize) -> (u64, ReadError) {
    match (size as u64).saturating_mul(MAX_ARCHIVE_RATIO) {
        by_ratio @ ..MAX_UNPACKED_BYTES => {
            (by_ratio.max(RATIO_FREE_BYTES), ReadError::TooCompressed)
        }
        _ => (MAX_UNPACKED_BYTES, ReadError::TooMuchUnpacked),
    }
}

/// What came before a failure is read first, so that it is charged for.
fn unpack_entry(compression: Compression, data: &[u8], size: u64) -> Box<dyn Read> {
    let (content, failure) = match (compression, data.get(4..9)) {
        // A zip has a version in front of the parameters, and no length after them.
        (Compression::Lzma, Some(parameters)) => {
            compression.unpack(&[parameters, &[0xff; 8], &data[9..]].concat(), size)
        }
        _ => compression.unpack(data, size),
    };
    let is_longer = content.len() as u64 > size;
    let excess = is_longer.then(|| ReadError::Malformed("it is longer than it claims".into()));
    let content = Cursor::new(content);
    match excess.or(failure) {
        Some(cause) => Box::new(content.chain(Bounded::new(&[0][..], 0, cause))),
        None => Box::new(content),
    }
}

impl Listing {
    pub fn note_mode(&mut self, name: &str, unix_mode: u32) {
        if unix_mode & 0o100 != 0 {
            self.executables.insert(name.to_owned());
        }
    }

    pub fn add_fault(&mut self, name: &str, class: Class, detail: impl Into<String>) {
        let detail = detail.into();
        self.strays.push(Member {
            name: name.to_owned(),
            body: Body::Fault { class, detail },
        });
    }

    pub fn add_failure(&mut self, cause: ReadError) {
        self.strays.push(Member {
            name: String::new(),
            body: Body::unread(cause),
        });
    }

    /// The link whose target is `body`. Some extractors write that as a file, so one that could be
    /// a script is read as that.
    pub(super) fn link_or_file(&mut self, name: String, body: Body, archive: &[u8]) -> Body {
        let Some(target) = body.link_target(archive) else {
            return body;
        };
        // With a blank or a quote in it, a path is also a command or a sentence.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+@".contains(c);
        if !target.chars().all(is_plain) {
            self.strays.push(Member { name, body });
        }
        Body::Link(target)
    }

    /// Leaves the largest entries unread, so that the rest come to at most `allowed` bytes.
    pub fn ration(&mut self, (mut allowed, excess): (u64, ReadError)) {
        let all = self.members.iter_mut().chain(&mut self.strays);
        let mut bodies: Vec<_> = all.map(|member| &mut member.body).collect();
        bodies.sort_by_key(|body| body.size());
        for body in bodies {
            match allowed.checked_sub(body.size()) {
                Some(left) => allowed = left,
                None => *body = Body::unread(&excess),
            }
        }
    }
}

impl Body {
    pub fn unread(cause: impl ToString) -> Self {
        Self::Unread(cause.to_string())
    }

    pub fn is_fault(&self, of_class: Class) -> bool {
        matches!(self, Self::Fault { class, .. } if *class == of_class)
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Stored(range) => range.len() as u64,
            Self::Deflated { size, .. }
            | Self::Compressed { size, .. }
            | Self::Blob { size, .. } => *size,
            Self::Expanded(bytes) => bytes.len() as u64,
            _ => 0,
        }
    }

    /// Its bytes, out of the archive that it was listed from. Checksums are not tested, since
    /// extractors write a file out despite a wrong one.
    pub fn open<'a>(&'a self, archive: &'a [u8]) -> Result<Box<dyn Read + 'a>, ReadError> {
        let part = |range: &Range<usize>| archive.get(range.clone()).unwrap_or_default();
        let reason = match self {
            Self::Stored(range) => return Ok(Box::new(part(range))),
            Self::Expanded(bytes) => return Ok(Box::new(&bytes[..])),
            Self::Deflated { range, size } => {
                // A false size must not be a way around the archive's allowance.
                let limit = (*size).max(range.len() as u64 * MAX_ARCHIVE_RATIO);
                let inflated = DeflateDecoder::new(part(range));
                let excess = ReadError::TooCompressed;
                return Ok(Box::new(Bounded::new(inflated, limit, excess)));
            }
            Self::Compressed {
                compression,
                range,
                size,
            } => {
                return Ok(unpack_entry(*compression, part(range), *size));
            }
            Self::Unread(reason) => reason,
            Self::Sealed { encrypted: true } => "encrypted",
            Self::Sealed { encrypted: false } => "compressed by a method that is not unpacked",
            _ => "not a file of this archive",
        };
        Err(ReadError::Skipped(reason.to_owned()))
    }

    fn link_target(&self, archive: &[u8]) -> Option<String> {
        // Such an entry is unpacked whole, which is too much for a look.
        if matches!(self, Self::Compressed { .. }) {
            return None;
        }
        let mut target = Vec::new();
        let mut reader = self.open(archive).ok()?.take(MAX_LINK_BYTES as u64 + 1);
        reader.read_to_end(&mut target).ok()?;
        let could_run = target.iter().any(|byte| b"\n\0|;&$`(".contains(byte));
        (target.len() <= MAX_LINK_BYTES && !could_run).then(|| escape_invalid(&target))
    }

    /// Reads it. A link comes back unresolved.
    pub fn content(&self, archive: &[u8], budget: &mut Budget) -> Content {
        match self {
            Self::Link(target) => Content::Link {
                target: target.clone(),
                resolved: None,
            },
            &Self::Sealed { encrypted } => Content::Sealed { encrypted },
            Self::Fault { class, detail } => Content::Fault {
                class: *class,
                detail: detail.clone(),
            },
            _ => {
                let opened = budget.admits(self.size()).and_then(|()| self.open(archive));
                opened
                    .and_then(|reader| budget.read(reader, self.size()))
                    .into()
            }
        }
    }
}
