//! Calls: the package's own functions are evaluated again for each telling set of arguments.

use std::rc::Rc;

use super::state::Interpreter;
use crate::budget;
use crate::catalog::apis::ROLES;
use crate::catalog::languages::Feature;
use crate::flow::frame::InFrame;
use crate::flow::models::defaults;
use crate::flow::models::defaults::{is_telling, is_unset};
use crate::flow::values::digest;
use crate::flow::values::{Call, Closure, Items, Object, Value};
use crate::lang::form::{Argument, Expr, Kind, Text};
use crate::model::{MAX_EVALUATION_DEPTH, Mark, Span};

/// Past this many calls of one function, arguments of unknown text count as one, whatever they are called.
const PLAIN_CALLS: usize = 12;

impl Interpreter<'_> {
    pub fn call(&mut self, callee: &Expr, written: &[Argument], span: Span) -> Value {
        let (receiver, method, function) = match &callee.kind {
            Kind::Member(owner, name) => {
                let receiver = self.evaluate(owner);
                let function = self.member(&receiver, name, callee.span);
                (Some((&**owner, receiver)), Some(&**name), function)
            }
            _ => (None, None, self.evaluate(callee)),
        };
        let first = written
            .first()
            .map(|first| &first.value)
            .filter(|first| matches!(first.kind, Kind::Name(_)));
        let mut arguments: Items = written
            .iter()
            .map(|argument| (argument.name.clone(), self.evaluate(&argument.value)))
            .collect();
        // A library may write out any field of an object that it is given.
        if function.object.is_none() {
            for (_, argument) in &mut arguments {
                *argument = self.with_fields(std::mem::take(argument));
            }
        }
        let call = Call {
            function,
            receiver,
            method,
            first,
            arguments,
            span,
        };
        let result = self.marked_if(call.function.spliced, Mark::Encoded, |it| it.invoke(&call));
        let filled = std::mem::take(&mut self.calls.filled);
        if matches!(call.function.object.as_deref(), Some(Object::Function(_))) {
            for (index, value) in filled {
                if let Some(argument) = written.get(index).filter(|it| it.value.is_place()) {
                    self.store(&argument.value, None, value, span);
                }
            }
        }
        result
    }

    pub fn marked_if(
        &mut self,
        condition: bool,
        mark: Mark,
        work: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let outer = self.state.frame.marks;
        self.state.frame.marks = outer.with_if(condition, mark);
        let value = work(self);
        self.state.frame.marks = outer;
        value
    }

    fn invoke(&mut self, call: &Call) -> Value {
        match call.function.object.as_deref() {
            Some(Object::Function(closure)) => self.apply(closure, &call.arguments, call.span),
            Some(Object::Scope(scope)) => {
                let names = &self.scopes[*scope].names;
                let (constructor, exported) = (
                    ROLES
                        .constructors
                        .iter()
                        .find_map(|name| names.get(name))
                        .cloned(),
                    names.get("exports").cloned(),
                );
                match (constructor, exported) {
                    (None, Some(function)) if !matches!(function.object.as_deref(), Some(Object::Scope(inner)) if inner == scope) =>
                    {
                        // Modules may export one another in a ring.
                        self.forward(&Call {
                            function,
                            ..call.clone()
                        })
                    }
                    (constructor, _) => {
                        if let Some(Object::Function(closure)) = constructor
                            .as_ref()
                            .and_then(|value| value.object.as_deref())
                        {
                            self.apply(closure, &call.arguments, call.span);
                            return call.function.clone();
                        }
                        call.function.clone().tainted_by(&call.blend())
                    }
                }
            }
            _ => self.call_library(call),
        }
    }

    /// Makes a call on behalf of another, which may lead to more without any code between them.
    pub fn forward(&mut self, call: &Call) -> Value {
        if self.depth >= MAX_EVALUATION_DEPTH || !budget::has_room() {
            self.state.give_up();
            return Value::default();
        }
        budget::take_steps(1 + call.arguments.len());
        self.depth += 1;
        let result = self.invoke(call);
        self.depth -= 1;
        result
    }

    pub fn apply(&mut self, closure: &Closure, arguments: &Items, span: Span) -> Value {
        let id = Rc::as_ptr(&closure.function);
        self.calls.filled.clear();
        budget::take_steps(1 + closure.function.parameters.len());
        if !budget::has_room() {
            self.state.give_up();
            return Value::default();
        }
        if self.calls.stack.contains(&id) {
            return Value::blend(arguments.iter().map(|(_, value)| value));
        }
        let is_posix = closure.language.has(Feature::Posix);
        let (_, results) = self
            .calls
            .memos
            .entry(id)
            .or_insert_with(|| (closure.function.clone(), Default::default()));
        let context = (
            self.state.frame.stance,
            self.state.frame.marks,
            self.state.frame.captured,
            closure.scope,
            is_posix.then_some(self.state.frame.scope),
        );
        let values = arguments
            .iter()
            .map(|(_, value)| value)
            .chain([&self.state.frame.input]);
        let key = digest(context, values, results.len() < PLAIN_CALLS);
        if let Some(known) = results.get(&key).cloned()
            && self.scopes.recall(&known)
        {
            self.calls.filled = known.filled.to_vec();
            return known.result;
        }
        self.scopes.begin_call();
        let result = self.run_body(closure, arguments, span);
        let memo = self.scopes.end_call(result, &self.calls.filled);
        if let Some((_, results)) = self.calls.memos.get_mut(&id) {
            results.insert(key, memo.clone());
        }
        memo.result
    }

    fn run_body(&mut self, closure: &Closure, arguments: &Items, span: Span) -> Value {
        self.calls.stack.push(Rc::as_ptr(&closure.function));
        let outer_returned = std::mem::take(&mut self.calls.returned);
        let is_posix = closure.language.has(Feature::Posix);
        let scope = if is_posix {
            self.state.frame.scope
        } else {
            self.scopes.open(Some(closure.scope))
        };
        let outer_stored = std::mem::take(&mut self.calls.stored);
        let mut given = Vec::new();
        let output = self.within(
            |frame| {
                (frame.scope, frame.language, frame.conditional, frame.file) = (
                    scope,
                    closure.language,
                    false,
                    closure.function.body.span.file(),
                )
            },
            |this| {
                given = this.pass(closure, arguments, span);
                this.evaluate(&closure.function.body)
            },
        );
        let result = std::mem::replace(&mut self.calls.returned, outer_returned).or(output);
        let stored = std::mem::replace(&mut self.calls.stored, outer_stored);
        let filled = given.into_iter();
        let filled = filled.filter_map(|(name, index)| Some((index, stored.get(&name)?.clone())));
        self.calls.filled = filled.collect();
        self.calls.stack.pop();
        if !is_posix {
            self.scopes.close(scope);
        }
        result
    }

    /// Binds the parameters, and returns each one's name with the place of its argument.
    fn pass(&mut self, closure: &Closure, arguments: &Items, span: Span) -> Vec<(Text, usize)> {
        let mut given = Vec::new();
        let passed = |value: &Value| {
            value
                .clone()
                .through(span, || "passed to a function".into())
        };
        let mut positional = arguments
            .iter()
            .filter(|(name, _)| name.is_none())
            .map(|(_, value)| value);
        if self.state.is_shell() {
            self.state.frame.arguments = positional.clone().map(passed).collect();
        }
        let parameters = &closure.function.parameters;
        for (index, (target, default)) in parameters.iter().enumerate() {
            let name = if let Kind::Name(name) = &target.kind {
                Some(name)
            } else {
                None
            };
            let is_bound = |name: &Text| {
                ROLES.receivers.has(name) && self.scopes[closure.scope].names.contains_key(name)
            };
            let may_be_receiver = index == 0 && !closure.language.has(Feature::ImplicitReceiver);
            if may_be_receiver && name.is_some_and(is_bound) {
                continue;
            }
            budget::take_steps(arguments.len() / 32);
            if !budget::has_room() {
                break;
            }
            let by_name = arguments
                .iter()
                .find(|(given, _)| given.is_some() && given.as_ref() == name)
                .map(|(_, value)| value);
            let argument = by_name.or_else(|| positional.next());
            let is_it =
                |(_, value): &(_, Value)| argument.is_some_and(|it| std::ptr::eq(it, value));
            given.extend(name.cloned().zip(arguments.iter().position(is_it)));
            let mut value = match (argument, default) {
                (Some(value), _) => {
                    self.or_parameter_default(name, default.as_ref(), passed(value))
                }
                (None, Some(default)) => self.evaluate(default),
                (None, None) => self.or_parameter_default(name, None, Value::default()),
            };
            if index + 1 == parameters.len() {
                // The last parameter may gather the rest.
                let is_declared = |given| {
                    parameters.iter().any(
                        |(target, _)| matches!(&target.kind, Kind::Name(name) if name == given),
                    )
                };
                let unnamed = arguments
                    .iter()
                    .filter(|(given, _)| given.as_ref().is_some_and(|given| !is_declared(given)))
                    .map(|(_, value)| value);
                let rest: Vec<_> = positional.by_ref().cloned().collect();
                if !rest.is_empty() {
                    value = Value::list([vec![value], rest].concat());
                }
                value = value.tainted_by(&Value::blend(unnamed));
            }
            // Binding the name first keeps the parameter from being taken for an outer variable.
            if let Some(name) = name {
                self.scopes
                    .put(self.state.frame.scope, name.clone(), Value::default());
            }
            self.assign(target, value, span);
        }
        given
    }

    /// What a parameter holds, given `value`. An argument that is unknown may be absent.
    pub fn or_parameter_default(
        &mut self,
        name: Option<&Text>,
        default: Option<&Expr>,
        value: Value,
    ) -> Value {
        let value = match name {
            Some(name) => defaults::or_option_default(&self.state, name, value),
            None => value,
        };
        let default = default.filter(|_| is_unset(&value));
        match default.map(|default| self.evaluate(default)) {
            Some(default) if is_telling(&default) => default.tainted_by(&value),
            _ => value,
        }
    }
}
