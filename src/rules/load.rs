//! Reads and checks rule files. A mistake is reported with its file and line.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use super::about::{About, Example};
use super::expand::{BUILT_IN, Scope};
use super::expression::{Definitions, Expression};
use super::source::{RuleError, Source, read_folder};
use super::{Rule, RuleSet, message};
use crate::catalog::DATA;
use crate::model::{Category, Confidence, Severity, Verdict};
use crate::support::text::unfold;

const SKILLSCAN_PATTERNS: [&str; 14] = [
    "P1", "P2", "P3", "P4", "E1", "E2", "E3", "E4", "PE1", "PE2", "PE3", "SC1", "SC2", "SC3",
];

/// Each file's text by its path, and the `verdict`.
type WrittenExample = Spanned<BTreeMap<String, String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    id: Spanned<String>,
    title: String,
    severity: Severity,
    confidence: Confidence,
    #[serde(default)]
    skillscan: Vec<Spanned<String>>,
    #[serde(default)]
    owasp: Vec<String>,
    #[serde(default)]
    cwe: Vec<u32>,
    message: Spanned<String>,
    summary: Option<Spanned<String>>,
    why: String,
    remedy: String,
    #[serde(default)]
    replaces: Vec<Spanned<String>>,
    #[serde(default)]
    predicates: Definitions,
    #[serde(rename = "match")]
    conditions: Spanned<Vec<Spanned<Expression>>>,
    #[serde(default)]
    fires: Vec<WrittenExample>,
    #[serde(default)]
    quiet: Vec<WrittenExample>,
}

impl RuleSet {
    /// The built-in rules, and those in each of `folders`.
    #[cfg(test)]
    pub fn load(folders: &[PathBuf]) -> Result<Self, RuleError> {
        Self::load_with(folders, &[])
    }

    /// The built-in rules, those in each of `folders`, and `texts`, each after its file's name.
    pub fn load_with(folders: &[PathBuf], texts: &[(String, String)]) -> Result<Self, RuleError> {
        let embedded = Category::ALL
            .iter()
            .filter_map(|category| DATA.get_dir(category.as_str()))
            .flat_map(|folder| folder.files());
        let mut sources: Vec<_> = embedded.map(Source::embedded).collect();
        for folder in folders {
            sources.extend(read_folder(folder)?);
        }
        sources.extend(texts.iter().cloned().map(|(name, text)| Source {
            name,
            text,
            is_built_in: false,
        }));
        let added = sources.iter().filter(|source| !source.is_built_in);
        let added = added.map(|source| (source.name.clone(), source.text.clone()));
        let added = added.collect();
        let (shared, sources): (Vec<_>, Vec<_>) = sources.into_iter().partition(holds_no_rule);
        let shared = Scope::shared(Some(&BUILT_IN), &shared)?;
        let files = sources.iter().map(Source::parse::<RuleFile>);
        let files = files.collect::<Result<Vec<_>, _>>()?;
        let ids: Vec<_> = files.iter().map(|file| file.id.get_ref().clone()).collect();
        let mut rules = Vec::new();
        for (index, (file, source)) in files.into_iter().zip(&sources).enumerate() {
            let outer = if source.is_built_in {
                &*BUILT_IN
            } else {
                &shared
            };
            rules.push(file.check(source, outer, &ids, index)?);
        }
        rules.sort_by(|left, right| left.about.id.cmp(&right.about.id));
        Ok(Self::new(rules, added))
    }
}

/// Whether it is a user's file of shared predicates.
fn holds_no_rule(source: &Source) -> bool {
    let is_predicates = |table: toml::Table| table.keys().eq(["predicates"]);
    !source.is_built_in && source.text.parse().is_ok_and(is_predicates)
}

