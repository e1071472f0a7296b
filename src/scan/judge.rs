//! One package from bytes to verdict, and the verdicts of packages that lie inside others.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::evidence::{Evidence, redacted};
use super::profile;
use crate::flow::{self, Analysis};
use crate::model::{Alignment, Finding, Gap, MAX_REACH_ROUNDS, Skill, Verdict};
use crate::package::{Package, Site};
use crate::rules::RuleSet;

/// A bug met in one package costs that package alone.
pub fn site(site: &Site, rules: &RuleSet) -> Skill {
    catch_unwind(AssertUnwindSafe(|| read_and_judge(site, rules))).unwrap_or_else(|_| Skill {
        path: site.path.clone(),
        name: site.path.rsplit('/').next().unwrap_or_default().to_owned(),
        kind: site.kind,
        verdict: Verdict::Review,
        verdict_from: None,
        complete: false,
        digest: String::new(),
        files: 0,
        alignment: Alignment::Match,
        capabilities: Vec::new(),
        findings: Vec::new(),
        repeats_omitted: 0,
        gaps: vec![Gap {
            file: site.path.clone(),
            member: None,
            reason: "skillvet crashed on this package".into(),
        }],
    })
}

fn read_and_judge(site: &Site, rules: &RuleSet) -> Skill {
    let mut package = site.load();
    let mut analysis = flow::analyse(&package);
    for round in 0.. {
        let reached = analysis
            .wanted
            .iter()
            .filter(|path| site.reach(&mut package, path))
            .count();
        if reached == 0 {
            break;
        }
        analysis = flow::analyse(&package);
        if round == MAX_REACH_ROUNDS {
            let reason = format!(
                "its chain of files outside its folder is more than {MAX_REACH_ROUNDS} long"
            );
            package.gaps.push(Gap {
                file: package.path.clone(),
                member: None,
                reason,
            });
            break;
        }
    }
    judge(&package, analysis, rules)
}

pub fn judge(package: &Package, analysis: Analysis, rules: &RuleSet) -> Skill {
    let evidence = Evidence::new(package);
    let (findings, repeats_omitted) = evidence.findings(rules.check(&analysis.behaviours));
    let unfinished = analysis.gaps.into_iter().map(|(id, reason)| {
        let file = &package.files[id];
        Gap {
            file: package.shown_path(file),
            member: file.member.clone(),
            reason,
        }
    });
    let mut gaps: Vec<_> = package.gaps.iter().cloned().chain(unfinished).collect();
    gaps.sort();
    let floor = if gaps.is_empty() {
        Verdict::Pass
    } else {
        Verdict::Review
    };
    Skill {
        path: package.path.clone(),
        name: redacted(&package.name),
        kind: package.kind,
        verdict: findings
            .iter()
            .map(Finding::verdict)
            .fold(floor, Verdict::max),
        verdict_from: None,
        complete: gaps.is_empty(),
        digest: package.digest.clone(),
        files: package.files.len(),
        alignment: analysis.alignment,
        capabilities: profile::capabilities(&analysis.behaviours, &evidence),
        findings,
        repeats_omitted,
        gaps,
    }
}

/// An enclosing package takes the worst verdict inside it, and leaves a finding to the innermost
/// package that has it. Sites are sorted by path, so children come after their parents.
pub fn nest(sites: &[Site], skills: &mut [Skill]) {
    for (index, site) in sites.iter().enumerate().rev() {
        let (outer, inner) = skills.split_at_mut(index);
        let inner = &inner[0];
        for enclosing in std::iter::successors(site.parent, |parent| sites[*parent].parent) {
            let is_inner = |own: &Finding| {
                inner.findings.iter().any(|other| {
                    other.rule == own.rule
                        && other.location == own.location
                        && other.verdict() >= own.verdict()
                })
            };
            let enclosing = &mut outer[enclosing];
            let before = enclosing.findings.len();
            enclosing.findings.retain(|own| !is_inner(own));
            let gave_way = enclosing.findings.len() < before
                && enclosing
                    .findings
                    .iter()
                    .all(|own| own.verdict() < inner.verdict);
            if inner.verdict > enclosing.verdict || gave_way && inner.verdict == enclosing.verdict {
                enclosing.verdict = inner.verdict;
                enclosing.verdict_from = Some(
                    inner
                        .verdict_from
                        .clone()
                        .unwrap_or_else(|| inner.path.clone()),
                );
            }
        }
    }
}
