//! Code that runs though it is not written where it runs: a field of a data file, an item of a
//! list, one of several texts. What can be read is read, and what cannot is a gap.

use std::rc::Rc;

use super::state::Interpreter;
use crate::budget;
use crate::flow::frame::InFrame;
use crate::flow::values::digest;
use crate::flow::values::{Fidelity, Items, Position, Source, Trail, Value, pieces};
use crate::lang;
use crate::model::{Class, FileId, Mark, Span};
use crate::package::{FileKind, Language, pointer};

#[derive(Clone, Copy)]
struct Run {
    language: Language,
    position: Position,
    fidelity: Fidelity,
    span: Span,
}

impl Interpreter<'_> {
    /// Reads the texts and files that went into `code`, as the code that they may be.
    pub fn run_sources(
        &mut self,
        language: Language,
        code: &Value,
        position: Position,
        span: Span,
    ) {
        let provenance = &code.provenance;
        if provenance.is_empty() || !self.state.frame.stance.is_live() {
            return;
        }
        let context = (
            language,
            position,
            span,
            self.state.frame.stance,
            self.state.frame.marks,
            self.places.readings.current,
        );
        if !self.runs.indirect.insert(digest(context, [code], false)) {
            return;
        }
        let run = Run {
            language,
            position,
            fidelity: provenance.fidelity,
            span,
        };
        let (mut file, mut has_literal, mut has_code) = (None, false, false);
        for source in provenance.sources() {
            has_literal |= source.is_literal();
            match source {
                Source::Text(text, at) if code.text.as_ref() != Some(text) => {
                    has_code |= self.run_text(run, text, *at)
                }
                Source::Items(items) => has_code |= self.run_items(run, items),
                Source::Content(path, from, key) => {
                    for id in self.files().files_to_run(path, *from) {
                        file = Some(self.state.package.files[id].name());
                        self.run_content(run, code, id, key.as_deref());
                    }
                }
                Source::Text(..) | Source::Names(..) => {}
            }
        }
        // Commands are filled in and joined all the time. Text that is no command, and becomes one
        // with nothing from outside, is a cipher.
        let is_closed = code
            .taints
            .iter()
            .all(|taint| taint.class == Class::Decoded);
        let is_cipher = has_literal
            && !has_code
            && is_closed
            && !self.state.frame.marks.has(Mark::Documentation);
        let origin = file.or(is_cipher.then_some("its own text"));
        let is_lost = match run.fidelity {
            Fidelity::Rewritten => position == Position::Start,
            fidelity => fidelity == Fidelity::Altered && position != Position::Program,
        };
        if let Some(origin) = origin.filter(|_| is_lost) {
            self.state.gap_at(
                span,
                &format!("runs code that it makes from {origin}, in a way that cannot be followed"),
            );
        }
        self.state.note_limit([code], span);
    }

    /// Whether `code` comes from a file of the package, which [`Self::run_sources`] reads.
    pub fn is_bundled(&mut self, code: &Value) -> bool {
        code.provenance.sources().iter().any(|source| match source {
            Source::Content(path, from, _) => !self.files().files_to_run(path, *from).is_empty(),
            _ => false,
        })
    }

    /// A list of a program and its arguments may have been another list instead, or a longer one.
    pub fn run_other_lists(&mut self, list: &Value, span: Span) {
        let is_inherited = |source: &Source| {
            let Source::Items(items) = source else {
                return true;
            };
            let has_it =
                |inner: &Source| matches!(inner, Source::Items(own) if Rc::ptr_eq(own, items));
            list.elements()
                .any(|word| word.provenance.sources().iter().any(has_it))
        };
        for source in list
            .provenance
            .sources()
            .iter()
            .filter(|source| !is_inherited(source))
        {
            if let Source::Items(items) = source {
                self.run_program(&Value::spread_all(items.iter().map(|(_, word)| word)), span);
            }
        }
        self.state.note_limit([list], span);
    }

    fn run_content(&mut self, run: Run, code: &Value, id: FileId, key: Option<&str>) {
        let file = &self.state.package.files[id];
        let members = self.state.package.files.iter().enumerate().skip(id + 1);
        let members =
            members.take_while(|(_, member)| file.member.is_none() && member.path == file.path);
        let mut texts: Vec<_> = [(id, file)].into_iter().chain(members).collect();
        if run.language == Language::Shell {
            (self.state.recorder.run_by_shell).extend(texts.iter().map(|(id, _)| id));
        }
        texts.retain(|(_, file)| {
            !file.text.is_empty()
                && (run.position == Position::Start
                    || !matches!(file.kind, FileKind::Code(_) | FileKind::Markdown))
        });
        let is_text = !matches!(
            file.kind,
            FileKind::Media | FileKind::Binary | FileKind::Document
        );
        if !is_text && run.position == Position::Start {
            let what = pointer::absence(file.text.as_bytes()).unwrap_or("not text");
            self.state
                .gap_at(run.span, &format!("runs {}, which is {what}", file.name()));
        }
        let note = format!("runs text from {}", file.name());
        let route = Some(Trail::after(
            self.state.frame.route.as_ref(),
            run.span,
            note.into(),
        ));
        for (id, file) in texts {
            let text = file.text.trim();
            // The text itself was kept, and is read where it runs.
            if run.fidelity == Fidelity::Whole
                && code
                    .known()
                    .is_some_and(|known| text.contains(known.trim()))
            {
                continue;
            }
            let read = |this: &mut Self| {
                budget::take_steps(text.len() / 4);
                if !budget::has_room() {
                    return this.state.give_up();
                }
                let is_data = matches!(file.kind, FileKind::Json | FileKind::Yaml | FileKind::Toml);
                if run.fidelity == Fidelity::Whole || !is_data {
                    this.run_piece(run, &file.text, Some(Span::new(id, 0..file.text.len())));
                }
                if run.fidelity != Fidelity::Whole {
                    for (piece, range) in pieces::of_file(file, key) {
                        this.run_piece(run, &piece, Some(Span::new(id, range)));
                    }
                }
            };
            self.within(
                |frame| frame.route.clone_from(&route),
                |this| this.charged_to(id, read),
            );
        }
    }

    /// This and the next two return whether they found code.
    fn run_text(&mut self, run: Run, text: &str, at: Option<Span>) -> bool {
        let mut has_code = self.run_piece(run, text, at);
        if run.fidelity != Fidelity::Whole && text.trim().contains('\n') && run.language.is_shell()
        {
            text.lines()
                .for_each(|line| has_code |= self.run_piece(run, line.trim(), at));
        }
        has_code
    }

    fn run_items(&mut self, run: Run, items: &Items) -> bool {
        budget::take_steps(items.len());
        if !budget::has_room() {
            self.state.give_up();
            return false;
        }
        let words: Vec<_> = items.iter().map(|(_, item)| item.spelled()).collect();
        let line =
            pieces::command_line(&words).filter(|_| items.iter().all(|(key, _)| key.is_none()));
        let mut has_code = line.is_some_and(|line| self.run_piece(run, &line, None));
        for (key, item) in items {
            has_code |= key
                .as_ref()
                .is_some_and(|key| self.run_piece(run, key, None));
            has_code |= match (&item.items, &item.text) {
                (Some(inner), _) => self.run_items(run, inner),
                (None, text) => text
                    .as_ref()
                    .is_some_and(|text| self.run_piece(run, text, item.at)),
            };
        }
        has_code
    }

    fn run_piece(&mut self, run: Run, piece: &str, at: Option<Span>) -> bool {
        budget::take_steps(1 + piece.len() / 16);
        if !budget::has_room() {
            self.state.give_up();
            return false;
        }
        let Run { language, .. } = run;
        let is_shell = language.is_shell();
        let code = match run.position {
            Position::Inside if is_shell => pieces::after_separator(piece),
            Position::Inside => Some(piece).filter(|piece| lang::guess(piece) == Some(language)),
            _ if run.fidelity >= Fidelity::Rewritten
                && is_shell
                && lang::guess(piece).is_none() =>
            {
                pieces::from_first_command(piece)
            }
            _ => Some(piece).filter(|piece| pieces::is_code(piece, language)),
        };
        if let Some(code) = code {
            let code = Value {
                text: Some(code.into()),
                at,
                ..Value::default()
            };
            self.inspect(&code, run.span, |text, origin| {
                lang::script(language, text, origin)
            });
        }
        code.is_some()
    }
}
