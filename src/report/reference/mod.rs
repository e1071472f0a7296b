//! Describes the rules themselves: as a table, one at a time, or as the reference page.

pub mod explanation;
pub mod markdown;
pub mod table;
#[cfg(test)]
mod tests;

use crate::model::Verdict;
use crate::rules::About;

/// The verdict that the rule's usual severity and confidence give.
fn usual_verdict(about: &About) -> Verdict {
    Verdict::of(about.severity, about.confidence)
}

/// Such as `SkillScan E2`, `OWASP AST01` and `CWE-522`.
fn mappings(about: &About) -> Vec<String> {
    let skillscan = about.skillscan.iter().map(|id| format!("SkillScan {id}"));
    let owasp = about.owasp.iter().map(|id| format!("OWASP {id}"));
    let cwe = about.cwe.iter().map(|id| format!("CWE-{id}"));
    skillscan.chain(owasp).chain(cwe).collect()
}
