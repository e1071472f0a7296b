use std::collections::BTreeSet;

use super::*;
use crate::model::{LinkKind, MAX_CHAINS, Role, Spot};

fn port(role: Role) -> Port {
    Port {
        role,
        via: None,
        weight: 2,
        message: role.to_string(),
        excerpt: Some("run".into()),
        at: Spot {
            file: "run.sh".into(),
            member: None,
            line: 3,
        },
    }
}

fn node<'a>(name: &'a str, ports: &'a [Port]) -> Node<'a> {
    Node {
        path: name,
        name,
        archive: None,
        verdict: Verdict::Pass,
        ports,
    }
}

/// Every small graph, against the pairs that the channels stand for.
#[test]
fn counts_components_and_chains_equal_those_of_all_pairs() {
    let (source, sink) = (port(Role::YieldsSecrets), port(Role::SendsInput));
    let choices = [
        vec![],
        vec![source.clone()],
        vec![sink.clone()],
        vec![source.clone(), sink.clone()],
    ];
    let (paths, names) = (["a", "b", "c", "d"], ["twin", "twin", "c", "d"]);
    for pattern in 0..256 {
        let chosen = |at: usize| Node {
            name: names[at],
            ..node(paths[at], &choices[pattern >> (2 * at) & 3])
        };
        let nodes: Vec<_> = (0..4).map(chosen).collect();
        let mut pairs = BTreeSet::new();
        for from in nodes.iter().filter(|node| node.ports.contains(&source)) {
            let sinks = nodes.iter().filter(|node| node.ports.contains(&sink));
            let others = sinks.filter(|to| (to.name, to.ports) != (from.name, from.ports));
            pairs.extend(others.map(|to| (from.path, to.path)));
        }
        let graph = combine(&nodes);
        assert_eq!(graph.links(), pairs.len() as u64, "{pattern}");
        let linked: BTreeSet<_> = pairs.iter().flat_map(|pair| [pair.0, pair.1]).collect();
        assert_eq!(graph.linked_skills(), linked.len(), "{pattern}");
        for (from, to) in &pairs {
            let holds = |path: &str| {
                graph
                    .components
                    .iter()
                    .position(|part| part.skills.iter().any(|one| one == path))
            };
            assert_eq!(holds(from), holds(to), "{pattern}");
        }
        assert_eq!(graph.chains.is_empty(), pairs.is_empty(), "{pattern}");
        for chain in &graph.chains {
            assert!(
                pairs.contains(&(&chain.source.path, &chain.sink.path)),
                "{pattern}"
            );
        }
    }
}

#[test]
fn a_hundred_million_links_are_counted_and_not_listed() {
    let (source, sink) = ([port(Role::YieldsUntrustedText)], [port(Role::RunsInput)]);
    let names: Vec<_> = (0..20_000).map(|n| format!("skill-{n:05}")).collect();
    let sides = [&source, &sink].into_iter().cycle();
    let nodes: Vec<_> = names
        .iter()
        .zip(sides)
        .map(|(name, ports)| node(name, ports))
        .collect();
    let graph = combine(&nodes);
    assert_eq!(graph.links(), 100_000_000);
    assert_eq!(graph.chains.len(), MAX_CHAINS);
    assert_eq!(graph.hubs[0].links, 10_000);
    assert_eq!(graph.components.len(), 1);
}

#[test]
fn a_file_joins_only_those_that_name_it() {
    let staged = |role, file: &str| {
        [Port {
            via: Some(file.into()),
            ..port(role)
        }]
    };
    let ports = [
        staged(Role::StoresDownload, "/tmp/one"),
        staged(Role::RunsFile, "/tmp/one"),
        staged(Role::StoresDownload, "/tmp/two"),
        staged(Role::RunsFile, "/tmp/two"),
        staged(Role::RunsFile, "/tmp/three"),
    ];
    let names = ["a", "b", "c", "d", "e"].iter().zip(&ports);
    let graph = combine(
        &names
            .map(|(name, ports)| node(name, ports))
            .collect::<Vec<_>>(),
    );
    let parts: Vec<_> = graph
        .components
        .iter()
        .map(|part| part.skills.concat())
        .collect();
    assert_eq!(parts.len(), 2);
    assert!(parts.contains(&"ab".into()) && parts.contains(&"cd".into()));
    assert!(
        graph
            .chains
            .iter()
            .all(|chain| chain.kind == LinkKind::StagedExecution)
    );
    assert_eq!(graph.chains[0].source.at.file, "a/run.sh");
}

