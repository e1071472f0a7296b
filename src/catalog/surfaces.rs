//! The files, keys and markup that hosts and package managers act on.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Names, load};

/// Each field is explained in `rules/catalog/surfaces.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Surfaces {
    pub self_running: Names,
    pub key_value_files: Names,
    pub lifecycle_scripts: Names,
    pub unsafe_content: Names,
    pub shell_tools: Names,
    pub skill_folder_variables: Names,
    pub powershell_starts: Names,
    pub secret_patterns: Names,
    pub data_placeholders: Names,
    pub everyday_paths: Names,
    pub template_names: Names,
    pub rotated_words: Names,
    pub reversed_words: Names,
    pub setting_fences: Names,
    pub inert_fences: Names,
    pub approvals: Names,
    pub context_events: Names,
    pub context_field: String,
}

pub static SURFACES: LazyLock<Surfaces> = LazyLock::new(|| load("surfaces"));
