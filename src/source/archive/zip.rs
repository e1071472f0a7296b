//! Lists a zip by its directory, and checks that against what a streaming extractor would meet.

use std::io::{self, Cursor, Read};
use std::ops::Range;

use flate2::bufread::DeflateDecoder;
use memchr::memmem;
use zip::ZipArchive;

use super::headers::{CENTRAL, DEFLATED, Header, LOCAL, STORED};
use super::{Body, Listing, Member, allowance};
use crate::model::{Class, MAX_ARCHIVE_ENTRIES};
use crate::source::ReadError;

const END: &[u8] = b"PK\x05\x06";
const END_BYTES: usize = 22;
/// The longest record of sizes that may follow an entry's data.
const DESCRIPTOR_BYTES: usize = 24;
/// The most that nothing takes when deflated.
const EMPTY_BYTES: usize = 5;

/// Whether `unzip` would open these bytes. It reads from the end, so anything may come first.
pub fn is_zip(bytes: &[u8]) -> bool {
    let tail = &bytes[bytes
        .len()
        .saturating_sub(END_BYTES + usize::from(u16::MAX))..];
    memmem::find(tail, END).is_some()
        && match locate(bytes) {
            Ok(zip) => !zip.is_empty(),
            Err(cause) => matches!(cause, ReadError::TooManyEntries),
        }
}

fn locate(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, ReadError> {
    // The crate holds the whole directory in memory.
    let mut records = memmem::find_iter(bytes, CENTRAL);
    if records.nth(MAX_ARCHIVE_ENTRIES).is_some() {
        return Err(ReadError::TooManyEntries);
    }
    ZipArchive::new(Cursor::new(bytes)).map_err(|error| ReadError::Malformed(error.to_string()))
}

/// Whatever comes before the first entry is the caller's to read, unless it opens as a zip does.
pub fn list_zip(bytes: &[u8]) -> Result<Listing, ReadError> {
    let clamp = |offset: u64| offset.min(bytes.len() as u64) as usize;
    let zip = locate(bytes)?;
    let (directory, shift) = (clamp(zip.central_directory_start()), zip.offset());
    drop(zip);

    // Some extractors go by the stated count of records and some do not, so all are read.
    let first = Header::central(bytes, directory);
    let records = std::iter::successors(first, |last| Header::central(bytes, last.end));
    let mut records: Vec<_> = records.collect();
    let directory_end = records.last().map_or(directory, |last| last.end);
    records.sort_by_key(|record| record.local_offset);

    let start_of = |record: &Header| clamp(record.local_offset.saturating_add(shift));
    let mut walk = Walk {
        bytes,
        listing: Listing::default(),
        inflatable: allowance(bytes.len()).0,
        covered: match records.first() {
            Some(first) if !bytes.starts_with(b"PK") => start_of(first),
            _ => 0,
        },
    };
    walk.listing.start = walk.covered;
    for record in &records {
        walk.add_entry(record, start_of(record));
    }
    walk.skip_to(directory, DESCRIPTOR_BYTES);
    let end = memmem::rfind(bytes, END).filter(|end| *end >= directory_end);
    walk.covered = end.map_or(bytes.len(), |end| bytes.len().min(end + END_BYTES));
    // `git archive` puts the commit's id in the comment.
    if !str::from_utf8(&bytes[walk.covered..]).is_ok_and(crate::source::git::is_id) {
        walk.skip_to(bytes.len(), 0);
    }

    let mut listing = walk.listing;
    if walk.inflatable == 0 {
        listing.add_failure(allowance(bytes.len()).1);
    }
    listing.ration(allowance(bytes.len()));
    listing.check_names();
    Ok(listing)
}

/// Goes through the entries from the start of the file.
struct Walk<'a> {
    bytes: &'a [u8],
    listing: Listing,
    /// Every byte before this is accounted for.
    covered: usize,
    /// How much may still be inflated just to find where streams end.
    inflatable: u64,
}

