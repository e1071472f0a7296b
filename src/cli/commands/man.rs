//! `skillvet man`: writes the manual pages.

use std::fs;
use std::path::PathBuf;

use clap::{Args, ValueHint};

use crate::cli::{Error, Status, definitions};

#[derive(Debug, Args)]
pub struct Arguments {
    /// The folder to write into, such as ~/.local/share/man/man1; it is made if it is missing
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments) -> Result<Status, Error> {
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(definitions(), folder))
        .map_err(|source| Error::OutputFile {
            path: folder.clone(),
            source,
        })?;
    Ok(Status::Success)
}
