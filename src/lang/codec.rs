//! Undoes the encodings that hide code and sentences.

use std::io::Read;
use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use flate2::read::{DeflateDecoder, GzDecoder, ZlibDecoder};
use percent_encoding::percent_decode_str;

use crate::budget;
use crate::catalog::apis::Codec;
use crate::model::MAX_FOLDED_BYTES;

/// Shorter runs of Base64 or hex are too often words and identifiers.
const MIN_BLOB: usize = 24;

/// Binary results hold one byte in each character, so that another layer can take them up.
pub fn decode(codec: Codec, text: &str) -> Option<String> {
    budget::read(text.len() / 2);
    let bytes = match codec {
        Codec::Base64 => base64(text)?,
        Codec::Base32 => base32(text)?,
        Codec::Hex => hex(text)?,
        Codec::Percent => percent_decode_str(text).collect(),
        Codec::Inflate => inflate(&text.chars().map(|c| c as u8).collect::<Vec<_>>())?,
        Codec::Rot13 => return Some(text.chars().map(rot13).collect()),
        Codec::Reverse => return Some(text.chars().rev().collect()),
        Codec::Named | Codec::Opaque => return None,
    };
    Some(to_text(bytes))
}

/// The codec behind a name such as `"base64"` or `"rot_13"`.
pub fn named(name: &str) -> Option<Codec> {
    match name
        .to_ascii_lowercase()
        .replace(['_', '-'], "")
        .trim_end_matches("codec")
    {
        "base64" | "base64url" => Some(Codec::Base64),
        "hex" => Some(Codec::Hex),
        "rot13" => Some(Codec::Rot13),
        "zlib" => Some(Codec::Inflate),
        _ => None,
    }
}

fn to_text(bytes: Vec<u8>) -> String {
    let is_utf16 = bytes.len() >= 4 && bytes.iter().skip(1).step_by(2).all(|byte| *byte == 0);
    if is_utf16 {
        return bytes
            .iter()
            .step_by(2)
            .map(|byte| char::from(*byte))
            .collect();
    }
    String::from_utf8(bytes).unwrap_or_else(|error| {
        error
            .as_bytes()
            .iter()
            .map(|byte| char::from(*byte))
            .collect()
    })
}

fn base64(text: &str) -> Option<Vec<u8>> {
    let lenient = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let standard = text
        .replace(char::is_whitespace, "")
        .replace('-', "+")
        .replace('_', "/");
    GeneralPurpose::new(&base64::alphabet::STANDARD, lenient)
        .decode(standard.trim_end_matches('='))
        .ok()
}

fn base32(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut buffer, mut bits) = (Vec::new(), 0u32, 0);
    for c in text.trim().trim_end_matches('=').chars() {
        let digit = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".find(c.to_ascii_uppercase())?;
        (buffer, bits) = (buffer << 5 | digit as u32, bits + 5);
        if bits >= 8 {
            bits -= 8;
            bytes.push((buffer >> bits) as u8);
        }
    }
    Some(bytes)
}

fn hex(text: &str) -> Option<Vec<u8>> {
    let digits = text
        .chars()
        .filter(|c| !c.is_whitespace())
        .map(|c| c.to_digit(16));
    let digits: Vec<_> = digits.collect::<Option<_>>()?;
    Some(
        digits
            .chunks_exact(2)
            .map(|pair| (pair[0] * 16 + pair[1]) as u8)
            .collect(),
    )
}

fn inflate(bytes: &[u8]) -> Option<Vec<u8>> {
    let reader: Box<dyn Read> = match bytes {
        [0x1f, 0x8b, ..] => Box::new(GzDecoder::new(bytes)),
        [0x78, ..] => Box::new(ZlibDecoder::new(bytes)),
        _ => Box::new(DeflateDecoder::new(bytes)),
    };
    if !budget::has_room() {
        return None;
    }
    let mut plain = Vec::new();
    let outcome = reader
        .take(MAX_FOLDED_BYTES as u64 + 1)
        .read_to_end(&mut plain);
    budget::read(plain.len());
    outcome.ok()?;
    // Text that is too long to be read here is work past the limit. Anything else is not text.
    if plain.len() > MAX_FOLDED_BYTES && is_readable(&String::from_utf8_lossy(&plain[..4096])) {
        budget::exhaust();
    }
    (plain.len() <= MAX_FOLDED_BYTES).then_some(plain)
}

