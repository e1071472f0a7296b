//! `skillvet install`: scans skills, and writes exactly what it scanned.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;

use crate::cli::flags::judging::{Baseline, Judging};
use crate::cli::flags::sources::Sources;
use crate::cli::output::{self, Color};
use crate::cli::{Error, Status, failure};
use crate::install::{InstallError, Installer, Options, Outcome, Request, Target, User};
use crate::model::{Report, Verdict};
use crate::policy::every_rule;
use crate::report::escape::visible;
use crate::report::{Palette, RuleIndex, text};

const EXIT_CODES: &str = "\
Exit codes:
  0  Every skill is installed
  1  A skill was blocked, or its review was not accepted
  2  A skill could not be fetched or written";

#[derive(Debug, Args)]
#[command(after_help = EXIT_CODES)]
#[command(mut_arg("exclude", |it| it.hide(true)), mut_arg("llm_dry_run", |it| it.hide(true)))]
pub struct Arguments {
    /// Any source that `scan` takes, or OWNER/REPO on GitHub [default: the skills in skillvet.lock]
    ///
    /// The short form is `OWNER/REPO[/FOLDER][#REVISION][@SKILL]`. It is read as a path if OWNER
    /// exists in the current folder, unless it starts with `github:`.
    source: Option<PathBuf>,

    /// An agent to install for, such as claude-code, codex or cursor (repeatable) [default: claude-code and universal]
    ///
    /// The names and folders are those of `npx skills` 1.5.18. `universal` is .agents/skills, which
    /// Codex, Cursor, Gemini CLI and Copilot read.
    #[arg(
        short,
        long,
        value_name = "NAME",
        value_delimiter = ',',
        requires = "source"
    )]
    agent: Vec<String>,

    /// A skill of the source or the lock file, or '*' for all (repeatable)
    #[arg(short, long, value_name = "NAME", value_delimiter = ',')]
    skill: Vec<String>,

    /// Install for yourself, and not for this project
    #[arg(short, long)]
    global: bool,

    /// Take what each source holds now, and show what that newly allows
    ///
    /// A tag or commit in a source stays put. With SOURCE, this lets it replace a skill of the same
    /// name from another source.
    #[arg(long)]
    update: bool,

    /// Install a skill whose verdict is review, without asking
    #[arg(long)]
    accept_review: bool,

    /// Move an edited skill aside, and install in its place
    ///
    /// It goes to a `.skillvet-kept-*` folder beside the skills folder. An added `__pycache__` or
    /// `.DS_Store` is no edit.
    #[arg(long)]
    force: bool,

    /// Let the lock file name local and private sources
    #[arg(long, conflicts_with = "source")]
    trust_sources: bool,

    /// Show notes, suppressed findings and every capability
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    judging: Judging,

    #[command(flatten)]
    sources: Sources,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let request = arguments
        .source
        .as_deref()
        .map(Request::parse)
        .transpose()?;
    let target = Target::find(arguments.global)?;
    // The policy is that of the project which gets the skill, never of the one which gives it.
    let project = target.project.as_slice();
    let scanner = (arguments.judging).scanner(project, None, Baseline::Obey(None))?;
    if !arguments.judging.exclude.is_empty() || scanner.llm().is_some_and(|it| it.is_dry_run()) {
        return Err(Error::PartlyJudged);
    }
    let options = Options {
        fetching: arguments.sources.fetching(),
        updates: arguments.update,
        is_forced: arguments.force,
        trusts_sources: arguments.trust_sources,
    };
    let mut console = Console {
        arguments,
        color,
        rules: RuleIndex::new(every_rule(scanner.rules())),
        footing: BTreeSet::new(),
        status: Status::Success,
    };
    let installer = Installer::new(&scanner, &target, options, &mut console)?;
    match request {
        Some(Request { source, skill }) => {
            let skills: Vec<_> = arguments.skill.iter().cloned().chain(skill).collect();
            installer.add(&source, &skills, &arguments.agent)?;
        }
        None => installer.follow_lock(&arguments.skill)?,
    }
    Ok(console.status)
}

struct Console<'a> {
    arguments: &'a Arguments,
    color: Color,
    rules: RuleIndex<'a>,
    /// The lines of it that were shown already.
    footing: BTreeSet<String>,
    status: Status,
}

impl Console<'_> {
    fn print(&mut self, render: impl FnOnce(&mut Self, &mut dyn Write, Palette) -> io::Result<()>) {
        if let Err(error) = output::to_stdout(self.color, |out, it| render(self, out, it)) {
            failure::report(&error, self.color);
            self.status = Status::CouldNotRun;
        }
    }

    fn say(&mut self, line: &str) {
        self.print(|_, out, _| writeln!(out, "{}", visible(line)));
    }
}

/// Whoever answers must have seen the report.
fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

impl User for Console<'_> {
    fn see(&mut self, report: &Report) {
        self.print(|console, out, palette| {
            let verbose = console.arguments.verbose;
            let options = text::Options { verbose, palette };
            text::install::write_skills(out, report, &console.rules, options)?;
            let mut lines = text::install::footing(report, options)?;
            lines.retain(|line| console.footing.insert(line.clone()));
            lines.iter().try_for_each(|line| writeln!(out, "{line}"))
        });
    }

    fn hear(&mut self, remark: &str) {
        self.say(&format!("notice: {remark}"));
    }

    fn accepts(&mut self, name: &str) -> bool {
        if self.arguments.accept_review || !can_ask() {
            return self.arguments.accept_review;
        }
        self.print(|_, out, _| write!(out, "{name} needs review. Install it? [y/N] "));
        let answer = io::stdin().lines().next().and_then(Result::ok);
        answer.is_some_and(|answer| matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
    }

    fn learn(&mut self, name: &str, outcome: Result<Outcome, InstallError>) {
        match outcome {
            Ok(outcome) => {
                if matches!(outcome, Outcome::Refused { .. }) && self.status == Status::Success {
                    self.status = Status::Failed;
                }
                statement(name, outcome)
                    .iter()
                    .for_each(|line| self.say(line));
            }
            Err(source) => {
                let name = name.to_owned();
                failure::report(&Error::NotInstalled { name, source }, self.color);
                self.status = Status::CouldNotRun;
            }
        }
    }
}

fn statement(name: &str, outcome: Outcome) -> Vec<String> {
    match outcome {
        Outcome::Installed {
            written,
            is_update,
            pin,
            kept,
        } => {
            let pin = pin.map(|pin| format!(" ({pin})")).unwrap_or_default();
            let line = match written.join(" and ") {
                none if none.is_empty() => format!("{name}{pin} is installed already"),
                places if is_update => format!("updated {name}{pin} in {places}"),
                places => format!("installed {name}{pin} in {places}"),
            };
            [line]
                .into_iter()
                .chain(kept.iter().map(|it| super::uninstall::kept(it)))
                .collect()
        }
        Outcome::Refused {
            verdict,
            present,
            has_earlier,
        } => {
            let reason = match verdict {
                Verdict::Block => "it is blocked",
                _ if can_ask() => "its review was not accepted",
                _ => "it needs review; to install it as it is, pass --accept-review",
            };
            let rest = match present.join(" and ") {
                _ if has_earlier => Some("the earlier version stays".to_owned()),
                none if none.is_empty() => None,
                places => Some(format!(
                    "it lies in {places} all the same; `skillvet uninstall {name}` removes a locked skill"
                )),
            };
            [format!("refused {name}: {reason}")]
                .into_iter()
                .chain(rest)
                .collect()
        }
    }
}
