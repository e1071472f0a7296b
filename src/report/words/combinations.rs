//! The words for the risk-link graph.

use crate::model::{Chain, Combinations, End, Report, Spot, file_name};
use crate::support::text::count;

pub fn chains(report: &Report) -> impl Iterator<Item = &Chain> {
    report.combinations.iter().flat_map(|graph| &graph.chains)
}

/// The totals, in a sentence that holds no scanned text.
pub fn headline(graph: &Combinations) -> String {
    let compared = count(graph.compared, "skill");
    let totals = match graph.linked_skills() {
        0 => format!("No risk link among {compared} that may be installed."),
        linked => format!(
            "{linked} of {compared} that may be installed could chain into harm. The strongest \
             chains come first, and none changes a verdict."
        ),
    };
    match graph.outdated {
        0 => totals,
        outdated => format!(
            "{totals} That leaves out {} that an earlier release analysed; run the audit again.",
            count(outdated, "skill")
        ),
    }
}

/// The skill to fix and how, with its name passed through `quote`.
pub fn advice(chain: &Chain, quote: impl Fn(&str) -> String) -> String {
    let name = quote(&chain.end_to_fix().name);
    format!("Fix {name}. {}", chain.kind.fix().remedy)
}

/// `file:line`. Not yet escaped.
pub fn place(at: &Spot) -> String {
    format!("{}:{}", file_name(&at.file, at.member.as_deref()), at.line)
}

/// An archive has no lines.
pub fn line_in_file(at: &Spot) -> usize {
    if at.member.is_some() { 1 } else { at.line }
}

/// A chain in one sentence, with all scanned text passed through `quote`.
pub fn statement(chain: &Chain, quote: impl Fn(&str) -> String) -> String {
    let end = |end: &End| {
        let act = format!("{} {}", end.name, end.message);
        format!("{} at {}", quote(&act), quote(&place(&end.at)))
    };
    let via = chain
        .via
        .as_ref()
        .map(|file| format!(" through {}", quote(file)));
    let (source, sink) = (end(&chain.source), end(&chain.sink));
    format!(
        "{}{}: {source}, then {sink}. {}",
        chain.kind,
        via.unwrap_or_default(),
        advice(chain, &quote)
    )
}
