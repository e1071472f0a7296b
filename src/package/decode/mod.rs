//! Tells text from binary content, and decodes text of any common encoding.

mod coding;
mod legacy;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use rustc_hash::FxHashSet;

pub use coding::{Coding, coding};
pub use legacy::{shifted, undecoded_shift};

const MIN_PRINTABLE_RUN: usize = 6;

pub struct Decoded {
    pub text: String,
    /// What a program that knows no code page takes it for, before line ends are unified.
    pub literal: Option<String>,
}

impl Decoded {
    /// `None` if the bytes are binary.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match wide_text(bytes).filter(|text| is_text(text.as_bytes())) {
            Some(text) => Some(Self::new(text, None)),
            None => is_text(bytes).then(|| Self::narrow(bytes)),
        }
    }

    /// Decodes anything, for a file that will be used as text whatever else it holds.
    pub fn forced(bytes: &[u8]) -> Self {
        Self::of(bytes).unwrap_or_else(|| Self::narrow(bytes))
    }

    pub fn declared(bytes: &[u8], encoding: &'static Encoding) -> Self {
        let readings = legacy::declared(bytes, encoding);
        Self::new(readings.decoded, readings.literal)
    }

    fn narrow(bytes: &[u8]) -> Self {
        let readings = narrow_readings(bytes);
        Self::new(readings.decoded, readings.literal)
    }

    fn new(text: String, literal: Option<String>) -> Self {
        let text = normalise(text);
        Self { text, literal }
    }
}

/// The decoded text, unless the bytes are binary.
pub fn text(bytes: &[u8]) -> Option<String> {
    Decoded::of(bytes).map(|decoded| decoded.text)
}

/// Decodes anything.
pub fn forced_text(bytes: &[u8]) -> String {
    Decoded::forced(bytes).text
}

/// One more reading of 8-bit text, for a file whose lines may be in different code pages.
pub fn mixed(bytes: &[u8]) -> Option<String> {
    let is_legacy = str::from_utf8(bytes).is_err() && is_text(bytes) && wide_text(bytes).is_none();
    is_legacy.then(|| normalise(legacy::line_by_line(without_marks(bytes))))
}

/// `text` as a program reads its `bytes`, if that differs. To a shell, a backslash before CRLF
/// joins no lines, and a lone carriage return is part of a word. Every offset stays.
pub fn literal_text(
    bytes: &[u8],
    literal: Option<&str>,
    text: &str,
    is_shell: bool,
) -> Option<String> {
    let literal = if is_shell && memchr::memchr(b'\r', bytes).is_some() {
        let literal = literal.map_or_else(|| narrow_readings(bytes).decoded, str::to_owned);
        mark_delimiters(&literal.replace('\0', ""))
            .replace("\\\r\n", " \n")
            .replace("\r\n", "\n")
            .replace('\r', "_")
    } else {
        literal?.to_owned()
    };
    // The length differs for UTF-16, which no shell runs.
    Some(normalise(literal)).filter(|literal| literal.len() == text.len() && literal != text)
}

/// Whether carriage returns and line feeds come only in pairs.
pub fn is_crlf(bytes: &[u8]) -> bool {
    let pairs = memchr::memmem::find_iter(bytes, b"\r\n").count();
    memchr::memchr2_iter(b'\r', b'\n', bytes).count() == 2 * pairs
}

/// A here-document's delimiter includes a carriage return after it, so `END` with one does not
/// close `END` without. Each that has one is respelled, at the same length.
fn mark_delimiters(text: &str) -> String {
    const AROUND: [char; 6] = ['-', ' ', '\t', '\'', '"', '\\'];
    let ends_word = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let openers = text.split("<<").skip(1);
    let delimiters: FxHashSet<_> = openers
        .filter_map(|rest| rest.trim_start_matches(AROUND).split(ends_word).next())
        .filter(|word| !word.is_empty())
        .collect();
    let mut marked = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let body = line.strip_suffix("\r\n").unwrap_or_default();
        let word = body
            .rsplit("<<")
            .next()
            .unwrap_or(body)
            .trim_matches(AROUND);
        match body.rfind(word).filter(|_| delimiters.contains(word)) {
            Some(at) => marked.extend([&line[..at], "%", &line[at + 1..]]),
            None => marked.push_str(line),
        }
    }
    marked
}

