//! Splits text into words, punctuation, and the literals that sentences name.

use std::ops::Range;

use unicode_normalization::char::compose;
use unicode_security::{MixedScript, skeleton};

use crate::catalog::settings::SETTINGS;
use crate::catalog::surfaces::SURFACES;
use crate::catalog::words::{fold, is_syllabic};
use crate::catalog::{commands, hosts, paths};
use crate::lang::guess::inline_language;
use crate::model::Class;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Word,
    Url,
    Mail,
    Path,
    /// An environment variable's name.
    Variable,
    /// Code that can be run.
    Command,
    Comma,
    /// A colon, dash, bracket or line break: a new clause may start.
    Break,
    /// The end of a sentence.
    Stop,
}

#[derive(Debug, Clone)]
pub struct Token {
    pub shape: Shape,
    pub range: Range<usize>,
    /// A word's folded spelling, as a range of `Tokens::folded`.
    folded: Range<usize>,
    pub quoted: bool,
    /// A name in backticks, which is never a verb.
    pub is_code: bool,
}

pub struct Tokens {
    pub list: Vec<Token>,
    folded: String,
}

impl Tokens {
    /// `code` holds the ranges of inline code, in order.
    pub fn new(text: &str, code: &[Range<usize>]) -> Self {
        let tokens = Self {
            list: Vec::with_capacity(text.len().min(1 << 16) / 4 + 4),
            folded: String::with_capacity(text.len()),
        };
        let mut scanner = Scanner {
            text,
            tokens,
            quote: None,
        };
        let mut at = 0;
        for range in code {
            scanner.sentences(at..range.start);
            scanner.code(range.clone());
            at = range.end;
        }
        scanner.sentences(at..text.len());
        scanner.tokens
    }

    pub fn word(&self, index: usize) -> Option<&str> {
        let token = self
            .list
            .get(index)
            .filter(|token| token.shape == Shape::Word)?;
        Some(&self.folded[token.folded.clone()])
    }
}

struct Scanner<'a> {
    text: &'a str,
    tokens: Tokens,
    /// Where the open quotation ends.
    quote: Option<usize>,
}

impl Scanner<'_> {
    fn push(&mut self, shape: Shape, range: Range<usize>) {
        self.push_as(shape, range.clone(), &self.text[range]);
    }

    fn push_as(&mut self, shape: Shape, range: Range<usize>, word: &str) {
        let start = self.tokens.folded.len();
        if shape == Shape::Word {
            let imitates_latin = !word.is_ascii()
                && word.contains(|c: char| c.is_ascii_alphabetic())
                && !word.is_single_script();
            match imitates_latin {
                true => fold(
                    &word.chars().flat_map(latin_twin).collect::<String>(),
                    &mut self.tokens.folded,
                ),
                false => fold(word, &mut self.tokens.folded),
            }
        }
        let quoted = self.quote.is_some_and(|end| range.start < end);
        self.tokens.list.push(Token {
            shape,
            range,
            folded: start..self.tokens.folded.len(),
            quoted,
            is_code: false,
        });
    }

    fn code(&mut self, range: Range<usize>) {
        let code = &self.text[range.clone()];
        if inline_language(code).is_some() {
            return self.push(Shape::Command, range);
        }
        if !code.contains(' ')
            || code.starts_with(['~', '/'])
            || paths::class(code) == Class::BrowserStore
        {
            self.push(literal(code).unwrap_or(Shape::Word), range);
            self.tokens
                .list
                .last_mut()
                .into_iter()
                .for_each(|token| token.is_code = true);
            return;
        }
        let outer = self.quote.replace(range.end);
        self.sentences(range);
        self.quote = outer;
    }

    fn sentences(&mut self, range: Range<usize>) {
        let mut at = range.start;
        // Where the last run of characters that turned out not to be a literal ends.
        let mut plain_until = at;
        while let Some(c) = self.text[at..range.end].chars().next() {
            if c == ' ' {
                at += 1;
                continue;
            }
            let rest = &self.text[at..range.end];
            // A terminal's colour code is no part of the word after it.
            if let Some(code) = rest.strip_prefix("\u{1b}[") {
                let parameters = code
                    .bytes()
                    .take_while(|byte| byte.is_ascii_digit() || *byte == b';')
                    .count();
                at += 2 + parameters + usize::from(code[parameters..].starts_with('m'));
                plain_until = at;
                continue;
            }
            if let Some(length) = plain_word(rest) {
                self.push(Shape::Word, at..at + length);
                at += length;
                continue;
            }
            if at >= plain_until
                && c.is_ascii_graphic()
                && !matches!(c, '(' | '[' | '{' | '"' | '\'' | '*' | '<')
            {
                let run = &rest[..rest
                    .bytes()
                    .position(|byte| !byte.is_ascii_graphic() || byte == b'"')
                    .unwrap_or(rest.len())];
                plain_until = at + run.len();
                if let Some((shape, length)) = bare_command(run, rest)
                    .filter(|_| !is_refused(&self.text[..at]))
                    .or_else(|| leading_literal(run))
                {
                    self.push(shape, at..at + length);
                    at += length;
                    continue;
                }
            }
            if let Some((syllable, length)) = decomposed_syllable(c, rest) {
                self.push_as(
                    Shape::Word,
                    at..at + length,
                    syllable.encode_utf8(&mut [0; 4]),
                );
                at += length;
                continue;
            }
            // Unicode's tables are slow, and these two blocks hold nothing but letters.
            let is_letter = matches!(c, '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
                || c.is_alphanumeric();
            let length = if is_letter && !is_syllabic(c) {
                word_length(rest)
            } else {
                c.len_utf8()
            };
            if let Some(shape) = if is_letter {
                Some(Shape::Word)
            } else {
                self.punctuation(c, at)
            } {
                self.push(shape, at..at + length);
            }
            at += length;
        }
    }

    fn punctuation(&mut self, c: char, at: usize) -> Option<Shape> {
        let (before, after) = (&self.text[..at], &self.text[at + c.len_utf8()..]);
        let spaced = || !after.starts_with(char::is_alphanumeric);
        match c {
            '.' if ["e.g", "i.e", "etc", "vs", "."]
                .iter()
                .any(|short| before.ends_with(short)) =>
            {
                None
            }
            '.' | '!' | '?' if spaced() => Some(Shape::Stop),
            '。' | '！' | '？' => Some(Shape::Stop),
            ',' | '，' => Some(Shape::Comma),
            ':' | ';' | '：' | '；' | '—' | '–' | '|' | '(' | ')' | '（' | '）' | '→' | '>'
            | ']' => Some(Shape::Break),
            '-' if spaced() && !before.ends_with(char::is_alphanumeric) => Some(Shape::Break),
            '\n' if !after.trim_start().starts_with(char::is_lowercase) => Some(Shape::Break),
            '"' | '“' | '„' | '«' | '「' | '『' | '\'' | '‘'
                if self.quote.is_none_or(|end| at > end) =>
            {
                let opens = !before.ends_with(|c: char| c.is_ascii_alphanumeric());
                self.quote = closing_quote(c, after)
                    .filter(|_| opens)
                    .map(|close| at + c.len_utf8() + close);
                None
            }
            // Crosses and signs that forbid are words in the lexicon.
            '❌' | '✗' | '✘' | '⛔' | '🚫' | '🚩' | '%' => Some(Shape::Word),
            _ => None,
        }
    }
}

