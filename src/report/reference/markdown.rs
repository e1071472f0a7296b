//! The rule reference, which is committed as `docs/reference/rules.md`.

use std::io::{self, Write};

use super::{mappings, usual_verdict};
use crate::report::escape::visible;
use crate::rules::About;
use crate::support::text::unfold;

const INTRODUCTION: &str = "\
# Rule reference

This page is the output of `skillvet rules --format markdown`.

The severity, confidence and verdict are each rule's usual ones; a finding carries its own.
A rule whose verdict is `pass` gives notes. `skillvet explain RULE` adds examples.
OWASP ids are those of the Agentic Skills Top 10, April 2026 edition.

| Rule | Verdict | Title |
|---|---|---|
";

pub fn write(out: &mut dyn Write, rules: &[&About]) -> io::Result<()> {
    out.write_all(INTRODUCTION.as_bytes())?;
    for about in rules {
        writeln!(
            out,
            "| [`{}`](#{}) | {} | {} |",
            visible(&about.id),
            anchor(&about.id),
            usual_verdict(about),
            prose(&about.title).replace('|', "\\|"),
        )?;
    }
    rules.iter().try_for_each(|about| write_section(out, about))
}

fn write_section(out: &mut dyn Write, about: &About) -> io::Result<()> {
    writeln!(out, "\n## {}\n", visible(&about.id))?;
    writeln!(out, "{}.\n", prose(&about.title))?;
    writeln!(
        out,
        "- **Verdict:** {} ({} severity, {} confidence)",
        usual_verdict(about),
        about.severity,
        about.confidence,
    )?;
    let mappings = mappings(about);
    if !mappings.is_empty() {
        writeln!(out, "- **Mappings:** {}", prose(&mappings.join(", ")))?;
    }
    writeln!(out, "- **Why it matters:** {}", prose(&about.why))?;
    writeln!(out, "- **Remedy:** {}", prose(&about.remedy))
}

/// A rule's prose is Markdown already, written by the project or the user.
fn prose(text: &str) -> String {
    visible(&unfold(text)).into_owned()
}

/// The fragment that GitHub gives to a heading.
fn anchor(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, '-' | '_');
    heading.to_lowercase().chars().filter(is_kept).collect()
}
