//! `skillvet mcp`: serves scans to an agent.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};

use crate::advisory::Choice;
use crate::cli::flags::advisories::Database;
use crate::cli::flags::confinement::real_folders;
use crate::cli::flags::rules::RuleFolders;
use crate::cli::{Error, Status};
use crate::mcp::{self, Settings};
use crate::policy::{self, Request};

#[derive(Debug, Args)]
pub struct Arguments {
    /// A folder that the agent may have scanned (repeatable) [default: the current one]
    ///
    /// An argument that leads outside the roots is an error, and so is a git repository that lies
    /// above one or borrows from elsewhere. A link or an entry that leads outside is a gap. A
    /// relative path starts from the current folder, or from the first root if that is outside them
    /// all.
    #[arg(long = "root", value_name = "DIR", value_hint = ValueHint::DirPath)]
    roots: Vec<PathBuf>,

    /// Let the agent have URLs, git remotes and ClawHub skills downloaded and scanned
    ///
    /// Your git credentials are used, and the agent chooses the hosts, private ones included.
    #[arg(long)]
    allow_network: bool,

    /// End a call that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,

    /// Obey this policy file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    config: Option<PathBuf>,

    #[command(flatten)]
    rules: RuleFolders,

    #[command(flatten)]
    database: Database,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let here = real_folders(&[".".into()])?.remove(0);
    let roots = match real_folders(&arguments.roots)? {
        // Some hosts start servers in `/`, and nobody means that.
        none if none.is_empty() && here.parent().is_none() => return Err(Error::NoRoot),
        none if none.is_empty() => vec![here.clone()],
        roots => roots,
    };
    // A mistake in the settings is told once, to the person, and not to the agent at every call.
    let policy = policy::locate(&Request {
        config: arguments.config.as_deref(),
        ..Request::default()
    })?;
    arguments.rules.scanner().policy(policy).build()?;
    arguments.database.open()?;

    let flag = |name: &str, path: &PathBuf| [OsString::from(name), here.join(path).into()];
    let config = arguments.config.iter().map(|file| flag("--config", file));
    let folders = arguments.rules.folders.iter();
    let folders = folders.map(|folder| flag("--rules", folder));
    let mut judging_flags = Vec::new();
    match arguments.database.choice() {
        Choice::Folder(folder) => judging_flags.extend(flag("--osv-db", &folder)),
        Choice::Off => judging_flags.push("--no-osv".into()),
        Choice::Default => {}
    }
    let is_inside = roots.iter().any(|root| here.starts_with(root));
    mcp::serve(Settings {
        program: std::env::current_exe().map_err(Error::OwnProgram)?,
        rule_flags: config.chain(folders).flatten().collect(),
        judging_flags,
        folder: if is_inside {
            here.clone()
        } else {
            roots[0].clone()
        },
        roots,
        may_connect: arguments.allow_network,
        timeout: Duration::from_secs(arguments.timeout.into()),
    })?;
    Ok(Status::Success)
}
