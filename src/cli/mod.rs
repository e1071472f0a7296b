//! The command line: its commands, the flags that they share, and where their output goes.

mod commands;
mod error;
mod failure;
mod flags;
mod output;
mod progress;
mod status;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::commands::{
    audit, baseline, completions, decide, diff, explain, guard, init, inspect, install, mcp, merge,
    observe, osv, permissions, report, rules, scan, schema, serve, trust, uninstall, verify,
};
use self::error::Error;
use self::output::Color;
use self::status::Status;

/// A security scanner for agent skills. Only `observe` runs a skill, and only in a sandbox.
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
    /// Judge what one version of a skill changes from another
    Diff(diff::Arguments),
    /// Scan a skill and install exactly what was scanned, or restore those in skillvet.lock
    Install(install::Arguments),
    /// Remove skills that `install` wrote
    #[command(alias = "remove")]
    Uninstall(uninstall::Arguments),
    /// Check that the installed skills are those in the lock file
    Verify(verify::Arguments),
    /// Run a skill in a sandbox, and judge what it does (Linux)
    Observe(observe::Arguments),
    #[command(hide = true)]
    ObserveSupervisor,
    /// Propose the smallest grant that covers what a skill does
    Permissions(permissions::Arguments),
    /// Judge a whole marketplace, and keep the results in a database
    Audit(audit::Arguments),
    /// Report on an audit: the triage queue, changes, campaigns and statistics
    Report(report::Arguments),
    /// Record a decision on audited skills
    Decide(decide::Arguments),
    /// Join the shards of an audit
    Merge(merge::Arguments),
    /// Judge uploads against an audit, record decisions and show the dashboard, over HTTP
    Serve(serve::Arguments),
    #[command(hide = true)]
    AuditWorker,
    /// Write a starting skillvet.toml
    Init(init::Arguments),
    /// Let scans of a project obey its skillvet.toml
    Trust(trust::Arguments),
    /// Record today's findings, so that only later ones count
    Baseline(baseline::Arguments),
    /// Judge a tool call before an agent makes it, as its hook; or add or remove that hook
    Guard(guard::Arguments),
    /// Serve scans to an agent, read-only, over MCP on standard input and output
    Mcp(mcp::Arguments),
    /// Download or inspect the database of known-bad dependencies
    Osv(osv::Arguments),
    /// Print the JSON Schema of skillvet.toml
    Schema,
    /// Show the behaviours that rules see, and why a rule does not fire
    Inspect(inspect::Arguments),
    /// List the rules, or run their examples
    Rules(rules::Arguments),
    /// Describe one rule, with examples
    Explain(explain::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
}

/// Runs the `skillvet` command with the process's arguments.
pub fn run_command_line() -> ExitCode {
    let CommandLine { command, color } = match CommandLine::try_parse() {
        Ok(command_line) => command_line,
        Err(usage) => return failure::report_usage(&usage).into(),
    };
    #[cfg(unix)]
    output::survive_file_size_limit();
    let outcome = match command {
        Command::Scan(arguments) => scan::run(&arguments, color),
        Command::Diff(arguments) => diff::run(&arguments, color),
        Command::Install(arguments) => install::run(&arguments, color),
        Command::Uninstall(arguments) => uninstall::run(&arguments, color),
        Command::Verify(arguments) => verify::run(&arguments, color),
        Command::Observe(arguments) => observe::run(&arguments, color),
        Command::ObserveSupervisor => observe::supervise(),
        Command::Permissions(arguments) => permissions::run(&arguments, color),
        Command::Audit(arguments) => audit::run(&arguments, color),
        Command::Report(arguments) => report::run(arguments, color),
        Command::Decide(arguments) => decide::run(&arguments, color),
        Command::Merge(arguments) => merge::run(&arguments, color),
        Command::Serve(arguments) => serve::run(arguments),
        Command::AuditWorker => audit::serve(),
        Command::Init(arguments) => init::run(&arguments, color),
        Command::Trust(arguments) => trust::run(&arguments, color),
        Command::Baseline(arguments) => baseline::run(&arguments, color),
        Command::Guard(arguments) => guard::run(arguments, color),
        Command::Mcp(arguments) => mcp::run(&arguments),
        Command::Osv(arguments) => osv::run(&arguments, color),
        Command::Schema => schema::run(color),
        Command::Inspect(arguments) => inspect::run(&arguments, color),
        Command::Rules(arguments) => rules::run(&arguments, color),
        Command::Explain(arguments) => explain::run(&arguments, color),
        Command::Completions(arguments) => completions::run(&arguments),
    };
    let status = outcome.unwrap_or_else(|error| {
        failure::report(&error, color);
        Status::CouldNotRun
    });
    status.into()
}
