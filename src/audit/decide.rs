//! Finds the skills that an operator's decision is about, and records it.

use std::collections::BTreeMap;
use std::path::Path;

use super::plan::{is_within, relative};
use super::{Audit, AuditError, Filter, Overview, Ruling, Takedown, content};
use crate::model::{Skill, Verdict};
use crate::package::typed_path;

pub struct Resolution {
    pub ruling: Ruling,
    pub reason: String,
    /// Each one's path, and the digest of its own files as the operator read them.
    pub skills: Vec<(String, Option<String>)>,
    pub campaign: Option<String>,
}

pub struct Decided {
    /// As reports show them.
    pub paths: Vec<String>,
    pub takedowns: Vec<Takedown>,
}

/// Decides on all the skills and on the packages nested in them, or on none.
pub fn decide(database: &Path, resolution: &Resolution) -> Result<Decided, AuditError> {
    let (audit, ruling) = (Audit::open(database)?, resolution.ruling);
    let (named, mut cleared) = choose(&audit, resolution)?;
    let (mut skills, mut kept) = (BTreeMap::new(), BTreeMap::new());
    for skill in named {
        // A digest that covers only part of the content would not show a change to the rest.
        if ruling == Ruling::Accepted && !content::is_whole(&skill) {
            return Err(AuditError::Usage(format!(
                "`{}` cannot be accepted: not all of it could be read, so a change would go unseen",
                audit.show(&skill.path)
            )));
        }
        // With no decision to withdraw, what is left is a takedown of its earlier content.
        if ruling == Ruling::Open && audit.decision_on(&skill.path).is_none() {
            cleared.push(skill.path.clone());
        }
        for inner in audit.nested(&skill)? {
            // An attacker may bundle an honest skill.
            if inner.verdict > Verdict::Pass {
                kept.insert(inner.path.clone(), inner.clone());
            }
            skills.insert(inner.path.clone(), inner);
        }
        kept.insert(skill.path.clone(), skill.clone());
        skills.insert(skill.path.clone(), skill);
    }
    let mut paths: Vec<_> = skills
        .keys()
        .chain(&cleared)
        .map(|it| audit.show(it))
        .collect();
    paths.sort();
    paths.dedup();
    let [skills, mut kept]: [Vec<Skill>; 2] = [skills, kept].map(|all| all.into_values().collect());
    kept.retain(|_| ruling == Ruling::TakenDown);
    let takedowns = audit.record((ruling, &resolution.reason), &skills, &kept, &cleared)?;
    Ok(Decided { paths, takedowns })
}

/// The skills that are named, and the paths of removed ones whose takedown is withdrawn.
fn choose(audit: &Audit, resolution: &Resolution) -> Result<(Vec<Skill>, Vec<String>), AuditError> {
    let (mirror, is_open) = (&audit.run.details.mirror, resolution.ruling == Ruling::Open);
    let (mut named, mut cleared) = (Vec::new(), Vec::new());
    for (path, read) in &resolution.skills {
        let id = match audit.find(path) {
            Err(unknown @ AuditError::Unknown(_)) if is_open => {
                let typed = typed_path(path);
                let spellings = [relative(mirror, &typed), &typed];
                let paths = audit.takedowns()?.into_iter().map(|takedown| takedown.path);
                let paths: Vec<_> = paths.collect();
                let outer = paths.iter().find(|path| spellings.contains(&path.as_str()));
                let outer = outer.ok_or(unknown)?;
                cleared.extend(paths.iter().filter(|path| is_within(path, outer)).cloned());
                continue;
            }
            found => found?,
        };
        let skill = audit.stored(id)?;
        if read
            .as_ref()
            .is_some_and(|read| !read.eq_ignore_ascii_case(&skill.digest))
        {
            let (path, digest) = (path.clone(), skill.digest);
            return Err(AuditError::Changed { path, digest });
        }
        named.push(skill);
    }
    if let Some(id) = &resolution.campaign {
        let filter = Filter {
            campaigns: vec![id.clone()],
            ..Filter::default()
        };
        let overview = Overview::new(audit, &filter)?;
        for row in &overview.rows {
            named.push(audit.stored(row.id)?);
        }
        let members = overview.survey.campaigns.iter().flat_map(|it| &it.members);
        let removed = members.filter(|member| member.removed && is_open);
        cleared.extend(removed.map(|member| relative(mirror, &member.path).to_owned()));
        if named.is_empty() && cleared.is_empty() {
            let problem = format!("every member of the campaign `{id}` is taken down and gone");
            return Err(AuditError::Usage(problem));
        }
    }
    Ok((named, cleared))
}
