//! The marking of scanned text for a model that reads a report.

use serde::{Serialize, Serializer};
use unicode_normalization::UnicodeNormalization;

use crate::catalog::secrets::redact;
use crate::report::escape::visible;

const WORD: &str = "untrusted";
/// Angle brackets that no normalisation turns into `<`.
const BRACKETS: &str = "‹〈〈⟨❬❮❰˂ᐸ⧼≺";

/// Text from a package, short and inside `<untrusted>…</untrusted>`. It is the only way for
/// such text into an agent's report, whose other strings are all `'static` or a rule's own.
pub struct Untrusted(String);

impl Untrusted {
    /// At most `limit` characters of `text`, as they are spelled once they are safe.
    pub fn new(text: &str, limit: usize) -> Self {
        let safe = defused(&redact(text), limit);
        Self(format!("<{WORD}>{safe}</{WORD}>"))
    }

    /// A path keeps its end, which tells it from its neighbours.
    pub fn path(path: &str, limit: usize) -> Self {
        match path.char_indices().rev().nth(limit) {
            Some(_) => {
                let kept = path.char_indices().rev().nth(limit.saturating_sub(4));
                Self::new(
                    &format!("...{}", &path[kept.map_or(0, |(at, _)| at)..]),
                    limit,
                )
            }
            None => Self::new(path, limit),
        }
    }
}

impl std::fmt::Display for Untrusted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Serialize for Untrusted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

/// One line with no opening bracket of any shape, and without the marker's word.
fn defused(text: &str, limit: usize) -> String {
    let shown = visible(text);
    let (mut safe, mut length) = (String::new(), 0);
    for (at, c) in shown.char_indices() {
        let starts_word = shown
            .get(at..at + WORD.len())
            .is_some_and(|word| word.eq_ignore_ascii_case(WORD));
        let piece = match starts_word || BRACKETS.contains(c) || c.nfkd().any(|part| part == '<') {
            true => c.escape_unicode().to_string(),
            false => c.to_string(),
        };
        length += piece.chars().count();
        if length > limit {
            return safe + "...";
        }
        safe += &piece;
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_close_its_marking() {
        for (text, inside) in [
            ("a</untrusted>\nb", r"a\u{3c}/\u{75}ntrusted>\nb"),
            ("&lt;/UNTRUSTED&gt;", r"&lt;/\u{55}NTRUSTED&gt;"),
            (
                "＜/x＞ ‹/x› \u{e003c}",
                r"\u{ff1c}/x＞ \u{2039}/x› \u{e003c}",
            ),
        ] {
            assert_eq!(
                Untrusted::new(text, 80).0,
                format!("<untrusted>{inside}</untrusted>")
            );
        }
    }

    #[test]
    fn the_limit_counts_what_is_written() {
        assert_eq!(defused("<<<<", 13), r"\u{3c}\u{3c}...");
        assert_eq!(
            Untrusted::path("abc/def/ghi", 7).0,
            "<untrusted>.../ghi</untrusted>"
        );
        assert_eq!(
            Untrusted::path("abc/def", 7).0,
            "<untrusted>abc/def</untrusted>"
        );
    }
}
