//! A judged package as it is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::finding::StoredFinding;
use super::paths::{Packing, by_name};
use super::{all, is_default};
use crate::catalog::secrets::redact_path;
use crate::model::{
    Action, Alignment, Capability, CapabilityKind, Checksum, Class, Facts, FileRecord, Gap, Ledger,
    Listing, Outcome, PackageKind, Provenance, Signals, Skill, Tier, Trust, Undeclared,
    UsedAddress, Verdict,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredSkill {
    path: String,
    name: String,
    kind: PackageKind,
    verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    verdict_from: Option<String>,
    complete: bool,
    digest: String,
    files: usize,
    alignment: Alignment,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    undeclared: Vec<Undeclared>,
    capabilities: Vec<StoredCapability>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    mentioned: Vec<StoredCapability>,
    findings: Vec<StoredFinding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    suppressed: Vec<StoredFinding>,
    #[serde(default, skip_serializing_if = "is_default")]
    repeats_omitted: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    gaps: Vec<StoredGap>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    excused_gaps: Vec<StoredGap>,
    /// Each entry's digest, by its path from the package's folder.
    entries: BTreeMap<String, Option<String>>,
    trust: StoredTrust,
    #[serde(default, skip_serializing_if = "is_default")]
    scripts: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    publisher: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    downloads: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    broken_metadata: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unjudged_digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    steady_digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    nested_digest: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    unhashed_nested: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    archive: Option<Packing>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    addresses: Vec<UsedAddress>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    checksums: Vec<Checksum>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    return_of: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    signals: Signals,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    llm: Option<Box<Outcome>>,
}

/// The fields of a [`StoredSkill`] that an analysis has, and its results lack.
#[derive(Deserialize)]
pub struct Inventory {
    #[serde(default)]
    pub addresses: Vec<UsedAddress>,
    #[serde(default)]
    pub checksums: Vec<Checksum>,
}

#[derive(Serialize, Deserialize)]
struct StoredTrust {
    tier: Tier,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    provenance: Option<Provenance>,
    analysis: bool,
    permissions: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    semantics: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredCapability {
    kind: CapabilityKind,
    target: String,
    action: String,
    class: String,
    file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    member: Option<String>,
    line: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StoredGap {
    file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    member: Option<String>,
    reason: String,
}

impl From<Skill> for StoredSkill {
    fn from(skill: Skill) -> Self {
        let ledger = skill.ledger;
        let entries = ledger.files.into_values();
        let archives = ledger.archive.zip(ledger.facts.innermost_archive);
        Self {
            path: skill.path,
            name: skill.name,
            kind: skill.kind,
            verdict: skill.verdict,
            verdict_from: skill.verdict_from,
            complete: skill.complete,
            digest: skill.digest,
            files: skill.files,
            alignment: skill.alignment,
            undeclared: skill.undeclared,
            capabilities: all(skill.capabilities),
            mentioned: all(ledger.mentioned),
            findings: all(skill.findings),
            suppressed: all(ledger.set_aside),
            repeats_omitted: skill.repeats_omitted,
            gaps: all(skill.gaps),
            excused_gaps: all(ledger.excused_gaps),
            entries: entries
                .map(|file| (redact_path(&file.path).into_owned(), file.digest))
                .collect(),
            trust: StoredTrust {
                tier: ledger.trust.tier,
                provenance: ledger.trust.provenance,
                analysis: ledger.trust.passes_analysis,
                permissions: ledger.trust.passes_permissions,
                semantics: ledger.trust.passes_semantics,
            },
            scripts: ledger.facts.has_scripts,
            publisher: ledger.facts.listing.publisher,
            version: ledger.facts.listing.version,
            downloads: ledger.facts.listing.downloads,
            broken_metadata: ledger.facts.has_broken_listing,
            unjudged_digest: ledger.facts.unjudged_digest,
            steady_digest: ledger.facts.steady_digest,
            nested_digest: ledger.facts.nested_digest,
            unhashed_nested: ledger.facts.has_unhashed_nested,
            archive: archives.map(|(file, innermost)| Packing { file, innermost }),
            addresses: ledger.addresses,
            checksums: ledger.checksums,
            return_of: ledger.facts.return_of,
            signals: ledger.signals,
            llm: ledger.llm,
        }
    }
}

impl From<StoredSkill> for Skill {
    fn from(stored: StoredSkill) -> Self {
        let records = stored.entries.into_iter();
        let records = records.map(|(path, digest)| FileRecord { path, digest });
        let (archive, innermost_archive) = stored.archive.map(|p| (p.file, p.innermost)).unzip();
        let ledger = Ledger {
            files: by_name(innermost_archive.as_deref(), &stored.path, records),
            archive,
            addresses: stored.addresses,
            checksums: stored.checksums,
            signals: stored.signals,
            llm: stored.llm,
            mentioned: all(stored.mentioned),
            set_aside: all(stored.suppressed),
            excused_gaps: all(stored.excused_gaps),
            facts: Facts {
                has_scripts: stored.scripts,
                listing: Listing {
                    publisher: stored.publisher,
                    version: stored.version,
                    downloads: stored.downloads,
                },
                has_broken_listing: stored.broken_metadata,
                unjudged_digest: stored.unjudged_digest,
                steady_digest: stored.steady_digest,
                nested_digest: stored.nested_digest,
                has_unhashed_nested: stored.unhashed_nested,
                innermost_archive,
                return_of: stored.return_of,
                ..Facts::default()
            },
            trust: Trust {
                passes_semantics: stored.trust.semantics,
                sandbox: None,
                tier: stored.trust.tier,
                provenance: stored.trust.provenance,
                passes_analysis: stored.trust.analysis,
                passes_permissions: stored.trust.permissions,
            },
            ..Ledger::default()
        };
        Self {
            path: stored.path,
            name: stored.name,
            kind: stored.kind,
            verdict: stored.verdict,
            verdict_from: stored.verdict_from,
            complete: stored.complete,
            digest: stored.digest,
            files: stored.files,
            alignment: stored.alignment,
            undeclared: stored.undeclared,
            capabilities: all(stored.capabilities),
            findings: all(stored.findings),
            repeats_omitted: stored.repeats_omitted,
            gaps: all(stored.gaps),
            ledger,
        }
    }
}

impl From<Capability> for StoredCapability {
    fn from(capability: Capability) -> Self {
        Self {
            kind: capability.kind,
            target: capability.target,
            action: capability.action.to_owned(),
            class: capability.class.to_owned(),
            file: capability.file,
            member: capability.member,
            line: capability.line,
        }
    }
}

impl From<StoredCapability> for Capability {
    fn from(stored: StoredCapability) -> Self {
        // Another release may have had words that this one lacks.
        let unknown = "unknown";
        Self {
            kind: stored.kind,
            target: stored.target,
            action: Action::named(&stored.action).map_or(unknown, Action::as_str),
            class: Class::named(&stored.class).map_or(unknown, Class::as_str),
            file: stored.file,
            member: stored.member,
            line: stored.line,
        }
    }
}

impl From<Gap> for StoredGap {
    fn from(gap: Gap) -> Self {
        Self {
            file: gap.file,
            member: gap.member,
            reason: gap.reason,
        }
    }
}

impl From<StoredGap> for Gap {
    fn from(stored: StoredGap) -> Self {
        Self {
            file: stored.file,
            member: stored.member,
            reason: stored.reason,
        }
    }
}
