//! Lowers POSIX shell and bash.

use super::codec::unescape;
use super::embed;
use super::form::{Expr, Kind, Redirect};
use super::origin::lines;
use super::syntax::Node;
use crate::catalog::commands;
use crate::package::Language;

pub fn lower(node: Node) -> Expr {
    let field = |name| node.lower_field(name, lower);
    node.lowered(match node.kind() {
        "command" => return command(node),
        "redirected_statement" => return redirected(node),
        "pipeline" => Kind::Pipe(all(node)),
        "variable_assignment" => assignment(node),
        "declaration_command" if node.child("variable_assignment").is_some() => Kind::Block(
            node.children()
                .filter(|child| child.kind() == "variable_assignment")
                .map(lower)
                .collect(),
        ),
        "declaration_command" | "unset_command" => Kind::Command(
            node.text()
                .split_whitespace()
                .map(|word| node.lowered(Kind::text(word)))
                .collect(),
        ),
        "function_definition" => {
            let name = node.lowered(Kind::Name(format!("{}()", node.field_text("name")).into()));
            Kind::assign(
                name,
                node.lowered(Kind::function(Vec::new(), field("body"))),
            )
        }
        "for_statement" => {
            let values = node
                .children()
                .filter(|child| child.role() == "value")
                .map(lower);
            let variable = node.lowered(Kind::Variable(node.field_text("variable").into()));
            Kind::each(
                variable,
                node.lowered(Kind::List(values.collect())),
                field("body"),
            )
        }
        "if_statement" | "while_statement" | "case_statement" | "c_style_for_statement" => {
            Kind::Branch(statements(node))
        }
        "test_command" | "arithmetic_expansion" => Kind::Test(all(node)),
        "command_substitution" | "process_substitution" => substitution(node),
        "word" | "number" | "regex" | "extglob_pattern" => Kind::text(unquote(node.text(), false)),
        "raw_string" => Kind::text(node.text().trim_matches('\'')),
        "ansi_c_string" => Kind::text(unescape(
            node.text().trim_start_matches('$').trim_matches('\''),
        )),
        "string" => {
            let range = node.range();
            node.interpolated(
                range.start + 1..range.end.saturating_sub(1),
                |text| unquote(text, true),
                hole,
            )
        }
        "concatenation" => node.interpolated(
            node.range(),
            |text| unquote(text, false),
            |child| Some(lower(child)),
        ),
        "simple_expansion" => Kind::Variable(node.text().trim().trim_start_matches('$').into()),
        "expansion" => expansion(node),
        "array" => Kind::List(all(node)),
        "command_name" | "translated_string" => return node.blended(lower),
        "ERROR" => broken(node),
        _ => Kind::Block(statements(node)),
    })
}

fn all(node: Node) -> Vec<Expr> {
    node.children().map(lower).collect()
}

/// Words that only steer a statement, such as a `case`'s subject, are no part of its output.
fn statements(node: Node) -> Vec<Expr> {
    let statement = |child: Node| match child.role() {
        "value" => child.lowered(Kind::Test(vec![lower(child)])),
        _ => lower(child),
    };
    node.children().map(statement).collect()
}

/// The grammar gives up on some valid scripts, so lines that it lost get a second try alone.
fn broken(node: Node) -> Kind {
    let mut parts = statements(node);
    if node.text().trim_end().contains('\n') {
        for (offset, line) in lines(node.text()) {
            let start = node.range().start + offset;
            let first = line.split_whitespace().next().unwrap_or_default();
            if commands::is_loud(first) {
                parts.push(embed::script(
                    Language::Shell,
                    line,
                    &node.origin().from(start),
                ));
            }
        }
    }
    Kind::Block(parts)
}

fn hole(child: Node) -> Option<Expr> {
    let expands = child.kind().ends_with("expansion") || child.kind().ends_with("substitution");
    expands.then(|| lower(child))
}

/// Removes quoting backslashes. One before a letter stays in what looks like a Windows path.
fn unquote(text: &str, in_quotes: bool) -> String {
    let windows = text.contains(":\\") || text.contains("%\\") || text.contains("\\.");
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, chars.peek()) {
            ('\\', Some('\n')) => drop(chars.next()),
            ('\\', Some(next)) if "$`\"\\".contains(*next) || !(in_quotes || windows) => {
                plain.extend(chars.next())
            }
            _ => plain.push(c),
        }
    }
    plain
}

fn assignment(node: Node) -> Kind {
    let Some(name) = node.field("name") else {
        return Kind::Unknown;
    };
    let target = name.lowered(Kind::Variable(
        name.field("name").unwrap_or(name).text().into(),
    ));
    let value = node
        .field("value")
        .map_or_else(|| node.lowered(Kind::text("")), lower);
    let adds = name.kind() == "subscript"
        || node
            .source(name.range().end..node.range().end)
            .starts_with('+');
    if adds {
        Kind::append(target, value)
    } else {
        Kind::assign(target, value)
    }
}

