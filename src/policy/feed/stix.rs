//! Feeds as STIX 2.1: a bundle, a TAXII envelope, a list of objects or one object.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::entry::{Entry, Unusable};
use super::{Position, Record};
use crate::support::date::{Date, day_of};
use crate::support::pattern;

const STRING: &str = r"'(?:[^'\\]|\\.)*'";
static STRINGS: LazyLock<Regex> = LazyLock::new(|| pattern(STRING));
/// An object path, and the constants that it is to equal. A negated comparison does not match.
static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    let path = r"(?:[\w.\[\]*-]|'[\w-]+')+";
    let constants = format!(r"{STRING}|\((?:\s*{STRING}\s*,?)+\)");
    pattern(&format!(
        r"([\w-]+:{path})\s*(=|IN|ISSUBSET|LIKE)\s*({constants})"
    ))
});
static CONJUNCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(AND|FOLLOWEDBY)\b"));
static MATCHED_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let values = r"(url|domain-name|ipv[46]-addr):value|network-traffic:dst_ref\.value";
    pattern(&format!(
        r"(?i)^({values}|(file|artifact):hashes\.'?sha-?256'?)$"
    ))
});

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    #[serde(rename = "type")]
    kind: String,
    id: String,
    modified: String,
    revoked: bool,
    valid_until: Option<String>,
    indicator_types: Vec<String>,
    pattern: String,
    pattern_type: Option<String>,
    objects: Option<Vec<Object>>,
}

/// An IPv6 address and an ad blocker's title start with a bracket too.
pub fn is_json(text: &str) -> bool {
    let inside = text.trim_start().strip_prefix('[').unwrap_or(text);
    inside.trim_start().starts_with(['{', ']'])
}

pub fn read(text: &str, today: Date, mut take: impl FnMut(Record)) -> Result<(), (usize, String)> {
    let invalid = |error: serde_json::Error| (error.line(), format!("this is not STIX: {error}"));
    let objects = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text).map_err(invalid)?,
        false => {
            let mut top: Object = serde_json::from_str(text).map_err(invalid)?;
            top.objects.take().unwrap_or(vec![top])
        }
    };
    if objects.iter().any(|object| object.kind.is_empty()) {
        return Err((
            1,
            "this is JSON, but not STIX: an object has no `type`".into(),
        ));
    }
    // A later version of an object replaces the earlier ones, and may revoke it.
    let moment = |object: &Object| object.modified.parse::<jiff::Timestamp>().ok();
    let mut latest = FxHashMap::default();
    for object in objects.iter().filter(|object| !object.id.is_empty()) {
        let known = latest.entry(&object.id).or_insert(None);
        *known = moment(object).max(*known);
    }
    for (object, number) in objects.iter().zip(1..) {
        let last_day = object.valid_until.as_deref().and_then(day_of);
        if object.kind != "indicator"
            || object.revoked
            || latest
                .get(&object.id)
                .is_some_and(|last| *last > moment(object))
            || last_day.is_some_and(|day| day < today)
            || object.indicator_types == ["benign"]
        {
            continue;
        }
        for (text, entry) in object.entries() {
            let position = Position::Object(number);
            take(Record {
                position,
                text,
                entry,
            });
        }
    }
    Ok(())
}

impl Object {
    fn entries(&self) -> Vec<(String, Result<Entry, Unusable>)> {
        let is_stix = self
            .pattern_type
            .as_deref()
            .is_none_or(|kind| kind == "stix");
        let comparisons = COMPARISON.captures_iter(&self.pattern).filter(|_| is_stix);
        let comparisons: Vec<_> = comparisons
            .filter(|it| MATCHED_PATH.is_match(&it[1]))
            .collect();
        let mut entries = Vec::new();
        for comparison in &comparisons {
            for constant in STRINGS.find_iter(&comparison[3]).map(|it| it.as_str()) {
                let text = constant[1..constant.len() - 1]
                    .replace("\\'", "'")
                    .replace("\\\\", "\\");
                let start = match &comparison[2] {
                    "LIKE" => Some(text.trim_end_matches('%')).filter(|it| !it.contains('%')),
                    _ => Some(text.as_str()),
                };
                let entry = start.map_or(Err(Unusable::Unsupported), Entry::parse);
                entries.push((text, entry));
            }
        }
        // Of two addresses that are hostile only together, neither is by itself. A hash is enough.
        if comparisons.len() > 1 && CONJUNCTION.is_match(&STRINGS.replace_all(&self.pattern, "")) {
            entries.retain(|(_, entry)| matches!(entry, Ok(Entry::Checksum(_))));
        }
        if entries.is_empty() {
            entries.push((self.pattern.clone(), Err(Unusable::Unsupported)));
        }
        entries
    }
}
