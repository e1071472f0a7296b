//! The policy entries that would accept a report's findings, ready to paste.

use crate::model::{PolicyUse, Report, Skill, Verdict};

pub const ADVICE: &str =
    "To accept a finding that you have checked, add its entry to skillvet.toml";

/// Worst first. Someone who vets a stranger's skill is not invited to accept a block.
pub fn entries(report: &Report, verbose: bool, is_shown: impl Fn(&Skill) -> bool) -> Vec<&str> {
    let is_maintainer =
        verbose || report.policy != PolicyUse::default() || report.comparison.is_some();
    let folds = super::worst_first(report);
    let findings = folds
        .iter()
        .filter(|(skill, _)| is_shown(skill))
        .flat_map(|(_, fold)| fold.each());
    findings
        .filter(|finding| is_maintainer || finding.verdict() < Verdict::Block)
        .filter_map(|finding| finding.ruling.entry.as_deref())
        .collect()
}
