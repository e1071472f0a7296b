//! The reports of an audit. Each reads the skills one at a time, so none holds them all.

mod campaigns;
pub mod csv;
pub mod feed;
pub mod html;
pub mod json;
mod queue;
mod statistics;
pub mod text;

use std::io::{self, Write};

use super::{RuleIndex, Summary, sarif};
use crate::audit::{Changed, Entry, Overview, Row};
use crate::model::{Change, ChangeKind, Finding, Skill};

/// Trouble with the database in mid-report passes as trouble with the output.
fn entries<'a>(overview: &'a Overview) -> impl Iterator<Item = io::Result<(&'a Row, Entry<'a>)>> {
    let entries = overview.entries();
    entries.map(|entry| entry.map_err(io::Error::other))
}

/// The totals of the chosen skills.
pub fn summary(overview: &Overview) -> Summary {
    let mut summary = Summary::of(&overview.frame);
    for row in &overview.rows {
        summary.add_verdict(row.verdict, row.is_complete);
        summary.notes += row.notes;
        summary.suppressed += row.suppressed;
    }
    summary
}

pub fn write_sarif(out: &mut dyn Write, overview: &Overview, rules: &RuleIndex) -> io::Result<()> {
    let mut worst = sarif::Worst::new(overview.frame.clone());
    for entry in entries(overview) {
        worst.add(entry?.1.skill);
    }
    worst.write(out, rules, &remarks(overview))
}

/// All that a reader must know to take the report rightly.
fn remarks(overview: &Overview) -> Vec<String> {
    let (chosen, total) = (overview.rows.len(), overview.total);
    let filtered = (chosen < total).then(|| {
        format!("filters chose {chosen} of {total} skills; chains are those of the whole audit")
    });
    overview.notices.iter().cloned().chain(filtered).collect()
}

fn strongest(skill: &Skill) -> Option<&Finding> {
    skill.findings.first()
}

/// A change in the form that the capability diff's words are made from.
fn capability_diff(changed: &Changed) -> Change {
    Change {
        kind: match changed.before {
            None => ChangeKind::Added,
            Some(_) => ChangeKind::Modified,
        },
        previous_path: None,
        whole_verdict: changed.after.unwrap_or(crate::model::Verdict::Pass),
        gained: changed.gained.clone(),
        lost: changed.lost.clone(),
        fixed: changed.fixed,
    }
}
