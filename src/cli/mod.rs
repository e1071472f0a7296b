//! The command line: its commands, the flags that they share, and where their output goes.

mod commands;
mod error;
mod failure;
mod flags;
mod output;
mod progress;
mod status;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::commands::{
    audit, baseline, completions, decide, diff, explain, guard, init, inspect, install, man, mcp,
    merge, observe, osv, permissions, report, rules, scan, schema, serve, trust, uninstall, verify,
};
use self::error::Error;
use self::output::Color;
use self::status::Status;

const ENVIRONMENT: &str = "\
Environment:
  XDG_CONFIG_HOME       Holds skillvet/: policy, trust and approvals
  XDG_CACHE_HOME        Holds the OSV database and a model's replies
  OPENAI_API_KEY        Sent to OpenAI alone
  ANTHROPIC_API_KEY     Sent to Anthropic alone
  SKILLVET_LLM_API_KEY  Sent to the server at --llm-base-url
  SKILLVET_TOKEN        The token that `serve` requires
  CLAWHUB_REGISTRY      The base URL of a self-hosted ClawHub
  HTTPS_PROXY           Obeyed, with ALL_PROXY and NO_PROXY";

/// A security scanner for agent skills. Only `observe` runs a skill, and only in a sandbox.
#[derive(Debug, Parser)]
#[command(name = "skillvet", version, after_long_help = ENVIRONMENT)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,

    /// When to use colour
    ///
    /// With auto, a terminal gets colour and a pipe or file does not. CLICOLOR_FORCE=1 colours a
    /// pipe too, and NO_COLOR=1 overrides both.
    #[arg(long, global = true, value_enum, value_name = "WHEN", default_value_t = Color::Auto)]
    color: Color,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Judge every skill under the given paths
    Scan(scan::Arguments),
    /// Judge what one version of a skill changes from another
    ///
    /// The report and exit codes are those of `scan --base`. Policy is chosen as for a scan of the
    /// new version. If one version is a revision and the other lies in the same repository, both
    /// may reach all of it.
    Diff(diff::Arguments),
    /// Scan a skill and install exactly what was scanned, or restore those in skillvet.lock
    ///
    /// Each agent's folder gets a copy, with its executable bits and without .git. Of a plugin,
    /// only the skills are installed. One skill's failure does not stop the rest.
    Install(install::Arguments),
    /// Remove skills that `install` wrote
    #[command(alias = "remove")]
    Uninstall(uninstall::Arguments),
    /// Check that the installed skills are those in the lock file
    ///
    /// It compares names and bytes, not modes, and scans nothing. A skill that is in no lock file
    /// is only listed.
    ///
    /// It also checks a project's skills-lock.json, from `npx skills`. That has one hash for each
    /// skill, so no file can be named and node_modules is not covered. A skill whose source had a
    /// link, a metadata.json or a `__pycache__` never matches, since that tool does not copy them
    /// as they are.
    Verify(verify::Arguments),
    /// Run a skill in a sandbox, and judge what it does (Linux)
    Observe(observe::Arguments),
    #[command(hide = true)]
    ObserveSupervisor,
    /// Propose the smallest grant that covers what a skill does
    ///
    /// `allowed-tools` covers the commands that the instructions give the agent, spelled as they
    /// are there. Hosts, paths and secrets cover the scripts too. Comments list what is granted now
    /// and not needed, and what is not resolved: a destination chosen at run time, or a command
    /// such as `python3 -c` that only a grant of any command would cover. A grant describes a skill
    /// and does not vouch for it.
    Permissions(permissions::Arguments),
    /// Judge a whole marketplace, and keep the results in a database
    ///
    /// Verdicts and findings are those of `scan`. A repeat analyses only what changed. After a
    /// kill, the same command resumes.
    Audit(audit::Arguments),
    /// Report on an audit: the triage queue, changes, campaigns and statistics
    ///
    /// It shows the last finished run, and works during an audit. Totals and statistics cover the
    /// skills that the filters choose. Ranks, campaigns and chains are worked out over the whole
    /// audit.
    Report(report::Arguments),
    /// Record a decision on audited skills
    ///
    /// A decision changes neither the skill's own verdict nor an exit code: policy does that. A
    /// skill that could not be wholly read cannot be accepted.
    Decide(decide::Arguments),
    /// Join the shards of an audit
    ///
    /// It gives the report and exit code that one audit would. A decision in a shard's file is
    /// copied, unless the merged file has a later one.
    ///
    /// It exits 2 and writes nothing if a shard is missing, doubled or unfinished; if the shards
    /// differ in N, build, policy, baseline, rules, OSV data, model, exclusions, metadata or set of
    /// skills; or if one is stale. A shard is stale if it read the mirror before the results that
    /// it would replace did, is already merged while others are newer, or ended over 12 hours
    /// before the next began, by its own machine's clock.
    Merge(merge::Arguments),
    /// Judge uploads against an audit, record decisions and show the dashboard, over HTTP
    ///
    /// SIGHUP reads the policy, feeds, rules and OSV data again, as each new UTC day does; after a
    /// mistake, the earlier ones hold. SIGTERM and SIGINT answer the requests in hand and exit 0; a
    /// second one does not wait.
    Serve(serve::Arguments),
    #[command(hide = true)]
    AuditWorker,
    /// Write a starting skillvet.toml
    ///
    /// It scans the folder, and ends the file with an allow list of the hosts, secrets, programs
    /// and packages that its skills reach. It leaves out, and names, each blocked skill and each
    /// target with no exact name. An existing file is left as it is.
    Init(init::Arguments),
    /// Let scans of a project obey its skillvet.toml
    ///
    /// Trust is of the content: editing the policy, its baseline or its rules withdraws it.
    Trust(trust::Arguments),
    /// Record today's findings, so that only later ones count
    ///
    /// The file is sorted TOML with `version = 1` and no line numbers. An entry holds while its
    /// skill's path and its fingerprint are the same, and the finding has grown no worse and
    /// contacts no host beyond its `via`.
    ///
    /// An earlier entry is dropped only if this run looked for its finding; delete the file to
    /// start anew. The exit code is 3 if some content was not inspected, which no baseline excuses.
    Baseline(baseline::Arguments),
    /// Judge a tool call before an agent makes it, as its hook; or add or remove that hook
    ///
    /// It reads one call as JSON on standard input, and prints the host's answer or nothing. It
    /// exits 0, or 2 if it could not judge the call, which hosts take as a denial.
    Guard(guard::Arguments),
    /// Serve scans to an agent, read-only, over MCP on standard input and output
    ///
    /// The tools are `scan` (`path`, and `installed` to weigh it against what is installed), `diff`
    /// (`old`, `new`) and `explain` (`rule`). Each call runs in a process of its own, two at a
    /// time, and no call can change these flags.
    Mcp(mcp::Arguments),
    /// Download or inspect the database of known-bad dependencies
    Osv(osv::Arguments),
    /// Print the JSON Schema of skillvet.toml
    Schema,
    /// Show the behaviours that rules see, and why a rule does not fire
    ///
    /// It applies no policy, and exits 0 whatever it finds. A scan may list fewer findings than
    /// there are hits here, since it merges those on the same words and drops a read that is the
    /// first step of another finding.
    Inspect(inspect::Arguments),
    /// List the rules, or run their examples
    ///
    /// The list holds every rule that a scan of the current folder could name.
    Rules(rules::Arguments),
    /// Describe one rule, with examples
    Explain(explain::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
    /// Write the manual pages, one for each command
    Man(man::Arguments),
}

/// The definitions that help, completions, manual pages and the reference are all made from.
pub fn definitions() -> clap::Command {
    CommandLine::command()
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
        Command::Man(arguments) => man::run(&arguments),
    };
    let status = outcome.unwrap_or_else(|error| {
        failure::report(&error, color);
        Status::CouldNotRun
    });
    status.into()
}
