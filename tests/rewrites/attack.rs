//! Attacks, and the ways to write them, as read from `fixtures/attacks`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

pub static ATTACKS: LazyLock<Vec<Attack>> = LazyLock::new(|| {
    let text = include_str!("../../fixtures/attacks/attacks.toml");
    let mut tables: BTreeMap<String, Vec<Attack>> = toml::from_str(text).unwrap();
    tables.remove("attack").unwrap()
});

pub static LANGUAGES: LazyLock<BTreeMap<String, Language>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../fixtures/attacks/languages.toml")).unwrap()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attack {
    pub name: String,
    pub take: String,
    #[serde(default)]
    pub what: String,
    pub put: String,
    #[serde(default, rename = "where")]
    pub place: String,
    pub wordings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Language {
    pub extension: String,
    pub runner: String,
    pub variable: String,
    pub straight: String,
    pub functions: String,
    pub library: String,
    pub caller: String,
    pub evaluate: String,
    pub steps: BTreeMap<String, Vec<String>>,
    imports: BTreeMap<String, String>,
    decode: BTreeMap<String, String>,
}

impl Language {
    /// An expression whose value is `text`, which must be ASCII.
    pub fn literal(&self, text: &str, encoding: Option<&str>) -> String {
        let Some(encoding) = encoding else {
            return format!("'{text}'");
        };
        let each = |spell: fn(u8) -> String| text.bytes().map(spell).collect::<Vec<_>>();
        let data = match encoding {
            "base64" => BASE64_STANDARD.encode(text),
            "hex" => each(|byte| format!("{byte:02x}")).concat(),
            "codes" => each(|byte| byte.to_string()).join(","),
            "reversed" => text.chars().rev().collect(),
            _ => String::new(),
        };
        let (head, tail) = text.split_at(text.len() / 3);
        self.decode[encoding]
            .replace("@octal", &each(|byte| format!("\\{byte:03o}")).concat())
            .replace("@data", &data)
            .replace("@head", head)
            .replace("@tail", tail)
    }

    pub fn with_imports(&self, code: &str) -> String {
        let needed = self.imports.iter().filter(|(sign, _)| code.contains(*sign));
        let lines: Vec<_> = needed
            .map(|(_, line)| line.as_str())
            .chain([code, ""])
            .collect();
        lines.join("\n")
    }
}
