//! `skillvet rules`: lists the rules, runs their examples, or measures them.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum, ValueHint};

use crate::cli::flags::rules::{KnownRules, RuleFolders};
use crate::cli::output::{self, Color};
use crate::cli::{Error, Status};
use crate::report::inspection::{examples, measurement};
use crate::report::json;
use crate::report::reference::{markdown, table};
use crate::scan::{Scanner, ScannerBuilder, Suite};

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    /// The list's format; markdown is the full reference
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    rules: KnownRules,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Run the rules' examples, and exit 1 if one fails
    ///
    /// A failure is a miss, a false alarm, a wrong verdict or an unusable example. No policy
    /// applies. A rule with no examples is listed, and does not fail. The exit code is 2 if the
    /// rules cannot be loaded.
    Test {
        /// Folders of your own rules [default: the built-in rules]
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        folders: Vec<PathBuf>,
    },
    /// Count what each frame, condition and kind of behaviour catches and costs
    ///
    /// The columns count the skills in which a part occurs (SEEN), supports a review or block
    /// (FLAG), supports a block (BLOCK), and is needed for either (ALONE). A package counts as one
    /// skill with those inside it. No policy or OSV database applies.
    Measure(Measure),
}

#[derive(Debug, Args)]
struct Measure {
    /// A folder of skills that should pass
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    honest: PathBuf,

    /// A folder of skills that should be flagged
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    attacks: PathBuf,

    /// The output's format; json names the skills
    #[arg(short, long, value_enum, default_value_t = MeasureFormat::Text)]
    format: MeasureFormat,

    #[command(flatten)]
    rules: RuleFolders,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum MeasureFormat {
    Text,
    Json,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    match &arguments.command {
        Some(Command::Test { folders }) => test(folders, color),
        Some(Command::Measure(sets)) => measure(sets, color),
        None => list(arguments, color),
    }
}

fn list(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let rules = arguments.rules.load()?;
    let rules: Vec<_> = rules.iter().collect();
    output::to_stdout(color, |out, palette| match arguments.format {
        Format::Text => table::write(out, &rules, palette),
        Format::Json => json::write_rules(out, &rules),
        Format::Markdown => markdown::write(out, &rules),
    })?;
    Ok(Status::Success)
}

fn test(folders: &[PathBuf], color: Color) -> Result<Status, Error> {
    let suite = match folders {
        [] => Suite::BuiltIn,
        _ => Suite::Added,
    };
    let scanner = folders
        .iter()
        .fold(Scanner::builder(), ScannerBuilder::rules);
    let run = scanner.build()?.test_rules(suite)?;
    output::to_stdout(color, |out, palette| examples::write(out, &run, palette))?;
    Ok(match run.failed() {
        0 => Status::Success,
        _ => Status::Failed,
    })
}

fn measure(arguments: &Measure, color: Color) -> Result<Status, Error> {
    let scanner = arguments.rules.scanner().build()?;
    let measured = scanner.measure(&arguments.honest, &arguments.attacks)?;
    output::to_stdout(color, |out, palette| match arguments.format {
        MeasureFormat::Text => measurement::write_text(out, &measured, palette),
        MeasureFormat::Json => measurement::write_document(out, &measured),
    })?;
    Ok(Status::Success)
}