fn examples(source: &Source, written: Vec<WrittenExample>) -> Result<Vec<Example>, RuleError> {
    let example = |written: WrittenExample| {
        let (at, mut files) = (written.span(), written.into_inner());
        let stated = files.remove("verdict");
        let verdict = stated.as_deref().and_then(Verdict::named);
        if verdict.is_none() && (stated.is_some() || source.is_built_in) {
            let problem = "the example's `verdict` must be `block`, `review` or `pass`";
            return Err(source.mistake(at, problem));
        }
        Ok(Example {
            files,
            verdict,
            line: source.line(at),
        })
    };
    written.into_iter().map(example).collect()
}

impl RuleFile {
    fn check(
        self,
        source: &Source,
        outer: &Scope,
        ids: &[String],
        index: usize,
    ) -> Result<Rule, RuleError> {
        let id = self.id.get_ref();
        let is_slug = |name: &str| {
            !name.is_empty()
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
        };
        let category = id
            .split_once('/')
            .filter(|(_, name)| is_slug(name))
            .and_then(|(prefix, _)| {
                Category::ALL
                    .iter()
                    .find(|category| category.as_str() == prefix)
            });
        let Some(&category) = category else {
            let problem = format!(
                "the id `{id}` is not CATEGORY/lower-case-name, with injection, exfiltration, escalation or supply-chain as its category"
            );
            return Err(source.mistake(self.id.span(), problem));
        };
        if ids[..index].contains(id) {
            return Err(source.mistake(
                self.id.span(),
                format!("another rule already has the id `{id}`"),
            ));
        }
        if source.is_built_in && source.name != format!("rules/{id}.toml") {
            return Err(source.mistake(self.id.span(), "the id does not match the file's path"));
        }
        if let Some(unknown) = self
            .skillscan
            .iter()
            .find(|pattern| !SKILLSCAN_PATTERNS.contains(&pattern.get_ref().as_str()))
        {
            return Err(source.mistake(
                unknown.span(),
                format!(
                    "`{unknown}` is not one of the SkillScan patterns {}",
                    SKILLSCAN_PATTERNS.join(", ")
                ),
            ));
        }
        if let Some(unknown) = self
            .replaces
            .iter()
            .find(|other| !ids.contains(other.get_ref()) || other.get_ref() == id)
        {
            return Err(source.mistake(
                unknown.span(),
                format!("there is no other rule `{unknown}` to replace"),
            ));
        }
        if self.conditions.get_ref().is_empty() {
            return Err(source.mistake(self.conditions.span(), "a rule needs a match"));
        }
        let mut scope = Scope::new(Some(outer), [(source, &self.predicates)])?;
        let mut alternatives = Vec::new();
        for written in self.conditions.get_ref() {
            alternatives.extend(scope.condition(source, written)?.alternatives);
        }
        let about = About {
            id: self.id.into_inner(),
            category,
            title: self.title,
            severity: self.severity,
            confidence: self.confidence,
            skillscan: self
                .skillscan
                .into_iter()
                .map(Spanned::into_inner)
                .collect(),
            owasp: self.owasp,
            cwe: self.cwe,
            why: unfold(&self.why),
            remedy: unfold(&self.remedy),
            fires: examples(source, self.fires)?,
            quiet: examples(source, self.quiet)?,
        };
        Ok(Rule {
            about,
            file: source.name.clone(),
            is_built_in: source.is_built_in,
            message: message::checked(source, &self.message)?,
            summary: (self
                .summary
                .map(|text| message::checked_summary(source, text)))
            .transpose()?,
            replaces: self.replaces.into_iter().map(Spanned::into_inner).collect(),
            alternatives,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_rule_has_both_kinds_of_example() {
        for about in RuleSet::load(&[]).unwrap().about() {
            assert!(
                !about.fires.is_empty() && !about.quiet.is_empty(),
                "{}",
                about.id
            );
        }
    }

    #[test]
    fn every_skillscan_pattern_has_a_rule() {
        let rules = RuleSet::load(&[]).unwrap();
        for pattern in SKILLSCAN_PATTERNS {
            assert!(
                rules
                    .about()
                    .any(|about| about.skillscan.iter().any(|own| own == pattern)),
                "{pattern}"
            );
        }
    }
}
