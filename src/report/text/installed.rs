//! Installed skills under their hosts, with what changed since approval first, and the names that collide.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use super::skill::write_labelled;
use super::{Options, body, write_skills};
use crate::model::{Approval, Installed, Report, Skill, Verdict};
use crate::report::escape::visible;
use crate::report::words::installed::{REMOVED, edits, groups, hosts_of, links};
use crate::report::{Palette, RuleIndex};
use crate::support::text::count;

const FILES_SHOWN: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Changed,
    New,
    /// Candidates, and everything until there is a record to compare with.
    Uncompared,
    Flagged,
    Settled,
}

impl Section {
    fn of(approval: Option<Approval>, verdict: Verdict) -> Self {
        match approval {
            Some(Approval::Changed) => Self::Changed,
            Some(Approval::Unapproved) => Self::New,
            Some(Approval::Unchanged) if verdict > Verdict::Pass => Self::Flagged,
            Some(Approval::Unchanged) => Self::Settled,
            None => Self::Uncompared,
        }
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Changed => "Changed since approval: ",
            Self::New => "New or never approved: ",
            Self::Uncompared => "",
            Self::Flagged => "As approved, but flagged: ",
            Self::Settled => "As approved: ",
        }
    }
}

pub fn write(
    out: &mut dyn Write,
    report: &Report,
    installed: &Installed,
    rules: &RuleIndex,
    options: Options,
) -> io::Result<()> {
    for section in [Section::Changed, Section::New] {
        write_section(out, report, installed, section, rules, options)?;
    }
    write_removed(out, installed, options.palette)?;
    for section in [Section::Uncompared, Section::Flagged, Section::Settled] {
        write_section(out, report, installed, section, rules, options)?;
    }
    write_shadows(out, report, installed, options.palette)
}

/// Such a skill takes one line, so none of its findings is offered for acceptance.
pub fn as_approved(report: &Report) -> FxHashSet<*const Skill> {
    let approval = |index| report.installed.as_ref()?.approval(index);
    let skills = report.skills.iter().enumerate();
    let unchanged = skills.filter(|(index, _)| approval(*index) == Some(Approval::Unchanged));
    unchanged
        .map(|(_, skill)| std::ptr::from_ref(skill))
        .collect()
}

fn write_section(
    out: &mut dyn Write,
    report: &Report,
    installed: &Installed,
    section: Section,
    rules: &RuleIndex,
    options: Options,
) -> io::Result<()> {
    let palette = options.palette;
    let is_brief = matches!(section, Section::Flagged | Section::Settled) && !options.verbose;
    let below_heading = |index: usize| {
        let mut text = Vec::new();
        if let Some(files) = (installed.approvals.as_ref()).and_then(|all| all.edits.get(&index)) {
            let lines = edits(files.as_deref(), options.limit(FILES_SHOWN));
            write_labelled(&mut text, &lines, palette)?;
        }
        if !is_brief {
            text.append(&mut body(report, index, rules, options)?);
        }
        Ok(text)
    };
    for (hosts, mut members) in groups(installed, report.skills.len()) {
        members.retain(|index| {
            Section::of(installed.approval(*index), report.skills[*index].verdict) == section
        });
        if members.is_empty() {
            continue;
        }
        let hint = match is_brief && section == Section::Flagged {
            true => "; --verbose shows why",
            false => "",
        };
        let size = palette.faint(format!("({}{hint})", count(members.len(), "skill")));
        let heading = palette.strong(format!("== {}{hosts}", section.prefix()));
        writeln!(out, "{heading} {size}")?;
        write_skills(out, report, members.clone(), options, below_heading)?;
        if !is_brief {
            write_links(out, report, installed, &members, options)?;
        }
    }
    Ok(())
}

/// Whoever removes a skill needs every path to it.
fn write_links(
    out: &mut dyn Write,
    report: &Report,
    installed: &Installed,
    members: &[usize],
    options: Options,
) -> io::Result<()> {
    let mut lines = Vec::new();
    for (index, skill) in members.iter().map(|index| (*index, &report.skills[*index])) {
        if skill.verdict > Verdict::Pass || options.verbose {
            let paths = links(installed, index, skill).into_iter();
            lines.extend(paths.map(|link| format!("{link} -> {}", skill.path)));
        }
    }
    write_paragraph(out, "link", &lines, options.palette)
}

fn write_removed(out: &mut dyn Write, installed: &Installed, palette: Palette) -> io::Result<()> {
    match &installed.approvals {
        Some(approvals) => write_paragraph(out, REMOVED, &approvals.removed, palette),
        None => Ok(()),
    }
}

fn write_paragraph(
    out: &mut dyn Write,
    label: &str,
    lines: &[String],
    palette: Palette,
) -> io::Result<()> {
    for line in lines {
        writeln!(
            out,
            "{} {}",
            palette.strong(format!("{label}:")),
            visible(line)
        )?;
    }
    if !lines.is_empty() {
        writeln!(out)?;
    }
    Ok(())
}

fn write_shadows(
    out: &mut dyn Write,
    report: &Report,
    installed: &Installed,
    palette: Palette,
) -> io::Result<()> {
    for shadow in installed
        .shadows
        .iter()
        .filter(|shadow| !shadow.is_identical)
    {
        writeln!(
            out,
            "{} {} answer to \"{}\" in {}",
            palette.verdict(Verdict::Review, "shadowed:"),
            count(shadow.skills.len(), "different skill"),
            visible(&shadow.name),
            hosts_of(installed, shadow, None),
        )?;
        for skill in &shadow.skills {
            write!(out, "  - {}", visible(&report.skills[*skill].path))?;
            match hosts_of(installed, shadow, Some(*skill)) {
                hosts if hosts.is_empty() => writeln!(out)?,
                hosts => writeln!(out, " {}", palette.faint(format!("(used by {hosts})")))?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
