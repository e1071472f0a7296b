//! Finds markers in what a run sent, printed or wrote, through layers of encoding.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, VecDeque};
use std::io::Read;

use aho_corasick::AhoCorasick;
use bzip2::read::BzDecoder;
use flate2::read::{DeflateDecoder, GzDecoder, ZlibDecoder};
use percent_encoding::percent_decode;

use crate::model::{MAX_MARKER_LAYERS, MAX_MARKER_SEARCH_BYTES, MAX_OBSERVED_TRAFFIC_BYTES};

/// Any this many characters of a marker are evidence, so one that was cut into pieces is found.
const WINDOW: usize = 12;
/// The longest repeating key that a cipher is tried with, and on how much of a text.
const KEY_BYTES: usize = 16;
const CIPHERED_BYTES: usize = 16 << 10;
/// The most compressed streams that are tried in one layer.
const STREAMS: usize = 32;
/// The form of a marker that was found under a repeating key.
pub const CIPHER: &str = "a cipher";

const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const BASE32: &[u8] = b"abcdefghijklmnopqrstuvwxyz234567";
const HEX: &[u8] = b"0123456789abcdef";
/// That of RFC 1924 and git, and Ascii85.
const BASE85: [&[u8]; 2] = [
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
    b"!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstu",
];
/// What stands before the body of a request, and of each of its parts.
pub const BEFORE_BODY: &[u8] = b"\r\n\r\n";

/// 32 characters that fit a DNS label. They come from the package's digest, so that a report
/// repeats and yet no package can hold its own markers.
pub fn marker(digest: &str, name: &str) -> String {
    let hash = crate::support::hash_of([digest, name]);
    let letter = |byte: &u8| char::from(BASE32[usize::from(byte % 32)]);
    hash.as_bytes().iter().map(letter).collect()
}

/// Each marker's index, with the encodings that it was under, outermost first.
pub type Found = BTreeMap<usize, Vec<&'static str>>;

pub struct Finder {
    markers: Vec<String>,
    plain: OnceCell<Needles>,
    ciphered: OnceCell<Needles>,
    /// The bytes that may still be searched.
    room: Cell<usize>,
}

struct Needles {
    searcher: AhoCorasick,
    owners: Vec<usize>,
}

impl Finder {
    pub fn new(markers: Vec<String>) -> Self {
        Self {
            markers,
            plain: OnceCell::new(),
            ciphered: OnceCell::new(),
            room: Cell::new(MAX_MARKER_SEARCH_BYTES),
        }
    }

    /// Whether a search was cut short since the last call.
    pub fn take_exhausted(&self) -> bool {
        self.room.replace(MAX_MARKER_SEARCH_BYTES) == 0
    }

    pub fn find(&self, bytes: &[u8]) -> Found {
        self.search(bytes, false)
    }

    /// Also finds a marker under XOR with a repeating key, or with a constant added to each byte.
    pub fn find_ciphered(&self, bytes: &[u8]) -> Found {
        self.search(bytes, true)
    }

    fn search(&self, bytes: &[u8], tries_ciphers: bool) -> Found {
        let mut found = Found::new();
        let mut layers = VecDeque::from([(Cow::Borrowed(bytes), Vec::new())]);
        while let Some((layer, form)) = layers.pop_front() {
            if layer.len() < WINDOW {
                continue;
            }
            let plain = self.plain.get_or_init(|| self.needles(spellings, true));
            plain.search(&layer, &form, &mut found);
            if tries_ciphers {
                let needles = |marker: &[u8]| differences(marker).collect();
                let ciphered = self.ciphered.get_or_init(|| self.needles(needles, false));
                let form = [&form[..], &[CIPHER]].concat();
                for text in differences(&layer[..layer.len().min(CIPHERED_BYTES)]) {
                    ciphered.search(&text, &form, &mut found);
                }
            }
            if form.len() == MAX_MARKER_LAYERS {
                continue;
            }
            let mut take = |name, inner: Vec<u8>| {
                self.room.set(self.room.get().saturating_sub(inner.len()));
                if self.room.get() > 0 {
                    layers.push_back((inner.into(), [&form[..], &[name]].concat()));
                }
                self.room.get() > 0
            };
            decode(&layer, &mut take);
            // Nearly any text could be base85, so it is tried only where ciphers are.
            if tries_ciphers {
                for plain in from_base85(&layer[..layer.len().min(CIPHERED_BYTES)]) {
                    take("base85", plain);
                }
            }
        }
        found
    }

    fn needles(&self, of: impl Fn(&[u8]) -> Vec<Vec<u8>>, any_case: bool) -> Needles {
        let each = self.markers.iter().enumerate();
        let (owners, needles): (Vec<_>, Vec<_>) = each
            .flat_map(|(owner, it)| of(it.as_bytes()).into_iter().map(move |it| (owner, it)))
            .unzip();
        let mut builder = AhoCorasick::builder();
        let searcher = builder.ascii_case_insensitive(any_case).build(needles);
        let searcher = searcher.expect("the markers are few and short");
        Needles { searcher, owners }
    }
}