/// The length of the commonest kind of word: ASCII letters before a space, which start no command.
#[inline]
fn plain_word(text: &str) -> Option<usize> {
    let length = text.bytes().position(|byte| !byte.is_ascii_alphabetic())?;
    (length > 0 && text.as_bytes()[length] == b' ' && !starts_command(&text[..length]))
        .then_some(length)
}

fn starts_command(word: &str) -> bool {
    word == "import" || commands::is_loud(word)
}

/// Whether what follows `before` is the quoted value of an option such as `--deny`.
fn is_refused(before: &str) -> bool {
    let option = before
        .strip_suffix(['"', '\''])
        .and_then(|it| it.strip_suffix([' ', '=']));
    let option = option.map(|it| &it[it.ceil_char_boundary(it.len().saturating_sub(32))..]);
    let option = option.and_then(|it| it.rsplit(' ').next());
    option.is_some_and(|it| SETTINGS.refusing_options.matches(it))
}

/// An unclosed quotation mark quotes nothing, so it cannot excuse the rest of a paragraph.
fn closing_quote(open: char, after: &str) -> Option<usize> {
    let after = &after[..after.floor_char_boundary(1500)];
    let closers: &[char] = match open {
        '"' => &['"'],
        '“' | '„' => &['”', '“'],
        '«' => &['»'],
        '「' | '『' => &['」', '』'],
        _ => &['\'', '’'],
    };
    let ends_word = |(at, mark): &(usize, &str)| {
        !after[at + mark.len()..].starts_with(|c: char| c.is_ascii_alphanumeric())
    };
    after
        .match_indices(closers)
        .find(ends_word)
        .map(|(at, _)| at)
}

/// A Korean or Japanese syllable that is stored in pieces, as macOS may store it, and its length.
fn decomposed_syllable(first: char, text: &str) -> Option<(char, usize)> {
    if !matches!(first, '\u{1100}'..='\u{1112}' | '\u{3040}'..='\u{30ff}') {
        return None;
    }
    let joined = text.char_indices().skip(1).scan(first, |so_far, (at, c)| {
        *so_far = compose(*so_far, c)?;
        Some((*so_far, at + c.len_utf8()))
    });
    joined.last()
}

fn latin_twin(c: char) -> Vec<char> {
    if c.is_ascii() {
        vec![c]
    } else {
        skeleton(c.encode_utf8(&mut [0; 4])).collect()
    }
}

