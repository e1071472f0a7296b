//! Evaluates the shared form abstractly: nothing runs, but text is folded and data is followed.

use std::rc::Rc;

use super::machine::Machine;
use super::text;
use super::value::{Closure, Object, Value};
use crate::catalog::apis::{Codec, Operation, ROLES};
use crate::catalog::keys;
use crate::lang::form::{Expr, Kind, Operator, Text};
use crate::model::{Class, MAX_EVALUATION_DEPTH, Span};
use crate::package::Language;

/// Loops over known lists are unrolled this far, and further when they only compute text.
const UNROLLED: usize = 24;
const UNROLLED_CODES: usize = 8192;

impl Machine<'_> {
    pub fn evaluate(&mut self, expr: &Expr) -> Value {
        if self.steps_left == 0 || self.depth >= MAX_EVALUATION_DEPTH {
            self.gap("following the code takes more work than the limit allows");
            return Value::default();
        }
        self.depth += 1;
        let value = self.step(expr);
        // Building long text is work too.
        let built = if matches!(
            expr.kind,
            Kind::Concat(_) | Kind::Call(..) | Kind::Command(_)
        ) {
            value.spelled().len() / 64
        } else {
            0
        };
        self.steps_left = self.steps_left.saturating_sub(1 + built);
        self.depth -= 1;
        value
    }

    pub fn evaluate_all(&mut self, exprs: &[Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.evaluate(expr)).collect()
    }

    fn step(&mut self, expr: &Expr) -> Value {
        let span = expr.span;
        match &expr.kind {
            Kind::Unknown => Value::default(),
            Kind::Text(literal) => text::literal(literal, span),
            Kind::Number(number) => Value::number(*number),
            Kind::Name(name) => self.name(name, span),
            Kind::Variable(name) => self.shell_variable(name, span),
            Kind::Input => self.context.input.clone(),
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
            Kind::Concat(parts) => text::concat(self.evaluate_all(parts), span),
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
            Kind::Blend(parts) => Value::blend(&self.evaluate_all(parts)),
            Kind::Test(parts) => {
                self.evaluate_all(parts);
                Value::default()
            }
            Kind::Call(callee, arguments) => self.call(callee, arguments, span),
            Kind::Function(function) => {
                let closure = Closure {
                    function: function.clone(),
                    scope: self.context.scope,
                    language: self.context.language,
                };
                if !self.calls.contains_key(&Rc::as_ptr(function)) {
                    self.uncalled.push((closure.clone(), self.context.clone()));
                }
                Value::object(Object::Function(closure))
            }
            Kind::Class(body) => self.class(body),
            Kind::Import(module, member) => self.import(module, member.as_deref(), span),
            Kind::Assign(target, value) => {
                let value = self.evaluate(value);
                self.assign(target, value.clone(), span);
                if self.is_shell() {
                    Value::default()
                } else {
                    value
                }
            }
            Kind::Return(value) => {
                let value = self.evaluate(value);
                self.returned = std::mem::take(&mut self.returned).or(value);
                Value::default()
            }
            Kind::Each(parts) => self.each(parts, span),
            Kind::Block(statements) => self.block(statements),
            Kind::Branch(statements) => self.maybe(|machine| machine.block(statements)),
            Kind::Main(_) if self.context.imported => Value::default(),
            Kind::Main(statements) => self.block(statements),
            Kind::Command(words) => self.command(words, span),
            Kind::Redirected(body, redirects) => self.redirected(body, redirects, span),
            Kind::Pipe(stages) => self.pipe(stages),
            Kind::Capture(body) => self.within(
                |context| context.captured = true,
                |machine| machine.evaluate(body),
            ),
            Kind::Script(language, body) => self.within(
                |context| context.language = *language,
                |machine| machine.evaluate(body),
            ),
            Kind::Framed(framing) => self.framed(framing),
            Kind::Deed(deed) => {
                self.deed(deed, span);
                Value::default()
            }
            Kind::Gap(reason) => {
                self.gap(reason);
                Value::default()
            }
        }
    }

    pub fn is_shell(&self) -> bool {
        matches!(
            self.context.language,
            Language::Shell
                | Language::PowerShell
                | Language::Batch
                | Language::Make
                | Language::Docker
        )
    }

    /// In a shell, a block's value is what its statements print.
    pub fn block(&mut self, statements: &[Expr]) -> Value {
        let mut output = Value::default();
        for statement in statements {
            let value = self.evaluate(statement);
            if self.is_shell() {
                output = match (output.known(), value.known()) {
                    (Some(before), Some(after)) if self.context.captured && before.len() < 4096 => {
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
        let outer = std::mem::replace(&mut self.context.conditional, true);
        let value = work(self);
        self.context.conditional = outer;
        value
    }

    fn name(&mut self, name: &Text, span: Span) -> Value {
        if let Some(value) = self.lookup(name) {
            return value.clone();
        }
        let apis = self.library().apis();
        let mut imported =
            std::iter::successors(Some(self.context.scope), |scope| self.scopes[*scope].parent)
                .flat_map(|scope| &self.scopes[scope].wildcards);
        let qualified = imported.find_map(|module| {
            Some(format!("{module}.{name}")).filter(|full| apis.get(full).is_some())
        });
        self.resolved(
            qualified.as_deref().unwrap_or(name),
            &Value::default(),
            span,
        )
    }

    /// The value of a library name, which may be a source by itself.
    pub fn resolved(&mut self, name: &str, owner: &Value, span: Span) -> Value {
        let apis = self.library().apis();
        let name = apis.canonical(name);
        let by_method = || apis.get(&name[name.rfind('.')?..]);
        match apis.get(name).or_else(by_method).filter(|api| api.property) {
            Some(api) => Value {
                symbol: Some(name.into()),
                ..self.property(api, owner, span)
            },
            None => Value::symbol(name).tainted_by(owner),
        }
    }

    pub fn is_environment(&self, value: &Value) -> bool {
        let api = value
            .symbol
            .as_deref()
            .and_then(|symbol| self.library().apis().get(symbol));
        api.is_some_and(|api| api.does == Operation::Environment && api.property)
    }

    pub fn member(&mut self, object: &Value, name: &str, span: Span) -> Value {
        let defined = match object.object.as_deref() {
            Some(Object::Scope(scope)) => {
                let names = &self.scopes[*scope].names;
                names
                    .get(name)
                    .or_else(|| names.get("exports").and_then(|exports| exports.entry(name)))
            }
            _ => object.entry(name),
        };
        let is_catalogued = |symbol: &Text| {
            self.library()
                .apis()
                .get(&format!("{symbol}.{name}"))
                .is_some()
        };
        if let Some(value) = defined.filter(|_| !object.symbol.as_ref().is_some_and(is_catalogued))
        {
            return value.clone();
        }
        if self.is_environment(object) && !name.starts_with(char::is_lowercase) {
            return self.environment_variable(name, span);
        }
        if (object.holds(Class::Sensitive) || object.holds(Class::AgentSettings))
            && keys::is_secret_name(name)
            && name != "keys"
        {
            return Value::blend([object]).narrowed(name);
        }
        match object.symbol.as_deref() {
            Some("") => self.resolved(name, object, span),
            Some(symbol) if symbol.len() < 120 => {
                self.resolved(&format!("{symbol}.{name}"), object, span)
            }
            _ => self.resolved(&format!("?.{name}"), object, span),
        }
    }

    pub fn index(&mut self, object: &Value, key: &Value, span: Span) -> Value {
        let numbered = key
            .number
            .and_then(|index| object.elements().nth(usize::try_from(index).ok()?));
        match (numbered, key.known()) {
            (Some(item), _) => item.clone(),
            _ if self.is_environment(object) => self.variable_named(key, span),
            (None, Some(name))
                if key.number.is_none()
                    && object.entry(name).is_none()
                    && (object.holds(Class::Secret) || object.holds(Class::AgentSettings)) =>
            {
                Value::blend([object]).narrowed(name)
            }
            (None, Some(name)) if key.number.is_none() => Value {
                spliced: key.spliced || key.holds(Class::Decoded),
                ..self.member(object, name, span)
            },
            _ => Value::blend([object]),
        }
    }

    /// All instances share their class's scope, so what one method stores another can read.
    fn class(&mut self, body: &[Expr]) -> Value {
        let outer = self.context.scope;
        let receiver = self.new_scope(Some(outer));
        let members = self.new_scope(Some(receiver));
        let class = Value::object(Object::Scope(members));
        for name in ["self", "cls", "this"] {
            self.scopes[receiver]
                .names
                .insert(name.into(), class.clone());
        }
        self.within(
            |context| context.scope = members,
            |machine| machine.block(body),
        );
        // A method must not shadow the library function of the same name in its siblings.
        let methods: Vec<_> = self.scopes[members]
            .names
            .iter()
            .filter_map(|(name, value)| match value.object.as_deref() {
                Some(Object::Function(closure)) => Some((
                    name.clone(),
                    Closure {
                        scope: receiver,
                        ..closure.clone()
                    },
                )),
                _ => None,
            })
            .collect();
        for (name, closure) in methods {
            self.scopes[members]
                .names
                .insert(name, Value::object(Object::Function(closure)));
        }
        self.uncalled
            .iter_mut()
            .rev()
            .take_while(|(closure, _)| closure.scope >= members)
            .filter(|(closure, _)| closure.scope == members)
            .for_each(|(closure, _)| closure.scope = receiver);
        class
    }

    pub fn assign(&mut self, target: &Expr, value: Value, span: Span) {
        match &target.kind {
            Kind::Name(name) => self.bind(name, value, span),
            Kind::Variable(name) => {
                self.set_variable(name, &value, span);
                self.bind(name, value, span);
            }
            Kind::List(targets) => {
                for (index, target) in targets.iter().enumerate() {
                    let item = value.elements().nth(index).cloned();
                    self.assign(target, item.unwrap_or_else(|| Value::blend([&value])), span);
                }
            }
            Kind::Map(targets) => {
                for (key, target) in targets {
                    let item = key
                        .as_ref()
                        .map_or_else(|| value.clone(), |key| self.member(&value, key, span));
                    self.assign(target, item, span);
                }
            }
            Kind::Member(owner, name) if matches!(&owner.kind, Kind::Name(module) if &**module == "module") => {
                self.bind(name, value, span)
            }
            Kind::Member(owner, name) => self.store(owner, Some(name.clone()), value, span),
            Kind::Index(owner, key) => {
                let key = self.evaluate(key).known().map(Text::from);
                self.store(owner, key, value, span);
            }
            _ => {}
        }
    }

    pub fn bind(&mut self, name: &Text, mut value: Value, span: Span) {
        if value.text.is_none() && value.items.is_none() && value.object.is_none() {
            value.text = Some(format!("${{__{}}}", name.trim_start_matches(['$', '_'])).into());
        }
        let value = value.through(span, || format!("kept in `{name}`"));
        let (own, holder) = (self.context.scope, self.scope_of(name));
        let earlier = holder
            .filter(|holder| *holder != own || self.context.conditional)
            .and_then(|holder| Some((holder, self.scopes[holder].names.get(name)?.clone())));
        match earlier {
            Some((holder, earlier)) if holder == own => drop(
                self.scopes[own]
                    .names
                    .insert(name.clone(), value.or(earlier)),
            ),
            // Whether an inner assignment is local is not known, so it counts for both scopes.
            Some((holder, earlier)) => {
                self.scopes[holder]
                    .names
                    .insert(name.clone(), earlier.or(value.clone()));
                self.scopes[own].names.insert(name.clone(), value);
            }
            None => drop(self.scopes[own].names.insert(name.clone(), value)),
        }
    }

    /// Puts `value` into the object, map or list that `owner` names.
    pub fn store(&mut self, owner: &Expr, key: Option<Text>, value: Value, span: Span) {
        if !matches!(
            owner.kind,
            Kind::Call(..) | Kind::Name(_) | Kind::Variable(_) | Kind::Member(..) | Kind::Index(..)
        ) {
            return;
        }
        let mut whole = self.evaluate(owner);
        match (whole.object.as_deref(), key) {
            (Some(Object::Scope(scope)), Some(key)) => {
                let earlier = self.scopes[*scope].names.remove(&key).unwrap_or_default();
                let value = value.through(span, || format!("kept in `{key}`"));
                self.scopes[*scope].names.insert(key, value.or(earlier));
            }
            // A handler, as in `socket.onmessage = …`, is called with what arrives.
            (Some(Object::Connection(_)), _)
                if let Some(Object::Function(handler)) = value.object.as_deref() =>
            {
                drop(self.apply(handler, &vec![(None, Value::blend([&whole]))], span))
            }
            (Some(Object::Connection(destination)), _) if value.holds(Class::Sensitive) => {
                drop(self.request(&destination.clone(), &value, &Value::default(), span))
            }
            // A browser fetches whatever is put in `src`.
            (_, Some(key)) if &*key == "src" && value.spelled().starts_with("http") => {
                drop(self.request(&value, &Value::default(), &Value::default(), span))
            }
            (_, None) if self.is_environment(&whole) => {}
            (_, Some(key)) if self.is_environment(&whole) => self.set_variable(&key, &value, span),
            (_, key) => {
                whole = whole.tainted_by(&value);
                if (key.is_some() || whole.items.is_some()) && whole.elements().count() < 256 {
                    Rc::make_mut(whole.items.get_or_insert_default()).push((key, value));
                }
                self.assign(owner, whole, span);
            }
        }
    }

    fn each(&mut self, [target, source, body]: &[Expr; 3], span: Span) -> Value {
        let source = self.evaluate(source);
        let is_statement = matches!(body.kind, Kind::Block(_));
        let elements = self.elements_of(&source, !is_statement);
        let results: Vec<_> = elements
            .into_iter()
            .map(|element| {
                let outer = std::mem::replace(&mut self.context.conditional, false);
                self.assign(target, element, target.span);
                self.context.conditional = outer;
                self.maybe(|machine| machine.evaluate(body))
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

    /// The values to evaluate a loop's body with. What is not unrolled is blended into the last.
    pub fn elements_of(&self, source: &Value, computes_text: bool) -> Vec<Value> {
        if let Some(text) = source
            .known()
            .filter(|text| computes_text && text.len() <= UNROLLED_CODES && source.items.is_none())
        {
            return text.chars().map(|c| source.retold(c.to_string())).collect();
        }
        let all: Vec<_> = if self.is_shell() {
            source.spread()
        } else {
            source.elements().cloned().collect()
        };
        let limit = if all.iter().all(|item| item.spelled().len() <= 3) {
            UNROLLED_CODES
        } else {
            UNROLLED
        };
        if all.is_empty() || all.len() > limit {
            return all
                .into_iter()
                .take(limit)
                .chain([Value::blend([source])])
                .collect();
        }
        all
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
