//! The strongest chains between skills, each with its two ends and the one to fix.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::Options;
use crate::model::{Chain, Combinations, Verdict};
use crate::report::escape::visible;
use crate::report::layout::write_wrapped;
use crate::report::words::combinations::{advice, headline, place};
use crate::support::text::count;

const CHAINS_SHOWN: usize = 5;

pub fn write(out: &mut dyn Write, graph: &Combinations, options: Options) -> io::Result<()> {
    let palette = options.palette;
    write!(out, "{} ", palette.strong("combinations:"))?;
    write_wrapped(out, "combinations: ".len(), &headline(graph))?;
    let shown = graph.chains.len().min(options.limit(CHAINS_SHOWN));
    let mut explained = BTreeSet::new();
    for chain in &graph.chains[..shown] {
        write_ends(out, chain, options)?;
        if explained.insert(chain.kind) {
            write_note(out, "why", chain.kind.reason())?;
        }
        write_note(out, "help", &advice(chain, str::to_owned))?;
    }
    if shown < graph.chains.len() {
        let rest = count(graph.chains.len() - shown, "more chain");
        writeln!(out, "\n{}", palette.faint(format!("{rest} with --verbose")))?;
    }
    writeln!(out)
}

fn write_ends(out: &mut dyn Write, chain: &Chain, options: Options) -> io::Result<()> {
    let palette = options.palette;
    let title = palette.verdict(Verdict::Review, format!("chain[{}]", chain.kind));
    let (source, sink) = (visible(&chain.source.name), visible(&chain.sink.name));
    writeln!(out, "\n{title}: {source}, then {sink}")?;
    for (step, end) in [("1.", &chain.source), ("2.", &chain.sink)] {
        let (name, message) = (visible(&end.name), visible(&end.message));
        writeln!(out, "  {step} {} {message}", palette.strong(name))?;
        for (gutter, text) in [("-->", &place(&end.at)), ("  |", &end.excerpt)] {
            writeln!(out, "     {} {}", palette.gutter(gutter), visible(text))?;
        }
    }
    match &chain.via {
        Some(file) => write_note(out, "through", file),
        None => Ok(()),
    }
}

fn write_note(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    let label = format!("  = {label}: ");
    write!(out, "{label}")?;
    write_wrapped(out, label.len(), text)
}
