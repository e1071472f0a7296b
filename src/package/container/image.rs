//! Walks the structure of PNG, JPEG, GIF and WebP files, to find their notes and their end.
//! Pixels are never decoded.

use std::borrow::Cow;

use flate2::bufread::ZlibDecoder;

use super::exif;
use crate::package::decode;
use crate::source::{Budget, ReadError};

#[derive(Default)]
pub struct Image<'a> {
    pub notes: Vec<Note<'a>>,
    /// Where the image ends, or else its last sound part.
    pub end: usize,
    pub is_whole: bool,
}

pub enum Note<'a> {
    Text(Cow<'a, [u8]>),
    Deflated(&'a [u8]),
    Exif(&'a [u8]),
}

impl Note<'_> {
    pub fn text(&self, budget: &mut Budget) -> Result<String, ReadError> {
        Ok(match self {
            Self::Text(bytes) => decode::forced_text(bytes),
            Self::Deflated(bytes) => {
                decode::forced_text(&budget.read(ZlibDecoder::new(*bytes), 0)?)
            }
            Self::Exif(bytes) => exif::text(bytes.strip_prefix(b"Exif\0\0").unwrap_or(bytes)),
        })
    }
}

/// `None` if the bytes do not open as one of these formats.
pub fn parse(bytes: &[u8]) -> Option<Image<'_>> {
    let mut walk = Walk {
        bytes,
        at: 0,
        image: Image::default(),
    };
    let outcome = match bytes {
        [0x89, b'P', b'N', b'G', ..] => walk.png(),
        [0xff, 0xd8, 0xff, ..] => walk.jpeg(),
        [b'G', b'I', b'F', b'8', ..] => walk.gif(),
        _ if bytes.get(8..12) == Some(b"WEBP") => walk.webp(),
        _ => return None,
    };
    if outcome.is_some() {
        walk.accept();
        walk.image.is_whole = true;
    }
    Some(walk.image)
}

/// Each format's method returns `None` at the first damage.
struct Walk<'a> {
    bytes: &'a [u8],
    at: usize,
    image: Image<'a>,
}

impl<'a> Walk<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.at..)?.get(..count)?;
        self.at += count;
        Some(taken)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    /// Marks everything so far as sound.
    fn accept(&mut self) {
        self.image.end = self.at;
    }

    fn note_text(&mut self, bytes: impl Into<Cow<'a, [u8]>>) {
        let bytes = bytes.into();
        if !bytes.is_empty() {
            self.image.notes.push(Note::Text(bytes));
        }
    }

    /// A part of no known meaning is a note if it is legible.
    fn note_if_text(&mut self, bytes: impl Into<Cow<'a, [u8]>>) {
        let bytes = bytes.into();
        if bytes.len() >= 16 && bytes.contains(&b' ') && decode::is_plain_text(&bytes) {
            self.note_text(bytes);
        }
    }

    fn png(&mut self) -> Option<()> {
        self.take(8)?;
        loop {
            self.accept();
            let length = u32::from_be_bytes(self.array()?);
            let kind = self.array()?;
            let data = self.take(length as usize)?;
            self.take(4)?;
            match &kind {
                b"tEXt" | b"zTXt" | b"iTXt" => self.png_text(&kind, data),
                b"eXIf" => self.image.notes.push(Note::Exif(data)),
                b"IDAT" | b"fdAT" | b"PLTE" | b"tRNS" => {}
                _ => self.note_if_text(data),
            }
            if &kind == b"IEND" {
                return Some(());
            }
        }
    }

    fn png_text(&mut self, kind: &[u8; 4], data: &'a [u8]) {
        let (keyword, rest) = split_at_nul(data);
        self.note_text(keyword);
        let (is_deflated, text) = match (kind, rest) {
            (b"zTXt", [_method, text @ ..]) => (true, text),
            (b"iTXt", [flag, _method, rest @ ..]) => {
                let (translated_keyword, text) = split_at_nul(split_at_nul(rest).1);
                self.note_text(translated_keyword);
                (*flag != 0, text)
            }
            _ => (false, rest),
        };
        self.image.notes.push(if is_deflated {
            Note::Deflated(text)
        } else {
            Note::Text(text.into())
        });
    }

    fn jpeg(&mut self) -> Option<()> {
        loop {
            self.accept();
            let [0xff, marker] = self.array()? else {
                return None;
            };
            match marker {
                0xd9 => return Some(()),
                0xff => self.at -= 1,
                0x01 | 0xd0..=0xd8 => {}
                _ => {
                    let length = u16::from_be_bytes(self.array()?).checked_sub(2)?;
                    let data = self.take(length.into())?;
                    match marker {
                        0xfe => self.note_text(data),
                        0xe1 if data.starts_with(b"Exif\0") => {
                            self.image.notes.push(Note::Exif(data))
                        }
                        0xe1 if data.starts_with(b"http://ns.adobe.com/") => {
                            self.note_text(split_at_nul(data).1)
                        }
                        0xe0..=0xef => self.note_if_text(data),
                        0xda => self.skip_jpeg_scan()?,
                        _ => {}
                    }
                }
            }
        }
    }

    /// Compressed pixels run up to the next marker that is not an escape or a restart.
    fn skip_jpeg_scan(&mut self) -> Option<()> {
        self.accept();
        let rest = &self.bytes[self.at..];
        self.at += memchr::memchr_iter(0xff, rest)
            .find(|at| !matches!(rest.get(at + 1), Some(0 | 0xd0..=0xd7)))?;
        Some(())
    }

    fn gif(&mut self) -> Option<()> {
        self.take(6)?;
        self.accept();
        let [.., flags, _, _] = self.array::<7>()?;
        self.skip_gif_palette(flags)?;
        loop {
            let [introducer @ (b';' | b'!' | b',')] = self.array()? else {
                return None;
            };
            match introducer {
                b';' => return Some(()),
                b'!' => {
                    let [label] = self.array()?;
                    let mut data = Vec::new();
                    self.gif_blocks(|block| data.extend_from_slice(block))?;
                    if label == 0xfe {
                        self.note_text(data)
                    } else {
                        self.note_if_text(data)
                    }
                }
                _ => {
                    let [.., flags] = self.array::<9>()?;
                    self.skip_gif_palette(flags)?;
                    self.take(1)?;
                    self.gif_blocks(|_| {})?;
                }
            }
            self.accept();
        }
    }

    fn skip_gif_palette(&mut self, flags: u8) -> Option<()> {
        self.take(if flags & 0x80 == 0 {
            0
        } else {
            6 << (flags & 7)
        })
        .map(drop)
    }

    fn gif_blocks(&mut self, mut visit: impl FnMut(&[u8])) -> Option<()> {
        while let [length @ 1..=u8::MAX] = self.array()? {
            visit(self.take(length.into())?);
        }
        Some(())
    }

    fn webp(&mut self) -> Option<()> {
        self.take(4)?;
        let end = (u32::from_le_bytes(self.array()?) as usize).saturating_add(8);
        self.take(4)?;
        while self.at < end {
            self.accept();
            let kind = self.array()?;
            let length = u32::from_le_bytes(self.array()?) as usize;
            let data = self.take(length)?;
            match &kind {
                b"EXIF" => self.image.notes.push(Note::Exif(data)),
                b"XMP " => self.note_text(data),
                b"VP8 " | b"VP8L" | b"ALPH" | b"ANMF" => {}
                _ => self.note_if_text(data),
            }
            self.take(length % 2)?;
        }
        Some(())
    }
}

fn split_at_nul(bytes: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(0, bytes).map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + 1..]))
}
