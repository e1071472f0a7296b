//! A report's totals, and the line that states them.

use super::{Palette, words};
use crate::model::{Report, Skill, Verdict};
use crate::support::text::count;

/// What a report adds up to.
#[derive(Default)]
pub struct Summary {
    pub(super) skills: usize,
    pub(super) block: usize,
    pub(super) review: usize,
    pub(super) pass: usize,
    pub(super) incomplete: usize,
    pub(super) notes: usize,
    pub(super) suppressed: usize,
    pub(super) existing: usize,
    /// How many packages a change removed. `None` when nothing was compared.
    removed: Option<usize>,
    outside_gaps: usize,
    /// `None` when no pattern was given: one that matches nothing is still mentioned.
    excluded: Option<usize>,
    /// What a model was sent.
    llm: Option<String>,
}

impl Summary {
    pub fn of(report: &Report) -> Self {
        let matches = report.excluded.iter().map(|exclusion| exclusion.matched);
        let mut summary = Self {
            removed: report
                .comparison
                .as_ref()
                .map(|comparison| comparison.removed.len()),
            outside_gaps: report.gaps.len(),
            excluded: matches.reduce(|sum, matched| sum + matched),
            llm: report.llm.as_ref().map(super::words::llm::usage),
            ..Self::default()
        };
        report.skills.iter().for_each(|skill| summary.add(skill));
        summary
    }

    fn add(&mut self, skill: &Skill) {
        self.add_verdict(skill.verdict, skill.complete);
        self.notes += skill.tally().1;
        self.suppressed += words::suppressed_in(skill);
        self.existing += words::existing_in(skill);
    }

    pub(super) fn add_verdict(&mut self, verdict: Verdict, is_complete: bool) {
        self.skills += 1;
        match verdict {
            Verdict::Block => self.block += 1,
            Verdict::Review => self.review += 1,
            Verdict::Pass => self.pass += 1,
        }
        self.incomplete += usize::from(!is_complete);
    }

    pub(super) fn verdict(&self) -> Verdict {
        match (self.block, self.review) {
            (1.., _) => Verdict::Block,
            (0, 1..) => Verdict::Review,
            (0, 0) => Verdict::Pass,
        }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.outside_gaps == 0 && self.incomplete == 0
    }

    /// Such as `3 skills scanned: 1 block, 0 review, 2 pass; 4 notes`.
    pub fn line(&self, palette: Palette) -> String {
        let tally = |verdict, n| match n {
            0 => format!("0 {verdict}"),
            _ => palette
                .verdict(verdict, format!("{n} {verdict}"))
                .to_string(),
        };
        let mut parts = vec![format!(
            "{} {}: {}, {}, {}",
            count(self.skills, "skill"),
            if self.removed.is_some() {
                "changed"
            } else {
                "scanned"
            },
            tally(Verdict::Block, self.block),
            tally(Verdict::Review, self.review),
            tally(Verdict::Pass, self.pass),
        )];
        if let Some(removed @ 1..) = self.removed {
            parts.push(format!("{removed} removed"));
        }
        if self.existing > 0 {
            parts.push(format!(
                "{} not counted",
                count(self.existing, "old finding")
            ));
        }
        if self.suppressed > 0 {
            parts.push(format!("{} suppressed", self.suppressed));
        }
        if self.incomplete > 0 {
            parts.push(format!("{} incomplete", self.incomplete));
        }
        if self.outside_gaps > 0 {
            let paths = count(self.outside_gaps, "other path");
            parts.push(format!("{paths} not inspected"));
        }
        if let Some(matched) = self.excluded {
            parts.push(format!("{} excluded", count(matched, "path")));
        }
        let offline = (self.pass > 0).then(|| words::llm::OFFLINE.to_owned());
        parts.extend(self.llm.clone().or(offline));
        if self.notes > 0 {
            parts.push(count(self.notes, "note"));
        }
        parts.join("; ")
    }
}
