//! Least privilege: the capabilities that policy forbids, and the trust tier that caps them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::file::Effect;
use super::restriction::{Restriction, Subject, any_of};
use super::{Policy, raised};
use crate::model::{
    self, Action, Alignment, Assessment, Capability, CapabilityKind, Category, Class, Confidence,
    Finding, Gap, Mention, Provenance, Severity, Skill, Spot, Tier, Trust, UsedAddress,
};
use crate::rules::About;

const FORBIDDEN: &str = "escalation/forbidden-capability";
const ABOVE_TIER: &str = "escalation/above-tier";

/// The rules whose findings come from policy, not from a match.
pub static RULES: LazyLock<[About; 2]> = LazyLock::new(|| {
    let about = |id: &str, title: &str, why: &str, remedy: &str| About {
        id: id.into(),
        category: Category::Escalation,
        title: title.into(),
        severity: Severity::High,
        confidence: Confidence::High,
        skillscan: vec!["PE1".into()],
        owasp: vec!["AST03".into()],
        cwe: vec![250],
        why: why.into(),
        remedy: remedy.into(),
        fires: Vec::new(),
        quiet: Vec::new(),
    };
    [
        about(
            FORBIDDEN,
            "Does something that policy restricts",
            "A [[capability]] entry in the policy denies this, or asks for a review of it.",
            "Remove the behaviour, or have a maintainer allow it in the policy.",
        ),
        about(
            ABOVE_TIER,
            "Does more than its trust tier allows",
            "The policy caps what skills of this tier may do.",
            "Remove the behaviour, clear the skill's other findings, or have a maintainer record its provenance.",
        ),
    ]
});

impl Policy {
    pub(super) fn capability_findings(&self, skill: &Skill) -> Vec<Finding> {
        let is_for_skill = |entry: &&Restriction| {
            any_of(&entry.rule.skills, |glob| {
                glob.covers_skill(&self.anchors, &skill.ledger.location)
            })
        };
        let entries: Vec<_> = self.restrictions.iter().filter(is_for_skill).collect();
        let is_divided = |host: &str| entries.iter().any(|entry| entry.divides(host));
        let mut findings = Vec::new();
        let mut reported = BTreeSet::new();
        let mut judge = |subject: Subject| {
            let Some(entry) = entries.iter().find(|entry| entry.matches(&subject)) else {
                return;
            };
            let mut objection = match entry.rule.effect {
                Effect::Allow => return,
                Effect::Review => "which policy wants reviewed".to_owned(),
                Effect::Deny => "which policy denies".to_owned(),
            };
            objection.extend(entry.rule.reason.iter().map(|reason| format!(": {reason}")));
            let mut capability = subject.capability.clone();
            capability.target.extend(subject.path);
            // A link adds nothing to a finding about the same address.
            if reported.insert(capability.target.clone()) || !subject.is_link {
                if subject.is_link {
                    capability.action = Capability::LINK;
                }
                findings.push(finding(
                    &RULES[0],
                    &capability,
                    entry.rule.effect,
                    &objection,
                ));
            }
        };

        let key = |one: &Capability| (one.action, one.target.clone());
        let listed: BTreeSet<_> = skill.possibilities().map(key).collect();
        let addresses = skill
            .ledger
            .addresses
            .iter()
            .filter(|at| !entries.is_empty() && at.mention != Mention::Implied);
        let mut addresses: Vec<_> = addresses.map(|at| (as_capability(at, skill), at)).collect();
        addresses.retain(|(capability, address)| {
            address.action.is_none()
                || is_divided(&address.host)
                || !listed.contains(&key(capability))
        });
        addresses.sort_by_key(|(_, address)| address.action.is_none());
        let used = addresses.iter().filter(|(_, at)| at.action.is_some());
        let by_address: BTreeSet<_> = used.map(|(capability, _)| key(capability)).collect();
        for capability in skill.possibilities() {
            if !by_address.contains(&key(capability)) {
                let (path, is_link) = (None, false);
                judge(Subject {
                    capability,
                    path,
                    is_link,
                });
            }
        }
        for (capability, address) in &addresses {
            judge(Subject {
                capability,
                path: address
                    .path
                    .as_deref()
                    .filter(|_| is_divided(&address.host)),
                is_link: address.action.is_none(),
            });
        }
        findings
    }