impl Walk<'_> {
    fn add_entry(&mut self, central: &Header, start: usize) {
        let name = name_of(central);
        // Shared data is also how a small zip unpacks to terabytes.
        let body = match (start >= self.covered).then(|| Header::local(self.bytes, start)) {
            None => self.refuse(&name, "overlaps another entry"),
            Some(None) => self.refuse(&name, "is listed, but is not where the directory says"),
            Some(Some(local)) => {
                self.skip_to(start, DESCRIPTOR_BYTES);
                let body = self.take_body(central, local.end, central.compressed_size);
                self.compare(&name, central, &local, &body);
                body
            }
        };
        self.listing.note_mode(&name, central.mode);
        self.listing.members.push(Member { name, body });
    }

    fn refuse(&mut self, name: &str, problem: &str) -> Body {
        self.mismatch(name, problem);
        Body::unread(ReadError::Malformed(format!("it {problem}")))
    }

    fn mismatch(&mut self, name: &str, problem: &str) {
        let detail = format!("{name} {problem}");
        self.listing.add_fault(name, Class::MismatchedEntry, detail);
    }

    fn compare(&mut self, name: &str, central: &Header, local: &Header, body: &Body) {
        let plain = [central, local].map(|header| Some(&header.name));
        let unicode = [central, local].map(|header| header.unicode_name.as_ref());
        let mut names = plain.into_iter().chain(unicode).flatten();
        if let Some(other) = names.find(|other| !are_alike(other, name)) {
            self.mismatch(name, &format!("is also named {other}"));
            // The name decides how the content is read.
            let (name, body) = (with_slashes(other), body.clone());
            if !matches!(body, Body::Folder) {
                self.listing.strays.push(Member { name, body });
            }
        } else if let Some(what) = central.disagreement(local) {
            self.mismatch(name, &format!("has two different {what}"));
        }
    }

    /// The entry whose data starts at `start`, which then counts as covered.
    fn take_body(&mut self, header: &Header, start: usize, length: u64) -> Body {
        let end = (start as u64).saturating_add(length);
        let mut range = start..end.min(self.bytes.len() as u64) as usize;
        if header.method == DEFLATED && !header.is_encrypted() {
            range.end = self.end_of_stream(range.clone());
        }
        self.covered = range.end;
        let is_empty = range.is_empty() || header.method == DEFLATED && range.len() <= EMPTY_BYTES;
        let body = match header.method {
            _ if header.name.ends_with(['/', '\\']) && is_empty => return Body::Folder,
            _ if header.is_encrypted() => return Body::Sealed { encrypted: true },
            STORED => Body::Stored(range),
            DEFLATED => Body::Deflated {
                range,
                size: header.size,
            },
            _ if let Some(compression) = header.compression() => Body::Compressed {
                compression,
                range,
                size: header.size,
            },
            _ => return Body::Sealed { encrypted: false },
        };
        match header.is_link {
            true => self.listing.link_or_file(name_of(header), body, self.bytes),
            false => body,
        }
    }

    /// A streaming extractor looks for the next entry where the deflate stream ends, whatever
    /// length the directory claims for it.
    fn end_of_stream(&mut self, range: Range<usize>) -> usize {
        let data = &self.bytes[range.clone()];
        if memmem::find(data, LOCAL).is_none() {
            return range.end;
        }
        let mut inflated = DeflateDecoder::new(data).take(self.inflatable);
        let outcome = io::copy(&mut inflated, &mut io::sink());
        self.inflatable = inflated.limit();
        match outcome {
            Ok(_) if self.inflatable > 0 => range.start + inflated.get_ref().total_in() as usize,
            _ => range.end,
        }
    }

    /// Accounts for the bytes before `next` that the directory does not: the comment, appended
    /// data, and entries left out of it, which a streaming extractor still writes.
    fn skip_to(&mut self, next: usize, slack: usize) {
        let start = self.covered;
        if next <= start + slack {
            return;
        }
        self.listing.strays.push(Member {
            name: format!("unlisted-at-{start}"),
            body: Body::Stored(start..next),
        });
        let unlisted = &self.bytes[..next];
        let find = |from: usize| Some(from + memmem::find(unlisted.get(from..)?, LOCAL)?);
        while let Some(local) = find(self.covered).and_then(|at| Header::local(unlisted, at)) {
            if self.listing.strays.len() >= MAX_ARCHIVE_ENTRIES {
                self.listing.add_failure(ReadError::TooManyEntries);
                break;
            }
            let length = if local.defers_sizes() {
                (find(local.end).unwrap_or(next) - local.end) as u64
            } else {
                local.compressed_size.min((next - local.end) as u64)
            };
            let (name, body) = (name_of(&local), self.take_body(&local, local.end, length));
            self.mismatch(&name, "is left out of the directory");
            if !matches!(body, Body::Folder) {
                self.listing.strays.push(Member { name, body });
            }
        }
        self.covered = next;
    }
}

fn name_of(header: &Header) -> String {
    with_slashes(header.unicode_name.as_ref().unwrap_or(&header.name))
}

/// Some Windows tools separate by `\`, and extractors follow them.
fn with_slashes(name: &str) -> String {
    name.replace('\\', "/")
}

/// Whether two names could be one name in two character sets.
fn are_alike(one: &str, other: &str) -> bool {
    // The punctuation decides where a file goes, and the ending how it is read.
    let shape = |name: &str| {
        let marks: String = name.matches(['/', '.']).collect();
        let ending = name.rsplit_once('.').map(|(_, ending)| ending.to_owned());
        (marks, ending.filter(|ending| is_spelled_out(ending)))
    };
    let (one, other) = (with_slashes(one), with_slashes(other));
    one == other || !is_spelled_out(&one) && !is_spelled_out(&other) && shape(&one) == shape(&other)
}

/// Whether a name is the same in every character set. `%` and `?` stand in for other letters.
fn is_spelled_out(name: &str) -> bool {
    name.is_ascii() && !name.contains(['%', '?'])
}
