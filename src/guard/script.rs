//! Spells what a tool does as a shell script, so that one analysis serves every tool.

use super::hosts::{Effect, HOOKS};
use crate::catalog::clients::urls;
use crate::catalog::paths;
use crate::model::Class;
use crate::scan::{Script, Shell};
use crate::support::text::shell_quoted as quoted;

/// `None` if there is nothing to judge.
pub fn of(effect: Effect, subjects: &[&str], content: &str) -> Option<Script> {
    let command = |shell| {
        let text = subjects.join("\n");
        (!text.is_empty()).then_some(Script { text, shell })
    };
    let each = subjects.iter().copied();
    match effect {
        Effect::PowerShell => command(Shell::Power),
        Effect::Shell if cfg!(windows) => command(Shell::Power),
        Effect::Bash | Effect::Shell => command(Shell::Bash),
        Effect::Read => stand_in(each.map(|path| format!("cat {}", operand(path)))),
        Effect::Write => stand_in(each.map(|path| writing(path, content))),
        Effect::Patch => stand_in(each.flat_map(patching)),
        Effect::Fetch => fetching(each.flat_map(addresses).collect()),
        Effect::Activate => None,
    }
}

pub fn fetching(addresses: Vec<&str>) -> Option<Script> {
    let each = addresses.into_iter();
    stand_in(each.map(|url| format!("curl {}", quoted(url))))
}

/// One word is an address as it stands, with or without a scheme.
fn addresses(text: &str) -> Vec<&str> {
    match text.trim() {
        words if words.contains(char::is_whitespace) => urls(words).map(|(_, url)| url).collect(),
        word => vec![word],
    }
}

fn stand_in(lines: impl Iterator<Item = String>) -> Option<Script> {
    let text = Vec::from_iter(lines).join("\n");
    let shell = Shell::StandIn;
    (!text.is_empty()).then_some(Script { text, shell })
}

/// A path that cannot pass for an option.
fn operand(path: &str) -> String {
    let lead = if path.starts_with('-') { "./" } else { "" };
    quoted(&format!("{lead}{path}"))
}

/// The content counts where the place makes it take effect. Other code is judged when it is run.
fn writing(path: &str, content: &str) -> String {
    let is_plain = matches!(paths::class(path), Class::File | Class::UserFiles);
    let content = quoted(if is_plain { "" } else { content });
    // The file may hold more than an edit shows.
    format!("echo {content}\"$rest\" > {}", operand(path))
}

fn patching(patch: &str) -> Vec<String> {
    let path_after = |line: &str, leads: &[String]| {
        let path = leads.iter().find_map(|it| line.trim().strip_prefix(it));
        path.map(|path| path.trim().to_owned())
    };
    let (mut lines, mut written) = (Vec::new(), Vec::<(String, String)>::new());
    for line in patch.lines() {
        if let Some(path) = path_after(line, &HOOKS.patch.writes) {
            written.push((path, String::new()));
        } else if let Some(path) = path_after(line, &HOOKS.patch.deletes) {
            lines.push(format!("rm {}", operand(&path)));
        } else if let Some((added, (_, content))) = line.strip_prefix('+').zip(written.last_mut()) {
            content.extend([added, "\n"]);
        }
    }
    lines.extend(written.iter().map(|(path, content)| writing(path, content)));
    lines
}
