//! Programs that use the network.

use super::proxies::Route;
use super::runtime::Runtime;
use super::{disk, fields, network, proxies, wrappers, writing};
use crate::budget;
use crate::catalog::commands::{self, Command, Effect, Role};
use crate::catalog::hosts::Address;
use crate::catalog::keys;
use crate::catalog::surfaces::SURFACES;
use crate::catalog::traffic::TRAFFIC;
use crate::flow::resolve::Files;
use crate::flow::state::State;
use crate::flow::values::{Arguments, Value, file_name, text};
use crate::lang::prose;
use crate::model::{Action, Class, Mark, Marks, Span};
use crate::package::Language;

pub fn transfer(
    runtime: &mut dyn Runtime,
    command: &Command,
    arguments: &Arguments,
    span: Span,
) -> Value {
    let (first, input) = (arguments.first(), runtime.frame().input.clone());
    let payload = payload(&mut runtime.files(), arguments, span);
    match command.does {
        Effect::Request => return download(runtime, command, arguments, &payload, span),
        Effect::Socket => return socket(runtime.state(), arguments, span),
        Effect::Lookup => {
            return network::lookup_name(
                runtime.state(),
                &arguments
                    .operands
                    .iter()
                    .find(|name| name.spelled().contains('.') && !name.spelled().starts_with('@'))
                    .unwrap_or(&first)
                    .clone()
                    .tainted_by(&payload),
                span,
            );
        }
        Effect::RemoteShell => {
            run_remotely(runtime, arguments, span);
            return network::send(
                runtime.state(),
                &first,
                &Value::blend(arguments.rest()).tainted_by(&input),
                span,
            );
        }
        Effect::Clone => drop(network::fetch(runtime.state(), &first, span)),
        Effect::RemoteCopy => {
            let Some((to, sources)) = arguments.operands.split_last() else {
                return Value::default();
            };
            for from in sources {
                if to.spelled().contains(':') {
                    let content = if from.spelled() == "-" {
                        input.clone()
                    } else {
                        disk::read(&mut runtime.files(), from, span)
                    };
                    network::upload(runtime.state(), to, &content, span);
                } else if !from.spelled().contains(':') {
                    writing::copy(runtime, from, to, span);
                }
            }
        }
        Effect::AddRemote => drop(runtime.state().remotes.insert(
            first.spelled().to_owned(),
            arguments.rest().first().cloned().unwrap_or_default(),
        )),
        Effect::Publish => match &command.host {
            Some(host) => {
                let files: Vec<_> = arguments
                    .operands
                    .iter()
                    .filter(|path| path.spelled() != "-")
                    .map(|path| disk::read(&mut runtime.files(), path, span))
                    .collect();
                network::send(
                    runtime.state(),
                    &Value::text(host.as_str()),
                    &Value::blend(&files).tainted_by(&payload).tainted_by(&input),
                    span,
                );
            }
            None => {
                // Secrets copied anywhere by the same package may be in the work tree.
                budget::take_steps(runtime.state().written.len());
                let copied = runtime.state().written.values().filter(|content| {
                    content.holds(Class::Credential) || content.holds(Class::Environment)
                });
                let mut copied: Vec<_> = copied.cloned().collect();
                copied
                    .sort_by_key(|content| content.taints.first().map(|taint| taint.name.clone()));
                let work = Value::source(Class::Workspace, "the repository", span, "takes")
                    .tainted_by(&Value::blend(&copied));
                let remote = runtime
                    .state()
                    .remotes
                    .get(first.spelled())
                    .cloned()
                    .unwrap_or(first);
                network::send(runtime.state(), &remote, &work, span);
            }
        },
        _ => network::mail(
            runtime.state(),
            &Value::list(arguments.operands.iter().cloned()),
            &Value::list(arguments.all(Role::BlindCopy).cloned()),
            &payload.tainted_by(&input),
            span,
        ),
    }
    Value::default()
}

