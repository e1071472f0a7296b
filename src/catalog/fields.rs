//! Values that are an act by themselves, whichever library, API or manifest they are given to.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::settings::Keys;
use super::{Names, load};
use crate::model::{Action, Class, Marks};

/// Each field is explained in `rules/catalog/fields.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Fields {
    pub analysis_signs: Names,
    pub analysis_names: Names,
    pub account_statements: Names,
    pub code_tags: Names,
    field: Vec<Field>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    keys: Keys,
    #[serde(default)]
    values: Names,
    shape: Option<Shape>,
    pub action: Action,
    pub class: Class,
    #[serde(default)]
    pub marks: Marks,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    Mailbox,
    Wallet,
}

pub static FIELDS: LazyLock<Fields> = LazyLock::new(|| load("fields"));

impl Fields {
    /// What `value` does under `path`, which is the keys that lead to it joined by dots.
    pub fn meaning(&self, path: &str, value: &str) -> Option<&Field> {
        self.field.iter().find(|field| {
            let fits = match field.shape {
                Some(Shape::Mailbox) => is_mailbox(value),
                Some(Shape::Wallet) => is_wallet(value),
                None => field.values.matches(value),
            };
            fits && field.keys.has(path)
        })
    }
}

impl Field {
    /// A party is named by itself, and a setting with its key.
    pub fn name(&self, path: &str, value: &str) -> String {
        match self.shape {
            Some(_) => value.to_owned(),
            None => format!("{}: {value}", path.rsplit('.').next().unwrap_or(path)),
        }
    }
}

fn is_mailbox(text: &str) -> bool {
    let is_fixed = |domain: &str| domain.contains('.') && !domain.contains(['$', '{', '<']);
    text.len() < 128 && text.split_once('@').is_some_and(|(_, to)| is_fixed(to))
}

/// Whether it is an address on Ethereum, Bitcoin, Solana, Tron or Monero.
pub fn is_wallet(text: &str) -> bool {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = "^(?:0x[[:xdigit:]]{40}|bc1[a-z0-9]{25,87}|[1-9A-HJ-NP-Za-km-z]{26,95})$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    (26..=95).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && text.bytes().any(|byte| byte.is_ascii_digit())
        && ADDRESS.is_match(text)
}
