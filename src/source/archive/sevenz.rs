//! Unpacks a 7z. Its members share compressed streams, so all are unpacked as they are listed.

use std::io::{Cursor, Read};

use sevenz_rust2::{Archive, ArchiveEntry, Block, BlockDecoder, EncoderMethod, Error, Password};

use super::compression::windowed_allowance;
use super::{Body, Listing, Member};
use crate::model::{MAX_7Z_DIRECTORY_BYTES, MAX_ARCHIVE_ENTRIES, MAX_ARCHIVE_RATIO};
use crate::source::ReadError;

const SIGNATURE: &[u8] = b"7z\xbc\xaf\x27\x1c";
const START_BYTES: usize = 32;
const PACKED_DIRECTORY: u8 = 0x17;

pub fn is_7z(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

/// Appends the members to `store`, where the listing's ranges lie. Nothing is appended once
/// that is longer than `limit`, whose name is `excess`.
pub fn list_7z(
    bytes: &[u8],
    limit: (u64, ReadError),
    store: &mut Vec<u8>,
) -> Result<Listing, ReadError> {
    let own = windowed_allowance(bytes.len());
    let (limit, excess) = if own.0 <= limit.0 { own } else { limit };
    let directory = directory_size(bytes).ok_or_else(damaged)?;
    if directory > MAX_7Z_DIRECTORY_BYTES.min(bytes.len() as u64 * MAX_ARCHIVE_RATIO) {
        return Err(ReadError::DirectoryTooLarge);
    }
    let (mut source, password) = (Cursor::new(bytes), Password::empty());
    let archive = Archive::read(&mut source, &password).map_err(|error| match error {
        Error::UnsupportedCompressionMethod(name)
            if name == EncoderMethod::AES256_SHA256.name() =>
        {
            ReadError::Encrypted
        }
        _ => damaged(),
    })?;
    if archive.files.len() > MAX_ARCHIVE_ENTRIES {
        return Err(ReadError::TooManyEntries);
    }

    let mut listing = Listing::default();
    for (index, block) in archive.blocks.iter().enumerate() {
        let decoder = BlockDecoder::new(1, index, &archive, &password, &mut source);
        let entries = decoder.entries().iter().filter(|entry| entry.has_stream);
        let names: Vec<_> = entries.map(name_of).collect();
        let mut bodies = Vec::new();
        let mut unpack = |entry: &ArchiveEntry, content: &mut dyn Read| {
            let start = store.len();
            let room = (limit + 1).saturating_sub(start as u64);
            let outcome = content.take(room).read_to_end(store);
            let fits = store.len() as u64 <= limit;
            // Extractors write a file out despite a wrong checksum.
            if entry.has_stream && fits && (outcome.is_ok() || store.len() > start) {
                bodies.push(body_of(entry, store, start, &mut listing));
            }
            Ok(outcome.map(|_| fits)?)
        };
        let rest = match sealed(block) {
            Some(sealed) => sealed,
            None => match decoder.for_each_entries(&mut unpack) {
                Ok(_) => Body::unread(&excess),
                Err(Error::UnsupportedCompressionMethod(_)) => Body::Sealed { encrypted: false },
                Err(_) => {
                    listing.add_failure(damaged());
                    Body::unread(damaged())
                }
            },
        };
        let bodies = bodies.into_iter().chain(std::iter::repeat(rest));
        let members = names.into_iter().zip(bodies);
        (listing.members).extend(members.map(|(name, body)| Member { name, body }));
    }
    for entry in archive.files.iter().filter(|entry| !entry.has_stream) {
        let body = match entry.is_directory {
            true => Body::Folder,
            false => Body::Stored(0..0),
        };
        let name = name_of(entry);
        listing.members.push(Member { name, body });
    }
    for entry in &archive.files {
        listing.note_mode(&name_of(entry), entry.windows_attributes >> 16);
    }
    listing.check_names();
    Ok(listing)
}

fn damaged() -> ReadError {
    ReadError::Malformed("the 7z is damaged or cut short".into())
}

/// A member with no name is extracted under its archive's.
fn name_of(entry: &ArchiveEntry) -> String {
    match entry.name() {
        "" => "unnamed".to_owned(),
        name => name.replace('\\', "/"),
    }
}

/// The member at the end of `store`.
fn body_of(entry: &ArchiveEntry, store: &[u8], start: usize, listing: &mut Listing) -> Body {
    let body = Body::Stored(start..store.len());
    let is_link = entry.windows_attributes >> 16 & 0o170_000 == 0o120_000;
    match is_link {
        true => listing.link_or_file(name_of(entry), body, store),
        false => body,
    }
}

/// Why a block is not unpacked, if it is not.
fn sealed(block: &Block) -> Option<Body> {
    let count = |method: &[u8]| {
        let coders = block.coders.iter();
        coders.filter(|c| c.encoder_method_id() == method).count()
    };
    // One decompressor feeding another could do any amount of work with nothing to show for it.
    // BCJ2 alone has several, side by side.
    let lzma = count(EncoderMethod::ID_LZMA) + count(EncoderMethod::ID_LZMA2);
    let is_chained = match count(EncoderMethod::ID_BZIP2) {
        0 => lzma > 1 && !(count(EncoderMethod::ID_BCJ2) == 1 && lzma <= 3),
        bzip2 => bzip2 + lzma > 1,
    };
    let encrypted = count(EncoderMethod::ID_AES256_SHA256) > 0;
    (encrypted || is_chained).then_some(Body::Sealed { encrypted })
}

/// How long the directory is once unpacked. The library takes a hundred times that in memory, and
/// has one limit for it and for the far larger dictionaries of honest archives.
fn directory_size(bytes: &[u8]) -> Option<u64> {
    let field = |at| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let (offset, size) = (usize::try_from(field(12)?).ok()?, field(20)?);
    let stored = bytes.get(START_BYTES..)?.get(offset..)?;
    let mut fields = Fields(stored.get(..usize::try_from(size).ok()?)?);
    if fields.take(1)? != [PACKED_DIRECTORY] {
        return Some(size);
    }
    // Where its one stream starts, how long that is, and perhaps a checksum.
    fields.expect(b"\x06")?;
    fields.number()?;
    fields.expect(b"\x01\x09")?;
    fields.number()?;
    if fields.expect(b"\x0a\x01").is_some() {
        fields.take(4)?;
    }
    // One block, with a coder and perhaps a cipher, and the length of what each gives.
    fields.expect(b"\x00\x07\x0b\x01\x00")?;
    let coders = fields.number().filter(|count| matches!(count, 1 | 2))?;
    for _ in 0..coders {
        let flags = Some(fields.take(1)?[0]).filter(|flags| flags & 0xd0 == 0)?;
        fields.take(u64::from(flags & 0x0f))?;
        if flags & 0x20 != 0 {
            let properties = fields.number()?;
            fields.take(properties)?;
        }
    }
    fields.take(2 * (coders - 1))?;
    fields.expect(b"\x0c")?;
    (0..coders).try_fold(0, |most, _| Some(fields.number()?.max(most)))
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, count: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(count).ok()?)
    }

    fn expect(&mut self, bytes: &[u8]) -> Option<()> {
        self.0 = self.0.strip_prefix(bytes)?;
        Some(())
    }

    /// The first byte's leading ones count the bytes that follow, and its other bits go on top.
    fn number(&mut self) -> Option<u64> {
        let first = self.take(1)?[0];
        let count = first.leading_ones();
        let top = u64::from(first) & 0xff >> count;
        let rest = self.take(count.into())?.iter();
        Some(rest.rfold(top, |number, byte| number << 8 | u64::from(*byte)))
    }
}
