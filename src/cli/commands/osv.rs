//! `skillvet osv`: downloads the advisory database, or describes it.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};

use crate::advisory::{Choice, update};
use crate::cli::flags::advisories::open;
use crate::cli::output::{self, Color};
use crate::cli::{Error, Status};
use crate::report::escape::visible;
use crate::report::words::advisories::statement;

#[derive(Debug, Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,

    /// The folder that holds osv-scanner/<ecosystem>/all.zip [default: osv-scanner's]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    osv_db: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Download the PyPI and npm databases, and index them
    ///
    /// Each old file is kept until the new one is whole and indexed.
    Update {
        /// Download URL/<ecosystem>/all.zip
        #[arg(long, value_name = "URL", default_value = update::SOURCE)]
        mirror: String,
    },
    /// Say which database scans would use, and how old it is
    Status,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let choice = arguments
        .osv_db
        .clone()
        .map_or(Choice::Default, Choice::Folder);
    if let Action::Update { mirror } = &arguments.action {
        update::download(&choice, mirror, |ecosystem| {
            output::to_stderr(color, |_| format!("Downloading the {ecosystem} database"));
        })?;
    }
    let usage = open(&choice)?.usage();
    output::to_stdout(color, |out, _| {
        writeln!(out, "{}", statement(&usage))?;
        for database in &usage.databases {
            writeln!(out, "{}: {} records", database.ecosystem, database.records)?;
        }
        let folder = choice.folder().unwrap_or_default();
        writeln!(out, "folder: {}", visible(&folder.to_string_lossy()))
    })?;
    Ok(Status::Success)
}
