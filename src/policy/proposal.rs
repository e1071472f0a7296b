//! A first allow list, made from what some skills reach today.

use std::collections::BTreeSet;

use super::target::{Intent, TargetPattern};
use crate::model::{Capability, CapabilityKind, Class, Skill, Verdict};

/// Files are left out, since most are chosen at run time, and so are grants, which the gate holds.
const KINDS: [CapabilityKind; 4] = [
    CapabilityKind::Network,
    CapabilityKind::Secret,
    CapabilityKind::Command,
    CapabilityKind::Dependency,
];

const HEAD: &str = "
# What the skills here reached when this file was written. Anything else needs a review.
# Without its `skills` line, an entry also holds for every tool call under `skillvet guard`.
";

#[derive(Default)]
pub struct Proposal<'a> {
    allowed: BTreeSet<(CapabilityKind, &'a str)>,
    /// The skills whose reach is not in it.
    pub blocked: Vec<&'a Skill>,
    /// What cannot be allowed without allowing more.
    pub unlisted: Vec<&'a Capability>,
}

impl<'a> Proposal<'a> {
    pub fn of(skills: &'a [Skill]) -> Self {
        let mut proposal = Self::default();
        for skill in skills {
            if skill.verdict == Verdict::Block {
                proposal.blocked.push(skill);
                continue;
            }
            let capabilities = skill.possibilities();
            for capability in capabilities.filter(|it| KINDS.contains(&it.kind)) {
                match exact_target(capability) {
                    Some(target) => drop(proposal.allowed.insert((capability.kind, target))),
                    None => proposal.unlisted.push(capability),
                }
            }
        }
        proposal
    }

    pub fn targets(&self) -> usize {
        self.allowed.len()
    }

    /// The `[[capability]]` entries, as comments unless they are to be `in_force`.
    pub fn entries(&self, in_force: bool) -> String {
        let entry = |kind: CapabilityKind| {
            let own = self.allowed.iter().filter(|(own, _)| *own == kind);
            let line = |(_, target): &(_, &str)| format!("    {},\n", toml::Value::from(*target));
            let targets: String = own.map(line).collect();
            let text = format!(
                "[[capability]]\nskills = [\"**\"]\nkind = \"{kind}\"\nexcept = [\n{targets}]\neffect = \"review\"\n"
            );
            let lead = if in_force { "" } else { "#" };
            String::from_iter(text.lines().flat_map(|line| [lead, line, "\n"]))
        };
        HEAD.to_owned() + &KINDS.map(entry).join("\n")
    }
}

/// A pattern that covers the capability and little else. The skill's author chose its text.
fn exact_target(capability: &Capability) -> Option<&str> {
    let (kind, target) = (capability.kind, capability.target.as_str());
    let is_plain = |c: char| c == ' ' || c.is_ascii_graphic() && !"*{".contains(c);
    let is_unnamed = Class::named(capability.class)
        .is_some_and(|class| class.phrase() == target && class != Class::Environment);
    let is_own = |pattern: TargetPattern| pattern.matches(kind, target, None, Intent::Permit);
    let is_exact = target.chars().all(is_plain)
        && !is_unnamed
        && TargetPattern::read(target, Some(kind)).is_ok_and(is_own);
    is_exact.then_some(target)
}
