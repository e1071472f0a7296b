//! The report for people, in the manner of rustc: worst skill first, then a summary.

mod change;
pub(super) mod combinations;
mod evidence;
mod finding;
pub mod install;
mod installed;
mod llm;
mod options;
mod profile;
mod skill;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::io::{self, Write};

pub(super) use change::write_diff;
pub use options::Options;
pub(super) use skill::details;

use super::escape::visible;
use super::words::{self, acceptance, advisories};
use super::{Palette, RuleIndex, Summary};
use crate::model::{Gap, Report, Skill, Verdict, file_name};
use crate::support::text::count;

const ENTRIES_SHOWN: usize = 3;

pub fn write(
    out: &mut dyn Write,
    report: &Report,
    rules: &RuleIndex,
    options: Options,
) -> io::Result<()> {
    match &report.installed {
        Some(machine) => installed::write(out, report, machine, rules, options)?,
        None => {
            let all = (0..report.skills.len()).collect();
            write_skills(out, report, all, options, |index| {
                body(report, index, rules, options)
            })?;
        }
    }
    if let Some(graph) = &report.combinations {
        combinations::write(out, graph, options)?;
    }
    write_entries(out, report, options)?;
    write_ending(out, report, options)
}

fn write_entries(out: &mut dyn Write, report: &Report, options: Options) -> io::Result<()> {
    let approved = installed::as_approved(report);
    let is_shown =
        |skill: &Skill| options.verbose || !approved.contains(&std::ptr::from_ref(skill));
    let entries = acceptance::entries(report, options.verbose, is_shown);
    if entries.is_empty() {
        return Ok(());
    }
    let advice = format!("{}:", acceptance::ADVICE);
    writeln!(out, "{}\n", options.palette.strong(advice))?;
    let shown = entries.len().min(options.limit(ENTRIES_SHOWN));
    for entry in &entries[..shown] {
        writeln!(out, "{entry}")?;
    }
    match entries.len() - shown {
        0 => Ok(()),
        rest => writeln!(out, "# --verbose prints {rest} more\n"),
    }
}

/// What stands under a skill's heading.
fn body(report: &Report, index: usize, rules: &RuleIndex, options: Options) -> io::Result<Vec<u8>> {
    let (skill, mut out) = (&report.skills[index], Vec::new());
    skill::write_opening(&mut out, skill, report, options)?;
    out.append(&mut skill::details(skill, rules, options)?);
    Ok(out)
}

fn write_skills(
    out: &mut dyn Write,
    report: &Report,
    mut skills: Vec<usize>,
    options: Options,
    body: impl Fn(usize) -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    skills.sort_by_cached_key(|index| Reverse(badness(&report.skills[*index])));

    let mut after_one_liner = false;
    for index in skills {
        let skill = &report.skills[index];
        skill::write_heading(out, skill, shows_tiers(report), options.palette)?;
        let details = body(index)?;
        after_one_liner = details.is_empty();
        if !after_one_liner {
            out.write_all(&details)?;
            writeln!(out)?;
        }
    }
    if after_one_liner {
        writeln!(out)?;
    }
    Ok(())
}

/// Without provenance every skill is T1, which says nothing.
fn shows_tiers(report: &Report) -> bool {
    let mut trusts = report.skills.iter().map(|skill| &skill.ledger.trust);
    trusts.any(|trust| trust.provenance.is_some())
}

/// Verbose output keeps this order too, so the two can be compared.
fn badness(skill: &Skill) -> impl Ord + use<> {
    let above_notes = skill
        .findings
        .iter()
        .filter(|f| f.verdict() > Verdict::Pass);
    let strongest = above_notes.map(|finding| finding.strength());
    (skill.verdict, strongest.max())
}

fn write_ending(out: &mut dyn Write, report: &Report, options: Options) -> io::Result<()> {
    write_footing(out, report, options)?;
    let palette = options.palette;
    let summary = Summary::of(report);
    write!(out, "{}", summary.line(palette))?;
    if summary.notes > 0 && !options.verbose {
        write!(out, " {}", palette.faint("(--verbose shows notes)"))?;
    }
    writeln!(out)
}

/// What the report leaves out, and what it rests on.
pub(super) fn write_footing(
    out: &mut dyn Write,
    report: &Report,
    options: Options,
) -> io::Result<()> {
    let palette = options.palette;
    for gap in &report.gaps {
        write_gap(out, 0, gap, palette)?;
    }
    for exclusion in &report.excluded {
        writeln!(
            out,
            "{} {} ({})",
            palette.strong("excluded:"),
            visible(&exclusion.pattern),
            count(exclusion.matched, "path"),
        )?;
    }
    let removed = report
        .comparison
        .iter()
        .flat_map(|comparison| &comparison.removed);
    let removed = removed.map(|path| ("removed", path.clone()));
    let tiers = shows_tiers(report).then(|| ("tiers", words::gates_not_run(report).to_owned()));
    for (label, mut text) in removed.chain(words::footing(report)).chain(tiers) {
        let is_drawn = [words::installed::SHADOWED, words::installed::REMOVED].contains(&label);
        if is_drawn && report.installed.is_some() {
            continue;
        }
        if let (advisories::LABEL, Some(usage)) = (label, &report.advisories) {
            text = advisories::statement(usage);
        }
        writeln!(
            out,
            "{} {}",
            palette.strong(format!("{label}:")),
            visible(&text)
        )?;
    }
    for notice in &report.policy.notices {
        writeln!(
            out,
            "{} {}",
            palette.verdict(Verdict::Review, "notice:"),
            visible(&notice.message)
        )?;
    }
    Ok(())
}

fn write_gap(out: &mut dyn Write, indent: usize, gap: &Gap, palette: Palette) -> io::Result<()> {
    writeln!(
        out,
        "{:indent$}{} {}: {}",
        "",
        palette.verdict(Verdict::Review, "not inspected:"),
        visible(&file_name(&gap.file, gap.member.as_deref())),
        visible(&gap.reason),
    )
}
