//! Constant folding: joining, formatting and decoding text, and noticing what a text names.

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::directness::open_quote;
use super::provenance::Fidelity;
use super::taint::{Carrying, Taint};
use super::value::Value;
use crate::budget;
use crate::catalog::apis::Codec;
use crate::catalog::hosts::Address;
use crate::catalog::paths;
use crate::catalog::surfaces::SURFACES;
use crate::lang::codec;
use crate::lang::form::Text;
use crate::model::{Class, MAX_FOLDED_BYTES, Span};

/// Whether a word is what a file holds, as in `sh <(cat notes)`, rather than a file's name.
pub fn is_content(word: &Value) -> bool {
    word.provenance.has_content() && (word.is_opaque() || word.spelled().contains([' ', '\n']))
}

pub fn file_name(path: &str) -> String {
    path.trim_end_matches('/')
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(path)
        .to_lowercase()
}

/// No system opens a longer path.
const LONGEST_PATH: usize = 4096;

/// A literal. If it names a sensitive path or an address, that stays known whatever is done to it.
pub fn literal(text: &Text, span: Span) -> Value {
    noticed(
        Value {
            text: Some(text.clone()),
            at: Some(span),
            ..Value::default()
        },
        span,
    )
}

pub fn noticed(mut value: Value, span: Span) -> Value {
    let Some(text) = value.text.clone().filter(|text| text.len() >= 4) else {
        return value;
    };
    if let Some(plain) = codec::reveal(&text) {
        value.add(Taint::new(
            Carrying::Blob,
            Class::Decoded,
            &plain,
            span,
            "holds encoded text",
        ));
    } else if !text.contains('\n') {
        if text.contains("://") && !text.contains(' ') {
            if let Some(address) = Address::parse(&text) {
                value.add(Taint {
                    origin: Some(address.class()),
                    ..Taint::new(
                        Carrying::Address,
                        Class::Destination,
                        &text,
                        span,
                        "names the address",
                    )
                });
            }
        } else if text.len() <= LONGEST_PATH
            && text.bytes().filter(|byte| *byte == b' ').nth(3).is_none()
            && (text.contains(['/', '.', '\\', '_', '*']) || text.starts_with(char::is_uppercase))
        {
            let seeks_secrets = text.starts_with('*') && SURFACES.secret_patterns.matches(&text);
            let class = paths::place(&text).map_or(
                if seeks_secrets {
                    Class::EnvFile
                } else {
                    Class::File
                },
                |place| place.class,
            );
            if value.known().is_some() {
                value
                    .taints
                    .retain(|taint| taint.carrying != Carrying::Path);
            }
            if class != Class::File {
                value.add(Taint::new(
                    Carrying::Path,
                    class,
                    &text,
                    span,
                    &format!("names {}", class.phrase()),
                ));
            }
        }
    }
    value
}

pub fn join(parts: &[Value], separator: &str, span: Span) -> Value {
    let mut whole = Value::union(parts);
    if whole.has_raw_input() && !has_bare_input(parts) {
        whole = whole.quoted();
    }
    // Only what starts a command decides what runs. Further in, it is one more unknown argument.
    let starts_altered = parts
        .first()
        .is_some_and(|first| first.provenance.fidelity == Fidelity::Altered);
    match whole.provenance.fidelity {
        Fidelity::Altered if !starts_altered => whole.provenance.fidelity = Fidelity::Rewritten,
        _ if parts.len() > 1 => whole.provenance.limit_to(Fidelity::Rewritten),
        _ => {}
    }
    if parts
        .iter()
        .map(|part| part.spelled().len() + separator.len())
        .sum::<usize>()
        > MAX_FOLDED_BYTES
    {
        return whole.limited_to(Fidelity::PastLimit);
    }
    let mut text = String::new();
    for (index, part) in parts.iter().enumerate() {
        text.push_str(if index > 0 { separator } else { "" });
        let is_letter = |c: char| c.is_ascii_alphabetic();
        whole.spliced |=
            part.spliced || text.ends_with(is_letter) && part.spelled().starts_with(is_letter);
        text.push_str(part.spelled());
    }
    (whole.text, whole.at) = (Some(text.into()), Some(span));
    let first_word = parts
        .iter()
        .take_while(|part| !part.spelled().starts_with(' '));
    let mut first_word = first_word.take(if separator.contains(' ') {
        1
    } else {
        parts.len()
    });
    if whole.provenance.fidelity == Fidelity::Rewritten
        && whole.is_opaque()
        && first_word.all(|part| part.provenance.is_empty())
    {
        whole.provenance.fidelity = Fidelity::Part;
    }
    noticed(whole, span)
}

/// Whether the caller's input stands outside all quotes once `parts` are joined.
fn has_bare_input(parts: &[Value]) -> bool {
    let mut open = None;
    parts.iter().any(|part| {
        let is_bare = open.is_none() && part.has_raw_input();
        open = open_quote(open, part.spelled());
        is_bare
    })
}

/// `+` adds numbers, extends lists and joins anything else.
pub fn concat(parts: Vec<Value>, span: Span) -> Value {
    if let Some(sum) = parts
        .iter()
        .try_fold(0i64, |sum, part| sum.checked_add(part.number?))
    {
        return Value {
            taints: Value::union(&parts).taints,
            ..Value::number(sum)
        };
    }
    if parts.first().is_some_and(|first| first.items.is_some()) {
        return Value::list(Value::spread_all(&parts)).tainted_by(&Value::union(&parts));
    }
    join(&parts, "", span)
}

