//! What a run rested on, as it is stored.

use serde::{Deserialize, Serialize};

use super::all;
use super::skill::StoredGap;
use crate::audit::Shard;
use crate::model::{
    AdvisoryUse, Category, Confidence, Exclusion, FailOn, Gap, LlmUse, Notice, NoticeKind,
    PolicyOrigin, PolicyUse, Report, Severity, SourceKind, SourceRecord,
};
use crate::rules::About;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredRun {
    /// The mirror's path, as reports show it.
    pub mirror: String,
    pub shard: Option<Shard>,
    /// What all shards of one audit have in common: each thing's name and identity.
    pub basis: Vec<(String, String)>,
    /// The policy's.
    pub fail_on: Option<FailOn>,
    pub policy_file: Option<(String, PolicyOrigin)>,
    pub baseline: Option<String>,
    pub feeds: Vec<(String, usize)>,
    pub policy_notices: Vec<(NoticeKind, String)>,
    pub stale_baseline_entries: usize,
    pub advisories: Option<AdvisoryUse>,
    pub llm: Option<LlmUse>,
    /// The path and SHA-256 of a mirror that is one archive.
    pub archives: Vec<(String, String)>,
    pub gaps: Vec<StoredGap>,
    pub excluded: Vec<(String, usize)>,
    pub strays: Strays,
    /// When an audit began to read the mirror, in microseconds since 1970.
    pub read_at: Option<i64>,
    /// The same for each shard of a merge.
    pub merged: Vec<(Shard, i64)>,
    /// Why skills that seem better than in the last run are not counted as fixed.
    pub shortfall: Option<String>,
}

/// The rows of the operator's metadata that were given to no skill.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Strays {
    pub file: String,
    /// How many rows the file has.
    pub rows: usize,
    /// Those that name no skill, or several. Every shard finds the same.
    pub unmatched: usize,
    /// Those whose slug is that of another publisher's skill. A shard finds only its own.
    pub disowned: usize,
    /// The first one's line, and the skill that it names.
    pub first: Option<(u64, String)>,
}

impl Strays {
    pub fn note(&mut self, line: u64, skill: &str) {
        if self.first.as_ref().is_none_or(|(first, _)| line < *first) {
            self.first = Some((line, skill.to_owned()));
        }
    }

    pub fn notice(&self) -> Option<String> {
        let (line, skill) = self.first.as_ref()?;
        Some(format!(
            "{}: {} of {} rows match no skill, several, or another publisher's; the first is `{skill}` on line {line}",
            self.file,
            self.unmatched + self.disowned,
            self.rows,
        ))
    }
}

impl StoredRun {
    /// What a search found besides packages.
    pub fn of_search(sources: &[SourceRecord], gaps: &[Gap], excluded: &[Exclusion]) -> Self {
        let archive = |record: &SourceRecord| Some((record.source.clone(), record.sha256.clone()?));
        let exclusion = |exclusion: &Exclusion| (exclusion.pattern.clone(), exclusion.matched);
        Self {
            archives: sources.iter().filter_map(archive).collect(),
            gaps: all(gaps.to_vec()),
            excluded: excluded.iter().map(exclusion).collect(),
            ..Self::default()
        }
    }

    pub fn set_policy(&mut self, policy: PolicyUse) {
        let notices = policy.notices.into_iter();
        self.policy_notices = notices.map(|n| (n.kind, n.message)).collect();
        (self.policy_file, self.baseline) = (policy.file, policy.baseline);
        self.feeds = policy.feeds;
    }

    /// All of a report but its skills.
    pub fn frame(&self) -> Report {
        let notice = |(kind, message)| Notice { kind, message };
        let mut policy = PolicyUse {
            file: self.policy_file.clone(),
            baseline: self.baseline.clone(),
            feeds: self.feeds.clone(),
            notices: self.policy_notices.iter().cloned().map(notice).collect(),
        };
        policy.note_stale_baseline(self.stale_baseline_entries);
        let exclusion = |(pattern, matched)| Exclusion { pattern, matched };
        let archive = |(source, sha256): &(String, String)| SourceRecord {
            sha256: Some(sha256.clone()),
            ..SourceRecord::new(source, SourceKind::Archive)
        };
        Report {
            llm: self.llm.clone(),
            sources: self.archives.iter().map(archive).collect(),
            excluded: self.excluded.iter().cloned().map(exclusion).collect(),
            gaps: all(self.gaps.clone()),
            policy,
            advisories: self.advisories.clone(),
            ..Report::default()
        }
    }
}

/// A rule's description, kept so that a report needs neither `--rules` nor the same release.
#[derive(Serialize, Deserialize)]
pub struct StoredRule {
    id: String,
    category: Category,
    title: String,
    severity: Severity,
    confidence: Confidence,
    skillscan: Vec<String>,
    owasp: Vec<String>,
    cwe: Vec<u32>,
    why: String,
    remedy: String,
}

impl From<&About> for StoredRule {
    fn from(about: &About) -> Self {
        Self {
            id: about.id.clone(),
            category: about.category,
            title: about.title.clone(),
            severity: about.severity,
            confidence: about.confidence,
            skillscan: about.skillscan.clone(),
            owasp: about.owasp.clone(),
            cwe: about.cwe.clone(),
            why: about.why.clone(),
            remedy: about.remedy.clone(),
        }
    }
}

impl From<StoredRule> for About {
    fn from(stored: StoredRule) -> Self {
        Self {
            id: stored.id,
            category: stored.category,
            title: stored.title,
            severity: stored.severity,
            confidence: stored.confidence,
            skillscan: stored.skillscan,
            owasp: stored.owasp,
            cwe: stored.cwe,
            why: stored.why,
            remedy: stored.remedy,
            fires: Vec::new(),
            quiet: Vec::new(),
        }
    }
}
