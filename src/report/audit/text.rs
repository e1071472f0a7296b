//! An audit for people. It ends with what needs doing, since a terminal shows the end.

use std::io::{self, Write};

use super::{campaigns, capability_diff, remarks, statistics, summary};
use crate::audit::campaigns::Survey;
use crate::audit::{Changed, Entry, Movement, Overview, Row};
use crate::model::{Fold, Verdict};
use crate::report::escape::visible;
use crate::report::text::{self, Options, combinations};
use crate::report::{Palette, RuleIndex, words};
use crate::support::date::timestamp;
use crate::support::text::{clip, count};

const SKILLS_SHOWN: usize = 20;
const CHANGES_SHOWN: usize = 10;
const FINDINGS_SHOWN: usize = 3;
const MESSAGE_LENGTH: usize = 140;

#[derive(Clone, Copy)]
pub struct Layout {
    pub options: Options,
    /// The user chose skills, so all of them are listed, and no statistics or chains.
    pub is_filtered: bool,
}

pub fn write(
    out: &mut dyn Write,
    overview: &Overview,
    rules: &RuleIndex,
    layout: Layout,
) -> io::Result<()> {
    let Layout { options, .. } = layout;
    let palette = options.palette;
    if !layout.is_filtered {
        statistics::write_text(out, &overview.statistics, palette)?;
        if let Some(graph) = &overview.frame.combinations {
            combinations::write(out, graph, options)?;
        }
    }
    if !layout.is_filtered || overview.survey != Survey::default() {
        campaigns::write_text(out, &overview.survey, options)?;
    }
    write_changes(out, overview, layout)?;
    write_skills(out, overview, rules, layout)?;

    let run = &overview.audit.run;
    let (mirror, finished) = (visible(&run.details.mirror), timestamp(run.finished));
    let label = palette.strong("audit:");
    writeln!(out, "{label} {mirror}, run {}, finished {finished}", run.id)?;
    for remark in remarks(overview) {
        let label = palette.verdict(Verdict::Review, "notice:");
        writeln!(out, "{label} {}", visible(&remark))?;
    }
    text::write_footing(out, &overview.frame, options)?;
    writeln!(out, "{}", summary(overview).line(palette))
}

fn write_skills(
    out: &mut dyn Write,
    overview: &Overview,
    rules: &RuleIndex,
    layout: Layout,
) -> io::Result<()> {
    let Layout { options, .. } = layout;
    let palette = options.palette;
    let mut rows = overview.by_urgency();
    let queued = rows.iter().filter(|row| row.rank.is_some()).count();
    let decided = rows.iter().filter(|row| row.is_decided).count();
    let (heading, waiting) = (palette.strong("triage queue:"), count(queued, "skill"));
    writeln!(out, "{heading} {waiting} waiting, {decided} decided")?;
    let mut shown = rows.len();
    if !layout.is_filtered {
        rows.retain(|row| row.rank.is_some());
        shown = rows.len().min(options.limit(SKILLS_SHOWN));
    }
    for row in &rows[..shown] {
        let entry = overview.audit.entry(row.id).map_err(io::Error::other)?;
        write_heading(out, row, &entry, palette)?;
        if options.verbose {
            out.write_all(&text::details(&entry.skill, rules, options)?)?;
            writeln!(out)?;
        } else if let Some(reason) = reason(&entry) {
            writeln!(out, "{:13}{}", "", visible(&clip(&reason, MESSAGE_LENGTH)))?;
        }
    }
    write_rest(out, rows.len() - shown, palette)?;
    if shown > 0 && !options.verbose {
        let hint = "`skillvet report --db FILE --path SKILL --verbose` shows a skill's evidence";
        writeln!(out, "  {}", palette.faint(hint))?;
    }
    writeln!(out)
}