impl Needles {
    fn search(&self, text: &[u8], form: &[&'static str], found: &mut Found) {
        for hit in self.searcher.find_iter(text) {
            let owner = self.owners[hit.pattern()];
            found.entry(owner).or_insert_with(|| form.to_vec());
        }
    }
}

/// Each window of a marker, and the whole of it backwards and in ROT13.
fn spellings(marker: &[u8]) -> Vec<Vec<u8>> {
    let rotate = |byte: &u8| match byte {
        b'a'..=b'z' => b'a' + (byte - b'a' + 13) % 26,
        _ => *byte,
    };
    let reversed = marker.iter().rev().copied().collect();
    let whole = [reversed, marker.iter().map(rotate).collect()];
    marker.windows(WINDOW).map(Vec::from).chain(whole).collect()
}

/// Two bytes that are one key's length apart differ in the same way under every key.
fn differences(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let apart = move |period: usize| text.iter().zip(text.get(period..).unwrap_or_default());
    let xor = (1..=KEY_BYTES).map(move |period| apart(period).map(|(a, b)| a ^ b).collect());
    xor.chain([apart(1).map(|(a, b)| b.wrapping_sub(*a)).collect()])
}

/// Gives each possible decoding to `take`, for as long as that asks for more.
fn decode(text: &[u8], take: &mut dyn FnMut(&'static str, Vec<u8>) -> bool) {
    if let Cow::Owned(plain) = Cow::from(percent_decode(text))
        && !take("URL encoding", plain)
    {
        return;
    }
    for (name, plain) in [("UTF-16", narrowed(text)), ("numbers", from_numbers(text))] {
        if !take(name, plain) {
            return;
        }
    }
    for (name, alphabet, phases) in [
        ("hex", HEX, 2),
        ("base32", BASE32, 8),
        ("base64", BASE64, 4),
    ] {
        let digits = digits(text, alphabet);
        // Whatever stands before a marker, one of these alignments is its own.
        for rest in (0..phases).filter_map(|phase| digits.get(phase..)) {
            if !take(name, packed(rest, alphabet.len().ilog2())) {
                return;
            }
        }
    }
    for (name, stream) in streams(text).take(STREAMS) {
        let mut plain = Vec::new();
        // What comes before an error counts, since a stream may be cut or followed by more.
        let _ = (stream.take(MAX_OBSERVED_TRAFFIC_BYTES as u64)).read_to_end(&mut plain);
        if !take(name, plain) {
            return;
        }
    }
}

/// The text that stands between zero bytes, a character at a time.
fn narrowed(text: &[u8]) -> Vec<u8> {
    let is_letter = |pair: &&[u8]| pair[0].is_ascii_alphanumeric() && pair[1] == 0;
    text.windows(2)
        .filter(is_letter)
        .map(|pair| pair[0])
        .collect()
}

/// The bytes that are spelled as a list of decimal numbers, as JSON has a buffer.
fn from_numbers(text: &[u8]) -> Vec<u8> {
    let items = text.split(|byte| b", \n[]".contains(byte));
    let short = items.filter(|item| matches!(item.len(), 1..=3));
    short
        .filter_map(|item| str::from_utf8(item).ok()?.parse().ok())
        .collect()
}

/// The values of the long runs of an alphabet, joined. Line ends and a name's dots do not end a run.
fn digits(text: &[u8], alphabet: &[u8]) -> Vec<u8> {
    let is_base64 = alphabet.len() == BASE64.len();
    let mut values = [None; 256];
    for (value, letter) in (0u8..).zip(alphabet) {
        values[usize::from(*letter)] = Some(value);
        if !is_base64 {
            values[usize::from(letter.to_ascii_uppercase())] = Some(value);
        }
    }
    if is_base64 {
        (values[usize::from(b'-')], values[usize::from(b'_')]) = (Some(62), Some(63));
    }
    let shortest = WINDOW * 8 / alphabet.len().ilog2() as usize;
    let (mut digits, mut run_start, mut is_escaped) = (Vec::new(), 0, false);
    for &byte in text.iter().chain(b"!") {
        match (byte, values[usize::from(byte)]) {
            (b'n' | b'r' | b'x', _) if is_escaped => {}
            (_, Some(value)) => digits.push(value),
            (b'\n' | b'\r' | b'.' | b'\\', _) => {}
            (b' ' | b':' | b'-' | b'/', _) if alphabet.len() == HEX.len() => {}
            _ if digits.len() - run_start < shortest => digits.truncate(run_start),
            _ => run_start = digits.len(),
        }
        is_escaped = byte == b'\\';
    }
    digits
}

fn packed(digits: &[u8], width: u32) -> Vec<u8> {
    let (mut bytes, mut buffer, mut bits) = (Vec::new(), 0u32, 0);
    for digit in digits {
        (buffer, bits) = (buffer << width | u32::from(*digit), bits + width);
        if bits >= 8 {
            bits -= 8;
            bytes.push((buffer >> bits) as u8);
        }
    }
    bytes
}

/// The long runs of each alphabet, decoded at each alignment.
fn from_base85(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    const GROUP: usize = 5;
    BASE85.into_iter().flat_map(|alphabet| {
        let value = |byte: &u8| memchr::memchr(*byte, alphabet).map(|it| it as u32);
        let values = Vec::from_iter(text.iter().map(value));
        let runs = values.split(Option::is_none);
        let long = runs.filter(|run| run.len() >= WINDOW / 4 * GROUP);
        let digits = Vec::from_iter(long.flatten().flatten().copied());
        (0..GROUP).map(move |phase| {
            let add = |sum: u32, digit: &u32| sum.wrapping_mul(85).wrapping_add(*digit);
            let groups = digits.get(phase..).unwrap_or_default().chunks(GROUP);
            Vec::from_iter(groups.flat_map(|it| it.iter().fold(0, add).to_be_bytes()))
        })
    })
}

type Stream<'a> = (&'static str, Box<dyn Read + 'a>);

/// The compressed streams in `text`, by their signatures. Bare deflate has none, and is tried
/// where a body starts.
fn streams(text: &[u8]) -> impl Iterator<Item = Stream<'_>> {
    const ZIP_HEADER: usize = 30;
    let starts = memchr::memchr3_iter(0x1f, 0x78, b'P', text);
    let starts = starts.chain(memchr::memmem::find_iter(text, b"BZh"));
    let signed = starts.filter_map(|at| -> Option<Stream> {
        let rest = &text[at..];
        match rest {
            [0x1f, 0x8b, 8, ..] => Some(("gzip", Box::new(GzDecoder::new(rest)))),
            [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => {
                Some(("zlib", Box::new(ZlibDecoder::new(rest))))
            }
            [b'B', b'Z', b'h', ..] => Some(("bzip2", Box::new(BzDecoder::new(rest)))),
            [b'P', b'K', 3, 4, ..] => {
                let [.., a, b, c, d] = *rest.first_chunk::<ZIP_HEADER>()?;
                let lengths = [[a, b], [c, d]].map(|it| usize::from(u16::from_le_bytes(it)));
                let data = rest.get(ZIP_HEADER + lengths[0] + lengths[1]..)?;
                Some(("zip", Box::new(DeflateDecoder::new(data))))
            }
            _ => None,
        }
    });
    let bodies = memchr::memmem::find_iter(text, BEFORE_BODY).map(|at| at + BEFORE_BODY.len());
    let bare = |at: usize| -> Stream { ("deflate", Box::new(DeflateDecoder::new(&text[at..]))) };
    signed.chain([0].into_iter().chain(bodies).map(bare))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine};

    use super::*;

    fn form(bytes: impl AsRef<[u8]>) -> Option<String> {
        let finder = Finder::new(vec![marker("d", "other"), marker("d", "key")]);
        let found = finder.find_ciphered(bytes.as_ref());
        assert!(!found.contains_key(&0));
        Some(found.get(&1)?.join(", "))
    }

    fn hex(bytes: &[u8]) -> String {
        bytes.iter().map(|byte| format!("{byte:02X}")).collect()
    }

    #[test]
    fn base64_is_read_at_every_alignment_and_across_lines() {
        for (inner, outer) in (0..3).flat_map(|inner| (0..4).map(move |outer| (inner, outer))) {
            let text = format!("{}{}\u{ff}\u{fe}", "x".repeat(inner), marker("d", "key"));
            for encoded in [BASE64_STANDARD.encode(&text), BASE64_URL_SAFE.encode(&text)] {
                let lines = Vec::from_iter(encoded.as_bytes().chunks(10)).join(&b"\\n"[..]);
                let sent = ["k".repeat(outer).into_bytes(), lines].concat();
                assert_eq!(form(sent).unwrap(), "base64");
            }
        }
    }

    #[test]
    fn layers_are_undone_in_turn() {
        let key = marker("d", "key");
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(key.repeat(4).as_bytes()).unwrap();
        let gzip = BASE64_STANDARD.encode(gzip.finish().unwrap());
        assert_eq!(
            form(format!("{{\"d\": \"{gzip}\"}}")).unwrap(),
            "base64, gzip"
        );
        let escaped = String::from_iter(key.bytes().map(|byte| format!("%{byte:02x}")));
        assert_eq!(form(escaped).unwrap(), "URL encoding");
        let labels = hex(key.as_bytes()).into_bytes();
        let name = Vec::from_iter(labels.chunks(7)).join(&b'.');
        assert_eq!(form(name).unwrap(), "hex");
        assert_eq!(form(format!("{:?}", key.as_bytes())).unwrap(), "numbers");
        let wide = Vec::from_iter(key.encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(form(wide).unwrap(), "UTF-16");
        assert_eq!(form(key[9..21].to_uppercase()).unwrap(), "");
    }

    #[test]
    fn a_repeating_key_hides_nothing_and_a_long_one_does() {
        let key = marker("d", "key");
        let under = |pad: &[u8]| {
            let pairs = key.bytes().zip(pad.iter().cycle());
            hex(&Vec::from_iter(pairs.map(|(byte, pad)| byte ^ pad)))
        };
        assert_eq!(form(under(b"\x9asecret")).unwrap(), "hex, a cipher");
        assert_eq!(form(under(blake3::hash(b"pad").as_bytes())), None);
    }
}
