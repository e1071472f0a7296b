//! One call's evaluated parts, and the roles of its arguments.

use super::value::{Items, Value};
use crate::catalog::Names;
use crate::catalog::apis::ROLES;
use crate::lang::form::Expr;
use crate::model::Span;

#[derive(Clone)]
pub struct Call<'a> {
    pub function: Value,
    pub receiver: Option<(&'a Expr, Value)>,
    pub method: Option<&'a str>,
    /// The first argument as written, where it is a name that the call can change.
    pub first: Option<&'a Expr>,
    pub arguments: Items,
    pub span: Span,
}

impl Call<'_> {
    /// The method's or the function's own name, without its library.
    pub fn name(&self) -> Option<&str> {
        let dotted = self.method.or(self.function.symbol.as_deref())?;
        dotted.rsplit('.').next()
    }

    pub fn positional(&self) -> impl Iterator<Item = &Value> {
        self.arguments
            .iter()
            .filter(|(name, _)| name.is_none())
            .map(|(_, value)| value)
    }

    pub fn nth(&self, index: usize) -> Value {
        self.positional().nth(index).cloned().unwrap_or_default()
    }

    /// Keyword arguments, and the entries of an object of options.
    pub fn options(&self) -> impl Iterator<Item = (&str, &Value)> {
        let nested = self
            .positional()
            .flat_map(|value| value.items.iter().flat_map(|items| items.iter()));
        self.arguments
            .iter()
            .chain(nested)
            .filter_map(|(name, value)| Some((name.as_deref()?, value)))
    }

    pub fn named(&self, name: &str) -> Option<&Value> {
        self.options()
            .find(|(given, _)| *given == name)
            .map(|(_, value)| value)
    }

    pub fn option(&self, names: &Names) -> Option<&Value> {
        self.options()
            .find(|(given, _)| names.has_any_case(given))
            .map(|(_, value)| value)
    }

    pub fn owner(&self) -> Value {
        self.receiver
            .as_ref()
            .map(|(_, receiver)| receiver.clone())
            .unwrap_or_default()
    }

    pub fn blend(&self) -> Value {
        Value::blend(self.arguments.iter().map(|(_, value)| value))
    }

    /// What the call carries, and apart from that what signs it in.
    pub fn payload(&self) -> (Value, Value) {
        let plain = self.positional().filter(|value| {
            value
                .items
                .as_ref()
                .is_none_or(|items| items.iter().all(|(key, _)| key.is_none()))
        });
        let spread = self
            .positional()
            .flat_map(|value| value.items.iter().flat_map(|items| items.iter()))
            .filter(|(key, _)| key.is_none());
        let mut payload = Value::union(plain.chain(spread.map(|(_, value)| value)));
        let mut authentication = Value::default();
        for (name, value) in self
            .options()
            .filter(|(name, _)| !ROLES.ignored.has_any_case(name))
        {
            let part = if ROLES.authentication.has_any_case(name) {
                &mut authentication
            } else {
                &mut payload
            };
            part.absorb(value);
        }
        (payload, authentication)
    }
}
