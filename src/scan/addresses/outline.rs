//! Which lines of a file stand in a list of what to keep away from. It goes by layout alone, which
//! a list has in every language: a heading, a lead-in, or a key or variable with less indentation.

use crate::catalog::feeds::FEEDS;
use crate::package::{File, FileKind};

/// A label is short, and this bounds the work on a minified line.
const LABEL_BYTES: usize = 240;
/// How many labels above a line can still be about it.
const MAX_DEPTH: usize = 6;

pub struct Outline<'a> {
    lines: Vec<Line<'a>>,
    /// Its name says that all of it is such a list.
    is_list: bool,
}

struct Line<'a> {
    text: &'a str,
    indent: usize,
    /// The nearest line above with less indentation, or else the list's lead-in.
    parent: Option<usize>,
    heading: Option<usize>,
    /// Whether its own words are a denial, once that was asked.
    is_denial: Option<bool>,
}

impl<'a> Outline<'a> {
    pub fn of(file: &'a File) -> Self {
        let is_page = matches!(file.kind, FileKind::Markdown | FileKind::Text);
        let (mut lines, mut open) = (Vec::<Line>::new(), Vec::<usize>::new());
        let (mut heading, mut lead_in) = (None, None);
        for (index, whole) in file.text.split('\n').enumerate() {
            let text = whole.trim();
            let indent = whole.len() - whole.trim_start().len();
            let has_words = text.contains(char::is_alphanumeric) && !text.starts_with("```");
            if has_words {
                while open.pop_if(|last| lines[*last].indent >= indent).is_some() {}
            }
            let is_entry = is_entry(text);
            let parent = open.last().copied().or(lead_in.filter(|_| is_entry));
            if is_page && is_heading(text) {
                heading = Some(index);
            }
            if has_words {
                open.push(index);
                // A table's first row holds its headings.
                let opens_table =
                    text.starts_with('|') && !lines.last().is_some_and(|l| l.text.starts_with('|'));
                if !is_entry || opens_table {
                    lead_in = Some(index);
                }
            }
            lines.push(Line {
                text: &text[..text.floor_char_boundary(LABEL_BYTES)],
                indent,
                parent,
                heading,
                is_denial: None,
            });
        }
        Self {
            lines,
            is_list: FEEDS.is_denial(file.name()),
        }
    }

    /// Lines are counted from 1.
    pub fn denies(&mut self, line: usize) -> bool {
        let Some(own) = self.lines.get(line - 1) else {
            return false;
        };
        let above = std::iter::successors(Some(line - 1), |at| self.lines[*at].parent);
        let labels: Vec<_> = above.take(MAX_DEPTH).chain(own.heading).collect();
        self.is_list || labels.into_iter().any(|at| self.lines[at].is_denial())
    }
}

impl Line<'_> {
    /// An address such as `evil.example` says nothing of the list that it is in.
    fn is_denial(&mut self) -> bool {
        *self.is_denial.get_or_insert_with(|| {
            let words = self
                .text
                .split(|c: char| c.is_whitespace() || "\"'`(<".contains(c));
            let words: Vec<_> = words.filter(|word| !is_address(word)).collect();
            FEEDS.is_denial(&words.join(" "))
        })
    }
}

fn is_heading(text: &str) -> bool {
    text.starts_with('#') && text.trim_start_matches('#').starts_with(' ')
}

/// A list's item, a table's row, or an address by itself.
fn is_entry(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_number = first.ends_with(['.', ')']) && first.starts_with(|c: char| c.is_ascii_digit());
    matches!(first, "-" | "*" | "+") || is_number || text.starts_with('|') || is_address(first)
}

fn is_address(word: &str) -> bool {
    word.contains("://") || word.trim_end_matches(['.', ':']).contains('.')
}
