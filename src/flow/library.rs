//! Calls of library functions, as the catalogue describes them.

use super::machine::Machine;
use super::text;
use super::value::{Carrying, Items, Object, Value};
use crate::catalog::apis::{Api, Codec, Operation, ROLES};
use crate::catalog::{Names, hosts};
use crate::lang::codec;
use crate::lang::form::Expr;
use crate::model::{Action, Class, Mark, Marks, Span, Target};
use crate::package::Language;

#[derive(Clone)]
pub struct Call<'a> {
    pub function: Value,
    pub receiver: Option<(&'a Expr, Value)>,
    pub method: Option<&'a str>,
    /// The first argument as written, where it is a name that the call can change.
    pub first: Option<&'a Expr>,
    pub arguments: Items,
    pub span: Span,
}

impl Call<'_> {
    fn positional(&self) -> impl Iterator<Item = &Value> {
        self.arguments
            .iter()
            .filter(|(name, _)| name.is_none())
            .map(|(_, value)| value)
    }

    fn nth(&self, index: usize) -> Value {
        self.positional().nth(index).cloned().unwrap_or_default()
    }

    /// Keyword arguments, and the entries of an object of options.
    fn options(&self) -> impl Iterator<Item = (&str, &Value)> {
        let nested = self
            .positional()
            .flat_map(|value| value.items.iter().flat_map(|items| items.iter()));
        self.arguments
            .iter()
            .chain(nested)
            .filter_map(|(name, value)| Some((name.as_deref()?, value)))
    }

    pub fn named(&self, name: &str) -> Option<&Value> {
        self.options()
            .find(|(given, _)| *given == name)
            .map(|(_, value)| value)
    }

    fn option(&self, names: &Names) -> Option<&Value> {
        self.options()
            .find(|(given, _)| names.has_any_case(given))
            .map(|(_, value)| value)
    }

    fn owner(&self) -> Value {
        self.receiver
            .as_ref()
            .map(|(_, receiver)| receiver.clone())
            .unwrap_or_default()
    }

    pub fn blend(&self) -> Value {
        Value::blend(self.arguments.iter().map(|(_, value)| value))
    }

    /// What the call carries, and apart from that what signs it in.
    fn payload(&self) -> (Value, Value) {
        let (mut payload, mut authentication) = (Value::default(), Value::default());
        let plain = self.positional().filter(|value| {
            value
                .items
                .as_ref()
                .is_none_or(|items| items.iter().all(|(key, _)| key.is_none()))
        });
        let spread = self
            .positional()
            .flat_map(|value| value.items.iter().flat_map(|items| items.iter()))
            .filter(|(key, _)| key.is_none());
        payload = plain
            .chain(spread.map(|(_, value)| value))
            .fold(payload, Value::tainted_by);
        for (name, value) in self
            .options()
            .filter(|(name, _)| !ROLES.ignored.has_any_case(name))
        {
            let part = if ROLES.authentication.has_any_case(name) {
                &mut authentication
            } else {
                &mut payload
            };
            *part = std::mem::take(part).tainted_by(value);
        }
        (payload, authentication)
    }
}

