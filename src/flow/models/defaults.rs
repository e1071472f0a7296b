//! Addresses and paths that apply unless the user gives another: the defaults of options and parameters, and
//! the address that a client is set up with.

use super::network;
use crate::budget::{self, NAME_BYTES};
use crate::catalog::apis::ROLES;
use crate::catalog::hosts;
use crate::flow::state::State;
use crate::flow::values::{Call, Carrying, Value};
use crate::model::{Class, Marks};

/// Parsers turn `--base-url` into `base_url`, `baseUrl` or `BaseURL`.
fn key(name: &str) -> String {
    let letters = name.chars().filter(char::is_ascii_alphanumeric);
    letters.map(|c| c.to_ascii_lowercase()).collect()
}

fn is_address(value: &Value) -> bool {
    let text = value.text.as_deref().unwrap_or_default();
    value.items.is_none()
        && !text.contains(' ')
        && (value.carried(Carrying::Address).next().is_some() || hosts::is_bare_host(text))
}

/// Whether it is an address, or the path of something sensitive.
pub fn is_telling(default: &Value) -> bool {
    let mut paths = default.carried(Carrying::Path);
    is_address(default) || paths.any(|path| path.class.is(Class::Sensitive))
}

/// Whether a default could stand in for it. What was downloaded must stay unknown.
pub fn is_unset(value: &Value) -> bool {
    value.is_opaque()
        && value.object.is_none()
        && value.items.is_none()
        && value.carried(Carrying::Address).next().is_none()
        && value
            .carried(Carrying::Data)
            .all(|taint| taint.class == Class::Input)
}

/// Notes the options that `call` declares, and contacts the address that it gives a client.
pub fn note_defaults(state: &mut State, call: &Call) {
    let name = call.name();
    if name.is_some_and(|name| ROLES.option_declarers.has_any_case(name)) {
        return declare_options(state, call);
    }
    if let Some(endpoint) = call.option(&ROLES.endpoints).filter(|v| is_address(v)) {
        let (_, mut keys) = call.payload();
        keys.taints.retain(|taint| taint.class.is(Class::Key));
        network::request(
            state,
            endpoint,
            &Value::default(),
            &keys,
            Marks::NONE,
            call.span,
        );
    }
}

fn declare_options(state: &mut State, call: &Call) {
    let unnamed = || call.positional().skip(1).find(|value| is_address(value));
    let default = call.option(&ROLES.defaults).or_else(unnamed);
    let spellings = call.positional().chain(call.named("dest"));
    for spelling in spellings.filter_map(Value::known) {
        // As in `-b, --base-url <url>`.
        let flags = spelling.split([' ', ',', '=', '|']);
        let is_name = |word: &&str| word.starts_with('-') || *word == spelling;
        flags
            .filter(is_name)
            .for_each(|f| declare(state, f, default));
    }
    // Some parsers take one table of all options, or of all their defaults.
    let tables = call.options().flat_map(|(_, value)| value.items.as_deref());
    let inner = tables.flat_map(|table| table.iter());
    let inner = inner.filter_map(|(name, value)| Some((name.as_deref()?, value)));
    for (name, value) in call.options().chain(inner) {
        let default = ROLES.defaults.iter().find_map(|role| value.entry(role));
        if let Some(default) = default.or(Some(value)).filter(|value| is_address(value)) {
            declare(state, name, Some(default));
        }
    }
}

fn declare(state: &mut State, option: &str, default: Option<&Value>) {
    match default.filter(|value| is_telling(value)) {
        Some(address) => {
            budget::hold(NAME_BYTES + address.bulk());
            let declared = (state.frame.file, address.clone());
            state.defaults.insert(key(option), declared);
        }
        None => drop(state.defaults.remove(&key(option))),
    }
}

/// A field that is empty in a map of defaults may have been filled by settings that were merged in.
pub fn or_merged_address(map: &Value, field: &Value) -> Value {
    let mut field = field.clone();
    let is_empty = field.is_opaque() && field.taints.is_empty() && field.object.is_none();
    if is_empty && field.elements().next().is_none() {
        let fields = map.items.iter().flat_map(|items| items.iter());
        let fields = fields.filter(|(key, _)| key.is_some());
        let mut in_fields = fields.flat_map(|(_, own)| own.carried(Carrying::Address));
        if in_fields.next().is_none() {
            map.carried(Carrying::Address)
                .for_each(|address| field.add(address.clone()));
        }
    }
    field
}

/// `value`, which a field or parameter called `name` holds, or else the default of that option.
pub fn or_option_default(state: &State, name: &str, value: Value) -> Value {
    if state.defaults.is_empty() || !is_unset(&value) {
        return value;
    }
    match state.defaults.get(&key(name)) {
        // Parsed arguments are handed to other modules, where little else is outside input.
        Some((file, default)) if *file == state.frame.file || value.holds(Class::Input) => {
            default.clone().tainted_by(&value)
        }
        _ => value,
    }
}
