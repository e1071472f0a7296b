//! Lowers Python.

use unicode_normalization::UnicodeNormalization;

use super::codec::{parse_number, unescape};
use super::embed;
use super::form::{Argument, BASES, Expr, Kind, Operator, Text, getter};
use super::syntax::Node;

pub fn lower(node: Node) -> Expr {
    let field = |name| node.lower_field(name, lower);
    node.lowered(match node.kind() {
        "module" | "block" | "decorated_definition" | "with_statement" | "with_clause" => {
            Kind::Block(all(node))
        }
        "expression_statement" => return statement(node),
        "identifier" => Kind::Name(identifier(node)),
        "string" => string(node),
        "concatenated_string" => Kind::Concat(all(node)),
        "integer" => parse_number(node.text()).map_or(Kind::Unknown, Kind::Number),
        "true" => Kind::Number(1),
        "false" => Kind::Number(0),
        "attribute" => Kind::Member(
            Box::new(field("object")),
            node.field("attribute").map_or("".into(), identifier),
        ),
        "subscript" => subscript(node),
        "call" => call(node),
        "binary_operator" => binary(node),
        "boolean_operator" => Kind::Either(vec![field("left"), field("right")]),
        "conditional_expression" => conditional(node),
        "comparison_operator" | "not_operator" | "assert_statement" | "raise_statement" => {
            Kind::Test(all(node))
        }
        "list" | "tuple" | "set" | "expression_list" | "pattern_list" | "tuple_pattern"
        | "list_pattern" => Kind::List(all(node)),
        "dictionary" => Kind::Map(node.children().map(entry).collect()),
        "list_comprehension"
        | "set_comprehension"
        | "generator_expression"
        | "dictionary_comprehension" => {
            return comprehension(node);
        }
        "assignment" => Kind::assign(field("left"), field("right")),
        "augmented_assignment" => Kind::append(field("left"), field("right")),
        "named_expression" => Kind::assign(field("name"), field("value")),
        "as_pattern" => match node.first() {
            Some(value) => Kind::assign(field("alias"), lower(value)),
            None => Kind::Unknown,
        },
        "return_statement" | "yield" => {
            Kind::Return(Box::new(node.lowered(Kind::Either(all(node)))))
        }
        "function_definition" => {
            let function = Kind::function(parameters(node), field("body"));
            Kind::assign(field("name"), node.lowered(function))
        }
        "lambda" => Kind::function(
            parameters(node),
            node.lowered(Kind::Return(Box::new(field("body")))),
        ),
        "class_definition" => Kind::assign(field("name"), class(node)),
        "for_statement" => {
            let each = node.lowered(Kind::each(field("left"), field("right"), field("body")));
            Kind::Block(vec![each, field("alternative")])
        }
        "if_statement"
            if node.field_text("condition").replace('\'', "\"") == "__name__ == \"__main__\""
                && node.field("alternative").is_none() =>
        {
            Kind::Main(all(node))
        }
        "try_statement" if ignores_errors(node) => {
            Kind::Silenced(Box::new(node.lowered(Kind::Branch(all(node)))))
        }
        "if_statement" | "while_statement" | "try_statement" | "match_statement" => {
            Kind::Branch(all(node))
        }
        "import_statement" | "import_from_statement" => imports(node),
        "global_statement" | "nonlocal_statement" | "type" => Kind::Unknown,
        _ => return node.blended(lower),
    })
}

fn all(node: Node) -> Vec<Expr> {
    node.children().map(lower).collect()
}

fn ignores_errors(statement: Node) -> bool {
    let handlers = statement.children();
    let mut handlers = handlers.filter(|child| child.kind() == "except_clause");
    handlers.any(|handler| {
        let mut body = handler.child("block").into_iter().flat_map(Node::children);
        body.all(|statement| statement.kind() == "pass_statement")
    })
}

fn class(node: Node) -> Expr {
    let bases = node
        .field("superclasses")
        .map(|bases| bases.assigned(bases.name(BASES), bases.lowered(Kind::List(all(bases)))));
    let members = node.field("body").into_iter().flat_map(Node::children);
    let members = bases.into_iter().chain(members.map(class_member));
    node.lowered(Kind::Class(members.collect()))
}

/// A method's first parameter is its object, whatever it is called.
fn class_member(node: Node) -> Expr {
    let method = node.field("definition").unwrap_or(node);
    let decorators = || node.children().filter(|child| child.kind() == "decorator");
    if decorators().any(|it| it.text().ends_with("property")) {
        let function = Kind::function(parameters(method), method.lower_field("body", lower));
        let name = method.name(&getter(method.field_text("name")));
        return method.assigned(name, method.lowered(function));
    }
    let first = method.field("parameters").and_then(Node::first);
    let is_named = |first: &Node| {
        first.kind() != "list_splat_pattern" && !["self", "cls"].contains(&first.text())
    };
    if first.filter(is_named).is_none() || decorators().any(|it| it.text() == "@staticmethod") {
        return lower(node);
    }
    let (mut parameters, body) = (parameters(method), method.lower_field("body", lower));
    let object = method.lowered(Kind::Name("self".into()));
    let alias = (parameters.first_mut()).map(|(name, _)| {
        method.lowered(Kind::assign(
            std::mem::replace(name, object.clone()),
            object,
        ))
    });
    let span = body.span;
    let body = Kind::Block(alias.into_iter().chain([body]).collect()).at(span);
    let function = method.lowered(Kind::function(parameters, body));
    let defined = method.lowered(Kind::assign(method.lower_field("name", lower), function));
    node.lowered(Kind::Block(
        decorators().map(lower).chain([defined]).collect(),
    ))
}

