//! The command line: one file per command.

mod completions;
mod error;
mod explain;
mod output;
mod progress;
mod rules;
mod scan;
mod status;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use self::error::Error;
use self::output::Color;
use self::status::Status;
use crate::scan::{Scanner, ScannerBuilder};

/// A security scanner for agent skills. Nothing that it scans is ever run.
#[derive(Debug, Parser)]
#[command(name = "skillvet", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,

    /// When to use colour
    #[arg(long, global = true, value_enum, value_name = "WHEN", default_value_t = Color::Auto)]
    color: Color,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Judge every skill under the given paths
    Scan(scan::Arguments),
    /// List the rules
    Rules(rules::Arguments),
    /// Describe one rule, with examples
    Explain(explain::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
}

/// The flag of every command that loads rules.
#[derive(Debug, Args)]
struct RuleFolders {
    /// Add the rules in a folder to the built-in ones (repeatable)
    #[arg(long = "rules", value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folders: Vec<PathBuf>,
}

impl RuleFolders {
    fn scanner(&self) -> ScannerBuilder {
        let folders = self.folders.iter();
        folders.fold(Scanner::builder(), ScannerBuilder::rules)
    }
}

/// Runs the `skillvet` command with the process's arguments.
pub fn run_command_line() -> ExitCode {
    let CommandLine { command, color } = match CommandLine::try_parse() {
        Ok(command_line) => command_line,
        Err(usage) => return error::report_usage(&usage).into(),
    };
    let outcome = match command {
        Command::Scan(arguments) => scan::run(&arguments, color),
        Command::Rules(arguments) => rules::run(&arguments, color),
        Command::Explain(arguments) => explain::run(&arguments, color),
        Command::Completions(arguments) => completions::run(&arguments),
    };
    let status = outcome.unwrap_or_else(|error| {
        error::report(&error, color);
        Status::CouldNotRun
    });
    status.into()
}
