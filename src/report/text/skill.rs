//! One skill: its heading, its findings with repeats gathered, and what else is known of it.

use std::collections::HashSet;
use std::io::{self, Write};

use super::{Options, change, finding, llm, profile, write_gap};
use crate::model::{Alignment, Finding, PackageKind, Report, Skill, Verdict};
use crate::report::escape::visible;
use crate::report::layout::write_wrapped;
use crate::report::{Palette, RuleIndex, words};
use crate::support::text::count;

const OPENING_NAMES: usize = 5;
const RUNS_SHOWN: usize = 10;
const GAPS_SHOWN: usize = 10;
const UNDECLARED_SHOWN: usize = 5;

pub fn write_heading(
    out: &mut dyn Write,
    skill: &Skill,
    with_tier: bool,
    palette: Palette,
) -> io::Result<()> {
    let verdict = skill.verdict.as_str().to_uppercase();
    write!(
        out,
        "{}{:padding$} {}",
        palette.badge(skill.verdict, &verdict),
        "",
        palette.strong(visible(&skill.path)),
        padding = "REVIEW".len().saturating_sub(verdict.len()),
    )?;
    let mut remarks = remarks(skill);
    remarks.extend(with_tier.then(|| skill.ledger.trust.tier.to_string()));
    if !remarks.is_empty() {
        let remarks = format!("({})", remarks.join(", "));
        write!(out, " {}", palette.faint(remarks))?;
    }
    writeln!(out)
}

fn remarks(skill: &Skill) -> Vec<String> {
    let (findings, notes) = skill.tally();
    let is_renamed = skill.path.rsplit(['/', '!']).next() != Some(&skill.name);
    let remarks = [
        skill
            .ledger
            .change
            .as_ref()
            .map(|change| match &change.previous_path {
                Some(path) => format!("renamed from {}", visible(path)),
                None => change.kind.to_string(),
            }),
        (skill.kind != PackageKind::Skill).then(|| skill.kind.to_string()),
        is_renamed.then(|| format!("named \"{}\"", visible(&skill.name))),
        (findings > 0).then(|| count(findings, "finding")),
        (notes > 0).then(|| count(notes, "note")),
        (!skill.complete).then(|| "incomplete".to_owned()),
    ];
    remarks
        .into_iter()
        .flatten()
        .chain(words::tallies(skill))
        .collect()
}

/// The few lines that open a flagged package. One that passes has none.
pub fn write_opening(
    out: &mut dyn Write,
    skill: &Skill,
    report: &Report,
    options: Options,
) -> io::Result<()> {
    if skill.verdict == Verdict::Pass {
        return Ok(());
    }
    let lines = words::opening::lines(skill, &report.skills, options.limit(OPENING_NAMES));
    write_labelled(out, &lines, options.palette)
}

pub fn write_labelled(
    out: &mut dyn Write,
    lines: &[(&str, String)],
    palette: Palette,
) -> io::Result<()> {
    for (label, text) in lines {
        write!(out, "  {} ", palette.strong(format!("{label}:")))?;
        write_wrapped(out, "  : ".len() + label.len(), text)?;
    }
    Ok(())
}

/// All that follows the heading and the opening. Empty when the skill takes one line.
pub fn details(skill: &Skill, rules: &RuleIndex, options: Options) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    let is_quiet = !skill.findings.iter().any(Finding::is_notable);
    if skill.verdict == Verdict::Pass && skill.complete && is_quiet && !options.verbose {
        if let Some(change) = &skill.ledger.change {
            change::write_diff(&mut out, change, options)?;
        }
        llm::write(&mut out, skill, options)?;
        write_observation(&mut out, skill, options)?;
        return Ok(out);
    }

    let mut explained = HashSet::new();
    let mut folds = skill.folds();
    folds.retain(|fold| fold.first.is_notable() || options.verbose);
    folds.sort_by_key(|fold| fold.first.is_apart());
    let first_apart = folds.partition_point(|fold| !fold.first.is_apart());
    for (index, fold) in folds.iter().enumerate() {
        if index == first_apart {
            let heading = options.palette.strong(format!("{}:", words::APART_HEADING));
            writeln!(
                out,
                "\n{heading}\n{}",
                options.palette.faint(words::APART_MEANING)
            )?;
        }
        let about = rules.get(&fold.first.rule);
        let about = about.filter(|about| explained.insert(&about.id));
        writeln!(out)?;
        finding::write(&mut out, fold, about, options)?;
    }

    let mut facts = Vec::new();
    if let Some(change) = &skill.ledger.change {
        change::write_diff(&mut facts, change, options)?;
    }
    if skill.ledger.change.is_none() || options.verbose {
        profile::write(&mut facts, "capabilities", &skill.capabilities, options)?;
    }
    if options.verbose {
        profile::write(
            &mut facts,
            "only mentioned",
            &skill.ledger.mentioned,
            options,
        )?;
        change::write_set_aside(&mut facts, skill, options)?;
    }
    llm::write(&mut facts, skill, options)?;
    write_observation(&mut facts, skill, options)?;
    write_caveats(&mut facts, skill, options)?;
    if !out.is_empty() && !facts.is_empty() {
        writeln!(out)?;
    }
    out.append(&mut facts);
    Ok(out)
}

fn write_observation(out: &mut dyn Write, skill: &Skill, options: Options) -> io::Result<()> {
    let lines = words::observation::lines_within(skill, options.limit(RUNS_SHOWN));
    write_labelled(out, &lines, options.palette)
}

fn write_caveats(out: &mut dyn Write, skill: &Skill, options: Options) -> io::Result<()> {
    let palette = options.palette;
    if let Some(meaning) = mismatch(skill.alignment) {
        let label = palette.strong("alignment:");
        writeln!(out, "  {label} {} ({meaning})", skill.alignment)?;
    }
    let shown = skill.undeclared.len().min(options.limit(UNDECLARED_SHOWN));
    for act in &skill.undeclared[..shown] {
        writeln!(
            out,
            "    not declared: {}",
            visible(&words::undeclared(act))
        )?;
    }
    if shown < skill.undeclared.len() {
        writeln!(out, "    and {} more", skill.undeclared.len() - shown)?;
    }
    if skill.ledger.trust.provenance.is_some() {
        writeln!(
            out,
            "  {} {}",
            palette.strong("tier:"),
            words::trust_statement(skill.ledger.trust)
        )?;
    }
    if let Some(path) = &skill.verdict_from {
        let label = palette.strong("verdict from:");
        writeln!(out, "  {label} {}, which it contains", visible(path))?;
    }
    if skill.repeats_omitted > 0 {
        let label = palette.strong("not listed:");
        let repeats = count(skill.repeats_omitted, "repeated finding");
        writeln!(out, "  {label} {repeats}")?;
    }
    let shown = skill.gaps.len().min(options.limit(GAPS_SHOWN));
    for gap in &skill.gaps[..shown] {
        write_gap(out, 2, gap, palette)?;
        if let Some(digest) = skill.digest_for(gap) {
            writeln!(
                out,
                "    {}",
                palette.faint(format!("to accept it in policy: digest = \"{digest}\""))
            )?;
        }
    }
    if shown < skill.gaps.len() {
        writeln!(out, "  and {} more not inspected", skill.gaps.len() - shown)?;
    }
    Ok(())
}

fn mismatch(alignment: Alignment) -> Option<&'static str> {
    match alignment {
        Alignment::Match => None,
        Alignment::OverDeclared => Some("it asks for more than it uses"),
        Alignment::UnderDeclared => Some("it does more than it declares"),
        Alignment::Mixed => Some("it does more than it declares, and asks for more than it uses"),
    }
}
