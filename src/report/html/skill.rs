//! One skill as the page reads it. `dashboard/src/data.js` has the same shapes.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::Serialize;

use super::Listing;
use super::addresses::Uses;
use super::pack::Verbatim;
use crate::model::{
    Confidence, Finding, Fold, Location, Severity, Skill, Stance, Verdict, file_name,
};
use crate::policy::reputation::is_about_takedown;
use crate::report::escape::Source;
use crate::report::words::{self, llm};
use crate::support::text::clip;

const HEADLINE_LENGTH: usize = 200;

/// What lists, charts, searches and decisions need. The page holds one for every skill.
#[derive(Serialize)]
pub struct Row<'a> {
    path: &'a str,
    /// The path for a command or a request, if it may differ from the one that is shown.
    #[serde(skip_serializing_if = "Verbatim::is_plain")]
    exact: Verbatim<'a>,
    digest: &'a str,
    name: &'a str,
    verdict: Verdict,
    complete: bool,
    severity: Option<Severity>,
    headline: String,
    /// The rules of its findings above a note.
    rules: BTreeSet<&'a str>,
    addresses: String,
    publisher: Option<&'a str>,
    downloads: Option<u64>,
    decision: Option<&'a str>,
    reason: Option<&'a str>,
    campaign: Option<&'a str>,
}

impl<'a> Row<'a> {
    pub fn of(skill: &'a Skill, listing: &Listing<'a>, addresses: String) -> Self {
        let findings = skill.findings.iter();
        let serious = findings.filter(|finding| finding.verdict() > Verdict::Pass);
        let worst = serious.clone().next();
        let headline = match (&skill.verdict_from, worst, skill.gaps.first()) {
            (Some(inner), ..) => format!("holds {inner}"),
            (None, Some(finding), _) => finding.message.clone(),
            (None, None, Some(gap)) => format!("not wholly inspected: {}", gap.reason),
            (None, None, None) => takedown_note(skill).unwrap_or_default(),
        };
        Self {
            path: &skill.path,
            exact: Verbatim(&skill.path),
            digest: &skill.digest,
            name: &skill.name,
            verdict: skill.verdict,
            complete: skill.complete,
            severity: worst.map(|finding| finding.severity),
            headline: clip(&headline, HEADLINE_LENGTH).into_owned(),
            rules: serious.map(|finding| finding.rule.as_str()).collect(),
            addresses,
            publisher: listing.publisher,
            downloads: listing.downloads,
            decision: listing.decision.map(|(decision, _)| decision),
            reason: listing.decision.map(|(_, reason)| reason),
            campaign: listing.campaign,
        }
    }
}

/// Why a skill that passes is in the queue.
fn takedown_note(skill: &Skill) -> Option<String> {
    let note = (skill.findings.iter()).find(|finding| is_about_takedown(&finding.rule))?;
    Some(note.message.clone())
}

#[derive(Serialize)]
pub struct Detail<'a> {
    kind: &'a str,
    files: usize,
    alignment: &'a str,
    /// Kind, target and place.
    undeclared: Vec<(&'a str, &'a str, String)>,
    version: Option<&'a str>,
    /// The nested package that decided the verdict.
    inner: Option<&'a str>,
    findings: Vec<WireFinding<'a>>,
    omitted: usize,
    /// What a language model made of it, and what it did in the sandbox, each line with its label.
    model: Vec<(&'static str, String)>,
    gaps: Vec<String>,
    /// Kind, verb, target, class and place.
    capabilities: Vec<(&'a str, &'a str, &'a str, &'a str, String)>,
    uses: Uses,
}

