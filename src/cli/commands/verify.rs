//! `skillvet verify`: checks the installed skills against the lock files.

use clap::Args;

use crate::cli::output::{self, Color};
use crate::cli::{Error, Status};
use crate::install::{self, Check, State, Target};
use crate::report::text;

const EXIT_CODES: &str = "\
Exit codes:
  0  Every locked skill is as it was installed
  1  One is changed or missing
  2  There is no skillvet.lock or skills-lock.json, or it cannot be read";

#[derive(Debug, Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// Check your own folders, and not this project's
    #[arg(short, long)]
    global: bool,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let checks = install::verify(&Target::find(arguments.global)?)?;
    output::to_stdout(color, |out, palette| {
        text::install::write_checks(out, &checks, palette)
    })?;
    let differs = |check: &Check| matches!(check.state, State::Missing | State::Changed(_));
    Ok(match checks.iter().any(differs) {
        true => Status::Failed,
        false => Status::Success,
    })
}
