//! `skillvet uninstall`: removes skills that `install` wrote.

use clap::Args;

use crate::cli::output::{self, Color};
use crate::cli::{Error, Status};
use crate::install::{self, Target};
use crate::report::escape::visible;

#[derive(Debug, Args)]
pub struct Arguments {
    /// Skills in skillvet.lock, or that were in it when you installed them
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,

    /// Remove them from your own folders, and not from this project
    #[arg(short, long)]
    global: bool,

    /// Move an edited skill aside, where otherwise it stays
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let target = Target::find(arguments.global)?;
    let removal = install::remove(&target, &arguments.names, arguments.force)?;
    let removed = removal.names.iter().map(|name| format!("removed {name}"));
    let mut lines = removed.chain(removal.kept.iter().map(|path| kept(path)));
    output::to_stdout(color, |out, _| {
        lines.try_for_each(|line| writeln!(out, "{}", visible(&line)))
    })?;
    Ok(Status::Success)
}

pub fn kept(path: &str) -> String {
    format!("the edited copy is now {path}; delete it when you are done with it")
}
