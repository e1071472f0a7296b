//! The shell's own machinery: words, pipes, redirections, and finding what a command word means.

use std::rc::Rc;

use super::state::Interpreter;
use crate::budget;
use crate::catalog::apis::ROLES;
use crate::catalog::commands::{self, Command, Effect, Quirk};
use crate::catalog::languages::Feature;
use crate::flow::frame::InFrame;
use crate::flow::models::{contacts, disk, network, programs, uncatalogued, writing};
use crate::flow::values::Position;
use crate::flow::values::{Arguments, Items, Object, Value, shown, text};
use crate::lang::form::{Expr, Kind, Redirect};
use crate::model::{Action, Class, MAX_EVALUATION_DEPTH, Mark, Marks, Span, Target};
use crate::package::Language;

impl Interpreter<'_> {
    pub fn command(&mut self, words: &[Expr], span: Span) -> Value {
        let mut values: Vec<Value> = Vec::new();
        for word in words {
            let value = self.evaluate(word);
            match value.text.as_deref().filter(|text| {
                (values.is_empty()
                    || text.starts_with('-')
                        && !text.contains('=')
                        && !matches!(word.kind, Kind::Concat(_)))
                    && matches!(
                        word.kind,
                        Kind::Variable(_) | Kind::Capture(_) | Kind::Concat(_)
                    )
                    && !text.starts_with(['/', '.', '~', '$'])
                    && text.contains(' ')
            }) {
                // A variable that holds a command or its options is split into words.
                Some(line) => values.extend(
                    line.split_whitespace()
                        .map(|part| text::noticed(value.retold(part), span)),
                ),
                // PowerShell spreads a table as named options.
                None if self.state.frame.language.has(Feature::NamedParameters)
                    && values.len() == 1
                    && value.items.is_some() =>
                {
                    for (name, item) in value.items.iter().flat_map(|items| items.iter()) {
                        values.extend(
                            name.iter()
                                .map(|name| Value::text(format!("-{name}")))
                                .chain([item.clone()]),
                        );
                    }
                }
                None if value.items.is_some() => {
                    let items = value.spread();
                    // The list of words may double to take them.
                    budget::hold(2 * size_of_val(&*items));
                    values.extend(items);
                }
                None => values.push(value),
            }
        }
        let output = self.run_program(&values, span);
        if !self.state.frame.captured && !self.state.frame.piped {
            self.state.recorder.note_printed(&output);
        }
        output
    }

    pub fn pipe(&mut self, stages: &[Expr]) -> Value {
        let mut data = self.state.frame.input.clone();
        for (index, stage) in stages.iter().enumerate() {
            let is_last = index + 1 == stages.len();
            data = self.within(
                |frame| (frame.input, frame.captured) = (data, frame.captured || !is_last),
                |this| this.evaluate(stage),
            );
        }
        data
    }

    pub fn redirected(&mut self, body: &Expr, redirects: &[(Redirect, Expr)], span: Span) -> Value {
        let mut input = self.state.frame.input.clone();
        let mut outputs = Vec::new();
        for (redirect, target) in redirects {
            let value = self.evaluate(target);
            match (redirect, device_socket(&value)) {
                (_, Some(peer)) => {
                    input = network::fetch(&mut self.state, &peer, span);
                    outputs.push((value, Some(peer)));
                }
                (Redirect::ToFile, None) => outputs.push((value, None)),
                (Redirect::FromFile, None) if !matches!(target.kind, Kind::Capture(_)) => {
                    input = disk::read(&mut self.files(), &value, span)
                }
                (Redirect::FromFile | Redirect::FromText, None) => input = value,
            }
        }
        if let Kind::Command(words) = &body.kind
            && let [program] = &words[..]
            && program
                .as_text()
                .is_some_and(|name| commands::has(name, Quirk::KeepsRedirections))
        {
            // Descriptors are not told apart, so any later command may read this one.
            let earlier = std::mem::take(&mut self.state.frame.input);
            self.state.frame.input = input.clone().or(earlier);
        }
        let is_silenced = outputs.iter().any(|(path, _)| writing::discards(path));
        let output = self.within(
            |frame| (frame.input, frame.captured) = (input, frame.captured || !outputs.is_empty()),
            |this| this.marked_if(is_silenced, Mark::Silenced, |this| this.evaluate(body)),
        );
        for (path, peer) in &outputs {
            match peer {
                Some(peer) => drop(network::send(&mut self.state, peer, &output, span)),
                None => writing::write(self, path, &output, span),
            }
        }
        if outputs.is_empty() {
            output
        } else {
            Value::default()
        }
    }

    pub fn run_program(&mut self, words: &[Value], span: Span) -> Value {
        let Some((program, arguments)) = words.split_first() else {
            return Value::default();
        };
        // Programs copy their words, and one long text may be given any number of times.
        let copies = 2 * size_of_val(words) + words.iter().map(Value::bulk).sum::<usize>();
        budget::hold(copies);
        if !budget::has_room() || self.depth >= MAX_EVALUATION_DEPTH {
            self.state.give_up();
            return Value::default();
        }

        if let Some(position) = Position::of_program(program, arguments) {
            self.run_sources(Language::Shell, program, position, span);
        }
        self.state.note_limit(arguments, span);
        let is_disguised = program.known().is_some() && (program.spliced || program.is_unveiled());
        self.depth += 1;
        let output = self.marked_if(is_disguised, Mark::Encoded, |this| {
            this.dispatch(program, arguments, span)
        });
        self.depth -= 1;
        budget::release(copies);
        output
    }

    fn dispatch(&mut self, program: &Value, arguments: &[Value], span: Span) -> Value {
        let written = program.spelled();
        let function_name = format!(
            "{}()",
            if self.state.frame.language.has(Feature::NamedParameters) {
                written.to_ascii_lowercase()
            } else {
                written.to_owned()
            }
        );
        let function = self
            .scopes
            .lookup(self.state.frame.scope, &function_name)
            .and_then(|value| value.object);
        // A function that wraps the program of its own name still reaches the program.
        if let Some(Object::Function(closure)) = function.as_deref()
            && !self.calls.stack.contains(&Rc::as_ptr(&closure.function))
        {
            return self.apply(closure, &self.function_arguments(arguments), span);
        }
        // A function that always pipes itself into something never ends, and keeps on forking.
        if function.is_some()
            && arguments.is_empty()
            && self.state.frame.captured
            && !self.state.frame.conditional
            && (written == ":" || !commands::is_known(written))
        {
            self.state.act(Action::Execute, Class::Bomb, "", span);
        }
        let interpreter = program
            .symbol
            .as_ref()
            .and_then(|it| ROLES.interpreters.get(&**it));
        let name = commands::program_name(interpreter.map_or(written, String::as_str));
        let texts: Vec<_> = arguments.iter().map(Value::spelled).collect();
        let is_bundled = written.contains('/') && self.files().find_file(written).is_some();
        let entries = commands::entries(&name, &texts);
        let is_program = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let is_builtin = entries.first().is_some_and(|entry| {
            matches!(
                entry.does,
                Effect::Nothing
                    | Effect::Echo
                    | Effect::Printf
                    | Effect::Measure
                    | Effect::ChangeFolder
                    | Effect::ReadVariables
                    | Effect::Parent
                    | Effect::Same
            )
        });
        if is_program && !is_builtin && !written.starts_with(char::is_uppercase)
            || !entries.is_empty() && !is_builtin
        {
            self.state.act(Action::Execute, Class::Program, &name, span);
        }
        if is_program && !written.contains('/') {
            self.files().want_on_search_path(written);
        }
        self.files().want_project_files(&name, arguments);
        contacts::note_client(&mut self.state, &name, &entries, arguments, span);
        let launched = (is_bundled || self.state.written.contains_key(&name))
            .then(|| self.launch(None, program, arguments, span));
        let is_known = |entry: &&Command| !matches!(entry.does, Effect::Act | Effect::RunPackage);
        if is_program && launched.is_none() && !entries.iter().any(is_known) {
            uncatalogued::run_uncatalogued(&mut self.state, arguments, span);
        }
        for entry in entries {
            match entry
                .action
                .zip(entry.class)
                .filter(|_| entry.does == Effect::Act)
            {
                Some((action, class)) => {
                    let mut target = Target::new(class, summary(&name, &texts));
                    // An agent's first arguments are its prompt, which would bury the flag.
                    target.label = (class == Class::AgentSafeguard)
                        .then(|| summary(&name, &entry.deciding(&texts)).into());
                    self.state
                        .record(action, target, span, Marks::NONE, Vec::new());
                }
                None => {
                    return programs::run_known(
                        self,
                        entry,
                        &name,
                        &Arguments::parse(entry, arguments, span),
                        arguments,
                        span,
                    );
                }
            }
        }
        launched.unwrap_or_else(|| {
            match written.contains(['/', '.'])
                || program.is_opaque() && !self.state.frame.marks.has(Mark::Snippet)
            {
                true => self.launch(None, program, arguments, span),
                false => {
                    let output = Value::blend(arguments.iter().chain([&self.state.frame.input]));
                    self.files().perhaps_read_from(output, arguments)
                }
            }
        })
    }

    /// PowerShell passes `-Name value` by name.
    fn function_arguments(&self, words: &[Value]) -> Items {
        let mut items = Items::new();
        let mut name = None;
        for word in words {
            match word
                .spelled()
                .strip_prefix('-')
                .filter(|_| self.state.frame.language.has(Feature::NamedParameters))
            {
                Some(parameter) => name = Some(parameter.to_ascii_lowercase().into()),
                None => items.push((name.take(), word.clone())),
            }
        }
        items
    }
}

/// The host in bash's `/dev/tcp/host/port`.
fn device_socket(path: &Value) -> Option<Value> {
    let rest = path
        .spelled()
        .strip_prefix("/dev/tcp/")
        .or(path.spelled().strip_prefix("/dev/udp/"))?;
    Some(path.retold(rest.split('/').next()?))
}

fn summary(program: &str, arguments: &[&str]) -> String {
    shown(
        &std::iter::once(&program)
            .chain(arguments.iter().take(4))
            .copied()
            .collect::<Vec<_>>()
            .join(" "),
    )
}
