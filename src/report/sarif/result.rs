//! A finding as a SARIF result.

use std::collections::BTreeMap;

use serde_json::json;
use serde_sarif::sarif::{self, CodeFlow, ResultLevel, ThreadFlow, ThreadFlowLocation};

use super::{location, message, properties};
use crate::model::{Finding, Fold, Location, Skill, Verdict};
use crate::report::json::llm::WireOpinion;
use crate::report::words::{self, llm};
use crate::support::text::clip;

/// How much decoded text a message quotes.
const QUOTE_LENGTH: usize = 300;

pub fn of(skill: &Skill, fold: &Fold, rule_index: Option<usize>) -> sarif::Result {
    let finding = fold.first;
    let mut result = sarif::Result::builder()
        .rule_id(&finding.rule)
        .level(level(finding.verdict()))
        .message(message(&statement(fold)))
        .locations(vec![location::of(&finding.location)])
        .partial_fingerprints(fingerprints(skill, fold))
        .properties(properties(json!({
            "skill": skill.path,
            "verdict": finding.verdict().as_str(),
            "severity": finding.severity.as_str(),
            "confidence": finding.confidence.as_str(),
            "stance": finding.stance.as_str(),
            "member": finding.location.member,
            "apart": finding.is_apart().then_some(true),
            "llm": WireOpinion::of(finding),
        })))
        .build();
    result.rule_index = rule_index.map(|index| index as i64);
    let flows = fold.each().filter(|one| !one.steps.is_empty());
    result.code_flows = Some(Vec::from_iter(flows.map(code_flow))).filter(|all| !all.is_empty());
    let related = (1..)
        .zip(&fold.repeats)
        .map(|(id, repeat)| sarif::Location {
            id: Some(id),
            ..labelled(&repeat.message, &repeat.location)
        });
    result.related_locations = Some(Vec::from_iter(related)).filter(|all| !all.is_empty());
    result
}

pub fn level(verdict: Verdict) -> ResultLevel {
    match verdict {
        Verdict::Block => ResultLevel::Error,
        Verdict::Review => ResultLevel::Warning,
        Verdict::Pass => ResultLevel::Note,
    }
}

/// The message, with the evidence that a viewer cannot show from the file.
fn statement(fold: &Fold) -> String {
    let finding = fold.first;
    let mut sentences = vec![naming_member(&fold.message(), &finding.location)];
    if finding.is_apart() {
        sentences.push(format!("Apart: {}", words::APART));
    }
    if !finding.signals.is_empty() {
        sentences.push(format!("Signals: {}", finding.signals.join("; ")));
    }
    if let Some(decoded) = &finding.decoded {
        sentences.push(format!("Decoded: {}", clip(decoded, QUOTE_LENGTH)));
    }
    sentences.extend(llm::remark(finding).map(|remark| format!("The model says {remark}")));
    sentences.extend(words::also_at(fold, str::to_owned).map(|places| format!("Also at {places}")));
    sentences.join(". ")
}

fn naming_member(text: &str, place: &Location) -> String {
    match &place.member {
        Some(member) => format!("{text} (in archive member {member}, line {})", place.line),
        None => text.to_owned(),
    }
}

/// GitHub reads no key but this one. Left to itself, its upload action hashes the line's text,
/// which cannot tell an archive's members apart and misses a change elsewhere in a flow, and
/// its REST API adds nothing. The price of our own value is a warning in the action's log.
fn fingerprints(skill: &Skill, fold: &Fold) -> BTreeMap<String, String> {
    // A finding's fingerprint is unique only within its package. A URI holds no space.
    let identity = format!("{} {}", location::uri(&skill.path), fold.fingerprint());
    let hash = blake3::hash(identity.as_bytes()).to_hex();
    BTreeMap::from([("primaryLocationLineHash".into(), hash[..32].into())])
}

fn code_flow(finding: &Finding) -> CodeFlow {
    let steps = finding.steps.iter();
    let mut stops: Vec<_> = steps
        .map(|step| stop(&step.message, &step.location))
        .collect();
    if finding.steps.last().map(|step| &step.location) != Some(&finding.location) {
        stops.push(stop(&finding.message, &finding.location));
    }
    let thread = ThreadFlow::builder().locations(stops).build();
    CodeFlow::builder().thread_flows(vec![thread]).build()
}

fn stop(text: &str, place: &Location) -> ThreadFlowLocation {
    let location = labelled(text, place);
    ThreadFlowLocation::builder().location(location).build()
}

fn labelled(text: &str, place: &Location) -> sarif::Location {
    sarif::Location {
        message: Some(message(&naming_member(text, place))),
        ..location::of(place)
    }
}
