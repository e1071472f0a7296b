//! Names inside an archive that was scanned as a folder.
//!
//! Until a package is judged, its files are named `archive!entry`. The ledger keeps those names.
//! Findings, gaps and capabilities then name the archive, which is the real file, and the member.

use std::borrow::Cow;

use super::{Location, Skill};

/// A file's path, or `archive!member`.
pub(crate) fn file_name<'a>(file: &'a str, member: Option<&str>) -> Cow<'a, str> {
    match member {
        Some(member) => format!("{file}!{member}").into(),
        None => file.into(),
    }
}

/// Moves what follows `archive!` in `file` to the front of `member`.
pub(crate) fn name_real_file(archive: &str, file: &mut String, member: &mut Option<String>) {
    let Some(entry) = file
        .strip_prefix(archive)
        .and_then(|rest| rest.strip_prefix('!'))
    else {
        return;
    };
    *member = Some(match member.take() {
        Some(inner) => format!("{entry}!{inner}"),
        None => entry.to_owned(),
    });
    file.truncate(archive.len());
}

impl Skill {
    /// Makes every `file` a real file. Doing it again changes only what was added since.
    pub(crate) fn name_real_files(&mut self) {
        let Some(archive) = &self.ledger.archive else {
            return;
        };
        for finding in &mut self.findings {
            let steps = finding.steps.iter_mut().map(|step| &mut step.location);
            for at in steps.chain([&mut finding.location]) {
                name_real_file(archive, &mut at.file, &mut at.member);
            }
        }
        for gap in &mut self.gaps {
            name_real_file(archive, &mut gap.file, &mut gap.member);
        }
        for capability in self
            .capabilities
            .iter_mut()
            .chain(&mut self.ledger.mentioned)
        {
            name_real_file(archive, &mut capability.file, &mut capability.member);
        }
        if let Some(seen) = &mut self.ledger.observation {
            for run in &mut seen.runs {
                name_real_file(archive, &mut run.file, &mut run.member);
            }
            for capability in seen.capabilities.iter_mut().chain(&mut seen.unpredicted) {
                name_real_file(archive, &mut capability.file, &mut capability.member);
            }
        }
        for act in &mut self.undeclared {
            name_real_file(archive, &mut act.file, &mut act.member);
        }
    }

    /// The ledger's name for the entry of this package that a finding or gap lies in.
    pub(crate) fn entry<'a>(&'a self, file: &'a str, member: Option<&str>) -> &'a str {
        let is_packed = self.ledger.archive.as_deref() == Some(file);
        let Some(member) = member.filter(|_| is_packed) else {
            return file;
        };
        let name = format!("{file}!{member}");
        let ends = name.rmatch_indices('!').map(|(at, _)| at);
        let mut ends = [name.len()].into_iter().chain(ends);
        let known = ends.find_map(|end| self.ledger.files.get_key_value(&name[..end]));
        known.map_or(file, |(entry, _)| entry)
    }

    pub(crate) fn entry_at<'a>(&'a self, location: &'a Location) -> &'a str {
        self.entry(&location.file, location.member.as_deref())
    }
}
