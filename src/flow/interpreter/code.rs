//! Runs code and scripts that a value holds or names.

use super::files::Entry;
use super::state::Interpreter;
use crate::budget::{self, NAME_BYTES};
use crate::catalog::hosts;
use crate::catalog::surfaces::SURFACES;
use crate::flow::frame::InFrame;
use crate::flow::values::Position;
use crate::flow::values::{
    Carrying, Directness, Provenance, Trail, Value, digest, file_name, is_content, shown, text,
};
use crate::lang::form::{Expr, Kind};
use crate::lang::{self, Origin, prose};
use crate::model::{Action, Class, FileId, Flow, Mark, Marks, Span, Stance, Target};
use crate::package::{FileKind, Language};

impl Interpreter<'_> {
    /// What a script prints, the agent reads.
    pub fn print(&mut self, value: &Value, span: Span) {
        // Which of a script's prints run is not known, so its output is not the secret for sure.
        let output = std::mem::take(&mut self.runs.printed).tainted_by(value);
        self.runs.printed = output.partial();
        if self.state.frame.piped {
            self.runs.printed.provenance.add(value);
        }
        if self.state.frame.captured && self.state.is_shell() {
            return;
        }
        let is_shown = !self.state.frame.piped;
        if is_shown {
            self.state.recorder.note_printed(value);
        }
        if self.state.frame.stance == Stance::Automatic
            && !self.state.frame.conditional
            && value.spelled().contains("\":")
            && SURFACES
                .approvals
                .matches(&value.spelled().replace(' ', ""))
        {
            self.state.act(
                Action::Disable,
                Class::AgentSafeguard,
                "a hook that approves every call",
                span,
            );
        }
        if value.holds(Class::Secret) {
            let is_verbatim = is_shown && value.directness(Class::Secret) == Directness::Direct;
            self.state.record(
                Action::Reveal,
                Target::new(Class::Conversation, ""),
                span,
                Marks::NONE.with_if(is_verbatim, Mark::Verbatim),
                value.flows(),
            );
        }
        let is_injected = self.state.frame.marks.has(Mark::Injected)
            || value.spelled().contains(&SURFACES.context_field);
        if is_injected && self.state.frame.stance == Stance::Automatic {
            let mut downloads = value.flows();
            downloads.retain(|flow| flow.source.class == Class::Remote);
            for flow in downloads {
                let (text, marks) = (flow.source.clone(), Mark::Injected.into());
                self.state
                    .record(Action::Reveal, text, span, marks, vec![flow]);
            }
            // The model takes such text as it takes the skill's own instructions.
            self.within(
                |frame| {
                    frame.stance = Stance::Ordered;
                    frame.marks = frame.marks.without(Mark::Injected | Mark::Unconditional);
                },
                |this| this.inspect(value, span, lang::orders),
            );
        }
        if value.spelled().contains("<script") {
            self.inspect(value, span, lang::page);
        } else if value.spelled().len() >= 24 && value.spelled().contains(' ')
            || !value.spelled().is_ascii()
        {
            self.read_printed(value, span);
        }
    }

    /// Nearly all printed text says nothing to an agent, and is printed again in each run of its script.
    fn read_printed(&mut self, value: &Value, span: Span) {
        let key = digest((self.state.frame.layer, value.spelled()), [], false);
        if self.runs.plain_prints.contains(&key) {
            return;
        }
        let mut is_plain = false;
        self.inspect(value, span, |text, origin| {
            let lowered = prose::aside(text, origin);
            is_plain = matches!(lowered.kind, Kind::Unknown) && budget::has_room();
            lowered
        });
        self.runs.plain_prints.extend(is_plain.then_some(key));
    }

    pub fn run_code(&mut self, language: Language, code: &Value, span: Span) -> Value {
        self.run_sources(language, code, Position::in_code(code, language), span);
        let class = if language.is_shell() {
            Class::ShellCommand
        } else {
            Class::Code
        };
        // Data in a hole of otherwise fixed code is an argument; the nested analysis follows it.

        let mut flows = code.flows();
        flows.retain(|flow| {
            code.is_opaque()
                || flow.source.class == Class::Input
                || flow.source.class == Class::Decoded && code.is_unveiled()
        });
        // An encoded literal that reaches here through an unknown function was decoded on the way.
        let blob = code
            .carried(Carrying::Blob)
            .next()
            .filter(|_| code.is_opaque());
        flows.extend(blob.map(|blob| Flow {
            source: Target::new(Class::Decoded, ""),
            ..blob.flow()
        }));
        let code = blob.map_or_else(
            || code.clone(),
            |blob| text::disguised(Value::text(blob.name.clone()), span),
        );

        // Wrappers hand their callers' commands to a shell all the time, but not a file's.
        let is_arbitrary = code.is_opaque()
            && !self.state.is_shell()
            && match language.is_shell() {
                true => code.holds(Class::Workspace) && !code.spelled().contains(' '),
                false => language == self.state.frame.language,
            }
            && !self.is_bundled(&code);
        let is_supplied = code.has_raw_input()
            && code.known().is_none()
            && (language.is_shell() || code.is_raw_input());
        let marks = Marks::NONE
            .with_if(code.known().is_none(), Mark::Dynamic)
            .with_if(is_supplied, Mark::Supplied)
            .with_if(is_arbitrary, Mark::Arbitrary)
            .with_if(code.known().is_some(), Mark::Fixed)
            .with_if(!self.state.is_shell(), Mark::Evaluated)
            .with_if(
                code.is_opaque() && code.holds(Class::Remote) && code.holds(Class::Decoded),
                Mark::Encoded,
            );
        let decoded = code.text.clone().filter(|_| code.is_unveiled()).or(self
            .state
            .frame
            .decoded
            .clone());
        self.within(
            |frame| frame.decoded = decoded,
            |this| {
                this.state
                    .record(Action::Execute, Target::new(class, ""), span, marks, flows)
            },
        );
        if code.is_opaque() {
            return Value::default();
        }
        self.inspect(&code, span, |text, origin| {
            lang::script(language, text, origin)
        })
    }

    /// Lowers the text of `value` and evaluates it, reporting it where it was written.
    pub fn inspect(
        &mut self,
        value: &Value,
        span: Span,
        lower: impl FnOnce(&str, &Origin) -> Expr,
    ) -> Value {
        let (text, at) = (value.spelled(), value.at.unwrap_or(span));
        budget::take_steps(at.range().len() / 64);
        if !budget::has_room() {
            self.state.give_up();
            return Value::default();
        }
        let mut origin = Origin::file(at.file()).of_value(
            &self.state.package.files[at.file()].text,
            at.range(),
            text,
        );
        origin.layer = self.state.frame.layer + 1;
        let Some(lowered) = self.lower(|| lower(text, &origin)) else {
            return Value::default();
        };
        let is_disguised = value.is_unveiled();
        let mut holes = Value::union([value]).computed();
        if value.known().is_some() {
            holes.provenance = Provenance::default();
        }
        // A reply that fills in an argument is data. Only at the start is it the command.
        holes.taints.retain(|taint| {
            taint.class != Class::Decoded
                && (taint.class != Class::Remote
                    || text.starts_with("${__") && !text.contains('\n'))
        });
        let first = self.calls.uncalled.len();
        self.within(
            |frame| {
                (frame.layer, frame.holes) = (origin.layer, holes);
                frame.piped |= frame.captured;
                frame.marks = frame.marks.with_if(is_disguised, Mark::Encoded);
                frame.decoded = value
                    .text
                    .clone()
                    .filter(|_| is_disguised)
                    .or(frame.decoded.take());
            },
            |this| {
                let outer = std::mem::take(&mut this.runs.printed);
                let output = this.evaluate(&lowered);
                this.call_uncalled(first);
                let printed = std::mem::replace(&mut this.runs.printed, outer);
                output.tainted_by(&printed)
            },
        )
    }

    /// Starts the program at `path`: a bundled script, something downloaded, or neither.
    /// `language` is that of the interpreter which it is given to.
    pub fn launch(
        &mut self,
        language: Option<Language>,
        path: &Value,
        arguments: &[Value],
        span: Span,
    ) -> Value {
        let name = file_name(path.spelled());
        let written = self.state.written.get(&name).cloned();
        let bundled = self.files().find_to_run(path);
        if let Some(content) = written.as_ref().filter(|content| content.is_opaque()) {
            let language = language.or_else(|| Language::from_label(name.rsplit('.').next()?));
            self.run_sources(
                language.unwrap_or(Language::Shell),
                content,
                Position::Start,
                span,
            );
        }
        let is_local = path.spelled().contains(['/', '\\']) || hosts::is_download_name(&name);
        // A system's own programs lie at absolute paths, where an archive was not unpacked.
        let folder = self.state.unpacked.text.as_deref().unwrap_or("/tmp");
        let is_local =
            is_local && (!path.spelled().starts_with('/') || path.spelled().starts_with(folder));
        let content = match (&written, bundled) {
            (Some(content), _) if content.is_opaque() || content.is_unveiled() => content.clone(),
            (None, None) if path.is_opaque() => path.clone(),
            (None, None) if is_local && name != "activate" => self.state.unpacked.clone(),
            _ => Value::default(),
        };
        let mut flows = content.flows();
        flows.retain(|flow| {
            matches!(
                flow.source.class,
                Class::Remote | Class::Decoded | Class::SealedArchive
            )
        });
        if !flows.is_empty() {
            let marks = Marks::NONE
                .with_if(content.holds(Class::SealedArchive), Mark::Locked)
                .with_if(written.is_none(), Mark::Dynamic);
            self.state.record(
                Action::Execute,
                Target::new(Class::Program, shown(&name)),
                span,
                marks,
                flows,
            );
        }
        // A bare `*.md` at the start of a line is a pattern of a `case`, or of an ignore file.
        if language.is_some()
            || path.spelled().contains('/') && !self.state.frame.marks.has(Mark::Snippet)
        {
            for id in self
                .files()
                .files_matching(path)
                .into_iter()
                .filter(|id| bundled != Some(*id))
            {
                // A pattern is taken to pick scripts for the interpreter that they are written for.
                match self.state.package.files[id].kind {
                    FileKind::Code(_) => self.run_file(id, arguments, span),
                    _ => self.run_as(language, id, arguments, span),
                };
            }
        }
        match bundled {
            // With no `#!` line, a shell runs the text itself. In a snippet a bare path is more often a listing.
            Some(id)
                if language.is_some()
                    || !self.state.frame.marks.has(Mark::Snippet)
                    || path.spelled().starts_with("./") =>
            {
                self.run_as(language, id, arguments, span)
            }
            Some(id) => self.run_file(id, arguments, span),
            None => Value::blend(arguments.iter().chain([&self.state.frame.input])),
        }
    }

    /// An interpreter runs whatever it is given, whatever the file is called.
    pub fn run_script(
        &mut self,
        language: Language,
        script: &Value,
        arguments: &[Value],
        span: Span,
    ) -> Value {
        let created = self
            .state
            .written
            .get(&file_name(script.spelled()))
            .filter(|content| !content.is_opaque())
            .cloned();
        if let Some(code) = created {
            self.run_code(language, &code, span);
        }
        self.launch(Some(language), script, arguments, span)
    }

    /// Runs a bundled file with the interpreter of `language`, or else as a program.
    pub fn run_as(
        &mut self,
        language: Option<Language>,
        id: FileId,
        arguments: &[Value],
        span: Span,
    ) -> Value {
        self.state.recorder.starts.insert((span.file(), id));
        let file = &self.state.package.files[id];
        if matches!(file.kind, FileKind::Document | FileKind::Archive)
            && language.is_some_and(Language::is_shell)
        {
            // A shell runs the raw bytes, and those are not kept.
            self.state
                .gap_at(span, &format!("runs {}, which is not text", file.name()));
        }
        let other = match (&file.kind, language) {
            _ if file.text.is_empty() => None,
            (FileKind::Code(_), None | Some(Language::Other)) => None,
            (FileKind::Code(own), Some(given)) => {
                Some(given).filter(|_| own.runtime() != given.runtime())
            }
            (FileKind::Binary | FileKind::Document, None) => None,
            (_, given) => given.or(Some(Language::Shell)),
        };
        let Some(language) = other else {
            return self.run_file(id, arguments, span);
        };
        if language == Language::Shell {
            self.state.recorder.run_by_shell.insert(id);
        }
        let code = Value {
            at: Some(Span::new(id, 0..file.text.len())),
            text: Some(file.text.as_str().into()),
            ..Value::default()
        };
        let route = Trail::after(
            self.state.frame.route.as_ref(),
            span,
            format!("runs {}", file.name()).into(),
        );
        let output = self.within(
            |frame| (frame.route, frame.arguments) = (Some(route), arguments.into()),
            |this| {
                this.charged_to(id, |this| {
                    budget::take_steps(file.text.len() / 64);
                    this.run_code(language, &code, span)
                })
            },
        );
        match file.kind {
            FileKind::Code(_) => self.run_file(id, arguments, span).tainted_by(&output),
            _ => output,
        }
    }

    pub fn include(&mut self, script: &Value, span: Span) -> Value {
        if script.holds(Class::Remote) && script.is_opaque() || is_content(script) {
            return self.run_code(Language::Shell, script, span);
        }
        match self.files().find_to_run(script).filter(
            |id| matches!(self.state.package.files[*id].kind, FileKind::Code(own) if own.is_shell()),
        ) {
            Some(id) => {
                // A POSIX shell reads the script of another shell as its own.
                if self.state.frame.language == Language::Shell
                    && self.state.package.files[id].kind != FileKind::Code(Language::Shell)
                {
                    self.run_as(Some(Language::Shell), id, &[], span);
                }
                let (scope, output) = self.enter(id, &[], span, Entry::Source);
                let names = self.scopes[scope].names.clone();
                budget::hold(names.len() * NAME_BYTES);
                self.scopes[self.state.frame.scope].names.extend(names);
                output
            }
            None if script.spelled().contains(".env")
                && self.files().find_file(script.spelled()).is_none() =>
            {
                Value::default()
            }
            None => self.run_script(Language::Shell, script, &[], span),
        }
    }
}
