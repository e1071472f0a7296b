//! The two records that describe each entry of a zip: one in the directory, one before its data.
//!
//! The zip crate keeps one entry for each name and only one of its two records, and what it
//! drops is where an archive can hide something.

use super::Compression;
use crate::source::folder::escape_invalid;

pub const LOCAL: &[u8] = b"PK\x03\x04";
pub const CENTRAL: &[u8] = b"PK\x01\x02";

pub const STORED: u64 = 0;
pub const DEFLATED: u64 = 8;
/// A size or offset that stands in the Zip64 field instead.
const TOO_WIDE: u64 = u32::MAX as u64;
const ZIP64_FIELD: u64 = 0x0001;
const UNICODE_NAME_FIELD: u64 = 0x7075;

#[derive(Debug)]
pub struct Header {
    pub name: String,
    /// The name that some extractors use instead.
    pub unicode_name: Option<String>,
    flags: u64,
    pub method: u64,
    crc: u64,
    pub compressed_size: u64,
    pub size: u64,
    /// The offset just past the record.
    pub end: usize,
    /// In the directory only: where the other record starts.
    pub local_offset: u64,
    pub is_link: bool,
    pub mode: u32,
}

fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    let digits = bytes.get(at..at + width)?.iter().rev();
    Some(digits.fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
}

impl Header {
    pub fn local(bytes: &[u8], at: usize) -> Option<Self> {
        let record = bytes.get(at..).filter(|rest| rest.starts_with(LOCAL))?;
        let mut header = Self::parse(record, 6, 30, 0)?;
        header.end += at;
        Some(header)
    }

    pub fn central(bytes: &[u8], at: usize) -> Option<Self> {
        let record = bytes.get(at..).filter(|rest| rest.starts_with(CENTRAL))?;
        let mut header = Self::parse(record, 8, 46, number(record, 42, 4)?)?;
        header.end += at + number(record, 32, 2)? as usize;
        header.mode = number(record, 40, 2)? as u32;
        header.is_link = header.mode & 0o170_000 == 0o120_000;
        Some(header)
    }

    /// Both records hold the same run of fields, from the flags at `start` on.
    fn parse(record: &[u8], start: usize, name_start: usize, local_offset: u64) -> Option<Self> {
        let field = |offset, width| number(record, start + offset, width);
        let name_end = name_start + field(20, 2)? as usize;
        let end = name_end + field(22, 2)? as usize;
        let mut extra = record.get(name_end..end)?;
        let mut header = Self {
            name: escape_invalid(record.get(name_start..name_end)?),
            unicode_name: None,
            flags: field(0, 2)?,
            method: field(2, 2)?,
            crc: field(8, 4)?,
            compressed_size: field(12, 4)?,
            size: field(16, 4)?,
            end,
            local_offset,
            is_link: false,
            mode: 0,
        };
        while let Some((id, length)) = number(extra, 0, 2).zip(number(extra, 2, 2))
            && let Some((data, rest)) = extra[4..].split_at_checked(length as usize)
        {
            match id {
                ZIP64_FIELD => header.widen(data),
                UNICODE_NAME_FIELD if data.len() > 5 => {
                    header.unicode_name = Some(escape_invalid(&data[5..]));
                }
                _ => {}
            }
            extra = rest;
        }
        Some(header)
    }

    fn widen(&mut self, zip64: &[u8]) {
        let fields = [
            &mut self.size,
            &mut self.compressed_size,
            &mut self.local_offset,
        ];
        let narrow = fields.into_iter().filter(|value| **value == TOO_WIDE);
        for (index, value) in narrow.enumerate() {
            *value = number(zip64, 8 * index, 8).unwrap_or(*value);
        }
    }

    /// The method, where it is one of a whole stream.
    pub fn compression(&self) -> Option<Compression> {
        match self.method {
            12 => Some(Compression::Bzip2),
            14 => Some(Compression::Lzma),
            93 => Some(Compression::Zstd),
            95 => Some(Compression::Xz),
            _ => None,
        }
    }

    pub fn is_encrypted(&self) -> bool {
        self.flags & 1 != 0
    }

    /// Whether the checksum and sizes follow the data, as a streaming writer puts them.
    pub fn defers_sizes(&self) -> bool {
        self.flags & 8 != 0
    }

    /// What `local` says differently about the data.
    pub fn disagreement(&self, local: &Self) -> Option<&'static str> {
        let stated = !local.defers_sizes();
        let sizes = |header: &Self| (header.size, header.compressed_size);
        if self.method != local.method || self.is_encrypted() != local.is_encrypted() {
            Some("encodings")
        } else if stated && sizes(self) != sizes(local) {
            Some("sizes")
        } else {
            (stated && self.crc != local.crc).then_some("checksums")
        }
    }
}
