//! What `install` shows before it writes a skill, and what `verify` found.

use std::io::{self, Write};

use super::{Options, profile, skill, write_entries, write_footing};
use crate::install::{Check, State};
use crate::model::{Finding, Report, Verdict};
use crate::report::escape::visible;
use crate::report::{Palette, RuleIndex};
use crate::support::text::count;

/// As in a scan's report, but a skill that passes shows what it can do as well.
pub fn write_skills(
    out: &mut dyn Write,
    report: &Report,
    rules: &RuleIndex,
    options: Options,
) -> io::Result<()> {
    for skill in &report.skills {
        skill::write_heading(out, skill, false, options.palette)?;
        skill::write_opening(out, skill, report, options)?;
        out.write_all(&skill::details(skill, rules, options)?)?;
        let is_brief = skill.verdict == Verdict::Pass
            && !skill.findings.iter().any(Finding::is_notable)
            && !options.verbose;
        match &skill.ledger.change {
            Some(change) if change.gained.is_empty() => writeln!(out, "  no new capabilities")?,
            None if skill.capabilities.is_empty() => writeln!(out, "  capabilities: none found")?,
            None if is_brief => profile::write(out, "capabilities", &skill.capabilities, options)?,
            _ => {}
        }
    }
    match options.verbose {
        true => write_entries(out, report, options),
        false => Ok(()),
    }
}

/// What the report rests on, a line each, since that is much the same for every skill.
pub fn footing(report: &Report, options: Options) -> io::Result<Vec<String>> {
    let mut text = Vec::new();
    write_footing(&mut text, report, options)?;
    Ok(String::from_utf8_lossy(&text)
        .lines()
        .map(Into::into)
        .collect())
}

pub fn write_checks(out: &mut dyn Write, checks: &[Check], palette: Palette) -> io::Result<()> {
    let (mut intact, mut differing) = (0, 0);
    for Check { place, state } in checks {
        let (word, tone, details) = match state {
            State::Intact => ("ok", Verdict::Pass, &[][..]),
            State::Unlocked => ("unlocked", Verdict::Review, &[][..]),
            State::Missing => ("MISSING", Verdict::Block, &[][..]),
            State::Changed(details) => ("CHANGED", Verdict::Block, &details[..]),
        };
        intact += usize::from(tone == Verdict::Pass);
        differing += usize::from(tone == Verdict::Block);
        let word = palette.verdict(tone, format!("{word:8}"));
        writeln!(out, "{word} {}", visible(&place.shown))?;
        (details.iter()).try_for_each(|detail| writeln!(out, "  {}", visible(detail)))?;
    }
    let checked = count(intact + differing, "folder");
    writeln!(
        out,
        "{checked} checked: {intact} as locked, {differing} not"
    )
}
