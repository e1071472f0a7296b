//! What a library does that its arguments do not show: contacting its vendor, and saving a file.

use super::runtime::Runtime;
use super::{contacts, writing};
use crate::catalog::apis::ROLES;
use crate::catalog::sdks::{self, SDKS};
use crate::flow::state::State;
use crate::flow::values::{Call, Value};
use crate::model::Class;

pub fn note_client(state: &mut State, symbol: &str, call: &Call) {
    let Some(host) = sdks::host_of(symbol) else {
        return;
    };
    // An address that is spelled out is followed as any other is.
    match call.option(&ROLES.endpoints) {
        Some(endpoint) if endpoint.spelled().contains("://") => return,
        Some(_) => contacts::contact(state, &Value::default(), call.span),
        None => {}
    }
    let first = call.nth(0);
    let is_label = |text: &&str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let host = match first
        .known()
        .filter(is_label)
        .filter(|text| !text.is_empty())
    {
        Some(service) => host.replace("{}", service),
        None => host.replace("{}.", ""),
    };
    contacts::contact(state, &Value::text(format!("https://{host}")), call.span);
}

/// As in `image.save(path)`. Many a `save` takes a record or a buffer, so the argument must look like a path.
pub fn note_saving(runtime: &mut dyn Runtime, symbol: &str, call: &Call) {
    let name = call
        .method
        .or(symbol.rsplit('.').next())
        .unwrap_or_default();
    let named = || call.option(&ROLES.subject);
    let given = match name {
        _ if SDKS.savers.has_any_case(name) => named().or(call.positional().next()),
        _ if SDKS.capturers.has(name) => call.named("path"),
        _ => None,
    };
    if let Some(path) = given.filter(|value| is_path(value)) {
        writing::write(runtime, path, &Value::blend([&call.owner()]), call.span);
    }
}

fn is_path(value: &Value) -> bool {
    let text = value.spelled();
    let variable = text
        .strip_prefix("${__")
        .and_then(|rest| rest.strip_suffix('}'));
    value.object.is_none()
        && value.items.is_none()
        && !text.contains(['\n', ':'])
        && (text.contains(['.', '/'])
            || variable.is_some_and(|name| SDKS.path_words.matches(name))
            || value.is_opaque() && value.holds(Class::Input))
}
