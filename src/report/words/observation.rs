//! The words for what a package did in the sandbox.

use crate::model::{Capability, Ending, Observation, Report, Run, Skill};
use crate::support::text::{count, shortlist};

const NAMES_SHOWN: usize = 100;

/// Each run, and then what the analysis did not foresee, each with its label.
pub fn lines(skill: &Skill) -> Vec<(&'static str, String)> {
    lines_within(skill, usize::MAX)
}

/// With at most `limit` runs, and as many names in a list.
pub fn lines_within(skill: &Skill, limit: usize) -> Vec<(&'static str, String)> {
    let Some(observation) = &skill.ledger.observation else {
        return Vec::new();
    };
    let mut lines = vec![("observed", summary(skill, observation))];
    lines.extend(observation.runs.iter().zip(1..).take(limit).map(run));
    let rest = observation.runs.len().saturating_sub(limit);
    lines.extend((rest > 0).then(|| ("not listed", count(rest, "more run"))));
    let statement = |it: &Capability| format!("{} {}", it.verb(), it.target);
    let unpredicted = Vec::from_iter(observation.unpredicted.iter().map(statement));
    for (label, names) in [
        ("not predicted", &unpredicted),
        ("never run", &observation.unreached),
    ] {
        lines
            .extend((!names.is_empty()).then(|| (label, shortlist(names, limit.min(NAMES_SHOWN)))));
    }
    lines
}

fn summary(skill: &Skill, observation: &Observation) -> String {
    let runs = &observation.runs;
    let started = runs.iter().filter(|run| run.ending != Ending::NotStarted);
    let started = match runs.len() {
        0 => "no entry point was found; --run names one".to_owned(),
        all => format!(
            "{} of {} started",
            started.count(),
            count(all, "entry point")
        ),
    };
    match skill.ledger.trust.sandbox {
        Some(gate) => format!("{started} (sandbox gate {gate})"),
        None => started,
    }
}

fn run((run, number): (&Run, usize)) -> (&'static str, String) {
    let label = match run.ending {
        Ending::Finished => "ran",
        Ending::Failed => "failed",
        Ending::Partial => "ran in part",
        Ending::Stopped => "stopped",
        Ending::NotStarted => "not started",
    };
    let reason = run.reason.as_ref().map(|reason| format!(" ({reason})"));
    (
        label,
        format!("{number}. {}{}", run.command, reason.unwrap_or_default()),
    )
}

/// One statement for each package, for formats that have no place under a package.
pub fn accounts(report: &Report) -> impl Iterator<Item = (&Skill, String)> {
    report.skills.iter().filter_map(|skill| {
        let lines = lines(skill).into_iter();
        let lines = Vec::from_iter(lines.map(|(label, text)| format!("{label}: {text}")));
        (!lines.is_empty()).then(|| (skill, format!("{}: {}", skill.path, lines.join("; "))))
    })
}
