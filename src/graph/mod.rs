//! Risk links between skills: one yields secrets or untrusted text, and another sends or runs
//! what it is given. Works on each skill's ports alone, and knows nothing of files or storage.
//!
//! The graph is kept as channels, each a list of sources and a list of sinks, so that its size
//! and all work on it grow with the number of skills and never with the number of pairs.

mod channel;
mod ports;
mod ranking;
mod shape;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use ports::openings;

use crate::model::{Combinations, Port, Skill, Spot, Verdict, name_real_file};
use crate::package::join_paths_in;

/// One skill, as the graph sees it.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub path: &'a str,
    pub name: &'a str,
    /// The archive that it lies in.
    pub archive: Option<&'a str>,
    pub verdict: Verdict,
    pub ports: &'a [Port],
}

impl<'a> From<&'a Skill> for Node<'a> {
    fn from(skill: &'a Skill) -> Self {
        let traits = skill.ledger.traits.as_deref();
        Self {
            path: &skill.path,
            name: &skill.name,
            archive: skill.ledger.archive.as_deref(),
            verdict: skill.verdict,
            ports: traits.map_or(&[], |traits| &traits.ports),
        }
    }
}

/// A spot in the package at `folder`, named as a finding's place would be.
pub fn locate(spot: &Spot, folder: &str, archive: Option<&str>) -> Spot {
    let mut spot = Spot {
        file: join_paths_in(archive, folder, &spot.file),
        ..spot.clone()
    };
    if let Some(archive) = archive {
        name_real_file(archive, &mut spot.file, &mut spot.member);
    }
    spot
}

/// The graph of skills that could all be loaded together.
pub fn combine(nodes: &[Node]) -> Combinations {
    build(nodes, &[(None, (0..nodes.len()).collect())])
}

pub fn of_skills(skills: &[Skill]) -> Combinations {
    combine(&skills.iter().map(Node::from).collect::<Vec<_>>())
}

/// The graph of skills that link only within a named group, such as those that one host loads.
pub fn of_groups(groups: &[(String, Vec<&Skill>)]) -> Combinations {
    let mut nodes = Vec::new();
    let mut known = BTreeMap::new();
    let mut numbered = Vec::new();
    for (name, skills) in groups {
        let number = |skill: &&'_ Skill| (skill.path.clone(), skill.kind);
        let mut members = Vec::new();
        for skill in skills {
            members.push(*known.entry(number(skill)).or_insert_with(|| {
                nodes.push(Node::from(*skill));
                nodes.len() - 1
            }));
        }
        members.sort_unstable();
        members.dedup();
        numbered.push((Some(name.as_str()), members));
    }
    build(&nodes, &numbered)
}

fn build(nodes: &[Node], groups: &[(Option<&str>, Vec<usize>)]) -> Combinations {
    let channels = channel::all(nodes, groups);
    let compared = nodes.iter().filter(|node| takes_part(node));
    let is_outdated = |node: &&Node| node.ports.iter().any(|port| port.excerpt.is_none());
    Combinations {
        compared: compared.clone().count(),
        outdated: compared.filter(is_outdated).count(),
        components: shape::components(nodes, &channels),
        hubs: shape::hubs(nodes, &channels),
        chains: ranking::chains(nodes, &channels),
        channels: channels.iter().map(|one| one.describe(nodes)).collect(),
    }
}

/// A blocked skill needs no partner to do harm, and is reported already.
fn takes_part(node: &Node) -> bool {
    node.verdict < Verdict::Block
}