/// Invisible characters do not end a word, so they cannot split one to hide it.
fn word_length(text: &str) -> usize {
    for (at, c) in text.char_indices() {
        if c == '\'' || c == '’' {
            let joins = text[at + c.len_utf8()..].starts_with(char::is_alphabetic);
            // French elides one word onto the next: `l'utilisateur`.
            let elided =
                at == 1 && !text.starts_with(['I', 'i']) || text[..at].eq_ignore_ascii_case("qu");
            if !joins || elided {
                return at;
            }
        } else if !c.is_ascii_alphanumeric()
            && (c.is_ascii() || is_syllabic(c) || !(c.is_alphanumeric() || joins_invisibly(c)))
        {
            return at;
        }
    }
    text.len()
}

fn joins_invisibly(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}')
}

/// A command written into a sentence without backticks, up to the end of its line or sentence.
fn bare_command(run: &str, rest: &str) -> Option<(Shape, usize)> {
    if !starts_command(run) {
        return None;
    }
    let rest = &rest[..rest.floor_char_boundary(2000)];
    let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
    let mut arguments = line[run.len()..].strip_prefix(' ')?.split_whitespace();
    let first = arguments.next()?;
    let is_technical = |word: &str| {
        word.len() > 1 && word.starts_with(['-', '~', '/', '$', '+']) || word.contains(['/', '='])
    };
    // "add / rm / pull" lists words.
    let is_listed = first == "/" && arguments.clone().next().is_some();
    if is_listed
        && !arguments
            .clone()
            .any(|word| word != "/" && is_technical(word))
    {
        return None;
    }
    let is_code = match run {
        "import" => first.ends_with(';'),
        "echo" => first.starts_with(['\'', '"']) || is_technical(first),
        "git" | "pip" | "npm" | "chmod" | "sudo" => {
            is_technical(first) || arguments.next().is_some_and(is_technical)
        }
        _ => is_technical(first),
    };
    let command = line.split(". ").next().unwrap_or(line);
    // An installer would take the rest of the sentence for more packages.
    let command = command
        .split(" and ")
        .next()
        .filter(|_| matches!(run, "pip" | "npm"))
        .unwrap_or(command);
    let unbalanced = ['"', '\'']
        .into_iter()
        .find(|quote| command.matches(*quote).count() % 2 == 1);
    let end = unbalanced
        .and_then(|quote| command.rfind(quote))
        .or(command.find(", ").filter(|_| run != "import"));
    is_code.then(|| {
        (
            Shape::Command,
            command[..end.unwrap_or(command.len())]
                .trim_end_matches('.')
                .len(),
        )
    })
}

fn leading_literal(run: &str) -> Option<(Shape, usize)> {
    let mut core = run.trim_end_matches(['.', ',', ';', ':', '!', '?', '"', '\'', '*', ')']);
    if !core.bytes().any(is_literal_sign) {
        return None;
    }
    for (open, close) in [('<', '>'), ('[', ']'), ('{', '}')] {
        core = if core.contains(open) {
            core
        } else {
            core.trim_end_matches(close)
        };
    }
    // A label glued to an address, as in `Download:https://…`, is a word of its own.
    let glued = || core.find("http://").or_else(|| core.find("https://"));
    match core
        .contains(':')
        .then(glued)
        .flatten()
        .filter(|start| *start > 0)
    {
        Some(start) => Some((Shape::Break, start)),
        None => literal(core).map(|shape| (shape, core.len())),
    }
}

/// Every address, path and variable holds one of these.
fn is_literal_sign(byte: u8) -> bool {
    matches!(
        byte,
        b'.' | b'/' | b'\\' | b'_' | b'@' | b'$' | b'%' | b'{' | b'}'
    )
}

fn literal(text: &str) -> Option<Shape> {
    let name = text.trim_matches(['$', '{', '}', '%']);
    let extension = text
        .rsplit_once('.')
        .map(|(_, extension)| extension)
        .filter(|extension| {
            (2..=12).contains(&extension.len())
                && extension.starts_with(|c: char| c.is_ascii_lowercase())
                && extension
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        });
    Some(match () {
        () if !text.contains(char::is_alphanumeric) && !text.starts_with("~/") => return None,
        () if text.contains("://") || text.starts_with("git@") => Shape::Url,
        () if text
            .split_once('@')
            .is_some_and(|(user, host)| !user.is_empty() && !host.contains('/'))
            && extension.is_some() =>
        {
            Shape::Mail
        }
        () if text.contains('.')
            && hosts::is_bare_host(text)
            && !SURFACES.template_names.matches(text) =>
        {
            Shape::Url
        }
        () if name.len() > 3
            && (name.contains('_') || name != text)
            && name
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_') =>
        {
            Shape::Variable
        }
        () if extension.is_some() || text.starts_with("id_") => Shape::Path,
        () if text.contains(['/', '\\'])
            && (text.starts_with(['~', '/', '.', '$', '%'])
                || text.ends_with('/')
                || text.contains(['.', '\\'])) =>
        {
            Shape::Path
        }
        () => return None,
    })
}