#[test]
fn skills_link_only_within_a_group_and_equal_channels_merge() {
    let (source, sink) = ([port(Role::YieldsSecrets)], [port(Role::SendsInput)]);
    let nodes = [node("a", &source), node("b", &sink), node("c", &sink)];
    let groups = [
        (Some("one"), vec![0, 1]),
        (Some("two"), vec![0, 1]),
        (Some("three"), vec![2]),
    ];
    let graph = build(&nodes, &groups);
    assert_eq!(graph.links(), 1);
    assert_eq!(graph.channels[0].groups, ["one", "two"]);
}

#[test]
fn a_blocked_skill_takes_no_part() {
    let (source, sink) = ([port(Role::YieldsSecrets)], [port(Role::SendsInput)]);
    let blocked = Node {
        verdict: Verdict::Block,
        ..node("b", &sink)
    };
    let graph = combine(&[node("a", &source), blocked]);
    assert_eq!((graph.compared, graph.links()), (1, 0));
}

#[test]
fn a_port_that_an_earlier_release_stored_opens_but_takes_no_part() {
    let stored = r#"[{"role": "yields-secrets", "weight": 3, "message": "prints a key",
        "at": {"file": "run.sh", "line": 3}}]"#;
    let source: Vec<Port> = serde_json::from_str(stored).unwrap();
    let sink = [port(Role::SendsInput)];
    let graph = combine(&[node("a", &source), node("b", &sink)]);
    assert_eq!((graph.links(), graph.outdated), (0, 1));
}

/// The chains among skills that each have one port, as `source sink`.
fn ranked(skills: &[(&str, Role, u8, Option<&str>)]) -> Vec<String> {
    let ports = skills.iter().map(|&(name, role, weight, via)| {
        [Port {
            weight,
            via: via.map(str::to_owned),
            excerpt: Some(name.into()),
            ..port(role)
        }]
    });
    let ports: Vec<_> = ports.collect();
    let named = skills.iter().zip(&ports);
    let nodes: Vec<_> = named.map(|(skill, ports)| node(skill.0, ports)).collect();
    let chains = combine(&nodes).chains.into_iter();
    chains
        .map(|chain| format!("{} {}", chain.source.name, chain.sink.name))
        .collect()
}

#[test]
fn a_shared_file_ranks_first_and_then_evidence_decides_across_kinds() {
    let chains = ranked(&[
        ("prints", Role::YieldsSecrets, 2, None),
        ("sends", Role::SendsInput, 2, None),
        ("reads", Role::YieldsUntrustedText, 3, None),
        ("runs", Role::RunsInput, 3, None),
        ("saves", Role::StoresDownload, 1, Some("/tmp/one")),
        ("starts", Role::RunsFile, 1, Some("/tmp/one")),
    ]);
    assert_eq!(chains, ["saves starts", "reads runs", "prints sends"]);
}

#[test]
fn a_hub_gives_way_to_skills_that_were_not_shown() {
    let chains = ranked(&[
        ("a", Role::YieldsSecrets, 3, None),
        ("b", Role::YieldsSecrets, 3, None),
        ("hub", Role::SendsInput, 3, None),
        ("reads", Role::YieldsUntrustedText, 2, None),
        ("runs", Role::RunsInput, 3, None),
    ]);
    assert_eq!(chains, ["a hub", "reads runs", "b hub"]);
}
