//! Sorts ports into channels, and counts each end's links without listing them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Node, locate, takes_part};
use crate::model::{self, End, LinkKind, Port};

pub struct Channel<'a> {
    pub kind: LinkKind,
    pub via: Option<&'a str>,
    groups: Vec<&'a str>,
    pub sources: Vec<Terminal<'a>>,
    pub sinks: Vec<Terminal<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Terminal<'a> {
    pub node: usize,
    /// Equal for a skill and its copies, which add nothing to one another.
    pub original: usize,
    pub port: &'a Port,
    pub links: u64,
}

/// Every channel that has a link, in order of kind and file.
pub fn all<'a>(nodes: &[Node<'a>], groups: &[(Option<&'a str>, Vec<usize>)]) -> Vec<Channel<'a>> {
    let mut originals = FxHashMap::default();
    let mut found: BTreeMap<_, Vec<Channel>> = BTreeMap::new();
    for (group, members) in groups {
        let mut ends: BTreeMap<_, [Vec<Terminal>; 2]> = BTreeMap::new();
        for &index in members.iter().filter(|index| takes_part(&nodes[**index])) {
            let node = nodes[index];
            for port in node.ports.iter().filter(|port| port.excerpt.is_some()) {
                let terminal = Terminal {
                    node: index,
                    original: *originals.entry((node.name, node.ports)).or_insert(index),
                    port,
                    links: 0,
                };
                for &kind in LinkKind::ALL {
                    let roles = <[_; 2]>::from(kind.roles());
                    if let Some(side) = roles.iter().position(|role| *role == port.role) {
                        ends.entry((kind, port.via.as_deref())).or_default()[side].push(terminal);
                    }
                }
            }
        }
        for ((kind, via), [sources, sinks]) in ends {
            let (sources, sinks) = (
                linked(&sources, &sinks, nodes),
                linked(&sinks, &sources, nodes),
            );
            if sources.is_empty() {
                continue;
            }
            let alike = found.entry((kind, via)).or_default();
            let same = |other: &&mut Channel| other.sources == sources && other.sinks == sinks;
            match alike.iter_mut().find(same) {
                Some(same) => same.groups.extend(group),
                None => alike.push(Channel {
                    kind,
                    via,
                    groups: group.iter().copied().collect(),
                    sources,
                    sinks,
                }),
            }
        }
    }
    found.into_values().flatten().collect()
}

/// The ends that have a partner, heaviest first. At equal weight, skills that pass come first:
/// nothing else in a report draws attention to them.
fn linked<'a>(ends: &[Terminal<'a>], partners: &[Terminal], nodes: &[Node]) -> Vec<Terminal<'a>> {
    let mut copies: FxHashMap<usize, usize> = FxHashMap::default();
    for partner in partners {
        *copies.entry(partner.original).or_default() += 1;
    }
    let counted = ends.iter().map(|end| Terminal {
        links: (partners.len() - copies.get(&end.original).unwrap_or(&0)) as u64,
        ..*end
    });
    let mut linked: Vec<_> = counted.filter(|end| end.links > 0).collect();
    linked.sort_by_key(|end| {
        let node = &nodes[end.node];
        (Reverse(end.port.weight), node.verdict, node.path)
    });
    linked
}

impl<'a> Channel<'a> {
    pub fn ends(&self) -> impl Iterator<Item = &Terminal<'a>> {
        self.sources.iter().chain(&self.sinks)
    }

    pub fn describe(&self, nodes: &[Node]) -> model::Channel {
        let ends = |ends: &[Terminal]| ends.iter().map(|end| end.describe(nodes)).collect();
        model::Channel {
            kind: self.kind,
            via: self.via.map(str::to_owned),
            groups: self.groups.iter().map(|name| (*name).to_owned()).collect(),
            links: self.sources.iter().map(|source| source.links).sum(),
            sources: ends(&self.sources),
            sinks: ends(&self.sinks),
        }
    }
}

impl Terminal<'_> {
    pub fn describe(&self, nodes: &[Node]) -> End {
        let node = &nodes[self.node];
        End {
            path: node.path.to_owned(),
            name: node.name.to_owned(),
            verdict: node.verdict,
            message: self.port.message.clone(),
            excerpt: self.port.excerpt.clone().unwrap_or_default(),
            at: locate(&self.port.at, node.path, node.archive),
        }
    }
}
