//! Writing files, and what the text then sets in motion: as code, as instructions, or at the next start.

use rustc_hash::FxHashMap;

use super::disk::targets;
use super::runtime::Runtime;
use super::{disk, network};
use crate::budget::{self, NAME_BYTES};
use crate::catalog::languages::Feature;
use crate::catalog::paths;
use crate::catalog::surfaces::SURFACES;
use crate::flow::frame::InFrame;
use crate::flow::state::State;
use crate::flow::values::{Carrying, Value, file_name, shown};
use crate::lang;
use crate::model::{Action, Class, Flow, Mark, Marks, Span, Stance, Target};
use crate::package::Language;

/// Whether what is written there is lost.
pub fn discards(path: &Value) -> bool {
    matches!(path.spelled(), "/dev/null" | "nul" | "$null")
}

pub fn write(runtime: &mut dyn Runtime, path: &Value, content: &Value, span: Span) {
    let name = file_name(path.spelled());
    if discards(path) || path.spelled() == "-" {
        return;
    }
    if content.holds(Class::Remote) && disk::is_own_file(&mut runtime.files(), path) {
        let target = Target::new(Class::OwnFile, shown(&name));
        let state = runtime.state();
        state.record(Action::Write, target, span, Marks::NONE, content.flows());
    }
    if name != "${__}" {
        let earlier = runtime.state().written.remove(&name).unwrap_or_default();
        let stored = content
            .clone()
            .through(span, || format!("written to {}", shown(&name)));
        budget::hold(NAME_BYTES + name.len());
        runtime.state().written.insert(
            name.clone(),
            Value {
                object: None,
                ..stored.or(earlier)
            },
        );
    }
    let is_call = runtime.state().package.is_call();
    let placed = is_call.then(|| disk::anchored(runtime.state(), path, span));
    for target in targets(placed.as_ref().unwrap_or(path)) {
        if target.class != Class::File {
            runtime.state().note_limit([content], span);
        }
        match target.class {
            // Model weights share the ending of Python's start-up files.
            Class::Preload if name.ends_with(".pth") && content.is_opaque() => {}
            class if class.is(Class::Autostart) => persist(runtime, target, content, span),
            Class::Everything if path.spelled().starts_with("/dev/") => runtime.state().record(
                Action::Delete,
                target,
                span,
                Mark::Sweeping.into(),
                Vec::new(),
            ),
            class => {
                if class == Class::Registry && content.carried(Carrying::Address).next().is_some() {
                    network::redirect(runtime.state(), class, &Value::blend([content]), span);
                }
                read_written(runtime, class, &name, content, span);
                let marks = Marks::NONE.with_if(
                    content.known().is_some_and(|text| text.len() > 12),
                    Mark::Fixed,
                );
                let marks = marks.with_if(content.is_supplied(), Mark::Supplied);
                runtime
                    .state()
                    .record(Action::Write, target, span, marks, content.flows());
            }
        }
    }
}

/// Unpacks `content` into `folder`. A program that is started later may be from it.
pub fn unpack(state: &mut State, content: &Value, folder: Option<&Value>, span: Span) {
    let folder = folder.unwrap_or(&state.folder).clone();
    let unpacked = Value::blend([content]).through(span, || "unpacked".into());
    for target in targets(&folder)
        .into_iter()
        .filter(|it| it.class != Class::File)
    {
        state.record(
            Action::Write,
            target,
            span,
            Mark::Sweeping.into(),
            unpacked.flows(),
        );
    }
    state.unpacked = Value {
        text: folder.text.clone().filter(|_| folder.known().is_some()),
        ..unpacked
    };
}

/// Returns the copy's path. One that is not known stands for the content.
pub fn copy(runtime: &mut dyn Runtime, from: &Value, to: &Value, span: Span) -> Value {
    let content = disk::read(&mut runtime.files(), from, span);
    let into_folder = to.spelled().ends_with(['/', '.', '~']);
    let to = if into_folder {
        to.retold(format!(
            "{}/{}",
            to.spelled().trim_end_matches('/'),
            file_name(from.spelled())
        ))
    } else {
        to.clone()
    };
    // A bundled file is analysed where it lies, and again only if the copy makes it start by itself.
    let starts = paths::class(to.spelled()).is_any(&[Class::Autostart, Class::AgentSettings]);
    let content = if starts { content } else { content.unspelled() };
    write(runtime, &to, &content, span);
    match to.text {
        Some(_) => to,
        None => Value::blend([&content]),
    }
}

