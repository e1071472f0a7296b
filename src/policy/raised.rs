//! Findings that are raised after the analysis, when the package's text is no longer at hand.

use crate::model::{Exposure, Finding, Identity, Location, Skill, Spot, Stance, name_real_file};
use crate::package::join_paths_in;
use crate::rules::About;

/// `at`, which is relative to the package, as findings name it.
pub fn locate(at: &Spot, skill: &Skill) -> Spot {
    let archive = skill.ledger.archive.as_deref();
    let innermost = skill.ledger.facts.innermost_archive.as_deref().or(archive);
    let mut located = Spot {
        file: join_paths_in(innermost, &skill.path, &at.file),
        ..at.clone()
    };
    if let Some(archive) = archive {
        name_real_file(archive, &mut located.file, &mut located.member);
    }
    located
}

/// The fingerprint is made from `evidence` and `variant`.
pub fn finding(
    rule: &About,
    message: String,
    at: Spot,
    evidence: blake3::Hash,
    variant: &str,
) -> Finding {
    let fingerprint = blake3::keyed_hash(evidence.as_bytes(), variant.as_bytes());
    Finding {
        rule: rule.id.clone(),
        category: rule.category,
        severity: rule.severity,
        confidence: rule.confidence,
        message,
        location: Location {
            file: at.file,
            member: at.member,
            line: at.line,
            column: 1,
            end_line: at.line,
            end_column: 1,
            excerpt: None,
        },
        steps: Vec::new(),
        stance: Stance::Called,
        signals: Vec::new(),
        decoded: None,
        fingerprint: fingerprint.to_hex()[..32].to_owned(),
        identity: Identity {
            evidence: evidence.into(),
            exposure: Exposure::Reached,
            ..Identity::default()
        },
        ruling: Default::default(),
    }
}
