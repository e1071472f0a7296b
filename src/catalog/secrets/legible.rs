//! What stays visible although it stands in a secret's place. A package chooses its own "secrets",
//! and neither a reader nor a model can judge what is blanked.

use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::catalog::{commands, hosts};

/// A passphrase has fewer words, and random characters do not form so many.
const SENTENCE_WORDS: usize = 5;
const SENTENCE_LETTERS: usize = 22;
/// As many letters make a sentence even when nothing divides them.
const RUN_ON_LETTERS: usize = 28;
/// Random bytes are hardly ever printable for this long.
const DECODED_BYTES: usize = 16;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Whether the value is an address or a command, and so no secret at all.
pub fn is_code(value: &str) -> bool {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let mut words = value.split(|c| !is_in_word(c));
    let is_call = |(at, _): (usize, &str)| {
        let name = value[..at].bytes().rev().take_while(u8::is_ascii_lowercase);
        name.count() >= 4 && value[at..].contains(')')
    };
    let starts_command = value.split_once([' ', '\t']).is_some_and(|(first, rest)| {
        commands::is_loud(first) || commands::is_known(first) && rest.contains(['-', '/', '~'])
    });
    ["://", "$(", "${IFS", " | ", "__("]
        .iter()
        .any(|sign| value.contains(sign))
        || value.matches('`').count() > 1
        || value.starts_with("./")
        || value.starts_with("../")
        || starts_command
        || value.contains(['|', ';', '&', '>', '<', ',']) && words.any(commands::is_loud)
        || value.match_indices('(').take(8).any(is_call)
        || is_place(value)
}

/// A host, with or without a path, or a script whose ending is a country's, as `.sh` and `.py` are.
fn is_place(value: &str) -> bool {
    let name = value.split(['/', ':']).next().unwrap_or(value);
    let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'_');
    let is_listed = || hosts::has_public_suffix(name);
    name.contains('.') && name.bytes().all(is_plain) && (hosts::is_bare_host(name) || is_listed())
}

/// The parts of a secret that are a sentence, or the encoding of a sentence or a command.
pub fn parts(secret: &str) -> Vec<Range<usize>> {
    let mut parts = sentences(secret.as_bytes());
    parts.extend(encoded(secret, 4, 3, base64_digit, |digits| {
        BASE64.decode(digits).ok()
    }));
    parts.extend(encoded(secret, 2, 1, hex_digit, |digits| {
        let byte = |pair| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok();
        digits.chunks_exact(2).map(byte).collect()
    }));
    parts
}

fn base64_digit(byte: u8) -> Option<u8> {
    match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        _ => Some(byte).filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)),
    }
}

fn hex_digit(byte: u8) -> Option<u8> {
    Some(byte).filter(u8::is_ascii_hexdigit)
}

/// The stretches that decode to a message. `width` digits encode `bytes` bytes.
fn encoded(
    secret: &str,
    width: usize,
    bytes: usize,
    digit: fn(u8) -> Option<u8>,
    decode: impl Fn(&[u8]) -> Option<Vec<u8>>,
) -> Vec<Range<usize>> {
    let is_escape = |at: usize| at > 0 && secret.as_bytes()[at - 1] == b'\\';
    let digits = secret.bytes().enumerate().filter(|(at, _)| !is_escape(*at));
    let digits = digits.filter_map(|(at, byte)| Some((at, digit(byte)?)));
    let (places, digits): (Vec<_>, Vec<_>) = digits.unzip();
    let mut found = Vec::new();
    // A prefix such as `ghp_` shifts the groups.
    for shift in 0..width.min(digits.len()) {
        let digits = &digits[shift..];
        let whole = digits.len() - usize::from(digits.len() % width == 1);
        let plain = decode(&digits[..whole]).unwrap_or_default();
        let mut start = 0;
        for run in plain.split(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace()) {
            let is_long = run.len() >= DECODED_BYTES || run.len() == plain.len();
            if is_long && (is_code(&String::from_utf8_lossy(run)) || !sentences(run).is_empty()) {
                let first = start / bytes * width;
                let end = ((start + run.len()).div_ceil(bytes) * width).min(whole);
                found.push(places[shift + first]..places[shift + end - 1] + 1);
            }
            start += run.len() + 1;
        }
    }
    found
}

/// The runs of words, whether punctuation or capitals divide them.
fn sentences(text: &[u8]) -> Vec<Range<usize>> {
    let vowels = |word: &[u8]| word.iter().filter(|c| b"aeiouyAEIOUY".contains(c)).count();
    let words = words(text);
    let is_word = |word: &Range<usize>| {
        let word = &text[word.clone()];
        let is_cased =
            word[1..].iter().all(u8::is_ascii_lowercase) || word.iter().all(u8::is_ascii_uppercase);
        is_cased && vowels(word) * 7 >= word.len()
    };
    let runs = words.chunk_by(|left, right| {
        let between = &text[left.end..right.start];
        is_word(left) && is_word(right) && !between.iter().any(u8::is_ascii_digit)
    });
    let is_sentence = |run: &&[Range<usize>]| {
        let letters: usize = run.iter().map(Range::len).sum();
        let voiced: usize = run.iter().map(|word| vowels(&text[word.clone()])).sum();
        let is_long = match run.len() {
            SENTENCE_WORDS.. => letters >= SENTENCE_LETTERS && letters * 2 >= run.len() * 5,
            _ => letters >= RUN_ON_LETTERS,
        };
        // `A` encodes zeros, and a placeholder repeats one letter.
        let span = &text[run[0].start..run[run.len() - 1].end];
        let repeats = span.windows(4).any(|four| four == [four[0]; 4]);
        is_long && voiced * 3 >= letters && !repeats
    };
    let with_number = |run: &[Range<usize>]| {
        let end = run[run.len() - 1].end;
        let digits = text[end..].iter().take(4);
        run[0].start..end + digits.take_while(|byte| byte.is_ascii_digit()).count()
    };
    runs.filter(is_sentence).map(with_number).collect()
}

fn words(text: &[u8]) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    for (at, byte) in text.iter().enumerate() {
        let before = at.checked_sub(1).map(|before| text[before]);
        if !byte.is_ascii_alphabetic() || before == Some(b'\\') {
            continue;
        }
        let is_hump = byte.is_ascii_uppercase() && before.is_some_and(|c| c.is_ascii_lowercase());
        match words.last_mut() {
            Some(word) if word.end == at && !is_hump => word.end += 1,
            _ => words.push(at..at + 1),
        }
    }
    words
}
