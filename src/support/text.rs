//! Counting, cutting and joining text for messages.

use std::borrow::Cow;

/// `1 note`, `2 notes`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// At most `limit` characters of `text`, with `...` where it was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// At most `limit` bytes of `text`, with `...` where it was cut.
pub fn shortened(text: &str, limit: usize) -> String {
    match text.floor_char_boundary(limit) {
        end if end < text.len() => format!("{}...", &text[..end]),
        _ => text.to_owned(),
    }
}

/// The first `limit` items, and how many more there are.
pub fn shortlist(items: &[String], limit: usize) -> String {
    match items.split_at_checked(limit) {
        // A single extra item takes no more room than saying that it is there.
        Some((shown, rest)) if rest.len() > 1 => {
            format!("{} and {} more", shown.join(", "), rest.len())
        }
        _ => items.join(", "),
    }
}

/// `text` on one line, with each run of white space as one space.
pub fn unfold(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` as one word of a POSIX shell.
pub fn shell_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_are_marked() {
        assert_eq!(clip("日本語", 2), "日本...");
        assert_eq!(clip("日本語", 3), "日本語");
        assert_eq!(shortened("日本語", 4), "日...");
        let items = ["a", "b", "c"].map(String::from);
        assert_eq!(shortlist(&items, 1), "a and 2 more");
        assert_eq!(shortlist(&items, 2), "a, b, c");
        assert_eq!(shortlist(&items, usize::MAX), "a, b, c");
    }
}
