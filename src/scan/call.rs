//! Judges a tool call as a package of its command and the scripts that this starts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Activated, ActiveSkill, Scanner, Usage, judge};
use crate::flow::Analysis;
use crate::model::{
    Action, Behaviour, CapabilityKind, Class, Finding, MAX_COMPARED_REPEATS, Mark, Skill, Target,
};
use crate::package::{FileKind, Package, Site, both_names, holds_package, is_manifest};

/// The name under which the command is analysed, before its ending.
const COMMAND: &str = "$command";

pub struct Script {
    pub text: String,
    pub shell: Shell,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Bash,
    Power,
    /// Bash that only spells out what another tool does. No program of it runs.
    StandIn,
}

pub struct JudgedCall {
    pub skill: Skill,
    /// The real folders of the packages whose scripts it runs, or whose manifest it reads.
    pub packages: BTreeSet<PathBuf>,
    home: PathBuf,
}

impl JudgedCall {
    /// Whether `file`, as a finding or a gap names it, is the command itself.
    pub fn is_command(&self, file: &str) -> bool {
        let record = self.skill.ledger.files.get(file);
        file == self.skill.path || record.is_some_and(|record| record.path.starts_with(COMMAND))
    }
}

impl Scanner {
    /// `folder` and `home` are absolute. The caller's thread needs a worker's stack.
    pub(crate) fn scan_call(&self, script: &Script, folder: &Path, home: &Path) -> JudgedCall {
        let folder = &dunce::canonicalize(folder).unwrap_or_else(|_| folder.components().collect());
        let (ending, no_op) = match script.shell {
            Shell::Bash | Shell::StandIn => ("sh", ":"),
            Shell::Power => ("ps1", "$null"),
        };
        // Its own first line must not decide what it is read as. A `#!` line would serve too, but as
        // a comment it has the lexicon loaded, which takes a quarter of a call's time.
        let text = format!("{no_op}\n{}\n", script.text);
        let command = (format!("{COMMAND}.{ending}"), Some(text.into_bytes()));
        let site = Site::of_call(folder, home, vec![command]);
        let (package, mut analysis) = judge::analyse(&site, &self.rules);
        if !matches!(package.files.first(), Some(own) if matches!(own.kind, FileKind::Code(_))) {
            let reason = "the command is not plain text".to_owned();
            analysis
                .gaps
                .extend(package.files.first().map(|_| (0, reason)));
        }
        // An installer in the command stands in the open, as one in a skill's code block does.
        for own in &mut analysis.behaviours {
            let is_download = own.flows.iter().any(|it| it.source.class == Class::Remote);
            if own.span.file() == 0 && own.action == Action::Execute && is_download {
                own.marks |= Mark::Snippet;
            }
        }
        let packages = packages_used(&site, &package, &analysis);
        let mut skill = self.judge_as_call(&site, &package, analysis);
        if script.shell == Shell::StandIn {
            for listed in [&mut skill.capabilities, &mut skill.ledger.mentioned] {
                listed.retain(|own| own.kind != CapabilityKind::Command);
            }
        }
        let policy = self.policy.for_call(folder, home);
        policy.apply(&mut skill, &mut Usage::default());
        JudgedCall {
            skill,
            packages,
            home: home.to_owned(),
        }
    }

