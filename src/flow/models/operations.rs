//! What each catalogued operation does with a call.

use super::library::first_of;
use super::runtime::Bindings;
use super::{disk, fields, library, network, processes, proxies, sdks, variables, writing};
use crate::catalog::agents::Role;
use crate::catalog::apis::{Api, Operation, ROLES, dotted};
use crate::catalog::languages::{Feature, ModuleNames};
use crate::flow::values::{Call, Carrying, Object, Value, compute, text};
use crate::lang;
use crate::model::{Action, Class, Mark, Marks, Target};
use crate::package::Language;

/// The path of any temporary file.
const TEMPORARY: &str = "${__temporary}";

pub fn library_call(runtime: &mut dyn Bindings, call: &Call) -> Value {
    let apis = runtime.state().apis();
    let symbol = call.function.symbol.as_deref().unwrap_or_default();
    let by_name = apis
        .get(symbol)
        .filter(|api| !api.property || api.does == Operation::Environment);
    let owner = call.owner();
    sdks::note_client(runtime.state(), symbol, call);
    if by_name.is_none() {
        sdks::note_saving(runtime, symbol, call);
        proxies::note_client_proxy(runtime.state(), symbol, call);
    }
    match (by_name, owner.object.as_deref(), call.method) {
        (None, Some(handle @ (Object::Connection(_) | Object::File(_))), Some(method))
            if ROLES.writing_methods.has_any_case(method)
                || ROLES.packing_methods.has_any_case(method) =>
        {
            library::put(runtime, handle, method, call);
            owner.clone()
        }
        (Some(api), ..) => operate(runtime, api, call),
        (None, _, Some(method))
            if ROLES.http_methods.has_any_case(method)
                && call.nth(0).spelled().starts_with("http")
                && call.nth(0).spelled().contains("://") =>
        {
            library::send_call(runtime.state(), &call.nth(0), call)
        }
        (None, _, Some(method))
            if let Some(api) = apis.get(&dotted("", method)).filter(|api| !api.property) =>
        {
            operate(runtime, api, call)
        }
        _ => library::unknown_call(runtime, symbol, call),
    }
}