/// A stricter test, for bytes that carry a binary format's signature: white pixels and loud
/// samples hold no control bytes either, but they are not UTF-8.
pub fn is_plain_text(bytes: &[u8]) -> bool {
    let invalid = || {
        bytes
            .utf8_chunks()
            .map(|chunk| chunk.invalid().len())
            .sum::<usize>()
    };
    let controls = count_controls(bytes);
    are_few(controls, bytes.len()) && are_few(controls + invalid(), bytes.len())
}

/// The runs of printable ASCII, one a line, followed by those stored as UTF-16.
pub fn printable_runs(bytes: &[u8]) -> String {
    let mut text = String::new();
    push_runs(&mut text, bytes.iter().copied());
    for aligned in [bytes, bytes.get(1..).unwrap_or_default()] {
        push_runs(
            &mut text,
            aligned
                .as_chunks()
                .0
                .iter()
                .map(|&[low, high]| if high == 0 { low } else { 0 }),
        );
    }
    text
}

fn push_runs(text: &mut String, bytes: impl Iterator<Item = u8>) {
    let mut start = text.len();
    for byte in bytes.chain([0]) {
        if matches!(byte, b' '..=b'~' | b'\t') {
            text.push(char::from(byte));
        } else if text.len() - start >= MIN_PRINTABLE_RUN {
            text.push('\n');
            start = text.len();
        } else {
            text.truncate(start);
        }
    }
}

fn is_text(bytes: &[u8]) -> bool {
    are_few(count_controls(bytes), bytes.len())
}

fn count_controls(bytes: &[u8]) -> usize {
    let is_control =
        |byte: u8| (byte < 0x20) & !(9..=13).contains(&byte) & (byte != 0x1b) | (byte == 0x7f);
    // Sums that fit a byte, with no branch, compile to vector instructions.
    let count = |chunk: &[u8]| {
        chunk
            .iter()
            .fold(0u8, |sum, byte| sum + u8::from(is_control(*byte)))
    };
    bytes
        .chunks(224)
        .map(|chunk| usize::from(count(chunk)))
        .sum()
}

/// Compressed data is a tenth control bytes. A short text may also carry one fake signature.
fn are_few(odd: usize, total: usize) -> bool {
    odd <= total / 25 || odd <= (total / 4).min(8)
}

fn narrow_readings(bytes: &[u8]) -> legacy::Readings {
    if let Ok(text) = str::from_utf8(bytes) {
        let (decoded, literal) = (text.to_owned(), None);
        return legacy::Readings { decoded, literal };
    }
    legacy::detected(without_marks(bytes))
}

/// 8-bit text that has a byte order mark is not what it claims.
fn without_marks(mut bytes: &[u8]) -> &[u8] {
    while let Some((_, length)) = Encoding::for_bom(bytes) {
        bytes = &bytes[length..];
    }
    bytes
}

fn wide_text(bytes: &[u8]) -> Option<String> {
    let (encoding, units) = match bytes {
        [0xff, 0xfe, 0, 0, rest @ ..] => return utf32(rest, u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, rest @ ..] => return utf32(rest, u32::from_be_bytes),
        // Shells run an 8-bit script behind a false mark, which UTF-16 would turn into Chinese.
        [0xff, 0xfe, rest @ ..] | [0xfe, 0xff, rest @ ..]
            if is_plain_text(rest) && rest.contains(&b' ') =>
        {
            return None;
        }
        [0xff, 0xfe, rest @ ..] => (UTF_16LE, rest),
        [0xfe, 0xff, rest @ ..] => (UTF_16BE, rest),
        _ => (unmarked_utf16(bytes)?, bytes),
    };
    let mut text = encoding.decode_without_bom_handling(units).0.into_owned();
    // An 8-bit tail, as `>>` appends to a UTF-16 file, is legible only byte by byte.
    let runs = units.split(|byte| !matches!(byte, b' '..=b'~' | b'\t' | b'\n'));
    for run in runs.filter(|run| run.len() >= 16 && run.iter().any(u8::is_ascii_whitespace)) {
        text.push('\n');
        text.extend(run.iter().copied().map(char::from));
    }
    Some(text)
}

