//! The analysis of one upload, as a worker makes it and as its server reads it.

use serde::{Deserialize, Serialize};

use crate::audit::stored::{StoredRun, StoredSkill};
use crate::model::{Report, Skill, Traits};
use crate::package::Site;
use crate::scan::Scanner;

/// An upload's packages before policy and nesting.
pub struct Unpacked {
    pub report: Report,
    /// For each of the report's skills, the index of the one around it.
    pub parents: Vec<Option<usize>>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredUpload {
    details: StoredRun,
    packages: Vec<StoredPackage>,
}

/// A stored skill, with what an audit keeps elsewhere.
#[derive(Serialize, Deserialize)]
struct StoredPackage {
    skill: StoredSkill,
    traits: Option<Box<Traits>>,
    location: String,
    parent: Option<usize>,
}

impl StoredUpload {
    /// Fails, with the cause, if the bytes are no archive or hold no package.
    pub fn analyse(scanner: &Scanner, name: &str, bytes: Vec<u8>) -> Result<Self, String> {
        let found = scanner.discover_upload(name, bytes);
        let found = found.map_err(|error| error.to_string())?;
        let package = |site: &Site| {
            let mut skill = scanner.judge_one(site);
            StoredPackage {
                traits: skill.ledger.traits.take(),
                location: skill.ledger.location.to_string_lossy().into_owned(),
                parent: site.parent,
                skill: skill.into(),
            }
        };
        Ok(Self {
            packages: found.sites.iter().map(package).collect(),
            details: StoredRun {
                advisories: Some(scanner.advisories().usage()),
                ..StoredRun::of_search(&found.sources, &found.gaps, &found.excluded)
            },
        })
    }
}

impl From<StoredUpload> for Unpacked {
    fn from(stored: StoredUpload) -> Self {
        let package = |stored: StoredPackage| {
            let mut skill = Skill::from(stored.skill);
            skill.ledger.traits = stored.traits;
            skill.ledger.location = stored.location.into();
            (skill, stored.parent)
        };
        let mut report = stored.details.frame();
        let parents;
        (report.skills, parents) = stored.packages.into_iter().map(package).unzip();
        Self { report, parents }
    }
}
