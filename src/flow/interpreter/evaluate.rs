//! Evaluates the shared form abstractly: nothing runs, but text is folded and data is followed.

use std::rc::Rc;

use super::state::Interpreter;
use crate::budget;
use crate::catalog::apis::{Codec, ROLES};
use crate::catalog::languages::Feature;
use crate::flow::frame::InFrame;
use crate::flow::models::fields;
use crate::flow::values::{Closure, Object, Value, text};
use crate::lang::form::{Expr, Kind, Operator};
use crate::model::{Class, MAX_EVALUATION_DEPTH, MAX_LIST_ITEMS, Mark, Span};

/// Looking through this much of a value takes about as long as a step.
const BULK_PER_STEP: usize = 256;

impl Interpreter<'_> {
    pub fn evaluate(&mut self, expr: &Expr) -> Value {
        if !budget::has_room() || self.depth >= MAX_EVALUATION_DEPTH {
            self.state.give_up();
            return Value::default();
        }
        self.depth += 1;
        let value = self.step(expr);
        // Names are looked up through every enclosing scope, so a step takes longer deep down.
        budget::take_steps(1 + (value.bulk() + self.depth) / BULK_PER_STEP);
        budget::hold(value.unshared_bytes());
        self.depth -= 1;
        value
    }

    pub fn evaluate_all(&mut self, exprs: &[Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.evaluate(expr)).collect()
    }

    fn step(&mut self, expr: &Expr) -> Value {
        let span = expr.span;
        match &expr.kind {
            Kind::Unknown | Kind::Embedded(_) => Value::default(),
            Kind::Text(literal) => {
                fields::note_literal(&mut self.state, literal, span);
                text::literal(literal, span)
            }
            Kind::Number(number) => Value::number(*number),
            Kind::Name(name) => self.name(name, span),
            Kind::Variable(name) => self.shell_variable(name, span),
            Kind::Input => self.state.frame.input.clone(),
            Kind::Member(object, name) => {
                let object = self.evaluate(object);
                let member = self.member(&object, name, span);
                // A field of parsed settings is one setting, unless its name says that it is all of the content.
                let is_field = member.object.is_none()
                    && member.items.is_none()
                    && object.holds(Class::EnvFile)
                    && !ROLES.whole_content.has(name);
                if is_field {
                    member.narrowed(name)
                } else {
                    member
                }
            }
            Kind::Index(object, key) => {
                let (object, key) = (self.evaluate(object), self.evaluate(key));
                self.index(&object, &key, span)
            }
            Kind::Reverse(value) => text::decode(Codec::Reverse, &self.evaluate(value), span),
            Kind::Concat(parts) => {
                let parts = self.evaluate_all(parts);
                // In a shell, `"$@ more"` is text. Only another array extends an array.
                let is_text = self.state.frame.language.has(Feature::Posix)
                    && parts.first().is_some_and(|first| first.items.is_some())
                    && parts.iter().any(|part| part.items.is_none());
                if is_text {
                    text::join(&parts, "", span)
                } else {
                    text::concat(parts, span)
                }
            }
            Kind::Operation(operator, left, right) => {
                operate(*operator, self.evaluate(left), self.evaluate(right), span)
            }
            Kind::List(items) => Value::list(self.evaluate_all(items)),
            Kind::Map(entries) => Value::collection(
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), self.evaluate(value)))
                    .collect(),
            ),
            Kind::Either(options) => self
                .evaluate_all(options)
                .into_iter()
                .reduce(Value::or)
                .unwrap_or_default(),
            Kind::Blend(parts) => Value::blend(&self.evaluate_all(parts)).excerpted(),
            Kind::Test(parts) => {
                parts.iter().for_each(|part| drop(self.evaluate(part)));
                Value::default()
            }
            Kind::Call(callee, arguments) => self.call(callee, arguments, span),
            Kind::Function(function) => {
                let closure = Closure {
                    function: function.clone(),
                    scope: self.state.frame.scope,
                    language: self.state.frame.language,
                };
                self.scopes[self.state.frame.scope].is_captured = true;
                if !self.calls.memos.contains_key(&Rc::as_ptr(function)) {
                    budget::hold(size_of_val(&self.state.frame));
                    self.calls
                        .uncalled
                        .push((closure.clone(), self.state.frame.clone()));
                }
                Value::object(Object::Function(closure))
            }
            Kind::Class(body) => self.class(body),
            Kind::Import(module, member) => self.import(module, member.as_deref(), span),
            Kind::Assign(target, value) => {
                let value = self.evaluate(value);
                self.assign(target, value.clone(), span);
                if self.state.is_shell() {
                    Value::default()
                } else {
                    value
                }
            }
            Kind::Return(value) => {
                let value = self.evaluate(value);
                self.calls.returned = std::mem::take(&mut self.calls.returned).or(value);
                Value::default()
            }
            Kind::Each(parts) => self.each(parts, span),
            Kind::Block(statements) => self.block(statements),
            Kind::Branch(statements) => self.maybe(|this| this.block(statements)),
            Kind::Main(_) if self.state.frame.imported => Value::default(),
            Kind::Main(statements) => self.block(statements),
            Kind::Silenced(body) => self.marked_if(true, Mark::Silenced, |it| it.evaluate(body)),
            Kind::Command(words) => self.command(words, span),
            Kind::Redirected(body, redirects) => self.redirected(body, redirects, span),
            Kind::Pipe(stages) => self.pipe(stages),
            Kind::Capture(body) => {
                // What a program makes of an argument is no longer that argument.
                self.within(|frame| frame.captured = true, |this| this.evaluate(body))
                    .quoted()
            }
            Kind::Script(language, body) => self.within(
                |frame| frame.language = *language,
                |this| this.evaluate(body),
            ),
            Kind::Framed(framing) => self.framed(framing),
            Kind::Act(act) => {
                self.stated_act(act, span);
                Value::default()
            }
            Kind::Gap(reason) => {
                self.state.gap(reason);
                Value::default()
            }
        }
    }

    /// In a shell, a block's value is what its statements print.
    pub fn block(&mut self, statements: &[Expr]) -> Value {
        let mut output = Value::default();
        for statement in statements {
            if !budget::has_room() {
                self.state.give_up();
                break;
            }
            let value = self.evaluate(statement);
            if self.state.is_shell() {
                output = match (output.known(), value.known()) {
                    (Some(before), Some(after)) if self.state.frame.captured => {
                        budget::take_steps(before.len() / BULK_PER_STEP);
                        output
                            .retold(format!("{before}\n{after}"))
                            .tainted_by(&value)
                    }
                    _ => value.or(output),
                };
            }
        }
        output
    }

    pub fn maybe(&mut self, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = std::mem::replace(&mut self.state.frame.conditional, true);
        let value = work(self);
        self.state.frame.conditional = outer;
        value
    }

    fn each(&mut self, [target, source, body]: &[Expr; 3], span: Span) -> Value {
        let source = self.evaluate(source);
        let is_statement = matches!(body.kind, Kind::Block(_));
        let elements = self.elements_of(&source, !is_statement);
        budget::take_steps(elements.len());
        let results: Vec<_> = elements
            .into_iter()
            .map(|element| {
                let outer = std::mem::replace(&mut self.state.frame.conditional, false);
                self.assign(target, element, target.span);
                self.state.frame.conditional = outer;
                self.maybe(|this| this.evaluate(body))
            })
            .collect();
        if is_statement {
            Value::blend(&results)
        } else {
            Value {
                at: Some(span),
                ..Value::list(results)
            }
        }
    }

    /// The values to evaluate a loop's body with: every one that is known.
    pub fn elements_of(&self, source: &Value, computes_text: bool) -> Vec<Value> {
        // A file yields its lines, and a text its characters.
        let is_text = computes_text && source.items.is_none() && !source.provenance.has_content();
        let all = match source.known().filter(|_| is_text) {
            Some(text) => {
                let mut characters = text.chars().map(|c| source.retold(c.to_string()));
                let first: Vec<_> = characters.by_ref().take(MAX_LIST_ITEMS).collect();
                return first
                    .into_iter()
                    .chain(characters.next().map(|_| source.rest()))
                    .collect();
            }
            None if self.state.is_shell() => source.spread(),
            None => source.elements().cloned().collect(),
        };
        let has_keys = source.items.as_deref().is_some_and(|items| {
            items
                .iter()
                .any(|(key, _)| key.as_ref().is_some_and(|key| key.contains(' ')))
        });
        match () {
            () if all.is_empty() => vec![source.part()],
            // A loop over a map may take its keys, or other items that it gained on the way.
            () if has_keys || source.provenance.is_past_limit() => {
                all.into_iter().chain([source.part()]).collect()
            }
            () => all,
        }
    }
}

fn operate(operator: Operator, left: Value, right: Value, span: Span) -> Value {
    match (operator, left.number.zip(right.number)) {
        (Operator::Xor, Some((left, right))) => Value::number(left ^ right),
        (Operator::Minus, Some((left, right))) => Value::number(left.wrapping_sub(right)),
        (Operator::Slash, None) if right.number.is_none() => text::join(&[left, right], "/", span),
        (Operator::Percent, None) => text::format(&left, &right.spread(), span),
        (Operator::Xor, None) => Value::blend([&left, &right]),
        _ => Value::default(),
    }
}