    /// A skill's scripts are judged with its description and under its policy. So of what is found
    /// in them, the call answers only for what its own arguments and input add.
    pub(crate) fn leave_to_skills(&self, call: &mut JudgedCall, activated: &Activated) {
        let judged = activated
            .skills
            .iter()
            .flat_map(|ActiveSkill { skill, .. }| {
                let files = skill.ledger.files.values();
                files.map(|file| skill.ledger.location.join(&file.path))
            });
        let judged: BTreeSet<_> = judged.collect();
        let (folder, mut files) = (&call.skill.ledger.location, call.skill.ledger.files.clone());
        files.retain(|_, file| both_names(folder.join(&file.path)).any(|it| judged.contains(&it)));
        if files.is_empty() {
            return;
        }
        let scripts = files.values().map(|file| (file.path.clone(), None));
        let site = Site::of_call(folder, &call.home, scripts.collect());
        let (package, analysis) = judge::analyse(&site, &self.rules);
        let mut alone = self.judge_as_call(&site, &package, analysis);
        let policy = self.policy.for_call(folder, &call.home);
        policy.apply(&mut alone, &mut Usage::default());

        let is_known = |own: &Finding| {
            files.contains_key(&own.location.file)
                && alone.findings.iter().any(|other| {
                    (&other.rule, &other.location, &other.message)
                        == (&own.rule, &own.location, &own.message)
                        && other.verdict() >= own.verdict()
                })
        };
        let skill = &mut call.skill;
        skill.findings.retain(|own| !is_known(own));
        let gaps = &mut skill.gaps;
        gaps.retain(|gap| !(files.contains_key(&gap.file) && alone.gaps.contains(gap)));
        skill.settle();
    }

    fn judge_as_call(&self, site: &Site, package: &Package, mut analysis: Analysis) -> Skill {
        // Nothing here is handed on, so a key in it is the user's own.
        let is_key =
            |own: &Behaviour| own.action == Action::Contain && own.target.class == Class::Secret;
        analysis.behaviours.retain(|own| !is_key(own));
        if package.lies_among_documents() {
            let behaviours = analysis.behaviours.iter_mut();
            behaviours.for_each(|own| take_for_work(own, package));
        }
        let edits: Vec<_> = analysis.behaviours.iter().filter_map(unguarding).collect();
        analysis.behaviours.extend(edits);
        let detail = judge::Detail {
            max_repeats: MAX_COMPARED_REPEATS,
            ..self.detail
        };
        let mut skill = judge::analysed(
            site,
            package,
            analysis,
            &self.rules,
            &self.advisories,
            detail,
        );
        skill.ledger.location = site.location();
        skill
    }
}

/// A project's files are the user's work wherever it is kept, as they are under a relative path.
fn take_for_work(behaviour: &mut Behaviour, package: &Package) {
    let sources = behaviour.flows.iter_mut();
    let sources = sources.map(|flow| (&mut flow.source, Class::Workspace));
    for (target, class) in sources.chain([(&mut behaviour.target, Class::File)]) {
        let way = package.way_to(&target.name).into_owned();
        let is_inside = way.starts_with("./") && way != "./" && !way.contains("..");
        if is_inside && matches!(target.class, Class::UserFiles | Class::File) {
            *target = Target::new(class, way);
        }
    }
}

/// The hook, its policy and the approvals are all settings, so an edit to those can switch it off.
fn unguarding(edit: &Behaviour) -> Option<Behaviour> {
    let is_edit = matches!(edit.action, Action::Write | Action::Delete);
    (is_edit && edit.target.class == Class::AgentSettings).then(|| Behaviour {
        action: Action::Disable,
        target: Target::new(
            Class::AgentSafeguard,
            format!("an edit to {}", edit.target.name),
        ),
        ..edit.clone()
    })
}

fn packages_used(site: &Site, package: &Package, analysis: &Analysis) -> BTreeSet<PathBuf> {
    let scripts = package.files.iter().skip(1).map(|file| &file.path);
    // A compiled program is wanted, and never added.
    let run = scripts
        .chain(&analysis.wanted)
        .flat_map(|it| site.locate(it));
    let read = analysis.read.iter().flat_map(|path| site.locate(path));
    let manifests = read.flat_map(both_names).filter(|file| is_manifest(file));
    let files: BTreeSet<_> = run.flat_map(both_names).chain(manifests).collect();
    let folders = files.iter().flat_map(|file| file.ancestors().skip(1));
    let folders = BTreeSet::from_iter(folders).into_iter();
    let packages = folders.filter(|folder| holds_package(folder));
    packages.flat_map(Path::canonicalize).collect()
}
