//! `skillvet audit`: judges a whole marketplace, and keeps the results.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};

use crate::audit::{self, AuditError, Limits, Metadata, Request, Shard};
use crate::cli::flags::audit_output::{AuditOutput, DatabaseFile};
use crate::cli::flags::judging::{Baseline, Judging};
use crate::cli::progress::audit::Display;
use crate::cli::status::EXIT_CODES;
use crate::cli::{Color, Error, Status};
use crate::model::{AUDIT_MEMORY_MIB, AUDIT_TIMEOUT_SECONDS};

#[derive(Debug, Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// A folder of skills, or of archives of skills
    #[arg(value_hint = ValueHint::DirPath)]
    mirror: PathBuf,

    #[command(flatten)]
    database: DatabaseFile,

    /// Audit only the Ith of N parts, from 1; `skillvet merge` joins them
    ///
    /// A hash of its path decides each skill's shard, and a nested package stays with the one
    /// around it. Every shard needs the whole mirror, and has its own --llm budget.
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Read publishers, versions and downloads from this CSV file
    ///
    /// The columns are `path` (or skill, slug, name) and any of `publisher` (owner, author),
    /// `version` and `downloads` (installs), in any order, under any title lines. Commas,
    /// semicolons, tabs and bars all separate. A path may be a skill's last one or two folder
    /// names, if no other skill's end so, or an archive's name without its ending. The values win
    /// over `_meta.json`. A bad row is an error, and rows that match no skill are counted in a
    /// notice.
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    metadata: Option<PathBuf>,

    /// Record a skill as incomplete if it takes longer than this; 0 for no limit
    #[arg(long, value_name = "SECONDS", default_value_t = AUDIT_TIMEOUT_SECONDS)]
    timeout: u32,

    /// Record a skill as incomplete if it needs more memory than this (Linux); 0 for no limit
    #[arg(long, value_name = "MIB", default_value_t = AUDIT_MEMORY_MIB)]
    memory: u32,

    /// Do not count the findings in this file, which `skillvet baseline` writes
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    baseline: Option<PathBuf>,

    /// Go on even if none of the database's skills is in the mirror, and count them as removed
    ///
    /// Otherwise that is exit code 2 once the database holds three skills, since the path is
    /// probably wrong.
    #[arg(long)]
    new_mirror: bool,

    /// Hash every file, even one whose inode and change time are as they were
    ///
    /// This is for a mirror whose disk others can write to directly, or whose files a running
    /// program has mapped for writing.
    #[arg(long)]
    rehash: bool,

    #[command(flatten)]
    output: AuditOutput,

    #[command(flatten)]
    judging: Judging,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let (mirror, database) = (&arguments.mirror, &arguments.database.path);
    let baseline = Baseline::Obey(arguments.baseline.as_deref());
    let scanned = std::slice::from_ref(mirror);
    let scanner = arguments.judging.scanner(scanned, None, baseline)?;
    let output = arguments.output.check(&[database])?;
    let dry_run = scanner.llm().filter(|stage| stage.is_dry_run());
    if dry_run.is_some() && !output.can_preview() {
        return Err(Error::DryRunFormat);
    }
    let metadata = arguments.metadata.as_deref().map(Metadata::read);
    let request = Request {
        mirror,
        database,
        shard: arguments.shard,
        metadata: metadata.transpose()?,
        advisories: arguments.judging.database.choice(),
        is_new_mirror: arguments.new_mirror,
        rehashes: arguments.rehash,
        limits: Limits {
            timeout: Duration::from_secs(arguments.timeout.into()),
            memory_mib: arguments.memory,
        },
    };
    let mut display = Display::new();
    let finished = audit::audit(&scanner, &request, &mut display)?;
    display.finish(finished.tally);
    let Some((stage, (worst, is_complete))) = dry_run.zip(finished.unrecorded) else {
        return output.judge(database, color);
    };
    output.preview(stage, finished.tally.total, color)?;
    let fail_on = arguments.output.fail_on.or(scanner.policy().fail_on());
    Ok(Status::of(fail_on.unwrap_or_default(), worst, is_complete))
}

/// The hidden command that an audit's worker processes run.
pub fn serve() -> Result<Status, Error> {
    audit::serve().map_err(|error| AuditError::Worker(error.to_string()))?;
    Ok(Status::Success)
}
