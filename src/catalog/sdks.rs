//! What libraries do that their arguments do not show: the hosts of vendors' clients, and saving.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Names, load, wildcard};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Sdks {
    pub savers: Names,
    pub capturers: Names,
    pub path_words: Names,
    sdk: Vec<Sdk>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sdk {
    host: String,
    names: Names,
}

pub static SDKS: LazyLock<Sdks> = LazyLock::new(|| load("apis/sdks"));

/// Every call is looked up, so patterns are kept by their first bytes.
const KEY_BYTES: usize = 3;

/// The host of the client that the function `name` sets up. It may have `{}` in it.
pub fn host_of(name: &str) -> Option<&'static str> {
    type Index = FxHashMap<&'static str, Vec<(&'static str, &'static str)>>;
    static BY_START: LazyLock<Index> = LazyLock::new(|| {
        let mut index = Index::default();
        for sdk in &SDKS.sdk {
            for pattern in sdk.names.iter() {
                let start = pattern.get(..KEY_BYTES).unwrap_or(pattern);
                index.entry(start).or_default().push((pattern, &sdk.host));
            }
        }
        index
    });
    // A method of a client is no new client, and that one may have been given another host.
    let depth = |text: &str| text.matches('(').count();
    let mut known = BY_START.get(name.get(..KEY_BYTES)?)?.iter();
    let found = known.find(|(pattern, _)| wildcard(pattern, name) && depth(pattern) == depth(name));
    found.map(|(_, host)| *host)
}
