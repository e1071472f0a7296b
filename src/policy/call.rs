//! The policy as it holds for one tool call.

use std::path::{Path, PathBuf};

use super::Policy;
use super::scope::{Anchors, tidy};
use super::target::Intent;
use crate::source::portable;

/// Where a call runs, which makes several paths mean one file.
#[derive(Debug, Clone)]
pub struct Workplace {
    folder: PathBuf,
    home: PathBuf,
    anchors: Anchors,
}

impl Policy {
    /// No host says which skill a call serves, so what depends on the skill is left out.
    pub fn for_call(&self, folder: &Path, home: &Path) -> Self {
        let mut policy = self.clone();
        policy.settings.tiers.clear();
        let restrictions = &mut policy.restrictions;
        restrictions.retain(|entry| entry.rule.skills.is_none());
        for entry in restrictions {
            entry.workplace = Some(Workplace {
                folder: folder.to_owned(),
                home: home.to_owned(),
                anchors: self.anchors.clone(),
            });
        }
        policy
    }
}

impl Workplace {
    /// The ways in which a policy may write the file `target`.
    pub fn spellings(&self, target: &str, intent: Intent) -> Vec<String> {
        let given = match target.strip_prefix("~/") {
            Some(below) => self.home.join(below),
            None => self.folder.join(target),
        };
        // A link must not lead round a restriction, even to a file that is yet to be made.
        let real = given.ancestors().find_map(|above| {
            let below = given.strip_prefix(above).ok()?;
            Some(dunce::canonicalize(above).ok()?.join(below))
        });
        let real = real.filter(|_| intent == Intent::Restrict);
        let spell = |place: PathBuf| {
            let place = tidy(&place);
            let in_home = place.strip_prefix(&self.home).ok();
            let in_home = in_home.map(|below| format!("~/{}", portable(below)));
            [
                Some(portable(&place)),
                in_home,
                self.anchors.relative_name(&place),
            ]
        };
        real.into_iter()
            .chain([given])
            .flat_map(spell)
            .flatten()
            .collect()
    }
}
