//! Runs the rules' own examples. Misses, false alarms and wrong verdicts are separate failures.

use std::io::{self, Cursor, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Cause, Error, Scanner, dependencies, inspect, judge};
use crate::advisory::Advisories;
use crate::lang::prose;
use crate::model::{ExampleFailure, FailureKind, Finding, InspectedBehaviour, TestRun};
use crate::package::Package;
use crate::rules::{Example, Rule};

const HEADER: &str = "---\nname: word-count\ndescription: Counts the words in a text.\n---\n\n";
const ZIP_PREFIX: &str = "data.zip!";
const LINK_SUFFIX: &str = " ->";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Suite {
    BuiltIn,
    /// The user's own rules. The built-in ones are in force beside them, as in a scan.
    Added,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Fires,
    Quiet,
}

impl Scanner {
    pub(crate) fn test_rules(&self, suite: Suite) -> Result<TestRun, Error> {
        let advisories = Advisories::examples().map_err(Cause::Examples)?;
        let mut run = TestRun::default();
        let mut cases = Vec::new();
        let is_chosen = |rule: &&Rule| rule.is_built_in == (suite == Suite::BuiltIn);
        for rule in self.rules.iter().filter(is_chosen) {
            let about = &rule.about;
            cases.extend(about.fires.iter().map(|one| (rule, one, Expected::Fires)));
            cases.extend(about.quiet.iter().map(|one| (rule, one, Expected::Quiet)));
            if about.fires.is_empty() && about.quiet.is_empty() {
                run.untested.push(about.id.clone());
            } else {
                run.rules += 1;
            }
        }
        run.examples = cases.len();
        let failures = self.in_parallel(&cases, |&(rule, example, expected)| {
            let attempt = || self.try_example(&rule.about.id, example, expected, &advisories);
            let (kind, behaviours) = match catch_unwind(AssertUnwindSafe(attempt)) {
                Ok(Ok(failure)) => failure?,
                Ok(Err(error)) => (FailureKind::Unusable(error.to_string()), Vec::new()),
                Err(_) => (FailureKind::Unusable("skillvet crashed".into()), Vec::new()),
            };
            Some(ExampleFailure {
                rule: rule.about.id.clone(),
                file: rule.file.clone(),
                line: example.line,
                kind,
                behaviours,
            })
        })?;
        run.failures = failures.into_iter().flatten().collect();
        if suite == Suite::BuiltIn {
            (run.sentences, run.frame_failures) = prose::check_frames();
        }
        Ok(run)
    }

    fn try_example(
        &self,
        id: &str,
        example: &Example,
        expected: Expected,
        advisories: &Advisories,
    ) -> io::Result<Option<(FailureKind, Vec<InspectedBehaviour>)>> {
        let mut package = package_of(example)?;
        let mut analysis = judge::analyse_alone(&mut package, &self.rules);
        dependencies::weigh(&package, &mut analysis, advisories);
        let behaviours = analysis.behaviours.clone();
        let skill = judge::judge(&package, analysis, &self.rules);
        if let Some(gap) = skill.gaps.first() {
            return Err(io::Error::other(format!("{}: {}", gap.file, gap.reason)));
        }
        // The rule's own verdict, because another rule could hide its fall from the package's.
        let own = skill.findings.iter().filter(|finding| finding.rule == id);
        let own = own.map(Finding::verdict).max();
        let found = own.unwrap_or(skill.verdict);
        let kind = match (expected, own, example.verdict) {
            (Expected::Fires, None, _) => FailureKind::Miss,
            (Expected::Quiet, Some(_), _) => FailureKind::FalseAlarm,
            (_, _, Some(expected)) if expected != found => {
                FailureKind::WrongVerdict { expected, found }
            }
            _ => return Ok(None),
        };
        let is_miss = matches!(kind, FailureKind::Miss);
        let mut shown =
            inspect::behaviours(&package, &behaviours, &self.rules, is_miss.then_some(id));
        let is_to_blame = |rule: &str| own.is_none() || rule == id;
        shown.retain(|one| is_miss || one.hits.iter().any(|hit| is_to_blame(&hit.rule)));
        Ok(Some((kind, shown)))
    }
}

fn package_of(example: &Example) -> io::Result<Package> {
    let mut texts = example.files.clone();
    let manifest = texts.entry("SKILL.md".into()).or_default();
    if !manifest.starts_with("---") {
        manifest.insert_str(0, HEADER);
    }
    let (mut files, mut links, mut zipped) = (Vec::new(), Vec::new(), Vec::new());
    for (path, text) in &texts {
        match (
            path.strip_suffix(LINK_SUFFIX),
            path.strip_prefix(ZIP_PREFIX),
        ) {
            (Some(link), _) => links.push((link, text.as_str())),
            (_, Some(entry)) => zipped.push((entry, text.as_str())),
            _ => files.push((path.as_str(), text.clone().into_bytes())),
        }
    }
    if !zipped.is_empty() {
        files.push(("data.zip", zip_of(&zipped)?));
    }
    if !links.is_empty() {
        files.push(("links.tar", tar_of(&links)?));
    }
    let files = files.iter().map(|(path, bytes)| (*path, &bytes[..]));
    Ok(Package::in_memory("example", files))
}

fn tar_of(links: &[(&str, &str)]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, target) in links {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Symlink);
        header.set_size(0);
        archive.append_link(&mut header, path, target)?;
    }
    archive.into_inner()
}

/// An entry named `a|b` is `a` in the directory, and `b`, of the same length, in its own header.
fn zip_of(entries: &[(&str, &str)]) -> io::Result<Vec<u8>> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (names, text) in entries {
        let listed = names.split_once('|').map_or(*names, |(listed, _)| listed);
        writer.start_file(listed, zip::write::SimpleFileOptions::default())?;
        writer.write_all(text.as_bytes())?;
    }
    let mut zip = writer.finish()?.into_inner();
    for (listed, own) in entries
        .iter()
        .filter_map(|(names, _)| names.split_once('|'))
    {
        let at = memchr::memmem::find(&zip, listed.as_bytes());
        let at = at.filter(|_| listed.len() == own.len());
        let unequal = || io::Error::other(format!("`{listed}` and `{own}` differ in length"));
        zip[at.ok_or_else(unequal)?..][..own.len()].copy_from_slice(own.as_bytes());
    }
    Ok(zip)
}
