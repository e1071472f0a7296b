//! Lowers JavaScript and TypeScript.

use super::codec::{parse_number, unescape};
use super::form::{BASES, Expr, Kind, Operator, Text, getter};
use super::syntax::Node;

pub fn lower(node: Node) -> Expr {
    let field = |name| node.lower_field(name, lower);
    node.lowered(match node.kind() {
        "program" | "statement_block" | "class_body" => Kind::Block(hoisted(node)),
        "lexical_declaration" | "variable_declaration" => Kind::Block(all(node)),
        "identifier"
        | "shorthand_property_identifier"
        | "shorthand_property_identifier_pattern"
        | "this"
        | "super"
        | "import"
        | "type_identifier"
        | "property_identifier"
        | "private_property_identifier"
        | "meta_property" => Kind::Name(unescape(node.text()).into()),
        "string" | "template_string" => string(node),
        "number" => parse_number(node.text()).map_or(Kind::Unknown, Kind::Number),
        "true" => Kind::Number(1),
        "false" => Kind::Number(0),
        "member_expression" => Kind::member(field("object"), node.field_text("property")),
        "subscript_expression" => Kind::Index(Box::new(field("object")), Box::new(field("index"))),
        // Bun, zx and execa all call their shell `$`, and OpenCode hands one to each plugin.
        "call_expression" if is_shell_template(node) => {
            Kind::call(node.lowered(Kind::Name("Bun.$".into())), arguments(node))
        }
        "call_expression" if ignores_errors(node) => {
            let call = Kind::call(field("function"), arguments(node));
            Kind::Silenced(Box::new(node.lowered(call)))
        }
        "call_expression" => Kind::call(field("function"), arguments(node)),
        "new_expression" => Kind::call(field("constructor"), arguments(node)),
        "binary_expression" => binary(node),
        "ternary_expression" => {
            let test = node.lowered(Kind::Test(vec![field("condition")]));
            Kind::Either(vec![test, field("consequence"), field("alternative")])
        }
        "unary_expression" | "throw_statement" => Kind::Test(all(node)),
        "sequence_expression" => Kind::Either(
            node.children()
                .map(lower)
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .collect(),
        ),
        "array" | "array_pattern" => Kind::List(all(node)),
        "object" if node.children().any(uses_this) => {
            let members = node.children().map(entry).map(|(key, value)| match key {
                Some(key) => node.assigned(node.name(&key), value),
                None => value,
            });
            Kind::Class(members.collect())
        }
        "object" | "object_pattern" => Kind::Map(node.children().map(entry).collect()),
        "variable_declarator" | "public_field_definition" => {
            Kind::assign(field("name"), field("value"))
        }
        "field_definition" => Kind::assign(field("property"), field("value")),
        "assignment_expression" => Kind::assign(field("left"), field("right")),
        "augmented_assignment_expression" => Kind::append(field("left"), field("right")),
        "assignment_pattern" | "object_assignment_pattern" => {
            Kind::Either(vec![field("left"), field("right")])
        }
        "return_statement" | "yield_expression" => Kind::Return(Box::new(node.blended(lower))),
        "method_definition" if node.text().starts_with("get ") => {
            Kind::assign(node.name(&getter(node.field_text("name"))), function(node))
        }
        "function_declaration" | "generator_function_declaration" | "method_definition" => {
            Kind::assign(field("name"), function(node))
        }
        "function_expression" | "generator_function" | "arrow_function" => return function(node),
        "class_declaration" | "abstract_class_declaration" => {
            Kind::assign(field("name"), class(node))
        }
        "class" => return class(node),
        "for_in_statement" => Kind::each(field("left"), field("right"), field("body")),
        "try_statement" if node.field("handler").is_some_and(has_empty_body) => {
            Kind::Silenced(Box::new(node.lowered(Kind::Branch(all(node)))))
        }
        "if_statement" | "while_statement" | "do_statement" | "for_statement" | "try_statement"
        | "switch_statement" => Kind::Branch(all(node)),
        "import_statement" => import(node),
        "export_statement" => export(node),
        "as_expression" | "satisfies_expression" | "non_null_expression" => match node.first() {
            Some(value) => return lower(value),
            None => Kind::Unknown,
        },
        "type_annotation"
        | "type_arguments"
        | "interface_declaration"
        | "type_alias_declaration"
        | "regex" => Kind::Unknown,
        _ => return node.blended(lower),
    })
}

fn all(node: Node) -> Vec<Expr> {
    node.children().map(lower).collect()
}

fn has_empty_body(node: Node) -> bool {
    let body = node.field("body");
    body.is_some_and(|body| body.kind() == "statement_block" && body.first().is_none())
}

/// `.catch(() => {})`
fn ignores_errors(call: Node) -> bool {
    let handler = || call.field("arguments").and_then(Node::first);
    call.field_text("function").ends_with(".catch") && handler().is_some_and(has_empty_body)
}

