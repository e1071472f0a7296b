//! Evaluates the shared form: names, calls, commands, and the files that they start.

mod acts;
mod callbacks;
mod classes;
mod code;
mod evaluate;
mod files;
mod functions;
mod indirect;
mod names;
mod runtime;
mod scopes;
mod shell;
mod state;

use super::recorder::Recorder;
use super::resolve::Places;
use super::state::State;
use crate::catalog::surfaces::SURFACES;
use crate::context::Purpose;
use crate::package::{FileKind, Package};
use state::Interpreter;

/// Evaluates every file of the package.
pub fn run(package: &Package, purpose: &Purpose) -> (Recorder, Places) {
    let mut interpreter = Interpreter::new(State::new(package, purpose));
    // Instructions and settings go first, so that scripts are met through whatever runs them.
    let mut files: Vec<_> = package.files.iter().enumerate().collect();
    files.sort_by_key(|(id, file)| {
        (
            package.manifest != Some(*id),
            matches!(file.kind, FileKind::Code(_)),
        )
    });
    for (id, file) in files {
        if !interpreter.runs.visited.contains(&id)
            || SURFACES.self_running.matches(&format!("/{}", file.path))
        {
            interpreter.visit(id);
        }
    }
    interpreter.revisit_unfinished();
    (interpreter.state.recorder, interpreter.places)
}
