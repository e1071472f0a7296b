//! HTML's tokens with their places. Every byte belongs to one, where a browser would drop some.

use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Emitter, Span, State, Tokenizer};

use crate::budget;

pub enum Token {
    Start(Tag),
    End(String),
    /// With its character references resolved.
    Text(String),
    /// The place of its words.
    Comment(Range<usize>),
    Doctype,
    /// The content of the script or style sheet that this tag opens.
    Raw(Tag),
}

#[derive(Default, Clone)]
pub struct Tag {
    pub name: String,
    pub attributes: Vec<Attribute>,
    pub is_self_closing: bool,
}

#[derive(Clone)]
pub struct Attribute {
    pub name: String,
    pub value: String,
    /// Where the value starts.
    pub at: usize,
}

impl Tag {
    /// Of two with one name, the first counts.
    pub fn get(&self, name: &str) -> Option<&str> {
        budget::read(self.attributes.len() / 8);
        let found = self.attributes.iter().find(|found| found.name == name)?;
        Some(&found.value)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Html,
    /// XHTML or SVG, where `<a/>` is a whole element and CDATA is text.
    Xml,
    /// The tags in Markdown, where `<style>` may be a placeholder that opens nothing.
    Markdown,
}

pub fn each(
    text: &str,
    mut range: Range<usize>,
    dialect: Dialect,
    mut visit: impl FnMut(Token, Range<usize>),
) {
    budget::read(range.len() / 8);
    while !range.is_empty() && budget::has_room() {
        range.start = until_raw(text, range.clone(), dialect, &mut visit);
    }
}

/// Visits the tokens up to the end of the first raw text, and returns where that is.
/// It is not generic, because each copy would hold a tokenizer of its own.
fn until_raw(
    text: &str,
    range: Range<usize>,
    dialect: Dialect,
    visit: &mut dyn FnMut(Token, Range<usize>),
) -> usize {
    let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let place = |offset: usize| text.floor_char_boundary(range.end.min(range.start + offset));
    let mut open: Option<(Tag, usize)> = None;
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        let (start, end) = (place(span.start), place(span.end));
        let token = match (event, &mut open) {
            (CallbackEvent::OpenStartTag { name }, _) => {
                let name = string(name);
                open = Some((
                    Tag {
                        name,
                        ..Tag::default()
                    },
                    start,
                ));
                return None;
            }
            (CallbackEvent::AttributeName { name }, Some((tag, _))) if budget::has_room() => {
                let (name, value) = (string(name), String::new());
                budget::read(1);
                tag.attributes.push(Attribute {
                    name,
                    value,
                    at: end,
                });
                // Only a tag that is made to be large is worth counting.
                budget::hold(usize::from(tag.attributes.len() > 64) * 2 * size_of::<Attribute>());
                return None;
            }
            (CallbackEvent::AttributeValue { value }, Some((tag, _))) => {
                let attribute = tag.attributes.last_mut()?;
                (attribute.value, attribute.at) = (string(value), start);
                return None;
            }
            (CallbackEvent::CloseStartTag { self_closing }, open) => {
                let (mut tag, start) = open.take()?;
                tag.is_self_closing = self_closing;
                return Some((Token::Start(tag), start..end));
            }
            (CallbackEvent::EndTag { name }, _) => Token::End(string(name)),
            (CallbackEvent::String { value }, _) => Token::Text(string(value)),
            (CallbackEvent::Comment { .. } | CallbackEvent::ProcessingInstruction { .. }, _) => {
                Token::Comment(words_of_comment(text, start..end.max(start)))
            }
            (CallbackEvent::Doctype { .. }, _) => Token::Doctype,
            (CallbackEvent::Error(html5gum::Error::EofInTag), _) => {
                return Some((Token::Doctype, 0..0));
            }
            _ => return None,
        };
        Some((token, start..end))
    });

    let (mut at, mut words, mut ends_in_tag) = (range.start, String::new(), false);
    for Ok((token, span)) in Tokenizer::new_with_emitter(&text[range.clone()], emitter) {
        budget::read(1);
        match &token {
            _ if !budget::has_room() => return range.end,
            Token::Text(more) => {
                words.push_str(more);
                continue;
            }
            _ if span.is_empty() => {
                ends_in_tag = true;
                continue;
            }
            _ => {}
        }
        let span = span.start.max(at)..span.end.max(at);
        if !words.is_empty() {
            visit(Token::Text(std::mem::take(&mut words)), at..span.start);
        }
        at = span.end;
        let rest = &text[span.start..range.end];
        match token {
            Token::Comment(_) if dialect == Dialect::Xml && rest.starts_with("<![CDATA[") => {
                let start = span.start + "<![CDATA[".len();
                let length = text[start..range.end].find("]]>");
                let end = length.map_or(range.end, |length| start + length);
                visit(Token::Text(text[start..end].to_owned()), start..end);
                return range.end.min(end + "]]>".len());
            }
            Token::Start(tag) if let Some(state) = raw_state(&tag, dialect) => {
                let end = at + raw_length(&text[at..range.end], &tag.name, state);
                visit(Token::Start(tag.clone()), span);
                visit(Token::Raw(tag), at..end);
                return end;
            }
            token => visit(token, span),
        }
    }
    // A tag that never ends is text to an agent.
    let words = match ends_in_tag {
        true => text[at..range.end].to_owned(),
        false => words,
    };
    visit(Token::Text(words), at..range.end);
    range.end
}

fn words_of_comment(text: &str, whole: Range<usize>) -> Range<usize> {
    let written = &text[whole.clone()];
    let mut openers = ["<!--", "<![CDATA[", "<!", "<?", "</"].into_iter();
    let rest = openers.find_map(|opener| written.strip_prefix(opener));
    let rest = rest.unwrap_or(written);
    let mut closers = ["-->", "--!>", "]]>", "?>", ">"].into_iter();
    let words = closers.find_map(|closer| rest.strip_suffix(closer));
    let start = whole.end - rest.len();
    start..start + words.unwrap_or(rest).len()
}

/// Elements such as `title` and `textarea` are left to hold markup, as Markdown renderers escape them.
fn raw_state(tag: &Tag, dialect: Dialect) -> Option<State> {
    match &*tag.name {
        _ if tag.is_self_closing && dialect == Dialect::Xml => None,
        "script" => Some(State::ScriptData),
        "style" if dialect != Dialect::Markdown => Some(State::RawText),
        _ => None,
    }
}

/// How much of `text` comes before the end tag of the element that it is in.
fn raw_length(text: &str, name: &str, state: State) -> usize {
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        matches!(event, CallbackEvent::EndTag { .. }).then_some(span.start)
    });
    emitter.set_last_start_tag(Some(name.as_bytes()));
    let mut tokenizer = Tokenizer::new_with_emitter(text, emitter);
    tokenizer.set_state(state);
    let end = tokenizer.next().map_or(text.len(), |Ok(end)| end);
    text.floor_char_boundary(end)
}