fn write_heading(
    out: &mut dyn Write,
    row: &Row,
    entry: &Entry,
    palette: Palette,
) -> io::Result<()> {
    let listing = &row.listing;
    let remarks = [
        listing.publisher.as_ref().map(|name| format!("by {name}")),
        listing.version.as_ref().map(|it| format!("version {it}")),
        (listing.downloads).map(|downloads| format!("{downloads} downloads")),
        row.campaign
            .as_ref()
            .map(|(id, _)| format!("campaign {id}")),
        (!entry.skill.complete).then(|| "incomplete".to_owned()),
        (entry.skill.ledger.llm.as_ref().and_then(|it| it.unread()))
            .map(|_| "not read by the model".to_owned()),
        (entry.decision).map(|made| format!("{}: {}", made.ruling, made.reason)),
    ];
    let remarks: Vec<_> = remarks.into_iter().flatten().collect();
    let rank = row.rank.map(|rank| format!("{rank}.")).unwrap_or_default();
    let verdict = format!("{:<6}", row.verdict.as_str().to_uppercase());
    let verdict = palette.verdict(row.verdict, verdict);
    write!(
        out,
        "{rank:>5} {verdict} {}",
        palette.strong(visible(&row.path))
    )?;
    if !remarks.is_empty() {
        let remarks = format!("({})", remarks.join(", "));
        write!(out, " {}", palette.faint(visible(&remarks)))?;
    }
    writeln!(out)
}

/// Why the skill has its verdict, in one line.
fn reason(Entry { skill, .. }: &Entry) -> Option<String> {
    let finding = |fold: &Fold| format!("{}: {}", fold.first.rule, fold.first.message);
    words::opening::reason(skill, finding, |gap| gap.reason.clone())
}

fn write_changes(out: &mut dyn Write, overview: &Overview, layout: Layout) -> io::Result<()> {
    let Some(changes) = &overview.changes else {
        return Ok(());
    };
    let Layout { options, .. } = layout;
    let tallies = Movement::ALL.iter().map(|kind| {
        let matching = changes.iter().filter(|change| change.kind == *kind);
        format!("{} {kind}", matching.count())
    });
    let heading = options.palette.strong(match overview.since {
        0 => "since the last run:".to_owned(),
        run => format!("since run {run}:"),
    });
    writeln!(out, "{heading} {}", tallies.collect::<Vec<_>>().join(", "))?;
    for alike in changes.chunk_by(|a, b| a.kind == b.kind) {
        let shown = match layout.is_filtered {
            true => alike.len(),
            false => alike.len().min(options.limit(CHANGES_SHOWN)),
        };
        for change in &alike[..shown] {
            write_change(out, change, options)?;
        }
        write_rest(out, alike.len() - shown, options.palette)?;
    }
    writeln!(out)
}

fn write_change(out: &mut dyn Write, change: &Changed, options: Options) -> io::Result<()> {
    let palette = options.palette;
    let mut verdicts: Vec<_> = change.before.iter().chain(&change.after).collect();
    verdicts.dedup();
    let verdicts = verdicts.into_iter();
    let verdicts: Vec<_> = verdicts
        .map(|v| palette.verdict(*v, v).to_string())
        .collect();
    let cause = if change.is_same_content {
        ", same content"
    } else {
        ""
    };
    let (kind, path) = (change.kind, palette.strong(visible(&change.path)));
    writeln!(out, "{kind:<7} {path} ({}{cause})", verdicts.join(" -> "))?;
    for (rule, message) in change.findings.iter().take(options.limit(FINDINGS_SHOWN)) {
        let text = format!("{rule}: {}", clip(message, options.limit(MESSAGE_LENGTH)));
        let sign = palette.verdict(Verdict::Block, "!");
        writeln!(out, "  {sign} {}", visible(&text))?;
    }
    // All that a new, harmless skill can do is no news.
    if change.before.is_some() || change.after > Some(Verdict::Pass) || options.verbose {
        text::write_diff(out, &capability_diff(change), options)?;
    }
    Ok(())
}

fn write_rest(out: &mut dyn Write, left_out: usize, palette: Palette) -> io::Result<()> {
    if left_out == 0 {
        return Ok(());
    }
    let text = format!("and {left_out} more; a filter or --verbose lists them");
    writeln!(out, "  {}", palette.faint(text))
}
