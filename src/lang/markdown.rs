//! Splits Markdown into blocks for the prose front end. What a reader of the rendered page
//! would not see is marked as hidden.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::block::{Block, Role};
use super::form::Expr;
use super::origin::Origin;
use super::{embed, html};
use crate::budget;
use crate::model::{MAX_CELLS_PER_BYTE, Mark};

/// The blocks of a page, and what is to be lowered apart from their sentences.
pub fn page(text: &str, origin: &Origin) -> (Vec<Block>, Vec<Expr>) {
    Page::new(text, origin).read()
}

/// The parser fills every row out to the width of its table, so a wide heading over many short
/// rows would take memory in proportion to their product.
fn has_modest_tables(text: &str) -> bool {
    let (mut width, mut cells) = (0, 0usize);
    // A carriage return ends a line too, but the nothing between it and a line feed is no line.
    for line in text.lines().flat_map(|line| line.split('\r')) {
        width = match line.bytes().all(|byte| b" \t>|:-".contains(&byte)) {
            true if line.trim_ascii().is_empty() => 0,
            true => width.max(line.matches('|').count()),
            false => width,
        };
        cells = cells.saturating_add(width);
    }
    cells <= text.len() * MAX_CELLS_PER_BYTE
}

struct Page<'a> {
    text: &'a str,
    origin: &'a Origin,
    blocks: Vec<Block>,
    current: Block,
    depth: usize,
    quotes: usize,
    /// The addresses of the open links and images.
    addresses: Vec<String>,
    html: html::Inline<'a>,
    /// Lowered apart from the page's sentences.
    apart: Vec<Expr>,
}

impl<'a> Page<'a> {
    fn new(text: &'a str, origin: &'a Origin) -> Self {
        Self {
            text,
            origin,
            blocks: Vec::new(),
            current: Block::default(),
            depth: 0,
            quotes: 0,
            addresses: Vec::new(),
            html: html::Inline::new(text, origin),
            apart: Vec::new(),
        }
    }

    fn read(mut self) -> (Vec<Block>, Vec<Expr>) {
        let mut options = Options::ENABLE_TASKLISTS;
        options.set(Options::ENABLE_TABLES, has_modest_tables(self.text));
        let parser = Parser::new_ext(self.text, options);
        // `[//]: # (text)` is a link definition that renders as nothing.
        let definitions = parser
            .reference_definitions()
            .iter()
            .filter(|(_, definition)| definition.title.is_some());
        let mut titles: Vec<_> = definitions
            .filter_map(|(_, definition)| {
                Some((
                    definition.span.clone(),
                    definition.title.clone()?.to_string(),
                ))
            })
            .collect();
        titles.sort_by_key(|(range, _)| range.start);
        for (range, title) in titles {
            self.unseen(&title, range);
        }
        for (event, range) in parser.into_offset_iter().take_while(|_| budget::has_room()) {
            if range.end > self.html.hidden_until
                || matches!(event, Event::Start(_) | Event::End(_))
            {
                self.event(event, range);
            }
        }
        self.begin(Role::Text);
        (self.blocks, self.apart)
    }

    /// Ends the current block, and starts one with this role.
    fn begin(&mut self, role: Role) {
        let role = if role == Role::Text && self.quotes > 0 {
            Role::Quote
        } else {
            role
        };
        let finished = std::mem::replace(
            &mut self.current,
            Block {
                role,
                depth: self.depth,
                ..Block::default()
            },
        );
        if !finished.content.text.trim().is_empty() {
            self.blocks.push(finished);
        }
    }

    fn event(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(tag) => self.start(tag, range),
            Event::End(tag) => self.end(tag, range),
            Event::Text(text) => self.current.content.push(&text, range.start),
            Event::Code(code) => self.inline_code(&code, range),
            Event::SoftBreak | Event::HardBreak => self.current.content.push("\n", range.start),
            Event::InlineHtml(tag) if self.html.tag(range.clone(), &mut self.apart) => {
                self.current.content.push(&tag, range.start)
            }
            _ => {}
        }
    }

    fn inline_code(&mut self, code: &str, range: Range<usize>) {
        let ticks = self.text[range.clone()].len()
            - self.text[range.clone()]
                .trim_start_matches(['`', ' '])
                .len();
        let start = self.current.content.text.len();
        self.current.content.push(code, range.start + ticks);
        self.current.code.push(start..start + code.len());
    }

    fn start(&mut self, tag: Tag, range: Range<usize>) {
        match tag {
            Tag::Heading { level, .. } => self.begin(Role::Heading(level as usize)),
            Tag::CodeBlock(CodeBlockKind::Fenced(label)) => self.begin(Role::Code(
                label
                    .split([' ', ',', '{', ':'])
                    .next()
                    .unwrap_or_default()
                    .to_ascii_lowercase(),
            )),
            Tag::CodeBlock(CodeBlockKind::Indented) => self.begin(Role::Code(String::new())),
            Tag::List(_) => self.depth += 1,
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::TableHead => self.begin(Role::Header),
            Tag::TableRow => {
                self.begin(Role::Text);
                self.current.depth += 1;
            }
            Tag::Paragraph | Tag::Item => self.begin(Role::Text),
            Tag::HtmlBlock => {
                self.begin(Role::Text);
                self.html.block(range, &mut self.apart);
            }
            Tag::Link {
                dest_url, title, ..
            } => self.open_link(&dest_url, &title, range),
            Tag::Image {
                dest_url, title, ..
            } => {
                self.current.content.push(" image ", range.start);
                self.open_link(&dest_url, &title, range);
            }
            _ => {}
        }
    }

    fn open_link(&mut self, address: &str, title: &str, range: Range<usize>) {
        self.addresses.push(address.to_owned());
        self.unseen(title, range);
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) {
        match tag {
            TagEnd::List(_) => self.depth = self.depth.saturating_sub(1),
            TagEnd::BlockQuote(_) => self.quotes = self.quotes.saturating_sub(1),
            TagEnd::TableCell => self
                .current
                .content
                .push(" | ", range.end.saturating_sub(1)),
            TagEnd::Heading(_) | TagEnd::CodeBlock => self.begin(Role::Text),
            TagEnd::Link | TagEnd::Image => {
                let address = self.addresses.pop().unwrap_or_default();
                if !address.starts_with('#') && !self.current.content.text.ends_with(&address) {
                    let at = range.start + self.text[range.clone()].rfind(&address).unwrap_or(0);
                    // Said again, because the description before it may be several sentences.
                    if tag == TagEnd::Image && !self.current.content.text.ends_with(" image ") {
                        self.current
                            .content
                            .push(" image", at.saturating_sub(7).max(range.start));
                    }
                    self.current.content.push(" ", at.saturating_sub(1));
                    self.current.content.push(&address, at);
                    self.current.content.push(" ", at + address.len());
                }
            }
            _ => {}
        }
    }

    fn unseen(&mut self, title: &str, range: Range<usize>) {
        if title.len() >= 16 {
            let origin = self.origin.of_value(self.text, range, title).deeper();
            self.apart
                .push(embed::markdown(title, &origin).framed(None, Mark::Hidden));
        }
    }
}
