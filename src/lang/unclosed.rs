//! Where a shell stops running a script whose lines all end in CRLF. A keyword with a carriage
//! return after it is an ordinary word, so the block that needs it is a syntax error.

use super::origin::Origin;
use super::syntax::{Grammar, Node, Tree};
use crate::model::MAX_PARSE_BYTES;

/// Each kind of block, with a keyword that it cannot do without.
const KEYWORDS: [(&str, &str); 7] = [
    ("if_statement", "then"),
    ("if_statement", "fi"),
    ("case_statement", "esac"),
    ("for_statement", "do"),
    ("for_statement", "done"),
    ("while_statement", "do"),
    ("while_statement", "done"),
];

/// The shell parses what is in these as it goes. A substitution's error need not end the script.
const ENCLOSING: [&str; 5] = [
    "function_definition",
    "compound_statement",
    "redirected_statement",
    "list",
    "pipeline",
];

/// The start of the first such block in `script`, whose carriage returns have been taken out.
pub fn unclosed_block(script: &str, origin: &Origin) -> Option<usize> {
    if script.len() > MAX_PARSE_BYTES {
        return None;
    }
    let tree = Tree::parse(Grammar::Bash, script, origin)?;
    let needs = KEYWORDS.map(|(kind, keyword)| (kind, last_within_a_line(script, keyword)));
    let is_unclosed = |node: Node| {
        let is_past = |last: &Option<usize>| last.is_none_or(|at| at < node.range().start);
        (needs.iter()).any(|(kind, last)| *kind == node.kind() && is_past(last))
    };
    let start = first(tree.root(), &is_unclosed)?.range().start;
    // After an error, the parser may take the inside of a string for code.
    let mut errors = tree.errors();
    errors.all(|it| it.range().start > start).then_some(start)
}

fn first<'a>(node: Node<'a>, test: &dyn Fn(Node) -> bool) -> Option<Node<'a>> {
    node.children().find_map(|child| match child.kind() {
        kind if ENCLOSING.contains(&kind) => first(child, test),
        _ => test(child).then_some(child),
    })
}

/// The last place where `word` stands by itself, and not at the end of a line.
fn last_within_a_line(script: &str, word: &str) -> Option<usize> {
    let mut places = script.rmatch_indices(word).map(|(at, _)| at);
    places.find(|at| {
        !script[..*at].ends_with(char::is_alphanumeric)
            && !script[at + word.len()..].starts_with(|c: char| c == '\n' || c.is_alphanumeric())
    })
}
