//! The JSON for changes, policy and trust.

use serde::Serialize;

use super::WireCapability;
use crate::model::{Change, Comparison, PolicyUse, Suppression, Trust};
use crate::report::words::shifts;

#[derive(Serialize)]
pub struct WireComparison<'a> {
    base: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    merge_base: Option<&'a str>,
    removed: &'a [String],
}

impl<'a> From<&'a Comparison> for WireComparison<'a> {
    fn from(comparison: &'a Comparison) -> Self {
        Self {
            base: &comparison.base,
            merge_base: comparison.commit.as_deref(),
            removed: &comparison.removed,
        }
    }
}

#[derive(Serialize)]
pub struct WirePolicy<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    origin: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    feeds: Vec<WireFeed<'a>>,
    notices: Vec<WireNotice<'a>>,
}

#[derive(Serialize)]
struct WireFeed<'a> {
    file: &'a str,
    entries: usize,
}

#[derive(Serialize)]
struct WireNotice<'a> {
    kind: &'a str,
    message: &'a str,
}

impl<'a> From<&'a PolicyUse> for WirePolicy<'a> {
    fn from(policy: &'a PolicyUse) -> Self {
        let notices = policy.notices.iter().map(|notice| WireNotice {
            kind: notice.kind.as_str(),
            message: &notice.message,
        });
        Self {
            file: policy.file.as_ref().map(|(file, _)| file.as_str()),
            origin: policy
                .file
                .as_ref()
                .map_or("default", |(_, origin)| origin.as_str()),
            baseline: policy.baseline.as_deref(),
            feeds: (policy.feeds.iter())
                .map(|(file, entries)| WireFeed {
                    file,
                    entries: *entries,
                })
                .collect(),
            notices: notices.collect(),
        }
    }
}

#[derive(Serialize)]
pub struct WireChange<'a> {
    kind: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_path: Option<&'a str>,
    whole_verdict: &'a str,
    gained: Vec<WireCapability<'a>>,
    lost: Vec<WireCapability<'a>>,
    summary: Vec<String>,
    fixed: usize,
}

impl<'a> From<&'a Change> for WireChange<'a> {
    fn from(change: &'a Change) -> Self {
        let lines = shifts(change)
            .into_iter()
            .map(|shift| shift.line(usize::MAX, str::to_owned));
        Self {
            kind: change.kind.as_str(),
            previous_path: change.previous_path.as_deref(),
            whole_verdict: change.whole_verdict.as_str(),
            gained: change.gained.iter().map(Into::into).collect(),
            lost: change.lost.iter().map(Into::into).collect(),
            summary: lines.collect(),
            fixed: change.fixed,
        }
    }
}

#[derive(Serialize)]
pub struct WireSuppression<'a> {
    by: &'a str,
    reason: &'a str,
}

impl<'a> From<&'a Suppression> for WireSuppression<'a> {
    fn from(suppression: &'a Suppression) -> Self {
        Self {
            by: suppression.by.as_str(),
            reason: &suppression.reason,
        }
    }
}

#[derive(Serialize)]
pub struct WireTrust {
    tier: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    provenance: Option<&'static str>,
    gates: WireGates,
}

#[derive(Serialize)]
struct WireGates {
    analysis: &'static str,
    semantic: &'static str,
    sandbox: &'static str,
    permissions: &'static str,
}

impl From<Trust> for WireTrust {
    fn from(trust: Trust) -> Self {
        let outcome = |passed| if passed { "passed" } else { "failed" };
        Self {
            tier: trust.tier.as_str(),
            provenance: trust.provenance.map(|source| source.as_str()),
            gates: WireGates {
                analysis: outcome(trust.passes_analysis),
                semantic: trust.passes_semantics.map_or("not-run", outcome),
                sandbox: trust.sandbox.map_or("not-run", |gate| gate.as_str()),
                permissions: outcome(trust.passes_permissions),
            },
        }
    }
}
