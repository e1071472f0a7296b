//! The JSON report. Its fields are a contract: later releases only add to them.
//!
//! The wire types are kept apart from the model, so that a refactoring cannot change the
//! output. They borrow from it, and are made one skill at a time as the report is written.

mod advisories;
pub(super) mod combinations;
mod gate;
mod installed;
pub(super) mod llm;
mod observation;
pub(super) mod source;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::escape::write_json;
use super::{RuleIndex, Summary, VERSION};
use crate::model::{Capability, Finding, Fold, Gap, Location, Report, Skill, Undeclared, Verdict};
use crate::rules::About;
use gate::{WireChange, WireComparison, WirePolicy, WireSuppression, WireTrust};
use llm::{WireOpinion, WireReading, WireUse};

const SCHEMA: u32 = 1;

pub fn write(out: &mut dyn Write, report: &Report, rules: &RuleIndex) -> io::Result<()> {
    let fired = rules.behind(report.skills.iter().flat_map(all_findings));
    let skills = WireSkills(&report.skills);
    write_json(out, &document(report, &Summary::of(report), &fired, skills))
}

/// The whole document, with `skills` in place of the report's own.
pub(super) fn document<'a>(
    report: &'a Report,
    summary: &Summary,
    fired: &[&'a About],
    skills: impl Serialize + 'a,
) -> impl Serialize {
    let excluded = report.excluded.iter().map(|exclusion| WireExclusion {
        pattern: &exclusion.pattern,
        matched: exclusion.matched,
    });
    WireReport {
        schema: SCHEMA,
        version: VERSION,
        summary: WireSummary {
            skills: summary.skills,
            block: summary.block,
            review: summary.review,
            pass: summary.pass,
            incomplete: summary.incomplete,
            complete: summary.is_complete(),
            verdict: summary.verdict().as_str(),
            suppressed: summary.suppressed,
            existing: summary.existing,
        },
        sources: source::wire(&report.sources),
        policy: (&report.policy).into(),
        advisories: report.advisories.as_ref().map(Into::into),
        installed: installed::Wire::of(report),
        comparison: report.comparison.as_ref().map(Into::into),
        llm: report.llm.as_ref().map(Into::into),
        skills,
        combinations: report.combinations.as_ref().map(Into::into),
        gaps: report.gaps.iter().map(WireGap::from).collect(),
        excluded: excluded.collect(),
        rules: by_id(fired),
    }
}

/// A JSON object without the fields that are null.
pub(super) fn present(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// Those that count come first.
pub(super) fn all_findings(skill: &Skill) -> impl Iterator<Item = &Finding> {
    skill.findings.iter().chain(&skill.ledger.set_aside)
}

/// Writes the list of rules, each in the shape that it has in a report.
pub fn write_rules(out: &mut dyn Write, rules: &[&About]) -> io::Result<()> {
    let document = WireRuleList {
        schema: SCHEMA,
        version: VERSION,
        rules: by_id(rules),
    };
    write_json(out, &document)
}

#[derive(Serialize)]
struct WireReport<'a, S> {
    schema: u32,
    version: &'a str,
    summary: WireSummary,
    #[serde(skip_serializing_if = "Option::is_none")]
    sources: Option<Value>,
    policy: WirePolicy<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    advisories: Option<advisories::Wire<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    installed: Option<installed::Wire<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<WireComparison<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    llm: Option<WireUse<'a>>,
    skills: S,
    #[serde(skip_serializing_if = "Option::is_none")]
    combinations: Option<combinations::Wire<'a>>,
    gaps: Vec<WireGap<'a>>,
    excluded: Vec<WireExclusion<'a>>,
    rules: BTreeMap<&'a str, WireRule<'a>>,
}

struct WireSkills<'a>(&'a [Skill]);

impl Serialize for WireSkills<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(WireSkill::from))
    }
}

#[derive(Serialize)]
struct WireRuleList<'a> {
    schema: u32,
    version: &'a str,
    rules: BTreeMap<&'a str, WireRule<'a>>,
}

