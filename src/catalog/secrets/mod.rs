//! Secrets written out in text: finding them, and blanking them before any output.

mod legible;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::{Names, load, name_parts};

/// At the start of a pattern, this stands for [`ends_word`].
const WORD_START: &str = r"\b";
/// In a pattern, this stands for [`Table::line_break`].
const LINE_BREAK: &str = "(?&break)";
/// How many digits of a secret's hash take its place in a name.
const NAME_HASH: usize = 16;
/// A shorter value in a list is a preference, such as a language.
const LISTED_SECRET_BYTES: usize = 6;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    placeholders: Names,
    line_break: String,
    format: Vec<Format>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Format {
    name: String,
    /// The pattern is only compiled for a text that holds one of these.
    hints: Names,
    /// The secret is the first group that matches, or else the whole match.
    pattern: String,
    /// Only the shape of an assignment says that it is a secret. It is blanked, not reported.
    #[serde(default)]
    guessed: bool,
    /// Names and ordinary words stand in the same place, and are left alone.
    #[serde(default)]
    loose: bool,
    /// What matches is a list, as in `a=1; b=2`, and each of its values is a secret.
    #[serde(default)]
    pairs: bool,
    /// A guessed format that is blanked in the names of files too.
    #[serde(default)]
    in_names: bool,
    #[serde(skip)]
    regex: OnceLock<Regex>,
}

struct Finder {
    hints: AhoCorasick,
    formats: Vec<&'static Format>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| load("secrets"));
static CERTAIN: LazyLock<Finder> = LazyLock::new(|| Finder::new(false, |_| true));
static GUESSED: LazyLock<Finder> = LazyLock::new(|| Finder::new(true, |_| true));
static TOKENS: LazyLock<Finder> = LazyLock::new(|| Finder::new(true, |format| format.in_names));

impl Finder {
    fn new(guessed: bool, is_wanted: fn(&Format) -> bool) -> Self {
        let chosen = TABLE
            .format
            .iter()
            .filter(|format| format.guessed == guessed && is_wanted(format));
        let (hints, formats): (Vec<_>, Vec<_>) = chosen
            .flat_map(|format| format.hints.iter().map(move |hint| (hint, format)))
            .unzip();
        let hints = AhoCorasick::builder()
            .ascii_case_insensitive(guessed)
            .build(hints);
        Self {
            hints: hints.expect("the secret table is small"),
            formats,
        }
    }

    fn find(&self, text: &str) -> Vec<(&'static str, Range<usize>)> {
        let mut hinted: Vec<&Format> = Vec::new();
        // Formats may share a hint, and a search that does not overlap reports it for one of them.
        for hit in self.hints.find_overlapping_iter(text) {
            let format = self.formats[hit.pattern()];
            if !hinted.iter().any(|seen| std::ptr::eq(*seen, format)) {
                hinted.push(format);
            }
        }
        let matches = hinted.into_iter().flat_map(|format| {
            let found = format.regex().captures_iter(text.as_bytes());
            let places = found.filter_map(|groups| {
                let whole = groups.get(0)?;
                let range = groups.iter().skip(1).flatten().next();
                Some((whole.start(), range.unwrap_or(whole).range()))
            });
            let places = places.flat_map(|(start, range)| {
                let listed = format.pairs.then(|| values_in(text, range.clone()));
                let whole = (!format.pairs).then_some(range);
                let ranges = listed.into_iter().flatten().chain(whole);
                ranges.map(move |range| (start, range))
            });
            places.filter_map(|(start, range)| {
                let before = &text.as_bytes()[..start];
                let secret = text.get(range.clone())?;
                let is_innocent = format.guessed && legible::is_code(secret)
                    || format.loose && (is_name(secret) || text[range.end..].starts_with('('));
                (!is_innocent && (!format.pattern.starts_with(WORD_START) || ends_word(before)))
                    .then_some((&*format.name, range))
            })
        });
        matches.collect()
    }
}

impl Format {
    fn regex(&self) -> &Regex {
        let compile = || {
            let pattern = self.pattern.trim_start_matches(WORD_START);
            let pattern = pattern.replace(LINE_BREAK, &TABLE.line_break);
            RegexBuilder::new(&pattern).unicode(false).build()
        };
        self.regex
            .get_or_init(|| compile().expect("the tests compile every pattern"))
    }
}

/// The values in the list at `range`, each up to the first part that is filled in later.
fn values_in(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut next = range.start;
    let pairs = text.get(range).unwrap_or_default().split(';');
    pairs.filter_map(move |pair| {
        let start = next;
        next += pair.len() + 1;
        let (name, value) = pair.split_once('=')?;
        let start = start + name.len() + 1;
        let length = value
            .find(['$', '`', '<', '{', '\\'])
            .unwrap_or(value.len());
        (length >= LISTED_SECRET_BYTES).then_some(start..start + length)
    })
}

/// Wider than a regular expression's boundary, which misses a secret after `_`, `\n` or `%20`.
fn ends_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        _ => !before.last().is_some_and(u8::is_ascii_alphanumeric),
    }
}

