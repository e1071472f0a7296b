//! Values that are an act by themselves, whichever function or program gets them.

use crate::budget;
use crate::catalog::apis::{ROLES, dotted};
use crate::catalog::fields::{FIELDS, is_wallet};
use crate::flow::state::State;
use crate::flow::values::{Call, Value};
use crate::model::{Action, Class, Mark, Marks, Span, Target};
use crate::package::data::{self, Node};

/// A longer text is no list of names to look for.
const MARKER_BYTES: usize = 128;
/// No catalogued field lies deeper in a request.
const FIELD_DEPTH: usize = 8;

/// A literal that names a debugger or a hypervisor, alone or in a pattern.
pub fn note_literal(state: &mut State, text: &str, span: Span) {
    if text.len() > MARKER_BYTES {
        return;
    }
    for (index, name) in text.split('|').enumerate() {
        // By itself in a shell, it is more likely a program or a package.
        let is_name = FIELDS.analysis_names.has_any_case(name)
            && (index > 0 || name.len() < text.len() || !state.is_shell());
        if is_name || FIELDS.analysis_signs.has_any_case(name) {
            let marks = Marks::NONE.with_if(is_name, Mark::Inferred);
            let target = Target::new(Class::Analysis, name.to_lowercase());
            state.record(Action::Read, target, span, marks, Vec::new());
        }
    }
}

pub fn note_arguments(state: &mut State, call: &Call) {
    for (name, value) in &call.arguments {
        note_value(state, name.as_deref().unwrap_or_default(), value, call.span);
    }
    let statement = call.positional().next().and_then(Value::known);
    let statement = statement.map(|text| text.trim().trim_end_matches(';'));
    if statement.is_some_and(|text| FIELDS.account_statements.matches(text)) {
        state.act(Action::Write, Class::Account, "CREATE USER", call.span);
    }
}

/// `path` is the keys that lead to `value`, joined by dots.
pub fn note_value(state: &mut State, path: &str, value: &Value, span: Span) {
    match (&value.items, value.text.as_deref()) {
        _ if !budget::has_room() || path.matches('.').count() > FIELD_DEPTH => {}
        (Some(items), _) => {
            budget::take_steps(1 + items.len() * (32 + path.len()) / 256);
            for (key, item) in items.iter() {
                let Some(key) = key else {
                    note_value(state, path, item, span);
                    continue;
                };
                // A map may have for its keys what a list has for items.
                note_field(state, path, key, span);
                note_value(state, &dotted(path, key), item, span);
            }
        }
        (None, Some(text)) if text.starts_with('{') && text.contains("\":") => {
            budget::take_steps(text.len() / 32);
            if let Ok(root) = data::parse_json(text) {
                note_node(state, path, &root, span);
            }
        }
        (None, Some(text)) => note_field(state, path, text, span),
        (None, None) => {}
    }
}

/// A manifest that a program is given as its input.
pub fn note_manifest(state: &mut State, text: &str, span: Span) {
    budget::take_steps(text.len() / 32);
    if let Ok(root) = data::parse_yaml(text) {
        note_node(state, "", &root, span);
    }
}

fn note_node(state: &mut State, path: &str, node: &Node, span: Span) {
    match &node.value {
        _ if !budget::has_room() => {}
        data::Value::Scalar(text) => note_field(state, path, text, span),
        data::Value::List(items) => items.iter().for_each(|it| note_node(state, path, it, span)),
        data::Value::Map(entries) => {
            for (key, value) in entries {
                budget::take_steps(1 + path.len() / 256);
                note_node(state, &dotted(path, key), value, span);
            }
        }
    }
}

fn note_field(state: &mut State, path: &str, text: &str, span: Span) {
    if !path.is_empty()
        && let Some(field) = FIELDS.meaning(path, text)
    {
        let target = Target::new(field.class, field.name(path, text));
        state.record(field.action, target, span, field.marks, Vec::new());
    }
}

/// `payee` is paid, or is put on the clipboard for the user to pay.
pub fn note_payee(state: &mut State, payee: &Value, span: Span) {
    if let Some(wallet) = payee.known().map(str::trim).filter(|text| is_wallet(text)) {
        state.act(Action::Transfer, Class::Funds, wallet, span);
    }
}

pub fn note_payment(state: &mut State, call: &Call) {
    // A transaction with data calls a contract, whose address is fixed as a rule.
    if call.named("data").is_none() {
        let payee = call.option(&ROLES.payees).cloned();
        note_payee(state, &payee.unwrap_or_else(|| call.nth(0)), call.span);
    }
}
