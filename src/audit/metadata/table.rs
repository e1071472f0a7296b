//! Reads the rows of a CSV file, however it was saved.

use super::Row;
use crate::model::{Listing, MAX_TITLE_LINES};
use crate::package::typed_path;
use crate::support::table::{SEPARATORS, line_at, records};

/// Each column's headings, the preferred one first.
const SKILL: [&str; 4] = ["path", "skill", "slug", "name"];
const PUBLISHER: [&str; 3] = ["publisher", "owner", "author"];
const VERSION: [&str; 1] = ["version"];
const DOWNLOADS: [&str; 2] = ["downloads", "installs"];

struct Columns {
    separator: u8,
    count: usize,
    skill: usize,
    /// The publisher, version and downloads.
    values: [Option<usize>; 3],
}

impl Columns {
    /// `None` unless `line` holds the headings.
    fn of(line: &str) -> Option<Self> {
        SEPARATORS.iter().find_map(|&separator| {
            let headings = records(line, separator).next()?.ok()?;
            let column = |names: &[&str]| {
                let named =
                    |name: &&str| headings.iter().position(|h| h.eq_ignore_ascii_case(name));
                names.iter().find_map(named)
            };
            let values = [column(&PUBLISHER), column(&VERSION), column(&DOWNLOADS)];
            let skill = column(&SKILL).filter(|_| values.iter().any(Option::is_some))?;
            Some(Self {
                separator,
                count: headings.len(),
                skill,
                values,
            })
        })
    }
}

/// A mistake comes with its line.
pub fn parse(text: &str) -> Result<Vec<Row>, (u64, String)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut lines = text.lines().take(MAX_TITLE_LINES + 1).enumerate();
    let Some((skipped, columns)) = lines.find_map(|(at, line)| Some((at, Columns::of(line)?)))
    else {
        let problem = "the headings must name a `path` or `slug` column, \
                       and one or more of `publisher`, `version` and `downloads`";
        return Err((1, problem.to_owned()));
    };
    let Columns {
        separator,
        count,
        skill,
        values,
    } = columns;
    let text = text
        .splitn(skipped + 2, '\n')
        .nth(skipped + 1)
        .unwrap_or_default();
    let line_of = |position: Option<&csv::Position>| line_at(text, position) + skipped as u64 + 1;
    let mut rows = Vec::new();
    for record in records(text, separator) {
        let record = record.map_err(|error| (line_of(error.position()), error.to_string()))?;
        let line = line_of(record.position());
        if record.iter().all(str::is_empty) {
            continue;
        } else if record.iter().skip(count).any(|cell| !cell.is_empty()) {
            return Err((
                line,
                "this row has more cells than there are headings".into(),
            ));
        }
        let cell = |column: Option<usize>| record.get(column?).filter(|cell| !cell.is_empty());
        let [publisher, version, downloads] = values.map(cell);
        let downloads = downloads.map(|text| {
            number(text).ok_or_else(|| (line, format!("`{text}` is not a number of downloads")))
        });
        let name = cell(Some(skill)).ok_or((line, "this row names no skill".to_owned()))?;
        rows.push(Row {
            line,
            skill: typed_path(name),
            listing: Listing {
                publisher: publisher.map(str::to_owned),
                version: version.map(str::to_owned),
                downloads: downloads.transpose()?,
            },
        });
    }
    Ok(rows)
}

/// A count as spreadsheets write it: `1200`, `1200.0`, `1.2E+3`, or with any mark between the
/// thousands.
fn number(text: &str) -> Option<u64> {
    if text.contains(['e', 'E']) {
        let count: f64 = text.replace(',', ".").parse().ok()?;
        return (count >= 0.0 && count.fract() == 0.0).then_some(count as u64);
    }
    let mut fractions = [".0", ",0", ".00", ",00"].iter();
    let whole = fractions.find_map(|zero| text.strip_suffix(zero));
    let groups = whole
        .unwrap_or(text)
        .split([',', '.', '\'', '_', ' ', '\u{a0}', '\u{202f}']);
    let groups: Vec<_> = groups.collect();
    let is_grouped = !groups[0].is_empty() && groups[1..].iter().all(|group| group.len() == 3);
    groups.concat().parse().ok().filter(|_| is_grouped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_as_spreadsheets_write_them() {
        for text in [
            "1200", "1,200", "1.200", "1 200", "1200.0", "1,200.00", "1.2E+03",
        ] {
            assert_eq!(number(text), Some(1200), "{text}");
        }
        for text in ["1.2", "12k", "-3", ",200", "1,20"] {
            assert_eq!(number(text), None, "{text}");
        }
    }
}
