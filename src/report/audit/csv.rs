//! One row for each skill, for a spreadsheet.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::{entries, strongest};
use crate::audit::Overview;
use crate::model::file_name;
use crate::report::escape::visible;
use crate::report::words::llm;
use crate::support::text::clip;

const HEADINGS: [&str; 22] = [
    "path",
    "name",
    "verdict",
    "complete",
    "rank",
    "publisher",
    "version",
    "downloads",
    "campaign",
    "change",
    "decision",
    "reason",
    "findings",
    "rules",
    "severity",
    "confidence",
    "rule",
    "message",
    "file",
    "line",
    "digest",
    "read_by_model",
];
/// Spreadsheets refuse a cell of more than 32,767 characters, and escapes lengthen text.
const CELL_LENGTH: usize = 2000;

pub fn write(out: &mut dyn Write, overview: &Overview) -> io::Result<()> {
    let changes = overview.changes.iter().flatten().rev();
    let changes: BTreeMap<_, _> = changes.map(|change| (&change.path, change.kind)).collect();
    write_row(out, HEADINGS.map(str::to_owned))?;
    for entry in entries(overview) {
        let (row, entry) = entry?;
        let (skill, decision) = (&entry.skill, entry.decision);
        let finding = strongest(skill);
        let gap = skill.gaps.first();
        let rules: BTreeSet<_> = skill.findings.iter().map(|f| f.rule.as_str()).collect();
        let place = finding.map(|f| (&f.location.file, &f.location.member));
        let place = place.or(gap.map(|gap| (&gap.file, &gap.member)));
        write_row(
            out,
            [
                skill.path.clone(),
                skill.name.clone(),
                skill.verdict.to_string(),
                skill.complete.to_string(),
                or_blank(row.rank),
                or_blank(row.listing.publisher.as_ref()),
                or_blank(row.listing.version.as_ref()),
                or_blank(row.listing.downloads),
                or_blank(row.campaign.as_ref().map(|(id, _)| id)),
                or_blank(changes.get(&skill.path)),
                or_blank(decision.map(|made| made.ruling)),
                or_blank(decision.map(|made| &made.reason)),
                skill.folds().len().to_string(),
                Vec::from_iter(rules).join(" "),
                or_blank(finding.map(|f| f.severity)),
                or_blank(finding.map(|f| f.confidence)),
                or_blank(finding.map(|f| &f.rule)),
                or_blank(finding.map(|f| &f.message).or(gap.map(|gap| &gap.reason))),
                or_blank(place.map(|(file, member)| file_name(file, member.as_deref()))),
                or_blank(finding.map(|f| f.location.line)),
                skill.digest.clone(),
                llm::is_read(skill).to_string(),
            ],
        )?;
    }
    Ok(())
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn write_row(out: &mut dyn Write, cells: [String; HEADINGS.len()]) -> io::Result<()> {
    // The csv crate's writer hides the kind of an I/O error, and a closed pipe must be told apart.
    let mut row = csv::Writer::from_writer(Vec::new());
    row.write_record(cells.iter().map(|text| inert(text)))?;
    out.write_all(&row.into_inner().map_err(|error| error.into_error())?)
}

/// `text` with a `'` before whatever could start a formula: at its start, and after a `;`, where
/// a spreadsheet in many regions starts a new cell.
fn inert(text: &str) -> String {
    let guard = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    let text = clip(text, CELL_LENGTH);
    visible(&text).split_inclusive(';').map(guard).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_cell_starts_a_formula() {
        for (text, cell) in [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("a;-2;\"+3", "a;'-2;'\"+3"),
            ("\t=1\r\n=2", "\\t=1\\r\\n=2"),
            ("a-b = c", "a-b = c"),
        ] {
            assert_eq!(inert(text), cell);
        }
    }
}
