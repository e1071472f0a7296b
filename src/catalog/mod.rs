//! The knowledge under `rules/catalog`: APIs, commands, paths, hosts, keys and words.
//! Each table is parsed when first used, so a small scan starts quickly. Knows no syntax trees.

pub mod agents;
pub mod apis;
pub mod changes;
pub mod clients;
pub mod codings;
pub mod commands;
pub mod dependencies;
pub mod feeds;
pub mod fields;
pub mod frames;
pub mod grants;
pub mod hosts;
pub mod html;
#[cfg(feature = "cli")]
pub mod installers;
pub mod keys;
pub mod languages;
mod names;
pub mod own;
pub mod packages;
pub mod paths;
pub mod profile;
pub mod public_suffix;
pub mod purpose;
pub mod reach;
#[cfg(feature = "cli")]
pub mod sandbox;
pub mod sdks;
pub mod secrets;
pub mod settings;
pub mod sources;
pub mod surfaces;
pub mod traffic;
pub mod words;

use include_dir::{Dir, include_dir};

pub use names::{Names, is_one_slip, name_parts, wildcard};

/// Everything under `rules/`, embedded at build time.
pub static DATA: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/rules");

/// Parses an embedded table. A mistake in one is a bug, which the tests catch.
pub fn load<T: serde::de::DeserializeOwned>(name: &str) -> T {
    let path = format!("catalog/{name}.toml");
    let text = DATA.get_file(&path).and_then(|file| file.contents_utf8());
    let text = text.unwrap_or_else(|| panic!("rules/{path} is not embedded"));
    toml::from_str(text).unwrap_or_else(|error| panic!("rules/{path}: {error}"))
}
