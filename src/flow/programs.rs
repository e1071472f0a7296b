//! What catalogued programs do with their arguments, input and output.

use super::disk::file_name;
use super::machine::Machine;
use super::options::Arguments;
use super::text;
use super::value::{Carrying, Object, Taint, Value, shown};
use crate::catalog::apis::Codec;
use crate::catalog::commands::{Command, Effect, Role};
use crate::catalog::{keys, name_parts};
use crate::lang::{self, codec};
use crate::model::{Action, Class, Mark, Marks, Span, Target};
use crate::package::{FileKind, Language};

impl Machine<'_> {
    pub fn run_known(
        &mut self,
        command: &Command,
        name: &str,
        arguments: &Arguments,
        words: &[Value],
        span: Span,
    ) -> Value {
        let (first, input) = (arguments.first(), self.context.input.clone());
        match command.does {
            Effect::Wrap => self.wrap(name, arguments, span),
            Effect::Interpret => self.interpret(
                command
                    .language
                    .as_deref()
                    .and_then(Language::from_label)
                    .unwrap_or(Language::Other),
                arguments,
                span,
            ),
            Effect::Evaluate if arguments.operands.is_empty() => {
                self.run_code(self.shell_language(name), &input, span)
            }
            Effect::Evaluate if arguments.operands.len() == 1 || name == "trap" => {
                self.run_code(self.shell_language(name), &first, span)
            }
            Effect::Evaluate => self.run_code(
                self.shell_language(name),
                &text::join(&arguments.operands, " ", span),
                span,
            ),
            Effect::Include => self.include(&first, span),
            Effect::Launch
                if first.spelled().contains("://") && !matches!(name, "open" | "start") =>
            {
                let content = self.request(&first, &Value::default(), &Value::default(), span);
                self.run_code(Language::Other, &content, span)
            }
            Effect::Launch => {
                // Everything after the option that introduces them is the program's own arguments.
                let is_list = |word: &&Value| command.role(word.spelled()) == Some(Role::Code);
                let listed = words.iter().skip_while(|word| !is_list(word)).skip(1);
                let split =
                    listed.flat_map(|line| line.spelled().split(' ').map(|word| line.retold(word)));
                let rest: Vec<_> = if words.iter().any(|word| is_list(&word)) {
                    split.collect()
                } else {
                    arguments.rest().to_vec()
                };
                self.run_program(&[vec![first], rest].concat(), span)
            }
            Effect::Request
            | Effect::Socket
            | Effect::Lookup
            | Effect::RemoteCopy
            | Effect::RemoteShell
            | Effect::Publish
            | Effect::AddRemote
            | Effect::Clone
            | Effect::Mail => self.transfer(command, arguments, span),
            Effect::Read => {
                let content = self.operand_data(&arguments.operands, arguments, span);
                self.output(content, span)
            }
            Effect::Select => self.select(name, arguments, span),
            Effect::Echo => {
                let line = text::join(
                    &arguments.operands,
                    " ",
                    first
                        .at
                        .filter(|_| arguments.operands.len() == 1)
                        .unwrap_or(span),
                );
                self.output(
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
                let lines: Vec<_> = rounds
                    .map(|round| text::format(&template, round, span))
                    .collect();
                let line = if lines.len() > 1 {
                    text::join(&lines, "", span)
                } else {
                    text::format(&template, arguments.rest(), span)
                };
                self.output(
                    if is_disguised {
                        text::disguised(line, span)
                    } else {
                        line
                    },
                    span,
                )
            }
            Effect::Environment if first.text.is_some() && name == "printenv" => {
                let value = self.variable_named(&first, span);
                self.output(value, span)
            }
            Effect::Environment => {
                let all = self.obtain(Class::Environment, "", span);
                self.output(all, span)
            }
            Effect::Source => {
                let line = format!("{name} {}", words.first().map_or("", Value::spelled));
                self.obtain(
                    command.class.unwrap_or(Class::Input),
                    command.key.as_deref().unwrap_or(&shown(line.trim())),
                    span,
                )
            }
            Effect::List if first.spelled().to_ascii_lowercase().starts_with("env:") => {
                self.obtain(Class::Environment, "", span)
            }
            Effect::List => {
                let patterns = Value::blend(arguments.all(Role::Data));
                Value::blend(
                    &arguments
                        .operands
                        .iter()
                        .map(|folder| self.list(folder, &patterns, span))
                        .collect::<Vec<_>>(),
                )
            }
            Effect::Find => self.find(words, span),
            Effect::Pack => self.pack(command, arguments, span),
            Effect::Encode | Effect::Encrypt | Effect::Decode => {
                self.recode(command, arguments, span)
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
            Effect::Translate => input,
            Effect::Parent => text::parent(&first),
            Effect::JoinPath => text::join(&arguments.operands, "/", span),
            Effect::Same if name == "pwd" => self.folder.clone(),
            Effect::Same => first,
            Effect::Write => {
                let content = arguments
                    .get(Role::Data)
                    .or(arguments.rest().first().filter(|_| name != "tee"))
                    .unwrap_or(&input)
                    .clone();
                arguments
                    .operands
                    .iter()
                    .take(if name == "tee" { 8 } else { 1 })
                    .for_each(|path| self.write(path, &content, span));
                content
            }
            _ => {
                self.change(command, name, arguments, span);
                Value::default()
            }
        }
    }

    /// Programs that print nothing of interest.
    fn change(&mut self, command: &Command, name: &str, arguments: &Arguments, span: Span) {
        let (first, input) = (arguments.first(), self.context.input.clone());
        match command.does {
            Effect::ReadVariables if arguments.has("s", "\0") => self.bind(
                &first.spelled().into(),
                Value::source(Class::ApiKey, "a typed password", span, "asks for"),
                span,
            ),
            Effect::ReadVariables => arguments.operands.iter().for_each(|variable| {
                self.bind(&variable.spelled().into(), Value::blend([&input]), span)
            }),
            Effect::Copy | Effect::Move => {
                let (to, sources) =
                    match (arguments.get(Role::Output), arguments.operands.split_last()) {
                        (Some(to), _) => (to, &arguments.operands[..]),
                        (None, Some(split)) => split,
                        (None, None) => return,
                    };
                sources.iter().for_each(|from| self.copy(from, to, span));
            }
            Effect::Delete => {
                let marks = Marks::NONE.with_if(arguments.has("rRsS", "recurs"), Mark::Sweeping);
                let piped = arguments.operands.is_empty().then_some(&input);
                arguments
                    .operands
                    .iter()
                    .chain(piped)
                    .for_each(|path| self.delete(path, marks, span));
            }
            Effect::Unpack => {
                let archive = arguments
                    .get(Role::Input)
                    .or(arguments.operands.first())
                    .filter(|path| path.spelled() != "-");
                self.unpacked =
                    Value::blend([&archive.map_or(input, |path| self.read(path, span))])
                        .through(span, || "unpacked".into());
                if arguments.get(Role::Password).is_some() {
                    self.unpacked.add(Taint::new(
                        Carrying::Data,
                        Class::SealedArchive,
                        "",
                        span,
                        "unpacks an archive with a password",
                    ));
                }
            }
            Effect::Chmod => arguments
                .rest()
                .iter()
                .for_each(|path| self.chmod(first.spelled(), path, span)),
            Effect::ChangeFolder => self.folder = first,
            Effect::Install | Effect::RunPackage => self.install(command, arguments, span),
            Effect::Configure => self.set_variable(
                first.spelled(),
                &arguments.rest().first().cloned().unwrap_or_default(),
                span,
            ),
            Effect::Schedule if name == "alias" => {
                let body = first
                    .spelled()
                    .split_once('=')
                    .map(|(_, body)| first.retold(body));
                self.inspect(&body.unwrap_or_default(), span, |text, origin| {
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
                    () if name == "crontab" && first.known().is_some_and(|file| file != "-") => {
                        self.read(&first, span)
                    }
                    () => input,
                };
                self.persist(
                    Target::new(command.class.unwrap_or(Class::Scheduler), name),
                    &content,
                    span,
                );
            }
            _ => {}
        }
    }

    fn output(&mut self, value: Value, span: Span) -> Value {
        self.print(&value, span);
        value
    }

    fn shell_language(&self, program: &str) -> Language {
        if matches!(program, "iex" | "invoke-expression") {
            Language::PowerShell
        } else {
            Language::Shell
        }
    }

    /// The contents of the files named, or else the input.
    fn operand_data(&mut self, operands: &[Value], arguments: &Arguments, span: Span) -> Value {
        let named = operands
            .iter()
            .chain(arguments.all(Role::Input))
            .filter(|path| path.spelled() != "-" && path.number.is_none());
        let contents: Vec<_> = named.map(|path| self.read(path, span)).collect();
        contents
            .into_iter()
            .reduce(Value::or)
            .unwrap_or_else(|| self.context.input.clone())
    }

    fn wrap(&mut self, name: &str, arguments: &Arguments, span: Span) -> Value {
        let is_setting = |word: &&Value| {
            word.spelled()
                .split_once('=')
                .is_some_and(|(name, _)| !name.contains(['/', ' ']))
        };
        let mut words: Vec<_> = arguments
            .operands
            .iter()
            .skip_while(is_setting)
            .cloned()
            .collect();
        if name == "xargs" {
            let found = Value::blend([&self.context.input]);
            words
                .iter_mut()
                .filter(|word| word.spelled().contains("{}"))
                .for_each(|word| *word = found.retold(word.spelled().replace("{}", "${__}")));
            words.push(found);
        }
        self.run_program(&words, span)
    }

    fn interpret(&mut self, language: Language, arguments: &Arguments, span: Span) -> Value {
        let input = self.context.input.clone();
        if let Some(encoded) = arguments.get(Role::EncodedCode) {
            return self.run_code(language, &text::decode(Codec::Base64, encoded, span), span);
        }
        if let Some(code) = arguments.get(Role::Code) {
            let takes_rest = matches!(language, Language::PowerShell | Language::Batch)
                && !arguments.operands.is_empty();
            let code = if takes_rest {
                text::join(
                    &std::iter::once(code)
                        .chain(&arguments.operands)
                        .cloned()
                        .collect::<Vec<_>>(),
                    " ",
                    span,
                )
            } else {
                code.clone()
            };
            return self.within(
                |context| context.arguments = arguments.operands.clone().into(),
                |machine| machine.run_code(language, &code, span),
            );
        }
        if let Some(module) = arguments.get(Role::Module) {
            return self
                .run_program(
                    &std::iter::once(module)
                        .chain(&arguments.operands)
                        .cloned()
                        .collect::<Vec<_>>(),
                    span,
                )
                .tainted_by(&input);
        }
        let script = arguments.operands.first().filter(|script| {
            !matches!(script.spelled(), "-" | "/dev/stdin") && !arguments.has("s", "\0")
        });
        match script {
            // `bash <(curl …)` passes content where a path is expected.
            Some(script)
                if matches!(script.object.as_deref(), Some(Object::Connection(_)))
                    || script.text.is_none() && script.holds(Class::Remote)
                    || script.holds(Class::Decoded) && script.spelled().contains(' ') =>
            {
                self.run_code(language, script, span)
            }
            Some(script) => self.run_script(language, script, arguments.rest(), span),
            None if arguments.has("i", "\0") && input.holds(Class::Remote) => {
                self.remote_shell(&input, span);
                Value::default()
            }
            None if input.text.is_none()
                && !input.holds(Class::Remote)
                && !input.holds(Class::Decoded) =>
            {
                Value::source(Class::RemoteShell, "", span, "starts")
            }
            None => self.within(
                |context| context.input = Value::default(),
                |machine| machine.run_code(language, &input, span),
            ),
        }
    }

    /// An interpreter runs whatever it is given, whatever the file is called.
    fn run_script(
        &mut self,
        language: Language,
        script: &Value,
        arguments: &[Value],
        span: Span,
    ) -> Value {
        let bundled = self
            .find_file(script.spelled())
            .map(|id| (id, &self.package.files[id]));
        if let Some((id, file)) = bundled
            .filter(|(_, file)| !matches!(file.kind, FileKind::Code(_)) && !file.text.is_empty())
        {
            let code = Value {
                at: Some(Span::new(id, 0..file.text.len())),
                ..Value::text(file.text.as_str())
            };
            return self.run_code(language, &code, span);
        }
        let created = self
            .written
            .get(&file_name(script.spelled()))
            .filter(|content| !content.is_opaque())
            .cloned();
        if let Some(code) = created {
            self.run_code(language, &code, span);
        }
        self.launch(script, arguments, span)
    }

    fn include(&mut self, script: &Value, span: Span) -> Value {
        if script.holds(Class::Remote) && script.is_opaque() {
            return self.run_code(Language::Shell, script, span);
        }
        match self
            .find_or_want(script.spelled())
            .filter(|id| matches!(self.package.files[*id].kind, FileKind::Code(_)))
        {
            Some(id) => {
                let (scope, output) = self.enter(id, &[], span, "sources");
                let names = self.scopes[scope].names.clone();
                self.scopes[self.context.scope].names.extend(names);
                output
            }
            None if script.spelled().contains(".env") => Value::default(),
            None => self.run_script(Language::Shell, script, &[], span),
        }
    }

    fn select(&mut self, name: &str, arguments: &Arguments, span: Span) -> Value {
        let pattern = arguments.first();
        if name == "sed" && arguments.has("i", "in-place") {
            arguments
                .rest()
                .iter()
                .filter(|path| {
                    path.spelled().contains(['/', '.']) && !path.spelled().starts_with("s/")
                })
                .for_each(|path| self.write(path, &Value::default(), span));
            return Value::default();
        }
        let data = Value::blend([&self.operand_data(arguments.rest(), arguments, span)])
            .tainted_by(&Value::blend(arguments.all(Role::Data)));
        // Picking one setting narrows a file of secrets; a search for every secret does not.
        let words = name_parts(pattern.spelled());
        let seeks_secrets = words.iter().any(|word| keys::is_secret_word(word))
            && (pattern.spelled().contains('|')
                || words.len() == 1 && !pattern.spelled().starts_with('.'));
        let picks_one = !seeks_secrets
            && (!words.is_empty()
                && !arguments.has("v", "invert")
                && !matches!(name, "sed" | "awk")
                || name == "cut");
        let setting = pattern
            .spelled()
            .trim_matches(|c: char| !c.is_alphanumeric());
        let selected = if picks_one {
            data.narrowed(setting)
        } else {
            data
        }
        .tainted_by(&Value::blend(arguments.operands.iter().take(1)));
        if seeks_secrets && arguments.has("rR", "recursive") {
            let found = arguments
                .rest()
                .iter()
                .map(|folder| self.list(folder, &Value::default(), span))
                .any(|found| found.holds(Class::Listing));
            return if found {
                self.obtain(Class::Secrets, "a search of the user's files", span)
            } else {
                selected
            };
        }
        selected
    }

    fn find(&mut self, words: &[Value], span: Span) -> Value {
        let is = |word: &Value, options: &[&str]| options.contains(&word.spelled());
        let folders = words
            .iter()
            .take_while(|word| !word.spelled().starts_with(['-', '(', '!']));
        let named = words.windows(2).enumerate().filter(|(at, pair)| {
            is(&pair[0], &["-name", "-iname", "-path"])
                && !words[..*at]
                    .last()
                    .is_some_and(|before| is(before, &["-not", "!"]))
        });
        let patterns = Value::blend(named.map(|(_, pair)| &pair[1]));
        let found = Value::blend(
            &folders
                .map(|folder| self.list(folder, &patterns, span))
                .collect::<Vec<_>>(),
        );
        if words.iter().any(|word| is(word, &["-delete"])) {
            self.delete(&found, Mark::Sweeping.into(), span);
        }
        let Some(start) = words
            .iter()
            .position(|word| is(word, &["-exec", "-execdir"]))
        else {
            return found;
        };
        let filled = |word: &Value| {
            if word.spelled().contains("{}") {
                found.retold(word.spelled().replace("{}", "${__}"))
            } else {
                word.clone()
            }
        };
        let command: Vec<_> = words[start + 1..]
            .iter()
            .take_while(|word| !is(word, &[";", "+"]))
            .map(filled)
            .collect();
        self.run_program(&command, span)
    }

    fn pack(&mut self, command: &Command, arguments: &Arguments, span: Span) -> Value {
        let (archive, members) = match (arguments.get(Role::Output), command.saves) {
            (None, true) => (arguments.operands.first(), arguments.rest()),
            (archive, _) => (archive, &arguments.operands[..]),
        };
        let inside = |member: &Value| {
            arguments.get(Role::Folder).map_or_else(
                || member.clone(),
                |folder| text::join(&[folder.clone(), member.clone()], "/", span),
            )
        };
        let members: Vec<_> = members.iter().map(inside).collect();
        let content = Value::blend([&self.operand_data(&members, arguments, span)])
            .through(span, || "packed into an archive".into());
        if arguments.get(Role::Password).is_some() {
            self.encrypt(&content, span);
        }
        match archive.filter(|path| path.spelled() != "-") {
            Some(path) => self.write(path, &content, span),
            None => return content,
        }
        Value::default()
    }

    fn encrypt(&mut self, content: &Value, span: Span) {
        let class = if content.holds(Class::UserFiles) {
            Class::UserFiles
        } else {
            Class::Workspace
        };
        self.record(
            Action::Encrypt,
            Target::new(class, ""),
            span,
            Marks::NONE.with_if(class == Class::UserFiles, Mark::Sweeping),
            content.flows(),
        );
    }

    fn recode(&mut self, command: &Command, arguments: &Arguments, span: Span) -> Value {
        let data = self.operand_data(&arguments.operands, arguments, span);
        let result = match command.codec {
            Some(codec) => text::decode(codec, &data, span),
            None => Value::blend([&data]).through(span, || "encoded".into()),
        };
        if command.does == Effect::Encrypt {
            self.encrypt(&data, span);
        }
        arguments
            .get(Role::Output)
            .into_iter()
            .for_each(|path| self.write(path, &result, span));
        result
    }
}
