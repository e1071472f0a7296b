//! The JSON for the risk-link graph.

use serde::Serialize;

use crate::model::{Combinations, Component, End, Fix, Hub, LinkKind, Spot, Verdict};

/// The `combinations` member of a JSON report.
#[derive(Serialize)]
pub struct Wire<'a> {
    compared: usize,
    outdated: usize,
    linked: usize,
    links: u64,
    chains: Vec<WireChain<'a>>,
    hubs: &'a [Hub],
    components: &'a [Component],
    channels: Vec<WireChannel<'a>>,
}

#[derive(Serialize)]
struct WireChain<'a> {
    kind: LinkKind,
    reason: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    via: Option<&'a str>,
    fix: Fix,
    source: WireEnd<'a>,
    sink: WireEnd<'a>,
}

#[derive(Serialize)]
struct WireChannel<'a> {
    kind: LinkKind,
    reason: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    via: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    groups: &'a [String],
    links: u64,
    sources: Vec<WireEnd<'a>>,
    sinks: Vec<WireEnd<'a>>,
}

#[derive(Serialize)]
struct WireEnd<'a> {
    path: &'a str,
    name: &'a str,
    verdict: Verdict,
    message: &'a str,
    excerpt: &'a str,
    #[serde(flatten)]
    at: &'a Spot,
}

impl<'a> From<&'a End> for WireEnd<'a> {
    fn from(end: &'a End) -> Self {
        Self {
            path: &end.path,
            name: &end.name,
            verdict: end.verdict,
            message: &end.message,
            excerpt: &end.excerpt,
            at: &end.at,
        }
    }
}

impl<'a> From<&'a Combinations> for Wire<'a> {
    fn from(graph: &'a Combinations) -> Self {
        let chains = graph.chains.iter().map(|chain| WireChain {
            kind: chain.kind,
            reason: chain.kind.reason(),
            via: chain.via.as_deref(),
            fix: chain.kind.fix(),
            source: (&chain.source).into(),
            sink: (&chain.sink).into(),
        });
        let channels = graph.channels.iter().map(|channel| WireChannel {
            kind: channel.kind,
            reason: channel.kind.reason(),
            via: channel.via.as_deref(),
            groups: &channel.groups,
            links: channel.links,
            sources: channel.sources.iter().map(Into::into).collect(),
            sinks: channel.sinks.iter().map(Into::into).collect(),
        });
        Self {
            compared: graph.compared,
            outdated: graph.outdated,
            linked: graph.linked_skills(),
            links: graph.links(),
            chains: chains.collect(),
            hubs: &graph.hubs,
            components: &graph.components,
            channels: channels.collect(),
        }
    }
}
