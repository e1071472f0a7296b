//! JSON, YAML and TOML as one tree that remembers where each value stands.

use std::ops::Range;

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub value: Value,
    /// The value's bytes in the parsed text. A string's range leaves out its quotes.
    pub range: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// A string with its escapes resolved, or a number, boolean or null as written.
    Scalar(String),
    List(Vec<Node>),
    /// In file order. Repeated keys are all kept, because hosts disagree on which one wins.
    Map(Vec<(String, Node)>),
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DataError(String);

impl Node {
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// A map's entries; none for anything else.
    pub fn entries(&self) -> &[(String, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A list's items. Anything else counts as a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The last value under `key`, in any letter case.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let mut entries = self.entries().iter().rev();
        entries.find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, node)| node)
    }
}

/// Also accepts comments, trailing commas, bare keys and single quotes. JSON Lines give a list.
pub fn parse_json(text: &str) -> Result<Node, DataError> {
    let _ = text;
    todo!()
}

/// Several documents give a list.
pub fn parse_yaml(text: &str) -> Result<Node, DataError> {
    let _ = text;
    todo!()
}

pub fn parse_toml(text: &str) -> Result<Node, DataError> {
    let _ = text;
    todo!()
}
