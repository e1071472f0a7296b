//! What a person wants to know of the graph: its components and its hubs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use petgraph::unionfind::UnionFind;

use super::Node;
use super::channel::Channel;
use crate::model::{Component, Hub, MAX_HUBS, Role};

pub fn components(nodes: &[Node], channels: &[Channel]) -> Vec<Component> {
    let mut sets = UnionFind::new(nodes.len());
    for channel in channels {
        // An end links to every end opposite but its copies, so it links to one of any two that
        // differ. Joining each end to such a pair connects all that the links do.
        let sides = [&channel.sources, &channel.sinks];
        for (ends, opposite) in [(sides[0], sides[1]), (sides[1], sides[0])] {
            let first = &opposite[0];
            let second = opposite.iter().find(|end| end.original != first.original);
            for partner in std::iter::once(first).chain(second) {
                for end in ends.iter().filter(|end| end.original != partner.original) {
                    sets.union(end.node, partner.node);
                }
            }
        }
    }
    let mut found: BTreeMap<usize, (u64, BTreeSet<usize>)> = BTreeMap::new();
    for channel in channels {
        for end in channel.ends() {
            found
                .entry(sets.find_mut(end.node))
                .or_default()
                .1
                .insert(end.node);
        }
        for source in &channel.sources {
            found.entry(sets.find_mut(source.node)).or_default().0 += source.links;
        }
    }
    let describe = |(links, members): (u64, BTreeSet<usize>)| {
        let mut skills: Vec<_> = members
            .iter()
            .map(|node| nodes[*node].path.to_owned())
            .collect();
        skills.sort();
        Component { links, skills }
    };
    let mut components: Vec<_> = found.into_values().map(describe).collect();
    components.sort_by(|a, b| (b.skills.len(), &a.skills).cmp(&(a.skills.len(), &b.skills)));
    components
}

/// The skills with the most links. One link makes no hub.
pub fn hubs(nodes: &[Node], channels: &[Channel]) -> Vec<Hub> {
    let mut totals: BTreeMap<usize, (u64, BTreeSet<Role>)> = BTreeMap::new();
    for end in channels.iter().flat_map(Channel::ends) {
        let (links, roles) = totals.entry(end.node).or_default();
        *links += end.links;
        roles.insert(end.port.role);
    }
    let mut ranked: Vec<_> = totals
        .into_iter()
        .filter(|(_, (links, _))| *links > 1)
        .collect();
    ranked.sort_by_key(|(node, (links, _))| (Reverse(*links), nodes[*node].path));
    let hubs = ranked.into_iter().take(MAX_HUBS);
    hubs.map(|(node, (links, roles))| Hub {
        path: nodes[node].path.to_owned(),
        name: nodes[node].name.to_owned(),
        links,
        roles: roles.into_iter().collect(),
    })
    .collect()
}