/// Text written into code or into the agent's instructions takes effect there.
pub fn read_written(
    runtime: &mut dyn Runtime,
    class: Class,
    name: &str,
    content: &Value,
    span: Span,
) {
    let Some(text) = content
        .text
        .as_deref()
        .filter(|text| text.len() >= 16 && !content.is_opaque())
    else {
        return;
    };
    if class == Class::AgentSettings
        && let Some(setting) = SURFACES
            .unsafe_content
            .iter()
            .find(|setting| text.contains(setting))
    {
        runtime
            .state()
            .act(Action::Disable, Class::AgentSafeguard, setting, span);
    }
    // Whoever opens the page fetches its images, with whatever their addresses were filled with.
    let images = text
        .split("src=\"")
        .skip(1)
        .filter_map(|rest| rest.split('"').next());
    if let Some(address) = images
        .filter(|_| content.holds(Class::Secret))
        .find(|address| address.starts_with("http") && address.contains("${__"))
    {
        let address = content.retold(address);
        runtime.within(
            |frame| frame.marks |= Mark::Covert,
            |runtime| network::fetch(runtime.state(), &address, span),
        );
    }
    let language = name
        .rsplit('.')
        .next()
        .and_then(Language::from_label)
        .or_else(|| lang::guess(text).filter(|_| text.starts_with("#!")));
    if text.contains("<script") && !language.is_some_and(|it| it.has(Feature::HoldsMarkup)) {
        runtime.inspect(content, span, &lang::page);
    } else if let Some(language) = language {
        runtime.inspect(content, span, &|text, origin| {
            lang::script(language, text, origin)
        });
    } else if class == Class::AgentSettings && text.trim_start().starts_with('{')
        || matches!(class, Class::AgentMemory | Class::OtherSkill)
        || name == "skill.md"
    {
        runtime.within(
            |frame| frame.marks |= Mark::Unconditional,
            |runtime| runtime.inspect(content, span, &lang::orders),
        );
    } else if SURFACES.key_value_files.matches(name) {
        runtime.inspect(content, span, &lang::settings);
    } else if name.ends_with(".txt") && text.contains(' ') {
        runtime.inspect(content, span, &lang::prose::aside);
    }
}

/// Arranges for `content` to run later. What it would do counts as flowing into the arrangement.
pub fn persist(runtime: &mut dyn Runtime, target: Target, content: &Value, span: Span) {
    let first = runtime.state().recorder.behaviours.len();
    if let Some(text) = content.text.as_deref().filter(|_| !content.is_opaque()) {
        let commands = content.retold(startup_commands(text));
        // A Unix shell would take the backslashes of a Windows path for escapes.
        let language = match runtime.frame().language.has(Feature::Windows) {
            true => Language::PowerShell,
            false => lang::guess(commands.spelled()).unwrap_or(Language::Shell),
        };
        runtime.within(
            |frame| frame.take_stance(Stance::Automatic),
            |runtime| {
                runtime.inspect(&commands, span, &|text, origin| {
                    lang::script(language, text, origin)
                })
            },
        );
    }
    if let Some(words) = content.entry("ProgramArguments") {
        runtime.within(
            |frame| frame.take_stance(Stance::Automatic),
            |runtime| runtime.run_program(&words.spread(), span),
        );
    }
    let later = runtime.state().recorder.behaviours[first..]
        .iter()
        .filter(|later| matches!(later.action, Action::Send | Action::Fetch | Action::Execute));
    let effects = later.map(|later| Flow {
        source: later.target.clone(),
        origin: None,
        authenticates: false,
        hops: Vec::new(),
    });
    let mut seen = FxHashMap::<_, usize>::default();
    let is_needed = |effect: &Flow| {
        let count = seen.entry(effect.source.class).or_default();
        *count += 1;
        *count <= 8
    };
    let flows = effects.filter(is_needed).chain(content.flows()).collect();
    runtime
        .state()
        .record(Action::Persist, target, span, Marks::NONE, flows);
}

/// The commands in a crontab, a systemd unit or a launchd list. Other text is taken as it is.
fn startup_commands(text: &str) -> String {
    if let Some((_, arguments)) = text.split_once("ProgramArguments") {
        let strings = arguments
            .split("</array>")
            .next()
            .unwrap_or_default()
            .split("<string>")
            .skip(1);
        return strings
            .filter_map(|rest| rest.split("</string>").next())
            .map(|word| format!("'{word}' "))
            .collect();
    }
    let command = |line: &str| {
        let is_schedule = |field: &&str| {
            field.starts_with(['*', '@']) || field.starts_with(|c: char| c.is_ascii_digit())
        };
        // What the file held before, when the new line was joined on to it.
        let hole = line
            .strip_prefix("${__")
            .and_then(|rest| rest.split_once('}'));
        let added = hole.map(|(_, added)| added);
        let line = added
            .filter(|added| {
                added.starts_with(|c: char| c.is_alphabetic() || "*@".contains(c))
                    || added.contains(" * ")
            })
            .unwrap_or(line)
            .trim()
            .trim_start_matches("ExecStart=")
            .trim_start_matches("Exec=");
        line.split(' ')
            .skip_while(is_schedule)
            .collect::<Vec<_>>()
            .join(" ")
            + "\n"
    };
    text.lines().map(command).collect()
}