fn expansion(node: Node) -> Kind {
    let mut parts = node.children().filter(|child| child.role() != "operator");
    let Some(name) = parts.next() else {
        return Kind::Unknown;
    };
    let variable = node.lowered(Kind::Variable(
        name.field("name").unwrap_or(name).text().into(),
    ));
    // The grammar takes `${A:-b-c.d}` for a substring, from an offset that is a sum.
    let after = node.source(name.range().end..node.range().end);
    let default = after.strip_prefix(":-").and_then(|it| it.strip_suffix('}'));
    if let Some(plain) = default.filter(|it| !it.contains(['$', '`', '"', '\'', '\\', '('])) {
        return Kind::Either(vec![variable, node.lowered(Kind::text(plain))]);
    }
    let rest: Vec<_> = parts.map(lower).collect();
    match node.field_text("operator") {
        "" | "?" | ":?" => variable.kind,
        "-" | ":-" => Kind::Either(vec![variable, node.lowered(Kind::concat(rest))]),
        "=" | ":=" => {
            let either = Kind::Either(vec![variable.clone(), node.lowered(Kind::concat(rest))]);
            let assignment = Kind::assign(variable.clone(), node.lowered(either));
            Kind::Either(vec![node.lowered(assignment), variable])
        }
        "+" | ":+" => Kind::concat(rest),
        "#" if rest.is_empty() => Kind::Unknown,
        _ => Kind::Blend(vec![variable, node.lowered(Kind::Test(rest))]),
    }
}

fn substitution(node: Node) -> Kind {
    let body = match node
        .field("redirect")
        .and_then(|redirect| redirect.field("destination"))
    {
        // `$(<file)`
        Some(file) => Kind::Command(vec![node.lowered(Kind::text("cat")), lower(file)]),
        None => Kind::Block(all(node)),
    };
    Kind::Capture(Box::new(node.lowered(body)))
}

fn command(node: Node) -> Expr {
    let (mut before, mut words, mut attached) = (Vec::new(), Vec::new(), Attached::default());
    for child in node.children() {
        match child.kind() {
            "variable_assignment" => before.push(lower(child)),
            "file_redirect" | "herestring_redirect" => attached.add(child),
            _ => words.push(lower(child)),
        }
    }
    let command = attached.apply(node.lowered(Kind::Command(words)));
    if before.is_empty() {
        return command;
    }
    before.push(command);
    node.lowered(Kind::Block(before))
}

fn redirected(node: Node) -> Expr {
    let mut attached = Attached::default();
    node.children()
        .filter(|child| child.role() != "body")
        .for_each(|child| attached.add(child));
    let mut statement = attached.apply(node.lower_field("body", lower));
    if node
        .field("body")
        .is_some_and(|body| body.kind() == "command")
    {
        statement.span = node.span();
    }
    statement
}

/// What the grammar hangs on a statement's redirections.
#[derive(Default)]
struct Attached {
    redirects: Vec<(Redirect, Expr)>,
    /// Arguments that follow a redirection.
    words: Vec<Expr>,
    /// `cat <<END | these`
    piped: Vec<Expr>,
    /// `cat <<END && these`
    following: Vec<Expr>,
}

impl Attached {
    fn add(&mut self, node: Node) {
        match node.kind() {
            "file_redirect" => self.add_file(node),
            "herestring_redirect" => self.redirects.extend(
                node.children()
                    .last()
                    .map(|text| (Redirect::FromText, lower(text))),
            ),
            "heredoc_redirect" => self.add_heredoc(node),
            _ => self.following.push(lower(node)),
        }
    }

    fn add_file(&mut self, node: Node) {
        let mut destinations = node
            .children()
            .filter(|child| child.role() == "destination");
        let Some(file) = destinations.next() else {
            return;
        };
        let operator = node.source(node.range().start..file.range().start);
        if file.kind() != "number" && !operator.starts_with('2') {
            let redirect = if operator.contains('>') {
                Redirect::ToFile
            } else {
                Redirect::FromFile
            };
            self.redirects.push((redirect, lower(file)));
        }
        self.words.extend(
            destinations
                .filter(|word| word.kind() != "number")
                .map(lower),
        );
    }

    fn add_heredoc(&mut self, node: Node) {
        let quoted = node
            .child("heredoc_start")
            .is_some_and(|start| start.text().contains(['\'', '"', '\\']));
        for child in node.children() {
            match (child.kind(), child.role()) {
                ("heredoc_body", _) => {
                    let literal = |text: &str| text.replace("\\$", "$").replace("\\`", "`");
                    let body = if quoted {
                        Kind::text(child.text())
                    } else {
                        child.interpolated(child.range(), literal, hole)
                    };
                    self.redirects
                        .push((Redirect::FromText, child.lowered(body)));
                }
                ("heredoc_start" | "heredoc_end", _) | (_, "operator" | "descriptor") => {}
                ("pipeline", "") => self.piped.extend(all(child)),
                (_, "argument") => self.words.push(lower(child)),
                _ => self.add(child),
            }
        }
    }

    /// The grammar gives redirections to a whole list or pipeline; they belong to its last command.
    fn apply(mut self, mut body: Expr) -> Expr {
        let span = body.span;
        if let Kind::Pipe(parts) | Kind::Block(parts) = &mut body.kind
            && parts
                .last()
                .is_some_and(|last| last.span.range().end == span.range().end)
            && let Some(last) = parts.pop()
        {
            parts.push(self.apply(last));
            return body;
        }
        if let Kind::Command(words) = &mut body.kind {
            words.append(&mut self.words);
        }
        if !self.redirects.is_empty() {
            body = Kind::Redirected(Box::new(body), self.redirects).at(span);
        }
        for (parts, join) in [
            (self.piped, Kind::Pipe as fn(_) -> _),
            (self.following, Kind::Block),
        ] {
            if !parts.is_empty() {
                body = join(std::iter::once(body).chain(parts).collect()).at(span);
            }
        }
        body
    }
}
