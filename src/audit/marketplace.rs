//! What an upload is checked against: an audit's takedowns, and the names that it lists.

use std::path::Path;

use super::campaigns::Subject;
use super::campaigns::names::Index;
use super::takedowns::{Takedowns, manifest};
use super::{Audit, AuditError};
use crate::model::{Skill, Traits};
use crate::policy::reputation::Reputation;

pub struct Marketplace {
    takedowns: Takedowns,
    names: Index,
}

/// Reads the database and changes nothing in it.
pub fn marketplace(database: &Path) -> Result<Marketplace, AuditError> {
    let audit = Audit::open(database)?;
    let (listed, none) = (audit.store.listed()?, Traits::default());
    let subjects = listed.iter().map(|one| Subject {
        path: &one.path,
        name: &one.name,
        verdict: one.verdict,
        publisher: one.publisher.as_deref(),
        downloads: one.downloads,
        ..Subject::unlisted(&none)
    });
    Ok(Marketplace {
        names: Index::of(&subjects.collect::<Vec<_>>()),
        takedowns: Takedowns::new(audit.store.takedowns()?),
    })
}

impl Marketplace {
    /// Adds findings to a package that policy has yet to see. `uploader` wins over the publisher
    /// in the package's metadata file, which is the author's word.
    pub fn judge_upload(&self, skill: &mut Skill, uploader: Option<&str>) {
        if let Some(uploader) = uploader {
            skill.ledger.facts.listing.publisher = Some(uploader.to_owned());
        }
        let traits = skill.ledger.traits.take().unwrap_or_default();
        let publisher = skill.ledger.facts.listing.publisher.clone();
        let publisher = publisher.as_deref();
        self.takedowns.judge(skill, &traits, publisher, i64::MAX);
        let upload = Subject {
            path: &skill.path,
            name: &skill.name,
            archive: skill.ledger.archive.as_deref(),
            verdict: skill.verdict,
            publisher,
            ..Subject::unlisted(&traits)
        };
        if let Some(twin) = self.names.imitated_by_upload(&upload) {
            let (name, other, original) = (twin.name, twin.resembles, twin.original.path);
            let message = format!(
                "its name {name} resembles {other} ({original}): {}",
                twin.reason
            );
            let finding = Reputation::Lookalike.finding(skill, &manifest(skill), &other, message);
            skill.findings.push(finding);
        }
        skill.ledger.traits = Some(traits);
    }
}
