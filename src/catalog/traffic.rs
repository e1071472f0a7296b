//! What sets a request apart, whoever gets it.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Names, load};

/// Each field is explained in `rules/catalog/traffic.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Traffic {
    usual_ports: Names,
    pub placeholder_labels: Names,
    pub metadata_credentials: Names,
    pub denials: Vec<String>,
}

pub static TRAFFIC: LazyLock<Traffic> = LazyLock::new(|| load("traffic"));

impl Traffic {
    pub fn is_unusual_port(&self, text: &str) -> bool {
        text.parse::<u16>().is_ok() && !self.usual_ports.has(text)
    }
}
