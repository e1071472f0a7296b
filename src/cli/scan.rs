//! `skillvet scan`: judges skills and writes the report.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};

use super::output::{self, Color, OutputFile};
use super::status::{FailOn, Status};
use super::{Error, RuleFolders, progress};
use crate::model::Verdict;
use crate::report::{Palette, RuleIndex, Summary, json, sarif, text};
use crate::scan::ScannerBuilder;

const EXIT_CODES: &str = "\
Exit codes:
  0  No skill reached --fail-on
  1  At least one did
  2  The scan could not run
  3  None did, but some content was not inspected";

#[derive(Debug, Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// A skill, its SKILL.md, a plugin, a repository or a mirror
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// The report's format
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Write the report to a file, and the summary to standard error
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,

    /// The mildest verdict that gives exit code 1
    #[arg(long, value_enum, value_name = "VERDICT", default_value_t = FailOn::Block)]
    fail_on: FailOn,

    /// Show notes and every capability in a text report
    #[arg(short, long)]
    verbose: bool,

    /// The number of threads; 0 uses every core
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=1024))]
    jobs: u16,

    /// Leave out the paths that match; the report says so (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    #[command(flatten)]
    rules: RuleFolders,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let builder = arguments.rules.scanner().jobs(arguments.jobs.into());
    let globs = arguments.exclude.iter();
    let scanner = globs.fold(builder, ScannerBuilder::exclude).build()?;
    let file = arguments
        .output
        .as_deref()
        .map(OutputFile::check)
        .transpose()?;

    let report = progress::show_during(|bar| scanner.scan_with_progress(&arguments.paths, bar))?;

    let rules = RuleIndex::new(scanner.rules().about());
    let verbose = arguments.verbose;
    let render = |out: &mut dyn Write, palette: Palette| -> io::Result<()> {
        match arguments.format {
            Format::Text => text::write(out, &report, &rules, text::Options { verbose, palette }),
            Format::Json => json::write(out, &report, &rules),
            Format::Sarif => sarif::write(out, &report, &rules),
        }
    };
    match file {
        Some(file) => {
            file.write(color, render)?;
            output::to_stderr(color, |palette| Summary::of(&report).line(palette));
        }
        None => output::to_stdout(color, render)?,
    }

    let verdicts = report.skills.iter().map(|skill| skill.verdict);
    let worst = verdicts.max().unwrap_or(Verdict::Pass);
    Ok(arguments.fail_on.status(worst, report.is_complete()))
}
