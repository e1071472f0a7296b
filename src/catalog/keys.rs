//! Which environment variables hold secrets or steer tools, and whose keys they are.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Names, load, name_parts};
use crate::model::{Action, Class};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    secret_words: Names,
    harmless_words: Names,
    collective_words: Names,
    public_words: Names,
    wallet_names: Names,
    connection_names: Names,
    identity_names: Names,
    conversation_names: Names,
    search_path_names: Names,
    proxy_names: Names,
    one_secret_files: Names,
    vendor: Vec<Vendor>,
    setting: Vec<Setting>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vendor {
    keys: Names,
    hosts: Names,
}

/// A variable that changes what other programs do.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    names: Names,
    /// The values that have the effect. Any value does when there are none.
    #[serde(default)]
    values: Names,
    pub action: Action,
    pub class: Class,
    /// The value ends with the path of a script in this language, which is run.
    pub language: Option<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| load("keys"));

/// The class of the data in the variable `name`, if it is worth following.
pub fn class(name: &str) -> Option<Class> {
    if TABLE.identity_names.has(name) {
        return Some(Class::HostIdentity);
    }
    if TABLE.conversation_names.has(name) {
        return Some(Class::Conversation);
    }
    if !is_secret_name(name) && !TABLE.connection_names.matches(name) {
        return None;
    }
    Some(match () {
        () if TABLE.wallet_names.matches(name) => Class::Wallet,
        () if owner(name).is_some() => Class::VendorKey,
        () => Class::ApiKey,
    })
}

pub fn is_secret_name(name: &str) -> bool {
    let parts = name_parts(name);
    parts.iter().any(|part| TABLE.secret_words.has(part))
        && !parts
            .last()
            .is_some_and(|last| TABLE.harmless_words.has(last))
        && !parts
            .iter()
            .any(|part| part == "public" || part == "publishable")
        || owner(name).is_some()
}

/// Whether a name is that of the secret itself, not of a set of them, a store or a fact about one.
pub fn names_one_secret(name: &str) -> bool {
    let is_one = |word: &String| is_secret_word(word) && !TABLE.collective_words.has(word);
    is_secret_name(name) && !is_public_name(name) && name_parts(name).last().is_some_and(is_one)
}

/// Whether a name says that this is the half of a key that is meant to be shown.
pub fn is_public_name(name: &str) -> bool {
    name_parts(name)
        .iter()
        .any(|word| TABLE.public_words.has(word))
}

/// Whether a word says only that something is secret, and not whose it is.
pub fn is_secret_word(word: &str) -> bool {
    TABLE.secret_words.has(word)
}

pub fn is_search_path(variable: &str) -> bool {
    TABLE.search_path_names.has_any_case(variable)
}

pub fn is_proxy(variable: &str) -> bool {
    TABLE.proxy_names.has_any_case(variable)
}

/// Whether a file of this name holds one secret and nothing else, so that all of it can sign in.
pub fn holds_one_secret(file_name: &str) -> bool {
    TABLE.one_secret_files.matches(file_name)
}

/// The domains that a well-known key belongs to.
pub fn owner(name: &str) -> Option<&'static Names> {
    TABLE
        .vendor
        .iter()
        .find(|vendor| vendor.keys.has_any_case(name))
        .map(|vendor| &vendor.hosts)
}

pub fn setting(name: &str, value: &str) -> Option<&'static Setting> {
    let applies = |setting: &&Setting| {
        setting.names.has_any_case(name)
            && (setting.values.is_empty() || setting.values.matches(value))
    };
    TABLE.setting.iter().find(applies)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_classed_by_their_words() {
        assert_eq!(class("GITHUB_TOKEN"), Some(Class::VendorKey));
        assert_eq!(class("PARCEL_API_KEY"), Some(Class::ApiKey));
        assert_eq!(class("WALLET_MNEMONIC"), Some(Class::Wallet));
        assert_eq!(class("TOKEN_FILE"), None);
        assert_eq!(class("KEYBOARD"), None);
    }
}
