//! The words by which a plugin's files reach others.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Names, commands, load};

/// Each field is explained in `rules/catalog/reach.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Reach {
    pub starts: Names,
    pub roots: Names,
    pub root_phrases: Names,
    pub selves: Names,
    pub climbers: Names,
    pub path_makers: Names,
    pub declarers: Names,
    pub tests: Names,
    pub uses: Names,
    pub listers: Names,
    pub quantifiers: Names,
    pub nouns: Names,
    pub leaders: Names,
    pub descriptive_keys: Names,
    pub manifest: String,
    pub development_keys: Names,
    runner: Vec<Runner>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Runner {
    names: Names,
    files: Names,
}

pub static REACH: LazyLock<Reach> = LazyLock::new(|| load("reach"));

impl Reach {
    /// The names and patterns of the files and folders that `program` finds by itself.
    pub fn found_by(&self, program: &str) -> impl Iterator<Item = &str> {
        let runners = self.runner.iter().filter(move |it| it.names.has(program));
        let lists = runners.map(|runner| &runner.files);
        (lists.chain(commands::project_files(program))).flat_map(Names::iter)
    }
}
