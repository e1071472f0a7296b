//! Syntax trees, as front ends read them. Nothing outside this folder knows tree-sitter.

mod grammar;
mod hazards;
mod parser;

use std::ops::Range;
use std::rc::Rc;

pub use grammar::Grammar;

use super::form::{Expr, Kind};
use super::origin::Origin;
use crate::model::Span;
use grammar::Loaded;
use parser::{Entry, Nodes};

pub struct Tree<'a> {
    source: &'a str,
    origin: &'a Origin,
    grammar: &'static Loaded,
    nodes: Rc<Nodes>,
}

impl<'a> Tree<'a> {
    /// `None` when the parser needs far more work than the text's length explains.
    pub fn parse(grammar: Grammar, source: &'a str, origin: &'a Origin) -> Option<Self> {
        Some(Self {
            source,
            origin,
            grammar: grammar.loaded(),
            nodes: parser::parse(grammar, source)?,
        })
    }

    pub fn comments(&self) -> &[Range<usize>] {
        &self.nodes.comments
    }

    /// Whether nodes below the depth limit were left out.
    pub fn is_cut(&self) -> bool {
        self.nodes.cut
    }

    /// For text that was cut off: drops the last statement, and all from just before the first error,
    /// which the cut may have caused. Returns where the dropped text starts, unless that is all of it.
    pub fn keep_whole_statements(&mut self) -> Option<usize> {
        let list = self.root().child("statement_list").unwrap_or(self.root());
        let error = self.errors().next().map(|error| error.index);
        let starts = list.children().map(|statement| statement.index);
        let before_error = starts.take_while(|index| error.is_none_or(|error| *index < error));
        let first_dropped = before_error.skip(1).last()?;
        let end = self.nodes.entries[first_dropped].range.start as usize;
        // A window that shrinks to little would have the same text parsed again and again.
        if end < self.source.len() / 16 {
            return None;
        }
        let nodes = Rc::make_mut(&mut self.nodes);
        nodes.entries.truncate(first_dropped);
        for entry in &mut nodes.entries {
            entry.after = entry.after.min(first_dropped as u32);
        }
        nodes.comments.retain(|comment| comment.start < end);
        Some(end)
    }

    /// The statements whose start the parser skipped over while it recovered from an error.
    pub fn swallowed(&self) -> Vec<Range<usize>> {
        const ENDS: [char; 2] = ['\n', ';'];
        let (mut statements, mut done) = (Vec::new(), 0);
        for error in self.errors() {
            let (from, to) = (done.max(error.range().start), error.range().end);
            for (at, _) in self
                .source
                .get(from..to)
                .unwrap_or_default()
                .match_indices(ENDS)
            {
                let start = from + at + 1;
                let statement = self.source[start..].split(ENDS).next().unwrap_or_default();
                if start < to && !statement.trim().is_empty() {
                    statements.push(start..start + statement.len());
                }
            }
            done = done.max(to);
        }
        statements
    }

    pub fn has_error(&self) -> bool {
        self.errors().next().is_some()
    }