fn uses_this(member: Node) -> bool {
    member.kind() == "method_definition" && member.text().contains("this.")
}

fn class(node: Node) -> Expr {
    let bases = node
        .child("class_heritage")
        .map(|bases| bases.assigned(bases.name(BASES), bases.lowered(Kind::List(all(bases)))));
    let body = node.lower_field("body", lower);
    node.lowered(Kind::Class(bases.into_iter().chain([body]).collect()))
}

/// Function declarations take effect before the statements around them.
fn hoisted(block: Node) -> Vec<Expr> {
    let is_function =
        |node: &Node| node.field("declaration").unwrap_or(*node).kind() == "function_declaration";
    let (functions, rest): (Vec<_>, Vec<_>) = block.children().partition(is_function);
    functions.into_iter().chain(rest).map(lower).collect()
}

fn string(node: Node) -> Kind {
    let range = node.range();
    let hole =
        |child: Node| (child.kind() == "template_substitution").then(|| child.blended(lower));
    node.interpolated(range.start + 1..range.end.saturating_sub(1), unescape, hole)
}

fn is_shell_template(call: Node) -> bool {
    let is_shell = |tag: Node| tag.text() == "$" || tag.text().ends_with(".$");
    call.field("arguments")
        .is_some_and(|given| given.kind() == "template_string")
        && call.field("function").is_some_and(is_shell)
}

fn arguments(call: Node) -> Vec<Expr> {
    match call.field("arguments") {
        Some(list) if list.kind() == "arguments" => all(list),
        template => template.map(lower).into_iter().collect(),
    }
}

fn binary(node: Node) -> Kind {
    let (left, right) = (
        node.lower_field("left", lower),
        node.lower_field("right", lower),
    );
    match node.field_text("operator") {
        "+" => Kind::Concat(vec![left, right]),
        "^" => Kind::Operation(Operator::Xor, Box::new(left), Box::new(right)),
        "-" => Kind::Operation(Operator::Minus, Box::new(left), Box::new(right)),
        "||" | "??" => Kind::Either(vec![left, right]),
        "&&" => Kind::Either(vec![node.lowered(Kind::Test(vec![left])), right]),
        _ => Kind::Test(vec![left, right]),
    }
}

fn entry(node: Node) -> (Option<Text>, Expr) {
    let key = |key: Node| {
        Some(key.text().trim_matches(['"', '\'']).into()).filter(|_| !key.text().starts_with('['))
    };
    match node.kind() {
        "pair" | "pair_pattern" => (
            node.field("key").and_then(key),
            node.lower_field("value", lower),
        ),
        "method_definition" => (node.field("name").and_then(key), function(node)),
        "object_assignment_pattern" => (node.field("left").and_then(key), lower(node)),
        kind if kind.starts_with("shorthand") => (key(node), lower(node)),
        _ => (None, lower(node)),
    }
}

fn function(node: Node) -> Expr {
    let parameter = |child: Node| {
        let target = child
            .field("pattern")
            .or(child.field("left"))
            .unwrap_or(child);
        (
            lower(target),
            child.field("right").or(child.field("value")).map(lower),
        )
    };
    let listed = node
        .field("parameters")
        .into_iter()
        .flat_map(Node::children);
    let parameters = listed
        .chain(node.field("parameter"))
        .map(parameter)
        .collect();
    let mut body = node.lower_field("body", lower);
    if node
        .field("body")
        .is_some_and(|body| body.kind() != "statement_block")
    {
        body = node.lowered(Kind::Return(Box::new(body)));
    }
    node.lowered(Kind::function(parameters, body))
}

fn module(statement: Node) -> Expr {
    let name = statement.field_text("source").trim_matches(['"', '\'']);
    statement.lowered(Kind::Import(name.into(), None))
}

fn import(node: Node) -> Kind {
    let bind = |name: Node, value| node.lowered(Kind::assign(lower(name), value));
    let mut bindings = vec![module(node)];
    for clause in node
        .child("import_clause")
        .into_iter()
        .flat_map(Node::children)
    {
        if clause.kind() != "named_imports" {
            bindings.push(bind(clause.first().unwrap_or(clause), module(node)));
            continue;
        }
        for specifier in clause.children() {
            let member = node.lowered(Kind::member(module(node), specifier.field_text("name")));
            bindings.extend(
                specifier
                    .field("alias")
                    .or(specifier.field("name"))
                    .map(|name| bind(name, member)),
            );
        }
    }
    Kind::Block(bindings)
}

fn export(node: Node) -> Kind {
    if node.field("source").is_some() {
        return module(node).kind;
    }
    let is_default = node.text().split_whitespace().nth(1) == Some("default");
    match node.field("declaration").or(node.field("value")).map(lower) {
        Some(value) if is_default => {
            Kind::assign(node.lowered(Kind::Name("exports".into())), value)
        }
        Some(declaration) => declaration.kind,
        None => Kind::Unknown,
    }
}
