//! Lists of names and patterns, as the catalogue's tables write them.

/// A list written as one string, split at white space. Long tables stay readable that way.
#[derive(Debug, Default, Clone, serde::Deserialize)]
#[serde(from = "String")]
pub struct Names {
    list: Vec<String>,
    /// A bit for each name. Nearly every search fails, and most can fail on this alone.
    sieve: [u64; 8],
}

impl From<String> for Names {
    fn from(text: String) -> Self {
        let list: Vec<_> = text.split_whitespace().map(str::to_owned).collect();
        let mut sieve = [0; 8];
        for (limb, bit) in list.iter().map(|name| mesh(name)) {
            sieve[limb] |= bit;
        }
        Self { list, sieve }
    }
}

/// A name's place in the sieve, which is the same in any ASCII case.
#[inline]
fn mesh(name: &str) -> (usize, u64) {
    let bytes = name.as_bytes();
    let at = |index: usize| usize::from(bytes.get(index).map_or(0, |byte| byte | 0x20));
    let last = bytes.len().saturating_sub(1);
    let hash = (last % 512) * 131 + at(0) * 37 + at(last / 2) * 11 + at(last);
    (hash / 64 % 8, 1 << (hash % 64))
}

impl Names {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    #[inline]
    fn may_have(&self, name: &str) -> bool {
        let (limb, bit) = mesh(name);
        self.sieve[limb] & bit != 0
    }

    #[inline]
    pub fn has(&self, name: &str) -> bool {
        // The first byte tells most names of one length apart, with no call to compare them.
        let is_it = |known: &str| known.bytes().next() == name.bytes().next() && known == name;
        self.may_have(name) && self.iter().any(is_it)
    }

    pub fn has_any_case(&self, name: &str) -> bool {
        self.may_have(name) && self.iter().any(|known| known.eq_ignore_ascii_case(name))
    }

    /// Whether one of the names, read as a pattern with `*`, matches all of `text`.
    pub fn matches(&self, text: &str) -> bool {
        self.iter().any(|pattern| wildcard(pattern, text))
    }
}

/// Matches all of `text` against a pattern in which `*` stands for anything, in any ASCII case.
#[inline]
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let agree = |wanted: Option<&u8>, found: Option<&u8>| {
        wanted == Some(&b'*') || wanted.map(|byte| byte | 0x20) == found.map(|byte| byte | 0x20)
    };
    agree(pattern.first(), text.first())
        && agree(pattern.last(), text.last())
        && pieces_fit(pattern, text)
}

/// The first piece of the pattern starts the text, the last ends it, and the rest lie between in order.
fn pieces_fit(pattern: &[u8], text: &[u8]) -> bool {
    let mut pieces = pattern.split(|byte| *byte == b'*');
    let head = pieces.next().unwrap_or_default();
    let Some(tail) = pieces.next_back() else {
        return head.eq_ignore_ascii_case(text);
    };
    let Some(end) = text
        .len()
        .checked_sub(tail.len())
        .filter(|end| *end >= head.len())
    else {
        return false;
    };
    head.eq_ignore_ascii_case(&text[..head.len()])
        && tail.eq_ignore_ascii_case(&text[end..])
        && pieces.try_fold(&text[head.len()..end], after).is_some()
}

/// What follows the first `piece` in `text`.
fn after<'a>(text: &'a [u8], piece: &[u8]) -> Option<&'a [u8]> {
    let Some(first) = piece.first() else {
        return Some(text);
    };
    let is_piece =
        |window: &[u8]| window[0] | 0x20 == first | 0x20 && window.eq_ignore_ascii_case(piece);
    let at = text.windows(piece.len()).position(is_piece)?;
    Some(&text[at + piece.len()..])
}

/// Whether two long names differ by one letter added, dropped or changed, or by two swapped.
pub fn is_one_slip(left: &str, right: &str) -> bool {
    // One slip cannot touch both ends, which spares nearly every pair the full comparison.
    let (mut these, mut those) = (left.chars(), right.chars());
    (these.next() == those.next() || these.next_back() == those.next_back())
        && left.chars().count().abs_diff(right.chars().count()) <= 1
        && strsim::osa_distance(left, right) == 1
}

/// The lower-case words of a name or a text, split at punctuation and at camel-case humps.
pub fn name_parts(name: &str) -> Vec<String> {
    let mut parts = vec![String::new()];
    let mut after_lower = false;
    for c in name.chars() {
        if !c.is_alphanumeric() || (after_lower && c.is_uppercase()) {
            parts.push(String::new());
        }
        after_lower = c.is_lowercase();
        if let Some(part) = parts.last_mut().filter(|_| c.is_alphanumeric()) {
            part.extend(c.to_lowercase());
        }
    }
    parts.retain(|part| !part.is_empty());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_whole_texts() {
        for (pattern, text, expected) in [
            ("of=/dev/sd*", "of=/dev/SDA1", true),
            ("*a*b", "xaab", true),
            ("*a**b*", "AB", true),
            ("*", "", true),
            ("", "", true),
            ("a*b", "abc", false),
            ("ab*ba", "aba", false),
            ("*b*a*", "ab", false),
            ("[", "{", false),
            ("", "a", false),
        ] {
            assert_eq!(wildcard(pattern, text), expected, "{pattern} on {text}");
        }
    }

    #[test]
    fn names_are_found_in_their_own_case_or_in_any() {
        let names = Names::from("a Get-Item  café".to_owned());
        assert!(names.iter().all(|name| names.has(name)));
        assert!(names.has_any_case("GET-ITEM") && !names.has("GET-ITEM"));
        assert!(!names.has_any_case("Got-Item") && !names.has(""));
    }

    #[test]
    fn names_split_at_punctuation_and_humps() {
        assert_eq!(name_parts("myApi_KEY-2"), ["my", "api", "key", "2"]);
    }
}
