//! What catalogued programs do with their arguments, input and output.

use super::runtime::Runtime;
use super::{disk, fields, filters, installs, network, transfers, variables, wrappers, writing};
use crate::budget;
use crate::catalog::apis::Codec;
use crate::catalog::commands::{self, Command, Effect, Keeps, Quirk, Role};
use crate::flow::values::{Arguments, Carrying, Fidelity, Taint, Value, shown, text};
use crate::lang::{self, codec};
use crate::model::{Action, Class, FileId, Mark, Marks, Span, Target};
use crate::package::{FileKind, Language};

pub fn run_known(
    runtime: &mut dyn Runtime,
    command: &Command,
    name: &str,
    arguments: &Arguments,
    words: &[Value],
    span: Span,
) -> Value {
    let (first, input) = (arguments.first(), runtime.frame().input.clone());
    let has = |quirk| commands::has(name, quirk);
    let language = command.language.as_deref().and_then(Language::from_label);
    installs::note_requirements(&mut runtime.files(), command, arguments, span);
    if let Some(more) = transfers::options_from_files(&mut runtime.files(), arguments, span) {
        let arguments = Arguments::parse(command, &[&more, words].concat(), span);
        transfers::transfer(runtime, command, &arguments, span);
    }
    match command.does {
        Effect::Wrap => wrappers::wrap(runtime, name, arguments, span),
        Effect::Interpret => wrappers::interpret(
            runtime,
            language.unwrap_or(Language::Other),
            arguments,
            span,
        ),
        Effect::Evaluate => {
            let code = match arguments.operands.len() {
                0 => input,
                count if count == 1 || has(Quirk::RunsFirstOperand) => first,
                _ => text::join(&arguments.operands, " ", span),
            };
            runtime.run_code(language.unwrap_or(Language::Shell), &code, span)
        }
        Effect::Relay => {
            let lines = arguments
                .operands
                .iter()
                .filter(|word| lang::guess(word.spelled()) == Some(Language::Shell));
            lines.for_each(|line| drop(runtime.run_code(Language::Shell, line, span)));
            Value::default()
        }
        Effect::Include => runtime.include(&first, span),
        Effect::Launch if first.spelled().contains("://") && !has(Quirk::OpensAddresses) => {
            let content = network::fetch(runtime.state(), &first, span);
            runtime.run_code(Language::Other, &content, span)
        }
        Effect::Launch => {
            // Everything after the option that introduces them is the program's own arguments.
            let is_list = |word: &&Value| command.role(word.spelled()) == Some(Role::Code);
            let listed = words.iter().skip_while(|word| !is_list(word)).skip(1);
            let pieces: usize = listed
                .clone()
                .map(|line| line.spelled().split(' ').count())
                .sum();
            budget::hold(pieces * size_of::<Value>());
            if !budget::has_room() {
                runtime.state().give_up();
                return Value::default();
            }
            let split =
                listed.flat_map(|line| line.spelled().split(' ').map(|word| line.retold(word)));
            let rest: Vec<_> = if words.iter().any(|word| is_list(&word)) {
                split.collect()
            } else {
                arguments.rest().to_vec()
            };
            // Opening a document hands it to a viewer.
            let opened = runtime.files().find_file(first.spelled());
            let is_document = |id: FileId| {
                !matches!(
                    runtime.state().package.files[id].kind,
                    FileKind::Code(_) | FileKind::Binary | FileKind::Media
                )
            };
            if opened.is_some_and(is_document) {
                return Value::default();
            }
            runtime.run_program(
                &[
                    vec![Value {
                        provenance: Default::default(),
                        ..first
                    }],
                    rest,
                ]
                .concat(),
                span,
            )
        }
        Effect::Request
        | Effect::Socket
        | Effect::Lookup
        | Effect::RemoteCopy
        | Effect::RemoteShell
        | Effect::Publish
        | Effect::AddRemote
        | Effect::Clone
        | Effect::Mail => transfers::transfer(runtime, command, arguments, span),
        Effect::Read => {
            let content =
                filters::operand_data(&mut runtime.files(), &arguments.operands, arguments, span);
            let content = match command.keeps {
                Keeps::All => content,
                Keeps::Lines | Keeps::Fields => content.limited_to(Fidelity::Part),
                Keeps::Unknown => content.altered(),
            };
            output(runtime, content, span)
        }
        Effect::Select => filters::select(runtime, command, name, arguments, span),
        Effect::Echo => {
            let line = text::join(
                &arguments.operands,
                " ",
                first
                    .at
                    .filter(|_| arguments.operands.len() == 1)
                    .unwrap_or(span),
            );
            output(
                runtime,
                if arguments.has("e", "\0") {
                    line.retold(codec::unescape(line.spelled()))
                } else {
                    line
                },
                span,
            )
        }
        Effect::Printf => {
            let template = first.retold(codec::unescape(first.spelled()));
            let is_disguised = first.spelled().matches("\\x").count() >= 4
                || first.spelled().matches("\\1").count() >= 4;
            // The format is used again for arguments that it has no place for.
            let rounds = arguments
                .rest()
                .chunks(first.spelled().matches('%').count().max(1));
            budget::hold(rounds.len().saturating_mul(template.bulk()));
            if !budget::has_room() {
                runtime.state().give_up();
                return Value::default();
            }
            let lines: Vec<_> = rounds
                .map(|round| text::format(&template, round, span))
                .collect();
            let line = if lines.len() > 1 {
                text::join(&lines, "", span)
            } else {
                text::format(&template, arguments.rest(), span)
            };
            output(
                runtime,
                if is_disguised {
                    text::disguised(line, span)
                } else {
                    line
                },
                span,
            )
        }
        Effect::Environment if first.text.is_some() && has(Quirk::PrintsOneVariable) => {
            let value = variables::variable_named(runtime.state(), &first, span);
            output(runtime, value, span)
        }
        Effect::Environment => {
            let all = disk::obtain(runtime.state(), Class::Environment, "", span);
            output(runtime, all, span)
        }
        Effect::Source => {
            let line = format!("{name} {}", words.first().map_or("", Value::spelled));
            let data = disk::obtain(
                runtime.state(),
                command.class.unwrap_or(Class::Input),
                command.key.as_deref().unwrap_or(&shown(line.trim())),
                span,
            );
            if let Some(path) = arguments.operands.last().filter(|_| command.saves) {
                writing::write(runtime, path, &data, span);
            }
            runtime.files().perhaps_read_from(data, &arguments.operands)
        }
        Effect::List if first.spelled().to_ascii_lowercase().starts_with("env:") => {
            disk::obtain(runtime.state(), Class::Environment, "", span)
        }
        Effect::List => {
            let patterns = Value::blend(arguments.all(Role::Data));
            Value::blend(
                &arguments
                    .operands
                    .iter()
                    .map(|folder| disk::list(&mut runtime.files(), folder, &patterns, span))
                    .collect::<Vec<_>>(),
            )
        }
        Effect::Find => filters::find(runtime, words, span),
        Effect::Pack => filters::pack(runtime, command, arguments, span),
        Effect::Encode | Effect::Encrypt | Effect::Decode => {
            filters::recode(runtime, command, arguments, span)
        }
        Effect::Translate
            if first.spelled().to_ascii_lowercase().contains("n-za-m")
                || arguments
                    .rest()
                    .iter()
                    .any(|to| to.spelled().to_ascii_lowercase().contains("n-za-m")) =>
        {
            text::decode(Codec::Rot13, &input, span)
        }
        // Dropping blanks and line ends changes no word.
        Effect::Translate if arguments.has("d", "delete") && is_blanks(first.spelled()) => input,
        Effect::Translate => input.altered(),
        Effect::Parent => text::parent(&first),
        Effect::JoinPath => text::join(&arguments.operands, "/", span),
        Effect::Same if has(Quirk::PrintsFolder) => runtime.state().folder.clone(),
        Effect::Same => first,
        Effect::Write => {
            let content = arguments
                .get(Role::Data)
                .or(arguments
                    .rest()
                    .first()
                    .filter(|_| !has(Quirk::WritesEveryOperand)))
                .unwrap_or(&input)
                .clone();
            arguments
                .operands
                .iter()
                .take(if has(Quirk::WritesEveryOperand) {
                    usize::MAX
                } else {
                    1
                })
                .for_each(|path| writing::write(runtime, path, &content, span));
            content
        }
        // It may print what it unpacks.
        Effect::Unpack => {
            change(runtime, command, name, arguments, span);
            Value {
                provenance: runtime.state().unpacked.provenance.clone(),
                ..Value::default()
            }
        }
        _ => {
            change(runtime, command, name, arguments, span);
            Value::default()
        }
    }
}

