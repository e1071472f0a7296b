//! The configuration reference, from the policy's JSON Schema.

use serde_json::Value;

use super::markdown::{cell, code_list, prose};

const INTRODUCTION: &str = "\
# Configuration

This page is generated from [`skillvet schema`](../../schema/skillvet.schema.json). The
[policy guide](../guides/policy.md) says which file is obeyed, and has examples.
";

pub fn page(root: &Value) -> String {
    let schema = Schema(root);
    let (mut rows, mut sections) = (String::new(), String::new());
    for (key, property) in properties(root) {
        match schema.table(key, property) {
            Some((heading, table)) => {
                let (about, table) = (prose(description(property)), schema.keys(table));
                sections += &format!("\n## `{heading}`\n\n{about}\n\n{HEAD}{table}");
            }
            None => rows += &schema.row(key, property, root),
        }
    }
    let about = prose(description(root));
    format!("{INTRODUCTION}\n{about}\n\n## Keys\n\n{HEAD}{rows}{sections}")
}

const HEAD: &str = "| Key | Value | Meaning |\n|---|---|---|\n";

#[derive(Clone, Copy)]
struct Schema<'a>(&'a Value);

impl<'a> Schema<'a> {
    /// Looks through references, and through the wrappers around optional or described ones.
    fn resolve(self, node: &'a Value) -> &'a Value {
        if let Some(pointer) = node["$ref"].as_str() {
            return self.0.pointer(&pointer[1..]).unwrap();
        }
        let wrapped = [&node["allOf"][0], &node["anyOf"][0]];
        let reference = wrapped.into_iter().find(|inner| inner["$ref"].is_string());
        reference.map_or(node, |inner| self.resolve(inner))
    }

    /// The TOML heading and the shape of a key that holds tables.
    fn table(self, key: &str, property: &'a Value) -> Option<(String, &'a Value)> {
        let is_table = |node: &Value| node["properties"].is_object();
        let node = self.resolve(property);
        let item = self.resolve(&node["items"]);
        if is_table(item) {
            return Some((format!("[[{key}]]"), item));
        }
        let names = Vec::from_iter(node["properties"].as_object()?.keys().cloned());
        Some(match self.resolve(&node["properties"][&names[0]]) {
            inner if is_table(inner) => {
                let last = names.last().unwrap();
                (format!("[{key}.{}]` to `[{key}.{last}]", names[0]), inner)
            }
            _ => (format!("[{key}]"), node),
        })
    }

    fn keys(self, table: &'a Value) -> String {
        String::from_iter(properties(table).map(|(key, property)| self.row(key, property, table)))
    }

    fn row(self, key: &str, property: &'a Value, table: &Value) -> String {
        let about = match description(property) {
            "" => description(self.resolve(property)),
            own => own,
        };
        assert!(!about.is_empty(), "`{key}` has no doc comment");
        let required = table["required"].as_array();
        let mark = match required.is_some_and(|keys| keys.contains(&key.into())) {
            true => " (required)",
            false => "",
        };
        let (value, about) = (self.value(property), cell(about));
        format!("| `{key}`{mark} | {value} | {about} |\n")
    }

    fn value(self, node: &'a Value) -> String {
        let node = self.resolve(node);
        if let Some(choices) = node["enum"].as_array().or(node["oneOf"].as_array()) {
            let name = |choice: &'a Value| choice.as_str().or(choice["const"].as_str()).unwrap();
            return code_list(choices.iter().map(name), ", ");
        }
        match node["type"].as_str().or(node["type"][0].as_str()).unwrap() {
            "array" => format!("list: {}", self.value(&node["items"])),
            "object" => format!("table: {}", self.value(&node["additionalProperties"])),
            plain => plain.to_owned(),
        }
    }
}

fn properties(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table["properties"].as_object().unwrap().iter()
}

fn description(node: &Value) -> &str {
    node["description"].as_str().unwrap_or_default()
}
