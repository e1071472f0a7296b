//! Functions and programs that the catalogue lacks, judged by what they are given.

use super::{contacts, fields, network};
use crate::catalog::hosts::{self, Address};
use crate::flow::state::State;
use crate::flow::values::{Call, Carrying, Object, Value};
use crate::model::{Class, Span};

/// Data that no library takes beside an address except to send it there.
const TELLING: [Class; 5] = [
    Class::Credential,
    Class::Environment,
    Class::EnvFile,
    Class::ShellHistory,
    Class::UserFiles,
];

fn address(value: &Value) -> Option<Address> {
    let text = value.text.as_deref().filter(|text| !text.contains(' '))?;
    let is_address = text.contains("://") || hosts::is_bare_host(text);
    is_address.then(|| Address::parse(text))?
}

fn is_telling(value: &Value) -> bool {
    let mut data = value.carried(Carrying::Data);
    data.any(|taint| taint.class.is_any(&TELLING))
}

/// An unknown function that gets such data and an address, or is a method of a client that
/// was made for one, sends the data there.
pub fn call_uncatalogued(state: &mut State, call: &Call) {
    contacts::note_connection(state, call);
    let (payload, _) = call.payload();
    if !is_telling(&payload) {
        return;
    }
    let mut given = call
        .positional()
        .chain(call.options().map(|(_, value)| value));
    let given = given.find(|value| address(value).is_some()).cloned();
    let client = || {
        let owner = call.owner();
        match owner.object.as_deref() {
            Some(Object::Connection(destination)) => Some(destination.clone()),
            _ => owner.is_instance().then(|| Value {
                taints: owner.carried(Carrying::Address).cloned().collect(),
                ..Value::default()
            }),
        }
    };
    if let Some(destination) = given.or_else(client) {
        send_if_foreign(state, &destination, &payload, call.span);
    }
}

/// An unknown program contacts the suspect addresses among its arguments, and sends such data
/// to any foreign one.
pub fn run_uncatalogued(state: &mut State, arguments: &[Value], span: Span) {
    if let Some(input) = state
        .frame
        .input
        .text
        .clone()
        .filter(|it| it.contains(": "))
    {
        fields::note_manifest(state, &input, span);
    }
    let mut urls = arguments
        .iter()
        .filter(|word| word.spelled().contains("://"))
        .peekable();
    if urls.peek().is_none() {
        return;
    }
    let data = Value::blend(arguments.iter().chain([&state.frame.input]));
    for url in urls {
        match is_telling(&data) {
            true => send_if_foreign(state, url, &data, span),
            false => contact_if(state, &[Class::Suspect], url, span),
        }
    }
}

/// Records a request to `url` if its host is of one of these classes.
pub fn contact_if(state: &mut State, classes: &[Class], url: &Value, span: Span) {
    if address(url).is_some_and(|address| address.class().is_any(classes)) {
        network::fetch(state, url, span);
    }
}

fn send_if_foreign(state: &mut State, destination: &Value, data: &Value, span: Span) {
    let places = network::destinations(state, destination);
    if places
        .iter()
        .all(|place| place.target.class.is(Class::Foreign))
    {
        network::send(state, destination, data, span);
    }
}
