//! The table of languages: the grammar and the front end that read a window of each.

use super::form::{Expr, Format, Kind};
use super::origin::Origin;
use super::syntax::{Grammar, Node, Tree};
use super::{
    batch, calls, chunks, embed, go, javascript, powershell, python, recipes, ruby, shell,
};
use crate::budget;
use crate::model::{MAX_PARSE_BYTES, MAX_STATEMENT_BYTES};
use crate::package::Language;

/// Lowers the first window of `source`, and returns its length.
pub fn window(language: Language, source: &str, origin: &Origin) -> (Expr, usize) {
    let (grammar, lower): (_, fn(Node) -> Expr) = match language {
        Language::Python => (Grammar::Python, python::lower),
        Language::Shell => (Grammar::Bash, shell::lower),
        Language::JavaScript => (Grammar::JavaScript, javascript::lower),
        Language::TypeScript => (Grammar::TypeScript, javascript::lower),
        Language::Tsx => (Grammar::Tsx, javascript::lower),
        Language::PowerShell => (Grammar::PowerShell, powershell::lower),
        Language::Ruby => (Grammar::Ruby, ruby::lower),
        Language::Go => (Grammar::Go, go::lower),
        Language::Batch => {
            let lines = chunks::first_lines(source, MAX_PARSE_BYTES);
            return (batch::lower(lines, origin), lines.len());
        }
        Language::Make => return (recipes::makefile(source, origin), source.len()),
        Language::Docker => return (recipes::dockerfile(source, origin), source.len()),
        Language::Perl | Language::Php | Language::Other => {
            return calls::lower(language, source, origin);
        }
    };
    // These grammars can lose whole statements to an error, so such code is also read call by call.
    let has_fallback = matches!(grammar, Grammar::Ruby | Grammar::Go);
    let by_calls = |code: &str| {
        chunks::of_code(code, origin, |rest, origin| {
            calls::lower(Language::Other, rest, origin)
        })
    };
    let mut parts = Vec::new();
    let mut length = 0;
    for limit in [MAX_PARSE_BYTES, MAX_STATEMENT_BYTES] {
        let window = chunks::first_lines(source, limit);
        length = window.len();
        // These grammars misread a last line that has no ending.
        let ended = matches!(
            grammar,
            Grammar::Bash | Grammar::PowerShell | Grammar::Ruby | Grammar::Go
        )
        .then(|| format!("{window}\n"));
        let Some(mut tree) = Tree::parse(grammar, ended.as_deref().unwrap_or(window), origin)
        else {
            parts.push(
                Kind::Gap("the code takes too much work to parse".into()).at(origin.span(0..0)),
            );
            parts.extend(has_fallback.then(|| by_calls(window)));
            break;
        };
        if window.len() < source.len() {
            match tree.keep_whole_statements() {
                Some(end) => length = end,
                None if limit < MAX_STATEMENT_BYTES => continue,
                None => parts.push(chunks::cut_statement(origin)),
            }
        }
        let window = &window[..window.floor_char_boundary(length)];
        parts.extend(
            tree.is_cut()
                .then(|| chunks::too_deep().at(origin.span(0..0))),
        );
        if !tree.comments().is_empty() {
            let comments = tree.comments().iter();
            let comments = comments.map(|range| range.start..range.end.min(window.len()));
            parts.push(embed::node(
                Format::Comments(comments.collect()),
                window,
                origin,
            ));
        }
        if has_fallback && (tree.is_cut() || tree.has_error()) {
            parts.push(by_calls(&tree.without_comments(window)));
        }
        parts.push(lower(tree.root()));
        // That grammar stumbles on valid arguments, which must not hide the next command.
        if matches!(grammar, Grammar::PowerShell) {
            let statements = tree.swallowed().into_iter();
            parts.extend(statements.take_while(|_| budget::has_room()).map(|range| {
                let statement = source.get(range.clone()).unwrap_or_default();
                embed::script(language, statement, &origin.from(range.start))
            }));
        }
        break;
    }
    (Kind::Block(parts).at(origin.span(0..length)), length)
}
