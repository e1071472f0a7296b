//! A report's totals, and the line that states them.

use super::layout::count;
use super::{Palette, gate};
use crate::model::{Report, Skill, Verdict};

/// What a report adds up to.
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
}

impl Summary {
    pub fn of(report: &Report) -> Self {
        let skills = || report.skills.iter();
        let judged = |verdict| skills().filter(|skill| skill.verdict == verdict).count();
        let matches = report.excluded.iter().map(|exclusion| exclusion.matched);
        Self {
            skills: report.skills.len(),
            block: judged(Verdict::Block),
            review: judged(Verdict::Review),
            pass: judged(Verdict::Pass),
            incomplete: skills().filter(|skill| !skill.complete).count(),
            notes: skills().map(notes_in).sum(),
            suppressed: skills().map(gate::suppressed_in).sum(),
            existing: skills().map(gate::existing_in).sum(),
            removed: report
                .comparison
                .as_ref()
                .map(|comparison| comparison.removed.len()),
            outside_gaps: report.gaps.len(),
            excluded: matches.reduce(|sum, matched| sum + matched),
        }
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
        if self.notes > 0 {
            parts.push(count(self.notes, "note"));
        }
        parts.join("; ")
    }
}

/// How many of a skill's findings are notes.
pub(super) fn notes_in(skill: &Skill) -> usize {
    let verdicts = skill.findings.iter().map(|finding| finding.verdict());
    verdicts.filter(|&verdict| verdict == Verdict::Pass).count()
}
