//! Picks the chains to show, and puts them in one order across their kinds.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::Node;
use super::channel::{Channel, Terminal};
use crate::model::{Chain, LinkKind, MAX_CHAINS};

/// What a chain's score loses each time that an earlier chain shows one of its skills.
const REPEAT_PENALTY: i32 = 2;

struct Candidate<'a> {
    kind: LinkKind,
    via: Option<&'a str>,
    ends: [Terminal<'a>; 2],
    score: i32,
}

/// Those that a file joins come first, since they need no mistake by the agent. Then the score
/// decides: the harm, and the weight of each end.
pub fn chains(nodes: &[Node], channels: &[Channel]) -> Vec<Chain> {
    let kinds = channels.chunk_by(|a, b| a.kind == b.kind);
    let mut waiting: Vec<_> = kinds.flat_map(candidates).collect();
    let mut chains = Vec::new();
    let order = |it: &Candidate| (it.via.is_none(), Reverse(it.score));
    while let Some(best) = (0..waiting.len()).min_by_key(|at| order(&waiting[*at])) {
        let best = waiting.remove(best);
        for other in &mut waiting {
            let is_shown = |end: &&Terminal| best.ends.iter().any(|shown| repeats(end, shown));
            other.score -= REPEAT_PENALTY * other.ends.iter().filter(is_shown).count() as i32;
        }
        let [source, sink] = best.ends.map(|end| end.describe(nodes));
        chains.push(Chain {
            kind: best.kind,
            via: best.via.map(str::to_owned),
            source,
            sink,
        });
    }
    chains
}

/// The same skill, or the same line in a renamed copy.
fn repeats(end: &Terminal, other: &Terminal) -> bool {
    end.original == other.original || end.port == other.port
}

/// The best `MAX_CHAINS` in channels of one kind.
fn candidates<'a>(alike: &[Channel<'a>]) -> Vec<Candidate<'a>> {
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for channel in alike {
        let (kind, via) = (channel.kind, channel.via);
        for (source, sink) in covering(channel) {
            if seen.insert((via, source.original, sink.original)) {
                let parts = [kind.harm(), source.port.weight, sink.port.weight];
                found.push(Candidate {
                    kind,
                    via,
                    ends: [source, sink],
                    score: parts.into_iter().map(i32::from).sum(),
                });
            }
        }
    }
    found.sort_by_key(|it| Reverse(it.score));
    found.truncate(MAX_CHAINS);
    found
}

/// One link for each end, heaviest first. A copy is passed over, since it would tell nothing new.
fn covering<'a>(channel: &Channel<'a>) -> impl Iterator<Item = (Terminal<'a>, Terminal<'a>)> {
    let distinct = |ends: &[Terminal<'a>]| -> Vec<Terminal<'a>> {
        let mut seen = BTreeSet::new();
        let firsts = ends.iter().filter(|end| seen.insert(end.original));
        firsts.take(MAX_CHAINS + 1).copied().collect()
    };
    let (sources, sinks) = (distinct(&channel.sources), distinct(&channel.sinks));
    (0..sources.len().max(sinks.len())).flat_map(move |step| {
        let at = |ends: &[Terminal<'a>], step: usize| ends[step % ends.len()];
        let (source, sink) = (at(&sources, step), at(&sinks, step));
        let mut pairs = vec![(source, sink)];
        if source.original == sink.original {
            pairs = vec![
                (source, at(&sinks, step + 1)),
                (at(&sources, step + 1), sink),
            ];
        }
        pairs.retain(|(source, sink)| source.original != sink.original);
        pairs
    })
}
