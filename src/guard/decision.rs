//! From a call to the guard's decision.

use std::cell::LazyCell;
use std::path::Path;

use super::call::{Call, Intent};
use super::hosts::HOOKS;
use super::{GuardError, home, litter, reason};
use crate::advisory::{Advisories, Choice};
use crate::installed::Inventory;
use crate::model::{Approval, FailOn, Verdict};
use crate::policy::{self, Request, trusted};
use crate::report::RuleIndex;
use crate::scan::{self, Activated, JudgedCall, Scanner, Wanted};

/// An objection, with its reason. Without one, the host decides as it would have.
pub enum Decision {
    Ask(String),
    Deny(String),
}

/// Changes the process's folder to the call's project.
pub fn decide(
    call: &Call,
    config: Option<&Path>,
    database: &Choice,
) -> Result<Option<Decision>, GuardError> {
    let Some(intent) = &call.intent else {
        return Ok(None);
    };
    scan::preload::for_command();
    let config = config.map(|file| std::path::absolute(file).unwrap_or_else(|_| file.to_owned()));
    enter(&call.project)?;
    let scanned = Vec::from_iter(match config {
        Some(_) => None,
        None => trusted::nearest_project(Path::new("."))?,
    });
    let policy = policy::locate(&Request {
        config: config.as_deref(),
        scanned: &scanned,
        ..Request::default()
    })?;
    let builder = Scanner::builder().advisories(Advisories::open(database)?);
    let scanner = builder.policy(policy).build()?;
    let activate = |wanted: Wanted| -> Result<Activated, GuardError> {
        let inventory = Inventory::survey(None, None)?;
        let mut activated = scanner.scan_activated(&inventory, &call.host.id, wanted)?;
        if activated
            .skills
            .iter()
            .filter(|it| litter::remove(it))
            .count()
            > 0
        {
            activated = scanner.scan_activated(&inventory, &call.host.id, wanted)?;
        }
        let mut skills = activated.skills.iter().map(|it| &it.skill);
        match skills.find(|skill| skill.digest.is_empty()) {
            Some(skill) => Err(GuardError::Crashed(format!("on {}", skill.path))),
            None => Ok(activated),
        }
    };
    let (judged, activated) = match intent {
        Intent::Activate(name) => (None, activate(Wanted::Named(name))?),
        Intent::Run(script) => {
            let mut judged = scanner.scan_call(script, &call.folder, &home()?);
            let mut activated = Activated::default();
            if !judged.packages.is_empty() {
                activated = activate(Wanted::At(&judged.packages))?;
                scanner.leave_to_skills(&mut judged, &activated);
            }
            (Some(judged), activated)
        }
    };

    Ok(weigh(call, &scanner, judged.as_ref(), &activated))
}

fn weigh(
    call: &Call,
    scanner: &Scanner,
    judged: Option<&JudgedCall>,
    activated: &Activated,
) -> Option<Decision> {
    let rules = LazyCell::new(|| RuleIndex::new(policy::every_rule(scanner.rules())));
    let mut objections = Vec::new();
    for active in &activated.skills {
        let verdict = match (active.skill.verdict, active.approval) {
            (Verdict::Block, _) | (_, Approval::Changed) => Verdict::Block,
            (Verdict::Review, Approval::Unapproved) => Verdict::Review,
            _ => continue,
        };
        objections.push((verdict, reason::of_skill(active, &rules)));
    }
    let unsearched = activated.hidden_by.iter();
    objections.extend(unsearched.map(|gap| (Verdict::Review, reason::of_search(gap))));
    let judged = judged.filter(|it| it.skill.verdict > Verdict::Pass);
    objections.extend(judged.map(|it| (it.skill.verdict, reason::of_call(it, &rules))));
    // Of equals the first, which is the outermost skill.
    let (verdict, grounds) = objections.into_iter().rev().max_by_key(|(it, _)| *it)?;

    let mut findings = judged.iter().flat_map(|it| &it.skill.findings);
    let needs_consent = scanner.policy().fail_on() == Some(FailOn::Review)
        || findings.any(|it| it.is_notable() && HOOKS.never_unasked.has(&it.rule));
    let is_denied = verdict == Verdict::Block || needs_consent && !call.event.can_ask();
    Some(match is_denied {
        true => Decision::Deny(grounds.denial()),
        false => Decision::Ask(grounds.doubt()),
    })
}

/// A folder that the agent has removed must not stop it from making that again.
fn enter(project: &Path) -> Result<(), GuardError> {
    let folder = project.ancestors().find(|above| above.is_dir());
    std::env::set_current_dir(folder.unwrap_or(project)).map_err(|source| GuardError::Folder {
        path: project.to_owned(),
        source,
    })
}
