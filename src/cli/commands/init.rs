//! `skillvet init`: writes a starting policy.

use std::io::ErrorKind;
use std::path::PathBuf;

use clap::{Args, ValueHint};

use crate::cli::output::{self, Color};
use crate::cli::{Error, Status, progress};
use crate::model::Report;
use crate::policy::{FILE_NAME, Proposal, TEMPLATE};
use crate::report::escape::visible;
use crate::scan::Scanner;
use crate::support::draft::Draft;
use crate::support::text::{count, shortlist};

const MAX_NAMED: usize = 5;

#[derive(Debug, Args)]
pub struct Arguments {
    /// The project's root
    #[arg(value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    folder: PathBuf,

    /// Put the proposed allow list in force, where it is otherwise written as comments
    #[arg(long)]
    allow_list: bool,
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let path = arguments.folder.join(FILE_NAME);
    if path.symlink_metadata().is_ok() {
        return Err(Error::Exists(path));
    }
    let scanner = Scanner::builder().build()?;
    let scanned =
        progress::show_during(|bar| scanner.scan_with_progress(&[&arguments.folder], bar));
    let report = match scanned {
        Err(error) if error.found_no_skill() && !arguments.allow_list => Report::default(),
        scanned => scanned?,
    };
    let (mut text, mut lines) = (
        TEMPLATE.to_owned(),
        vec![format!("wrote {}", path.display())],
    );
    if !report.skills.is_empty() {
        let proposal = Proposal::of(&report.skills);
        text += &proposal.entries(arguments.allow_list);
        lines.extend(account(&proposal, &report, arguments.allow_list));
    }
    let draft = Draft::new(&path).and_then(|draft| draft.holding(text.as_bytes()));
    match draft.and_then(Draft::commit_new) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(Error::Exists(path)),
        Err(source) => return Err(Error::OutputFile { path, source }),
        Ok(()) => {}
    }
    lines.push(
        "Commit it for `scan --base` to obey it, and run `skillvet trust` for other scans.".into(),
    );
    for line in lines {
        output::to_stderr(color, |_| visible(&line).into_owned());
    }
    Ok(Status::Success)
}

fn account(proposal: &Proposal, report: &Report, in_force: bool) -> Vec<String> {
    let targets = count(proposal.targets(), "target");
    let skills = count(report.skills.len() - proposal.blocked.len(), "package");
    let mut lines = vec![match in_force {
        true => format!("It ends with an allow list of {targets}, from {skills}. Read it."),
        false => format!(
            "It ends with a proposed allow list of {targets}, from {skills}. Read it, and take \
             off the # signs to use it."
        ),
    }];
    let blocked = proposal.blocked.iter().map(|skill| skill.path.clone());
    let unlisted = proposal.unlisted.iter();
    let unlisted = unlisted.map(|it| format!("{} ({}:{})", it.target, it.file, it.line));
    for (why, items) in [
        ("blocked", Vec::from_iter(blocked)),
        ("no exact name", Vec::from_iter(unlisted)),
    ] {
        if !items.is_empty() {
            lines.push(format!("left out, {why}: {}", shortlist(&items, MAX_NAMED)));
        }
    }
    if !report.is_complete() {
        lines.push("Some content was not inspected, so the list may lack what it reaches.".into());
    }
    lines
}
