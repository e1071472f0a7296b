//! The words for findings and gaps, and their order.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::llm;
use crate::model::{
    ChangeKind, Finding, Fold, Gap, Novelty, Report, Skill, Suppressor, Undeclared, file_name,
};
use crate::support::text::shortlist;

const PLACES_SHOWN: usize = 5;
/// GitHub shows no more locations of one result.
const PLACES_MARKED: usize = 100;

pub const WORSE: &str = "it was there before, but this change reaches or strengthens it";

pub fn is_worse(finding: &Finding) -> bool {
    finding.ruling.novelty == Some(Novelty::Worse)
}

pub const APART: &str = "nothing that a host loads reaches this file";
pub const APART_HEADING: &str = "Apart from what the plugin loads";
pub const APART_MEANING: &str =
    "nothing that a host loads reaches these files, so they give at most review";

/// Each place that a fold's repeats add, once.
pub fn other_places(fold: &Fold) -> Vec<String> {
    let mut seen = HashSet::from([place(fold.first)]);
    let places = fold.repeats.iter().map(|repeat| place(repeat));
    places.filter(|place| seen.insert(place.clone())).collect()
}

/// The first of those places, each as `quote` writes it, and how many more there are.
pub fn also_at(fold: &Fold, quote: impl Fn(&str) -> String) -> Option<String> {
    let places: Vec<_> = other_places(fold).iter().map(|at| quote(at)).collect();
    (!places.is_empty()).then(|| shortlist(&places, PLACES_SHOWN))
}

pub fn place(finding: &Finding) -> String {
    let at = &finding.location;
    format!("{}:{}", file_name(&at.file, at.member.as_deref()), at.line)
}

/// As in `network use: a.example at run.sh:3`.
pub fn undeclared(act: &Undeclared) -> String {
    let file = file_name(&act.file, act.member.as_deref());
    format!("{}: {} at {file}:{}", act.kind, act.target, act.line)
}

/// A finding in one sentence, for services that show nothing else.
pub fn statement(fold: &Fold) -> String {
    let (finding, mut text) = (fold.first, fold.message().into_owned());
    if let Some(member) = &finding.location.member {
        text += &format!(" (in {member}, line {})", finding.location.line);
    }
    if is_worse(finding) {
        text += &format!("; {WORSE}");
    }
    if finding.is_apart() {
        text += &format!("; {APART}");
    }
    text.extend(llm::remark(finding).map(|remark| format!("; the model says {remark}")));
    text.extend(also_at(fold, str::to_owned).map(|places| format!("; also at {places}")));
    text
}

/// A finding's line in its real file. An archive has no lines.
pub fn line_in_file(finding: &Finding) -> usize {
    if finding.location.member.is_some() {
        1
    } else {
        finding.location.line.max(1)
    }
}

/// What services mark in the source.
pub fn worst_first(report: &Report) -> Vec<(&Skill, Fold<'_>)> {
    let skills = report.skills.iter();
    let mut folds: Vec<_> = skills
        .flat_map(|skill| marks(skill).into_iter().map(move |fold| (skill, fold)))
        .collect();
    folds.sort_by_key(|(_, fold)| Reverse(fold.first.strength()));
    folds
}

/// What is new in a package that was there before is marked at each of its lines.
pub fn marks(skill: &Skill) -> Vec<Fold<'_>> {
    let is_edited = (skill.ledger.change.iter()).any(|change| change.kind != ChangeKind::Added);
    let mut suppressions = (skill.ledger.set_aside.iter()).flat_map(|old| &old.ruling.suppression);
    if is_edited || suppressions.any(|suppression| suppression.by == Suppressor::Baseline) {
        return skill.findings.iter().map(Fold::alone).collect();
    }
    let mut marks = Vec::new();
    for fold in skill.folds() {
        let all: Vec<_> = fold.each().collect();
        marks.extend(all.chunks(PLACES_MARKED).map(|some| Fold {
            first: some[0],
            repeats: some[1..].to_vec(),
        }));
    }
    marks
}

/// Every gap that counts, with the digest that would accept it.
pub fn gaps(report: &Report) -> impl Iterator<Item = (&Gap, Option<&str>)> {
    let skills = report.skills.iter();
    let inside = skills.flat_map(|skill| skill.gaps.iter().map(|gap| (gap, skill.digest_for(gap))));
    report.gaps.iter().map(|gap| (gap, None)).chain(inside)
}

pub fn gap_statement(gap: &Gap, digest: Option<&str>) -> String {
    let name = file_name(&gap.file, gap.member.as_deref());
    let digest = digest.map(|digest| format!(" (digest {digest})"));
    format!("{name}: {}{}", gap.reason, digest.unwrap_or_default())
}