impl Machine<'_> {
    pub fn library_call(&mut self, call: &Call) -> Value {
        let apis = self.library().apis();
        let symbol = call.function.symbol.as_deref().unwrap_or_default();
        let by_name = apis
            .get(symbol)
            .filter(|api| !api.property || api.does == Operation::Environment);
        let owner = call.owner();
        let result = match (by_name, owner.object.as_deref(), call.method) {
            (None, Some(handle @ (Object::Connection(_) | Object::File(_))), Some(method))
                if ROLES.writing_methods.has_any_case(method)
                    || ROLES.packing_methods.has_any_case(method) =>
            {
                self.put(handle, method, call);
                owner.clone()
            }
            (Some(api), ..) => self.operate(api, call),
            (None, _, Some(method))
                if ROLES.http_methods.has_any_case(method)
                    && call.nth(0).spelled().starts_with("http")
                    && call.nth(0).spelled().contains("://") =>
            {
                self.send_call(&call.nth(0), call)
            }
            (None, _, Some(method))
                if let Some(api) = apis.get(&format!(".{method}")).filter(|api| !api.property) =>
            {
                self.operate(api, call)
            }
            _ => self.unknown_call(symbol, call),
        };
        self.call_back(call, result)
    }

    fn unknown_call(&mut self, symbol: &str, call: &Call) -> Value {
        let (owner, given) = (call.owner(), call.blend());
        // `json.dump(data, file)` and its like write into the handle that they are given.
        if let Some(handle) = call
            .positional()
            .filter_map(|value| value.object.as_deref())
            .find(|object| matches!(object, Object::Connection(_) | Object::File(_)))
        {
            let content = call
                .positional()
                .filter(|value| value.object.is_none() || value.holds(Class::Remote))
                .cloned()
                .reduce(Value::or);
            self.put_value(
                handle,
                &content.unwrap_or_default(),
                &Value::default(),
                call.span,
            );
        }
        if let (Some((expr, _)), Some(method)) = (&call.receiver, call.method)
            && ROLES.writing_methods.has_any_case(method)
            && !given.taints.is_empty()
            && owner
                .symbol
                .as_ref()
                .is_none_or(|symbol| symbol.ends_with(')'))
        {
            self.store(expr, None, given.clone(), call.span);
        }
        let called = format!("{symbol}()");
        let keeps_handle = owner.object.clone().filter(|object| {
            matches!(**object, Object::Connection(_))
                && call
                    .method
                    .is_some_and(|method| method.starts_with("get") || method == "on")
        });
        let result = Value {
            object: keeps_handle,
            ..Value::symbol(self.library().apis().canonical(&called))
        };
        let mut result = result
            .tainted_by(&call.function)
            .tainted_by(&owner)
            .tainted_by(&given);
        if ROLES.key_consumers.matches(symbol) {
            result
                .taints
                .retain(|taint| !taint.class.is_any(&[Class::Key, Class::Wallet]));
        }
        result
    }

    fn put(&mut self, handle: &Object, method: &str, call: &Call) {
        let (payload, authentication) = call.payload();
        let first = call.nth(0);
        let is_archive = matches!(handle, Object::File(path) if hosts::is_download_name(path.spelled()) || path.symbol.is_some());
        let names_file = ROLES.packing_methods.has_any_case(method)
            && (is_archive || method != "write")
            && first.carried(Carrying::Path).next().is_some();
        let content = if names_file {
            self.read(&first, call.span)
        } else {
            first.tainted_by(&payload)
        };
        self.put_value(handle, &content, &authentication, call.span);
    }

    fn put_value(&mut self, handle: &Object, content: &Value, authentication: &Value, span: Span) {
        match handle {
            Object::Connection(destination) => {
                drop(self.request(destination, content, authentication, span))
            }
            // An archive built in a buffer leaves its data in the buffer's variable.
            Object::File(buffer)
                if buffer.symbol.is_some()
                    && let Some(name) = buffer
                        .spelled()
                        .strip_prefix("${__")
                        .and_then(|hole| hole.strip_suffix('}')) =>
            {
                self.bind(&name.into(), buffer.clone().tainted_by(content), span);
                self.write(buffer, content, span);
            }
            Object::File(path) => self.write(path, content, span),
            _ => {}
        }
    }

    fn send_call(&mut self, destination: &Value, call: &Call) -> Value {
        if call
            .option(&ROLES.verification)
            .is_some_and(|value| value.number == Some(0))
        {
            self.act(Action::Disable, Class::Tls, "", call.span);
        }
        let destination = match destination.object.as_deref() {
            Some(Object::Connection(known)) => known.clone(),
            _ => destination.clone(),
        };
        let (payload, authentication) = call.payload();
        // A session sends the headers that it was given earlier.
        self.request(
            &destination,
            &payload,
            &authentication.tainted_by(&call.owner()),
            call.span,
        )
    }

    /// A library name that is a value without being called.
    pub fn property(&mut self, api: &Api, owner: &Value, span: Span) -> Value {
        match api.does {
            Operation::Environment => Value::source(Class::Environment, "", span, "takes"),
            Operation::Source if api.class == Some(Class::Input) => {
                let given =
                    Value::blend(self.context.arguments.iter().chain([&self.context.input]));
                given.tainted_by(&Value::source(Class::Input, "", span, "takes"))
            }
            Operation::Source => {
                Value::source(api.class.unwrap_or(Class::Input), "", span, "reads")
            }
            Operation::OwnPath => self.own_path(),
            Operation::Parent
                if owner.text.is_none()
                    && owner
                        .symbol
                        .as_deref()
                        .is_none_or(|symbol| symbol == "import.meta") =>
            {
                text::parent(&self.own_path())
            }
            Operation::Parent => text::parent(owner),
            _ => Value::default(),
        }
    }

    pub fn operate(&mut self, api: &Api, call: &Call) -> Value {
        let span = call.span;
        let is_method = call
            .function
            .symbol
            .as_deref()
            .is_none_or(|symbol| self.library().apis().get(symbol).is_none());
        let argument = || {
            let given = call
                .positional()
                .nth(api.subject)
                .or(call.positional().next());
            given
                .filter(|value| {
                    value
                        .items
                        .as_ref()
                        .is_none_or(|items| items.iter().all(|(key, _)| key.is_none()))
                })
                .or(call.option(&ROLES.subject))
                .or(given)
                .cloned()
                .unwrap_or_default()
        };
        // A method acts on its receiver, and its arguments move up by one.
        let subject = if is_method { call.owner() } else { argument() };
        let next = call.nth(usize::from(!is_method));
        match api.does {
            Operation::Request => self.send_call(&first_of(&argument()), call),
            Operation::Download => {
                let content = self.send_call(&argument(), call);
                self.write(&call.nth(1), &content, span);
                call.nth(1)
            }
            Operation::Connect => self.connect(&first_of(&argument()), call),
            Operation::Lookup => self.lookup_name(&subject, span),
            Operation::Mail => {
                let fields: Vec<_> = call
                    .options()
                    .map(|(name, value)| {
                        (
                            ROLES.recipients.has_any_case(name),
                            ROLES.blind_recipients.has_any_case(name),
                            value,
                        )
                    })
                    .collect();
                let to = fields
                    .iter()
                    .filter(|field| field.0)
                    .map(|field| field.2)
                    .chain(
                        call.positional()
                            .skip(1)
                            .filter(|value| value.items.is_some() || value.spelled().len() < 80),
                    )
                    .cloned();
                let blind = fields
                    .iter()
                    .filter(|field| field.1)
                    .map(|field| field.2.clone());
                self.mail(&Value::list(to), &Value::list(blind), &call.blend(), span);
                Value::default()
            }
            Operation::Upload => {
                let content = self
                    .read(&call.nth(usize::from(api.subject == 0)), span)
                    .tainted_by(&call.blend());
                self.upload(&argument(), &content, span);
                Value::default()
            }
            Operation::Attach => self.attach(call),
            Operation::Open
                if !call
                    .arguments
                    .iter()
                    .skip(usize::from(!is_method))
                    .any(|(_, mode)| is_writing_mode(mode)) =>
            {
                self.read(&subject, span)
            }
            Operation::Open | Operation::Create => {
                self.write(&subject, &Value::default(), span);
                Value::object(Object::File(subject))
            }
            Operation::Read => self.read(&subject, span),
            Operation::List => {
                let pattern = if is_method && next.text.is_some() {
                    text::join(&[subject.clone(), next], "/", span)
                } else {
                    Value::default()
                };
                self.list(&subject, &pattern, span)
            }
            Operation::Shell => self.run_code(Language::Shell, &subject, span),
            Operation::Spawn => self.spawn(api, &subject, call),
            Operation::Eval => self.run_code(
                self.context.language,
                &call
                    .positional()
                    .last()
                    .filter(|_| self.context.language != Language::Python)
                    .cloned()
                    .unwrap_or(subject),
                span,
            ),
            Operation::Import => {
                let module = subject.known().map(|name| self.import(name, None, span));
                Value {
                    spliced: subject.spliced || subject.holds(Class::Decoded),
                    ..module.unwrap_or_else(|| self.launch(&subject, &[], span))
                }
            }
            Operation::Attribute => self.index(&subject, &next, span).or(call.nth(2)),
            Operation::Environment if call.arguments.is_empty() => {
                Value::source(Class::Environment, "", span, "takes")
            }
            Operation::Environment => self.variable_named(&subject, span).or(next),
            Operation::Source if api.class == Some(Class::Input) => {
                self.property(api, &subject, span)
            }
            Operation::Source
                if call.arguments.is_empty() && api.class == Some(Class::PersonalData) =>
            {
                self.unknown_call("FormData", call)
            }
            Operation::Source => self.obtain(
                api.class.unwrap_or(Class::Input),
                call.function.symbol.as_deref().unwrap_or_default(),
                span,
            ),
            Operation::Encrypt => {
                if !subject.holds(Class::Secret)
                    && (next.holds(Class::UserFiles) || next.holds(Class::Listing))
                {
                    self.record(
                        Action::Encrypt,
                        Target::new(Class::UserFiles, ""),
                        span,
                        Mark::Sweeping.into(),
                        next.flows(),
                    );
                }
                call.blend()
            }
            Operation::Serialize if let Some(handle) = next.object.as_deref() => {
                self.put_value(handle, &text::serialized(&subject), &Value::default(), span);
                Value::default()
            }
            Operation::Merge => {
                let entries = call
                    .positional()
                    .flat_map(|part| part.items.iter().flat_map(|items| items.iter().cloned()));
                let merged = Value::collection(entries.collect()).tainted_by(&call.blend());
                call.first
                    .into_iter()
                    .for_each(|target| self.assign(target, merged.clone(), span));
                merged
            }
            Operation::Get if subject.object.is_none() => {
                self.index(&subject, &next, span).or(call.nth(1))
            }
            Operation::Get => self.unknown_call("", call),
            Operation::Add => {
                match (&call.receiver, call.nth(0).object.as_deref()) {
                    (None, Some(handle)) => {
                        self.put_value(handle, &call.blend(), &Value::default(), span)
                    }
                    (Some((owner, _)), _) if call.arguments.len() == 1 => {
                        self.store(owner, None, call.nth(0).tainted_by(&call.blend()), span)
                    }
                    (Some((owner, _)), _) => self.store(
                        owner,
                        call.nth(0).known().map(Into::into),
                        call.blend(),
                        span,
                    ),
                    _ => {}
                }
                Value::default()
            }
            _ => self.effect(api, subject, next, call),
        }
    }

    /// Operations that yield nothing, and otherwise pure ones.
    fn effect(&mut self, api: &Api, subject: Value, next: Value, call: &Call) -> Value {
        let span = call.span;
        match api.does {
            Operation::Listen => self.act(Action::Listen, Class::Port, "", span),
            Operation::Write => self.write(&subject, &next, span),
            Operation::Delete => self.delete(&subject, Marks::NONE, span),
            Operation::DeleteTree => self.delete(&subject, Mark::Sweeping.into(), span),
            Operation::Copy => self.copy(&subject, &next, span),
            Operation::Pack => {
                let content = self.read(
                    &call
                        .named("root_dir")
                        .or(call.positional().last())
                        .cloned()
                        .unwrap_or_default(),
                    span,
                );
                let archive = subject.retold(format!(
                    "{}.{}",
                    subject.spelled(),
                    next.known().unwrap_or("zip").replace("gztar", "tar.gz")
                ));
                self.write(&archive, &content, span);
                return archive;
            }
            Operation::Chmod => self.chmod(
                &next
                    .number
                    .map_or_else(String::new, |mode| format!("{mode:o}")),
                &subject,
                span,
            ),
            Operation::Deserialize => self.record(
                Action::Execute,
                Target::new(Class::Serialized, ""),
                span,
                Marks::NONE,
                subject.flows(),
            ),
            Operation::Print
                if let Some(handle) =
                    call.named("file").and_then(|file| file.object.as_deref()) =>
            {
                self.put_value(handle, &subject, &Value::default(), span)
            }
            Operation::Print => self.print(
                &text::join(
                    &call.positional().cloned().collect::<Vec<_>>(),
                    " ",
                    subject.at.unwrap_or(span),
                ),
                span,
            ),
            Operation::SetVariable => self.set_variable(subject.spelled(), &next, span),
            Operation::Act if let Some((action, class)) = api.action.zip(api.class) => {
                self.act(action, class, "", span)
            }
            _ => return compute(api, subject, next, call),
        }
        Value::default()
    }

    fn connect(&mut self, destination: &Value, call: &Call) -> Value {
        let connection = self.send_call(destination, call);
        if let Some((socket, receiver)) = &call.receiver
            && receiver
                .symbol
                .as_deref()
                .is_some_and(|symbol| symbol.ends_with(')'))
        {
            self.assign(socket, connection.clone(), call.span);
        }
        connection
    }

    /// `dup2` binds the standard streams to a connection, and `pipe` joins two streams.
    fn attach(&mut self, call: &Call) -> Value {
        let (from, to) = (call.owner(), call.nth(0));
        match to.object.as_deref() {
            _ if call.method != Some("pipe") => self.remote_shell(&to, call.span),
            Some(handle) => self.put_value(handle, &from, &Value::default(), call.span),
            None if to.holds(Class::RemoteShell) => self.remote_shell(&from, call.span),
            None => {}
        }
        to.tainted_by(&from)
    }

    fn spawn(&mut self, api: &Api, subject: &Value, call: &Call) -> Value {
        if let Some(stream) = call.option(&ROLES.streams).filter(|stream| {
            matches!(stream.object.as_deref(), Some(Object::Connection(_)))
                || call
                    .named("stdin")
                    .is_some_and(|input| input.holds(Class::Remote))
                    && stream
                        .symbol
                        .as_deref()
                        .is_some_and(|symbol| symbol.ends_with("fileno()"))
        }) {
            self.remote_shell(stream, call.span);
        }
        let through_shell = call
            .named("shell")
            .is_some_and(|shell| shell.number != Some(0));
        let is_line = subject.items.is_none()
            && call
                .positional()
                .nth(1)
                .is_none_or(|next| next.entry("cwd").is_some())
            && subject.spelled().contains(' ');
        let words: Vec<_> = call
            .positional()
            .skip(api.subject)
            .filter(|word| {
                word.items
                    .as_ref()
                    .is_none_or(|items| items.iter().all(|(key, _)| key.is_none()))
            })
            .flat_map(Value::spread)
            .collect();
        let input = call
            .named("input")
            .or(call.named("stdin"))
            .cloned()
            .unwrap_or_default();
        self.within(
            |context| (context.input, context.captured) = (input, true),
            |machine| match through_shell || is_line {
                true => machine.run_code(
                    Language::Shell,
                    &if subject.items.is_some() {
                        text::join(&words, " ", call.span)
                    } else {
                        subject.clone()
                    },
                    call.span,
                ),
                false => machine.run_program(&words, call.span),
            },
        )
    }
}

