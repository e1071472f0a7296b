//! Sums a package up for comparison with others: another view of its text, behaviours and hits.

mod account;
mod indicators;
mod sketch;

use std::collections::BTreeSet;

use super::evidence::Evidence;
use crate::graph;
use crate::model::{Alarm, Behaviour, MAX_ALARMS, Port, Span, Traits, Verdict};
use crate::package::{FileKind, Package};
use crate::rules::Hit;

pub fn of<'a>(
    package: &'a Package,
    behaviours: &[Behaviour],
    hits: &[Hit],
    evidence: &Evidence<'a>,
) -> Traits {
    let reader = Reader { package, evidence };
    let mut serious: Vec<_> = hits
        .iter()
        .filter(|hit| hit.strength().0 > Verdict::Pass)
        .collect();
    serious.sort_by_key(|hit| (std::cmp::Reverse(hit.strength()), hit.behaviour.span));

    let openings = graph::openings(behaviours, |span| reader.text(span));
    let ports = openings.into_iter().map(|opening| Port {
        role: opening.role,
        via: opening.via.map(|via| evidence.redacted(&via)),
        weight: opening.weight,
        message: evidence.redacted(&opening.message),
        excerpt: Some(evidence.opening(opening.span)),
        at: evidence.spot(opening.span),
    });
    let mut said = BTreeSet::new();
    let distinct = serious.iter().filter(|hit| said.insert(&hit.message));
    let alarms = distinct.take(MAX_ALARMS).map(|hit| Alarm {
        rule: hit.about.id.clone(),
        message: evidence.redacted(&hit.message),
        at: evidence.spot(hit.behaviour.span),
    });
    let flagged: BTreeSet<_> = serious
        .iter()
        .map(|hit| hit.behaviour.span.file())
        .collect();
    let flagged = flagged.into_iter().map(|id| &package.files[id]);
    let scripts = flagged.filter(|file| matches!(file.kind, FileKind::Code(_)));
    Traits {
        ports: ports.collect(),
        text: sketch::of(instructions(package)),
        code: sketch::of(scripts.map(|file| file.text.as_str())),
        indicators: indicators::of(&reader, behaviours, &serious),
        alarms: alarms.collect(),
    }
}

struct Reader<'a, 'e> {
    package: &'a Package,
    evidence: &'e Evidence<'a>,
}

impl<'a> Reader<'a, '_> {
    fn text(&self, span: Span) -> &'a str {
        let text = &self.package.files[span.file()].text;
        text.get(span.range()).unwrap_or_default()
    }
}

/// The manifest alone, so that a licence or a vendored library makes no two skills alike.
/// A package without one has its instructions in the Markdown files that carry frontmatter.
fn instructions(package: &Package) -> impl Iterator<Item = &str> {
    let files = package.files.iter().enumerate();
    let chosen = files.filter(|(id, file)| match package.manifest {
        Some(manifest) => manifest == *id,
        None => file.frontmatter.is_some(),
    });
    chosen.map(|(_, file)| file.text.as_str())
}
