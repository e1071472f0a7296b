//! `skillvet decide`: records what an operator decided about audited skills.

use std::collections::BTreeSet;

use clap::Args;

use crate::audit::{self, Resolution, Ruling};
use crate::cli::flags::audit_output::DatabaseFile;
use crate::cli::{Color, Error, Status, output};
use crate::report::escape::visible;
use crate::support::text::shortlist;

const PLACES_SHOWN: usize = 10;

#[derive(Debug, Args)]
pub struct Arguments {
    /// The decision, on the skill and the packages nested in it
    #[arg(value_enum)]
    decision: Ruling,

    /// A skill's path, as a report shows it or from the mirror's folder
    #[arg(value_name = "SKILL", required_unless_present = "campaign")]
    skills: Vec<String>,

    /// Decide on every member of this campaign
    #[arg(long, value_name = "ID")]
    campaign: Option<String>,

    /// Why; `accepted` and `taken-down` need it
    #[arg(long, value_name = "TEXT", value_parser = words)]
    #[arg(required_if_eq_any = [("decision", "accepted"), ("decision", "taken-down")])]
    reason: Option<String>,

    /// Refuse unless the skill has this digest: the content that you read
    #[arg(long, conflicts_with = "campaign")]
    digest: Option<String>,

    #[command(flatten)]
    database: DatabaseFile,
}

fn words(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    (!text.is_empty())
        .then(|| text.to_owned())
        .ok_or("it is empty")
}

pub fn run(arguments: &Arguments, color: Color) -> Result<Status, Error> {
    let skills = arguments.skills.iter().cloned();
    let resolution = Resolution {
        ruling: arguments.decision,
        reason: arguments.reason.clone().unwrap_or_default(),
        skills: skills
            .map(|path| (path, arguments.digest.clone()))
            .collect(),
        campaign: arguments.campaign.clone(),
    };
    let decided = audit::decide(&arguments.database.path, &resolution)?;
    output::to_stdout(color, |out, _| {
        let mut paths = decided.paths.iter();
        paths.try_for_each(|path| writeln!(out, "{}: {}", resolution.ruling, visible(path)))
    })?;
    let kept = decided.takedowns.iter();
    let places: BTreeSet<_> = kept.flat_map(|it| &it.particulars.destinations).collect();
    if !places.is_empty() {
        let places = shortlist(&Vec::from_iter(places.into_iter().cloned()), PLACES_SHOWN);
        let notice = format!("notice: skills that use {places} will be held for review");
        output::to_stderr(color, |_| visible(&notice).to_string());
    }
    Ok(Status::Success)
}
