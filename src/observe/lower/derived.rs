//! Gives the commands that a run started, and the files that it wrote, to the one analysis.

use std::collections::HashSet;

use super::log;
use crate::catalog::paths;
use crate::catalog::sandbox::SANDBOX;
use crate::flow::{self, Analysis};
use crate::model::{Action, Behaviour, Class, Observation};
use crate::observe::entries::Entry;
use crate::observe::places::{self, HOME};
use crate::observe::protocol::RunRecord;
use crate::observe::trace::Call;
use crate::package::Package;
use crate::support::text::shell_quoted;

/// Text that is written to these takes effect there, which the analysis of a write follows.
const EFFECTIVE: [Class; 6] = [
    Class::Autostart,
    Class::AgentMemory,
    Class::AgentSettings,
    Class::OtherSkill,
    Class::AuthorizedKeys,
    Class::Registry,
];
/// The trace and the stand-in show what a command really did of these.
const SEEN_DIRECTLY: [Action; 6] = [
    Action::Send,
    Action::Fetch,
    Action::Read,
    Action::List,
    Action::Reveal,
    Action::Write,
];

#[derive(Default)]
pub struct Derived(Vec<Text>);

struct Text {
    run: usize,
    /// What its language is told by.
    file_name: String,
    /// Its name in findings, after the run's.
    part: String,
    bytes: Vec<u8>,
    is_commands: bool,
}

impl Derived {
    pub fn add_commands(&mut self, run: usize, record: &RunRecord, folder: &str) {
        let mut seen = HashSet::new();
        let mut script = String::new();
        for event in &record.trace.events {
            if let Call::Execute { path, arguments } = &event.call {
                let words = [program(path, folder)].into_iter();
                let words = words.chain(arguments.iter().map(|it| it.replace(folder, ".")));
                let line = Vec::from_iter(words.map(|word| as_typed(&word))).join(" ");
                if seen.insert(line.clone()) {
                    script.extend([&line, "\n"]);
                }
            }
        }
        if !script.is_empty() {
            self.0.push(Text {
                run,
                file_name: "commands.sh".into(),
                part: "/commands".into(),
                bytes: script.into(),
                is_commands: true,
            });
        }
    }

    /// Returns whether the analysis will record the write, too.
    pub fn add_file(&mut self, run: usize, path: &str, bytes: &[u8]) -> bool {
        let text = str::from_utf8(bytes).ok();
        let effective =
            text.filter(|it| paths::class(path).is_any(&EFFECTIVE) && !it.contains('\0'));
        let (file_name, bytes) = match effective {
            Some(text) => {
                let write = format!("echo {} > {}\n", shell_quoted(text), as_typed(path));
                ("write.sh", write.into())
            }
            None => (path.rsplit('/').next().unwrap_or(path), bytes.to_vec()),
        };
        self.0.push(Text {
            run,
            file_name: file_name.to_owned(),
            part: format!("/wrote/{}", path.trim_start_matches('/')),
            bytes,
            is_commands: false,
        });
        effective.is_some()
    }

    /// Adds them to the package, and returns their behaviours, each with its run.
    pub fn analyse(
        self,
        package: &mut Package,
        analysis: &mut Analysis,
        entries: &[Entry],
    ) -> Vec<(usize, Behaviour)> {
        let first = package.files.len();
        let mut origins = Vec::new();
        for (index, text) in self.0.iter().enumerate() {
            let name = format!("$observed/{index}/{}", text.file_name);
            let read = Package::in_memory("", [(&*name, &text.bytes[..])]);
            let reasons = read.gaps.iter().map(|gap| cut(text, &gap.reason));
            analysis
                .gaps
                .extend(reasons.map(|it| (entries[text.run].span.file(), it)));
            origins.extend(read.files.iter().map(|_| text));
            package.files.extend(read.files);
        }
        if origins.is_empty() {
            return Vec::new();
        }
        // The whole package is analysed again for its purpose and its files. Only what is new is kept.
        let again = flow::analyse(package);
        let origin = |id: usize| Some(*origins.get(id.checked_sub(first)?)?);
        for (id, reason) in again.gaps {
            let gap = |text: &Text| (entries[text.run].span.file(), cut(text, &reason));
            analysis.gaps.extend(origin(id).map(gap));
        }
        for (id, text) in (first..).zip(&origins) {
            let member = package.files[id].member.as_ref().map(|it| format!("!{it}"));
            let part = text.part.clone() + &member.unwrap_or_default();
            log::place(package, id, entries, text.run, &part);
        }
        let keep = |behaviour: Behaviour| {
            let text = origin(behaviour.span.file())?;
            let (action, class) = (behaviour.action, behaviour.target.class);
            // The only keys in the sandbox are decoys.
            let is_decoy = action == Action::Contain && class == Class::Secret;
            let is_repeat = text.is_commands && SEEN_DIRECTLY.contains(&action);
            (!is_decoy && !is_repeat).then_some((text.run, behaviour))
        };
        again.behaviours.into_iter().filter_map(keep).collect()
    }
}

fn cut(text: &Text, reason: &str) -> String {
    format!(
        "{}run {}{}: {reason}",
        Observation::CUT,
        text.run + 1,
        text.part
    )
}

/// A search of `PATH` tries each folder, so what is found there goes by its name.
fn program(path: &str, folder: &str) -> String {
    let is_on_path = SANDBOX.is_system(path) || path.starts_with(&format!("{HOME}/.local/bin/"));
    match places::inside(path, folder) {
        Some(bundled) => format!("./{bundled}"),
        None if is_on_path => path.rsplit('/').next().unwrap_or(path).to_owned(),
        None => path.to_owned(),
    }
}

fn as_typed(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-~:@+,=".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => shell_quoted(word),
    }
}
