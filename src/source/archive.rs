//! Unpacks zip, tar and gzip in memory. Nothing is written, so a member's name is only a label.

use std::io::{Cursor, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use memchr::memmem;
use rustc_hash::FxHashMap;
use tar::EntryType;
use zip::{CompressionMethod, ZipArchive, ZipReadOptions};

use super::folder::escape_invalid;
use super::{Budget, Content, Item, ReadError, link, portable};

const ZIP_END: &[u8] = b"PK\x05\x06";
const ZIP_END_BYTES: usize = 22;
/// The longest record of sizes that may follow a zip entry's data.
const ZIP_DESCRIPTOR_BYTES: usize = 24;

type Zip<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// Whether `unzip` would open these bytes. It reads from the end, so anything may come first.
pub fn is_zip(bytes: &[u8]) -> bool {
    let tail = &bytes[bytes
        .len()
        .saturating_sub(ZIP_END_BYTES + usize::from(u16::MAX))..];
    memmem::find(tail, ZIP_END).is_some()
        && Zip::new(Cursor::new(bytes)).is_ok_and(|zip| !zip.is_empty())
}

/// The members, smallest first, and then any bytes that belong to none.
pub fn unpack_zip(bytes: &[u8], budget: &mut Budget) -> Vec<Item> {
    let mut zip = match Zip::new(Cursor::new(bytes)) {
        Ok(zip) => zip,
        Err(error) => return vec![Item::whole(malformed(error))],
    };
    let mut order: Vec<_> = (0..zip.len())
        .filter_map(|index| {
            let entry = zip.by_index_data(index).ok()?;
            // An empty folder takes two bytes when deflated. One with more holds something.
            let is_folder = entry.is_dir() && entry.compressed_size() <= 2;
            (!is_folder).then(|| (entry.size(), index, escape_invalid(entry.name_raw())))
        })
        .collect();
    order.sort_unstable();
    let mut items = budget.read_each(order, |(_, index, name), budget| Item {
        name,
        content: read_zip_entry(&mut zip, index, budget).unwrap_or_else(Content::Unread),
    });
    if zip.has_duplicate_names() {
        items.push(Item::whole(malformed("several entries have the same name")));
    }
    items.extend(
        budget.read_each(unlisted_ranges(&mut zip, bytes), |range, budget| Item {
            name: format!("unlisted-at-{}", range.start),
            content: budget.read(&bytes[range], 0).into(),
        }),
    );
    resolve_links(items)
}

fn read_zip_entry(zip: &mut Zip, index: usize, budget: &mut Budget) -> Result<Content, ReadError> {
    let entry = zip.by_index_data(index).map_err(malformed)?;
    let (size, is_link, encrypted) = (entry.size(), entry.is_symlink(), entry.encrypted());
    if encrypted
        || !matches!(
            entry.compression(),
            CompressionMethod::Stored | CompressionMethod::Deflated
        )
    {
        return Ok(Content::Sealed { encrypted });
    }
    // Extractors write a file out despite a wrong checksum.
    let reader = zip
        .by_index_with_options(index, ZipReadOptions::new().ignore_crc32(true))
        .map_err(malformed)?;
    let bytes = budget.read(reader, size)?;
    // Some extractors write a link's target as a file, so one that could be a script is read as that.
    if is_link && !bytes.iter().any(|byte| b"\n\0|;&$`(".contains(byte)) {
        return Ok(Content::Link {
            target: escape_invalid(&bytes),
            resolved: None,
        });
    }
    Ok(Content::Bytes(bytes))
}

/// What the directory does not account for: the comment, appended data, and entries left out of
/// it, which a streaming extractor still writes.
fn unlisted_ranges(zip: &mut Zip, bytes: &[u8]) -> Vec<Range<usize>> {
    let clamp = |offset: u64| offset.min(bytes.len() as u64) as usize;
    let mut listed: Vec<_> = (0..zip.len())
        .filter_map(|index| {
            let entry = zip.by_index_raw(index).ok()?;
            Some((
                clamp(entry.header_start()),
                clamp(entry.data_start()?.saturating_add(entry.compressed_size())),
            ))
        })
        .collect();
    let directory = clamp(zip.central_directory_start());
    let end = memmem::rfind(&bytes[directory..], ZIP_END)
        .map_or(bytes.len(), |at| directory + at + ZIP_END_BYTES);
    listed.extend([(directory, end), (bytes.len(), bytes.len())]);
    listed.sort_unstable();
    // When something else opens the file, the caller has read that part already.
    let mut covered = if bytes.starts_with(b"PK") {
        0
    } else {
        listed[0].0
    };
    let mut unlisted = Vec::new();
    for (start, stop) in listed {
        let slack = if covered == end {
            0
        } else {
            ZIP_DESCRIPTOR_BYTES
        };
        if start > covered + slack {
            unlisted.push(covered..start);
        }
        covered = covered.max(stop);
    }
    unlisted
}

pub fn unpack_tar(bytes: &[u8], budget: &mut Budget) -> Vec<Item> {
    let mut tar = tar::Archive::new(bytes);
    // `tar -i` reads on past the end marker.
    tar.set_ignore_zeros(true);
    let entries = match tar.entries() {
        Ok(entries) => entries,
        Err(error) => return vec![Item::whole(malformed(error))],
    };
    let is_folder =
        |entry: &tar::Entry<_>| entry.header().entry_type().is_dir() && entry.size() == 0;
    let entries = entries.filter(|entry| !entry.as_ref().is_ok_and(is_folder));
    resolve_links(budget.read_each(entries, |entry, budget| match entry {
        Ok(entry) => read_tar_entry(entry, budget),
        // The library's message quotes raw bytes of the header.
        Err(_) => Item::whole(malformed("a tar header is damaged")),
    }))
}

fn read_tar_entry(entry: tar::Entry<&[u8]>, budget: &mut Budget) -> Item {
    let name = escape_invalid(&entry.path_bytes());
    let target = || escape_invalid(&entry.link_name_bytes().unwrap_or_default());
    let size = entry.size();
    let content = match entry.header().entry_type() {
        EntryType::Symlink => Content::Link {
            target: target(),
            resolved: None,
        },
        // A hard link's target is relative to the archive's top.
        EntryType::Link if target().starts_with('/') => Content::Link {
            target: target(),
            resolved: None,
        },
        EntryType::Link => {
            let climbs = tidy(&name).components().count().saturating_sub(1);
            Content::Link {
                target: "../".repeat(climbs) + &target(),
                resolved: None,
            }
        }
        EntryType::Fifo => Content::Unread(ReadError::Special("a named pipe")),
        EntryType::Char | EntryType::Block => Content::Unread(ReadError::Special("a device")),
        _ => budget.read(entry, size).into(),
    };
    Item { name, content }
}

/// Whether the bytes start to inflate as gzip.
pub fn is_gzip(bytes: &[u8]) -> bool {
    MultiGzDecoder::new(bytes).read(&mut [0; 64]).is_ok()
}

/// The inflated bytes as far as they go, and why they stop short if they do.
pub fn unpack_gzip(bytes: &[u8], budget: &mut Budget) -> (Vec<u8>, Option<ReadError>) {
    let mut inflated = Vec::new();
    let outcome = budget
        .take_file()
        .and_then(|()| budget.read_into(MultiGzDecoder::new(bytes), 0, &mut inflated));
    (inflated, outcome.err())
}

fn resolve_links(mut items: Vec<Item>) -> Vec<Item> {
    let as_link = |item: &Item| match &item.content {
        Content::Link { target, .. } => Some((tidy(&item.name), PathBuf::from(target))),
        _ => None,
    };
    let links: FxHashMap<_, _> = items.iter().filter_map(as_link).collect();
    for item in &mut items {
        if let Content::Link { target, resolved } = &mut item.content {
            let name = tidy(&item.name);
            // A tar may repeat a name, and each link is judged by its own target.
            let target_of = |path: &Path| {
                if path == name {
                    Some(PathBuf::from(&*target))
                } else {
                    links.get(path).cloned()
                }
            };
            *resolved = link::resolve(&name, target_of).map(|end| portable(&end));
        }
    }
    items
}

fn tidy(name: &str) -> PathBuf {
    name.split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect()
}

fn malformed(cause: impl ToString) -> ReadError {
    ReadError::Malformed(cause.to_string())
}
