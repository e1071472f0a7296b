//! The words for what a change gained, lost and left as it was.

use crate::model::{Capability, CapabilityKind, Change, ChangeKind, Class, Skill, Verdict};
use crate::support::text::{clip, count, shortlist};

const TARGET_LENGTH: usize = 80;

/// Nearly every script runs these, and what they read or write has a line of its own.
const PLUMBING: &str = "awk basename cat cp cut date dirname find fold grep head ls mkdir mv sed seq \
                        sleep sort source tail tee touch tr trap uniq wc which xargs";

/// One line of a capability diff, such as "now sends to" and its hosts.
pub struct Shift {
    pub is_gain: bool,
    pub words: String,
    pub targets: Vec<Named>,
}

pub struct Named {
    /// Scanned text.
    pub name: String,
    /// What it is, where that matters: "SSH keys", "an unrelated host".
    pub remark: Option<&'static str>,
}

impl Named {
    pub fn of(capability: &Capability) -> Self {
        Self {
            name: clip(&capability.fixed_target(), TARGET_LENGTH).into_owned(),
            remark: remark(capability),
        }
    }

    pub fn spelled(&self, quote: impl Fn(&str) -> String) -> String {
        match self.remark {
            Some(remark) => format!("{} ({remark})", quote(&self.name)),
            None => quote(&self.name),
        }
    }
}

impl Shift {
    /// The line, with at most `limit` targets, each passed through `quote`.
    pub fn line(&self, limit: usize, quote: impl Fn(&str) -> String) -> String {
        let spell = |target: &Named| target.spelled(&quote);
        let targets: Vec<_> = self.targets.iter().map(spell).collect();
        format!("{} {}", self.words, shortlist(&targets, limit))
    }
}

/// The gains and then the losses, with what matters most first.
pub fn shifts(change: &Change) -> Vec<Shift> {
    let mut shifts: Vec<Shift> = Vec::new();
    for (is_gain, capabilities) in [(true, &change.gained), (false, &change.lost)] {
        let mut sorted: Vec<_> = capabilities.iter().filter(|c| !is_plumbing(c)).collect();
        sorted.sort_by_key(|c| (rank(c.kind), c.verb(), remark(c).is_none()));
        for same in sorted.chunk_by(|a, b| a.verb() == b.verb()) {
            let words = match (is_gain, same[0].verb()) {
                (true, "has the hook") => "gained a hook:".to_owned(),
                (false, "has the hook") => "lost a hook:".to_owned(),
                (true, verb) if change.kind == ChangeKind::Added => verb.to_owned(),
                (true, verb) => format!("now {verb}"),
                (false, verb) => format!("no longer {verb}"),
            };
            let targets = same.iter().copied().map(Named::of).collect();
            shifts.push(Shift {
                is_gain,
                words,
                targets,
            });
        }
    }
    shifts
}

fn is_plumbing(capability: &Capability) -> bool {
    capability.kind == CapabilityKind::Command
        && PLUMBING.split(' ').any(|name| name == capability.target)
}

pub fn rank(kind: CapabilityKind) -> usize {
    match kind {
        CapabilityKind::Secret => 0,
        CapabilityKind::Network => 1,
        CapabilityKind::Permission => 2,
        CapabilityKind::Dependency => 3,
        CapabilityKind::File => 4,
        CapabilityKind::Command => 5,
    }
}

pub fn remark(capability: &Capability) -> Option<&'static str> {
    let notable = [
        Class::Credential,
        Class::Private,
        Class::Foreign,
        Class::Autostart,
        Class::AgentSettings,
        Class::AnyCommand,
        Class::EveryTool,
        Class::LookalikePackage,
    ];
    let class = Class::named(capability.class)?;
    (class.is_any(&notable) && !class.phrase().contains(&capability.target)).then(|| class.phrase())
}

/// What does not count and what is gone, such as "2 old findings" and "1 fixed".
pub fn tallies(skill: &Skill) -> Vec<String> {
    let fixed = skill
        .ledger
        .change
        .as_ref()
        .map_or(0, |change| change.fixed);
    let tallies = [
        (existing_in(skill), "old finding"),
        (suppressed_in(skill), "suppressed finding"),
        (fixed, "fixed finding"),
        (skill.ledger.excused_gaps.len(), "old or accepted gap"),
    ];
    let present = tallies.into_iter().filter(|(n, _)| *n > 0);
    present.map(|(n, noun)| count(n, noun)).collect()
}

pub fn suppressed_in(skill: &Skill) -> usize {
    let set_aside = skill.ledger.set_aside.iter();
    set_aside
        .filter(|finding| finding.ruling.suppression.is_some())
        .count()
}

/// The findings above a note that were there before the change.
pub fn existing_in(skill: &Skill) -> usize {
    let unsuppressed = skill
        .ledger
        .set_aside
        .iter()
        .filter(|f| f.ruling.suppression.is_none());
    unsuppressed
        .filter(|finding| finding.verdict() > Verdict::Pass)
        .count()
}
