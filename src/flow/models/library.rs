//! Finds what a call of a library function or of a handle's method means.

use super::proxies::Route;
use super::runtime::{Bindings, Runtime};
use super::{defaults, disk, fields, network, proxies, uncatalogued, writing};
use crate::catalog::apis::{Api, Operation, ROLES};
use crate::catalog::hosts;
use crate::catalog::languages::Feature;
use crate::catalog::traffic::TRAFFIC;
use crate::flow::resolve::Files;
use crate::flow::state::State;
use crate::flow::values::{Call, Carrying, Object, Value, text};
use crate::lang;
use crate::model::{Action, Class, Mark, Marks, Span};
use crate::package::Language;

/// How many folders above the package a list of ancestors names.
const CLIMBS: usize = 8;

pub fn unknown_call(runtime: &mut dyn Bindings, symbol: &str, call: &Call) -> Value {
    let (owner, given) = (call.owner(), call.blend().computed());
    uncatalogued::call_uncatalogued(runtime.state(), call);
    defaults::note_defaults(runtime.state(), call);
    fields::note_arguments(runtime.state(), call);
    // `json.dump(data, file)` and its like write into the handle that they are given.
    let handles = || call.positional().filter_map(|it| it.object.as_deref());
    let file = handles().find(|object| matches!(object, Object::File(_)));
    let connection = || handles().find(|object| matches!(object, Object::Connection(_)));
    if let Some(handle) = file.or_else(connection) {
        let content = call
            .positional()
            .filter(|value| value.object.is_none() || value.holds(Class::Remote))
            .cloned()
            .reduce(Value::or);
        put_value(
            runtime,
            handle,
            &content.unwrap_or_default(),
            &Value::default(),
            call.span,
        );
    }
    if let (Some((expr, _)), Some(method)) = (&call.receiver, call.method)
        && ROLES.writing_methods.has_any_case(method)
        && !given.taints.is_empty()
        && (owner.symbol.is_none() || owner.is_instance())
    {
        runtime.store(expr, None, given.clone(), call.span);
    }
    let called = [symbol, "()"].concat();
    let keeps_handle = owner.object.clone().filter(|object| {
        matches!(**object, Object::Connection(_))
            && call
                .method
                .is_some_and(|method| method.starts_with("get") || method == "on")
    });
    let result = Value {
        object: keeps_handle,
        ..Value::symbol(runtime.state().apis().canonical(&called))
    };
    let mut result = result
        .tainted_by(&call.function)
        .tainted_by(&Value::blend([&owner]))
        .tainted_by(&given)
        .partial();
    result = runtime
        .files()
        .perhaps_read_from(result, call.arguments.iter().map(|(_, value)| value));
    // What is written to an interpreter that waits for its input is run.
    if owner.holds(Class::RemoteShell)
        && call
            .method
            .is_some_and(|method| ROLES.feeding_methods.has(method))
    {
        let code = call.named("input").cloned().unwrap_or_else(|| call.nth(0));
        runtime.run_code(
            lang::guess(code.spelled()).unwrap_or(Language::Shell),
            &code,
            call.span,
        );
    }
    // An object built from a key uses it rather than carries it, unless it is a container.
    let name = symbol.rsplit('.').next().unwrap_or(symbol);
    if name.starts_with(char::is_uppercase)
        && !ROLES.containers.matches(name)
        && runtime.frame().language.has(Feature::CapitalisedClasses)
    {
        result.taints.retain(|taint| !taint.class.is(Class::Key));
    }
    if !result.taints.is_empty() && ROLES.key_consumers.matches(symbol) {
        result
            .taints
            .retain(|taint| !taint.class.is_any(&[Class::Key, Class::Wallet]));
    }
    result
}

pub fn put(runtime: &mut dyn Runtime, handle: &Object, method: &str, call: &Call) {
    let (payload, authentication) = call.payload();
    let first = call.nth(0);
    let is_archive = matches!(handle, Object::File(path) if hosts::is_download_name(path.spelled()) || path.symbol.is_some());
    let names_file = ROLES.packing_methods.has_any_case(method)
        && (is_archive || method != "write")
        && first.carried(Carrying::Path).next().is_some();
    let content = if names_file {
        disk::read(&mut runtime.files(), &first, call.span)
    } else {
        first.tainted_by(&payload)
    };
    put_value(runtime, handle, &content, &authentication, call.span);
}

pub fn put_value(
    runtime: &mut dyn Runtime,
    handle: &Object,
    content: &Value,
    authentication: &Value,
    span: Span,
) {
    match handle {
        Object::Connection(destination) => drop(network::request(
            runtime.state(),
            destination,
            content,
            authentication,
            Marks::NONE
                .with_if(is_body(content), Mark::Posted)
                .with_if(content.is_supplied(), Mark::Supplied),
            span,
        )),
        // An archive built in a buffer leaves its data in the buffer's variable.
        Object::File(buffer)
            if buffer.symbol.is_some()
                && let Some(name) = buffer
                    .spelled()
                    .strip_prefix("${__")
                    .and_then(|hole| hole.strip_suffix('}')) =>
        {
            runtime.bind(&name.into(), buffer.clone().tainted_by(content), span);
            writing::write(runtime, buffer, content, span);
        }
        Object::File(path) => writing::write(runtime, path, content, span),
        _ => {}
    }
}