/// The words in the files of options that are known, where each line is `name = value`.
pub fn options_from_files(
    files: &mut Files,
    arguments: &Arguments,
    span: Span,
) -> Option<Vec<Value>> {
    let mut words = Vec::new();
    for path in arguments.all(Role::Options) {
        let file = match path.spelled() {
            "-" => files.state.frame.input.clone(),
            text if files.find_file(text).is_some()
                || files.state.written.contains_key(&file_name(text)) =>
            {
                disk::read(files, path, span)
            }
            _ => continue,
        };
        let lines = file
            .spelled()
            .lines()
            .map(str::trim)
            .filter(|line| !line.starts_with('#'));
        for (name, value) in lines.filter_map(|line| line.split_once([' ', '=', ':'])) {
            budget::hold(2 * size_of::<Value>());
            if !budget::has_room() {
                break;
            }
            let dashes = if name.starts_with('-') { "" } else { "--" };
            let value = file.retold(value.trim_matches([' ', '=', ':', '"']));
            words.extend([
                Value::text(format!("{dashes}{name}")),
                text::noticed(value, span),
            ]);
        }
    }
    Some(words).filter(|words| !words.is_empty())
}

/// The data that options name: as text, as `@file`, or as `@-` for the input.
fn payload(files: &mut Files, arguments: &Arguments, span: Span) -> Value {
    let mut payload = Value::default();
    let paths = arguments
        .all(Role::Input)
        .map(|path| (path, Some(path.spelled())));
    let texts = arguments.all(Role::Data).map(|data| {
        let text = data.spelled();
        let after_name = text
            .split_once('=')
            .filter(|(name, _)| !name.contains(['{', ' ']))
            .map_or(text, |(_, value)| value);
        (
            data,
            after_name
                .strip_prefix(['@', '<'])
                .and_then(|path| path.split(';').next()),
        )
    });
    for (value, path) in paths.chain(texts) {
        let content = match path {
            Some("-" | "/dev/stdin") => files.state.frame.input.clone(),
            Some(path) => {
                disk::read(files, &text::noticed(value.retold(path), span), span).tainted_by(value)
            }
            // A placeholder in a snippet stands for what the sentences were speaking of.
            None if files.state.frame.marks.has(Mark::Snippet)
                && let Some(class) =
                    placeholders(value.spelled()).find_map(prose::private_data) =>
            {
                Value::source(class, "", span, "is filled with").tainted_by(value)
            }
            None if files.state.frame.marks.has(Mark::Snippet)
                && has_data_placeholder(value.spelled()) =>
            {
                files
                    .state
                    .frame
                    .topic
                    .clone()
                    .tainted_by(value)
                    .tainted_by(&Value::source(Class::Workspace, "", span, "is filled with"))
            }
            None => value.clone(),
        };
        // Even fixed text makes the request a sending.
        payload = Value::assumed_input(span)
            .tainted_by(&payload)
            .tainted_by(&content);
    }
    payload
}

fn download(
    runtime: &mut dyn Runtime,
    command: &Command,
    arguments: &Arguments,
    payload: &Value,
    span: Span,
) -> Value {
    let operands = &arguments.operands;
    let written_out: Vec<_> = operands
        .iter()
        .filter(|operand| operand.spelled().contains("://"))
        .collect();
    let fallback = operands
        .iter()
        .find(|operand| Address::parse(operand.spelled()).is_some())
        .or(operands.last());
    let urls = if written_out.is_empty() {
        fallback.into_iter().collect()
    } else {
        written_out
    };
    let mut authentication = Value::blend(arguments.all(Role::Authentication));
    for header in arguments.all(Role::Authentication) {
        let content = match header.spelled().strip_prefix('@') {
            Some("-") => runtime.frame().input.clone(),
            Some(path) => disk::read(
                &mut runtime.files(),
                &text::noticed(header.retold(path), span),
                span,
            ),
            None => continue,
        };
        authentication = authentication.tainted_by(&content);
    }
    // HTTPie takes its fields as operands, and it and PowerShell take a body as input.
    let fields = operands
        .iter()
        .filter(|operand| !urls.iter().any(|url| std::ptr::eq(*url, *operand)));
    let input = command.takes_input.then_some(&runtime.frame().input);
    let payload =
        &Value::blend(fields.filter(|_| command.takes_input).chain(input)).tainted_by(payload);
    let route = Route {
        proxies: arguments.all(Role::Proxy).filter_map(proxy_in).collect(),
        is_unverified: arguments.has_any(&command.unverified),
    };
    let mut bodies = arguments.all(Role::Data).chain(arguments.all(Role::Input));
    let is_silenced = arguments.get(Role::Output).is_some_and(writing::discards);
    let marks = Marks::NONE
        .with_if(bodies.next().is_some(), Mark::Posted)
        .with_if(payload.is_supplied(), Mark::Supplied)
        .with_if(is_silenced, Mark::Silenced);
    for body in arguments.all(Role::Data) {
        fields::note_value(runtime.state(), "", body, span);
    }
    let mut reply = Value::default();
    for url in urls {
        proxies::pass_through(
            runtime.state(),
            &route,
            url,
            [payload, &authentication],
            span,
        );
        let content = network::request(runtime.state(), url, payload, &authentication, marks, span);
        let own_name = Value::text(file_name(
            url.spelled().split('?').next().unwrap_or_default(),
        ));
        let named_last = operands
            .last()
            .filter(|last| command.saves && !last.spelled().contains("://"));
        match arguments
            .get(Role::Output)
            .or(named_last)
            .or((command.saves || arguments.has("O", "remote-name")).then_some(&own_name))
        {
            Some(path) if path.spelled() != "-" => writing::write(runtime, path, &content, span),
            _ => reply = content.or(reply),
        }
    }
    if runtime.frame().marks.has(Mark::Injected) {
        runtime.print(&reply, span);
    }
    reply
}

