//! `skillvet observe`: runs a skill in a sandbox, and judges what it was seen to do.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use crate::cli::flags::judging::{Baseline, Judging};
use crate::cli::flags::reporting::Reporting;
use crate::cli::flags::sources::Sources;
use crate::cli::status::EXIT_CODES;
use crate::cli::{Color, Error, Status};
use crate::model::OBSERVE_SECONDS;
use crate::observe::{self, Observer};
use crate::source::Source;

#[derive(Debug, Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// A skill or a folder of skills, as any source that `scan` takes
    #[arg(value_name = "PATH")]
    path: PathBuf,

    /// Run this in the copy of the skill, in place of its entry points (repeatable)
    #[arg(long, value_name = "COMMAND", value_parser = NonEmptyStringValueParser::new())]
    run: Vec<String>,

    /// The time allowed for each entry point
    #[arg(long, value_name = "SECONDS", default_value_t = OBSERVE_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    judging: Judging,

    #[command(flatten)]
    sources: Sources,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    arguments.reporting.conclude(judge(arguments, color))
}

fn judge(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let observer = Observer::new(arguments.run.clone(), arguments.timeout)?;
    let source = Source::parse(&arguments.path)?;
    let scanned = std::slice::from_ref(&arguments.path);
    let builder = arguments
        .judging
        .builder(scanned, None, None, Baseline::Obey(None))?;
    let scanner = builder.fetching(arguments.sources.fetching()).build()?;
    arguments.reporting.deliver(&scanner, color, |bar| {
        scanner.scan_observed::<Error>(&source, bar, |subject| Ok(observer.observe(subject)?))
    })
}

/// The process that `observe` starts inside its sandbox.
pub fn supervise() -> Result<Status, Error> {
    observe::supervise()?;
    Ok(Status::Success)
}
