//! A finding as it is stored.

use serde::{Deserialize, Serialize};

use super::{all, is_default};
use crate::model::{
    Category, Confidence, Excerpt, Exposure, Finding, Identity, Location, Opinion, Ruling,
    Severity, Share, Stance, Step, Suppression, Suppressor, Verdict,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredFinding {
    rule: String,
    category: Category,
    severity: Severity,
    confidence: Confidence,
    /// For queries. It follows from the other fields.
    verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    level: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    opinion: Option<Box<Opinion>>,
    message: String,
    at: StoredLocation,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    steps: Vec<StoredStep>,
    stance: Stance,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    signals: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    decoded: Option<String>,
    fingerprint: String,
    evidence: String,
    exposure: Exposure,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    files: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hosts: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    opaque: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    via: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    apart: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    share: Option<Box<Share>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    suppressed: Option<(Suppressor, String)>,
}

#[derive(Serialize, Deserialize)]
struct StoredStep {
    message: String,
    at: StoredLocation,
}

#[derive(Serialize, Deserialize)]
struct StoredLocation {
    file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    member: Option<String>,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    /// The text, and the first and last byte of the evidence in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    excerpt: Option<(String, usize, usize)>,
}

impl From<Finding> for StoredFinding {
    fn from(finding: Finding) -> Self {
        let step = |step: Step| StoredStep {
            message: step.message,
            at: step.location.into(),
        };
        Self {
            verdict: finding.verdict(),
            level: finding.ruling.level,
            opinion: finding.ruling.opinion,
            rule: finding.rule,
            category: finding.category,
            severity: finding.severity,
            confidence: finding.confidence,
            message: finding.message,
            at: finding.location.into(),
            steps: finding.steps.into_iter().map(step).collect(),
            stance: finding.stance,
            signals: finding.signals,
            decoded: finding.decoded,
            fingerprint: finding.fingerprint,
            evidence: blake3::Hash::from(finding.identity.evidence).to_string(),
            exposure: finding.identity.exposure,
            files: finding.identity.files,
            hosts: finding.identity.hosts,
            opaque: finding.identity.is_opaque,
            via: finding.identity.via,
            apart: finding.identity.is_apart,
            share: finding.identity.share,
            suppressed: finding.ruling.suppression.map(|s| (s.by, s.reason)),
        }
    }
}

impl From<StoredFinding> for Finding {
    fn from(stored: StoredFinding) -> Self {
        let suppression = |(by, reason)| Suppression { by, reason };
        Self {
            rule: stored.rule,
            category: stored.category,
            severity: stored.severity,
            confidence: stored.confidence,
            message: stored.message,
            location: stored.at.into(),
            steps: all(stored.steps),
            stance: stored.stance,
            signals: stored.signals,
            decoded: stored.decoded,
            fingerprint: stored.fingerprint,
            identity: Identity {
                evidence: blake3::Hash::from_hex(&stored.evidence).map_or([0; 32], Into::into),
                exposure: stored.exposure,
                files: stored.files,
                hosts: stored.hosts,
                is_opaque: stored.opaque,
                via: stored.via,
                is_apart: stored.apart,
                share: stored.share,
            },
            ruling: Ruling {
                level: stored.level,
                opinion: stored.opinion,
                suppression: stored.suppressed.map(suppression),
                ..Ruling::default()
            },
        }
    }
}

impl From<StoredStep> for Step {
    fn from(stored: StoredStep) -> Self {
        Self {
            message: stored.message,
            location: stored.at.into(),
        }
    }
}

impl From<Location> for StoredLocation {
    fn from(location: Location) -> Self {
        let excerpt = |Excerpt { text, highlight }| (text, highlight.start, highlight.end);
        Self {
            file: location.file,
            member: location.member,
            line: location.line,
            column: location.column,
            end_line: location.end_line,
            end_column: location.end_column,
            excerpt: location.excerpt.map(excerpt),
        }
    }
}

impl From<StoredLocation> for Location {
    fn from(stored: StoredLocation) -> Self {
        let excerpt = |(text, start, end)| Excerpt {
            text,
            highlight: start..end,
        };
        Self {
            file: stored.file,
            member: stored.member,
            line: stored.line,
            column: stored.column,
            end_line: stored.end_line,
            end_column: stored.end_column,
            excerpt: stored.excerpt.map(excerpt),
        }
    }
}
