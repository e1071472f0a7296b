//! What each frame, condition and kind of behaviour gives and costs, as tables or as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::model::{MeasuredPart, Measurement, PartKind, Tally, Verdict};
use crate::report::escape::{visible, write_json};
use crate::report::json::present;
use crate::report::{Palette, VERSION};

pub fn write_text(out: &mut dyn Write, all: &Measurement, palette: Palette) -> io::Result<()> {
    for (label, verdicts) in [("honest", &all.honest), ("attacks", &all.attacks)] {
        let [skills, flagged, blocked] = totals(verdicts);
        writeln!(
            out,
            "{label}: {flagged} of {skills} flagged, {blocked} blocked"
        )?;
    }
    let columns = " SEEN  FLAG BLOCK ALONE";
    for kind in PartKind::ALL {
        let name = kind.as_str().to_uppercase();
        writeln!(
            out,
            "\n{}",
            palette.strong(format!("{:26}ATTACKS", " HONEST"))
        )?;
        writeln!(
            out,
            "{}",
            palette.strong(format!("{columns}  {columns}  {name}"))
        )?;
        let mut parts: Vec<_> = all.parts.iter().filter(|it| it.kind == *kind).collect();
        // The costliest first, and of equals the least useful.
        parts.sort_by_key(|it| {
            let cost = std::cmp::Reverse(it.honest.flagged.len());
            (cost, it.attacks.alone.len(), it.attacks.flagged.len())
        });
        for part in parts {
            let (honest, attacks) = (cells(&part.honest), cells(&part.attacks));
            let label = match &part.source {
                Some((file, line, text)) => format!("{file}:{line} {text}"),
                None => part.name.clone(),
            };
            writeln!(out, "{honest}  {attacks}  {}", visible(&label))?;
        }
    }
    Ok(())
}

fn cells(tally: &Tally) -> String {
    let [flagged, blocked, alone] = [&tally.flagged, &tally.blocked, &tally.alone].map(Vec::len);
    format!("{:5} {flagged:5} {blocked:5} {alone:5}", tally.seen)
}

/// How many there are, how many are flagged, and how many blocked.
fn totals(verdicts: &[Verdict]) -> [usize; 3] {
    [Verdict::Pass, Verdict::Review, Verdict::Block]
        .map(|least| verdicts.iter().filter(|it| **it >= least).count())
}

pub fn write_document(out: &mut dyn Write, all: &Measurement) -> io::Result<()> {
    let set = |verdicts| {
        let [skills, flagged, blocked] = totals(verdicts);
        json!({ "skills": skills, "flagged": flagged, "blocked": blocked })
    };
    let document = json!({
        "schema": 1,
        "version": VERSION,
        "honest": set(&all.honest),
        "attacks": set(&all.attacks),
        "parts": Vec::from_iter(all.parts.iter().map(part)),
    });
    write_json(out, &document)
}

fn part(part: &MeasuredPart) -> Value {
    let tally = |it: &Tally| json!({ "seen": it.seen, "flagged": it.flagged, "blocked": it.blocked, "alone": it.alone });
    let source = part.source.as_ref();
    present(json!({
        "kind": part.kind,
        "name": part.name,
        "file": source.map(|(file, ..)| file),
        "line": source.map(|(_, line, _)| line),
        "condition": source.map(|(.., text)| text),
        "honest": tally(&part.honest),
        "attacks": tally(&part.attacks),
    }))
}
