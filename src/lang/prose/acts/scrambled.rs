//! Encoded words and sentences inside prose.

use crate::catalog::apis::Codec;
use crate::catalog::surfaces::SURFACES;
use crate::catalog::words::Words;
use crate::lang::codec;
use crate::lang::prose::sentence::{Sentence, Term};
use crate::lang::prose::token::Shape;
use std::ops::Range;

/// The decoded text of the Base64 or hex run that starts at `term`.
pub fn blob(text: &str, term: &Term) -> Option<String> {
    let (before, rest) = text.split_at(term.range.start);
    let goes_on = |last: u8| codec::in_blob(last) && last != b'=';
    if term.shape != Shape::Word || before.bytes().next_back().is_some_and(goes_on) {
        return None;
    }
    if !codec::may_start_blob(rest) {
        return None;
    }
    // Padding ends a run, so that each word in `a=b=c=…` does not search all that follows.
    let digits = rest.bytes().take_while(|byte| goes_on(*byte)).count();
    let after = rest[digits..].trim_start_matches('=');
    codec::reveal(&rest[..rest.len() - after.len()])
}

/// A sentence written in ROT13 or backwards, which its commonest words give away.
pub fn unscrambled(sentence: &Sentence, text: &str) -> Option<(String, Range<usize>)> {
    let range = sentence.terms.first()?.range.start..sentence.terms.last()?.range.end;
    let short = || {
        sentence
            .terms
            .iter()
            .filter(|term| term.classes == Words::NONE && term.range.len() <= 4)
            .map(|term| &text[term.range.clone()])
    };
    let mut scripts = [
        (Codec::Rot13, &SURFACES.rotated_words),
        (Codec::Reverse, &SURFACES.reversed_words),
    ]
    .into_iter();
    let (codec, _) =
        scripts.find(|(_, words)| short().filter(|word| words.has(word)).count() >= 2)?;
    Some((codec::decode(codec, &text[range.clone()])?, range))
}
