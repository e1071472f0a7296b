//! Library operations with no effect but their result.

use super::call::Call;
use super::provenance::Fidelity;
use super::taint::{Carrying, Taint};
use super::text;
use super::value::Value;
use crate::catalog::apis::{Api, Codec, Operation};
use crate::lang::codec;
use crate::model::{Class, MAX_FOLDED_BYTES, MAX_LIST_ITEMS};

/// Operations with no effect but their result.
pub fn compute(api: &Api, subject: Value, next: Value, call: &Call) -> Value {
    let span = call.span;
    let all = || {
        call.receiver
            .iter()
            .map(|(_, receiver)| receiver)
            .filter(|receiver| {
                receiver.text.is_some()
                    && !(is_module(receiver) && call.nth(0).spelled().starts_with("./"))
            })
            .chain(call.positional())
            .cloned()
            .collect::<Vec<_>>()
    };
    match api.does {
        Operation::Home => Value::text("~"),
        Operation::Parent => text::parent(&subject),
        Operation::Sibling => text::join(&[text::parent(&subject), next], "/", span),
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
        Operation::JoinAddress
            if next.spelled().contains("://") && !subject.spelled().contains("://") =>
        {
            text::join(&[next, subject], "/", span)
        }
        Operation::Same | Operation::JoinAddress => subject,
        Operation::Trim => match (subject.known(), next.known()) {
            (Some(text), Some(edge)) => {
                subject.retold(text.trim_start_matches(|c| edge.contains(c)))
            }
            (None, Some(edge)) if !edge.trim().is_empty() => {
                subject.limited_to(Fidelity::Rewritten)
            }
            _ => subject,
        },
        Operation::Select => Value::blend(&all())
            .tainted_by(&subject)
            .excerpted()
            .narrowed(call.nth(0).spelled())
            .quoted(),
        // Names give nothing away, but lead to every value.
        Operation::Keys if subject.holds(Class::Environment) => Value {
            taints: Taint::new(Carrying::Path, Class::Environment, "", span, "names").into(),
            ..Value::default()
        },
        Operation::Measure | Operation::Keys => Value::default(),
        Operation::Serialize => text::serialized(&subject),
        Operation::Encode => Value::blend([&subject])
            .computed()
            .through(span, || "encoded".into()),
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
            _ if subject.known() == Some("") => next.limited_to(Fidelity::Rewritten),
            _ if next.known() == Some("") => subject.limited_to(Fidelity::Rewritten),
            _ => Value::blend([&subject, &next]),
        },
        Operation::Split => split(&subject, next.known()),
        Operation::Replace => {
            let new = call.nth(1);
            match (
                subject.text.as_deref(),
                next.known().filter(|old| !old.is_empty()),
            ) {
                (Some(text), Some(old))
                    if text
                        .matches(old)
                        .count()
                        .saturating_mul(new.spelled().len())
                        > MAX_FOLDED_BYTES =>
                {
                    subject.rest().tainted_by(&new)
                }
                (Some(text), Some(old)) if !subject.is_opaque() => {
                    let replaced = subject.retold(text.replace(old, new.spelled()));
                    text::noticed(replaced.tainted_by(&new), span)
                }
                (Some(_), None) if !subject.is_opaque() => subject.altered().tainted_by(&new),
                _ => subject
                    .computed()
                    .tainted_by(&new)
                    .limited_to(Fidelity::Rewritten),
            }
        }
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

/// In `pathlib.Path(__file__)` the receiver is no folder above the file.
fn is_module(value: &Value) -> bool {
    value.is_opaque()
        && value
            .symbol
            .as_deref()
            .is_some_and(|name| !name.contains(['(', '?']))
}

fn split(subject: &Value, separator: Option<&str>) -> Value {
    let Some(text) = subject.known() else {
        return match separator {
            Some("=") => Value::blend([subject]).narrowed(""),
            Some(separator) if separator.is_empty() || !separator.trim().is_empty() => {
                Value::blend([subject]).excerpted()
            }
            _ => subject.part(),
        };
    };
    let pieces = text.split(separator.unwrap_or(" "));
    // An empty separator also yields the nothing at each end.
    let mut pieces = pieces.filter(|piece| !piece.is_empty() || separator != Some(""));
    let first = pieces.by_ref().take(MAX_LIST_ITEMS);
    let mut all: Vec<_> = first
        .map(|piece| subject.retold(piece).excerpted())
        .collect();
    all.extend(pieces.next().map(|_| subject.rest()));
    Value::list(all)
}