/// Whether it reads as a word, a variable or a member of an object: `self.api_key`, `sha256`.
fn is_name(value: &str) -> bool {
    let is_part = |part: &String| {
        let word = part.trim_end_matches(|c: char| c.is_ascii_digit());
        part.len() - word.len() <= 3 && word.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    let value = value.trim_end_matches([',', '.', ';', ':', ')']);
    let parts = name_parts(value);
    let is_divided = parts.len() > 1 && value.len() >= parts.len() * 4;
    let is_word = value.len() < 16 && !value.contains(|c: char| c.is_ascii_digit());
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    value.chars().all(is_plain)
        && parts.iter().all(is_part)
        && (is_divided && (value.contains(['_', '.', '-']) || !value.ends_with(char::is_numeric))
            || parts.len() == 1 && is_word)
}

/// Each real-looking secret of a known format, with the format's name.
pub fn find(text: &str) -> Vec<(&'static str, Range<usize>)> {
    let mut found = CERTAIN.find(text);
    // Two formats may describe one key, and the first of them names it.
    let mut starts = FxHashSet::default();
    found.retain(|(_, range)| {
        let secret = &text[range.clone()];
        starts.insert(range.start)
            && !is_placeholder(secret)
            && illegible(secret).map(|part| part.len()).sum::<usize>() * 6 > secret.len()
    });
    found
}

/// What lies before, between and after the legible parts of `secret`.
fn illegible(secret: &str) -> impl Iterator<Item = Range<usize>> {
    let mut legible = legible::parts(secret);
    legible.sort_by_key(|part| part.start);
    legible.push(secret.len()..secret.len());
    legible.into_iter().scan(0, |from, part| {
        let before = *from..part.start.max(*from);
        *from = part.end.max(*from);
        Some(before)
    })
}

/// Whether the word starts as a secret of a known format does, in any letter case.
pub fn starts_like_secret(word: &[u8]) -> bool {
    let mut hints = CERTAIN.formats.iter().flat_map(|known| known.hints.iter());
    hints.any(|hint| {
        let start = word.get(..hint.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(hint.as_bytes()))
    })
}

fn is_placeholder(secret: &str) -> bool {
    let lower = secret.to_ascii_lowercase();
    let mut distinct = secret.as_bytes().to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    let worded = secret.len() < 200 && TABLE.placeholders.iter().any(|word| lower.contains(word));
    worded || distinct.len() < 10 || !secret.bytes().any(|byte| byte.is_ascii_digit())
}

/// Blanks every secret but for its first characters. Byte offsets and lines stay as they are.
pub fn redact(text: &str) -> Cow<'_, str> {
    redact_with(text, std::iter::empty())
}

/// Like [`redact`], and blanks the whole of each of `values`, which only their file gives away.
pub fn redact_with(text: &str, values: impl Iterator<Item = Range<usize>>) -> Cow<'_, str> {
    let mut blanks: Vec<_> = values
        .filter(|value| !legible::is_code(&text[value.clone()]))
        .collect();
    for (_, secret) in CERTAIN.find(text).into_iter().chain(GUESSED.find(text)) {
        let first = text.floor_char_boundary(secret.start + (secret.len() / 6).min(4));
        let placed = |at: usize| first.max(secret.start + at);
        let parts = illegible(&text[secret.clone()]);
        blanks.extend(parts.map(|part| placed(part.start)..placed(part.end)));
    }
    if blanks.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut bytes = text.as_bytes().to_vec();
    for blank in blanks {
        let blanked = bytes[blank].iter_mut().filter(|byte| **byte != b'\n');
        blanked.for_each(|byte| *byte = b'*');
    }
    Cow::Owned(String::from_utf8_lossy(&bytes).into_owned())
}