    /// Nothing that the skill says of itself is consulted.
    pub(super) fn trust(&self, skill: &Skill) -> Trust {
        let mut entries = self.settings.provenance.iter().map(|entry| entry.get_ref());
        let vouch = entries.find(|vouch| {
            let at = &skill.ledger.location;
            vouch
                .path
                .as_ref()
                .is_none_or(|glob| glob.covers(&self.anchors, at))
                && vouch
                    .digest
                    .as_ref()
                    .is_none_or(|digest| digest.is_of_package(skill))
        });
        // A model can cost a skill its tier, and can never earn it one.
        let mut by_rules = skill
            .findings
            .iter()
            .filter(|finding| finding.effect() != model::Effect::Added && !finding.is_observed());
        let is_inspected = (skill.gaps.iter()).all(|gap| gap.is_unjudged() || gap.is_unobserved());
        let passes_analysis = !by_rules.any(Finding::is_notable) && is_inspected;
        let sandbox = sandbox_gate(skill);
        let passes_semantics = passes_semantics(skill);
        let has_failed =
            passes_semantics == Some(false) || sandbox == Some(model::SandboxGate::Failed);
        let passes_permissions =
            matches!(skill.alignment, Alignment::Match | Alignment::OverDeclared);
        let tier = match vouch.filter(|_| passes_analysis && !has_failed) {
            None => Tier::T1,
            Some(vouch) if vouch.source == Provenance::Community || !passes_permissions => Tier::T2,
            Some(_) if sandbox == Some(model::SandboxGate::Inconclusive) => Tier::T2,
            // A vendor certifies bytes, not a folder that anyone may write to next.
            Some(vouch) if vouch.source == Provenance::Vendor && vouch.digest.is_some() => Tier::T4,
            Some(_) => Tier::T3,
        };
        Trust {
            tier,
            provenance: vouch.map(|vouch| vouch.source),
            passes_analysis,
            passes_semantics,
            sandbox,
            passes_permissions,
        }
    }

    pub(super) fn tier_findings(&self, skill: &Skill) -> Vec<Finding> {
        let tier = skill.ledger.trust.tier;
        let Some(cap) = self.settings.tiers.get(&tier) else {
            return Vec::new();
        };
        let judge = |capability: &Capability| {
            let is_in = |kinds: &Option<Vec<CapabilityKind>>| {
                kinds.iter().flatten().any(|kind| *kind == capability.kind)
            };
            let (effect, objection) = if is_in(&cap.deny) {
                (Effect::Deny, format!("which a {tier} skill may not do"))
            } else if is_in(&cap.review) {
                (
                    Effect::Review,
                    format!("which needs a review in a {tier} skill"),
                )
            } else {
                return None;
            };
            Some(finding(&RULES[1], capability, effect, &objection))
        };
        skill.possibilities().filter_map(judge).collect()
    }
}

fn passes_semantics(skill: &Skill) -> Option<bool> {
    let is_confirmed = |finding: &Finding| {
        let mut opinions = finding.ruling.opinion.iter();
        finding.is_notable() && opinions.any(|opinion| opinion.assessment == Assessment::Confirmed)
    };
    match skill.ledger.llm.as_ref()?.unread() {
        _ if skill.findings.iter().any(is_confirmed) => Some(false),
        Some(_) => None,
        None => Some(true),
    }
}

/// A link is judged as a fetch.
fn as_capability(address: &UsedAddress, skill: &Skill) -> Capability {
    let at = raised::locate(&address.at, skill);
    Capability {
        kind: CapabilityKind::Network,
        target: address.host.clone(),
        action: address.action.unwrap_or(Action::Fetch).as_str(),
        class: Class::named(&address.class).map_or("unknown", Class::as_str),
        file: at.file,
        member: at.member,
        line: at.line,
    }
}

fn finding(rule: &About, capability: &Capability, effect: Effect, objection: &str) -> Finding {
    let (action, target) = (capability.action, &capability.target);
    let evidence =
        blake3::hash(format!("{}\0{}\0{action}\0{target}", rule.id, capability.kind).as_bytes());
    let at = Spot {
        file: capability.file.clone(),
        member: capability.member.clone(),
        line: capability.line,
    };
    let message = format!("{} {target}, {objection}", capability.verb());
    Finding {
        severity: match effect {
            Effect::Deny => Severity::High,
            _ => Severity::Medium,
        },
        ..raised::finding(rule, message, at, evidence, capability.class)
    }
}

/// G3, if the package was observed.
fn sandbox_gate(skill: &Skill) -> Option<model::SandboxGate> {
    let observation = skill.ledger.observation.as_ref()?;
    let mut seen = skill.findings.iter().filter(|it| it.is_observed());
    let is_cut = skill.gaps.iter().any(Gap::is_unobserved);
    Some(if is_cut || seen.any(Finding::is_notable) {
        model::SandboxGate::Failed
    } else if observation.is_conclusive() {
        model::SandboxGate::Passed
    } else {
        model::SandboxGate::Inconclusive
    })
}
