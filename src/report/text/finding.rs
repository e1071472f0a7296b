//! One finding: its title, its evidence, and the remarks below.

use std::io::{self, Write};

use super::Options;
use super::evidence::Evidence;
use crate::model::{Fold, Verdict};
use crate::report::escape::visible;
use crate::report::layout::write_wrapped;
use crate::report::words::{self, llm};
use crate::rules::About;
use crate::support::text::{clip, shortlist, unfold};

const REPEATS_SHOWN: usize = 5;
const QUOTE_LENGTH: usize = 600;

/// Explains the rule when `about` is given.
pub fn write(
    out: &mut dyn Write,
    fold: &Fold,
    about: Option<&About>,
    options: Options,
) -> io::Result<()> {
    let (finding, palette) = (fold.first, options.palette);
    let verdict = finding.verdict();
    let level = match verdict {
        Verdict::Pass => "note",
        _ => verdict.as_str(),
    };
    writeln!(
        out,
        "{}{}",
        palette.verdict(verdict, format!("{level}[{}]", visible(&finding.rule))),
        palette.strong(format!(": {}", visible(&fold.message()))),
    )?;

    let evidence = Evidence::draw(finding, palette);
    out.write_all(evidence.picture.as_bytes())?;

    let gutter = evidence.gutter;
    let mut remark = |label: &str, text: &str| {
        let (sign, name) = (palette.gutter("="), palette.strong(label));
        write!(out, "{:gutter$} {sign} {name}: ", "")?;
        write_wrapped(out, gutter + " = ".len() + label.len() + ": ".len(), text)
    };
    let quote_length = options.limit(QUOTE_LENGTH);
    match (&finding.decoded, &evidence.cut_text) {
        (Some(decoded), _) => remark("decoded", &clip(decoded, quote_length))?,
        (None, Some(text)) => remark("text", &clip(text, quote_length))?,
        (None, None) => {}
    }
    if words::is_worse(finding) {
        remark("change", words::WORSE)?;
    }
    let places = words::other_places(fold);
    if !places.is_empty() {
        remark("also at", &shortlist(&places, options.limit(REPEATS_SHOWN)))?;
    }
    let (severity, confidence) = (finding.severity, finding.confidence);
    remark(
        "severity",
        &format!("{severity}, with {confidence} confidence"),
    )?;
    if !finding.signals.is_empty() {
        remark("signals", &finding.signals.join("; "))?;
    }
    if let Some(opinion) = llm::remark(finding) {
        remark("model", &opinion)?;
    }
    if let Some(about) = about {
        remark("why", &unfold(&about.why))?;
        remark("remedy", &unfold(&about.remedy))?;
    }
    Ok(())
}