pub fn operate(runtime: &mut dyn Bindings, api: &Api, call: &Call) -> Value {
    let span = call.span;
    let is_method = call
        .function
        .symbol
        .as_deref()
        .is_none_or(|symbol| runtime.state().apis().get(symbol).is_none());
    let argument = || {
        let given = call
            .positional()
            .nth(api.subject)
            .or(call.positional().next());
        // To a function that only computes, a map is data and not its options.
        let takes_options = api.does.takes_options();
        given
            .filter(|value| {
                !takes_options
                    || value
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
        Operation::Request => library::send_call(runtime.state(), &first_of(&argument()), call),
        Operation::Download | Operation::Retrieve => {
            let content = library::send_call(runtime.state(), &argument(), call);
            writing::write(runtime, &call.nth(1), &content, span);
            match api.does {
                Operation::Retrieve => Value::list([call.nth(1)]),
                _ => call.nth(1),
            }
        }
        Operation::Connect => connect(runtime, &first_of(&argument()), call),
        Operation::Lookup => network::lookup_name(runtime.state(), &subject, span),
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
            network::mail(
                runtime.state(),
                &Value::list(to),
                &Value::list(blind),
                &call.blend(),
                span,
            );
            Value::default()
        }
        Operation::Upload => {
            let content = disk::read(
                &mut runtime.files(),
                &call.nth(usize::from(api.subject == 0)),
                span,
            )
            .tainted_by(&call.blend());
            network::upload(runtime.state(), &argument(), &content, span);
            Value::default()
        }
        Operation::Attach => processes::attach(runtime, call),
        Operation::Open
            if !call
                .arguments
                .iter()
                .skip(usize::from(!is_method))
                .any(|(_, mode)| is_writing_mode(mode))
                && !call.named("mode").is_some_and(is_writing_mode) =>
        {
            let mut content = disk::read(&mut runtime.files(), &subject, span);
            // An archive may be opened on a download that is still in memory.
            let downloads = subject
                .carried(Carrying::Data)
                .filter(|it| it.class == Class::Remote);
            if subject.is_opaque() && subject.symbol.is_some() {
                downloads.for_each(|download| content.add(download.clone()));
            }
            content
        }
        Operation::Open | Operation::Create => {
            writing::write(runtime, &subject, &Value::default(), span);
            Value::object(Object::File(subject))
        }
        Operation::Read => {
            let content = disk::read(&mut runtime.files(), &subject, span);
            // A parser keeps what it has read.
            if let Some((parser, value)) = call
                .receiver
                .as_ref()
                .filter(|_| !is_method && call.owner().is_instance())
            {
                runtime.assign(parser, value.clone().tainted_by(&content), span);
            }
            content
        }
        Operation::Serve => network::serve(runtime.state(), span),
        Operation::Wrap => call.nth(0),
        Operation::Resolve => {
            let resolved = std::mem::take(&mut runtime.state().resolved);
            runtime.state().resolved = call.nth(0).or(resolved);
            Value::default()
        }
        Operation::List => {
            let pattern = if is_method && next.text.is_some() {
                text::join(&[subject.clone(), next], "/", span)
            } else {
                Value::default()
            };
            disk::list(&mut runtime.files(), &subject, &pattern, span)
        }
        Operation::Shell => runtime.run_code(Language::Shell, &subject, span),
        Operation::Spawn => processes::spawn(runtime, api, &subject, call),
        Operation::Eval => runtime.run_code(
            runtime.frame().language,
            &call
                .positional()
                .last()
                .filter(|_| {
                    !runtime
                        .frame()
                        .language
                        .has(Feature::EvaluatesFirstArgument)
                })
                .cloned()
                .unwrap_or(subject),
            span,
        ),
        Operation::RunFile => {
            let script = runtime.files().with_own_extension(subject);
            runtime.run_script(runtime.frame().language, &script, &[], span)
        }
        Operation::LoadFile => runtime.load_file(&subject, span),
        Operation::SearchPath => {
            call.positional()
                .for_each(|folder| runtime.files().extend_search_path(folder));
            Value::default()
        }
        Operation::Content | Operation::Parts | Operation::Parse => {
            let result = library::unknown_call(
                runtime,
                call.function.symbol.as_deref().unwrap_or_default(),
                call,
            );
            let is_whole = api.does == Operation::Content;
            let mut provenance = if is_whole {
                subject.unspelled()
            } else {
                subject.part()
            }
            .provenance;
            if api.does == Operation::Parse {
                provenance.pick(None);
            }
            let result = Value {
                provenance,
                ..result
            };
            match is_whole {
                true => result.tainted_by(&subject),
                false => result.excerpted(),
            }
        }
        Operation::Import => {
            let modules = runtime.frame().language.modules();
            if let Some(modules) =
                modules.filter(|it| it.names == ModuleNames::Dotted && subject.known().is_none())
            {
                runtime
                    .files()
                    .want_on_search_path(&format!("*{}", modules.endings[0]));
            }
            let module = subject.known().map(|name| runtime.import(name, None, span));
            Value {
                spliced: subject.spliced || subject.holds(Class::Decoded),
                ..module.unwrap_or_else(|| {
                    runtime.launch(Some(runtime.frame().language), &subject, &[], span)
                })
            }
        }
        Operation::Attribute => runtime.index(&subject, &next, span).or(call.nth(2)),
        Operation::Environment if call.arguments.is_empty() => {
            Value::source(Class::Environment, "", span, "takes")
        }
        Operation::Environment => {
            let default = call.option(&ROLES.defaults).cloned();
            variables::variable_named(runtime.state(), &subject, span).or(default.unwrap_or(next))
        }
        Operation::Source if api.class == Some(Class::Input) => {
            let given = library::property(&mut runtime.files(), api, &subject, span);
            match call.name().is_some_and(|name| ROLES.prompts.has(name)) {
                true => given.computed(),
                false => given,
            }
        }
        Operation::Source
            if call.arguments.is_empty() && api.class == Some(Class::PersonalData) =>
        {
            library::unknown_call(runtime, "FormData", call)
        }
        Operation::Source => disk::obtain(
            runtime.state(),
            api.class.unwrap_or(Class::Input),
            call.function.symbol.as_deref().unwrap_or_default(),
            span,
        ),
        Operation::Encrypt => {
            if !subject.holds(Class::Secret)
                && (next.holds(Class::UserFiles) || next.holds(Class::Listing))
            {
                runtime.state().record(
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
            library::put_value(
                runtime,
                handle,
                &text::serialized(&subject),
                &Value::default(),
                span,
            );
            Value::default()
        }
        Operation::Merge => {
            let entries = call
                .positional()
                .flat_map(|part| part.items.iter().flat_map(|items| items.iter().cloned()));
            let merged = Value::collection(entries.collect()).tainted_by(&call.blend());
            call.first
                .into_iter()
                .for_each(|target| runtime.assign(target, merged.clone(), span));
            merged
        }
        Operation::Get if subject.object.is_none() => {
            runtime.index(&subject, &next, span).or(call.nth(1))
        }
        Operation::Get => library::unknown_call(runtime, "", call),
        Operation::Add => {
            match (&call.receiver, call.nth(0).object.as_deref()) {
                (None, Some(handle)) => {
                    library::put_value(runtime, handle, &call.blend(), &Value::default(), span)
                }
                (Some((owner, _)), _) if call.arguments.len() == 1 => {
                    runtime.store(owner, None, call.nth(0).tainted_by(&call.blend()), span)
                }
                (Some((owner, _)), _) => runtime.store(
                    owner,
                    call.nth(0).known().map(Into::into),
                    call.blend(),
                    span,
                ),
                _ => {}
            }
            Value::default()
        }
        _ => effect(runtime, api, subject, next, call),
    }
}

/// Operations that yield nothing, and otherwise pure ones.
pub fn effect(
    runtime: &mut dyn Bindings,
    api: &Api,
    subject: Value,
    next: Value,
    call: &Call,
) -> Value {
    let span = call.span;
    match api.does {
        Operation::Listen => runtime.state().act(Action::Listen, Class::Port, "", span),
        Operation::Write => writing::write(runtime, &subject, &next, span),
        Operation::Delete => disk::delete(runtime.state(), &subject, Marks::NONE, span),
        Operation::DeleteTree => {
            disk::delete(runtime.state(), &subject, Mark::Sweeping.into(), span)
        }
        Operation::Copy => return writing::copy(runtime, &subject, &next, span),
        Operation::Unpack => {
            let is_path = call.receiver.is_none() || subject.known().is_some();
            let content = match is_path {
                true => disk::read(&mut runtime.files(), &subject, span).tainted_by(&subject),
                false => subject,
            };
            let folder = call.option(&ROLES.folders).unwrap_or(&next);
            let folder = Some(folder).filter(|folder| folder.text.is_some());
            writing::unpack(runtime.state(), &content, folder, span)
        }
        Operation::Temporary => return Value::object(Object::File(Value::text(TEMPORARY))),
        Operation::TemporaryPair => return Value::list(vec![Value::text(TEMPORARY); 2]),
        Operation::SetClipboard => fields::note_payee(runtime.state(), &call.nth(0), span),
        Operation::Pay => {
            fields::note_payment(runtime.state(), call);
            return library::unknown_call(runtime, "", call);
        }
        Operation::Pack => {
            let content = disk::read(
                &mut runtime.files(),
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
            writing::write(runtime, &archive, &content, span);
            return archive;
        }
        Operation::Chmod => disk::chmod(
            runtime.state(),
            &next
                .number
                .map_or_else(String::new, |mode| format!("{mode:o}")),
            &subject,
            span,
        ),
        Operation::Deserialize => runtime.state().record(
            Action::Execute,
            Target::new(Class::Serialized, ""),
            span,
            Marks::NONE,
            subject.flows(),
        ),
        Operation::Print
            if let Some(handle) = call.named("file").and_then(|file| file.object.as_deref()) =>
        {
            library::put_value(runtime, handle, &subject, &Value::default(), span)
        }
        Operation::Print => runtime.print(
            &text::join(
                &call.positional().cloned().collect::<Vec<_>>(),
                " ",
                subject.at.unwrap_or(span),
            ),
            span,
        ),
        Operation::Prompt
            if runtime.state().package.files[span.file()].role == Some(Role::Program) =>
        {
            runtime.inspect(&subject, span, &lang::orders);
        }
        Operation::Prompt => return library::unknown_call(runtime, "", call),
        Operation::SetVariable => variables::set_variable(runtime, subject.spelled(), &next, span),
        Operation::Act if let Some((action, class)) = api.action.zip(api.class) => {
            runtime.state().act(action, class, "", span)
        }
        _ => return compute(api, subject, next, call),
    }
    Value::default()
}

pub fn connect(runtime: &mut dyn Bindings, destination: &Value, call: &Call) -> Value {
    let connection = library::send_call(runtime.state(), destination, call);
    if let Some((socket, receiver)) = &call.receiver
        && receiver.is_instance()
    {
        runtime.assign(socket, connection.clone(), call.span);
    }
    connection
}

pub fn is_writing_mode(mode: &Value) -> bool {
    mode.known().is_some_and(|mode| {
        mode.len() <= 5 && mode.starts_with(['w', 'a', 'x', '>']) && mode != "ascii"
    })
}
