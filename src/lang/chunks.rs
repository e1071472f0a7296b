//! Cuts large code and text into pieces, which bounds the memory that parsing takes,
//! and words the gaps that the limits leave.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::form::{Expr, Kind};
use super::origin::{Gathered, Origin};
use crate::budget;
use crate::model::{
    MAX_CODE_LAYERS, MAX_PAGE_BYTES, MAX_STATEMENT_BYTES, MAX_SYNTAX_DEPTH, PAGE_OVERLAP_BYTES,
};

/// The start of `code`, up to the end of a line if there is one within `limit`.
pub fn first_lines(code: &str, limit: usize) -> &str {
    let window = &code[..code.floor_char_boundary(limit)];
    budget::read(window.len());
    if window.len() == code.len() {
        return code;
    }
    let mut ends = window.rmatch_indices('\n').map(|(at, _)| at + 1);
    // In a batch file, `^` joins two lines.
    let end = ends.find(|end| !window[..*end].ends_with("^\n"));
    &window[..end.unwrap_or(window.len())]
}

/// Lowers `source` window by window. `lower` takes all the rest, and returns how much it lowered.
pub fn of_code(
    source: &str,
    origin: &Origin,
    lower: impl Fn(&str, &Origin) -> (Expr, usize),
) -> Expr {
    let (mut parts, mut start) = (Vec::new(), 0);
    while start < source.len() && budget::has_room() {
        let (part, length) = lower(&source[start..], &origin.from(start));
        parts.push(part);
        start += length;
    }
    Kind::Block(parts).at(origin.span(0..source.len()))
}

/// The gap for a window that ends inside a statement.
pub fn cut_statement(origin: &Origin) -> Expr {
    let reason = format!(
        "it has more than {} MiB of code with no break between statements, which is read in parts",
        MAX_STATEMENT_BYTES >> 20
    );
    Kind::Gap(reason).at(origin.span(0..0))
}

/// Pieces of text that overlap, so that no sentence is seen only in halves.
pub fn of_text(text: &str) -> impl Iterator<Item = Gathered> {
    of_markdown(text).map(|(page, _)| page)
}

/// The same, each with whether it starts inside a code block, which it then opens again.
pub fn of_markdown(text: &str) -> impl Iterator<Item = (Gathered, bool)> {
    let (mut start, mut fence) = (0, String::new());
    std::iter::from_fn(move || {
        let rest = Some(&text[start..]).filter(|rest| !rest.is_empty() && budget::has_room())?;
        let length = match rest.len() > MAX_PAGE_BYTES {
            true => boundary_before(rest, MAX_PAGE_BYTES),
            false => rest.len(),
        };
        let mut page = Gathered::default();
        page.push(&fence, start.saturating_sub(fence.len()));
        page.push(&rest[..length], start);
        let is_inside_code = !fence.is_empty();
        if length == rest.len() {
            start = text.len();
        } else {
            let (next, open_fence) = resumption(&page.text);
            (start, fence) = (start + next - fence.len(), open_fence);
        }
        Some((page, is_inside_code))
    })
}

/// The start of a line, or else of a word, at `limit` or a little before it.
fn boundary_before(text: &str, limit: usize) -> usize {
    let end = text.floor_char_boundary(limit);
    let from = text.floor_char_boundary(end.saturating_sub(PAGE_OVERLAP_BYTES));
    let near = &text[from..end];
    let blank = near.rfind('\n').or_else(|| near.rfind(' '));
    blank.map_or(end, |at| from + at + 1)
}

/// Where in `page` the next one starts, and the opening line of the code block that this is in.
fn resumption(page: &str) -> (usize, String) {
    let latest = boundary_before(page, page.len() - PAGE_OVERLAP_BYTES);
    let (mut depth, mut block, mut fence) = (0, 0, "");
    let events = Parser::new(page).into_offset_iter();
    for (event, range) in events.take_while(|(_, range)| range.start <= latest) {
        match event {
            Event::Start(tag) => {
                if depth == 0 {
                    block = range.start;
                }
                if matches!(tag, Tag::CodeBlock(CodeBlockKind::Fenced(_))) && range.end > latest {
                    fence = page[range].lines().next().unwrap_or_default();
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    match fence {
        _ if block > page.len() / 2 => (block, String::new()),
        "" => (latest, String::new()),
        _ => {
            let opening = &fence[..fence.floor_char_boundary(PAGE_OVERLAP_BYTES)];
            (latest, format!("{opening}\n"))
        }
    }
}

pub fn too_deep() -> Kind {
    Kind::Gap(format!(
        "the code nests more than {MAX_SYNTAX_DEPTH} levels deep"
    ))
}

pub fn past_last_layer(origin: &Origin) -> Option<Expr> {
    let reason = || format!("code or text lies inside more than {MAX_CODE_LAYERS} layers");
    (origin.layer > MAX_CODE_LAYERS).then(|| Kind::Gap(reason()).at(origin.span(0..0)))
}
