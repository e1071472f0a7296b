//! Library operations with no effect but their result.

use super::call::Call;
use super::text;
use super::value::Value;
use crate::catalog::apis::{Api, Codec, Operation};
use crate::lang::codec;

/// Operations with no effect but their result.
pub fn compute(api: &Api, subject: Value, next: Value, call: &Call) -> Value {
    let span = call.span;
    let all = || {
        call.receiver
            .iter()
            .map(|(_, receiver)| receiver)
            .filter(|receiver| receiver.text.is_some())
            .chain(call.positional())
            .cloned()
            .collect::<Vec<_>>()
    };
    match api.does {
        Operation::Home => Value::text("~"),
        Operation::Parent => text::parent(&subject),
        Operation::JoinPath => text::join(&all(), "/", span),
        Operation::Same
            if subject
                .elements()
                .next()
                .is_some_and(|code| code.number.is_some())
                && call
                    .function
                    .symbol
                    .as_deref()
                    .is_some_and(|symbol| symbol.starts_with("byte")) =>
        {
            text::characters(&[subject], span)
        }
        Operation::Same => subject,
        Operation::Select => Value::blend(&all())
            .tainted_by(&subject)
            .narrowed(call.nth(0).spelled()),
        Operation::Measure => Value::default(),
        Operation::Serialize => text::serialized(&subject),
        Operation::Encode => Value::blend([&subject]).through(span, || "encoded".into()),
        Operation::Decode => match api
            .codec
            .filter(|codec| *codec != Codec::Named)
            .or_else(|| codec::named(next.known()?))
        {
            Some(Codec::Opaque) => {
                text::decode(Codec::Opaque, &call.nth(0).tainted_by(&call.blend()), span)
            }
            Some(codec) => text::decode(codec, &subject, span),
            None if subject
                .elements()
                .next()
                .is_some_and(|code| code.number.is_some()) =>
            {
                text::characters(&[subject], span)
            }
            None => subject,
        },
        Operation::Character => {
            text::characters(&call.positional().cloned().collect::<Vec<_>>(), span)
        }
        Operation::CharacterCode => subject
            .known()
            .and_then(|text| text.chars().next())
            .map_or_else(
                || Value::blend([&subject]),
                |c| Value::number(i64::from(u32::from(c))),
            ),
        Operation::Join => match (subject.items.is_some(), next.items.is_some()) {
            (true, _) => text::join(&subject.spread(), next.known().unwrap_or(","), span)
                .tainted_by(&subject),
            (_, true) => text::join(&next.spread(), subject.spelled(), span).tainted_by(&next),
            _ if subject.known() == Some("") => next,
            _ if next.known() == Some("") => subject,
            _ => Value::blend([&subject, &next]),
        },
        Operation::Split => match (
            subject.known().filter(|text| text.len() <= 8192),
            next.known(),
        ) {
            (Some(text), Some("")) => {
                Value::list(text.chars().map(|c| subject.retold(c.to_string())))
            }
            (Some(text), separator) => Value::list(
                text.split(separator.unwrap_or(" "))
                    .map(|piece| subject.retold(piece)),
            ),
            (None, Some("=")) => Value::blend([&subject]).narrowed(""),
            _ => Value::blend([&subject]),
        },
        Operation::Replace => match (
            subject.text.as_deref().filter(|text| text.len() <= 8192),
            next.known().filter(|old| !old.is_empty()),
        ) {
            (Some(text), Some(old)) if call.nth(1).spelled().len() <= 256 => text::noticed(
                subject
                    .retold(text.replace(old, call.nth(1).spelled()))
                    .tainted_by(&call.nth(1)),
                span,
            ),
            _ => subject.tainted_by(&call.nth(1)),
        },
        Operation::Format
            if call
                .receiver
                .as_ref()
                .is_some_and(|(_, receiver)| receiver.text.is_some()) =>
        {
            text::format(
                &subject,
                &call
                    .arguments
                    .iter()
                    .map(|(_, value)| value.clone())
                    .collect::<Vec<_>>(),
                span,
            )
        }
        Operation::Format => text::format(&subject, all().get(1..).unwrap_or_default(), span),
        _ => call.blend(),
    }
}
