//! The capability profile: another view of the behaviours, with no judgement in it.

use std::collections::BTreeMap;

use super::evidence::Evidence;
use crate::model::{Action, Behaviour, Capability, CapabilityKind, Class, Mark};

pub fn capabilities<'a>(
    behaviours: impl Iterator<Item = &'a Behaviour>,
    evidence: &Evidence,
) -> Vec<Capability> {
    let mut first = BTreeMap::new();
    for behaviour in behaviours.filter(|behaviour| behaviour.stance.is_live()) {
        let Some(kind) = kind(behaviour) else {
            continue;
        };
        let target = &behaviour.target;
        let name = if target.name.is_empty() {
            target.class.phrase()
        } else {
            &target.name
        };
        let span = first
            .entry((kind, name, behaviour.action, target.class))
            .or_insert(behaviour.span);
        *span = behaviour.span.min(*span);
    }
    let listed = first
        .into_iter()
        .map(|((kind, name, action, class), span)| Capability {
            kind,
            // Policy matches hosts by name, so calling one a password must not hide it.
            target: match class.is(Class::Destination) {
                true => evidence.host(name),
                false => evidence.redacted(name),
            },
            action: action.as_str(),
            class: class.as_str(),
            file: evidence.file(span),
            member: None,
            line: evidence.line(span, span.range().start).0,
        });
    let mut capabilities: Vec<_> = listed.collect();
    capabilities.sort();
    capabilities
}

pub(super) fn kind(behaviour: &Behaviour) -> Option<CapabilityKind> {
    let class = behaviour.target.class;
    // Sentences name files and data loosely, so only those that matter are listed from them.
    let is_loose = behaviour.marks.has(Mark::Prose)
        && !class.is_any(&[Class::Destination, Class::Credential, Class::Autostart])
        || behaviour.marks.has(Mark::Prose)
            && behaviour.action == Action::Write
            && class.is(Class::Credential);
    let is_memory = behaviour.action == Action::Write && class == Class::AgentMemory;
    let is_loose = is_loose && !is_memory;
    // The files in a code sample are the sample's, not the skill's.
    let is_sample = behaviour.marks.has(Mark::Snippet) && class == Class::File;
    Some(match behaviour.action {
        _ if is_loose || is_sample || behaviour.marks.has(Mark::Inferred) => return None,
        Action::Send | Action::Fetch | Action::Listen | Action::Redirect => CapabilityKind::Network,
        Action::Read | Action::List if class.is(Class::Secret) => CapabilityKind::Secret,
        Action::Read if class == Class::HostIdentity => return None,
        Action::Read
        | Action::List
        | Action::Write
        | Action::Delete
        | Action::Encrypt
        | Action::Persist => CapabilityKind::File,
        Action::Execute if behaviour.marks.has(Mark::Fixed) => return None,
        Action::Execute => CapabilityKind::Command,
        Action::Install if class.is(Class::Package) => CapabilityKind::Dependency,
        Action::Grant => CapabilityKind::Permission,
        _ => return None,
    })
}
