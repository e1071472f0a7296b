//! The words for what a report rests on: sources, policy, advisories, the model and trust tiers.

use super::{advisories, installed, llm, source};
use crate::model::{PolicyOrigin, Report, Trust};

/// What the report rests on, each with its label.
pub fn footing(report: &Report) -> Vec<(&'static str, String)> {
    let sources = report.sources.iter().map(source::statement);
    let mut lines: Vec<_> = sources.map(|text| ("source", text)).collect();
    if let Some(comparison) = &report.comparison {
        let commit = comparison.commit.as_ref().and_then(|id| id.get(..12));
        let commit = commit
            .map(|id| format!(" (merge base {id})"))
            .unwrap_or_default();
        lines.push(("compared with", format!("{}{commit}", comparison.base)));
    }
    match &report.policy.file {
        Some((file, origin)) => {
            let origin = match origin {
                PolicyOrigin::Flag => "from --config",
                PolicyOrigin::Base => "from the base",
                PolicyOrigin::TrustedProject => "a trusted project",
                PolicyOrigin::User => "your own",
            };
            lines.push(("policy", format!("{file} ({origin})")));
        }
        None if report.comparison.is_some() => lines.push(("policy", "the defaults".into())),
        None => {}
    }
    lines.extend(
        report
            .policy
            .baseline
            .clone()
            .map(|file| ("baseline", file)),
    );
    let feeds = report.policy.feeds.iter();
    lines.extend(feeds.map(|(file, entries)| ("feed", format!("{file} ({entries} in force)"))));
    lines.extend(installed::footing(report));
    let advisories = report.advisories.iter().map(advisories::timeless);
    lines.extend(advisories.map(|text| (advisories::LABEL, text)));
    lines.extend(report.llm.iter().flat_map(llm::footing));
    lines
}

pub fn gates_not_run(report: &Report) -> &'static str {
    let is_observed = (report.skills.iter()).any(|skill| skill.ledger.observation.is_some());
    match report.llm {
        None if is_observed => "the semantic gate (G2) is not run",
        Some(_) if is_observed => {
            "the semantic gate (G2) is run on escalated skills, and can only lower a tier"
        }
        None => {
            "the semantic gate (G2) and the sandbox gate (G3) are not run; tiers rest on static analysis and provenance"
        }
        Some(_) => {
            "the sandbox gate (G3) is not run; the semantic gate (G2) is run on escalated skills, and can only lower a tier"
        }
    }
}

pub fn trust_statement(trust: Trust) -> String {
    let outcome = |passed| if passed { "passed" } else { "failed" };
    let semantics = trust
        .passes_semantics
        .map(|passed| format!("semantics {}, ", outcome(passed)));
    format!(
        "{} (analysis {}, {}declared permissions {}, sandbox {}; {} provenance)",
        trust.tier,
        outcome(trust.passes_analysis),
        semantics.unwrap_or_default(),
        outcome(trust.passes_permissions),
        trust.sandbox.map_or("not run", |gate| gate.as_str()),
        trust.provenance.map_or("no", |source| source.as_str()),
    )
}