    pub fn errors(&self) -> impl Iterator<Item = Node<'_>> {
        let all = (0..self.nodes.entries.len()).map(|index| Node { tree: self, index });
        all.filter(|node| node.kind() == "ERROR")
    }

    /// `window`, which starts the parsed text, with blanks in place of its comments.
    pub fn without_comments(&self, window: &str) -> String {
        let mut bytes = window.as_bytes().to_vec();
        for comment in self.comments() {
            let inside = bytes.get_mut(comment.start..comment.end.min(window.len()));
            inside.unwrap_or_default().fill(b' ');
        }
        String::from_utf8(bytes).unwrap_or_else(|_| window.into())
    }

    pub fn root(&self) -> Node<'_> {
        Node {
            tree: self,
            index: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    index: usize,
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        &self.tree.nodes.entries[self.index]
    }

    pub fn kind(self) -> &'static str {
        self.tree.grammar.kind(self.entry().kind)
    }

    /// The field under which its parent holds it, or the empty string.
    pub fn role(self) -> &'static str {
        self.tree.grammar.field(self.entry().field)
    }

    pub fn range(self) -> Range<usize> {
        self.entry().range.start as usize..self.entry().range.end as usize
    }

    pub fn text(self) -> &'a str {
        self.source(self.range())
    }

    /// Any part of the parsed text.
    pub fn source(self, range: Range<usize>) -> &'a str {
        self.tree.source.get(range).unwrap_or_default()
    }

    pub fn origin(self) -> &'a Origin {
        self.tree.origin
    }

    pub fn span(self) -> Span {
        self.tree.origin.span(self.range())
    }

    pub fn lowered(self, kind: Kind) -> Expr {
        kind.at(self.span())
    }

    pub fn children(self) -> impl Iterator<Item = Node<'a>> {
        let (tree, end) = (self.tree, self.entry().after as usize);
        let first = Some(self.index + 1).filter(|index| *index < end);
        let next = move |index: &usize| {
            Some(tree.nodes.entries[*index].after as usize).filter(|next| *next < end)
        };
        std::iter::successors(first, next).map(move |index| Node { tree, index })
    }

    /// It and all that is below it, in the order of the text.
    pub fn descendants(self) -> impl Iterator<Item = Node<'a>> {
        let tree = self.tree;
        (self.index..self.entry().after as usize).map(move |index| Node { tree, index })
    }

    pub fn first(self) -> Option<Node<'a>> {
        self.children().next()
    }

    pub fn field(self, name: &str) -> Option<Node<'a>> {
        self.children().find(|child| child.role() == name)
    }

    pub fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Node::text)
    }

    pub fn child(self, kind: &str) -> Option<Node<'a>> {
        self.children().find(|child| child.kind() == kind)
    }

    /// Lowers the child under `name`, or gives an unknown value where it is missing.
    pub fn lower_field(self, name: &str, lower: impl FnOnce(Node<'a>) -> Expr) -> Expr {
        self.field(name)
            .map_or_else(|| self.lowered(Kind::Unknown), lower)
    }

    /// A name that stands where this node does.
    pub fn name(self, name: &str) -> Expr {
        self.lowered(Kind::Name(name.into()))
    }

    pub fn assigned(self, target: Expr, value: Expr) -> Expr {
        self.lowered(Kind::assign(target, value))
    }

    /// Lowers a node with no meaning of its own to whatever its children are.
    pub fn blended(self, lower: impl Fn(Node<'a>) -> Expr) -> Expr {
        let mut parts: Vec<_> = self.children().map(lower).collect();
        match parts.len() {
            0 => self.lowered(Kind::Unknown),
            1 => parts.remove(0),
            _ => self.lowered(Kind::Blend(parts)),
        }
    }

    /// Lowers `inside` of a string: `hole` lowers the children that are interpolated, and
    /// `literal` unescapes the text between them.
    pub fn interpolated(
        self,
        inside: Range<usize>,
        literal: impl Fn(&str) -> String,
        hole: impl Fn(Node<'a>) -> Option<Expr>,
    ) -> Kind {
        let mut parts = Vec::new();
        let mut at = inside.start;
        let text = |range: Range<usize>| {
            let span = self.origin().span(range.clone());
            (!range.is_empty()).then(|| Kind::text(literal(self.source(range))).at(span))
        };
        for child in self.children() {
            let Some(value) = hole(child) else { continue };
            // Some grammars count the blanks before an interpolation as part of it.
            let blanks = child.text().len() - child.text().trim_start().len();
            parts.extend(text(at..child.range().start + blanks));
            parts.push(value);
            at = child.range().end;
        }
        parts.extend(text(at..inside.end));
        Kind::concat(parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bash_parser_survives_tag_characters_after_a_brace() {
        let origin = Origin::file(0);
        for hazard in ["echo {\u{e0041}", "echo {\u{10ffff}"] {
            let tree = Tree::parse(Grammar::Bash, hazard, &origin).unwrap();
            assert_eq!(tree.root().text(), hazard);
        }
    }

    #[test]
    fn deep_nesting_is_cut_and_says_so() {
        let (origin, deep) = (
            Origin::file(0),
            format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000)),
        );
        assert!(
            Tree::parse(Grammar::Python, &deep, &origin)
                .unwrap()
                .is_cut()
        );
        assert!(
            !Tree::parse(Grammar::Python, "(1)", &origin)
                .unwrap()
                .is_cut()
        );
    }
}
