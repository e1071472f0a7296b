//! A TOML file's text, and mistakes in it told by line.

use std::ops::Range;

use serde::de::DeserializeOwned;

use super::PolicyError;

#[derive(Debug, Clone, Default)]
pub struct Document {
    /// As reports show it.
    pub name: String,
    pub text: String,
}

impl Document {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, PolicyError> {
        toml::from_str(&self.text)
            .map_err(|error| self.mistake(error.span().unwrap_or(0..0), advised(error.message())))
    }

    pub fn line(&self, at: Range<usize>) -> usize {
        let before = self.text.bytes().take(at.start);
        before.filter(|byte| *byte == b'\n').count() + 1
    }

    pub fn mistake(&self, at: Range<usize>, problem: impl Into<String>) -> PolicyError {
        PolicyError::Invalid {
            file: self.name.clone(),
            line: self.line(at),
            problem: problem.into(),
        }
    }
}

/// Rewrites serde's "unknown field `a`, expected one of `b`, `c`" to name the likely one.
fn advised(message: &str) -> String {
    let what = match message {
        _ if message.starts_with("unknown field") => "key",
        _ if message.starts_with("unknown variant") => "value",
        _ => return message.replace("missing field", "missing key"),
    };
    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    let Some((given, known)) = quoted.split_first() else {
        return message.to_owned();
    };
    let advice = suggestion(given, known);
    let advice = advice.unwrap_or_else(|| format!("expected one of `{}`", known.join("`, `")));
    format!("unknown {what} `{given}`; {advice}")
}

pub fn suggestion(given: &str, known: &[&str]) -> Option<String> {
    let given = given.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let is_part = given.len() > 3 && (name.ends_with(&given) || given.starts_with(&name));
        let likeness = strsim::normalized_damerau_levenshtein(&given, &name);
        likeness + if is_part { 0.5 } else { 0.0 }
    };
    let scored = known.iter().map(|name| (likeness(name), name));
    let (score, name) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score >= 0.6).then(|| format!("did you mean `{name}`?"))
}
