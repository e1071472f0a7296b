//! The flags of every command that gives a report: its formats, its files and its exit code.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};

use crate::cli::output::{self, Color, OutputFile};
use crate::cli::status::Status;
use crate::cli::{Error, failure, progress};
use crate::model::{FailOn, Report};
use crate::policy::every_rule;
use crate::report::{
    Palette, RuleIndex, Summary, agent, github, gitlab, html, json, markdown, preview, sarif, text,
};
use crate::scan::{Progress, Scanner};

#[derive(Debug, Args)]
pub struct Reporting {
    /// The report's format
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Write the report to a file, and the summary to standard error
    ///
    /// The file is tested first, and replaced whole by a rename, so a full disk or a kill leaves
    /// the earlier one. Its permissions stay, and a symbolic link is followed. A pipe, a device
    /// or `-`, for standard output, is written as a stream. A file that cannot be renamed over, such as one mounted into a
    /// container, is copied into, and a kill can damage that.
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,

    /// Also write another format to a file, as in sarif=out.sarif (repeatable)
    #[arg(long = "report", value_name = "FORMAT=FILE", value_parser = parse_extra)]
    extras: Vec<(Format, PathBuf)>,

    /// The mildest verdict that gives exit code 1 [default: the policy's; or else block, and review for a change]
    #[arg(long, value_enum, value_name = "VERDICT")]
    fail_on: Option<FailOn>,

    /// Show notes, suppressed findings and every capability in a text report
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    /// For people; the layout may change between releases
    Text,
    /// For programs; later releases only add fields
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// A job summary or comment
    Markdown,
    /// GitLab's Code Quality
    Gitlab,
    /// The dashboard, as one offline file
    Html,
    /// Short JSON for an agent, with the package's words marked
    Agent,
}

fn parse_extra(text: &str) -> Result<(Format, PathBuf), String> {
    let parts = text.split_once('=').filter(|(_, file)| !file.is_empty());
    let (name, file) = parts.ok_or("expected FORMAT=FILE, as in sarif=out.sarif")?;
    let format = Format::from_str(name, false).map_err(|_| {
        let values = Format::value_variants()
            .iter()
            .filter_map(Format::to_possible_value);
        let names: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
        format!("the formats are {}", names.join(", "))
    })?;
    Ok((format, file.into()))
}

impl Reporting {
    /// Runs `work` and writes its report. Files are tested first, since a scan may be long.
    pub fn deliver<E: Into<Error>>(
        &self,
        scanner: &Scanner,
        color: Color,
        work: impl FnOnce(&dyn Progress) -> Result<Report, E>,
    ) -> Result<Status, Error> {
        let main = self.output.iter().map(|path| (self.format, path));
        let wanted: Vec<_> = main
            .chain(self.extras.iter().map(|(format, path)| (*format, path)))
            .collect();
        let dry_run = scanner.llm().filter(|stage| stage.is_dry_run());
        let mut formats = wanted
            .iter()
            .map(|(format, _)| format)
            .chain([&self.format]);
        if dry_run.is_some() && !formats.all(|format| matches!(format, Format::Text | Format::Json))
        {
            return Err(Error::DryRunFormat);
        }
        let mut files = Vec::new();
        for (index, (format, path)) in wanted.iter().enumerate() {
            let mut earlier = wanted[..index].iter();
            if earlier.any(|(_, earlier)| output::is_same_file(earlier, path)) {
                return Err(Error::SameOutput(path.into()));
            }
            files.push((*format, OutputFile::check(path)?));
        }

        let report = progress::show_during(work).map_err(Into::into)?;

        let scanned = report.skills.len();
        let rules = RuleIndex::new(every_rule(scanner.rules()));
        let render = |format, out: &mut dyn Write, palette| match (dry_run, format) {
            (None, _) => self.render(format, out, &report, &rules, palette),
            (Some(stage), Format::Json) => {
                preview::write_as_json(out, stage, scanned, Some(&report.skills))
            }
            (Some(stage), _) => preview::write_text(out, stage, scanned, palette),
        };
        for (format, file) in files {
            file.write(color, |out, palette| render(format, out, palette))?;
        }
        match self.output {
            Some(_) => output::to_stderr(color, |palette| match dry_run {
                Some(stage) => preview::summary(stage, scanned).unwrap_or_default(),
                None => Summary::of(&report).line(palette),
            }),
            None => output::to_stdout(color, |out, palette| render(self.format, out, palette))?,
        }
        // GitLab's format is a bare list of issues, so this goes to the job's log.
        if let (Format::Gitlab, Some(usage)) = (self.format, &report.advisories) {
            output::to_stderr(color, |_| {
                crate::report::words::advisories::statement(usage)
            });
        }
        let usual = match report.comparison {
            Some(_) => FailOn::Review,
            None => FailOn::Block,
        };
        let fail_on = self.fail_on.or(scanner.policy().fail_on()).unwrap_or(usual);
        Ok(Status::of(fail_on, report.verdict(), report.is_complete()))
    }

    /// An error may quote a package, so an agent gets it marked, in place of its report.
    pub fn conclude(&self, outcome: Result<Status, Error>) -> Result<Status, Error> {
        match (outcome, self.format) {
            (Err(error), Format::Agent) => {
                let marked = agent::error(&failure::describe(&error));
                output::to_stdout(Color::Never, |out, _| writeln!(out, "{marked}"))?;
                Ok(Status::CouldNotRun)
            }
            (outcome, _) => outcome,
        }
    }

    fn render(
        &self,
        format: Format,
        out: &mut dyn Write,
        report: &Report,
        rules: &RuleIndex,
        palette: Palette,
    ) -> io::Result<()> {
        let verbose = self.verbose;
        match format {
            Format::Text => text::write(out, report, rules, text::Options { verbose, palette }),
            Format::Json => json::write(out, report, rules),
            Format::Sarif => sarif::write(out, report, rules),
            Format::Github => github::write(out, report),
            Format::Markdown => markdown::write(out, report),
            Format::Gitlab => gitlab::write(out, report),
            Format::Agent => agent::write(out, report, rules),
            Format::Html => html::write(out, report, rules),
        }
    }
}
