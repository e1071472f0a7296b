//! Extracts the text fields of an EXIF block, and leaves its thumbnail alone.

use crate::package::decode;

const ASCII: usize = 2;
const UTF8: usize = 129;
const EXIF_DIRECTORY: usize = 0x8769;
const USER_COMMENT: usize = 0x9286;
const WINDOWS_FIELDS: std::ops::RangeInclusive<usize> = 0x9c9b..=0x9c9f;

/// The fields, one a line. A block that does not parse gives its printable runs instead.
pub fn text(block: &[u8]) -> String {
    let mut exif = Exif {
        block,
        text: String::new(),
        allowance: block.len(),
    };
    match exif
        .number(4, 4)
        .and_then(|first| exif.read_directory(first, true))
    {
        Some(()) => exif.text,
        None => decode::printable_runs(block),
    }
}

struct Exif<'a> {
    block: &'a [u8],
    text: String,
    /// Fields may overlap, so the bytes taken from them are counted.
    allowance: usize,
}

impl Exif<'_> {
    fn number(&self, at: usize, width: usize) -> Option<usize> {
        let bytes = self.block.get(at..)?.get(..width)?.iter();
        let shift_in = |number: usize, byte: &u8| number << 8 | usize::from(*byte);
        Some(if self.block.starts_with(b"II") {
            bytes.rfold(0, shift_in)
        } else {
            bytes.fold(0, shift_in)
        })
    }

    fn read_directory(&mut self, start: usize, is_first: bool) -> Option<()> {
        let mut inner = None;
        for index in 0..self.number(start, 2)? {
            let entry = start + 2 + index * 12;
            let (tag, kind) = (self.number(entry, 2)?, self.number(entry + 2, 2)?);
            let (length, offset) = (self.number(entry + 4, 4)?, self.number(entry + 8, 4)?);
            if tag == EXIF_DIRECTORY && is_first {
                inner = Some(offset);
            } else if matches!(kind, ASCII | UTF8)
                || tag == USER_COMMENT
                || WINDOWS_FIELDS.contains(&tag)
            {
                self.allowance = self.allowance.checked_sub(length)?;
                let value = self
                    .block
                    .get(if length <= 4 { entry + 8 } else { offset }..)?
                    .get(..length)?;
                // A comment opens with the name of its encoding.
                let value = [b"ASCII\0\0\0", b"UNICODE\0"]
                    .iter()
                    .find_map(|name| value.strip_prefix(*name))
                    .unwrap_or(value);
                self.text.extend([decode::forced_text(value).trim(), "\n"]);
            }
        }
        inner.map_or(Some(()), |start| self.read_directory(start, false))
    }
}
