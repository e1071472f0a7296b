//! Data as the page carries it: JSON with every unsafe character spelled out, in gzip and Base64.

use std::io::{self, Write};

use base64::prelude::*;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::{Serialize, Serializer};
use serde_json::ser::{CharEscape, Formatter};

use crate::report::escape::visible;

pub fn packed(value: &impl Serialize) -> io::Result<String> {
    let mut json = Vec::new();
    append(&mut json, value)?;
    compressed(&json)
}

/// Text that must arrive unchanged, and is never shown as it is. It travels as code points.
pub struct Verbatim<'a>(pub &'a str);

impl Verbatim<'_> {
    /// Whether it would arrive unchanged as a string too.
    pub fn is_plain(&self) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/!._-@ ".contains(c);
        self.0.chars().all(is_plain)
    }
}

impl Serialize for Verbatim<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.chars().map(u32::from))
    }
}

/// A list that is packed a few items at a time, each batch as a JSON array.
pub struct Batches {
    size: usize,
    open: Vec<u8>,
    in_open: usize,
    closed: Vec<String>,
}

impl Batches {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            open: Vec::new(),
            in_open: 0,
            closed: Vec::new(),
        }
    }

    pub fn push(&mut self, item: &impl Serialize) -> io::Result<()> {
        if self.in_open == self.size {
            self.close()?;
        }
        self.open.push(if self.in_open == 0 { b'[' } else { b',' });
        self.in_open += 1;
        append(&mut self.open, item)
    }

    pub fn finish(mut self) -> io::Result<Vec<String>> {
        if self.in_open > 0 {
            self.close()?;
        }
        Ok(self.closed)
    }

    fn close(&mut self) -> io::Result<()> {
        self.open.push(b']');
        self.closed.push(compressed(&self.open)?);
        self.open.clear();
        self.in_open = 0;
        Ok(())
    }
}

fn append(json: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(json, Spelling))?)
}

fn compressed(bytes: &[u8]) -> io::Result<String> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}

/// Makes every string [`visible`] as it is written, so that no field can be forgotten.
struct Spelling;

impl Formatter for Spelling {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(visible(text).replace('\\', r"\\").as_bytes())
    }

    fn write_char_escape<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        escape: CharEscape,
    ) -> io::Result<()> {
        let control = match escape {
            CharEscape::Quote => return out.write_all(br#"\""#),
            CharEscape::ReverseSolidus => return out.write_all(br"\\"),
            CharEscape::Solidus => return out.write_all(b"/"),
            CharEscape::Backspace => 0x08,
            CharEscape::FormFeed => 0x0c,
            CharEscape::LineFeed => b'\n',
            CharEscape::CarriageReturn => b'\r',
            CharEscape::Tab => b'\t',
            CharEscape::AsciiControl(byte) => byte,
        };
        self.write_string_fragment(out, &char::from(control).to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_invisible_characters_arrive_spelled_out() {
        let mut json = Vec::new();
        append(&mut json, &"a\u{202e}b\n\x1b\"\\c").unwrap();
        let text: String = serde_json::from_slice(&json).unwrap();
        assert_eq!(text, r#"a\u{202e}b\n\u{1b}"\c"#);
    }
}
