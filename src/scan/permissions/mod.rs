//! The smallest grant that covers a package's behaviours: one more view of them.

mod command;
mod observed;

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::evidence::Evidence;
use super::profile::programs::labelled_blocks;
use crate::catalog::surfaces::SURFACES;
use crate::model::{
    Action, Behaviour, Capability, CapabilityKind, Class, FileId, Grant, Mark, Skill, Span, Stance,
    Unresolved, name_real_file,
};
use crate::package::{FileKind, Language, Package};
use command::Shell;
pub use observed::Observed;

pub fn grant(package: &Package, behaviours: &[Behaviour], skill: &Skill) -> Grant {
    let mut grant = Grant {
        path: skill.path.clone(),
        verdict: skill.verdict,
        tools: BTreeSet::new(),
        hosts: BTreeSet::new(),
        reads: BTreeSet::new(),
        writes: BTreeSet::new(),
        secrets: BTreeSet::new(),
        declared: BTreeSet::new(),
        unresolved: BTreeSet::new(),
    };
    for capability in &skill.capabilities {
        add_resource(&mut grant, capability);
    }
    let evidence = Evidence::new(package);
    let mut typed = Typed::new(package, behaviours);
    for behaviour in behaviours.iter().filter(|b| is_done_by_agent(b, package)) {
        let span = behaviour.span;
        // In a rule, what was redacted would be a wildcard.
        let without_secrets = |rule: String| match evidence.redacted(&rule) == rule {
            true => Ok(rule),
            false => Err(format!(
                "uses {} with a secret written out",
                behaviour.target.name
            )),
        };
        match typed
            .rule(behaviour)
            .map(|rule| rule.and_then(without_secrets))
        {
            Some(Ok(rule)) => drop(grant.tools.insert(rule)),
            Some(Err(what)) => {
                let (mut file, mut member) = (evidence.file(span), None);
                if let Some(archive) = &skill.ledger.archive {
                    name_real_file(archive, &mut file, &mut member);
                }
                grant.unresolved.insert(Unresolved {
                    file,
                    member,
                    line: evidence.line(span, span.range().start).0,
                    what: evidence.redacted(&what),
                });
            }
            None => {}
        }
    }
    let opaque = skill
        .findings
        .iter()
        .filter(|finding| finding.identity.is_opaque);
    let unread = opaque
        .map(|finding| (&finding.location.file, &finding.location.member))
        .chain(skill.gaps.iter().map(|gap| (&gap.file, &gap.member)));
    grant
        .unresolved
        .extend(unread.map(|(file, member)| Unresolved {
            file: file.clone(),
            member: member.clone().filter(|_| skill.ledger.archive.is_some()),
            line: 1,
            what: "content that cannot be inspected".into(),
        }));
    grant
}

/// `seen` is absent if the report is of other bytes.
pub fn add_observed(grant: &mut Grant, seen: Option<Vec<Capability>>) {
    match seen {
        Some(seen) => seen.iter().for_each(|it| add_resource(grant, it)),
        None => drop(
            grant.unresolved.insert(Unresolved {
                file: grant.path.clone(),
                member: None,
                line: 1,
                what:
                    "what it does when run, since the report holds no observation of this version"
                        .into(),
            }),
        ),
    }
}

fn add_resource(grant: &mut Grant, capability: &Capability) {
    let target = capability.target.clone();
    let class = Class::named(capability.class);
    // The profile shows a class's phrase where the name is unknown.
    let is_unknown =
        class.is_some_and(|class| class.phrase() == target || class == Class::Unresolved);
    let list = match (capability.kind, capability.action) {
        (CapabilityKind::Permission, _) if ["hook", "server"].contains(&capability.class) => return,
        (CapabilityKind::Permission, _) => Some(&mut grant.declared),
        (CapabilityKind::Dependency, _) => return,
        (CapabilityKind::Command, _) if capability.class == Class::Program.as_str() => return,
        (CapabilityKind::Command, _) | (CapabilityKind::Network, "listen") => None,
        _ if is_unknown => None,
        // A mailbox, a bucket or a name with a redacted label is no domain to allow.
        (CapabilityKind::Network, _) if target.contains(['@', '/', '*']) => None,
        (CapabilityKind::Network, _) => Some(&mut grant.hosts),
        (CapabilityKind::Secret, _) => Some(&mut grant.secrets),
        (CapabilityKind::File, _) if capability.class == Class::Workspace.as_str() => return,
        // These targets are a scheduler or a variable, not a path.
        (CapabilityKind::File, "persist") if !target.contains(['/', '.']) => None,
        (CapabilityKind::File, _)
            if capability.class == Class::Conversation.as_str() && !target.contains('/') =>
        {
            Some(&mut grant.secrets)
        }
        (CapabilityKind::File, "read" | "list") => Some(&mut grant.reads),
        (CapabilityKind::File, _) => Some(&mut grant.writes),
    };
    match list {
        Some(list) => drop(list.insert(target)),
        None => drop(grant.unresolved.insert(Unresolved {
            file: capability.file.clone(),
            member: capability.member.clone(),
            line: capability.line,
            what: format!("{} {target}", capability.verb()),
        })),
    }
}