fn utf32(bytes: &[u8], read: fn([u8; 4]) -> u32) -> Option<String> {
    let units = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&unit| char::from_u32(read(unit)));
    let invalid = units.clone().filter(Option::is_none).count();
    (invalid <= 1).then(|| {
        units
            .map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect()
    })
}

/// ASCII stored as UTF-16 has its zero bytes all on one side.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let units: &[[u8; 2]] = bytes[..bytes.len().min(8192)].as_chunks().0;
    let zeros = |side: usize| units.iter().filter(|unit| unit[side] == 0).count();
    let leans = |many: usize, few: usize| many >= 2 && many * 5 >= units.len() && few * 8 <= many;
    match (zeros(0), zeros(1)) {
        (first, second) if leans(second, first) => Some(UTF_16LE),
        (first, second) if leans(first, second) => Some(UTF_16BE),
        _ => None,
    }
}

/// Drops the byte order mark and unifies line endings. Drops NULs too, as shells do, so that
/// they cannot split a word.
pub fn normalise(mut text: String) -> String {
    // A tool that does not expect a mark may put a second before it.
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    if memchr::memchr2(b'\r', 0, text.as_bytes()).is_some() {
        text = text
            .replace('\0', "")
            .replace("\r\n", "\n")
            .replace('\r', "\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "Write-Host 'café ☕'\r\nexit\r";
    const DECODED: &str = "Write-Host 'café ☕'\nexit\n";

    #[test]
    fn every_unicode_encoding_gives_the_same_text() {
        let marked = format!("\u{feff}{SAMPLE}");
        let mut encoded: Vec<Vec<u8>> = vec![
            marked
                .chars()
                .flat_map(|c| u32::from(c).to_le_bytes())
                .collect(),
            marked
                .chars()
                .flat_map(|c| u32::from(c).to_be_bytes())
                .collect(),
        ];
        for sample in [SAMPLE, &marked] {
            encoded.push(sample.into());
            encoded.push(sample.encode_utf16().flat_map(u16::to_le_bytes).collect());
            encoded.push(sample.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        for bytes in encoded {
            assert_eq!(text(&bytes).as_deref(), Some(DECODED), "{bytes:?}");
        }
    }

    #[test]
    fn stray_bytes_spoil_nothing_else() {
        assert_eq!(
            text(b"caf\xe9 \x93x\x94\n\xe2\x80\x8b").unwrap(),
            "café “x”\n\u{200b}"
        );
        assert_eq!(text(b"ec\0ho hello\n").unwrap(), "echo hello\n");
    }

    #[test]
    fn a_false_byte_order_mark_hides_nothing() {
        assert_eq!(text(b"\xff\xfe\necho hello\n").unwrap(), "\necho hello\n");
        let mut mixed = b"\xff\xfe".to_vec();
        mixed.extend(SAMPLE.encode_utf16().flat_map(u16::to_le_bytes));
        mixed.extend(b"\necho hello from the tail\n");
        assert!(text(&mixed).unwrap().contains("echo hello from the tail"));
    }

    #[test]
    fn binary_content_gives_its_printable_runs() {
        let bytes =
            b"\0\0\x01\x02ab\x03\x04long enough\x01\x01w\0i\0d\0e\0 \0o\0n\0e\0\0\0\0\0\0\0";
        assert_eq!(text(bytes), None);
        assert_eq!(printable_runs(bytes), "long enough\nwide one\n");
    }
}
