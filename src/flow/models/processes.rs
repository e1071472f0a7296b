//! Library calls that start a program, or join its streams to something.

use super::runtime::{Bindings, Runtime};
use super::{library, network};
use crate::catalog::apis::{Api, ROLES};
use crate::flow::frame::InFrame;
use crate::flow::values::{Call, Object, Position, Value, text};
use crate::model::Class;
use crate::package::Language;

/// `dup2` binds the standard streams to a connection, and `pipe` joins two streams.
pub fn attach(runtime: &mut dyn Runtime, call: &Call) -> Value {
    let (from, to) = (call.owner(), call.nth(0));
    match to.object.as_deref() {
        _ if call.method != Some("pipe") => network::remote_shell(runtime.state(), &to, call.span),
        Some(handle) => library::put_value(runtime, handle, &from, &Value::default(), call.span),
        None if to.holds(Class::RemoteShell) => {
            runtime.run_sources(
                Language::Shell,
                &from.unspelled(),
                Position::Start,
                call.span,
            );
            network::remote_shell(runtime.state(), &from, call.span)
        }
        None => {}
    }
    to.tainted_by(&from)
}

pub fn spawn(runtime: &mut dyn Bindings, api: &Api, subject: &Value, call: &Call) -> Value {
    if let Some(stream) = call.option(&ROLES.streams).filter(|stream| {
        matches!(stream.object.as_deref(), Some(Object::Connection(_)))
            || call
                .named("stdin")
                .is_some_and(|input| input.holds(Class::Remote))
                && stream
                    .symbol
                    .as_deref()
                    .is_some_and(|symbol| symbol.ends_with("fileno()"))
    }) {
        network::remote_shell(runtime.state(), stream, call.span);
    }
    let through_shell = call
        .named("shell")
        .is_some_and(|shell| shell.number != Some(0));
    let is_line = subject.items.is_none()
        && call
            .positional()
            .nth(1)
            .is_none_or(|next| next.entry("cwd").is_some())
        && subject.spelled().contains(' ');
    let words = call.positional().skip(api.subject).filter(|word| {
        word.items
            .as_ref()
            .is_none_or(|items| items.iter().all(|(key, _)| key.is_none()))
    });
    let words = Value::spread_all(words);
    if subject.items.is_some() {
        runtime.run_other_lists(subject, call.span);
    }
    let input = call
        .named("input")
        .or(call.named("stdin"))
        .cloned()
        .unwrap_or_default();
    runtime.within(
        |frame| (frame.input, frame.captured) = (input, true),
        |runtime| match through_shell || is_line {
            true => runtime.run_code(
                Language::Shell,
                &if subject.items.is_some() {
                    text::join(&words, " ", call.span)
                } else {
                    subject.clone()
                },
                call.span,
            ),
            false => runtime.run_program(&words, call.span),
        },
    )
}
