//! The words for what is installed, by host.

use std::collections::BTreeMap;

use crate::model::{Approval, Approvals, Edit, Installed, Report, Shadow, Skill, Verdict};
use crate::support::text::{clip, count, shortlist};

/// The label of the lines that the text report draws at length instead.
pub const SHADOWED: &str = "shadowed";
pub const REMOVED: &str = "removed";
const NAMES_SHOWN: usize = 8;
/// The longest name that the Agent Skills specification allows.
pub const NAME_LENGTH: usize = 64;

/// The skills under a heading for each set of hosts, so that each is shown once.
pub fn groups(installed: &Installed, total: usize) -> Vec<(String, Vec<usize>)> {
    let mut hosts_of = vec![Vec::new(); total];
    for (number, host) in installed.hosts.iter().enumerate() {
        host.skills()
            .into_iter()
            .for_each(|skill| hosts_of[skill].push(number));
    }
    let mut by_hosts = BTreeMap::<_, Vec<_>>::new();
    for (skill, hosts) in hosts_of.into_iter().enumerate() {
        by_hosts.entry(hosts).or_default().push(skill);
    }
    let named = by_hosts.into_iter().map(|(hosts, skills)| {
        let names: Vec<_> = hosts
            .iter()
            .map(|host| installed.hosts[*host].name)
            .collect();
        let heading = if names.is_empty() {
            "Not installed".into()
        } else {
            names.join(", ")
        };
        (heading, skills)
    });
    named.collect()
}

/// A changed skill's files, a line for each kind of change, with its label.
pub fn edits(edits: Option<&[Edit]>, limit: usize) -> Vec<(&'static str, String)> {
    let Some(edits) = edits else {
        let text = "not known until the next approval, since the last one did not record them";
        return vec![("changed files", text.to_owned())];
    };
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for edit in edits {
        by_kind
            .entry(edit.kind)
            .or_default()
            .push(edit.file.clone());
    }
    let lines = by_kind.into_iter();
    lines
        .map(|(kind, files)| (kind, shortlist(&files, limit)))
        .collect()
}

/// The other paths by which hosts reach a skill.
pub fn links<'a>(installed: &'a Installed, index: usize, skill: &Skill) -> Vec<&'a str> {
    let all = installed.hosts.iter().flat_map(|host| &host.placements);
    let others = all.filter(|placed| placed.skill == index && placed.path != skill.path);
    let mut paths: Vec<_> = others.map(|placed| &*placed.path).collect();
    paths.sort_unstable();
    paths.dedup();
    paths
}

/// The names of the hosts that have a shadow, or of those among them that use the skill `used`.
pub fn hosts_of(installed: &Installed, shadow: &Shadow, used: Option<usize>) -> String {
    let chosen = shadow
        .hosts
        .iter()
        .filter(|(_, winner)| used.is_none() || *winner == used);
    let names: Vec<_> = chosen
        .map(|(host, _)| installed.hosts[*host].name)
        .collect();
    names.join(", ")
}

/// Lines for every format, each with its label. Not yet escaped.
pub fn footing(report: &Report) -> Vec<(&'static str, String)> {
    let Some(installed) = &report.installed else {
        return Vec::new();
    };
    let tallies = installed.hosts.iter().map(|host| {
        let skills = host.skills();
        let judged = |verdict| {
            skills
                .iter()
                .filter(|skill| report.skills[**skill].verdict == verdict)
                .count()
        };
        let flagged = [Verdict::Block, Verdict::Review].map(|verdict| (judged(verdict), verdict));
        let flagged = flagged.iter().filter(|(n, _)| *n > 0);
        let flagged: Vec<_> = flagged
            .map(|(n, verdict)| format!("{n} {verdict}"))
            .collect();
        match flagged.is_empty() {
            true => format!("{} {}", host.name, skills.len()),
            false => format!("{} {} ({})", host.name, skills.len(), flagged.join(", ")),
        }
    });
    let mut lines = vec![("installed", tallies.collect::<Vec<_>>().join("; "))];
    let (copies, rivals): (Vec<_>, Vec<_>) = installed
        .shadows
        .iter()
        .partition(|shadow| shadow.is_identical);
    for shadow in rivals {
        let paths: Vec<_> = shadow
            .skills
            .iter()
            .map(|skill| &*report.skills[*skill].path)
            .collect();
        let hosts = hosts_of(installed, shadow, None);
        lines.push((
            SHADOWED,
            format!("\"{}\" in {hosts}: {}", shadow.name, paths.join(", ")),
        ));
    }
    let mut names: Vec<_> = copies
        .iter()
        .map(|shadow| clip(&shadow.name, NAME_LENGTH).into_owned())
        .collect();
    names.sort();
    names.dedup();
    lines.extend((!names.is_empty()).then(|| {
        (
            "shadowed by an identical copy",
            shortlist(&names, NAMES_SHOWN),
        )
    }));
    lines.extend(
        installed
            .notices
            .iter()
            .map(|notice| ("notice", notice.clone())),
    );
    if let Some(approvals) = &installed.approvals {
        lines.extend(approvals.removed.iter().map(|path| (REMOVED, path.clone())));
        lines.push(("approvals", standing(approvals)));
    }
    lines
}

fn standing(approvals: &Approvals) -> String {
    let tally = |state| {
        approvals
            .states
            .iter()
            .filter(|own| **own == Some(state))
            .count()
    };
    let compared = (!approvals.states.is_empty()).then(|| {
        let [same, changed, new] =
            [Approval::Unchanged, Approval::Changed, Approval::Unapproved].map(tally);
        format!("{same} unchanged, {changed} changed, {new} never approved")
    });
    let recorded = approvals
        .recorded
        .map(|n| format!("{} now recorded in {}", count(n, "skill"), approvals.file));
    compared
        .into_iter()
        .chain(recorded)
        .collect::<Vec<_>>()
        .join("; ")
}
