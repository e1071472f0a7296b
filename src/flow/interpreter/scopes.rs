//! Names and their values. A call's result is remembered for as long as the outer names that the
//! call used stay as they were.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::budget::{self, NAME_BYTES};
use crate::flow::values::{ScopeId, Taint, Value, state_digest};
use crate::lang::form::Text;
use crate::model::Class;

#[derive(Default)]
pub struct Scope {
    pub names: FxHashMap<Text, Value>,
    pub parent: Option<ScopeId>,
    /// Libraries imported with `*`.
    pub wildcards: Vec<Text>,
    /// A function or class was defined in it, and so may need it after it ends.
    pub is_captured: bool,
}

pub struct Scopes {
    all: Vec<Scope>,
    /// Those of each call in progress.
    uses: Vec<Uses>,
    /// How often a call has left sensitive data or an address in an outer name.
    pub telling_writes: usize,
}

type Binding = (ScopeId, Text);

/// How a call used one outer name.
#[derive(Clone, Copy)]
struct Use {
    /// The state that it found, unless it wrote the name first.
    found: Option<State>,
    is_written: bool,
}

/// The digest of a name's value.
type State = u64;

/// The outer names that a call in progress has used so far.
struct Uses {
    /// This scope and the later ones are the call's own.
    first_own: ScopeId,
    names: FxHashMap<Binding, Use>,
}

#[derive(Clone)]
pub struct Memo {
    pub result: Value,
    /// What it put into its arguments.
    pub filled: Rc<[(usize, Value)]>,
    /// Each use, and the state that the call left if it wrote the name.
    uses: Rc<[(Binding, Use, Option<State>)]>,
}

impl Scopes {
    pub fn new() -> Self {
        Self {
            all: vec![Scope::default()],
            uses: Vec::new(),
            telling_writes: 0,
        }
    }

    /// Empties every scope, and returns the memory that they still take.
    pub fn clear(&mut self) -> usize {
        self.all.fill_with(Scope::default);
        2 * size_of_val(&*self.all)
    }

    pub fn open(&mut self, parent: Option<ScopeId>) -> ScopeId {
        budget::hold(2 * size_of::<Scope>());
        if let Some(parent) = parent {
            self.all[parent].is_captured = true;
        }
        self.all.push(Scope {
            parent,
            ..Scope::default()
        });
        self.all.len() - 1
    }

    /// Frees the names of a finished call, unless something may still look them up.
    pub fn close(&mut self, scope: ScopeId) {
        if !self.all[scope].is_captured {
            let names = std::mem::take(&mut self.all[scope].names);
            budget::release(names.len() * NAME_BYTES);
        }
    }

    /// Sets a name in a scope, as it is.
    pub fn put(&mut self, scope: ScopeId, name: Text, value: Value) {
        let taints = value.taints.len();
        let is_outer = self.uses.first().is_some_and(|uses| scope < uses.first_own);
        let is_telling =
            |taint: &Taint| taint.class.is_any(&[Class::Sensitive, Class::Destination]);
        self.telling_writes += usize::from(is_outer && value.taints.iter().any(is_telling));
        self.note_write(scope, &name);
        if self.all[scope].names.insert(name, value).is_none() {
            budget::hold(NAME_BYTES + taints * size_of::<Taint>());
        }
    }

    /// `from`, and the scopes around it.
    pub fn outwards(&self, from: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(from), |scope| self[*scope].parent)
    }

    /// The innermost scope that binds `name`.
    pub fn holder(&self, from: ScopeId, name: &str) -> Option<ScopeId> {
        self.outwards(from)
            .find(|scope| self[*scope].names.contains_key(name))
    }

    pub fn lookup(&mut self, from: ScopeId, name: &str) -> Option<Value> {
        // A name that is not bound yet may be by the time of the next call, in the file's scope.
        let is_last = |scope: &ScopeId| {
            self[*scope].parent.is_none() || self[*scope].names.contains_key(name)
        };
        let scope = self.outwards(from).find(is_last)?;
        self.read(scope, name)
    }

    fn state_of(&self, (scope, name): &Binding) -> State {
        state_digest(self.all[*scope].names.get(name))
    }

    pub fn read(&mut self, scope: ScopeId, name: &str) -> Option<Value> {
        let (known, value) = self.all[scope].names.get_key_value(name).unzip();
        if let Some(uses) = self.uses.last_mut().filter(|uses| scope < uses.first_own) {
            uses.names
                .entry((scope, known.cloned().unwrap_or_else(|| name.into())))
                .or_insert_with(|| Use {
                    found: Some(state_digest(value)),
                    is_written: false,
                });
        }
        value.cloned()
    }

    fn note_write(&mut self, scope: ScopeId, name: &Text) {
        let written = Use {
            found: None,
            is_written: true,
        };
        self.note_use(&(scope, name.clone()), written);
    }

    fn note_use(&mut self, binding: &Binding, used: Use) {
        if let Some(uses) = self
            .uses
            .last_mut()
            .filter(|uses| binding.0 < uses.first_own)
        {
            uses.names.entry(binding.clone()).or_insert(used).is_written |= used.is_written;
        }
    }

    pub fn begin_call(&mut self) {
        self.uses.push(Uses {
            first_own: self.all.len(),
            names: FxHashMap::default(),
        });
    }

    /// Notes what the result of the call in progress depends on.
    pub fn end_call(&mut self, result: Value, filled: &[(usize, Value)]) -> Memo {
        let names = self.uses.pop().map(|uses| uses.names).unwrap_or_default();
        budget::hold(NAME_BYTES + names.len() * size_of::<(Binding, Use, Option<State>)>());
        let close = |(binding, used): (Binding, Use)| {
            self.note_use(&binding, used);
            let left = used.is_written.then(|| self.state_of(&binding));
            (binding, used, left)
        };
        let uses = names.into_iter().map(close).collect();
        let filled = filled.into();
        Memo {
            result,
            filled,
            uses,
        }
    }

    /// Whether the call would do and change nothing new. If so, its uses become the caller's.
    pub fn recall(&mut self, memo: &Memo) -> bool {
        budget::take_steps(memo.uses.len() / 4);
        let holds = memo.uses.iter().all(|(binding, used, left)| {
            let now = self.state_of(binding);
            used.found.is_none_or(|found| found == now) && left.is_none_or(|left| left == now)
        });
        if holds {
            memo.uses
                .iter()
                .for_each(|(binding, used, _)| self.note_use(binding, *used));
        }
        holds
    }
}

impl Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, scope: ScopeId) -> &Scope {
        &self.all[scope]
    }
}

impl IndexMut<ScopeId> for Scopes {
    fn index_mut(&mut self, scope: ScopeId) -> &mut Scope {
        &mut self.all[scope]
    }
}
