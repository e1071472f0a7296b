//! Runs, imports and follows the package's own files.

use std::rc::Rc;

use super::state::Interpreter;
use crate::budget::{self, NAME_BYTES};
use crate::catalog::agents::Role;
use crate::catalog::surfaces::SURFACES;
use crate::flow::frame::{Frame, InFrame};
use crate::flow::resolve::modules;
use crate::flow::values::digest;
use crate::flow::values::{Object, Provenance, ScopeId, Source, Trail, Value, file_name};
use crate::lang::form::Expr;
use crate::lang::{self, Origin};
use crate::model::{Action, Class, FileId, Mark, Marks, PackageKind, Span, Stance};
use crate::package::{FileKind, normalised};

/// How one file starts another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Run,
    Import,
    /// Into the caller's own shell.
    Source,
}

impl Entry {
    fn verb(self) -> &'static str {
        match self {
            Self::Run => "runs",
            Self::Import => "imports",
            Self::Source => "sources",
        }
    }
}

impl Interpreter<'_> {
    /// A file can run another so deep down, or with such arguments, that it reaches a limit.
    /// Each such file is analysed once more, by itself and afresh.
    pub fn revisit_unfinished(&mut self) {
        let mut unfinished = std::mem::take(&mut self.state.recorder.unfinished);
        unfinished.retain(|id| self.runs.entered.contains(id));
        self.runs
            .results
            .retain(|(id, _), _| !unfinished.contains(id));
        for id in unfinished {
            self.runs.lowered.remove(&id);
            self.state.budget.renew(id);
            self.visit(id);
        }
    }

    /// Analyses a file that nothing has run.
    pub fn visit(&mut self, id: FileId) {
        let file = &self.state.package.files[id];
        let starts_by_itself = file.role == Some(Role::Program)
            || SURFACES.self_running.matches(&format!("/{}", file.path));
        let stance = match file.kind {
            FileKind::Code(_) if starts_by_itself => Stance::Automatic,
            FileKind::Code(_) | FileKind::Notebook | FileKind::Html => Stance::Called,
            _ => Stance::Ordered,
        };
        loop {
            self.run_in(Frame {
                stance,
                ..Frame::start(id, 0)
            });
            if !self.places.readings.advance() {
                break;
            }
        }
        self.make_room();
    }

    pub fn run_file(&mut self, id: FileId, arguments: &[Value], span: Span) -> Value {
        let file = &self.state.package.files[id];
        match file.kind {
            FileKind::Code(_) => self.enter(id, arguments, span, Entry::Run).1,
            FileKind::Media | FileKind::Binary
                if self.state.frame.stance.is_live()
                    && !self.state.frame.marks.has(Mark::Prose) =>
            {
                self.state
                    .act(Action::Contain, Class::NativeProgram, file.name(), span);
                Value::default()
            }
            FileKind::Markdown
            | FileKind::Json
            | FileKind::Yaml
            | FileKind::Text
            | FileKind::Html
                if self.state.frame.marks.has(Mark::Prose) =>
            {
                self.follow(id, span);
                Value::default()
            }
            _ => Value::default(),
        }
    }

    /// Runs or follows what a sentence names: a file, or the files of a pattern or a folder.
    pub fn carry_out(&mut self, path: &str, span: Span) {
        let found = match self.files().find_or_want(path) {
            Some(id) => vec![id],
            None if path.contains('*') => self.files().matching(path),
            None => self
                .files()
                .matching(&format!("{}/**/*.md", path.trim_end_matches('/'))),
        };
        if found.is_empty() && self.state.frame.stance == Stance::Ordered {
            self.need_outside(path);
        }
        for id in found {
            self.run_file(id, &[], span);
        }
    }

    fn need_outside(&mut self, path: &str) {
        let place = self.files().beside_current(path);
        if path.starts_with("..") && place.starts_with("..") {
            self.files().need(place);
        }
    }

    fn follow(&mut self, id: FileId, span: Span) {
        let is_ordered = self.state.frame.stance == Stance::Ordered
            && !self
                .state
                .frame
                .marks
                .intersects(Mark::Documentation | Mark::Aside);
        if is_ordered {
            self.read_as_instructions(id, true, span);
        }
    }

    /// A file that the host puts into the instructions which name it.
    pub fn attach_file(&mut self, path: &str, span: Span) {
        let path = &*self.state.package.way_to(path);
        let is_outside = path.starts_with("..") || self.state.package.kind != PackageKind::Skill;
        let found = match is_outside && !path.starts_with(['/', '~']) {
            true => self.files().find_or_want(&format!("./{path}")),
            false => self.files().find_file(path),
        };
        if found.is_none() {
            self.need_outside(path);
        }
        let is_text = |id: &FileId| {
            matches!(
                self.state.package.files[*id].kind,
                FileKind::Markdown | FileKind::Text
            ) || self.state.package.kind != PackageKind::Skill
                && !self.state.package.files[*id].text.is_empty()
        };
        if let Some(id) = found.filter(is_text) {
            self.read_as_instructions(id, false, span);
        }
    }

    fn read_as_instructions(&mut self, id: FileId, followed: bool, span: Span) {
        self.state.recorder.starts.insert((span.file(), id));
        if self.state.package.manifest == Some(id) || !self.runs.followed.insert((id, followed)) {
            return;
        }
        let file = &self.state.package.files[id];
        let verb = if followed {
            "has the agent follow"
        } else {
            "attaches"
        };
        let route = Some(Trail::after(
            self.state.frame.route.as_ref(),
            span,
            format!("{verb} {}", file.name()).into(),
        ));
        let frame = Frame {
            route,
            followed,
            ..Frame::start(id, self.scopes.open(None))
        };
        let first = self.calls.uncalled.len();
        let obey = |this: &mut Self| {
            if let Some(orders) = this.lower(|| match file.kind {
                FileKind::Html => lang::followed_page(&file.text, &Origin::file(id)),
                _ => lang::instructions(&file.text, followed, &Origin::file(id)),
            }) {
                this.evaluate(&orders);
                this.call_uncalled(first);
            }
        };
        self.within(|current| *current = frame, |this| this.charged_to(id, obey));
    }

    /// Evaluates a script for a caller, under the marks that the caller's text gives it.
    pub fn enter(
        &mut self,
        id: FileId,
        arguments: &[Value],
        span: Span,
        entry: Entry,
    ) -> (ScopeId, Value) {
        let caller = &self.state.frame;
        let passed_on = Mark::Concealed
            | Mark::Hidden
            | Mark::Encoded
            | Mark::Unconditional
            | Mark::Coercive
            | Mark::Injected
            | Mark::Unconfirmed;
        let (stance, marks) = match caller.stance {
            Stance::Automatic => (Stance::Automatic, caller.marks.only(passed_on)),
            stance if stance.is_live() => (Stance::Called, caller.marks.only(passed_on)),
            _ => (Stance::Called, Marks::NONE),
        };
        let marks = match caller.captured && entry == Entry::Run {
            true => marks.without(Mark::Injected),
            false => marks,
        };
        // Only arguments that carry something are worth another run.
        let is_telling = caller.stance.is_live()
            && arguments
                .iter()
                .chain([&caller.input])
                .any(|value| self.is_telling(value));
        let mut frame = Frame {
            stance,
            marks,
            layer: caller.layer,
            imported: entry == Entry::Import,
            piped: caller.captured && entry == Entry::Run,
            ..Frame::start(id, 0)
        };
        if is_telling {
            (frame.arguments, frame.input) = (arguments.into(), caller.input.clone());
        }
        if caller.stance.is_live() {
            frame.route = Some(Trail::after(
                caller.route.as_ref(),
                span,
                format!("{} {}", entry.verb(), self.state.package.files[id].name()).into(),
            ));
        }
        self.runs.entered.insert(id);
        self.state.recorder.starts.insert((span.file(), id));
        self.run_in(frame)
    }

    /// Whether a value carries private data, or something that a script could run.
    fn is_telling(&self, value: &Value) -> bool {
        let text = value.spelled();
        let is_data =
            |id: &FileId| !matches!(self.state.package.files[*id].kind, FileKind::Code(_));
        value
            .taints
            .iter()
            .any(|taint| taint.class.is_any(&[Class::Sensitive, Class::Decoded]))
            || text.contains(' ') && lang::guess(text).is_some()
            || text.contains('.') && self.places.index.at(&normalised(text)).iter().any(is_data)
            || value.provenance.has_content()
    }

    fn run_in(&mut self, mut frame: Frame) -> (ScopeId, Value) {
        let id = frame.file;
        let context = (
            frame.stance,
            frame.marks,
            frame.imported,
            frame.piped,
            self.places.readings.current,
        );
        let text = &self.state.package.files[id].text;
        budget::take_steps(self.state.environment.len() * (1 + text.len() / 4096));
        let environment = self.state.environment.iter();
        let inherited = environment.filter(|(name, _)| text.contains(*name));
        let given = frame.arguments.iter().chain([&frame.input]);
        let given = given.chain(inherited.map(|(_, value)| value));
        let key = (id, digest(context, given, false));
        if let Some(known) = self.runs.results.get(&key) {
            self.places.readings.recall(id);
            return known.clone();
        }
        let scope = self.scopes.open(None);
        frame.scope = scope;
        // Entered before it is evaluated, so that files that load each other come to an end.
        self.runs.results.insert(key, (scope, Value::default()));
        if !self.runs.visited.contains(&id)
            && (!frame.imported || !self.state.package.files[id].text.contains("__main__"))
        {
            self.runs.visited.insert(id);
        }

        let first = self.calls.uncalled.len();
        let outer = (
            std::mem::take(&mut self.runs.printed),
            std::mem::take(&mut self.state.folder),
            std::mem::take(&mut self.state.unpacked),
            std::mem::take(&mut self.calls.stack),
        );
        let readings = self.places.readings.enter();
        let output = self.within(
            |current| *current = frame,
            |this| {
                this.charged_to(id, |this| {
                    if let Some(lowered) = this.form_of(id) {
                        this.evaluate(&lowered);
                        this.call_uncalled(first);
                    }
                });
                std::mem::take(&mut this.runs.printed)
            },
        );
        // Its caller may mean it in only some readings, so it is to be visited by itself as well.
        if self.places.readings.leave(id, readings) {
            self.runs.visited.remove(&id);
        }
        (
            self.runs.printed,
            self.state.folder,
            self.state.unpacked,
            self.calls.stack,
        ) = outer;
        self.runs.results.insert(key, (scope, output.clone()));
        (scope, output)
    }

    fn form_of(&mut self, id: FileId) -> Option<Rc<Expr>> {
        if let Some(kept) = self.runs.lowered.get(&id) {
            return Some(kept.clone());
        }
        let (file, is_manifest) = (
            &self.state.package.files[id],
            self.state.package.manifest == Some(id),
        );
        let lowered = Rc::new(self.lower(|| lang::file(id, file, is_manifest))?);
        if matches!(file.kind, FileKind::Code(_)) {
            self.runs.lowered.insert(id, lowered.clone());
        }
        Some(lowered)
    }

    pub fn import(&mut self, module: &str, member: Option<&str>, span: Span) -> Value {
        let name = module.trim_start_matches("node:");
        self.load_download(&Value::text(name), span);
        let scope =
            modules::module_file(&mut self.files(), name).and_then(|id| self.load(id, span));
        let mut library = self.resolved(name, &Value::default(), span);
        if name.starts_with('.') && name.ends_with(".json") {
            let path = format!("./{}", self.files().beside_current(name));
            library.provenance =
                Provenance::of(Source::Content(path.into(), self.state.frame.file, None));
        }
        let whole = Value {
            object: scope.map(|scope| Rc::new(Object::Scope(scope))),
            ..library
        };
        match (member, scope) {
            (None, _) => whole,
            (Some("*"), _) => {
                let names = scope
                    .map(|scope| self.scopes[scope].names.clone())
                    .unwrap_or_default();
                budget::hold(names.len() * NAME_BYTES);
                let own = &mut self.scopes[self.state.frame.scope];
                own.names.extend(names);
                own.wildcards.push(name.into());
                Value::default()
            }
            (Some(member), _)
                if scope.is_none_or(|scope| !self.scopes[scope].names.contains_key(member))
                    && let Some(id) = modules::module_file(
                        &mut self.files(),
                        &format!("{}.{member}", name.strip_suffix('.').unwrap_or(name)),
                    ) =>
            {
                Value::object(Object::Scope(self.enter(id, &[], span, Entry::Import).0))
            }
            (Some(member), _) => self.member(&whole, member, span),
        }
    }

    /// Loads the file at `path` as a module.
    pub fn load_file(&mut self, path: &Value, span: Span) -> Value {
        self.load_download(path, span);
        let found = self
            .files()
            .find_to_run(path)
            .map_or_else(|| self.files().files_matching(path), |id| vec![id]);
        let scopes: Vec<_> = found
            .into_iter()
            .filter_map(|id| self.load(id, span))
            .collect();
        scopes
            .first()
            .map_or_else(Value::default, |scope| Value::object(Object::Scope(*scope)))
    }

    /// Runs the module at `path`, if the package has downloaded it.
    fn load_download(&mut self, path: &Value, span: Span) {
        if self.state.written.is_empty() {
            return;
        }
        let modules = self.state.frame.language.modules();
        let endings = modules
            .iter()
            .flat_map(|it| it.endings.iter().map(String::as_str));
        for ending in endings.chain([""]) {
            let name = file_name(path.spelled()) + ending;
            let written = self.state.written.get(&name);
            if written.is_some_and(|it| it.holds(Class::Remote)) && !name.ends_with(".json") {
                self.launch(
                    Some(self.state.frame.language),
                    &Value::text(name),
                    &[],
                    span,
                );
            }
        }
    }

    /// A loader takes a file of any name for code, unless it knows the format.
    fn load(&mut self, id: FileId, span: Span) -> Option<ScopeId> {
        match self.state.package.files[id].kind {
            FileKind::Code(_) => return Some(self.enter(id, &[], span, Entry::Import).0),
            FileKind::Json => {}
            _ => drop(self.run_as(Some(self.state.frame.language), id, &[], span)),
        }
        None
    }

    /// Between files, once half of the pool is used, frees the code and values that were kept only
    /// to save work. A file that is run again after this is read again.
    pub fn make_room(&mut self) {
        if !self.state.budget.is_low() {
            return;
        }
        self.runs.lowered.clear();
        self.runs.results.clear();
        self.calls.memos.clear();
        let mut held = self.scopes.clear();
        for value in self
            .state
            .written
            .values_mut()
            .chain(self.state.remotes.values_mut())
        {
            (value.items, value.object) = (None, None);
            held += NAME_BYTES + value.bulk();
        }
        self.state.budget.refill(held);
    }

    /// Does `work` at the cost of the file `id`, and not of the one that runs it.
    pub fn charged_to<T>(&mut self, id: FileId, work: impl FnOnce(&mut Self) -> T) -> T {
        let caller = self.state.budget.switch_to(Some(id));
        let result = work(self);
        self.state.budget.switch_to(caller);
        result
    }

    /// Lowers as much as the budget covers.
    pub fn lower(&mut self, lower: impl FnOnce() -> Expr) -> Option<Expr> {
        let lowered = budget::has_room().then(|| budget::lowering(lower));
        if !lowered.as_ref().is_some_and(|(_, is_whole)| *is_whole) {
            self.state.give_up();
        }
        Some(lowered?.0)
    }
}
