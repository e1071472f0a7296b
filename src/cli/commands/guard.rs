//! `skillvet guard`: the hook that a host calls before a tool runs, and setting it up.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueHint};

use crate::cli::flags::advisories::Database;
use crate::cli::output::{self, Color};
use crate::cli::{Error, Status, failure};
use crate::guard::hosts::Host;
use crate::guard::settings::Settings;
use crate::guard::{self, Call, Decision};
use crate::policy::{self, Request};
use crate::report::escape::visible;

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    setup: Option<Setup>,

    /// The host that calls: claude-code, codex, gemini-cli or copilot
    #[arg(long, value_name = "AGENT", default_value = "claude-code", value_parser = Host::named)]
    agent: &'static Host,

    /// Obey this policy file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    config: Option<PathBuf>,

    /// Deny the call if there is no verdict after this long
    ///
    /// Keep it below the host's own limit, after which the call goes on.
    #[arg(long, value_name = "SECONDS", default_value_t = 25)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,

    #[command(flatten)]
    database: Database,
}

#[derive(Debug, Subcommand)]
enum Setup {
    /// Add the hook to a host's settings
    ///
    /// It keeps the rest of the file, comments included, and refuses one that the host could not
    /// read. CLAUDE_CONFIG_DIR, CODEX_HOME, GEMINI_CLI_HOME and COPILOT_HOME are obeyed.
    Add {
        #[command(flatten)]
        place: Place,

        /// Have the hook obey this policy file
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        #[arg(conflicts_with = "project")]
        config: Option<PathBuf>,
    },
    /// Take the hook out of a host's settings
    Remove(Place),
}

#[derive(Debug, Args)]
struct Place {
    /// claude-code, codex, gemini-cli or copilot
    #[arg(value_name = "AGENT", value_parser = Host::named)]
    agent: &'static Host,

    /// Use the settings of the project in this folder, not your own
    ///
    /// That hook needs skillvet on the PATH.
    #[arg(long)]
    project: bool,
}

pub fn run(arguments: Arguments, color: Color) -> Result<Status, Error> {
    let lines = match &arguments.setup {
        Some(Setup::Add { place, config }) => add(place, config.as_deref())?,
        Some(Setup::Remove(place)) => remove(place)?,
        None if io::stdin().is_terminal() => return Err(Error::GuardOnTerminal),
        None => return answer(arguments),
    };
    for line in lines {
        output::to_stderr(color, |_| visible(&line).into_owned());
    }
    Ok(Status::Success)
}

fn answer(arguments: Arguments) -> Result<Status, Error> {
    let host = arguments.agent;
    let outcome = guard::supervised(arguments.timeout, move || {
        let call = Call::read(host, io::stdin())?;
        let database = arguments.database.choice();
        let decision = guard::decide(&call, arguments.config.as_deref(), &database)?;
        Ok(decision.map(|decision| call.event.answer(&decision)))
    });
    let (answer, status) = match outcome {
        Ok(answer) => (answer, Status::Success),
        // Code 2 denies under every host and event. Some take the reason from standard error.
        Err(error) => {
            let reason = guard::of_failure(&failure::describe(&error), &host.id);
            output::to_stderr(Color::Never, |_| reason.clone());
            let denial = Decision::Deny(reason);
            let answer = host.events.first().map(|event| event.answer(&denial));
            (answer, Status::CouldNotRun)
        }
    };
    if let Some(answer) = answer {
        output::to_stdout(Color::Never, |out, _| writeln!(out, "{answer}"))?;
    }
    Ok(status)
}

fn add(place: &Place, config: Option<&Path>) -> Result<Vec<String>, Error> {
    // A hook whose policy cannot be read would deny every call.
    policy::locate(&Request {
        config,
        ..Request::default()
    })?;
    let config = config.map(std::path::absolute).transpose();
    let config = config.map_err(Error::OwnProgram)?;
    let program = std::env::current_exe().map_err(Error::OwnProgram)?;
    // A package manager's link outlasts the version that it leads to.
    let on_path = which::which("skillvet").ok();
    let is_same = |link: &PathBuf| link.canonicalize().ok() == program.canonicalize().ok();
    let link = on_path.clone().filter(|it| it.is_absolute() && is_same(it));

    let settings = Settings::open(place.agent, place.project)?;
    let file = settings.path.display();
    let is_new = settings.add(link.as_ref().unwrap_or(&program), config.as_deref())?;
    let mut lines = vec![match is_new {
        true => format!("added the guard to {file}"),
        false => format!("the guard is in {file} already"),
    }];
    lines.push(match settings.switched_off_by() {
        Some(key) => format!("warning: no hook runs until you take `{key}` out of that file"),
        None => place.agent.advice.clone(),
    });
    if on_path.is_none() && (place.project || cfg!(windows)) {
        lines.push("warning: the hook needs skillvet on the PATH, where it is not".into());
    }
    lines.push("`skillvet scan --installed --approve` records your skills, so that a changed one is denied.".into());
    Ok(lines)
}

fn remove(place: &Place) -> Result<Vec<String>, Error> {
    let settings = Settings::open(place.agent, place.project)?;
    let file = settings.path.display();
    Ok(vec![match (settings.remove()?, place.project) {
        (true, _) => format!("removed the guard from {file}"),
        (false, true) => format!("the guard is not in {file}"),
        (false, false) => format!("the guard is not in {file}; for a project's, add --project"),
    }])
}