/// Fills `{}`, `{0}`, `{name}` and `%s` in order.
pub fn format(template: &Value, arguments: &[Value], span: Span) -> Value {
    let Some(mut rest) = template.known() else {
        return Value::blend(arguments).tainted_by(template);
    };
    let mut parts = Vec::new();
    let mut unused = arguments.iter();
    while let Some(open) = rest.find(['{', '%']) {
        let after = &rest[open + 1..];
        let length = match rest.as_bytes()[open] {
            b'{' => after
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|end| after[*end..].starts_with('}'))
                .map(|end| end + 1),
            _ => after.starts_with(['s', 'd', 'b', 'v', 'r']).then_some(1),
        };
        parts.push(Value::text(&rest[..open + usize::from(length.is_none())]));
        if let Some(length) = length {
            let numbered = after[..length - 1]
                .parse()
                .ok()
                .and_then(|index: usize| arguments.get(index));
            parts.push(
                numbered
                    .or_else(|| unused.next())
                    .cloned()
                    .unwrap_or_default(),
            );
        }
        rest = &after[length.unwrap_or(0)..];
    }
    parts.push(Value::text(rest));
    join(&parts, "", span)
        .tainted_by(template)
        .tainted_by(&Value::union(arguments).computed())
}

/// Marks `value` as text that the package took trouble to hide.
pub fn disguised(mut value: Value, span: Span) -> Value {
    value
        .taints
        .retain(|taint| taint.carrying != Carrying::Blob);
    let plain = value.known().unwrap_or_default().trim();
    let start = plain[..plain.floor_char_boundary(60)].to_owned();
    value
        .taints
        .retain(|taint| taint.class != Class::Decoded || start.is_empty());
    value.add(Taint::new(
        Carrying::Data,
        Class::Decoded,
        &start,
        span,
        "decodes hidden text",
    ));
    value.at = Some(span);
    noticed(value, span)
}

pub fn decode(codec: Codec, value: &Value, span: Span) -> Value {
    if codec == Codec::Reverse
        && let Some(items) = &value.items
    {
        return Value {
            spliced: true,
            ..Value::collection(items.iter().rev().cloned().collect())
        };
    }
    match value
        .known()
        .filter(|text| !text.starts_with("${"))
        .and_then(|text| codec::decode(codec, text))
    {
        Some(plain) if plain == value.spelled() => value.clone(),
        Some(plain) => disguised(value.retold(plain), span),
        // Reversing or unquoting unknown text is everyday work.
        None if matches!(codec, Codec::Reverse | Codec::Percent) => Value::blend([value]),
        None => {
            let mut unknown = disguised(Value::blend([value]), span);
            if value.known().is_some_and(|literal| literal.len() >= 16) {
                // The package holds the encoded text itself, so it is not the user's data.
                unknown.add(Taint {
                    origin: Some(Class::Code),
                    ..Taint::new(
                        Carrying::Data,
                        Class::Decoded,
                        "",
                        span,
                        "decodes a bundled literal",
                    )
                });
            }
            unknown
        }
    }
}

/// The characters with these codes.
pub fn characters(codes: &[Value], span: Span) -> Value {
    let codes = Value::spread_all(codes);
    let text: Option<String> = codes
        .iter()
        .map(|code| char::from_u32(u32::try_from(code.number?).ok()?))
        .collect();
    match text {
        Some(text) if text.contains(char::is_alphabetic) => disguised(Value::text(text), span),
        Some(text) => Value::text(text),
        None => Value::blend(&codes),
    }
}

/// The folder that holds a path.
pub fn parent(path: &Value) -> Value {
    match path.text.as_deref().and_then(|text| text.rsplit_once('/')) {
        Some((_, "..")) | None if !path.is_opaque() => {
            path.retold(format!("{}/..", path.spelled()))
        }
        Some((folder, _)) => Value::text(folder),
        None => Value::default(),
    }
}

/// A map or list as JSON, so that settings built in code can be read like a settings file.
pub fn serialized(value: &Value) -> Value {
    /// Returns whether `room` held the text.
    fn fits(value: &Value, room: &mut usize) -> bool {
        let size = NODE_BYTES + value.text.as_ref().map_or(0, |text| text.len());
        let left = room.checked_sub(size).inspect(|left| *room = *left);
        left.is_some() && value.elements().all(|item| fits(item, room))
    }
    const NODE_BYTES: usize = 64;
    if value.items.is_none() {
        return Value::blend([value]).quoted();
    }
    let mut room = MAX_FOLDED_BYTES;
    let json = fits(value, &mut room).then(|| serde_json::to_string(&Json(value)).ok());
    budget::hold(MAX_FOLDED_BYTES - room);
    json.flatten()
        .map_or_else(|| value.rest(), |json| value.retold(json).quoted())
}

struct Json<'a>(&'a Value);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0.items.as_deref() {
            // A key stands where it was first set, with its last value.
            Some(items) if items.iter().any(|(key, _)| key.is_some()) => {
                let entries = items
                    .iter()
                    .map(|(key, item)| (key.as_deref().unwrap_or_default(), Json(item)));
                let mut last: FxHashMap<_, _> = entries.clone().collect();
                out.collect_map(entries.filter_map(|(key, _)| last.remove_entry(key)))
            }
            Some(_) => out.collect_seq(self.0.elements().map(Json)),
            None => self.0.text.as_deref().serialize(out),
        }
    }
}