/// Python reads identifiers in NFKC, so full-width `ｅｖａｌ` is `eval`.
fn identifier(node: Node) -> Text {
    let name = node.text();
    if name.is_ascii() {
        name.into()
    } else {
        name.nfkc().collect::<String>().into()
    }
}

fn statement(node: Node) -> Expr {
    match node.first() {
        Some(docstring)
            if docstring.kind() == "string" && docstring.child("interpolation").is_none() =>
        {
            let content = docstring.child("string_content").unwrap_or(docstring);
            embed::aside(content.text(), &node.origin().from(content.range().start))
        }
        _ => node.blended(lower),
    }
}

fn string(node: Node) -> Kind {
    let (Some(open), Some(close)) = (node.child("string_start"), node.child("string_end")) else {
        return Kind::text(node.text());
    };
    let raw = open.text().contains(['r', 'R']);
    let formatted = open.text().contains(['f', 'F']);
    let literal = |text: &str| {
        let text = if raw { text.to_owned() } else { unescape(text) };
        if formatted {
            text.replace("{{", "{").replace("}}", "}")
        } else {
            text
        }
    };
    let hole = |child: Node| {
        (child.kind() == "interpolation").then(|| child.lower_field("expression", lower))
    };
    node.interpolated(open.range().end..close.range().start, literal, hole)
}

/// `a if test else b` is `a` or `b`, and never the test.
fn conditional(node: Node) -> Kind {
    let mut parts = all(node);
    if let [_, test, _] = &mut parts[..] {
        *test = node.lowered(Kind::Test(vec![test.clone()]));
    }
    Kind::Either(parts)
}

fn subscript(node: Node) -> Kind {
    let value = Box::new(node.lower_field("value", lower));
    match node.field("subscript") {
        Some(slice) if slice.text().replace(' ', "") == "::-1" => Kind::Reverse(value),
        Some(slice) if slice.kind() == "slice" => Kind::Blend(vec![*value]),
        _ => Kind::Index(value, Box::new(node.lower_field("subscript", lower))),
    }
}

fn call(node: Node) -> Kind {
    let argument = |child: Node| match child.kind() {
        "keyword_argument" => Argument {
            name: Some(child.field_text("name").into()),
            value: child.lower_field("value", lower),
        },
        _ => Argument {
            name: None,
            value: lower(child),
        },
    };
    let arguments = match node.field("arguments") {
        Some(list) if list.kind() == "argument_list" => list.children().map(argument).collect(),
        generator => generator.map(argument).into_iter().collect(),
    };
    Kind::Call(Box::new(node.lower_field("function", lower)), arguments)
}

fn binary(node: Node) -> Kind {
    let (left, right) = (
        node.lower_field("left", lower),
        node.lower_field("right", lower),
    );
    let operator = match node.field_text("operator") {
        "+" => return Kind::Concat(vec![left, right]),
        "^" => Operator::Xor,
        "-" => Operator::Minus,
        "/" => Operator::Slash,
        "%" => Operator::Percent,
        _ => return Kind::Blend(vec![left, right]),
    };
    Kind::Operation(operator, Box::new(left), Box::new(right))
}

fn entry(node: Node) -> (Option<Text>, Expr) {
    if node.kind() != "pair" {
        return (None, lower(node));
    }
    let (key, value) = (
        node.lower_field("key", lower),
        node.lower_field("value", lower),
    );
    match key.as_text() {
        Some(name) => (Some(name.clone()), value),
        None => (None, node.lowered(Kind::Blend(vec![key, value]))),
    }
}

fn comprehension(node: Node) -> Expr {
    let clauses: Vec<_> = node
        .children()
        .filter(|child| child.role() != "body")
        .collect();
    clauses
        .into_iter()
        .rev()
        .fold(node.lower_field("body", lower), |body, clause| {
            node.lowered(match clause.kind() {
                "for_in_clause" => Kind::each(
                    clause.lower_field("left", lower),
                    clause.lower_field("right", lower),
                    body,
                ),
                _ => Kind::Either(vec![body, clause.lowered(Kind::Test(all(clause)))]),
            })
        })
}

fn parameters(function: Node) -> Vec<(Expr, Option<Expr>)> {
    let listed = function
        .field("parameters")
        .into_iter()
        .flat_map(Node::children);
    let named = listed.filter(|parameter| !parameter.kind().ends_with("_separator"));
    let lowered = named.map(|parameter| {
        let name = parameter
            .field("name")
            .or(parameter.first())
            .unwrap_or(parameter);
        (lower(name), parameter.field("value").map(lower))
    });
    lowered.collect()
}

fn imports(node: Node) -> Kind {
    let from = node.field("module_name").map(Node::text);
    let imported = node
        .children()
        .filter(|child| child.role() == "name" || child.kind() == "wildcard_import");
    let bindings = imported.map(|child| {
        let name = child.field("name").unwrap_or(child).text();
        let import = |module: &str, member: Option<&str>| {
            child.lowered(Kind::Import(module.into(), member.map(Into::into)))
        };
        let bind = |name: &str, value| {
            child.lowered(Kind::assign(child.lowered(Kind::Name(name.into())), value))
        };
        match (
            from,
            child.field("alias").map(Node::text),
            name.split_once('.'),
        ) {
            (Some(module), alias, _) => bind(alias.unwrap_or(name), import(module, Some(name))),
            (None, None, Some((top, _))) => child.lowered(Kind::Block(vec![
                import(name, None),
                bind(top, import(top, None)),
            ])),
            (None, alias, _) => bind(alias.unwrap_or(name), import(name, None)),
        }
    });
    Kind::Block(bindings.collect())
}
