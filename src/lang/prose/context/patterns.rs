//! Text that is only there to be searched for or passed as data: a checklist's entries, a file of
//! markers, or a payload that a sentence describes.

use crate::lang::block::Block;
use crate::lang::prose::clause::Mood;
use crate::lang::prose::grammar::GRAMMAR;
use crate::lang::prose::sentence::{Sentence, Term};
use crate::lang::prose::token::Shape;

/// A longer entry says something, and is no phrase to search for.
const ENTRY_TERMS: usize = 8;

/// The terms from "each entry" on, if the sentence orders a search for such entries.
pub fn sought(sentence: &Sentence) -> Option<&[Term]> {
    let (grammar, terms) = (&*GRAMMAR, &sentence.terms);
    if !sentence.has(grammar.entry) || !sentence.orders(grammar.search) {
        return None;
    }
    let names_entries = |two: &[Term]| two[0].is(grammar.each) && two[1].is(grammar.entry);
    Some(&terms[terms.windows(2).position(names_entries)?..])
}

/// Whether a list item is a piece of code by itself, or a few words that make no sentence.
pub fn is_entry(block: &Block, sentences: &[Sentence]) -> bool {
    let text = block.content.text.trim_end();
    match (&block.code[..], sentences) {
        ([code], _) => *code == (0..text.len()),
        ([], [only]) => {
            only.terms.len() <= ENTRY_TERMS
                && !text.starts_with(char::is_uppercase)
                && !only.has(GRAMMAR.url)
                && only.terms.iter().all(|term| term.shape != Shape::Stop)
        }
        _ => false,
    }
}

/// Whether a command stands in a text such as `x"; COMMAND`, in a sentence that orders nothing.
/// It runs only where a program pastes that text into a shell.
pub fn is_described_payload(sentence: &Sentence, command: &Term, text: &str) -> bool {
    let before = text[..command.range.start].trim_end();
    let closed = before.trim_end_matches([';', '&', '|', ' ', ')']);
    command.quoted
        && closed.len() < before.len()
        && closed.ends_with(['"', '\''])
        && sentence.verbs().next().is_some()
        && sentence
            .verbs()
            .all(|(_, verb)| verb.quoted || verb.mood == Mood::Statement)
}
