//! An audit for people. It opens with what needs doing.

use std::io::{self, Write};

use super::{campaigns, capability_diff, queue, remarks, statistics, summary};
use crate::audit::campaigns::Survey;
use crate::audit::{Changed, Movement, Overview};
use crate::model::Verdict;
use crate::report::escape::visible;
use crate::report::text::{self, Options, combinations};
use crate::report::{Palette, RuleIndex};
use crate::support::date::timestamp;
use crate::support::text::clip;

const CHANGES_SHOWN: usize = 10;
const FINDINGS_SHOWN: usize = 3;
pub(super) const MESSAGE_LENGTH: usize = 140;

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
    queue::write(out, overview, rules, layout)?;
    write_changes(out, overview, layout)?;
    if !layout.is_filtered || overview.survey != Survey::default() {
        campaigns::write_text(out, &overview.survey, options)?;
    }
    if !layout.is_filtered {
        if let Some(graph) = &overview.frame.combinations {
            combinations::write(out, graph, options)?;
        }
        statistics::write_text(out, &overview.statistics, palette)?;
    }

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

pub(super) fn write_rest(out: &mut dyn Write, left_out: usize, palette: Palette) -> io::Result<()> {
    if left_out == 0 {
        return Ok(());
    }
    let text = format!("and {left_out} more; a filter or --verbose lists them");
    writeln!(out, "  {}", palette.faint(text))
}