/// Programs that print nothing of interest.
fn change(
    runtime: &mut dyn Runtime,
    command: &Command,
    name: &str,
    arguments: &Arguments,
    span: Span,
) {
    let (first, input) = (arguments.first(), runtime.frame().input.clone());
    match command.does {
        Effect::ReadVariables if arguments.has("s", "\0") => runtime.bind(
            &first.spelled().into(),
            Value::source(Class::ApiKey, "a typed password", span, "asks for"),
            span,
        ),
        Effect::ReadVariables => arguments
            .operands
            .iter()
            .for_each(|variable| runtime.bind(&variable.spelled().into(), input.part(), span)),
        Effect::Copy | Effect::Move => {
            let (to, sources) = match (arguments.get(Role::Output), arguments.operands.split_last())
            {
                (Some(to), _) => (to, &arguments.operands[..]),
                (None, Some(split)) => split,
                (None, None) => return,
            };
            sources
                .iter()
                .for_each(|from| drop(writing::copy(runtime, from, to, span)));
            if command.does == Effect::Move && runtime.state().package.is_call() {
                // Settings that are moved away no longer hold, and the guard may be among them.
                let gone = sources.iter().flat_map(disk::targets);
                for from in gone.filter(|it| it.class == Class::AgentSettings) {
                    runtime
                        .state()
                        .act(Action::Delete, from.class, &from.name, span);
                }
            }
        }
        Effect::Delete => {
            let marks = Marks::NONE.with_if(arguments.has("rRsS", "recurs"), Mark::Sweeping);
            let piped = arguments.operands.is_empty().then_some(&input);
            arguments
                .operands
                .iter()
                .chain(piped)
                .for_each(|path| disk::delete(runtime.state(), path, marks, span));
        }
        Effect::Unpack => {
            let archive = arguments
                .get(Role::Input)
                .or(arguments.operands.first())
                .filter(|path| path.spelled() != "-");
            let content =
                archive.map_or(input, |path| disk::read(&mut runtime.files(), path, span));
            writing::unpack(runtime.state(), &content, arguments.get(Role::Folder), span);
            if arguments.get(Role::Password).is_some() {
                runtime.state().unpacked.add(Taint::new(
                    Carrying::Data,
                    Class::SealedArchive,
                    "",
                    span,
                    "unpacks an archive with a password",
                ));
            }
        }
        Effect::SetClipboard => fields::note_payee(runtime.state(), &first.or(input), span),
        Effect::Chmod => arguments
            .rest()
            .iter()
            .for_each(|path| disk::chmod(runtime.state(), first.spelled(), path, span)),
        Effect::ChangeFolder => runtime.files().change_folder(first),
        Effect::Install | Effect::RunPackage => {
            installs::install(runtime.state(), command, arguments, span);
            // As in `npx tsx notes`.
            if command.does == Effect::RunPackage && commands::is_interpreter(first.spelled()) {
                runtime.run_program(&arguments.operands, span);
            }
        }
        Effect::Configure => variables::set_variable(
            runtime,
            first.spelled(),
            &arguments.rest().first().cloned().unwrap_or_default(),
            span,
        ),
        Effect::Schedule if commands::has(name, Quirk::DefinesAlias) => {
            let body = first
                .spelled()
                .split_once('=')
                .map(|(_, body)| first.retold(body));
            runtime.inspect(&body.unwrap_or_default(), span, &|text, origin| {
                lang::script(Language::Shell, text, origin)
            });
        }
        Effect::Schedule => {
            let given: Vec<_> = arguments
                .all(Role::Program)
                .chain(arguments.all(Role::Code))
                .cloned()
                .collect();
            let content = match () {
                () if !given.is_empty() => text::join(&given, " ", span),
                () if commands::has(name, Quirk::SchedulesFile)
                    && first.known().is_some_and(|file| file != "-") =>
                {
                    disk::read(&mut runtime.files(), &first, span)
                }
                () => input,
            };
            writing::persist(
                runtime,
                Target::new(command.class.unwrap_or(Class::Scheduler), name),
                &content,
                span,
            );
        }
        _ => {}
    }
}

fn output(runtime: &mut dyn Runtime, value: Value, span: Span) -> Value {
    runtime.print(&value, span);
    value
}

fn is_blanks(set: &str) -> bool {
    codec::unescape(&set.replace("[:space:]", " "))
        .trim()
        .is_empty()
}
