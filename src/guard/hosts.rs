//! How each host calls a hook. The fields are explained in `rules/catalog/hooks.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Decision;
use crate::catalog::agents::AGENTS;
use crate::catalog::{Names, load};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Hooks {
    pub never_unasked: Names,
    pub patch: Patch,
    #[serde(rename = "host")]
    hosts: Vec<Host>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    pub writes: Vec<String>,
    pub deletes: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Host {
    pub id: String,
    #[serde(default)]
    aliases: Names,
    pub user: Vec<String>,
    pub project: String,
    #[serde(default)]
    pub skeleton: Map<String, Value>,
    #[serde(default)]
    pub comments: bool,
    #[serde(default)]
    pub off: Map<String, Value>,
    pub project_variable: Option<String>,
    pub advice: String,
    /// The first is the one before a tool runs.
    #[serde(rename = "event")]
    pub events: Vec<Event>,
    pub tools: BTreeMap<String, Tool>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Event {
    pub name: String,
    pub call: Option<Tool>,
    entry: Value,
    deny: Value,
    ask: Option<Value>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub does: Effect,
    pub subject: Names,
    /// A call may leave the subject out.
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub content: Names,
    #[serde(default)]
    pub folder: Names,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Bash,
    PowerShell,
    Shell,
    Read,
    Write,
    Patch,
    Fetch,
    Activate,
}

pub static HOOKS: LazyLock<Hooks> = LazyLock::new(|| load("hooks"));

impl Host {
    /// The error lists the names that there are.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let is_named = |host: &&Self| host.id == name || host.aliases.has(name);
        HOOKS.hosts.iter().find(is_named).ok_or_else(|| {
            let ids: Vec<_> = HOOKS.hosts.iter().map(|host| &*host.id).collect();
            format!("the guard knows {}", ids.join(", "))
        })
    }

    pub fn name(&self) -> &str {
        let known = AGENTS.hosts.iter().find(|host| host.id == self.id);
        known.map_or(&self.id, |host| &host.name)
    }
}

impl Event {
    pub fn can_ask(&self) -> bool {
        self.ask.is_some()
    }

    pub fn entry(&self, command: &str) -> Value {
        filled(&self.entry, "{command}", command)
    }

    pub fn answer(&self, decision: &Decision) -> Value {
        match (decision, &self.ask) {
            (Decision::Deny(reason), _) => filled(&self.deny, "{reason}", reason),
            (Decision::Ask(reason), Some(ask)) => filled(ask, "{reason}", reason),
            (Decision::Ask(reason), None) => json!({"systemMessage": reason}),
        }
    }
}

fn filled(template: &Value, hole: &str, text: &str) -> Value {
    let fill = |inner| filled(inner, hole, text);
    match template {
        Value::String(own) if own == hole => text.into(),
        Value::Array(items) => items.iter().map(fill).collect(),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, inner)| (key.clone(), fill(inner)));
            Value::Object(fields.collect())
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_host_is_catalogued_and_no_answer_allows() {
        for host in &HOOKS.hosts {
            assert_ne!(host.name(), host.id);
            assert!(host.user.last().is_some_and(|file| file.starts_with("~/")));
            assert!(host.events[0].call.is_none());
            for event in &host.events {
                for decision in [Decision::Ask, Decision::Deny] {
                    let answer = event.answer(&decision("why".into())).to_string();
                    assert!(answer.contains("why") && !answer.contains("allow"));
                }
            }
        }
    }
}
