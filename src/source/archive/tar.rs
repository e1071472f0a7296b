//! Lists a tar.

use std::path::PathBuf;

use tar::{Entry, EntryType};

use super::{Body, Listing, Member, names};
use crate::model::{Class, MAX_ARCHIVE_ENTRIES, RATIO_FREE_BYTES};
use crate::source::folder::escape_invalid;
use crate::source::{Budget, ReadError, portable};

/// Old tars have no signature, so this goes by the first header's checksum.
pub fn is_tar(bytes: &[u8]) -> bool {
    let Some(header) = bytes.get(..512) else {
        return false;
    };
    let sum = |bytes: &[u8]| bytes.iter().copied().map(u32::from).sum::<u32>();
    let field = &header[148..156];
    let stated = str::from_utf8(field)
        .ok()
        .and_then(|digits| u32::from_str_radix(digits.trim_matches(['\0', ' ']), 8).ok());
    stated == Some(sum(header) - sum(field) + sum(b"        "))
}

pub fn list_tar(bytes: &[u8]) -> Listing {
    let mut listing = Listing::default();
    if let Err(cause) = add_entries(bytes, &mut listing) {
        listing.add_failure(cause);
    }
    listing.check_names();
    listing
}

fn add_entries(bytes: &[u8], listing: &mut Listing) -> Result<(), ReadError> {
    // The library's message quotes raw bytes of the header.
    let damaged = |_| ReadError::Malformed("a tar header is damaged or cut short".into());
    let mut tar = tar::Archive::new(bytes);
    // `tar -i` reads on past the end marker.
    tar.set_ignore_zeros(true);
    let mut holes = Budget::new(RATIO_FREE_BYTES, 0);
    let mut end = 0;
    for (index, entry) in tar.entries().map_err(damaged)?.enumerate() {
        if index == MAX_ARCHIVE_ENTRIES {
            return Err(ReadError::TooManyEntries);
        }
        let mut entry = entry.map_err(damaged)?;
        let name = escape_invalid(&entry.path_bytes());
        let stored = match entry.header().entry_type() {
            EntryType::GNUSparse => entry.header().entry_size().map_err(damaged)?,
            _ => entry.size(),
        };
        end = entry.raw_file_position().saturating_add(stored);
        if entry.header().entry_type() == EntryType::XGlobalHeader {
            if renames_entries(&mut entry) {
                let detail = "a global header changes the entries after it";
                listing.add_fault(&name, Class::MismatchedEntry, detail);
            }
            continue;
        }
        if entry.size() > 0 && takes_no_data(&entry, &name) {
            add_disputed(&entry, &name, bytes.len(), listing);
        }
        listing.note_mode(&name, entry.header().mode().unwrap_or_default());
        let body = body_of(entry, &name, bytes.len(), &mut holes);
        listing.members.push(Member { name, body });
    }
    // Only the empty block after the last entry shows that no more were to follow.
    if bytes.len() as u64 / 512 <= end.div_ceil(512) {
        let problem = "the tar is cut short: it has no end marker";
        return Err(ReadError::Malformed(problem.into()));
    }
    Ok(())
}

fn takes_no_data(entry: &Entry<&[u8]>, name: &str) -> bool {
    use EntryType::{Block, Char, Continuous, Directory, Fifo, Link, Regular, Symlink};
    match entry.header().entry_type() {
        Link | Symlink | Directory | Fifo | Char | Block => true,
        Regular | Continuous => name.ends_with('/'),
        _ => false,
    }
}

/// Some extractors skip the blocks that such an entry claims, and some read them as more entries.
fn add_disputed(entry: &Entry<&[u8]>, name: &str, tar_size: usize, listing: &mut Listing) {
    let detail = format!("{name} is no file, but has a size");
    listing.add_fault(name, Class::MismatchedEntry, detail);
    let clamp = |offset: u64| offset.min(tar_size as u64) as usize;
    let start = clamp(entry.raw_file_position());
    let length = clamp(entry.size()).next_multiple_of(512);
    listing.strays.push(Member {
        name: format!("unlisted-at-{start}"),
        body: Body::Stored(start..tar_size.min(start + length)),
    });
}

/// A hard link's target is from the archive's top. This is the shortest way there from the link.
fn relative_target(name: &str, target: &str) -> String {
    let (mut folder, target) = (names::tidy(name), names::tidy(target));
    folder.pop();
    let pairs = folder.iter().zip(&target);
    let shared = pairs.take_while(|(a, b)| a == b && *a != "..").count();
    let rest: PathBuf = target.iter().skip(shared).collect();
    "../".repeat(folder.iter().count() - shared) + &portable(&rest)
}

/// Some extractors obey a global header and some do not. `git archive` writes only a comment.
fn renames_entries(entry: &mut Entry<&[u8]>) -> bool {
    let Ok(Some(mut fields)) = entry.pax_extensions() else {
        return false;
    };
    fields.any(|field| {
        field.is_ok_and(|field| matches!(field.key_bytes(), b"path" | b"linkpath" | b"size"))
    })
}

fn body_of(entry: Entry<&[u8]>, name: &str, tar_size: usize, holes: &mut Budget) -> Body {
    let target = || escape_invalid(&entry.link_name_bytes().unwrap_or_default());
    let size = entry.size();
    match entry.header().entry_type() {
        EntryType::Symlink => Body::Link(target()),
        EntryType::Link if target().starts_with('/') => Body::Link(target()),
        EntryType::Link => Body::Link(relative_target(name, &target())),
        EntryType::Fifo => Body::unread(ReadError::Special("a named pipe")),
        EntryType::Char | EntryType::Block => Body::unread(ReadError::Special("a device")),
        kind if kind.is_dir() || size == 0 && name.ends_with('/') => Body::Folder,
        EntryType::GNUSparse => match holes.read(entry, size) {
            Ok(bytes) => Body::Expanded(bytes),
            Err(ReadError::PackageTooLarge) => Body::unread(ReadError::TooCompressed),
            Err(cause) => Body::unread(cause),
        },
        _ => {
            let start = entry.raw_file_position();
            match start.checked_add(size) {
                Some(end) if end <= tar_size as u64 => Body::Stored(start as usize..end as usize),
                _ => Body::unread(ReadError::Malformed("the archive ends inside it".into())),
            }
        }
    }
}
