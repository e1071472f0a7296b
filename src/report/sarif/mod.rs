//! SARIF 2.1.0, within GitHub's requirements. No other module knows serde-sarif.

mod location;
mod result;
mod rule;
#[cfg(test)]
mod tests;
mod worst;

use std::io::{self, Write};

use serde_json::{Value, json};
use serde_sarif::sarif::{
    Invocation, Message, Notification, PropertyBag, Run, Sarif, Tool, ToolComponent,
};

pub(super) use worst::Worst;

use super::escape::{sarif_message, write_json};
use super::words::{footing, llm, observation, worst_first};
use super::{RuleIndex, VERSION};
use crate::model::{Gap, Report, Verdict, file_name};
use crate::support::text::count;

const SCHEMA_URI: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub rejects a run with more results.
const MAX_RESULTS: usize = 25_000;

pub fn write(out: &mut dyn Write, report: &Report, rules: &RuleIndex) -> io::Result<()> {
    write_json(out, &log(report, rules, MAX_RESULTS))
}

fn log(report: &Report, rules: &RuleIndex, max_results: usize) -> Sarif {
    let findings = worst_first(report);
    let (kept, left_out) = findings.split_at(findings.len().min(max_results));
    let fired = rules.behind(kept.iter().map(|(_, fold)| fold.first));
    let results = kept.iter().map(|(skill, fold)| {
        let rule_index = fired.binary_search_by(|about| about.id.cmp(&fold.first.rule));
        result::of(skill, fold, rule_index.ok())
    });
    let descriptors: Vec<_> = fired.iter().map(|about| rule::descriptor(about)).collect();
    let driver = ToolComponent::builder()
        .name("skillvet")
        .version(VERSION)
        .semantic_version(VERSION)
        .rules(descriptors)
        .build();

    let mut notifications = notifications(report);
    let left_out: Vec<_> = left_out
        .iter()
        .map(|(_, fold)| fold.first.verdict())
        .collect();
    notifications.extend(overflow(&left_out, max_results));
    // An incomplete scan still succeeded: its results stand, and the notifications say the rest.
    let invocation = Invocation::builder()
        .execution_successful(true)
        .tool_execution_notifications(notifications)
        .build();
    let run = Run::builder()
        .tool(Tool::builder().driver(driver).build())
        .column_kind("unicodeCodePoints")
        .invocations(vec![invocation])
        .results(results.collect::<Vec<_>>())
        .properties(properties(json!({
            "complete": report.is_complete(),
            "sources": super::json::source::wire(&report.sources),
            "llmInputTokens": report.llm.as_ref().map(|used| used.input_tokens),
            "llmOutputTokens": report.llm.as_ref().map(|used| used.output_tokens),
        })))
        .build();
    Sarif::builder()
        .schema(SCHEMA_URI)
        .version("2.1.0")
        .runs(vec![run])
        .build()
}

/// All that the results leave unsaid: gaps, exclusions, repeats and policy.
fn notifications(report: &Report) -> Vec<Notification> {
    let skill_gaps = report.skills.iter().flat_map(|skill| &skill.gaps);
    let gaps = report.gaps.iter().chain(skill_gaps).map(gap_notification);
    let exclusions = report.excluded.iter().map(|exclusion| {
        let (pattern, paths) = (&exclusion.pattern, count(exclusion.matched, "path"));
        notification("note", &format!("Excluded: {pattern} ({paths})"))
    });
    let with_repeats = report.skills.iter().filter(|s| s.repeats_omitted > 0);
    let repeats = with_repeats.map(|skill| {
        let repeats = count(skill.repeats_omitted, "repeated finding");
        notification("note", &format!("Not listed: {repeats} in {}", skill.path))
    });
    let footing = footing(report).into_iter();
    let footing = footing.map(|(label, text)| notification("note", &format!("{label}: {text}")));
    let notices = report.policy.notices.iter();
    let notices = notices.map(|notice| notification("warning", &notice.message));
    // GitHub ignores SARIF's own suppressions, so these findings are counted and not listed.
    let set_aside: usize = report
        .skills
        .iter()
        .map(|skill| skill.ledger.set_aside.len())
        .sum();
    // A chain is no result: it belongs to no rule, and must not become an alert.
    let chains = super::words::combinations::chains(report).map(|chain| {
        let text = super::words::combinations::statement(chain, str::to_owned);
        let ends = [&chain.source, &chain.sink];
        Notification {
            locations: Some(ends.map(|end| location::of_path(&end.at.file)).into()),
            ..notification("note", &format!("Possible chain: {text}"))
        }
    });
    gaps.chain(exclusions)
        .chain(chains)
        .chain(repeats)
        .chain(footing)
        .chain(llm::accounts(report).map(|(_, text)| notification("note", &text)))
        .chain(observation::accounts(report).map(|(_, text)| notification("note", &text)))
        .chain(llm::offline(report).map(|text| notification("note", &format!("model: {text}"))))
        .chain(notices)
        .chain(set_aside_note(set_aside))
        .collect()
}

fn set_aside_note(findings: usize) -> Option<Notification> {
    let counted = count(findings, "old or suppressed finding");
    (findings > 0).then(|| notification("note", &format!("Not listed: {counted}")))
}

fn gap_notification(gap: &Gap) -> Notification {
    let name = file_name(&gap.file, gap.member.as_deref());
    Notification {
        locations: Some(vec![location::of_path(&gap.file)]),
        ..notification("warning", &format!("Not inspected: {name}: {}", gap.reason))
    }
}

fn overflow(left_out: &[Verdict], limit: usize) -> Option<Notification> {
    let by_level = left_out.chunk_by(|a, b| a == b);
    let tallies: Vec<_> = by_level
        .map(|same| count(same.len(), &result::level(same[0]).to_string()))
        .collect();
    let text = format!(
        "Left out, past the limit of {}: {}. The JSON report has them all.",
        count(limit, "result"),
        tallies.join(", ")
    );
    (!left_out.is_empty()).then(|| notification("warning", &text))
}

fn notification(level: &str, text: &str) -> Notification {
    Notification::builder()
        .level(level)
        .message(message(text))
        .build()
}

fn message(text: &str) -> Message {
    Message::builder().text(sarif_message(text)).build()
}

/// The members of a JSON object, without those that are null.
fn properties(object: Value) -> PropertyBag {
    let members = object.as_object().into_iter().flatten();
    let present = members.filter(|(_, value)| !value.is_null());
    PropertyBag {
        tags: None,
        additional_properties: present.map(|(k, v)| (k.clone(), v.clone())).collect(),
    }
}
