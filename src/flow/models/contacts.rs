//! The hosts that a package contacts in ways that no rule judges, and the whole addresses behind
//! all of its hosts. Both are for the capability profile and for policy alone.

use super::network;
use crate::budget::{self, NAME_BYTES};
use crate::catalog::clients::{CLIENTS, urls};
use crate::catalog::commands::{Command, Effect};
use crate::catalog::hosts::Address;
use crate::flow::state::State;
use crate::flow::values::{Call, Value};
use crate::model::{Action, Behaviour, Class, Span};

/// Whether the program's entry already follows its addresses, or hands them to another program.
fn accounts_for_urls(entry: &Command) -> bool {
    matches!(
        entry.does,
        Effect::Request
            | Effect::Wrap
            | Effect::Clone
            | Effect::Echo
            | Effect::Printf
            | Effect::Measure
            | Effect::Nothing
            | Effect::Write
            | Effect::Publish
            | Effect::Mail
    )
}

/// The value of one of the options that `is_option` accepts, if the word at `index` gives one.
fn option_value(words: &[Value], index: usize, is_option: impl Fn(&str) -> bool) -> Option<Value> {
    let (word, text) = (&words[index], words[index].spelled());
    if is_option(text) {
        let value = words.get(index + 1)?;
        return (!value.spelled().starts_with('-')).then(|| value.clone());
    }
    let joined = text.split_once('=').filter(|(name, _)| is_option(name));
    let attached = || text.split_at_checked(2).filter(|(name, _)| is_option(name));
    Some(word.retold(joined.or_else(attached)?.1))
}

pub fn contact(state: &mut State, destination: &Value, span: Span) {
    network::note_addresses(state, destination, span);
    let (stance, marks) = (state.frame.stance, state.frame.marks);
    let action = match state.frame.input.flows().is_empty() {
        true => Action::Fetch,
        false => Action::Send,
    };
    for place in network::destinations(state, destination) {
        let target = place.target;
        if state
            .recorder
            .contacts
            .known
            .insert((target.clone(), span, stance))
        {
            budget::keep(2 * NAME_BYTES);
            state
                .recorder
                .contacts
                .unjudged
                .push(Behaviour::new(action, target, span, stance, marks));
        }
    }
}

/// `value` stands where a host must, so a name of one word is a host too.
fn contact_host(state: &mut State, value: &Value, span: Span) {
    match value.known() {
        // A socket of this machine.
        Some(text) if text.is_empty() || text.starts_with('/') || text.starts_with("unix:") => {}
        Some(text) if !text.contains("://") => {
            let hosts = text.trim_start_matches("tcp:").split(',');
            // SQL Server writes a port after a comma, and an instance after a backslash.
            for host in hosts.filter(|host| host.parse::<u16>().is_err()) {
                let host = host.split('\\').next().unwrap_or(host);
                contact(state, &value.retold(format!("tcp://{host}")), span);
            }
        }
        _ => contact(state, value, span),
    }
}

/// `value` may be anything, so it counts only if it looks like an address.
fn contact_if_address(state: &mut State, value: &Value, span: Span) {
    let text = value.spelled();
    if !text.contains(' ') && (is_url(text) || CLIENTS.is_remote(text)) {
        contact(state, value, span);
    }
}

/// The hosts among a program's arguments.
pub fn note_client(
    state: &mut State,
    name: &str,
    entries: &[&Command],
    words: &[Value],
    span: Span,
) {
    let client = CLIENTS.named(name);
    if client.is_some_and(|client| client.quiet) {
        return;
    }
    let is_followed = entries.iter().any(|entry| accounts_for_urls(entry));
    let is_own = |option: &str| {
        client.is_some_and(|client| match option.len() {
            ..=2 => client.options.has(option),
            _ => client.options.has_any_case(option),
        })
    };
    for (index, word) in words.iter().enumerate() {
        let text = word.spelled();
        if let Some(host) = option_value(words, index, is_own) {
            contact_host(state, &host, span);
        } else if is_followed {
        } else if let Some(value) =
            option_value(words, index, |option| CLIENTS.options.has_any_case(option))
        {
            contact_if_address(state, &value, span);
        } else if text.contains("://") {
            contact_urls(state, word, span);
        } else if client.is_some() && text.contains("host=") {
            let settings = text.split([' ', ';']);
            for host in settings.filter_map(|setting| setting.strip_prefix("host=")) {
                contact_host(state, &word.retold(host), span);
            }
        } else if client.is_some_and(|client| client.operands) && !text.starts_with('-')
            || text.starts_with("git@")
        {
            contact_if_address(state, word, span);
        }
    }
}

/// A URL by itself, as the value of an option, or in JSON. One in a sentence is only text.
fn contact_urls(state: &mut State, word: &Value, span: Span) {
    let text = word.spelled();
    if text.starts_with('{') && text.contains('"') {
        let values = urls(text).filter(|(at, _)| text[..*at].ends_with('"'));
        values.for_each(|(_, url)| contact_if_address(state, &Value::text(url), span));
    } else if let Some((at, _)) = urls(text).next().filter(|_| !text.contains(' ')) {
        contact_if_address(state, &word.retold(&text[at..]), span);
    }
}

/// The hosts among the arguments of a function that the catalogue lacks.
pub fn note_connection(state: &mut State, call: &Call) {
    for (_, value) in call
        .options()
        .filter(|(name, _)| CLIENTS.keywords.has_any_case(name))
    {
        for host in value.spread() {
            contact_if_address(state, &host, call.span);
        }
    }
    let Some(first) = call.positional().next().filter(|it| it.text.is_some()) else {
        return;
    };
    let name = call.name();
    let scheme = first.spelled().split_once("://");
    if name.is_some_and(|name| CLIENTS.connectors.has_any_case(name))
        || scheme.is_some_and(|(scheme, _)| CLIENTS.schemes.matches(scheme))
    {
        contact_if_address(state, first, call.span);
    }
}

pub fn note_host_variable(state: &mut State, name: &str, value: &Value, span: Span) {
    if CLIENTS.variables.matches(name) && !name.contains(char::is_lowercase) {
        contact_if_address(state, value, span);
    }
}

fn is_url(text: &str) -> bool {
    let is_remote =
        |address: Address| address.host.contains('.') || address.class() != Class::Local;
    text.contains("://") && Address::parse(text).is_some_and(is_remote)
}
