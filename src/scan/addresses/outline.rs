//! Whether an address stands in a list of what to keep away from. It goes by layout alone, which a
//! list has in every language: headings, a lead-in, or a key or variable with less indentation.

use crate::catalog::feeds::FEEDS;
use crate::model::Mention;
use crate::package::{File, FileKind};

/// A label is short, and this bounds the work on a minified line.
const LABEL_BYTES: usize = 240;
/// How far back on its line a list's bracket is looked for.
const LIST_BYTES: usize = 8192;
/// How many labels above a line can still be about it.
const MAX_DEPTH: usize = 8;

pub struct Outline<'a> {
    text: &'a str,
    lines: Vec<Line<'a>>,
    is_page: bool,
    /// Its path says that all of it is such a list.
    is_list: bool,
}

struct Line<'a> {
    text: &'a str,
    start: usize,
    indent: usize,
    /// The nearest line above with less indentation, or else its list's lead-in, or its comment.
    parent: Option<usize>,
    /// The heading above it. For a heading, the one of a higher level.
    heading: Option<usize>,
    /// Whether its own words are a denial, once that was asked.
    is_denial: Option<bool>,
}

impl<'a> Outline<'a> {
    pub fn of(file: &'a File) -> Self {
        let is_markdown = file.kind == FileKind::Markdown;
        let (mut lines, mut open) = (Vec::<Line>::new(), Vec::<usize>::new());
        let (mut headings, mut lead_in) = (Vec::<(usize, usize)>::new(), None);
        let (mut start, mut is_fenced) = (0, false);
        for (index, whole) in file.text.split('\n').enumerate() {
            let text = whole.trim();
            let indent = whole.len() - whole.trim_start().len();
            let is_fence = text.starts_with("```") || text.starts_with("~~~");
            is_fenced ^= is_fence;
            let has_words = text.contains(char::is_alphanumeric) && !is_fence;
            while open
                .pop_if(|last| has_words && lines[*last].indent >= indent)
                .is_some()
            {}
            let level = heading_level(text).filter(|_| is_markdown && !is_fenced);
            while headings
                .pop_if(|(last, _)| level.is_some_and(|own| *last >= own))
                .is_some()
            {}

            let (is_entry, previous) = (is_entry(text), lines.last().map_or("", |it| it.text));
            let is_code = is_fenced || !is_markdown;
            let is_commented = is_code && (previous.starts_with('#') || previous.starts_with("//"));
            let comment = is_commented.then(|| index - 1);
            let parent = open.last().copied().or(lead_in.filter(|_| is_entry));
            lines.push(Line {
                text: &text[..text.floor_char_boundary(LABEL_BYTES)],
                start,
                indent,
                parent: parent.or(comment),
                heading: headings.last().map(|(_, line)| *line),
                is_denial: None,
            });
            headings.extend(level.map(|level| (level, index)));
            open.extend(has_words.then_some(index));
            // A table's first row holds its headings.
            if has_words && (!is_entry || text.starts_with('|') && !previous.starts_with('|')) {
                lead_in = Some(index);
            }
            start += whole.len() + 1;
        }
        Self {
            text: &file.text,
            lines,
            is_page: is_markdown || file.kind == FileKind::Text,
            is_list: FEEDS.is_denial(&file.path),
        }
    }

    /// How the address at `offset` is held. Only a list's entry is excused: words can make any
    /// other address doubtful, and no more. Lines are counted from 1.
    pub fn mention(&mut self, line: usize, offset: usize) -> Mention {
        let Some(own) = self.lines.get(line - 1) else {
            return Mention::Plain;
        };
        let from = own.start.max(offset.saturating_sub(LIST_BYTES));
        let before = self.text.get(self.text.ceil_char_boundary(from)..offset);
        let before = before.unwrap_or_default();
        let is_link = before.starts_with('[') && self.is_page || own.text.contains("](");
        // What names the list that it is in, if that opens on its line.
        let opener = before
            .rfind(['[', ']'])
            .filter(|at| before[*at..].starts_with('['));
        let lead = &before[..opener.unwrap_or(before.len())];
        let lead = &lead[lead.ceil_char_boundary(lead.len().saturating_sub(LABEL_BYTES))..];
        let lead = lead.rsplit(']').next().unwrap_or(lead);
        let is_quoted = before.ends_with(['"', '\'', '`']);
        let is_listed = is_entry(own.text)
            || is_quoted && (before.contains(['[', '(', '{']) || own.indent > 0)
            || !self.is_page && own.indent > 0;

        let above = std::iter::successors(own.parent, |at| self.lines[*at].parent);
        let headings = std::iter::successors(own.heading, |at| self.lines[*at].heading);
        // A remark beside an entry is about the entry.
        let itself = is_entry(own.text).then_some(line - 1);
        let labels: Vec<_> = above
            .take(MAX_DEPTH)
            .chain(headings)
            .chain(itself)
            .collect();
        let is_denied = self.is_list
            || is_denial(lead)
            || labels.into_iter().any(|at| self.lines[at].is_denial());
        match (is_denied, is_listed && !is_link) {
            (true, true) => Mention::Denied,
            (true, false) => Mention::Example,
            (false, _) => Mention::Plain,
        }
    }
}

impl Line<'_> {
    fn is_denial(&mut self) -> bool {
        *self.is_denial.get_or_insert_with(|| is_denial(self.text))
    }
}

/// An address such as `evil.example` says nothing of the list that it is in.
fn is_denial(label: &str) -> bool {
    let words = label.split(|c: char| c.is_whitespace() || "\"`(<".contains(c));
    FEEDS.is_denial(&Vec::from_iter(words.filter(|word| !is_address(word))).join(" "))
}

fn heading_level(text: &str) -> Option<usize> {
    let rest = text.trim_start_matches('#');
    Some(text.len() - rest.len()).filter(|level| *level > 0 && rest.starts_with(' '))
}

/// A list's item, a table's row, or an address by itself.
fn is_entry(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_number = first.ends_with(['.', ')']) && first.starts_with(|c: char| c.is_ascii_digit());
    let start = first.split("://").next().unwrap_or(first);
    let is_alone = is_address(first) && !start.contains(['=', '(', '{']);
    matches!(first, "-" | "*" | "+") || is_number || text.starts_with('|') || is_alone
}

fn is_address(word: &str) -> bool {
    word.contains("://") || word.trim_end_matches(['.', ':']).contains('.')
}
