//! The flags of every command that reports on an audit's database.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};

use crate::audit::{Audit, Filter, Overview};
use crate::cli::output::{self, Color, OutputFile};
use crate::cli::{Error, Status};
use crate::llm::Stage;
use crate::model::{FailOn, Verdict};
use crate::report::audit::{csv, feed, html, json, summary, text, write_sarif};
use crate::report::text::Options;
use crate::report::{Palette, RuleIndex, preview};

#[derive(Debug, Args)]
pub struct DatabaseFile {
    /// The audit's SQLite file
    #[arg(id = "db", long = "db", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub path: PathBuf,
}

#[derive(Debug, Args)]
pub struct AuditOutput {
    /// The report's format
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Write the report to a file, and the summary to standard error
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,

    /// The mildest verdict that gives exit code 1 [default: the policy's, or block; for `report`, never]
    #[arg(long, value_enum, value_name = "VERDICT")]
    pub fail_on: Option<FailOn>,

    /// Cut no list short in a text report, and show each listed skill's evidence
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    /// The queue, changes, campaigns, chains and statistics; with a filter, every chosen skill
    Text,
    /// A scan's document, with the audit's keys
    Json,
    /// One line for each skill
    Jsonl,
    /// One row for each skill, with its strongest finding
    Csv,
    /// As for a scan
    Sarif,
    /// The dashboard, as one offline file
    Html,
    /// The takedowns' destinations and files, for --feed
    Feed,
}

/// A report that is known to have somewhere to go.
pub struct Delivery<'a> {
    flags: &'a AuditOutput,
    file: Option<OutputFile>,
}

impl AuditOutput {
    pub fn check(&self, databases: &[&PathBuf]) -> Result<Delivery<'_>, Error> {
        if let Some(path) = &self.output
            && databases
                .iter()
                .any(|other| output::is_same_file(other, path))
        {
            return Err(Error::OutputIsDatabase(path.clone()));
        }
        let file = self.output.as_deref().map(OutputFile::check).transpose()?;
        Ok(Delivery { flags: self, file })
    }
}

impl Delivery<'_> {
    pub fn can_preview(&self) -> bool {
        matches!(self.flags.format, Format::Text | Format::Json)
    }

    /// Shows what a model would be sent, in place of a report.
    pub fn preview(self, stage: &Stage, skills: usize, color: Color) -> Result<(), Error> {
        let render = |out: &mut dyn Write, palette| match self.flags.format {
            Format::Json => preview::write_as_json(out, stage, skills, None),
            _ => preview::write_text(out, stage, skills, palette),
        };
        match self.file {
            Some(file) => file.write(color, render),
            None => output::to_stdout(color, render),
        }
    }

    /// Reports on the run that has just finished, with a scan's exit code.
    pub fn judge(self, database: &Path, color: Color) -> Result<Status, Error> {
        let audit = Audit::open(database)?;
        let fail_on = audit.run.details.fail_on.unwrap_or_default();
        let status = self.deliver(&audit, &Filter::default(), fail_on, color)?;
        // The report is out and its verdict stands. At worst, the next one repeats these changes.
        if let Err(error) = audit.mark_delivered() {
            output::to_stderr(color, |_| {
                format!("the next run will repeat these changes: {error}")
            });
        }
        Ok(status)
    }

    pub fn deliver(
        self,
        audit: &Audit,
        filter: &Filter,
        usual: FailOn,
        color: Color,
    ) -> Result<Status, Error> {
        let overview = Overview::new(audit, filter)?;
        let render = |out: &mut dyn Write, palette| {
            (self.flags).render(out, &overview, filter.is_narrowing(), palette)
        };
        match self.file {
            Some(file) => {
                file.write(color, render)?;
                output::to_stderr(color, |palette| summary(&overview).line(palette));
            }
            None => output::to_stdout(color, render)?,
        }
        let worst = overview.rows.iter().map(|row| row.verdict).max();
        let is_complete =
            overview.frame.is_complete() && overview.rows.iter().all(|row| row.is_complete);
        let fail_on = self.flags.fail_on.unwrap_or(usual);
        Ok(Status::of(
            fail_on,
            worst.unwrap_or(Verdict::Pass),
            is_complete,
        ))
    }
}

impl AuditOutput {
    fn render(
        &self,
        out: &mut dyn Write,
        overview: &Overview,
        is_filtered: bool,
        palette: Palette,
    ) -> io::Result<()> {
        let rules = RuleIndex::new(&overview.audit.rules);
        let verbose = self.verbose;
        let layout = text::Layout {
            options: Options { verbose, palette },
            is_filtered,
        };
        match self.format {
            Format::Text => text::write(out, overview, &rules, layout),
            Format::Json => json::write(out, overview, &rules),
            Format::Jsonl => json::write_lines(out, overview),
            Format::Feed => {
                feed::write(out, &overview.audit.takedowns().map_err(io::Error::other)?)
            }
            Format::Csv => csv::write(out, overview),
            Format::Sarif => write_sarif(out, overview, &rules),
            Format::Html => html::write(out, overview, &rules, html::Delivery::File),
        }
    }
}