/// Whether there is something to send. A connection that is handed to a reader carries its reply.
fn is_body(value: &Value) -> bool {
    let mut data = value.carried(Carrying::Data);
    !value.is_opaque() || value.items.is_some() || data.any(|it| it.class != Class::Remote)
}

pub fn send_call(state: &mut State, destination: &Value, call: &Call) -> Value {
    let verification = call.option(&ROLES.verification);
    if verification.is_some_and(|value| value.number == Some(0)) {
        state.act(Action::Disable, Class::Tls, "", call.span);
    }
    let destination = match destination.object.as_deref() {
        Some(Object::Connection(known)) => known.clone(),
        _ => destination.clone(),
    };
    let (payload, authentication) = call.payload();
    // A session sends the headers that it was given earlier, and keeps its proxies.
    let session = call.owner();
    let authentication = authentication.tainted_by(&session);
    let kept = ROLES.proxies.iter().find_map(|name| session.entry(name));
    let proxies = call.option(&ROLES.proxies).or(kept).map(proxies::listed);
    let route = Route {
        proxies: proxies.unwrap_or_default(),
        // A bundled authority is as good as none.
        is_unverified: verification
            .is_some_and(|value| value.known().is_some() && value.number != Some(1)),
    };
    proxies::pass_through(
        state,
        &route,
        &destination,
        [&payload, &authentication],
        call.span,
    );
    fields::note_arguments(state, call);
    let marks = request_marks(call);
    network::request(
        state,
        &destination,
        &payload,
        &authentication,
        marks,
        call.span,
    )
}

/// Whether the call gives the request a body, or a port apart from its address.
fn request_marks(call: &Call) -> Marks {
    let name = call.name();
    let method = call.named("method").and_then(Value::known);
    let mut verbs = name.into_iter().chain(method);
    let body = call.option(&ROLES.bodies);
    let is_posted =
        verbs.any(|verb| ROLES.posting_methods.has_any_case(verb)) || body.is_some_and(is_body);
    let named = call
        .options()
        .filter(|(name, _)| ROLES.bodies.has_any_case(name));
    let second = call.positional().nth(1).filter(|_| body.is_none());
    let mut contents = named.map(|(_, value)| value).chain(second);
    let is_supplied = is_posted && contents.any(Value::is_supplied);
    // As in `(host, port)`.
    let pairs = call
        .positional()
        .filter_map(|pair| pair.items.as_deref()?.get(1));
    let paired = pairs.filter_map(|(key, port)| key.is_none().then_some(port));
    let mut ports = paired
        .chain(call.positional().take(2))
        .chain(call.named("port"));
    let is_unusual = ports.any(|port| TRAFFIC.is_unusual_port(port.spelled()));
    Marks::NONE
        .with_if(is_posted, Mark::Posted)
        .with_if(is_supplied, Mark::Supplied)
        .with_if(is_unusual, Mark::UnusualPort)
}

/// A library name that is a value without being called.
pub fn property(files: &mut Files, api: &Api, owner: &Value, span: Span) -> Value {
    match api.does {
        Operation::Environment => Value::source(Class::Environment, "", span, "takes"),
        Operation::Source if api.class == Some(Class::Input) => {
            let arguments = files.state.frame.arguments.clone();
            let mut given =
                Value::union(&*arguments).tainted_by(&files.state.frame.input.unspelled());
            for argument in &*arguments {
                given.provenance.add(argument);
                given = files.naming(given, argument.spelled());
            }
            given.tainted_by(&Value::source(Class::Input, "", span, "takes"))
        }
        Operation::Source => Value::source(api.class.unwrap_or(Class::Input), "", span, "reads"),
        Operation::Act if let Some((action, class)) = api.action.zip(api.class) => {
            files.state.act(action, class, "", span);
            Value::default()
        }
        Operation::Serve => network::serve(files.state, span),
        Operation::OwnPath => files.own_path(),
        Operation::OwnText => files.perhaps_read_from(Value::default(), [&files.own_path()]),
        Operation::Ancestors => {
            let upwards =
                std::iter::successors(Some(text::parent(owner)), |path| Some(text::parent(path)));
            Value::list(upwards.take(owner.spelled().matches('/').count() + CLIMBS))
        }
        Operation::Parent
            if owner.text.is_none()
                && owner
                    .symbol
                    .as_deref()
                    .is_none_or(|symbol| symbol == "import.meta") =>
        {
            text::parent(&files.own_path())
        }
        Operation::Parent => text::parent(owner),
        _ => Value::default(),
    }
}

/// A `(host, port)` pair stands for its host.
pub fn first_of(value: &Value) -> Value {
    value.spread().into_iter().next().unwrap_or_default()
}