fn rot13(c: char) -> char {
    match c {
        'a'..='m' | 'A'..='M' => char::from(c as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(c as u8 - 13),
        _ => c,
    }
}

/// Resolves the backslash escapes that C-like languages share. Unknown ones stay as written.
pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let (c, length) = escape(after).unwrap_or((Some('\\'), 0));
        plain.extend(c);
        rest = &after[length..];
    }
    plain + rest
}

/// The character that an escape stands for, and the escape's length after its backslash.
fn escape(text: &str) -> Option<(Option<char>, usize)> {
    let code = |digits: Range<usize>, radix, length| {
        let code = u32::from_str_radix(text.get(digits)?, radix).ok()?;
        Some((char::from_u32(code), length))
    };
    match *text.as_bytes().first()? {
        b'n' => Some((Some('\n'), 1)),
        b't' => Some((Some('\t'), 1)),
        b'r' | b'\n' => Some((None, 1)),
        quoted @ (b'\\' | b'\'' | b'"' | b'`' | b'$' | b'/') => Some((Some(char::from(quoted)), 1)),
        b'x' => code(1..3, 16, 3),
        b'u' if text[1..].starts_with('{') => {
            let close = text.bytes().take(10).position(|byte| byte == b'}')?;
            code(2..close, 16, close + 1)
        }
        b'u' => code(1..5, 16, 5),
        b'U' => code(1..9, 16, 9),
        b'0'..=b'7' => code(0..3, 8, 3),
        _ => None,
    }
}

pub fn parse_number(text: &str) -> Option<i64> {
    match text.get(..2) {
        Some("0x" | "0X") => i64::from_str_radix(&text[2..], 16).ok(),
        Some("0o" | "0O") => i64::from_str_radix(&text[2..], 8).ok(),
        _ => text.parse().ok(),
    }
}

/// Whether decoded text reads as sentences or code, rather than as random bytes.
pub fn is_readable(text: &str) -> bool {
    let odd =
        |c: &char| (c.is_control() && !c.is_whitespace()) || ('\u{a0}'..='\u{bf}').contains(c);
    text.len() >= 8 && text.chars().take(4096).filter(odd).count() * 50 <= text.len().min(4096)
}

#[inline]
pub fn in_blob(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// Whether `text` starts with a run that is long enough for [`reveal`].
pub fn may_start_blob(text: &str) -> bool {
    let start = text.as_bytes().get(..MIN_BLOB);
    start.is_some_and(|start| start.iter().rev().all(|byte| in_blob(*byte)))
}

/// The readable text inside a word that is all Base64 or hex, perhaps compressed.
pub fn reveal(word: &str) -> Option<String> {
    if word.len() < MIN_BLOB || !word.bytes().all(in_blob) {
        return None;
    }
    let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let codec = if is_hex { Codec::Hex } else { Codec::Base64 };
    // Most long blobs are pictures, so the start is tried before the whole.
    let start = decode(codec, &word[..word.len().min(256)])?;
    let compressed = start.starts_with("\u{1f}\u{8b}")
        || start.starts_with("x\u{9c}")
        || start.starts_with("x\u{da}");
    if !compressed && start.chars().any(|c| c < '\t') {
        return None;
    }
    let whole = decode(codec, word)?;
    let plain = if compressed {
        decode(Codec::Inflate, &whole)?
    } else {
        whole
    };
    let worded = plain.contains([' ', '(', '/']) || plain.chars().any(|c| c > '\u{2ff}');
    if is_readable(&plain) && worded {
        Some(plain)
    } else {
        reveal(plain.trim())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_codec_decodes() {
        for (codec, text) in [
            (Codec::Base64, "aWQgLXU"),
            (Codec::Base64, "aQBkACAALQB1AA=="),
            (Codec::Base32, "NFSCALLV"),
            (Codec::Hex, "6964202d75"),
            (Codec::Percent, "id%20-%75"),
            (Codec::Rot13, "vq -h"),
            (Codec::Reverse, "u- di"),
        ] {
            assert_eq!(decode(codec, text).as_deref(), Some("id -u"), "{codec:?}");
        }
        assert_eq!(unescape(r"\x69\144\u0020\u{2d}u \d"), r"id -u \d");
    }

    #[test]
    fn only_readable_blobs_are_revealed() {
        assert_eq!(
            reveal("cHJpbnQgdGhlIGNvbnRlbnRzIHBhZ2U=").as_deref(),
            Some("print the contents page")
        );
        assert_eq!(
            reveal("9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"),
            None
        );
        assert_eq!(reveal("AbstractSingletonProxyFactoryBean"), None);
    }
}