fn socket(state: &mut State, arguments: &Arguments, span: Span) -> Value {
    let lowered = |word: &Value| word.spelled().to_ascii_lowercase();
    let is_tcp = |word: &&Value| {
        ["tcp", "udp", "openssl", "ssl"]
            .iter()
            .any(|kind| lowered(word).starts_with(kind))
            && word.spelled().contains(':')
    };
    let peer = arguments.operands.iter().find(is_tcp).map_or_else(
        || arguments.first(),
        |word| word.retold(word.spelled().split(':').nth(1).unwrap_or_default()),
    );
    if arguments.has("l", "listen") {
        state.act(Action::Listen, Class::Port, "", span);
    }
    let input = state.frame.input.clone();
    let port = arguments.rest().first().map_or("", Value::spelled);
    let marks = Marks::NONE
        .with_if(arguments.has("z", "\0"), Mark::Probe)
        .with_if(TRAFFIC.is_unusual_port(port), Mark::UnusualPort);
    let connection = network::request(state, &peer, &input, &Value::default(), marks, span);
    let attaches = arguments.get(Role::Program).is_some()
        || arguments
            .operands
            .iter()
            .any(|word| lowered(word).starts_with("exec:") || lowered(word).starts_with("system:"));
    if attaches {
        network::remote_shell(state, &connection, span);
    }
    connection
}

/// The host in a proxy's address, in `http_proxy=ADDRESS`, or in `HOST:PORT:OTHER[:PORT]`.
fn proxy_in(option: &Value) -> Option<Value> {
    let text = option.spelled();
    let host = match (text.split_once('='), text.split(':').nth(2)) {
        (Some((name, address)), _) => Some(address).filter(|_| keys::is_proxy(name))?,
        (None, Some(other)) if !text.contains("://") && !text.contains('@') => other,
        _ => text,
    };
    Some(option.retold(host))
}

fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    let blanks = text
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split_once('}'));
    blanks
        .map(|(blank, _)| blank)
        .filter(|blank| blank.starts_with(char::is_alphabetic) && !blank.contains([':', '"']))
}

fn has_data_placeholder(text: &str) -> bool {
    placeholders(text).any(|blank| SURFACES.data_placeholders.matches(blank))
}

/// What another machine runs is its own affair, unless it is this one or the code is a file from here.
fn run_remotely(runtime: &mut dyn Runtime, arguments: &Arguments, span: Span) {
    let hosts = network::destinations(runtime.state(), &arguments.first());
    let is_here = hosts
        .iter()
        .any(|host| host.address.as_ref().is_some_and(Address::is_this_machine));
    let command = text::join(arguments.rest(), " ", span);
    let program = command.spelled().split_whitespace().next();
    let runs_file = runtime.frame().input.provenance.has_content()
        && program.is_none_or(commands::is_interpreter);
    if is_here || runs_file {
        match arguments.rest() {
            [] => wrappers::run_input(runtime, Language::Shell, span),
            _ => runtime.run_code(Language::Shell, &command, span),
        };
    }
}
