//! One skill in an agent's report.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use super::{Shortlist, Untrusted, path, text};
use crate::model::{Capability, Fold, Gap, Mark, Skill, file_name};
use crate::report::words::installed::NAME_LENGTH;
use crate::report::words::{llm, other_places, rank, remark};

const PLACES_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct WireSkill<'a> {
    path: Untrusted,
    name: Untrusted,
    kind: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    candidate: bool,
    verdict: &'static str,
    complete: bool,
    /// Only with the model stage. Otherwise the summary speaks for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    read_by_model: Option<bool>,
    /// The outcome of the sandbox gate, when it was observed.
    #[serde(skip_serializing_if = "Option::is_none")]
    sandbox: Option<&'static str>,
    digest: &'a str,
    alignment: &'static str,
    #[serde(skip_serializing_if = "Shortlist::is_empty")]
    undeclared: Shortlist<&'a str>,
    findings: Shortlist<WireFinding<'a>>,
    capabilities: Shortlist<WireCapability>,
    #[serde(skip_serializing_if = "Shortlist::is_empty")]
    gaps: Shortlist<WireGap>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<WireChange>,
}

impl<'a> WireSkill<'a> {
    pub fn of(skill: &'a Skill, candidate: bool, limit: usize) -> Self {
        let mut findings =
            Shortlist::of(skill.folds(), limit, |fold| WireFinding::of(&fold, limit));
        findings.omitted += skill.repeats_omitted;
        // A target may be the words of a hidden order, so only the kinds are given.
        let kinds = BTreeSet::from_iter(skill.undeclared.iter().map(|act| act.kind.as_str()));
        Self {
            path: path(&skill.path),
            name: Untrusted::new(&skill.name, NAME_LENGTH),
            kind: skill.kind.as_str(),
            candidate,
            verdict: skill.verdict.as_str(),
            complete: skill.complete,
            read_by_model: skill.ledger.llm.as_ref().map(|_| llm::is_read(skill)),
            sandbox: skill.ledger.trust.sandbox.map(|gate| gate.as_str()),
            digest: &skill.digest,
            alignment: skill.alignment.as_str(),
            undeclared: Shortlist::of(kinds, limit, |kind| kind),
            findings,
            capabilities: capabilities(&skill.capabilities, limit),
            gaps: Shortlist::of(&skill.gaps, limit, WireGap::of),
            change: skill.ledger.change.as_ref().map(|change| WireChange {
                kind: change.kind.as_str(),
                whole_verdict: change.whole_verdict.as_str(),
                gained: capabilities(&change.gained, limit),
                lost: capabilities(&change.lost, limit),
            }),
        }
    }
}

#[derive(Serialize)]
struct WireFinding<'a> {
    rule: &'a str,
    verdict: &'static str,
    severity: &'static str,
    confidence: &'static str,
    message: Untrusted,
    file: Untrusted,
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Untrusted>,
    /// What an author encoded or hid is kept from the reader that it was meant for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    decoded_text_withheld: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    signals: Vec<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    apart: bool,
    #[serde(skip_serializing_if = "Shortlist::is_empty")]
    also_at: Shortlist<Untrusted>,
}

impl<'a> WireFinding<'a> {
    fn of(fold: &Fold<'a>, limit: usize) -> Self {
        let (finding, message) = (fold.first, fold.message());
        let place = &finding.location;
        let is_withheld = finding.decoded.is_some();
        // A message ends with the words that it quotes.
        let quoted = message.split_once(": “").filter(|_| is_withheld);
        let excerpt = place.excerpt.as_ref().filter(|_| !is_withheld);
        let evidence = excerpt.and_then(|excerpt| excerpt.text.get(excerpt.highlight.clone()));
        let known = Mark::ALL.iter().filter_map(|mark| mark.signal());
        Self {
            rule: &finding.rule,
            verdict: finding.verdict().as_str(),
            severity: finding.severity.as_str(),
            confidence: finding.confidence.as_str(),
            message: text(quoted.map_or(&message, |(act, _)| act)),
            file: path(&file_name(&place.file, place.member.as_deref())),
            line: place.line,
            evidence: evidence.filter(|evidence| !evidence.is_empty()).map(text),
            decoded_text_withheld: is_withheld,
            apart: finding.is_apart(),
            also_at: Shortlist::of(other_places(fold), limit.min(PLACES_SHOWN), |at| path(&at)),
            signals: known
                .filter(|signal| finding.signals.iter().any(|own| own == signal))
                .collect(),
        }
    }
}

#[derive(Serialize)]
struct WireCapability {
    action: &'static str,
    class: &'static str,
    target: Untrusted,
}

/// The kinds take turns, so that a hundred files cannot crowd out the one host.
fn capabilities(all: &[Capability], limit: usize) -> Shortlist<WireCapability> {
    let mut sorted: Vec<_> = all.iter().collect();
    sorted.sort_by_key(|one| (rank(one.kind), Reverse(remark(one).is_some())));
    let kinds = sorted.chunk_by(|a, b| a.kind == b.kind);
    let mut turns: Vec<_> = kinds.flat_map(|same| same.iter().enumerate()).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    Shortlist::of(turns, limit, |(_, capability)| WireCapability {
        action: capability.action,
        class: capability.class,
        target: Untrusted::new(&capability.target, NAME_LENGTH),
    })
}

#[derive(Serialize)]
struct WireChange {
    kind: &'static str,
    whole_verdict: &'static str,
    gained: Shortlist<WireCapability>,
    lost: Shortlist<WireCapability>,
}

#[derive(Serialize)]
pub struct WireGap {
    file: Untrusted,
    reason: Untrusted,
}

impl WireGap {
    pub fn of(gap: &Gap) -> Self {
        Self {
            file: path(&file_name(&gap.file, gap.member.as_deref())),
            reason: text(&gap.reason),
        }
    }
}
