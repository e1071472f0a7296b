//! A `[[capability]]` entry, checked and ready to match. One that could never match is refused,
//! because a restriction that matches nothing fails in silence.

use std::ops::Range;

use toml::Spanned;

use super::PolicyError;
use super::call::Workplace;
use super::document::Document;
use super::file::{CapabilityRule, Effect};
use super::target::{Intent, TargetPattern};
use crate::model::{Action, Capability, CapabilityKind, Class};

#[derive(Debug, Clone)]
pub struct Restriction {
    pub rule: CapabilityRule,
    pub span: Range<usize>,
    targets: Option<Vec<TargetPattern>>,
    except: Vec<TargetPattern>,
    /// Present when it is held against a tool call.
    pub workplace: Option<Workplace>,
}

/// A capability, or one address on its host.
pub struct Subject<'a> {
    pub capability: &'a Capability,
    pub path: Option<&'a str>,
    /// The package only links to it.
    pub is_link: bool,
}

/// The actions that the profile lists under each kind.
fn actions_of(kind: CapabilityKind) -> &'static [Action] {
    use Action::*;
    match kind {
        CapabilityKind::Network => &[Send, Fetch, Listen, Redirect],
        CapabilityKind::File => &[Read, List, Write, Delete, Encrypt, Persist],
        CapabilityKind::Secret => &[Read, List],
        CapabilityKind::Command => &[Execute],
        CapabilityKind::Dependency => &[Install],
        CapabilityKind::Permission => &[Grant],
    }
}

/// Whether some capability of `kind` can be in the group `class`.
fn can_be(kind: CapabilityKind, class: Class) -> bool {
    let overlaps = |group: Class| class.is(group) || group.is(class);
    match kind {
        CapabilityKind::Network => overlaps(Class::Destination) || class == Class::Port,
        CapabilityKind::Secret => overlaps(Class::Secret),
        CapabilityKind::Dependency => overlaps(Class::Package),
        CapabilityKind::File => !overlaps(Class::Destination),
        _ => !overlaps(Class::Destination) && !overlaps(Class::Sensitive),
    }
}

/// A list that is left out matches everything.
pub fn any_of<T>(list: &Option<Vec<T>>, matches: impl Fn(&T) -> bool) -> bool {
    list.as_ref().is_none_or(|list| list.iter().any(matches))
}

impl Restriction {
    pub fn new(entry: &Spanned<CapabilityRule>, document: &Document) -> Result<Self, PolicyError> {
        let rule = entry.get_ref().clone();
        if let Some(problem) = contradiction(&rule) {
            return Err(document.mistake(entry.span(), problem));
        }
        let read = |given: &Vec<Spanned<String>>| {
            let patterns = given.iter().map(|text| {
                TargetPattern::read(text.get_ref(), rule.kind)
                    .map_err(|problem| document.mistake(text.span(), problem))
            });
            patterns.collect::<Result<Vec<_>, _>>()
        };
        Ok(Self {
            targets: rule.targets.as_ref().map(read).transpose()?,
            except: rule.except.as_ref().map_or(Ok(Vec::new()), read)?,
            span: entry.span(),
            workplace: None,
            rule,
        })
    }

    fn patterns(&self) -> impl Iterator<Item = &TargetPattern> {
        self.targets.iter().flatten().chain(&self.except)
    }

    pub fn names_hosts(&self) -> bool {
        self.patterns().any(TargetPattern::names_hosts)
    }

    /// Whether it tells addresses on `host` apart.
    pub fn divides(&self, host: &str) -> bool {
        self.patterns().any(|pattern| pattern.divides(host))
    }

    pub fn matches(&self, subject: &Subject) -> bool {
        let (rule, capability) = (&self.rule, subject.capability);
        let intent = match rule.effect {
            Effect::Allow => Intent::Permit,
            Effect::Review | Effect::Deny => Intent::Restrict,
        };
        // The profile lists a file of secrets as a secret, but whoever names its path means it.
        let is_named_file = rule.kind == Some(CapabilityKind::File)
            && capability.kind == CapabilityKind::Secret
            && intent == Intent::Restrict
            && (rule.classes.is_some() || capability.target.contains(['/', '.']))
            && (rule.classes.is_some() || self.targets.is_some());
        let kind = rule.kind.unwrap_or(capability.kind);
        let fits = |pattern: &TargetPattern, intent| {
            let is_fit = |target: &String| pattern.matches(kind, target, subject.path, intent);
            let is_file = matches!(kind, CapabilityKind::File | CapabilityKind::Secret);
            let mut workplace = self.workplace.iter().filter(|_| is_file);
            is_fit(&capability.target)
                || workplace.any(|at| at.spellings(&capability.target, intent).iter().any(is_fit))
        };
        // Documents link to all sorts of places, so only an entry that names one matches a link.
        let is_target = |pattern: &TargetPattern| {
            fits(pattern, intent) && (!subject.is_link || pattern.names_hosts())
        };
        let class = Class::named(capability.class);
        (kind == capability.kind || is_named_file)
            && any_of(&rule.actions, |action| action.as_str() == capability.action)
            && any_of(&rule.classes, |group| {
                class.is_some_and(|own| own.is(*group))
            })
            && any_of(&self.targets, is_target)
            && (!subject.is_link || self.targets.is_some() || intent == Intent::Permit)
            && !self
                .except
                .iter()
                .any(|pattern| fits(pattern, Intent::Permit))
    }
}

/// Why no capability can meet all of the entry's conditions.
fn contradiction(rule: &CapabilityRule) -> Option<String> {
    let lengths = [
        ("skills", rule.skills.as_ref().map(Vec::len)),
        ("actions", rule.actions.as_ref().map(Vec::len)),
        ("classes", rule.classes.as_ref().map(Vec::len)),
        ("targets", rule.targets.as_ref().map(Vec::len)),
    ];
    if let Some((key, _)) = lengths.iter().find(|(_, length)| *length == Some(0))
        && rule.effect != Effect::Allow
    {
        return Some(format!(
            "`{key}` is empty, so this entry matches nothing; leave the key out to match everything"
        ));
    }
    let mut kinds = CapabilityKind::ALL.to_vec();
    kinds.retain(|own| rule.kind.is_none_or(|kind| kind == *own));
    let of_kind = rule.kind.map(|kind| format!("{kind} ")).unwrap_or_default();
    let mut possible = Vec::from_iter(kinds.iter().flat_map(|kind| actions_of(*kind)));
    let mut actions = rule.actions.iter().flatten();
    if let Some(action) = actions.find(|action| !possible.contains(action)) {
        possible.sort();
        possible.dedup();
        let names: Vec<_> = possible.iter().map(|action| action.as_str()).collect();
        return Some(format!(
            "no {of_kind}capability has the action `{action}`; write one of `{}`",
            names.join("`, `")
        ));
    }
    kinds.retain(|kind| any_of(&rule.actions, |action| actions_of(*kind).contains(action)));
    let mut classes = rule.classes.iter().flatten();
    let class = classes.find(|class| !kinds.iter().any(|kind| can_be(*kind, **class)))?;
    (!kinds.is_empty()).then(|| {
        format!(
            "`classes` describes the target, and no {} target is `{class}`; \
             give that class an entry of its own, without `kind` and `actions`",
            kinds[0]
        )
    })
}
