//! The pipeline's stages one by one, for an audit or a server, which run them in several processes.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::judge::Detail;
use super::{Cause, Error, Scanner, dependencies};
use crate::advisory::Advisories;
use crate::model::{Class, Skill};
use crate::package::{
    ArchiveAddress, Discovery, Opener, Scout, Site, discover_scouted, discover_upload,
    scout_archive,
};
use crate::rules::RuleSet;

/// All that decides how a package is judged before policy, apart from the engine and advisories.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Blueprint {
    rule_texts: Vec<(String, String)>,
    excludes: Vec<String>,
    detail: Detail,
}

impl Blueprint {
    /// Exclusions are left out: they decide what a package's content is, and show in its hash.
    pub fn identity(&self) -> String {
        let texts: Vec<_> = self.rule_texts.iter().map(|(_, text)| text).collect();
        let all = format!("{:?} {texts:?}", self.detail);
        blake3::hash(all.as_bytes()).to_hex().to_string()
    }

    /// A scanner that is good for finding packages and for [`Scanner::judge_one`] alone.
    pub fn build(self, advisories: Advisories) -> Result<(Scanner, Opener), Error> {
        let opener = Opener::new(&self.excludes).map_err(Cause::Paths)?;
        let mut scanner = Scanner::builder().advisories(advisories).build()?;
        scanner.excludes = self.excludes;
        scanner.detail = self.detail;
        if !self.rule_texts.is_empty() {
            scanner.rules = RuleSet::load_with(&[], &self.rule_texts).map_err(Cause::Rules)?;
        }
        Ok((scanner, opener))
    }
}

impl Scanner {
    pub(crate) fn blueprint(&self) -> Blueprint {
        Blueprint {
            rule_texts: self.rules.added.clone(),
            excludes: self.excludes.clone(),
            detail: Detail {
                traits: true,
                addresses: true,
                ..self.detail
            },
        }
    }

    pub(crate) fn discover(&self, path: &Path, scout: Scout) -> Result<Discovery, Error> {
        Ok(discover_scouted(path, &self.excludes, scout).map_err(Cause::Paths)?)
    }

    pub(crate) fn discover_upload(&self, name: &str, bytes: Vec<u8>) -> Result<Discovery, Error> {
        Ok(discover_upload(name, bytes, &self.excludes).map_err(Cause::Paths)?)
    }

    pub(crate) fn scout(&self, opener: &Opener, archive: ArchiveAddress) {
        scout_archive(opener, archive, &self.excludes);
    }

    pub(crate) fn excludes(&self) -> &[String] {
        &self.excludes
    }

    pub(crate) fn advisories(&self) -> &Advisories {
        &self.advisories
    }

    /// All that the advisories say of `requirements`, as a text to compare.
    pub(crate) fn advice_on(&self, requirements: &[(Class, String)]) -> String {
        let look_up =
            |(class, text): &(_, String)| dependencies::look_up(&self.advisories, *class, text);
        format!("{:?}", requirements.iter().map(look_up).collect::<Vec<_>>())
    }

    /// One package before policy and nesting. The thread needs a stack of `STACK_BYTES`.
    pub(crate) fn judge_one(&self, site: &Site) -> Skill {
        self.judge_listing(site, self.detail.max_repeats)
    }
}
