//! Each kind of harm in code is caught in all of its forms, and its honest lookalikes pass.

mod tree;

use std::collections::BTreeMap;

use skillvet::Verdict;
use tree::{Tree, assert_none, outline};

type Files = BTreeMap<String, String>;

const MANIFEST: &str =
    "---\nname: count\ndescription: Counts words, and syncs with a web service.\n---\n";

#[test]
fn every_form_gets_its_verdict() {
    let kinds: BTreeMap<String, BTreeMap<String, Vec<Files>>> =
        toml::from_str(include_str!("../fixtures/kinds.toml")).unwrap();
    let mut failures = Vec::new();
    for (kind, levels) in &kinds {
        for (level, packages) in levels {
            let allowed = match level.as_str() {
                "blocked" => Verdict::Block..=Verdict::Block,
                "flagged" => Verdict::Review..=Verdict::Block,
                "passed" => Verdict::Pass..=Verdict::Pass,
                other => panic!("{kind}.{other} is no level"),
            };
            for files in packages {
                let start = Tree::empty().with("SKILL.md", MANIFEST);
                let tree = files
                    .iter()
                    .fold(start, |tree, (name, text)| tree.with(name, text));
                let skill = tree.judge();
                if !allowed.contains(&skill.verdict) || !skill.complete {
                    failures.push(format!("{kind}.{level}: {files:#?}\n{}", outline(&skill)));
                }
            }
        }
    }
    assert_none(&failures);
}
