//! `skillvet permissions`: proposes the smallest grant for a skill.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::{Args, ValueEnum, ValueHint};

use crate::cli::flags::sources::Sources;
use crate::cli::output::{self, Color};
use crate::cli::{Error, Status};
use crate::model::Verdict;
use crate::report::escape::visible;
use crate::report::grant;
use crate::scan::{Observed, Scanner};
use crate::source::Source;

#[derive(Debug, Args)]
pub struct Arguments {
    /// A skill or a folder of skills, as any source that `scan` takes
    #[arg(value_name = "SKILL")]
    path: PathBuf,

    /// The output's format
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Add what the skill was seen to do, from a JSON report of `skillvet observe`
    #[arg(long, value_name = "REPORT", value_hint = ValueHint::FilePath)]
    observed: Option<PathBuf>,

    #[command(flatten)]
    sources: Sources,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// YAML for the skill's frontmatter
    Text,
    /// Everything
    Json,
    /// For Claude Code's settings.json, without rules that hold a variable such as `${CLAUDE_SKILL_DIR}`
    Settings,
}

fn read(path: &Path) -> Result<Observed, Error> {
    let parsed = || -> io::Result<_> { Ok(serde_json::from_slice(&fs::read(path)?)?) };
    parsed().map_err(|source| Error::NoObservation {
        path: path.to_owned(),
        source,
    })
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let scanner = Scanner::builder().fetching(arguments.sources.fetching());
    let observed = arguments.observed.as_deref().map(read).transpose()?;
    let source = Source::parse(&arguments.path)?;
    let proposal = scanner.build()?.grants(&source, observed.as_ref())?;
    let grants = &proposal.grants;
    output::to_stdout(color, |out, _| match arguments.format {
        Format::Text => grant::write_text(out, &proposal),
        Format::Json => grant::write_document(out, &proposal),
        Format::Settings => grant::write_settings(out, grants),
    })?;
    if arguments.format == Format::Settings {
        // A settings file has no place for caveats.
        let warn = |line: String| output::to_stderr(color, |_| visible(&line).into_owned());
        grant::footing(&proposal).for_each(warn);
        for grant in grants {
            if grant.verdict > Verdict::Pass {
                warn(format!(
                    "warning: the verdict of {} is {}",
                    grant.path, grant.verdict
                ));
            }
            for rule in grant.tools.iter().filter(|it| grant::needs_frontmatter(it)) {
                warn(format!(
                    "left out: {rule} matches only in the `allowed-tools` of {}",
                    grant.path
                ));
            }
            for need in &grant.unresolved {
                warn(format!("not resolved: {}", grant::statement(need)));
            }
        }
    }
    Ok(Status::Success)
}
