//! `skillvet diff`: judges what one version changes from another.

use std::path::PathBuf;

use clap::Args;

use crate::cli::flags::judging::Baseline;
use crate::cli::flags::scanning::Scanning;
use crate::cli::status::EXIT_CODES;
use crate::cli::{Color, Error, Status};
use crate::scan::preload;
use crate::source::Source;

#[derive(Debug, Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// The earlier version: any source that `scan` takes, or REVISION:PATH in git, with the path from the current folder
    old: PathBuf,

    /// The later version, in either form
    new: PathBuf,

    #[command(flatten)]
    flags: Scanning,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    preload::for_skill();
    arguments.flags.reporting.conclude(judge(arguments, color))
}

fn judge(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let Arguments { old, new, flags } = arguments;
    flags.confinement.enforce(&[old.clone(), new.clone()])?;
    let scanned = std::slice::from_ref(new);
    let builder = flags
        .judging
        .builder(scanned, None, None, Baseline::Obey(None))?;
    let scanner = builder.fetching(flags.sources.fetching()).build()?;
    let (old, new) = (&Source::parse(old)?, &Source::parse(new)?);
    flags
        .reporting
        .deliver(&scanner, color, |bar| scanner.scan_versions(old, new, bar))
}
