//! Sets aside what a package had before a change, so that only the new and the worse count.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::model::{
    Capability, CapabilityKind, Change, ChangeKind, Finding, Gap, Novelty, Skill, Suppressor,
    Verdict,
};

/// What became of a package's place.
#[derive(Clone, Copy, Default)]
pub struct Shift {
    pub is_moved: bool,
    /// A new link leads to it, so that a host may load what it did not before.
    pub is_linked: bool,
}

/// `old` is `None` for a package that the change adds. Policy has been applied to both.
pub fn against(old: Option<&Skill>, new: &mut Skill, shift: Shift) {
    let is_moved = shift.is_moved;
    let whole_verdict = new.verdict;
    let mut findings = std::mem::take(&mut new.findings);
    findings.append(&mut new.ledger.set_aside);
    let fixed = mark_novelty(old, new, shift, &mut findings);
    excuse_old_gaps(old, new);
    for finding in findings {
        let is_news = finding.ruling.novelty != Some(Novelty::Existing);
        if is_news && finding.identity.is_opaque && !is_accepted_by_digest(&finding) {
            new.gaps.push(Gap {
                file: finding.location.file.clone(),
                member: finding.location.member.clone(),
                reason: "new or changed content that cannot be inspected".into(),
            });
        }
        if is_news && finding.ruling.suppression.is_none() {
            new.findings.push(finding);
        } else {
            new.ledger.set_aside.push(finding);
        }
    }
    new.settle();
    new.gaps.dedup();

    let before = old.map_or(&[][..], |old| &old.capabilities);
    // A new host is news even in what reads as a sample, since the author chose how it reads.
    let known = Vec::from_iter(old.into_iter().flat_map(Skill::possibilities).cloned());
    let mut named = only_in(&new.ledger.mentioned, &known);
    named.retain(|own| own.kind == CapabilityKind::Network);
    let mut gained = [only_in(&new.capabilities, before), named].concat();
    gained.sort();
    new.ledger.change = Some(Change {
        kind: match old {
            None => ChangeKind::Added,
            Some(_) if is_moved => ChangeKind::Renamed,
            Some(_) => ChangeKind::Modified,
        },
        previous_path: old.filter(|_| is_moved).map(|old| old.path.clone()),
        whole_verdict,
        gained,
        lost: lost_by(new, before),
        fixed,
    });
}

/// A baseline's fingerprint for opaque content is made from its digest.
fn is_accepted_by_digest(finding: &Finding) -> bool {
    let by = finding
        .ruling
        .suppression
        .as_ref()
        .map(|suppression| suppression.by);
    matches!(by, Some(Suppressor::Acceptance | Suppressor::Baseline))
}

/// Each earlier finding excuses one present finding, so a copy is new and a move is not.
/// Returns how many earlier findings above a note were left over.
fn mark_novelty(old: Option<&Skill>, new: &Skill, shift: Shift, findings: &mut [Finding]) -> usize {
    let mut unclaimed = BTreeMap::<_, Vec<_>>::new();
    if let Some(old) = old {
        for finding in old.findings.iter().chain(&old.ledger.set_aside) {
            let same_evidence = unclaimed.entry(finding.identity.evidence).or_default();
            same_evidence.push((path_in(old, finding), finding));
        }
    }
    // The worst claim first, or a mild one could use up the only match for a strong one.
    findings.sort_by_key(|finding| Reverse((finding.strength(), finding.identity.exposure)));
    // Equal source lines pair up first, so that it is the added repeat which is new.
    let passes = [
        (true, true, Novelty::Existing),
        (true, false, Novelty::Existing),
        (true, false, Novelty::Worse),
        (false, false, Novelty::Existing),
        (false, false, Novelty::Worse),
    ];
    for (in_same_file, in_same_words, novelty) in passes {
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.ruling.novelty.is_none())
        {
            let Some(candidates) = unclaimed.get_mut(&finding.identity.evidence) else {
                continue;
            };
            let fits = |(path, earlier): &(Option<&str>, &Finding)| {
                let is_same_file = *path == path_in(new, finding);
                let has_moved = shift.is_moved || !is_same_file;
                let is_worse = shift.is_linked || is_worse(finding, earlier, has_moved);
                (is_same_file || !in_same_file)
                    && (!in_same_words || finding.location.excerpt == earlier.location.excerpt)
                    && (novelty == Novelty::Worse || !is_worse)
            };
            if let Some(at) = candidates.iter().position(fits) {
                candidates.remove(at);
                finding.ruling.novelty = Some(novelty);
            }
        }
    }
    for finding in findings {
        finding.ruling.novelty.get_or_insert(Novelty::New);
    }
    let left_over = unclaimed.values().flatten();
    left_over
        .filter(|(_, finding)| finding.verdict() > Verdict::Pass)
        .count()
}

fn is_worse(now: &Finding, before: &Finding, has_moved: bool) -> bool {
    let by = |finding: &Finding| finding.ruling.suppression.as_ref().map(|s| s.by);
    // Otherwise a suppressed folder would be a way in for every other folder.
    let left_its_scope = by(before) == Some(Suppressor::Entry)
        && by(now).is_none()
        && (has_moved || !now.ruling.put_to_use_by.is_empty());
    now.verdict() > before.verdict()
        || now.severity > before.severity
        || now.identity.exposure > before.identity.exposure
        || !now.identity.goes_only_via(before.identity.via.as_deref())
        || before.is_apart() && !now.is_apart()
        || left_its_scope
}

fn path_in<'a>(skill: &'a Skill, finding: &Finding) -> Option<&'a str> {
    Some(
        &skill
            .ledger
            .files
            .get(skill.entry_at(&finding.location))?
            .path,
    )
}

/// A gap is old only if the very same bytes went uninspected before.
fn excuse_old_gaps(old: Option<&Skill>, new: &mut Skill) {
    let key = |skill: &Skill, gap: &Gap| {
        // An archive's outer folder may be renamed, so only the part inside the entry counts.
        let entry = skill.entry(&gap.file, gap.member.as_deref());
        let inner = gap
            .member
            .as_ref()
            .map(|member| member.get(entry.len() - gap.file.len()..));
        Some((
            skill.digest_for(gap)?.to_owned(),
            inner.flatten().map(str::to_owned),
        ))
    };
    let mut known = Vec::new();
    if let Some(old) = old {
        let gaps = old.gaps.iter().chain(&old.ledger.excused_gaps);
        known.extend(gaps.filter_map(|gap| key(old, gap)));
    }
    for gap in std::mem::take(&mut new.gaps) {
        match key(new, &gap).and_then(|key| known.iter().position(|other| *other == key)) {
            Some(at) => {
                known.swap_remove(at);
                new.ledger.excused_gaps.push(gap);
            }
            None => new.gaps.push(gap),
        }
    }
}

/// Those of `before` that `skill` no longer even mentions.
pub fn lost_by(skill: &Skill, before: &[Capability]) -> Vec<Capability> {
    only_in(before, &Vec::from_iter(skill.possibilities().cloned()))
}

/// The class is no part of the key: renaming a skill can make a host "its own service".
pub fn only_in(these: &[Capability], those: &[Capability]) -> Vec<Capability> {
    let key = |capability: &Capability| {
        (
            capability.kind,
            capability.action,
            capability.fixed_target(),
        )
    };
    let mut seen: BTreeSet<_> = those.iter().map(key).collect();
    these
        .iter()
        .filter(|capability| seen.insert(key(capability)))
        .cloned()
        .collect()
}