#[derive(Serialize)]
struct WireSummary {
    skills: usize,
    block: usize,
    review: usize,
    pass: usize,
    incomplete: usize,
    complete: bool,
    verdict: &'static str,
    suppressed: usize,
    existing: usize,
}

#[derive(Serialize)]
struct WireExclusion<'a> {
    pattern: &'a str,
    matched: usize,
}

#[derive(Serialize)]
pub(super) struct WireSkill<'a> {
    path: &'a str,
    name: &'a str,
    kind: &'a str,
    verdict: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict_from: Option<&'a str>,
    complete: bool,
    digest: &'a str,
    files: usize,
    alignment: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    undeclared: Vec<WireUndeclared<'a>>,
    capabilities: Vec<WireCapability<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mentioned: Vec<WireCapability<'a>>,
    findings: Vec<WireFinding<'a>>,
    repeats_omitted: usize,
    gaps: Vec<WireGap<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    excused_gaps: Vec<WireGap<'a>>,
    trust: WireTrust,
    #[serde(skip_serializing_if = "Option::is_none")]
    observation: Option<observation::WireObservation<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<WireChange<'a>>,
    #[serde(flatten)]
    llm: WireReading<'a>,
}

impl<'a> From<&'a Skill> for WireSkill<'a> {
    fn from(skill: &'a Skill) -> Self {
        let gap = |gap: &'a Gap| WireGap {
            digest: skill.digest_for(gap),
            ..gap.into()
        };
        let folds = skill
            .folds()
            .into_iter()
            .chain(Fold::all(&skill.ledger.set_aside));
        Self {
            path: &skill.path,
            name: &skill.name,
            kind: skill.kind.as_str(),
            verdict: skill.verdict.as_str(),
            verdict_from: skill.verdict_from.as_deref(),
            complete: skill.complete,
            digest: &skill.digest,
            files: skill.files,
            alignment: skill.alignment.as_str(),
            undeclared: skill.undeclared.iter().map(Into::into).collect(),
            capabilities: skill.capabilities.iter().map(Into::into).collect(),
            mentioned: skill.ledger.mentioned.iter().map(Into::into).collect(),
            findings: folds.map(|fold| WireFinding::of(&fold, skill)).collect(),
            repeats_omitted: skill.repeats_omitted,
            gaps: skill.gaps.iter().map(gap).collect(),
            excused_gaps: skill.ledger.excused_gaps.iter().map(gap).collect(),
            trust: skill.ledger.trust.into(),
            observation: skill.ledger.observation.as_deref().map(Into::into),
            change: skill.ledger.change.as_ref().map(Into::into),
            llm: WireReading::of(skill),
        }
    }
}

#[derive(Serialize)]
pub(super) struct WireCapability<'a> {
    kind: &'a str,
    target: &'a str,
    action: &'a str,
    class: &'a str,
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<&'a str>,
    line: usize,
}

impl<'a> From<&'a Capability> for WireCapability<'a> {
    fn from(capability: &'a Capability) -> Self {
        Self {
            kind: capability.kind.as_str(),
            target: &capability.target,
            action: capability.action,
            class: capability.class,
            file: &capability.file,
            member: capability.member.as_deref(),
            line: capability.line,
        }
    }
}

#[derive(Serialize)]
struct WireUndeclared<'a> {
    kind: &'a str,
    target: &'a str,
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<&'a str>,
    line: usize,
}

impl<'a> From<&'a Undeclared> for WireUndeclared<'a> {
    fn from(act: &'a Undeclared) -> Self {
        Self {
            kind: &act.kind,
            target: &act.target,
            file: &act.file,
            member: act.member.as_deref(),
            line: act.line,
        }
    }
}

#[derive(Serialize)]
struct WireFinding<'a> {
    rule: &'a str,
    category: &'a str,
    severity: &'a str,
    confidence: &'a str,
    verdict: &'a str,
    #[serde(flatten)]
    first: WireOccurrence<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suppressed: Option<WireSuppression<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    llm: Option<WireOpinion<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    apart: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    also_at: Vec<WireOccurrence<'a>>,
}

