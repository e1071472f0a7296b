//! What someone needs in order to decide on a flagged package, before any evidence.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::change::{Named, rank, remark};
use super::finding::{gap_statement, other_places};
use crate::model::{
    Capability, CapabilityKind, Class, Fold, Gap, PackageKind, Skill, Stance, Verdict,
};
use crate::support::text::{clip, count, shortlist};

const MESSAGE_LENGTH: usize = 200;
const NAME_LENGTH: usize = 60;
const NOTHING: &str = "nothing found";

/// Lines with their labels, each naming at most `limit` things. `all` are the report's packages.
pub fn lines(skill: &Skill, all: &[Skill], limit: usize) -> Vec<(&'static str, String)> {
    let parts = with_inner(skill, all);
    let list = |mut names: Vec<String>| {
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        match names.is_empty() {
            true => NOTHING.to_owned(),
            false => shortlist(&names, limit),
        }
    };
    let automatic = parts.iter().flat_map(|part| automatic(part)).collect();
    let reason = reason(
        skill,
        |fold| statement(skill, fold),
        |gap| gap_statement(gap, None),
    );
    let lines = reason.map(|reason| ("reason", reason)).into_iter();
    let rest = [
        ("runs by itself", list(automatic)),
        ("reaches", list(reach(&parts))),
    ];
    lines.chain(rest).collect()
}

/// What decided the verdict: a finding, a nested package or a gap.
pub fn reason(
    skill: &Skill,
    describe: impl Fn(&Fold) -> String,
    describe_gap: impl Fn(&Gap) -> String,
) -> Option<String> {
    let folds = skill.folds();
    let strongest = folds
        .iter()
        .min_by_key(|fold| Reverse(fold.first.strength()));
    let finding = strongest.filter(|fold| fold.first.verdict() >= skill.verdict);
    let inner = (skill.verdict_from.as_ref()).map(|path| format!("it contains {path}"));
    let gap = (skill.gaps.first()).map(|gap| format!("not inspected: {}", describe_gap(gap)));
    finding.map(describe).or(inner).or(gap)
}

fn statement(skill: &Skill, fold: &Fold) -> String {
    let mut text = clip(&fold.message(), MESSAGE_LENGTH).into_owned();
    let places = other_places(fold).len() + 1;
    if places > 1 {
        text += &format!(" ({places} places)");
    }
    let others = skill.tally().0.saturating_sub(1);
    if others > 0 {
        text += &format!("; and {}", count(others, "other finding"));
    }
    text
}

/// Whoever installs a plugin gets its skills too, though each has a profile of its own.
fn with_inner<'a>(skill: &'a Skill, all: &'a [Skill]) -> Vec<&'a Skill> {
    let folder = &skill.ledger.location;
    let may_hold = skill.kind == PackageKind::Plugin || skill.verdict_from.is_some();
    let is_inside = |other: &&Skill| may_hold && other.ledger.location.starts_with(folder);
    std::iter::once(skill)
        .chain(all.iter().filter(is_inside))
        .collect()
}

fn automatic(skill: &Skill) -> Vec<String> {
    let (mut names, mut files) = (Vec::new(), HashSet::new());
    for capability in &skill.capabilities {
        let what = match Class::named(capability.class) {
            Some(Class::Hook) => "hook",
            Some(Class::Server) => "tool server",
            _ => continue,
        };
        names.push(format!(
            "{} ({what})",
            clip(&capability.target, NAME_LENGTH)
        ));
        files.insert(&capability.file);
    }
    // Files such as `conftest.py` start with no hook, and only a finding tells of that.
    for finding in &skill.findings {
        let start = finding
            .steps
            .first()
            .map_or(&finding.location, |step| &step.location);
        let is_flagged = finding.stance == Stance::Automatic && finding.verdict() > Verdict::Pass;
        if is_flagged && !finding.is_apart() && !files.contains(&start.file) {
            let name = start.file.rsplit('/').next().unwrap_or_default();
            names.push(clip(name, NAME_LENGTH).into_owned());
        }
    }
    names
}

/// Secrets, hosts and the files that matter, with the most telling first.
fn reach(parts: &[&Skill]) -> Vec<String> {
    let matters = |capability: &&Capability| match capability.kind {
        CapabilityKind::Secret | CapabilityKind::Network => true,
        CapabilityKind::File => remark(capability).is_some(),
        _ => false,
    };
    let all = parts.iter().flat_map(|part| &part.capabilities);
    let mut reached: Vec<_> = all.filter(matters).collect();
    reached.sort_by_key(|capability| (remark(capability).is_none(), rank(capability.kind)));
    let spell = |capability| Named::of(capability).spelled(str::to_owned);
    reached.into_iter().map(spell).collect()
}
