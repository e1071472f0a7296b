//! The rules as a table for the terminal.

use std::io::{self, Write};

use super::usual_verdict;
use crate::report::Palette;
use crate::report::escape::visible;
use crate::rules::About;

pub fn write(out: &mut dyn Write, rules: &[&About], palette: Palette) -> io::Result<()> {
    let id_widths = rules.iter().map(|about| visible(&about.id).chars().count());
    let width = id_widths.max().unwrap_or(0);
    let header = format!("{:width$}  VERDICT  SEVERITY  CONFIDENCE  TITLE", "RULE");
    writeln!(out, "{}", palette.strong(header))?;
    for about in rules {
        let verdict = usual_verdict(about);
        writeln!(
            out,
            "{:width$}  {}  {:8}  {:10}  {}",
            visible(&about.id),
            palette.verdict(verdict, format!("{verdict:7}")),
            about.severity,
            about.confidence,
            visible(&about.title),
        )?;
    }
    Ok(())
}
