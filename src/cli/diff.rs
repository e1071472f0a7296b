//! `skillvet diff`: judges what one version changes from another.

use std::path::PathBuf;

use clap::Args;

use super::judging::{Baseline, Judging};
use super::reporting::{EXIT_CODES, Reporting};
use super::{Color, Error, Status};

#[derive(Debug, Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// The earlier version: a folder, or REVISION:PATH in the current git repository
    old: PathBuf,

    /// The later version, in either form
    new: PathBuf,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    judging: Judging,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let Arguments {
        old,
        new,
        reporting,
        judging,
    } = arguments;
    let scanner = judging.scanner(std::slice::from_ref(new), None, Baseline::Obey(None))?;
    reporting.deliver(&scanner, color, |bar| scanner.scan_versions(old, new, bar))
}
