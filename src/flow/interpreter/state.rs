//! What the interpreter keeps while it evaluates one package.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scopes::{Memo, Scopes};
use crate::flow::frame::{Frame, InFrame};
use crate::flow::resolve::{Files, Places};
use crate::flow::state::State;
use crate::flow::values::{Closure, ScopeId, Value};
use crate::lang::form::{Expr, Function, Text};
use crate::model::FileId;

pub struct Interpreter<'a> {
    pub state: State<'a>,
    pub places: Places,
    pub scopes: Scopes,
    pub calls: Calls,
    pub runs: Runs,
    /// How deeply the evaluation in hand nests.
    pub depth: usize,
}

#[derive(Default)]
pub struct Calls {
    /// Each call's result, by function and digest of its arguments. The function is held so
    /// that its address is not reused.
    pub memos: FxHashMap<*const Function, (Rc<Function>, FxHashMap<u64, Memo>)>,
    pub uncalled: Vec<(Closure, Frame)>,
    /// The functions that a library will call later, each with the count of telling writes so far.
    pub scheduled: FxHashMap<*const Function, usize>,
    pub stack: Vec<*const Function>,
    pub returned: Value,
    /// The data that the running function has put into containers, by their names.
    pub stored: FxHashMap<Text, Value>,
    /// The data that the last call put into its arguments, by their places.
    pub filled: Vec<(usize, Value)>,
}

#[derive(Default)]
pub struct Runs {
    /// Each script's lowered form, kept because several callers may run it.
    pub lowered: FxHashMap<FileId, Rc<Expr>>,
    /// Each run of a file, by the digest of its circumstances: its scope and its output.
    pub results: FxHashMap<(FileId, u64), (ScopeId, Value)>,
    pub visited: FxHashSet<FileId>,
    /// The files that another has run.
    pub entered: FxHashSet<FileId>,
    /// The files that were read as instructions, and whether that was by an order to follow them.
    pub followed: FxHashSet<(FileId, bool)>,
    /// The digests of the values whose sources were read as code.
    pub indirect: FxHashSet<u64>,
    /// The digests of the printed texts in which prose found nothing.
    pub plain_prints: FxHashSet<u64>,
    /// What the running file has printed.
    pub printed: Value,
}

impl<'a> Interpreter<'a> {
    pub fn new(state: State<'a>) -> Self {
        Self {
            places: Places::new(state.package),
            state,
            scopes: Scopes::new(),
            calls: Calls::default(),
            runs: Runs::default(),
            depth: 0,
        }
    }

    pub fn files(&mut self) -> Files<'_, 'a> {
        Files {
            state: &mut self.state,
            places: &mut self.places,
        }
    }
}

impl InFrame for Interpreter<'_> {
    fn frame_mut(&mut self) -> &mut Frame {
        &mut self.state.frame
    }
}
