//! The capability profile: another view of the behaviours, with no judgement in it.

pub(super) mod endpoints;
mod files;
mod hosts;
pub(super) mod programs;

use std::collections::{BTreeMap, BTreeSet};

use self::hosts::Hosts;
use self::programs::Programs;
use super::evidence::Evidence;
use crate::context::{self, Purpose};
use crate::flow::Analysis;
use crate::model::{
    Action, Alignment, Behaviour, Capability, CapabilityKind, Class, Mark, Span, Target,
    Undeclared, Verdict,
};
use crate::package::Package;
use crate::rules::Hit;

/// How much of a line is read on either side of a behaviour.
const CONTEXT_BYTES: usize = 240;

/// How sure it is that the package does a thing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Done,
    /// It reads as a sample or a reference. An author can make anything read so, and policy and
    /// diffs therefore still see it.
    Mentioned,
    /// The words cannot be a target of that kind.
    Misread,
}

/// What the package does, and what it only seems to mention.
pub fn capabilities(
    package: &Package,
    analysis: &Analysis,
    hits: &[Hit],
    evidence: &Evidence,
) -> [Vec<Capability>; 2] {
    let notable = hits.iter().filter(|hit| hit.strength().0 > Verdict::Pass);
    let accused: BTreeSet<_> = notable.map(|hit| hit.behaviour.span).collect();
    let (hosts, mut programs) = (Hosts::new(package, analysis), Programs::new(package));
    let judged = analysis.behaviours.iter().map(|own| (own, true));
    let all = judged.chain(analysis.contacts.unjudged.iter().map(|own| (own, false)));
    let (mut done, mut mentioned) = (Entries::default(), Entries::default());
    for (behaviour, is_judged) in all.filter(|(own, _)| own.stance.is_live()) {
        let (target, span) = (&behaviour.target, behaviour.own_span());
        let is_accused = accused.contains(&behaviour.span);
        if let Some(host) = hosts::pointed_at(behaviour).filter(|_| is_accused) {
            done.add(CapabilityKind::Network, Action::Fetch, &host, span);
        }
        let Some(kind) = kind(behaviour) else {
            continue;
        };
        let standing = match kind {
            _ if behaviour.marks.has(Mark::Observed) => Standing::Done,
            CapabilityKind::Network if is_accused => Standing::Done,
            CapabilityKind::Network => hosts.standing(behaviour, is_judged),
            CapabilityKind::Command => programs.standing(behaviour),
            CapabilityKind::File => files::standing(behaviour),
            _ => Standing::Done,
        };
        match standing {
            Standing::Done => done.add(kind, behaviour.action, target, span),
            Standing::Mentioned => mentioned.add(kind, behaviour.action, target, span),
            Standing::Misread => {}
        }
    }
    let mut contacted = done.names(CapabilityKind::Network);
    for (host, span) in endpoints::of(package, analysis) {
        if contacted.insert(host.name.clone()) {
            done.add(CapabilityKind::Network, Action::Fetch, &host, span);
        }
    }
    mentioned.0.retain(|key, _| !done.0.contains_key(key));
    [done, mentioned].map(|entries| entries.listed(evidence))
}

/// What it was seen to do in the sandbox.
pub fn observed(analysis: &Analysis, evidence: &Evidence) -> Vec<Capability> {
    let mut seen = Entries::default();
    let is_seen = |own: &&Behaviour| own.marks.has(Mark::Observed) && own.stance.is_live();
    for behaviour in analysis.behaviours.iter().filter(is_seen) {
        if let Some(kind) = kind(behaviour) {
            seen.add(
                kind,
                behaviour.action,
                &behaviour.target,
                behaviour.own_span(),
            );
        }
    }
    seen.listed(evidence)
}

/// Each capability's first place.
#[derive(Default)]
struct Entries(BTreeMap<(CapabilityKind, String, Action, Class), Span>);

impl Entries {
    fn add(&mut self, kind: CapabilityKind, action: Action, target: &Target, span: Span) {
        let key = (kind, target.name.clone(), action, target.class);
        let first = self.0.entry(key).or_insert(span);
        *first = span.min(*first);
    }

    fn names(&self, kind: CapabilityKind) -> BTreeSet<String> {
        let keys = self.0.keys().filter(|key| key.0 == kind);
        keys.map(|(_, name, ..)| name.clone()).collect()
    }

    fn listed(self, evidence: &Evidence) -> Vec<Capability> {
        let listed = self
            .0
            .into_iter()
            .map(|((kind, name, action, class), span)| Capability {
                kind,
                target: evidence.target(&Target::new(class, name)),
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
}

/// What stands before `span` on its line, and that line from `span` on.
fn around(package: &Package, span: Span) -> (&str, &str) {
    let text = &package.files[span.file()].text;
    let start = text.floor_char_boundary(span.range().start);
    let before = &text[text.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES))..start];
    let after = &text[start..text.floor_char_boundary(start + CONTEXT_BYTES)];
    (
        before.rsplit('\n').next().unwrap_or(before),
        after.split('\n').next().unwrap_or(after),
    )
}

/// What makes the package under-declared, each thing at its first place.
pub fn undeclared(package: &Package, analysis: &Analysis, evidence: &Evidence) -> Vec<Undeclared> {
    if matches!(
        analysis.alignment,
        Alignment::Match | Alignment::OverDeclared
    ) {
        return Vec::new();
    }
    let mut first = BTreeMap::new();
    for (kind, target, at) in context::undeclared(&Purpose::of(package), &analysis.behaviours) {
        let label = target
            .label
            .as_deref()
            .map(|label| evidence.redacted(label));
        let name = label.unwrap_or_else(|| evidence.target(target));
        let span = first.entry((kind, name)).or_insert(at);
        *span = at.min(*span);
    }
    let listed = first.into_iter().map(|((kind, target), span)| Undeclared {
        kind: kind.to_owned(),
        target,
        file: evidence.file(span),
        member: None,
        line: evidence.line(span, span.range().start).0,
    });
    listed.collect()
}

pub(super) fn kind(behaviour: &Behaviour) -> Option<CapabilityKind> {
    let class = behaviour.target.class;
    // Sentences name files and data loosely, so only those that matter are listed from them.
    let steers_agent = behaviour.action == Action::Write
        && class.is_any(&[Class::AgentMemory, Class::AgentSettings, Class::OtherSkill]);
    let is_loose = behaviour.marks.has(Mark::Prose)
        && !steers_agent
        && !class.is_any(&[Class::Destination, Class::Credential, Class::Autostart])
        || behaviour.marks.has(Mark::Prose)
            && behaviour.action == Action::Write
            && class.is(Class::Credential);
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
