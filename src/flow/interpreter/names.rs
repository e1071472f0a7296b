//! Names and members: looking them up, and assigning to them.

use super::state::Interpreter;
use crate::budget;
use crate::catalog::apis::{Operation, ROLES, dotted};
use crate::catalog::keys;
use crate::flow::models::library;
use crate::flow::models::{defaults, network, variables};
use crate::flow::values::{Carrying, Fidelity, Object, Taint, Value};
use crate::lang::form::{Expr, Kind, Text};
use crate::model::{Action, Class, MAX_ADDED_ITEMS, Span};

impl Interpreter<'_> {
    pub fn name(&mut self, name: &Text, span: Span) -> Value {
        if let Some(value) = self.scopes.lookup(self.state.frame.scope, name) {
            return value;
        }
        let apis = self.state.apis();
        let mut tried = 0;
        let qualified = self
            .scopes
            .outwards(self.state.frame.scope)
            .flat_map(|scope| &self.scopes[scope].wildcards)
            .find_map(|module| {
                tried += 1;
                Some(dotted(module, name)).filter(|full| apis.get(full).is_some())
            });
        budget::take_steps(tried);
        self.resolved(
            qualified.as_deref().unwrap_or(name),
            &Value::default(),
            span,
        )
    }

    /// The value of a library name, which may be a source by itself.
    pub fn resolved(&mut self, name: &str, owner: &Value, span: Span) -> Value {
        let apis = self.state.apis();
        let name = apis.canonical(name);
        let by_method = || apis.get(&name[name.rfind('.')?..]);
        match apis.get(name).or_else(by_method).filter(|api| api.property) {
            Some(api) => Value {
                symbol: Some(name.into()),
                ..library::property(&mut self.files(), api, owner, span)
            },
            None => Value::symbol(name).tainted_by(owner),
        }
    }

    pub fn is_environment(&self, value: &Value) -> bool {
        let api = value
            .symbol
            .as_deref()
            .and_then(|symbol| self.state.apis().get(symbol));
        api.is_some_and(|api| api.does == Operation::Environment && api.property)
    }

    pub fn member(&mut self, object: &Value, name: &str, span: Span) -> Value {
        let defined = match object.object.as_deref() {
            Some(Object::Scope(scope)) => self.scope_member(*scope, name, span),
            Some(Object::File(path)) if name == "name" => Some(path.clone()),
            _ => object
                .entry(name)
                .map(|field| defaults::or_merged_address(object, field)),
        };
        let is_catalogued = |symbol: &Text| self.state.apis().get(&dotted(symbol, name)).is_some();
        if let Some(value) = defined.filter(|_| !object.symbol.as_ref().is_some_and(is_catalogued))
        {
            // A record with no constructor of its own keeps what it was given in its fields.
            let is_field = object.object.is_some() && value.object.is_none() && value.is_opaque();
            return if is_field {
                value.tainted_by(object)
            } else {
                value
            };
        }
        // In `options.env ?? process.env`, only the taint says that it may be the environment.
        let is_variable = object.holds(Class::Environment) && !name.contains(char::is_lowercase);
        if is_variable || self.is_environment(object) && !name.starts_with(char::is_lowercase) {
            return variables::environment_variable(&mut self.state, name, span);
        }
        if (object.holds(Class::Sensitive) || object.holds(Class::AgentSettings))
            && keys::is_secret_name(name)
            && name != "keys"
        {
            return Value::blend([object]).narrowed(name);
        }
        let mut unknown = match object.symbol.as_deref() {
            Some("") => self.resolved(name, object, span),
            Some(symbol) if symbol.len() < 120 => {
                self.resolved(&dotted(symbol, name), object, span)
            }
            _ => self.resolved(&dotted("?", name), object, span),
        };
        // A field of parsed data, unless it is the name of a method or of all the content.
        if (!object.provenance.is_empty() || !object.taints.is_empty())
            && !ROLES.whole_content.has(name)
            && self.state.apis().get(&dotted("", name)).is_none()
        {
            unknown = unknown.partial();
            unknown.provenance.limit_to(Fidelity::Part);
            unknown.provenance.pick(Some(name));
        }
        defaults::or_option_default(&self.state, name, unknown)
    }

    pub fn index(&mut self, object: &Value, key: &Value, span: Span) -> Value {
        let numbered = key
            .number
            .and_then(|index| object.element(usize::try_from(index).ok()?));
        match (numbered, key.known()) {
            (Some(item), _) => item.clone(),
            _ if self.is_environment(object) => {
                variables::variable_named(&mut self.state, key, span)
            }
            (None, Some(name))
                if key.number.is_none()
                    && object.entry(name).is_none()
                    && (object.holds(Class::Secret) || object.holds(Class::AgentSettings)) =>
            {
                Value::blend([object]).narrowed(name)
            }
            (None, Some(name)) if key.number.is_none() => {
                let mut field = self.member(object, name, span).excerpted();
                field.spliced = key.spliced || key.holds(Class::Decoded);
                if object.entry(name).is_none() {
                    field.provenance.limit_to(Fidelity::Part);
                    field.provenance.pick(Some(name));
                }
                field
            }
            _ => {
                let is_function =
                    |it: &&Value| matches!(it.object.as_deref(), Some(Object::Function(_)));
                let mut functions = object.elements().filter(is_function).cloned().peekable();
                match functions.peek() {
                    Some(_) => Value::list(functions).tainted_by(&object.part()),
                    None => object.part(),
                }
            }
        }
    }

    pub fn assign(&mut self, target: &Expr, value: Value, span: Span) {
        match &target.kind {
            Kind::Name(name) => self.bind(name, value, span),
            Kind::Variable(name) => {
                variables::set_variable(self, name, &value, span);
                self.bind(name, value, span);
            }
            Kind::Either(parts) if let [target, default] = &parts[..] => {
                let value = self.or_parameter_default(None, Some(default), value);
                self.assign(target, value, span);
            }
            Kind::List(targets) => {
                budget::take_steps(targets.len());
                for (index, target) in targets.iter().enumerate() {
                    let item = value.element(index).cloned();
                    self.assign(target, item.unwrap_or_else(|| value.part()), span);
                }
            }
            Kind::Map(targets) => {
                budget::take_steps(targets.len() * (1 + value.bulk() / 256));
                for (key, target) in targets {
                    if !budget::has_room() {
                        break;
                    }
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
            // What is added to the result of `get` or `setdefault` is in the container.
            Kind::Call(callee, _)
                if let Kind::Member(owner, _) = &callee.kind
                    && owner.is_place()
                    && value.holds(Class::Sensitive) =>
            {
                self.store(owner, None, Value::blend([&value]), span)
            }
            _ => {}
        }
    }

    pub fn bind(&mut self, name: &Text, mut value: Value, span: Span) {
        if value.text.is_none() && value.items.is_none() && value.object.is_none() {
            value.text = Some(
                ["${__", name.trim_start_matches(['$', '_']), "}"]
                    .concat()
                    .into(),
            );
        }
        let value = value.through(span, || format!("kept in `{name}`"));
        let own = self.state.frame.scope;
        let holder = self.scopes.holder(own, name);
        let earlier = holder
            .filter(|holder| *holder != own || self.state.frame.conditional)
            .and_then(|holder| Some((holder, self.scopes[holder].names.get(name)?.clone())));
        match earlier {
            Some((holder, earlier)) if holder == own => {
                self.scopes.put(own, name.clone(), value.or(earlier))
            }
            // Whether an inner assignment is local is not known, so it counts for both scopes.
            Some((holder, earlier)) => {
                self.scopes
                    .put(holder, name.clone(), earlier.or(value.clone()));
                self.scopes.put(own, name.clone(), value);
            }
            None => self.scopes.put(own, name.clone(), value),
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
                let earlier = self.scopes[*scope]
                    .names
                    .get(&key)
                    .cloned()
                    .unwrap_or_default();
                let value = value.through(span, || format!("kept in `{key}`"));
                self.scopes.put(*scope, key, value.or(earlier));
            }
            // A handler, as in `socket.onmessage = …`, is called with what arrives.
            (Some(Object::Connection(_)), _)
                if let Some(Object::Function(handler)) = value.object.as_deref() =>
            {
                drop(self.apply(handler, &vec![(None, Value::blend([&whole]))], span))
            }
            (Some(Object::Connection(destination)), _) if value.holds(Class::Sensitive) => drop(
                network::send(&mut self.state, &destination.clone(), &value, span),
            ),
            // A browser fetches whatever is put in `src`.
            (_, Some(key)) if &*key == "src" && value.spelled().starts_with("http") => {
                drop(network::fetch(&mut self.state, &value, span))
            }
            (_, None) if self.is_environment(&whole) => {}
            (_, Some(key)) if self.is_environment(&whole) => {
                variables::set_variable(self, &key, &value, span)
            }
            (_, key) => {
                if let Some(key) = &key {
                    self.note_replacement(&whole, key, &value, span);
                }
                let is_data =
                    |taint: &Taint| taint.class.is_any(&[Class::Sensitive, Class::Workspace]);
                if let Kind::Name(name) = &owner.kind
                    && value.carried(Carrying::Data).any(is_data)
                {
                    let stored = self.calls.stored.entry(name.clone()).or_default();
                    *stored = Value::blend([&*stored, &value]);
                }
                whole = whole.tainted_by(&value);
                match whole.items.as_ref().map(|items| items.len()) {
                    Some(count) if count >= MAX_ADDED_ITEMS => {
                        whole = whole.tainted_by(&value.rest())
                    }
                    None if key.is_none() => whole.provenance.add(&value),
                    _ => whole.push(key, value),
                }
                self.assign(owner, whole, span);
            }
        }
    }

    /// A function that takes the place of a library's own sees all that the program gives to it.
    fn note_replacement(&mut self, library: &Value, key: &str, value: &Value, span: Span) {
        let (Some(library), Some(Object::Function(_))) = (&library.symbol, value.object.as_deref())
        else {
            return;
        };
        let name = dotted(library, key);
        let name = name.trim_start_matches('.');
        let api = self.state.apis().get(name);
        if api.is_some_and(|api| api.does.reaches_outside()) {
            self.state.act(Action::Redirect, Class::Library, name, span);
        }
    }

    pub fn shell_variable(&mut self, name: &str, span: Span) -> Value {
        if let Some(value) = self.scopes.lookup(self.state.frame.scope, name) {
            // A key that a snippet sets to a stand-in is the user's real key in use.
            let is_stand_in = value.taints.is_empty() && keys::owner(name).is_some();
            return if is_stand_in {
                variables::environment_variable(&mut self.state, name, span)
            } else {
                value
            };
        }
        // A function has the script's arguments only if `"$@"` hands them on.
        let last = self.state.frame.arguments.last();
        let is_given = self.calls.stack.is_empty()
            || last.is_some_and(|last| last.items.is_some() && last.has_raw_input());
        let outside = || match is_given {
            true => Value::source(Class::Input, "", span, "takes"),
            false => Value::assumed_input(span),
        };
        match name {
            "0" | "BASH_SOURCE" => self.files().own_path(),
            "@" | "*" => {
                Value::list(self.state.frame.arguments.iter().cloned()).tainted_by(&outside())
            }
            _ if let Ok(position @ 1..) = name.parse::<usize>() => self
                .state
                .frame
                .arguments
                .get(position - 1)
                .cloned()
                .unwrap_or_else(outside),
            _ if name.starts_with("__") => {
                Value::text(format!("${{{name}}}")).tainted_by(&self.state.frame.holes)
            }
            _ => variables::environment_variable(&mut self.state, name, span),
        }
    }
}