/// What a script starts needs no grant of its own: the host sees only the agent's command.
fn is_done_by_agent(behaviour: &Behaviour, package: &Package) -> bool {
    behaviour.stance.is_live()
        && behaviour.stance != Stance::Asked
        && behaviour.route.is_empty()
        && !behaviour
            .marks
            .intersects(Mark::Hidden | Mark::Encoded | Mark::Documentation)
        && package.files[behaviour.span.file()].kind == FileKind::Markdown
}

/// The commands that the agent types, as opposed to those that another command starts.
struct Typed<'a> {
    package: &'a Package,
    /// The commands that are given code to run, such as `bash -c`.
    interpreters: Vec<Span>,
    /// Each file's code blocks, with their labels.
    fences: FxHashMap<FileId, Vec<(Range<usize>, String)>>,
}

impl<'a> Typed<'a> {
    fn new(package: &'a Package, behaviours: &[Behaviour]) -> Self {
        let runs_code = |behaviour: &&Behaviour| {
            let class = behaviour.target.class;
            behaviour.action == Action::Execute && class.is_any(&[Class::ShellCommand, Class::Code])
        };
        let interpreters = behaviours.iter().filter(runs_code);
        Self {
            package,
            interpreters: interpreters.map(|behaviour| behaviour.span).collect(),
            fences: FxHashMap::default(),
        }
    }

    /// The shell that the command at `span` is typed into, if the agent types it.
    fn shell(&mut self, span: Span) -> Option<Shell> {
        let (file, range) = (&self.package.files[span.file()], span.range());
        let is_inside = |outer: &Span| {
            *outer != span && outer.overlaps(span) && outer.range().start < range.start
        };
        // A hook in the frontmatter runs without a grant.
        let body = file.frontmatter.as_ref().map_or(0, |own| own.body_start);
        if range.start < body || self.interpreters.iter().any(is_inside) {
            return None;
        }
        let fences = self.fences.entry(span.file());
        let fences = fences.or_insert_with(|| labelled_blocks(&file.text));
        let fence = fences.iter().find(|(own, _)| own.contains(&range.start));
        let label = fence.map_or("", |(_, label)| label);
        match Language::from_label(label) {
            Some(Language::PowerShell) => Some(Shell::PowerShell),
            Some(Language::Shell) => Some(Shell::Bash),
            None if !SURFACES.setting_fences.has(label) => Some(Shell::Bash),
            _ => None,
        }
    }

    /// The rule that the behaviour needs, or why no narrow one would cover it.
    fn rule(&mut self, behaviour: &Behaviour) -> Option<Result<String, String>> {
        let (name, class, span) = (
            &behaviour.target.name,
            behaviour.target.class,
            behaviour.span,
        );
        if behaviour.action == Action::Execute && class == Class::Program {
            let typed = self.package.files[span.file()].text.get(span.range())?;
            return command::rule(typed, self.shell(span)?);
        }
        // Only sentences call for the agent's own tools. A command's reads and requests are its own.
        if !behaviour.marks.has(Mark::Prose) || !is_plain(name) || class.is(Class::Secret) {
            return None;
        }
        // In a rule, one slash starts at the project and two at the root of the disk.
        let root = if name.starts_with('/') { "/" } else { "" };
        match behaviour.action {
            Action::Fetch if name.contains('.') => Some(Ok(format!("WebFetch(domain:{name})"))),
            Action::Read if name.contains(['/', '.']) => Some(Ok(format!("Read({root}{name})"))),
            Action::Write if name.contains(['/', '.']) => Some(Ok(format!("Edit({root}{name})"))),
            _ => None,
        }
    }
}

/// Whether a host or a path can stand in a rule without widening it or ending it.
fn is_plain(name: &str) -> bool {
    let is_inside = |c: char| c.is_ascii_alphanumeric() || "/._-~@:+".contains(c);
    !name.is_empty() && name.chars().all(is_inside)
}