impl<'a> WireFinding<'a> {
    fn of(fold: &Fold<'a>, skill: &'a Skill) -> Self {
        let finding = fold.first;
        let repeats = fold.repeats.iter();
        Self {
            rule: &finding.rule,
            category: finding.category.as_str(),
            severity: finding.severity.as_str(),
            confidence: finding.confidence.as_str(),
            verdict: finding.verdict().as_str(),
            first: WireOccurrence {
                message: fold.message(),
                ..WireOccurrence::of(finding, skill)
            },
            change: finding.ruling.novelty.map(|novelty| novelty.as_str()),
            suppressed: finding.ruling.suppression.as_ref().map(Into::into),
            llm: WireOpinion::of(finding),
            apart: finding.is_apart(),
            also_at: repeats.map(|one| WireOccurrence::of(one, skill)).collect(),
        }
    }
}

/// What each place of a finding has for itself.
#[derive(Serialize)]
struct WireOccurrence<'a> {
    message: Cow<'a, str>,
    #[serde(flatten)]
    location: WireLocation<'a>,
    steps: Vec<WireStep<'a>>,
    stance: &'a str,
    signals: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    decoded: Option<&'a str>,
    fingerprint: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file_digest: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<&'a str>,
}

impl<'a> WireOccurrence<'a> {
    fn of(finding: &'a Finding, skill: &'a Skill) -> Self {
        let steps = finding.steps.iter().map(|step| WireStep {
            message: &step.message,
            location: (&step.location).into(),
        });
        Self {
            message: finding.message.as_str().into(),
            location: (&finding.location).into(),
            steps: steps.collect(),
            stance: finding.stance.as_str(),
            signals: &finding.signals,
            decoded: finding.decoded.as_deref(),
            fingerprint: &finding.fingerprint,
            file_digest: skill.digest_of(skill.entry_at(&finding.location)),
            target: finding.identity.share.as_ref().map(|share| &*share.name),
        }
    }
}

#[derive(Serialize)]
struct WireStep<'a> {
    message: &'a str,
    #[serde(flatten)]
    location: WireLocation<'a>,
}

#[derive(Serialize)]
struct WireLocation<'a> {
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<&'a str>,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<&'a str>,
}

impl<'a> From<&'a Location> for WireLocation<'a> {
    fn from(location: &'a Location) -> Self {
        Self {
            file: &location.file,
            member: location.member.as_deref(),
            line: location.line,
            column: location.column,
            end_line: location.end_line,
            end_column: location.end_column,
            snippet: location.excerpt.as_ref().map(|e| e.text.as_str()),
        }
    }
}

#[derive(Serialize)]
struct WireGap<'a> {
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<&'a str>,
    reason: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    digest: Option<&'a str>,
}

impl<'a> From<&'a Gap> for WireGap<'a> {
    fn from(gap: &'a Gap) -> Self {
        Self {
            file: &gap.file,
            member: gap.member.as_deref(),
            reason: &gap.reason,
            digest: None,
        }
    }
}

#[derive(Serialize)]
struct WireRule<'a> {
    title: &'a str,
    category: &'a str,
    severity: &'a str,
    confidence: &'a str,
    verdict: &'a str,
    why: &'a str,
    remedy: &'a str,
    mappings: WireMappings<'a>,
}

#[derive(Serialize)]
struct WireMappings<'a> {
    skillscan: &'a [String],
    owasp: &'a [String],
    cwe: &'a [u32],
}

fn by_id<'a>(rules: &[&'a About]) -> BTreeMap<&'a str, WireRule<'a>> {
    let wire = |about: &'a About| WireRule {
        title: &about.title,
        category: about.category.as_str(),
        severity: about.severity.as_str(),
        confidence: about.confidence.as_str(),
        verdict: Verdict::of(about.severity, about.confidence).as_str(),
        why: about.why.trim(),
        remedy: about.remedy.trim(),
        mappings: WireMappings {
            skillscan: &about.skillscan,
            owasp: &about.owasp,
            cwe: &about.cwe,
        },
    };
    let entries = rules.iter().map(|about| (about.id.as_str(), wire(about)));
    entries.collect()
}

#[cfg(test)]
mod tests;
