//! What a JSON report of `observe` says that each package did. Reading it runs nothing.

use serde::Deserialize;

use crate::model::{Action, Capability, CapabilityKind, Class};

#[derive(Deserialize)]
pub struct Observed {
    skills: Vec<ObservedSkill>,
}

#[derive(Deserialize)]
struct ObservedSkill {
    digest: String,
    observation: Option<Seen>,
}

#[derive(Deserialize)]
struct Seen {
    capabilities: Vec<SeenCapability>,
}

#[derive(Deserialize)]
struct SeenCapability {
    kind: CapabilityKind,
    target: String,
    action: Action,
    class: Class,
    file: String,
    member: Option<String>,
    line: usize,
}

impl Observed {
    /// `None` if these very bytes were not observed.
    pub fn of(&self, digest: &str) -> Option<Vec<Capability>> {
        let skill = self.skills.iter().find(|skill| skill.digest == digest)?;
        let capability = |seen: &SeenCapability| Capability {
            kind: seen.kind,
            target: seen.target.clone(),
            action: seen.action.as_str(),
            class: seen.class.as_str(),
            file: seen.file.clone(),
            member: seen.member.clone(),
            line: seen.line,
        };
        let seen = &skill.observation.as_ref()?.capabilities;
        Some(seen.iter().map(capability).collect())
    }
}
