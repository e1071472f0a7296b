//! Parses text into a flat list of nodes, and remembers the latest lists. A string that code runs
//! in a loop, a file that is analysed again and a common snippet are each parsed once.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use quick_cache::Weighter;
use quick_cache::unsync::{Cache, DefaultLifecycle};
use rustc_hash::FxBuildHasher;
use tree_sitter::{ParseOptions, Parser};

use super::grammar::{Grammar, Loaded};
use super::hazards::masked;
use crate::budget;
use crate::model::MAX_SYNTAX_DEPTH;

/// The lexer gets text in pieces, to count how often it reads the same again. Unclosed comments
/// and strings send it to the end from each of them, and its progress reports do not show that.
const PIECE_BYTES: usize = 1024;
const REREADINGS: usize = 64;
/// About how much ordinary code is parsed between two progress reports.
const ROUND_BYTES: usize = 64;
/// The memory of each thread's cache, which holds the nodes of about a megabyte of code.
const CACHE_BYTES: u64 = 4 << 20;
/// About what the cache spends on an item beside its nodes.
const ITEM_BYTES: usize = 256;

#[derive(Clone)]
pub struct Entry {
    pub kind: u16,
    pub field: u16,
    pub range: Range<u32>,
    /// The index after this node's last descendant.
    pub after: u32,
}

/// Named nodes and operators in document order. Comments are kept apart.
#[derive(Clone, Default)]
pub struct Nodes {
    pub entries: Vec<Entry>,
    pub comments: Vec<Range<usize>>,
    /// Whether nodes below the depth limit were left out.
    pub cut: bool,
}

#[derive(Clone)]
struct Parse {
    nodes: Option<Rc<Nodes>>,
    /// How many progress reports it took.
    rounds: usize,
}

type Key = (Grammar, blake3::Hash);

#[derive(Clone)]
struct Bytes;

impl Weighter<Key, Parse> for Bytes {
    fn weight(&self, _: &Key, parse: &Parse) -> u64 {
        let lists = |it: &Nodes| size_of_val(&*it.entries) + size_of_val(&*it.comments);
        (ITEM_BYTES + parse.nodes.as_deref().map_or(0, lists)) as u64
    }
}

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
    static CACHE: RefCell<Cache<Key, Parse, Bytes, FxBuildHasher>> = RefCell::new(Cache::with(
        CACHE_BYTES,
        Bytes,
        FxBuildHasher,
        DefaultLifecycle::default(),
    ));
}

/// `None` when the parser needs far more work than the text's length explains, or than the budget has.
pub fn parse(grammar: Grammar, source: &str) -> Option<Rc<Nodes>> {
    let key = (grammar, blake3::hash(source.as_bytes()));
    if let Some(known) = CACHE.with_borrow(|cache| cache.get(&key).cloned()) {
        // It costs the budget the same, so that no result depends on what the thread did before.
        let is_covered = (0..known.rounds).all(|_| spend_round());
        return known.nodes.filter(|_| is_covered);
    }
    let parse = parse_anew(grammar, source)?;
    CACHE.with_borrow_mut(|cache| cache.insert(key, parse.clone()));
    parse.nodes
}

/// Returns whether work may go on.
fn spend_round() -> bool {
    budget::read(ROUND_BYTES);
    budget::has_room()
}

/// `None` when the budget ran out, which says nothing about the text.
fn parse_anew(grammar: Grammar, source: &str) -> Option<Parse> {
    let (loaded, bytes) = (grammar.loaded(), masked(grammar, source));
    let (mut rounds, mut is_covered) = (0, true);
    let mut report = |_: &_| {
        rounds += 1;
        is_covered = is_covered && spend_round();
        match is_covered && rounds < 2_000 + source.len() {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    };
    let mut pieces = (source.len() / PIECE_BYTES + 16) * REREADINGS;
    let mut read = |offset: usize, _| {
        let rest = bytes.get(offset..).unwrap_or_default();
        pieces = pieces.saturating_sub(usize::from(rest.len() > PIECE_BYTES));
        let length = if pieces == 0 { 0 } else { PIECE_BYTES };
        &rest[..rest.len().min(length)]
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        // Also resets the parser, which would otherwise resume a cancelled parse.
        parser.set_language(&loaded.language).ok()?;
        let options = ParseOptions::new().progress_callback(&mut report);
        parser.parse_with_options(&mut read, None, Some(options))
    });
    let tree = tree.filter(|_| pieces > 0);
    let nodes = tree.map(|tree| Rc::new(flatten(&tree, loaded)));
    is_covered.then_some(Parse { nodes, rounds })
}

/// One iterative walk, so no depth of nesting can overflow the stack.
fn flatten(tree: &tree_sitter::Tree, loaded: &Loaded) -> Nodes {
    let mut nodes = Nodes::default();
    nodes.entries.reserve(tree.root_node().descendant_count());
    let mut cursor = tree.walk();
    let mut open: Vec<usize> = Vec::new();
    loop {
        let node = cursor.node();
        let (kind, field) = (node.kind_id(), cursor.field_id().map_or(0, |id| id.get()));
        if loaded.kind(kind) == "comment" {
            nodes.comments.push(node.byte_range());
        } else if field != 0 || node.is_named() {
            let (index, range) = (nodes.entries.len(), node.byte_range());
            nodes.entries.push(Entry {
                kind,
                field,
                range: range.start as u32..range.end as u32,
                after: index as u32 + 1,
            });
            if open.len() >= MAX_SYNTAX_DEPTH {
                nodes.cut = true;
            } else if cursor.goto_first_child() {
                open.push(index);
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            let Some(parent) = open.pop() else {
                nodes.entries.shrink_to_fit();
                return nodes;
            };
            cursor.goto_parent();
            nodes.entries[parent].after = nodes.entries.len() as u32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;

    /// How often `code` can be parsed before the budget is spent.
    fn parses_in_a_budget(code: impl Fn(usize) -> String) -> usize {
        let _budget = Budget::new(&[]);
        budget::take_steps(crate::model::SHARED_STEPS - 20_000);
        (0..)
            .take_while(|count| parse(Grammar::Python, &code(*count)).is_some())
            .count()
    }

    #[test]
    fn a_remembered_parse_costs_the_budget_as_much_as_a_new_one() {
        let code = |number: usize| format!("print({}, [a, b])\n", 1000 + number).repeat(50);
        let all_different = parses_in_a_budget(code);
        assert!(all_different > 1);
        assert_eq!(parses_in_a_budget(|_| code(0)), all_different);
        // The text that the budget cut short is not remembered as one that cannot be parsed.
        assert!(parse(Grammar::Python, &code(all_different)).is_some());
    }

    #[test]
    fn a_text_is_remembered_for_its_own_grammar() {
        let [first, other, again] = [Grammar::Python, Grammar::Bash, Grammar::Python]
            .map(|grammar| parse(grammar, "a = b\n").unwrap());
        assert!(Rc::ptr_eq(&first, &again) && !Rc::ptr_eq(&first, &other));
    }
}
