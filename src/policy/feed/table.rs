//! Feeds as CSV. Their headings often stand in a comment, and other columns hold honest links.

use super::entry::{Entry, Unusable};
use super::lines::{is_comment, is_host};
use super::{Position, Record};
use crate::catalog::Names;
use crate::catalog::feeds::FEEDS;
use crate::model::MAX_TITLE_LINES;
use crate::support::table::{SEPARATORS, line_at, records};

#[derive(Default)]
pub struct Layout {
    separator: u8,
    /// How many lines precede the first row.
    skipped: usize,
    /// Those with indicators. With no headings, each row's first indicator counts.
    columns: Option<Vec<usize>>,
    /// It says of each row what kind it is, so one that is not understood is of another kind.
    has_kinds: bool,
    /// The column that says whether a row is to be matched, or is only context.
    wanted: Option<usize>,
}

impl Layout {
    /// `None` unless `text` is a table.
    pub fn of(text: &str) -> Option<Self> {
        let mut titles = 0;
        for (line, skipped) in text.lines().map(str::trim).zip(1..) {
            // A comment is the headings only if rows with the same separator follow.
            let fits = |layout: &Self| {
                let mut rows = text.lines().skip(skipped).map(str::trim);
                let row = rows.find(|row| !row.is_empty() && !is_comment(row));
                !is_comment(line)
                    || row.is_none_or(|row| row.contains(char::from(layout.separator)))
            };
            if let Some(layout) = Self::of_headings(line, skipped).filter(fits) {
                return Some(layout);
            } else if line.is_empty() || is_comment(line) {
                continue;
            }
            // A URL may hold any separator, so a line that is one indicator is no row.
            let first = line.split_whitespace().next().unwrap_or_default();
            let is_alone = first.contains("://") && !first.starts_with('"') && first == line;
            let has_indicator = |separator: &&u8| {
                let cells = cells(line, **separator);
                cells.len() > 1 && cells.iter().any(|cell| Entry::parse(cell).is_ok())
            };
            let separator = SEPARATORS[..2].iter().find(has_indicator);
            titles += 1;
            if is_alone || separator.is_none() && Entry::parse(first).is_ok() {
                return None;
            } else if let Some(&separator) = separator {
                return Some(Self {
                    separator,
                    ..Self::default()
                });
            } else if titles > MAX_TITLE_LINES {
                return None;
            }
        }
        None
    }

    fn of_headings(line: &str, skipped: usize) -> Option<Self> {
        let is_commented = line.starts_with('#');
        let line = line.trim_start_matches(['#', ' ']);
        SEPARATORS.iter().find_map(|&separator| {
            let headings = cells(line, separator);
            // A sentence in a comment can have a comma before "url".
            let is_heading = |cell: &String| !is_commented || !cell.contains([' ', ':']);
            let is_data = headings.iter().any(|cell| Entry::parse(cell).is_ok());
            let names = headings
                .iter()
                .map(|it| it.to_lowercase().replace([' ', '-'], "_"));
            let names: Vec<_> = names.collect();
            let among = |known: &Names| {
                Vec::from_iter((0..names.len()).filter(|at| known.has(&names[*at])))
            };
            let columns = among(&FEEDS.columns);
            let is_table =
                headings.len() > 1 || !is_commented && Some(&separator) == SEPARATORS.last();
            (is_table && !is_data && !columns.is_empty() && headings.iter().all(is_heading))
                .then_some(Self {
                    separator,
                    skipped,
                    columns: Some(columns),
                    has_kinds: !among(&FEEDS.kind_columns).is_empty(),
                    wanted: among(&FEEDS.wanted_columns).pop(),
                })
        })
    }

    pub fn read(&self, text: &str, mut take: impl FnMut(Record)) -> Result<(), (usize, String)> {
        // Comments are blanked and not dropped, so that lines keep their numbers.
        let rows = text.lines().enumerate().map(|(at, line)| {
            let is_row = at >= self.skipped && !is_comment(line.trim_start());
            if is_row {
                tightened(line)
            } else {
                String::new()
            }
        });
        let rows = Vec::from_iter(rows).join("\n");
        for row in records(&rows, self.separator) {
            let row = row
                .map_err(|error| (line_at(&rows, error.position()) as usize, error.to_string()))?;
            let position = Position::Line(line_at(&rows, row.position()) as usize);
            let parsed = |cell: &str| Record {
                position,
                text: cell.to_owned(),
                entry: match Entry::parse(cell) {
                    Err(Unusable::Malformed) if self.has_kinds => Err(Unusable::Unsupported),
                    entry => entry,
                },
            };
            let wanted = self.wanted.and_then(|at| row.get(at));
            if wanted.is_some_and(|cell| cell == "0" || cell.eq_ignore_ascii_case("false")) {
                continue;
            }
            let filled = |cell: &&str| !cell.is_empty();
            let mut chosen: Vec<_> = match &self.columns {
                Some(columns) => {
                    let cells = columns.iter().filter_map(|at| row.get(*at));
                    cells.filter(filled).map(parsed).collect()
                }
                None if row.iter().filter(filled).all(is_host) => {
                    row.iter().filter(filled).map(parsed).collect()
                }
                None => {
                    let mut cells = row.iter().map(parsed);
                    Vec::from_iter(cells.find(|cell| cell.entry != Err(Unusable::Malformed)))
                }
            };
            // Beside a URL, the host and the address only say where it was served from.
            let is_url = |cell: &Record| {
                cell.text.contains('/') && matches!(cell.entry, Ok(Entry::Place(_)))
            };
            if chosen.iter().any(is_url) {
                chosen.retain(|cell| is_url(cell) || matches!(cell.entry, Ok(Entry::Checksum(_))));
            } else if chosen.iter().any(|cell| cell.entry.is_ok()) {
                chosen.retain(|cell| cell.entry.is_ok());
            } else if let Some(first) = row.iter().find(filled).filter(|_| chosen.is_empty()) {
                chosen.push(Record {
                    entry: Err(Unusable::Malformed),
                    ..parsed(first)
                });
            }
            chosen.into_iter().for_each(&mut take);
        }
        Ok(())
    }
}

/// ThreatFox and MalwareBazaar put a space before each opening quote, which CSV does not allow.
fn tightened(line: &str) -> String {
    line.replace("\", \"", "\",\"")
}

fn cells(line: &str, separator: u8) -> Vec<String> {
    let line = tightened(line);
    let row = records(&line, separator).next().and_then(Result::ok);
    row.iter().flatten().map(str::to_owned).collect()
}
