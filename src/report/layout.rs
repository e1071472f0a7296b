//! Wording and line-fitting that several formats share.

use std::borrow::Cow;
use std::io::{self, Write};

use super::escape::visible;

/// The width that prose is wrapped to. It ignores the terminal, so that output repeats.
pub const WIDTH: usize = 100;

/// `1 note`, `2 notes`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// A file's path, or `archive!member`. Not yet escaped.
pub fn file_name<'a>(file: &'a str, member: Option<&str>) -> Cow<'a, str> {
    match member {
        Some(member) => format!("{file}!{member}").into(),
        None => file.into(),
    }
}

/// At most `limit` characters of `text`, with `...` where it was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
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

/// A rule's prose on one line, without the line breaks of its file.
pub fn unfold(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Escapes and wraps `text`, starting on a line that already holds `indent` columns.
pub fn write_wrapped(out: &mut dyn Write, indent: usize, text: &str) -> io::Result<()> {
    let mut column = indent;
    for word in visible(text).split(' ').filter(|word| !word.is_empty()) {
        let width = word.chars().count();
        if column == indent {
            write!(out, "{word}")?;
        } else if column + 1 + width <= WIDTH {
            write!(out, " {word}")?;
            column += 1;
        } else {
            // The word now starts a line, where `::` would be a command.
            write!(out, "\n{:indent$}{}", "", visible(word))?;
            column = indent;
        }
        column += width;
    }
    writeln!(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::written;

    #[test]
    fn wrapping_never_starts_a_line_with_a_command() {
        let long_word = "x".repeat(WIDTH - 4);
        let text = format!("{long_word} ::error::forged");
        assert_eq!(
            written(|out| write_wrapped(out, 2, &text)),
            format!("{long_word}\n  \\u{{3a}}:error::forged\n")
        );
    }

    #[test]
    fn cuts_are_marked() {
        assert_eq!(clip("日本語", 2), "日本...");
        assert_eq!(clip("日本語", 3), "日本語");
        let items = ["a", "b", "c"].map(String::from);
        assert_eq!(shortlist(&items, 1), "a and 2 more");
        assert_eq!(shortlist(&items, 2), "a, b, c");
        assert_eq!(shortlist(&items, usize::MAX), "a, b, c");
    }
}
