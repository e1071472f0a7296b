//! What the keys of frontmatter and of hosts' settings mean.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::agents::Role;
use super::{Names, load};

/// Each field is explained in `rules/catalog/settings.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub commands: Keys,
    pub host_commands: Keys,
    pub loaded_commands: Keys,
    pub hook_commands: Keys,
    pub programs: Keys,
    pub arguments: Keys,
    pub windows: Keys,
    pub platforms: Keys,
    pub refusing_options: Names,
    pub patterns: Keys,
    pub variables: Keys,
    pub servers: Keys,
    pub loaded_servers: Keys,
    pub urls: Keys,
    pub headers: Keys,
    pub header_variables: Keys,
    pub header_commands: Keys,
    pub endpoints: Keys,
    pub packages: Keys,
    pub prompts: Keys,
    pub tools: Keys,
    pub grants: Keys,
    pub loaded_grants: Keys,
    pub blanket_grants: Assignments,
    pub policy_conditions: Keys,
    pub unsafe_settings: Assignments,
    pub test_keys: Names,
    pub tool_files: Names,
    substitutions: Vec<(String, String)>,
    pub folder_programs: BTreeMap<String, String>,
    pub task_files: BTreeMap<String, Names>,
    pub paths: BTreeMap<Role, Keys>,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| load("settings"));

/// Patterns for the end of a key's dotted path.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Keys {
    /// Those that are a plain name, which nearly all are.
    names: Names,
    /// The others, each also with `*.` before it. Only one with a dot of its own looks beyond the key.
    of_key: Names,
    of_path: Names,
}

impl From<String> for Keys {
    fn from(text: String) -> Self {
        let words = text.split_whitespace();
        let (patterns, names): (Vec<_>, Vec<_>) = words.partition(|key| key.contains(['.', '*']));
        let patterns = patterns
            .iter()
            .flat_map(|key| [key.to_string(), format!("*.{key}")]);
        let has_dot = |pattern: &String| pattern.trim_start_matches("*.").contains('.');
        let (of_path, of_key): (Vec<_>, Vec<_>) = patterns.partition(has_dot);
        Self {
            names: names.join(" ").into(),
            of_key: of_key.join(" ").into(),
            of_path: of_path.join(" ").into(),
        }
    }
}

impl Keys {
    /// `path` is a key, or the keys that lead to it joined by dots.
    pub fn has(&self, path: &str) -> bool {
        let key = path.rsplit('.').next().unwrap_or(path);
        self.names.has_any_case(key) || self.of_key.matches(key) || self.of_path.matches(path)
    }
}

/// A list of `key=value`.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Assignments(Vec<(Keys, String)>);

impl From<String> for Assignments {
    fn from(text: String) -> Self {
        let pairs = text
            .split_whitespace()
            .filter_map(|pair| pair.rsplit_once('='));
        let pairs = pairs.map(|(key, value)| (key.to_owned().into(), value.to_owned()));
        Self(pairs.collect())
    }
}

impl Assignments {
    pub fn has(&self, path: &str, value: &str) -> bool {
        let mut known = self.0.iter();
        known.any(|(keys, wanted)| wanted.eq_ignore_ascii_case(value) && keys.has(path))
    }
}

static SUBSTITUTIONS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let compile = |(pattern, shell): &'static (String, String)| {
        let regex = Regex::new(pattern);
        (regex.expect("the tests compile every pattern"), &**shell)
    };
    SETTINGS.substitutions.iter().map(compile).collect()
});

/// `text` with a host's own placeholders as a shell would write them.
pub fn substituted(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if text.contains(['{', '(']) {
        for (regex, shell) in SUBSTITUTIONS.iter() {
            if let Cow::Owned(changed) = regex.replace_all(&text, *shell) {
                text = changed.into();
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_match_the_end_of_a_path() {
        let keys = Keys::from("env tools.allowed exclude* command.*.template".to_owned());
        for path in [
            "a.ENV",
            "tools.allowed",
            "a.tools.allowed",
            "a.excludeTools",
            "command.b.template",
        ] {
            assert!(keys.has(path), "{path}");
        }
        for path in [
            "env.a",
            "venv",
            "allowed",
            "mytools.allowed",
            "excluded.run",
            "template",
        ] {
            assert!(!keys.has(path), "{path}");
        }
    }

    #[test]
    fn placeholders_become_shell() {
        assert_eq!(
            substituted("${env:A} {env:B} {file:~/c} ${userHome}${/}d ${E}"),
            "${A} ${B} $(cat ~/c) ${HOME}/d ${E}"
        );
    }
}
