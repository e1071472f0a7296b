//! `skillvet scan --installed`: judges what the hosts on this machine load.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use crate::cli::Error;
use crate::installed::Inventory;

#[derive(Debug, Args)]
pub struct Installed {
    /// Judge the skills, hooks, servers and instructions that agents load here, with any PATH as if it were installed
    #[arg(id = "installed", long, conflicts_with = "base")]
    pub is_wanted: bool,

    /// Record them as approved, or only those named, so that later runs show what changed
    ///
    /// Alone, it records every package that is not blocked, and forgets those that are gone. With
    /// names or paths, divided by commas, it records those even if they are blocked.
    #[arg(
        long,
        value_name = "NAME",
        requires = "installed",
        conflicts_with_all = ["exclude", "llm_dry_run"]
    )]
    #[arg(num_args = 0.., require_equals = true, value_delimiter = ',')]
    pub approve: Option<Vec<String>>,

    /// Look under this folder in place of your own home
    ///
    /// The hosts' variables and managed folders are then ignored. Absolute paths in settings still
    /// mean this machine's files.
    #[arg(long, value_name = "DIR", requires = "installed", value_hint = ValueHint::DirPath)]
    home: Option<PathBuf>,

    /// Look for managed folders such as etc/claude-code under this one, in place of /
    #[arg(long, value_name = "DIR", requires = "installed", value_hint = ValueHint::DirPath)]
    system: Option<PathBuf>,
}

impl Installed {
    /// `None` without `--installed`.
    pub fn survey(&self) -> Result<Option<Inventory>, Error> {
        let inventory = self
            .is_wanted
            .then(|| Inventory::survey(self.home.as_deref(), self.system.as_deref()));
        Ok(inventory.transpose()?)
    }
}