impl<'a> Detail<'a> {
    pub fn of(skill: &'a Skill, listing: &Listing<'a>, uses: Uses) -> Self {
        let counted = skill.folds().into_iter();
        let counted = counted.map(|fold| WireFinding::of(&fold, skill, None));
        let set_aside = Fold::all(&skill.ledger.set_aside).into_iter().map(|fold| {
            let excuse = match &fold.first.ruling.suppression {
                Some(suppression) => format!("suppressed: {}", suppression.reason),
                None => "it was there before this change".to_owned(),
            };
            WireFinding::of(&fold, skill, Some(excuse))
        });
        let capabilities = skill.capabilities.iter().map(|one| {
            let place = format!(
                "{}:{}",
                inside(skill, &one.file, one.member.as_deref()),
                one.line
            );
            (
                one.kind.as_str(),
                one.verb(),
                one.target.as_str(),
                one.class,
                place,
            )
        });
        let undeclared = skill.undeclared.iter().map(|act| {
            let file = inside(skill, &act.file, act.member.as_deref());
            (&*act.kind, &*act.target, format!("{file}:{}", act.line))
        });
        let gaps = skill.gaps.iter();
        Self {
            kind: skill.kind.as_str(),
            files: skill.files,
            alignment: skill.alignment.as_str(),
            undeclared: undeclared.collect(),
            version: listing.version,
            inner: skill.verdict_from.as_deref(),
            findings: counted.chain(set_aside).collect(),
            omitted: skill.repeats_omitted,
            model: [llm::lines(skill), words::observation::lines(skill)].concat(),
            gaps: gaps.map(|gap| words::gap_statement(gap, None)).collect(),
            capabilities: capabilities.collect(),
            uses,
        }
    }
}

#[derive(Serialize)]
struct WireFinding<'a> {
    rule: &'a str,
    verdict: Verdict,
    severity: Severity,
    confidence: Confidence,
    stance: Stance,
    message: Cow<'a, str>,
    signals: &'a [String],
    decoded: Option<Vec<&'a str>>,
    /// What a language model said of it.
    opinion: Option<String>,
    /// Why it does not count.
    excuse: Option<String>,
    /// The source first, and the finding's own place last.
    flow: Vec<Stop<'a>>,
    /// The same for each of its other places.
    repeats: Vec<Vec<Stop<'a>>>,
    apart: bool,
}

impl<'a> WireFinding<'a> {
    fn of(fold: &Fold<'a>, skill: &Skill, excuse: Option<String>) -> Self {
        let finding = fold.first;
        let flow = |finding: &'a Finding| {
            let steps = finding.steps.iter();
            let steps = steps.map(|step| (&step.message, &step.location));
            let stops = steps.chain([(&finding.message, &finding.location)]);
            Vec::from_iter(stops.map(|(message, at)| Stop::of(message, at, skill)))
        };
        Self {
            rule: &finding.rule,
            verdict: finding.verdict(),
            severity: finding.severity,
            confidence: finding.confidence,
            stance: finding.stance,
            message: fold.message(),
            signals: &finding.signals,
            opinion: llm::remark(finding),
            decoded: finding.decoded.as_ref().map(|text| text.lines().collect()),
            excuse,
            flow: flow(finding),
            repeats: fold.repeats.iter().copied().map(flow).collect(),
            apart: finding.is_apart(),
        }
    }
}

#[derive(Serialize)]
struct Stop<'a> {
    message: &'a str,
    file: String,
    line: usize,
    /// Each line of source as what comes before the evidence, the evidence, and what follows.
    lines: Vec<[String; 3]>,
}

impl<'a> Stop<'a> {
    fn of(message: &'a str, at: &Location, skill: &Skill) -> Self {
        let mut lines = Vec::new();
        if let Some(excerpt) = &at.excerpt {
            let source = Source::new(&excerpt.text);
            let bounds = [excerpt.highlight.start, excerpt.highlight.end];
            let mut bounds = bounds.map(|bound| source.offset(bound));
            for line in source.text.split('\n') {
                let [from, to] = bounds.map(|bound| bound.min(line.len()));
                let to = to.max(from);
                lines.push([&line[..from], &line[from..to], &line[to..]].map(str::to_owned));
                bounds = bounds.map(|bound| bound.saturating_sub(line.len() + 1));
            }
        }
        Self {
            message,
            file: inside(skill, &at.file, at.member.as_deref()),
            line: at.line,
            lines,
        }
    }
}

/// A file's path from the skill's folder, which the page shows above it.
pub fn inside(skill: &Skill, file: &str, member: Option<&str>) -> String {
    let whole = file_name(file, member);
    let rest = whole
        .strip_prefix(&skill.path)
        .and_then(|rest| rest.strip_prefix(['/', '!']));
    rest.unwrap_or(&whole).to_owned()
}
