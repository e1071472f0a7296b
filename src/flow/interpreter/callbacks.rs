//! Functions that are not called by name: those handed to a library, and those that nothing calls.

use std::rc::Rc;

use super::state::Interpreter;
use crate::budget;
use crate::catalog::apis::Operation;
use crate::flow::frame::{Frame, InFrame};
use crate::flow::models::operations;
use crate::flow::values::{Call, Object, Value};
use crate::model::Stance;

/// The catalogue's name for the function that resolves a promise.
const RESOLVER: &str = "Promise.resolver";

impl Interpreter<'_> {
    /// Calls what is no function or class of the package's own.
    pub fn call_library(&mut self, call: &Call) -> Value {
        let symbol = call.function.symbol.as_deref();
        let api = symbol.and_then(|symbol| self.state.apis().get(symbol));
        match (api.map(|api| api.does), call.nth(0).object.as_deref()) {
            (Some(Operation::Promise), Some(Object::Function(executor))) => {
                let outer = std::mem::take(&mut self.state.resolved);
                self.apply(executor, &vec![(None, Value::symbol(RESOLVER))], call.span);
                std::mem::replace(&mut self.state.resolved, outer)
            }
            // The list stands for the function, which is its first item.
            (Some(Operation::Partial), _) if call.function.items.is_none() => Value {
                symbol: call.function.symbol.clone(),
                ..Value::collection(call.arguments.clone())
            },
            (Some(Operation::Partial), _) => {
                let given = call.function.items.iter().flat_map(|items| items.iter());
                let mut arguments = given.chain(&call.arguments).cloned();
                let function = arguments.next().map(|(_, it)| it).unwrap_or_default();
                self.forward(&Call {
                    function,
                    arguments: arguments.collect(),
                    ..call.clone()
                })
            }
            _ => {
                let result = operations::library_call(self, call);
                let result = self.call_back(call, result);
                result.tainted_by(&self.call_each(call))
            }
        }
    }

    /// Calls every function of a table from which an unknown key has picked one.
    fn call_each(&mut self, call: &Call) -> Value {
        let mut result = Value::default();
        for entry in call.function.elements() {
            if let Some(Object::Function(closure)) = entry.object.as_deref() {
                result = result.or(self.apply(closure, &call.arguments, call.span));
            }
        }
        result
    }

    /// Calls each function among the arguments with what the call yields: a reply, an item, an event.
    fn call_back(&mut self, call: &Call, result: Value) -> Value {
        // A promise stands for the value that it yields.
        let promised = call
            .receiver
            .as_ref()
            .filter(|_| call.method == Some("then"));
        let mut result = promised.map_or(result, |(_, value)| value.clone());
        for (_, argument) in &call.arguments {
            if !budget::has_room() {
                break;
            }
            let subject = call
                .receiver
                .as_ref()
                .map(|(_, receiver)| receiver)
                .filter(|receiver| receiver.items.is_some() && promised.is_none());
            match (argument.object.as_deref(), subject) {
                (Some(Object::Function(closure)), Some(list)) => {
                    let mapped: Vec<_> = self
                        .elements_of(list, false)
                        .into_iter()
                        .map(|item| self.apply(closure, &vec![(None, item)], call.span))
                        .collect();
                    result = if call.method == Some("map") {
                        Value::list(mapped)
                    } else {
                        list.clone().tainted_by(&Value::blend(&mapped))
                    };
                }
                (Some(Object::Function(closure)), None) => {
                    let given = call.named("args").map_or_else(
                        || vec![result.clone(); closure.function.parameters.len().min(3)],
                        Value::spread,
                    );
                    if closure.function.parameters.is_empty() {
                        let id = Rc::as_ptr(&closure.function);
                        self.calls.scheduled.insert(id, self.scopes.telling_writes);
                    }
                    let returned = self.apply(
                        closure,
                        &given.into_iter().map(|value| (None, value)).collect(),
                        call.span,
                    );
                    result = if promised.is_some() {
                        returned
                    } else {
                        result.tainted_by(&returned)
                    };
                }
                (None, Some(list)) if call.method == Some("filter") => result = list.clone(),
                (None, _)
                    if argument.text.is_none()
                        && let Some(api) = argument
                            .symbol
                            .as_deref()
                            .and_then(|symbol| self.state.apis().get(symbol))
                        && !api.property =>
                {
                    // A library function passed by name, as in `map(chr, codes)` or `.then(eval)`.
                    let others = call
                        .arguments
                        .iter()
                        .map(|(_, other)| other)
                        .filter(|other| other.symbol != argument.symbol);
                    let given = others.chain(subject).next().cloned().unwrap_or(result);
                    result = operations::operate(
                        self,
                        api,
                        &Call {
                            function: argument.clone(),
                            receiver: None,
                            method: None,
                            first: None,
                            arguments: vec![(None, given)],
                            span: call.span,
                        },
                    );
                }
                _ => {}
            }
        }
        result
    }

    /// Evaluates the functions defined since `first` that nothing called. Anyone might.
    pub fn call_uncalled(&mut self, first: usize) {
        let (mut next, mut called) = (first, Vec::new());
        while let Some((closure, _)) = self.calls.uncalled.get(next) {
            let id = Rc::as_ptr(&closure.function);
            if !self.calls.memos.contains_key(&id) {
                self.call_with_unknowns(next);
                called.push((next, self.scopes.telling_writes));
            } else if let Some(seen) = self.calls.scheduled.remove(&id) {
                called.push((next, seen));
            }
            next += 1;
        }
        // They may be called in any order, so one may send what a later one has put aside.
        let last = self.scopes.telling_writes;
        for (index, _) in called.into_iter().filter(|(_, seen)| *seen < last) {
            self.call_with_unknowns(index);
        }
        self.calls.uncalled.truncate(first);
    }

    fn call_with_unknowns(&mut self, index: usize) {
        let Some((closure, defined_in)) = self.calls.uncalled.get(index).cloned() else {
            return;
        };
        let span = closure.function.body.span;
        let unknown = Value::assumed_input(span);
        let parameters = closure.function.parameters.iter();
        let needed = parameters.filter(|(_, default)| default.is_none());
        let arguments = needed.map(|_| (None, unknown.clone())).collect();
        let stance = defined_in.stance.max(Stance::Called);
        self.within(
            |frame| {
                *frame = Frame {
                    stance,
                    captured: true,
                    ..defined_in
                }
            },
            |this| this.apply(&closure, &arguments, span),
        );
    }
}
