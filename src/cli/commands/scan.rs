//! `skillvet scan`: judges skills, or what a change does to them.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueHint};

use crate::audit::{self, Marketplace};
use crate::cli::flags::installed::Installed;
use crate::cli::flags::judging::Baseline;
use crate::cli::flags::scanning::Scanning;
use crate::cli::flags::sources;
use crate::cli::status::EXIT_CODES;
use crate::cli::{Color, Error, Status};
use crate::scan::{Branch, UploadCheck, preload};
use crate::source::Source;

#[derive(Debug, Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// A folder, SKILL.md, archive or marketplace.json; a git or HTTPS URL; clawhub:OWNER/SLUG; or - [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Judge only what changed since this git revision, under that revision's policy
    ///
    /// The working tree, with its uncommitted, untracked and ignored files, is compared with the
    /// merge base of HEAD and REF. A name that fits two refs is an error: write it in full, as in
    /// refs/remotes/origin/main. Finding no skill is exit code 0.
    #[arg(long, value_name = "REF", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    #[arg(conflicts_with = "follow_remote")]
    base: Option<String>,

    /// Do not count the findings in this file, which `skillvet baseline` writes
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    baseline: Option<PathBuf>,

    /// Also report skills that could chain into harm; this changes no verdict
    #[arg(long, conflicts_with = "base")]
    combinations: bool,

    /// Check the skills against this audit's takedowns and names; the file is not changed
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[arg(conflicts_with_all = ["base", "installed"])]
    db: Option<PathBuf>,

    /// With --db, who uploaded the skills [default: what their _meta.json says]
    #[arg(long, value_name = "NAME", requires = "db")]
    publisher: Option<String>,

    #[command(flatten)]
    installed: Installed,

    #[command(flatten)]
    flags: Scanning,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    preload::for_skill();
    arguments.flags.reporting.conclude(judge(arguments, color))
}

fn judge(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let here = [PathBuf::from(".")];
    let is_unnamed = arguments.paths.is_empty() && !arguments.installed.is_wanted;
    let paths = if is_unnamed {
        &here
    } else {
        &arguments.paths[..]
    };
    arguments.flags.confinement.enforce(paths)?;
    let machine = arguments.installed.survey()?;
    let load_paths = machine.iter().flat_map(|machine| &machine.load_paths);
    let scanned: Vec<_> = load_paths
        .flat_map(|load_path| &load_path.roots)
        .chain(paths)
        .cloned()
        .collect();
    let sources = sources::parse(paths)?;
    if arguments.base.is_some()
        && !sources
            .iter()
            .all(|source| matches!(source, Source::Path(_)))
    {
        return Err(Error::BaseOfSource);
    }
    let branch = arguments
        .base
        .as_ref()
        .map(|name| Branch::open(name, paths))
        .transpose()?;
    let project = machine.as_ref().map(|_| &*here[0]);
    let baseline = Baseline::Obey(arguments.baseline.as_deref());
    let mut builder =
        arguments
            .flags
            .judging
            .builder(&scanned, project, branch.as_ref(), baseline)?;
    if arguments.combinations {
        builder = builder.combinations();
    } else if machine.is_some() {
        builder = builder.traits();
    }
    if let Some(database) = &arguments.db {
        let marketplace: Marketplace = audit::marketplace(database)?;
        let publisher = arguments.publisher.clone();
        builder = builder.upload_check(UploadCheck(Arc::new(move |skill| {
            marketplace.judge_upload(skill, publisher.as_deref());
        })));
    }
    let scanner = builder
        .fetching(arguments.flags.sources.fetching())
        .build()?;
    let approve = arguments.installed.approve.as_deref();
    arguments
        .flags
        .reporting
        .deliver(&scanner, color, |bar| match (&branch, &machine) {
            (Some(branch), _) => scanner.scan_changes(paths, branch, bar),
            (None, Some(machine)) => scanner.scan_installed(machine, &sources, approve, bar),
            (None, None) => scanner.scan_sources(&sources, bar),
        })
}
