//! Hides from a grammar the text that crashes its scanner, or that it misreads.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::grammar::Grammar;

/// The bash scanner segfaults on some code points after `{`, so the shell grammars see only
/// ASCII, as does Ruby's. Offsets stay the same, and text is always read from the original.
pub fn masked(grammar: Grammar, source: &str) -> Cow<'_, [u8]> {
    let hazardous = |byte: u8| !byte.is_ascii() || byte == 0;
    let mut seen = Cow::from(source.as_bytes());
    if matches!(grammar, Grammar::Bash | Grammar::PowerShell | Grammar::Ruby)
        && source.bytes().any(hazardous)
    {
        let hazards = seen.to_mut().iter_mut().filter(|byte| hazardous(**byte));
        hazards.for_each(|byte| *byte = b'x');
    }
    if matches!(grammar, Grammar::PowerShell) {
        for variable in unquoted_paths(source) {
            seen.to_mut()[variable].fill(b'x');
        }
    }
    if matches!(grammar, Grammar::Ruby) && source.contains("<<") {
        shorten_heredoc_words(seen.to_mut());
    }
    seen
}

/// Ruby's scanner aborts on a heredoc's word of 256 bytes, and overruns its buffer when its state
/// comes to exactly 1,025. With words of one letter the state is always 2 more than a multiple of 5.
/// So each heredoc keeps only its first letter, and any other `<<` before a word becomes `>>`.
fn shorten_heredoc_words(code: &mut [u8]) {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    // The lines that could end a heredoc, and where the word stands in each.
    let mut ends: FxHashMap<Vec<u8>, Vec<usize>> = FxHashMap::default();
    let mut offset = 0;
    for line in code.split(|byte| *byte == b'\n') {
        let word = line.trim_ascii();
        if !word.is_empty() && word != b"end" && word.iter().all(is_in_word) {
            let start = offset + line.len() - line.trim_ascii_start().len();
            ends.entry(word.into()).or_default().push(start);
        }
        offset += line.len() + 1;
    }
    for at in 0..code.len() {
        if !code[at..].starts_with(b"<<") {
            continue;
        }
        let open = at + 2 + usize::from(matches!(code.get(at + 2), Some(b'~' | b'-')));
        let quote = code.get(open).copied().filter(|it| b"'\"`".contains(it));
        let start = open + usize::from(quote.is_some());
        let end = start + code[start..].iter().take_while(|it| is_in_word(it)).count();
        let is_closed = quote.is_none() || code.get(end).copied() == quote;
        match ends.get_mut(&code[start..end]).filter(|_| is_closed) {
            Some(lines) => {
                for line in lines.drain(..) {
                    code[line + 1..line + end - start].fill(b' ');
                }
                code[start + 1..end + start - open].fill(b' ');
                quote.into_iter().for_each(|quote| code[start + 1] = quote);
            }
            None if end > open => code[at..at + 2].fill(b'>'),
            None => {}
        }
    }
}

/// The variables that start arguments such as `$env:TEMP\a.exe`. PowerShell's grammar reads one as
/// a broken expression, but as a word once the variable is hidden.
fn unquoted_paths(source: &str) -> impl Iterator<Item = Range<usize>> {
    let mut is_quoted = false;
    let starts_path = move |(at, sign): (usize, &str)| {
        is_quoted = sign != "\n" && is_quoted != (sign == "\"");
        if sign != "$" || is_quoted || !source[..at].ends_with(' ') {
            return None;
        }
        let rest = source[at + 1..]
            .trim_start_matches(|c: char| c.is_alphanumeric() || "_:{}".contains(c));
        let after_slash = rest.strip_prefix('/');
        let is_path = rest.starts_with('\\')
            || after_slash
                .is_some_and(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '.'));
        is_path.then_some(at..source.len() - rest.len())
    };
    source
        .match_indices(['$', '"', '\n'])
        .filter_map(starts_path)
}