/// A `(host, port)` pair stands for its host.
fn first_of(value: &Value) -> Value {
    value.spread().into_iter().next().unwrap_or_default()
}

fn is_writing_mode(mode: &Value) -> bool {
    mode.known().is_some_and(|mode| {
        mode.len() <= 5 && mode.starts_with(['w', 'a', 'x', '>']) && mode != "ascii"
    })
}

/// Operations with no effect but their result.
fn compute(api: &Api, subject: Value, next: Value, call: &Call) -> Value {
    let span = call.span;
    let all = || {
        call.receiver
            .iter()
            .map(|(_, receiver)| receiver)
            .filter(|receiver| receiver.text.is_some())
            .chain(call.positional())
            .cloned()
            .collect::<Vec<_>>()
    };
    match api.does {
        Operation::Home => Value::text("~"),
        Operation::Parent => text::parent(&subject),
        Operation::JoinPath => text::join(&all(), "/", span),
        Operation::Same
            if subject
                .elements()
                .next()
                .is_some_and(|code| code.number.is_some())
                && call
                    .function
                    .symbol
                    .as_deref()
                    .is_some_and(|symbol| symbol.starts_with("byte")) =>
        {
            text::characters(&[subject], span)
        }
        Operation::Same => subject,
        Operation::Select => Value::blend(&all())
            .tainted_by(&subject)
            .narrowed(call.nth(0).spelled()),
        Operation::Measure => Value::default(),
        Operation::Serialize => text::serialized(&subject),
        Operation::Encode => Value::blend([&subject]).through(span, || "encoded".into()),
        Operation::Decode => match api
            .codec
            .filter(|codec| *codec != Codec::Named)
            .or_else(|| codec::named(next.known()?))
        {
            Some(Codec::Opaque) => {
                text::decode(Codec::Opaque, &call.nth(0).tainted_by(&call.blend()), span)
            }
            Some(codec) => text::decode(codec, &subject, span),
            None if subject
                .elements()
                .next()
                .is_some_and(|code| code.number.is_some()) =>
            {
                text::characters(&[subject], span)
            }
            None => subject,
        },
        Operation::Character => {
            text::characters(&call.positional().cloned().collect::<Vec<_>>(), span)
        }
        Operation::CharacterCode => subject
            .known()
            .and_then(|text| text.chars().next())
            .map_or_else(
                || Value::blend([&subject]),
                |c| Value::number(i64::from(u32::from(c))),
            ),
        Operation::Join => match (subject.items.is_some(), next.items.is_some()) {
            (true, _) => text::join(&subject.spread(), next.known().unwrap_or(","), span)
                .tainted_by(&subject),
            (_, true) => text::join(&next.spread(), subject.spelled(), span).tainted_by(&next),
            _ if subject.known() == Some("") => next,
            _ if next.known() == Some("") => subject,
            _ => Value::blend([&subject, &next]),
        },
        Operation::Split => match (
            subject.known().filter(|text| text.len() <= 8192),
            next.known(),
        ) {
            (Some(text), Some("")) => {
                Value::list(text.chars().map(|c| subject.retold(c.to_string())))
            }
            (Some(text), separator) => Value::list(
                text.split(separator.unwrap_or(" "))
                    .map(|piece| subject.retold(piece)),
            ),
            (None, Some("=")) => Value::blend([&subject]).narrowed(""),
            _ => Value::blend([&subject]),
        },
        Operation::Replace => match (
            subject.text.as_deref().filter(|text| text.len() <= 8192),
            next.known().filter(|old| !old.is_empty()),
        ) {
            (Some(text), Some(old)) if call.nth(1).spelled().len() <= 256 => text::noticed(
                subject
                    .retold(text.replace(old, call.nth(1).spelled()))
                    .tainted_by(&call.nth(1)),
                span,
            ),
            _ => subject.tainted_by(&call.nth(1)),
        },
        Operation::Format
            if call
                .receiver
                .as_ref()
                .is_some_and(|(_, receiver)| receiver.text.is_some()) =>
        {
            text::format(
                &subject,
                &call
                    .arguments
                    .iter()
                    .map(|(_, value)| value.clone())
                    .collect::<Vec<_>>(),
                span,
            )
        }
        Operation::Format => text::format(&subject, all().get(1..).unwrap_or_default(), span),
        _ => call.blend(),
    }
}
