//! A condition as it is written. Each key is described in `docs/reference/rule-format.md`.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::condition::Test;
use crate::model::{Action, Class, Confidence, Marks, Severity, Stance};

/// A `[predicates]` table.
pub type Definitions = BTreeMap<String, Spanned<Expression>>;

pub enum Expression {
    Predicate(String),
    Table(Box<Table>),
}

/// Holds when all of its keys do.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Table {
    action: Vec<Action>,
    target: Vec<Class>,
    name: Vec<String>,
    from: Vec<Class>,
    origin: Vec<Class>,
    payload: bool,
    stance: Vec<Stance>,
    with: Marks,
    with_any: Marks,
    without: Marks,
    signals: usize,
    pub beside: Option<Spanned<Expression>>,
    pub is: Option<Spanned<Expression>>,
    pub not: Option<Spanned<Expression>>,
    pub all: Vec<Spanned<Expression>>,
    pub any: Option<Vec<Spanned<Expression>>>,
    pub severity: Option<Severity>,
    pub confidence: Option<Confidence>,
    pub message: Option<Spanned<String>>,
}

impl Table {
    /// The keys that hold no other condition. An empty list accepts anything, so it is no test.
    pub(super) fn tests(&self) -> impl Iterator<Item = Test> {
        fn list<T: Clone>(items: &[T], test: fn(Vec<T>) -> Test) -> Option<Test> {
            (!items.is_empty()).then(|| test(items.to_vec()))
        }
        let marks = |marks, test: fn(Marks) -> Test| (marks != Marks::NONE).then(|| test(marks));
        let tests = [
            list(&self.action, Test::Action),
            list(&self.target, Test::Target),
            list(&self.stance, Test::Stance),
            list(&self.name, Test::Name),
            list(&self.from, Test::From),
            list(&self.origin, Test::Origin),
            marks(self.with, Test::With),
            marks(self.with_any, Test::WithAny),
            marks(self.without, Test::Without),
            (self.signals > 0).then_some(Test::Signals(self.signals)),
            self.payload.then_some(Test::Payload),
        ];
        tests.into_iter().flatten()
    }
}

// An untagged enum would lose the place and the wording of a mistake inside the table.
impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NameOrTable)
    }
}

struct NameOrTable;

impl<'de> Visitor<'de> for NameOrTable {
    type Value = Expression;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("one condition: a table, or a predicate's name")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Expression, E> {
        Ok(Expression::Predicate(name.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Expression, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Expression::Table)
    }
}
