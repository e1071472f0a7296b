//! The JSON for what is installed.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::{Approval, Edit, Report};

/// The `installed` object of a JSON report. It names skills by their `path` in `skills`.
#[derive(Serialize)]
pub struct Wire<'a> {
    hosts: Vec<WireHost<'a>>,
    candidates: Vec<&'a str>,
    shadows: Vec<WireShadow<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approvals: Option<WireApprovals<'a>>,
    notices: &'a [String],
}

#[derive(Serialize)]
struct WireHost<'a> {
    id: &'a str,
    name: &'a str,
    skills: Vec<WirePlacement<'a>>,
}

#[derive(Serialize)]
struct WirePlacement<'a> {
    path: &'a str,
    installed_at: &'a str,
    scope: &'a str,
}

#[derive(Serialize)]
struct WireShadow<'a> {
    name: &'a str,
    skills: Vec<&'a str>,
    identical: bool,
    hosts: BTreeMap<&'a str, Option<&'a str>>,
}

#[derive(Serialize)]
struct WireApprovals<'a> {
    file: &'a str,
    unchanged: Vec<&'a str>,
    changed: Vec<&'a str>,
    changed_files: BTreeMap<&'a str, Option<&'a [Edit]>>,
    unapproved: Vec<&'a str>,
    removed: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded: Option<usize>,
}

impl<'a> Wire<'a> {
    pub fn of(report: &'a Report) -> Option<Self> {
        let installed = report.installed.as_ref()?;
        let path = |skill: &usize| report.skills[*skill].path.as_str();
        let hosts = installed.hosts.iter().map(|host| {
            let skills = host.placements.iter().map(|placed| WirePlacement {
                path: path(&placed.skill),
                installed_at: &placed.path,
                scope: placed.scope.as_str(),
            });
            WireHost {
                id: host.id,
                name: host.name,
                skills: skills.collect(),
            }
        });
        let shadows = installed.shadows.iter().map(|shadow| {
            let hosts = shadow.hosts.iter();
            WireShadow {
                name: &shadow.name,
                skills: shadow.skills.iter().map(path).collect(),
                identical: shadow.is_identical,
                hosts: hosts
                    .map(|(host, used)| (installed.hosts[*host].id, used.as_ref().map(path)))
                    .collect(),
            }
        });
        let approvals = installed.approvals.as_ref().map(|approvals| {
            let having = |state| {
                let states = approvals.states.iter().enumerate();
                states
                    .filter(|(_, own)| **own == Some(state))
                    .map(|(skill, _)| path(&skill))
                    .collect()
            };
            WireApprovals {
                file: &approvals.file,
                unchanged: having(Approval::Unchanged),
                changed: having(Approval::Changed),
                changed_files: (approvals.edits.iter())
                    .map(|(skill, edits)| (path(skill), edits.as_deref()))
                    .collect(),
                unapproved: having(Approval::Unapproved),
                removed: &approvals.removed,
                recorded: approvals.recorded,
            }
        });
        Some(Self {
            hosts: hosts.collect(),
            candidates: installed.candidates.iter().map(path).collect(),
            shadows: shadows.collect(),
            approvals,
            notices: &installed.notices,
        })
    }
}
