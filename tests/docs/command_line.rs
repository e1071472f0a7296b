//! The command-line reference, from clap's definitions.

use std::collections::BTreeMap;

use clap::builder::StyledStr;
use clap::{Arg, Command};

use super::markdown::{cell, code_list, prose};

const INTRODUCTION: &str = "\
# Command line

This page is generated from the same definitions as `skillvet help COMMAND` and the manual pages.
";

pub fn page() -> String {
    let mut top = skillvet::command_line_definitions().disable_help_subcommand(true);
    top.build();
    let mut commands = Vec::new();
    collect(&top, &mut commands);

    let mut page = format!("{INTRODUCTION}\n| Command | What it does |\n|---|---|\n");
    for command in &commands {
        let about = cell(&command.get_about().unwrap().to_string());
        page += &format!("| {} | {about} |\n", link(command));
    }
    page += "\n## Every command\n";
    page += &table(arguments(&top).map(row));
    page += &epilogue(&top);

    // A flag that several commands share is described where it first appears.
    let mut owners = BTreeMap::new();
    let globals: Vec<_> = arguments(&top).map(row).collect();
    for command in commands {
        let (mut rows, mut shared) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for argument in arguments(command).filter(|it| !globals.contains(&row(it))) {
            match (argument.get_long(), owners.get(&row(argument))) {
                (Some(long), Some(owner)) => {
                    let names = shared.entry(link(owner)).or_default();
                    names.push(format!("--{long}"));
                }
                _ => {
                    owners.insert(row(argument), command.clone());
                    rows.push(row(argument));
                }
            }
        }
        page += &opening(command);
        page += &table(rows.into_iter());
        for (owner, flags) in shared {
            page += &format!("\nAs in {owner}: {}.\n", code_list(flags, ", "));
        }
        page += &epilogue(command);
    }
    page
}

fn collect<'a>(parent: &'a Command, all: &mut Vec<&'a Command>) {
    for command in parent.get_subcommands().filter(|it| !it.is_hide_set()) {
        all.push(command);
        collect(command, all);
    }
}

fn name(command: &Command) -> &str {
    let whole = command.get_bin_name().unwrap();
    whole.strip_prefix("skillvet ").unwrap()
}

fn link(command: &Command) -> String {
    let name = name(command);
    format!("[`{name}`](#{})", name.replace(' ', "-"))
}

fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    let is_listed =
        |it: &&Arg| !it.is_hide_set() && !matches!(it.get_id().as_str(), "help" | "version");
    command.get_arguments().filter(is_listed)
}

fn opening(command: &Command) -> String {
    let about = command.get_long_about().or(command.get_about()).unwrap();
    let about = prose(&sentences(about));
    let usage = command.clone().render_usage().to_string();
    let usage = usage.trim_start_matches("Usage:").lines().map(str::trim);
    let usage = Vec::from_iter(usage).join("\n");
    let mut text = format!(
        "\n## {}\n\n```text\n{usage}\n```\n\n{about}\n",
        name(command)
    );
    for alias in command.get_all_aliases() {
        text += &format!("\nIt is also called `{alias}`.\n");
    }
    text
}

fn epilogue(command: &Command) -> String {
    let text = command.get_after_long_help().or(command.get_after_help());
    text.map_or_else(String::new, |text| format!("\n```text\n{text}\n```\n"))
}

/// clap leaves the full stop off a summary, and the reference wants one after every paragraph.
fn sentences(help: &StyledStr) -> String {
    let help = help.to_string();
    let stopped = |paragraph: &str| format!("{}.", paragraph.trim_end_matches('.'));
    Vec::from_iter(help.split("\n\n").map(stopped)).join("\n\n")
}

fn table(rows: impl Iterator<Item = String>) -> String {
    match String::from_iter(rows) {
        rows if rows.is_empty() => rows,
        rows => format!("\n| Argument | Meaning |\n|---|---|\n{rows}"),
    }
}

fn row(argument: &Arg) -> String {
    let help = argument.get_long_help().or(argument.get_help());
    let help = help.unwrap_or_else(|| panic!("`{argument}` has no help"));
    let mut meaning = cell(&sentences(help));
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        if values.iter().any(|value| value.get_help().is_some()) {
            for value in &values {
                let help = cell(&value.get_help().unwrap().to_string());
                meaning += &format!("<br>`{}`: {help}.", value.get_name());
            }
        } else if !values.is_empty() {
            let names = values.iter().map(|value| value.get_name());
            meaning += &format!("<br>One of {}.", code_list(names, ", "));
        }
        if let [default] = argument.get_default_values() {
            meaning += &format!("<br>Default: `{}`.", default.display());
        }
    }
    let short = argument.get_short().map(|short| format!("`-{short}`, "));
    let short = short.unwrap_or_default();
    format!("| {short}`{argument}` | {meaning} |\n")
}
