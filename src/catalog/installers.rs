//! The agents that skills are installed for, and the folder of each.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Names, load};

/// Each field is explained in `rules/catalog/installers.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Installers {
    pub default: Names,
    litter: Names,
    pub agents: Vec<Agent>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    pub names: Names,
    pub project: String,
    pub user: Names,
}

impl Installers {
    /// Whether the file at `path` in a skill is one that mere use leaves there.
    pub fn is_litter(&self, path: &str) -> bool {
        !path.starts_with("../") && path.split('/').any(|name| self.litter.has(name))
    }
}

pub static INSTALLERS: LazyLock<Installers> = LazyLock::new(|| load("installers"));
