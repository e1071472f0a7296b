//! Reads a host's call.

use std::io::{self, Read};
use std::path::PathBuf;

use serde_json::Value;

use super::GuardError;
use super::hosts::{Effect, Event, Host, Tool};
use super::script;
use crate::catalog::Names;
use crate::model::MAX_FILE_BYTES;
use crate::scan::Script;
use crate::support::own_files::folder_in;

pub struct Call {
    pub host: &'static Host,
    pub event: &'static Event,
    /// Where the session began, which decides on the policy and on the skills that are loaded.
    pub(super) project: PathBuf,
    /// Where the tool works.
    pub(super) folder: PathBuf,
    pub(super) intent: Option<Intent>,
}

pub(super) enum Intent {
    Activate(String),
    Run(Script),
}

impl Call {
    pub fn read(host: &'static Host, input: impl Read) -> Result<Self, GuardError> {
        let mut bytes = Vec::new();
        let size = input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
        if size.map_err(GuardError::Input)? as u64 > MAX_FILE_BYTES {
            return Err(GuardError::Input(io::ErrorKind::FileTooLarge.into()));
        }
        // Windows PowerShell puts one before whatever it pipes.
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let input: Value = serde_json::from_slice(bytes).map_err(GuardError::NotJson)?;
        let event = event_of(host, &input)?;
        let (tool, arguments) = match &event.call {
            Some(tool) => (Some(tool), input.clone()),
            None => {
                let name = input["tool_name"].as_str().or(input["toolName"].as_str());
                let name = name.ok_or_else(|| GuardError::Missing("tool_name".into()))?;
                (host.tools.get(name), arguments_of(&input))
            }
        };
        let path = PathBuf::from(input["cwd"].as_str().unwrap_or("."));
        let current = std::path::absolute(&path);
        let current = current.map_err(|source| GuardError::Folder { path, source })?;
        let inner = tool.and_then(|tool| texts(&arguments, &tool.folder).pop());
        let project = host.project_variable.as_deref().and_then(folder_in);
        Ok(Self {
            host,
            event,
            folder: current.join(inner.unwrap_or(".")),
            project: project.unwrap_or(current),
            intent: match tool {
                Some(tool) => intent_of(tool, &arguments)?,
                None => script::fetching(addresses(&arguments)).map(Intent::Run),
            },
        })
    }
}

fn event_of(host: &'static Host, input: &Value) -> Result<&'static Event, GuardError> {
    let name = input["hook_event_name"].as_str();
    let is_named = |event: &&Event| name.is_none_or(|name| event.name.eq_ignore_ascii_case(name));
    let event = host.events.iter().find(is_named);
    event.ok_or_else(|| GuardError::UnknownEvent {
        host: host.name(),
        event: name.unwrap_or_default().to_owned(),
    })
}

/// Copilot may give them as JSON inside a string.
fn arguments_of(input: &Value) -> Value {
    let given = input.get("tool_input").unwrap_or(&input["toolArgs"]);
    let inner = given.as_str().map(serde_json::from_str);
    let inner = inner.and_then(Result::ok).filter(Value::is_object);
    inner.unwrap_or_else(|| given.clone())
}

fn intent_of(tool: &Tool, arguments: &Value) -> Result<Option<Intent>, GuardError> {
    // A tool with one argument may get it bare.
    let bare = arguments.as_str().filter(|_| tool.does == Effect::Patch);
    let subjects = bare.map_or_else(|| texts(arguments, &tool.subject), |text| vec![text]);
    if subjects.is_empty() && !tool.optional {
        let name = tool.subject.iter().next().unwrap_or_default();
        return Err(GuardError::Missing(name.to_owned()));
    }
    if tool.does == Effect::Activate {
        return Ok(subjects
            .first()
            .map(|name| Intent::Activate((*name).into())));
    }
    let content = texts(arguments, &tool.content).join("\n");
    Ok(script::of(tool.does, &subjects, &content).map(Intent::Run))
}

/// The text, or the list of texts, under each of `names`.
fn texts<'a>(arguments: &'a Value, names: &Names) -> Vec<&'a str> {
    let values = names.iter().flat_map(|name| match &arguments[name] {
        Value::Array(items) => &items[..],
        other => std::slice::from_ref(other),
    });
    values.filter_map(Value::as_str).collect()
}

/// The arguments that are URLs, which is all that is known of an uncatalogued tool.
fn addresses(arguments: &Value) -> Vec<&str> {
    let is_url = |text: &str| {
        let scheme = text.split_once("://").map(|(scheme, _)| scheme);
        scheme.is_some_and(|it| it.eq_ignore_ascii_case("https") || it.eq_ignore_ascii_case("http"))
            && !text.contains(char::is_whitespace)
    };
    match arguments {
        Value::String(text) if is_url(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(addresses).collect(),
        Value::Object(fields) => fields.values().flat_map(addresses).collect(),
        _ => Vec::new(),
    }
}