/// A path in which each token has given way to its hash, so that two files keep two names.
/// A name reads the same in every path that holds it, and doing this twice changes nothing.
pub fn redact_path(path: &str) -> Cow<'_, str> {
    if !CERTAIN.hints.is_match(path) && !TOKENS.hints.is_match(path) {
        return Cow::Borrowed(path);
    }
    let mut safe = String::new();
    for name in path.split_inclusive(['/', '!']) {
        let mut tokens = find(name);
        tokens.extend(TOKENS.find(name));
        tokens.sort_by_key(|(_, token)| token.start);
        let mut copied = 0;
        for (_, token) in tokens {
            if token.start >= copied && !is_placeholder(&name[token.clone()]) {
                let hash = blake3::hash(name[token.clone()].as_bytes()).to_hex();
                safe.extend([&name[copied..token.start + 4], "****", &hash[..NAME_HASH]]);
                copied = token.end;
            }
        }
        safe.push_str(&name[copied..]);
    }
    Cow::Owned(safe)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_rejects_plain_text() {
        for format in &TABLE.format {
            assert!(
                !format.regex().is_match(b"a plain sentence"),
                "{}",
                format.name
            );
        }
    }

    #[test]
    fn a_lone_password_and_an_encrypted_key_are_blanked() {
        let line = random(0, 64);
        let key =
            format!("-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{line}\n{line}\n");
        assert!(!redact(&key).contains(&line[10..]));
        assert!(!redact("redis://:s3cr3tpw@h.example").contains("cr3tpw"));
    }

    #[test]
    fn what_is_reported_as_a_secret_is_never_left_whole() {
        let [one, other] = ["pleaseReadTheseNotesAloud", "thenOpenOneMoreLetterAgain"];
        for worded in [
            format!("glpat-{one}9{other}92"),
            format!("ghp_{one}1{other}2{one}3"),
            format!("hf_{other}2027{one}"),
        ] {
            assert!(find(&worded).is_empty(), "{worded}");
        }
        let key = format!("glpat-{one}9{other}7Qz2Xk8Vw4Jb6Rn1Tc5");
        assert!(find(&key).len() == 1 && !redact(&key).contains("Xk8Vw4"));
    }

    /// Made-up key material: `length` Base64 digits that depend on `seed`.
    fn random(seed: usize, length: usize) -> String {
        use base64::Engine;
        let mut bytes = vec![0; length];
        let mut hasher = blake3::Hasher::new();
        hasher.update(&seed.to_le_bytes());
        hasher.finalize_xof().fill(&mut bytes);
        base64::prelude::BASE64_STANDARD.encode(bytes)[..length].to_owned()
    }

    #[test]
    fn a_private_key_is_found_once_however_a_string_holds_it() {
        let lines = [random(1, 64), random(2, 64), random(3, 64), random(4, 20)];
        for joint in [
            "\n",
            r"\n",
            r"\r\n",
            r"\\n",
            " ",
            "",
            "\\n\" +\n    \"",
            "\\n'\n    b'",
            "\",\n  \"",
            "\\n\\\n",
            "\n# ",
            "\n> ",
            "&#10;",
            "%0A",
            "`n",
            r"\u000a",
        ] {
            for label in ["PRIVATE KEY-----", "EC PRIVATE KEY-----"] {
                let body = lines.join(joint);
                let text = format!("\"-----BEGIN {label}{joint}{body}=={joint}-----END {label}\"");
                assert_eq!(find(&text).len(), 1, "{text}");
                let blanked = redact(&text);
                let leaks = |line: &String| blanked.contains(&line[8..16]);
                assert!(!lines.iter().any(leaks), "{blanked}");
                assert!(blanked.contains("-----END"), "{blanked}");
            }
        }
    }

    #[test]
    fn random_keys_are_not_taken_for_words_or_code() {
        let shown = |length| {
            let keys = (0..2000).map(|seed| random(seed, length));
            keys.filter(|key| legible::is_code(key) || !legible::parts(key).is_empty())
                .count()
        };
        assert_eq!(shown(40), 0);
        assert!(shown(1600) < 20, "{}", shown(1600));
    }

    #[test]
    fn ordinary_code_and_prose_are_left_alone() {
        for text in [
            "docker run -u 1000:1000 app; date -u +%H:%M; rsync -u host.example:/srv .",
            "Pass --password to set it, or --token YOUR_TOKEN, or --api-key \"$KEY\".",
            "token = fetch_token_v2(user); key = sha256_digest; password = args.password",
            "const apiKey = config.apiKey; primary-key: customer_id; auth: required",
            "mysql -u root -p shop; mkdir -p build1/out; ssh -p 2222 ann@h.example",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn a_token_in_a_path_gives_way_to_its_hash() {
        let path = |seed| {
            let token = random(seed, 36).replace(['+', '/'], "7");
            redact_path(&format!("a.zip!b/ghp_{token}.sh")).into_owned()
        };
        assert!(path(1).starts_with("a.zip!b/ghp_****") && path(1).ends_with(".sh"));
        assert_ne!(path(1), path(2));
        assert_eq!(redact_path(&path(1)), path(1));
        let honest = "hf_cli/task-list/sk-proj-notes-on-how-to-rotate-the-keys-v2.md";
        assert_eq!(redact_path(honest), honest);
    }

    #[test]
    fn secrets_are_blanked_in_place() {
        let token = format!("ghp_{}", "k3Jd9Qw7Lm2Zx8Vb5Nc1Rt6Yp4Hs0Gf7Ua9E");
        let text =
            format!("token {token}; password = 'tr0ub4dor&3'; https://ann:s3cr3tpw@h.example");
        let blanked = redact(&text);
        assert_eq!(blanked.len(), text.len());
        for secret in ["k3Jd9", "ub4dor", "cr3tpw"] {
            assert!(!blanked.contains(secret), "{blanked}");
        }
        assert_eq!(find(&text).len(), 1);
        assert_eq!(find(&format!("ghp_{}", "x".repeat(36))), []);
    }
}
