//! `skillvet permissions`: proposes the smallest grant for a skill.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::output::{self, Color};
use super::{Error, Status};
use crate::model::Verdict;
use crate::report::escape::visible;
use crate::report::grant;
use crate::scan::Scanner;

#[derive(Debug, Args)]
pub struct Arguments {
    /// A skill, its SKILL.md, or a folder of skills
    #[arg(value_name = "SKILL")]
    path: PathBuf,

    /// Frontmatter for the skill, JSON, or a Claude Code settings file
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Settings,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let grants = Scanner::builder().build()?.grants(&arguments.path)?;
    output::to_stdout(color, |out, _| match arguments.format {
        Format::Text => grant::write_text(out, &grants),
        Format::Json => grant::write_document(out, &grants),
        Format::Settings => grant::write_settings(out, &grants),
    })?;
    if arguments.format == Format::Settings {
        // A settings file has no place for caveats.
        let warn = |line: String| output::to_stderr(color, |_| visible(&line).into_owned());
        for grant in &grants {
            if grant.verdict > Verdict::Pass {
                warn(format!(
                    "warning: the verdict of {} is {}",
                    grant.path, grant.verdict
                ));
            }
            for need in &grant.unresolved {
                warn(format!(
                    "not resolved: {} ({}:{})",
                    need.what, need.file, need.line
                ));
            }
        }
    }
    Ok(Status::Success)
}
