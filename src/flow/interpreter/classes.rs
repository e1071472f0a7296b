//! Classes, what they inherit, and the fields of their instances.

use rustc_hash::FxHashMap;

use super::state::Interpreter;
use crate::budget::{self, NAME_BYTES};
use crate::catalog::apis::ROLES;
use crate::flow::frame::InFrame;
use crate::flow::values::{Carrying, Closure, Object, ScopeId, Value};
use crate::lang::form::{BASES, Expr, getter};
use crate::model::{Class, Span};

impl Interpreter<'_> {
    /// All instances share their class's scope, so what one method stores another can read.
    pub fn class(&mut self, body: &[Expr]) -> Value {
        let outer = self.state.frame.scope;
        let receiver = self.scopes.open(Some(outer));
        let members = self.scopes.open(Some(receiver));
        let class = Value::object(Object::Scope(members));
        self.name_receiver(receiver, &class);
        self.within(|frame| frame.scope = members, |this| this.block(body));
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
        self.calls
            .uncalled
            .iter_mut()
            .rev()
            .take_while(|(closure, _)| closure.scope >= members)
            .filter(|(closure, _)| closure.scope == members)
            .for_each(|(closure, _)| closure.scope = receiver);
        let bases = self.scopes[members].names.remove(BASES).unwrap_or_default();
        for base in bases.elements() {
            if let Some(Object::Scope(base)) = base.object.as_deref() {
                self.inherit(*base, members, receiver, &class);
            }
        }
        class
    }

    fn name_receiver(&mut self, scope: ScopeId, class: &Value) {
        let names = ROLES.receivers.iter();
        let names = names.map(|name| (name.into(), class.clone()));
        self.scopes[scope].names.extend(names);
    }

    /// Gives a class the members of its base, whose methods then act on the class.
    fn inherit(&mut self, base: ScopeId, members: ScopeId, receiver: ScopeId, class: &Value) {
        let mut inherited = self.scopes[base].names.clone();
        budget::hold(2 * inherited.len() * NAME_BYTES);
        if !budget::has_room() {
            return self.state.give_up();
        }
        let mut methods: Vec<_> = inherited.iter_mut().collect();
        methods.sort_by_key(|(name, _)| (*name).clone());
        let mut rebound = FxHashMap::default();
        for (_, value) in methods {
            if let Some(Object::Function(closure)) = value.object.as_deref() {
                let scope = *rebound.entry(closure.scope).or_insert_with(|| {
                    let scope = self.scopes.open(Some(closure.scope));
                    self.name_receiver(scope, class);
                    scope
                });
                *value = Value::object(Object::Function(Closure {
                    scope,
                    ..closure.clone()
                }));
            }
        }
        for (name, value) in &inherited {
            let own = self.scopes[members].names.entry(name.clone());
            own.or_insert_with(|| value.clone());
        }
        let above = self.scopes.open(None);
        self.scopes[above].names = inherited;
        let named = self.scopes[receiver].names.entry(BASES.into());
        named.or_insert_with(|| Value::object(Object::Scope(above)));
    }

    /// The member `name` of a class or a module.
    pub fn scope_member(&mut self, scope: ScopeId, name: &str, span: Span) -> Option<Value> {
        if let Some(value) = self.scopes.read(scope, name) {
            return Some(value);
        }
        if name == "__dict__" {
            let fields = self.with_fields(Value::object(Object::Scope(scope)));
            return Some(Value::blend([&fields]));
        }
        let computed = self.scopes[scope].names.get(&getter(name));
        let computed = computed.and_then(|value| value.object.clone());
        if let Some(Object::Function(closure)) = computed.as_deref() {
            return Some(self.apply(closure, &Vec::new(), span));
        }
        let exported = self.scopes.read(scope, "exports")?;
        match exported.object.as_deref() {
            Some(Object::Scope(inner)) => self.scopes.read(*inner, name),
            _ => exported.entry(name).cloned(),
        }
    }

    /// `value` with the data in the fields of each instance that it is or holds.
    pub fn with_fields(&mut self, value: Value) -> Value {
        let parts = std::iter::once(&value).chain(value.elements());
        let instances = parts.filter_map(|part| match part.object.as_deref() {
            // A module has no scope around it.
            Some(Object::Scope(scope)) => self.scopes[*scope].parent.map(|_| *scope),
            _ => None,
        });
        let mut instances: Vec<_> = instances.collect();
        instances.dedup();
        let mut fields = Value::default();
        for scope in instances {
            let mut names: Vec<_> = self.scopes[scope].names.keys().cloned().collect();
            budget::take_steps(names.len());
            names.sort();
            for field in names
                .iter()
                .filter_map(|name| self.scopes.read(scope, name))
            {
                let data = field.carried(Carrying::Data);
                let data = data.filter(|taint| taint.class.is(Class::Sensitive));
                data.for_each(|taint| fields.add(taint.clone()));
            }
        }
        value.tainted_by(&fields)
    }
}
