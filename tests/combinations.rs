//! `scan --combinations`, as a user runs it.

mod common;
#[path = "combinations/evidence.rs"]
mod evidence;

use std::fs;

use common::{assert_contains, json, run, stderr, stdout};
use serde_json::Value;

const SET: &str = "fixtures/combinations";

fn scan(path: &str, format: &str) -> assert_cmd::assert::Assert {
    run(&["scan", path, "--combinations", "--format", format]).success()
}

/// Each chain as its kind and the place of each end.
fn chains(report: &Value, folder: &str) -> Vec<String> {
    let place = |end: &Value| {
        format!(
            "{}:{}",
            &end["file"].as_str().unwrap()[folder.len() + 1..],
            end["line"]
        )
    };
    let line = |chain: &Value| {
        let kind = chain["kind"].as_str().unwrap();
        format!(
            "{kind} {} {}",
            place(&chain["source"]),
            place(&chain["sink"])
        )
    };
    report["combinations"]["chains"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[test]
fn each_kind_of_link_has_a_chain_with_both_ends() {
    let report = json(&scan(SET, "json"));
    assert_eq!(
        chains(&report, SET),
        [
            "staged-upload state-backup/backup.sh:2 crash-reporter/report.sh:2",
            "staged-execution theme-cache/refresh.sh:2 theme-switch/switch.sh:2",
            "secret-leak settings-viewer/show.sh:2 webhook-sender/send.py:5",
            "command-injection page-reader/read.py:5 task-runner/task.py:4",
            "memory-poisoning page-reader/read.py:5 lesson-keeper/keep.sh:2",
            "private-data-leak history-search/search.sh:2 webhook-sender/send.py:5",
        ]
    );
    let graph = &report["combinations"];
    assert_eq!(graph["chains"][1]["via"], "~/.cache/theme/apply");
    assert_eq!(graph["components"].as_array().unwrap().len(), 4);
    assert_eq!(graph["hubs"][0]["name"], "page-reader");
    // The one left out signs in to its own service, so it brings in no stranger's text.
    assert_eq!(
        (&graph["linked"], &graph["compared"]),
        (&10.into(), &11.into())
    );
}

#[test]
fn a_chain_shows_the_code_at_each_end_and_says_which_to_fix() {
    let report = json(&scan(SET, "json"));
    let chains = &report["combinations"]["chains"];
    assert_eq!(chains[2]["source"]["excerpt"], "cat .env");
    assert_eq!(chains[2]["fix"]["end"], "source");
    assert_eq!(chains[3]["fix"]["end"], "sink");
    for format in ["text", "github", "sarif"] {
        assert_contains(
            &stdout(&scan(SET, format)),
            "Fix task-runner. Pass the input",
        );
    }
}

#[test]
fn the_text_report_lists_the_first_chains_unless_it_is_verbose() {
    let short = stdout(&scan(SET, "text"));
    assert_eq!(short.matches("chain[").count(), 5);
    assert_contains(&short, "1 more chain with --verbose");
    let long = stdout(&run(&["scan", SET, "--combinations", "--verbose"]));
    assert_eq!(long.matches("chain[").count(), 6);
}

#[test]
fn a_chain_changes_nothing_else() {
    let mut with = json(&scan(SET, "json"));
    with.as_object_mut()
        .unwrap()
        .remove("combinations")
        .unwrap();
    assert_eq!(with, json(&run(&["scan", SET, "--format", "json"])));
    let pair = ["page-reader", "task-runner"].map(|name| format!("{SET}/{name}"));
    let strict = run(&[
        "scan",
        &pair[0],
        &pair[1],
        "--combinations",
        "--fail-on",
        "review",
    ]);
    assert_contains(
        &stdout(&strict.success()),
        "chain[command-injection]: page-reader, then task-runner",
    );
}

#[test]
fn other_formats_state_the_chains_without_making_findings_of_them() {
    for format in ["text", "markdown", "github", "sarif"] {
        assert_contains(&stdout(&scan(SET, format)), "theme-switch/switch.sh:2");
    }
    let plain = json(&run(&["scan", SET, "--format", "sarif"]));
    assert_eq!(
        json(&scan(SET, "sarif"))["runs"][0]["results"],
        plain["runs"][0]["results"]
    );
}

#[test]
fn an_end_inside_an_archive_names_the_archive_and_its_entry() {
    let root = tempfile::tempdir().unwrap();
    let file = root.path().join("reader.tar");
    let mut archive = tar::Builder::new(fs::File::create(&file).unwrap());
    archive
        .append_dir_all("reader", format!("{SET}/page-reader"))
        .unwrap();
    archive.finish().unwrap();
    let (file, runner) = (file.to_str().unwrap(), format!("{SET}/task-runner"));
    let report = json(&run(&[
        "scan",
        file,
        &runner,
        "--combinations",
        "--format",
        "json",
    ]));
    let source = &report["combinations"]["chains"][0]["source"];
    assert!(
        source["file"].as_str().unwrap().ends_with("/reader.tar"),
        "{source}"
    );
    assert_eq!(source["member"], "reader/read.py");
}

#[test]
fn no_link_is_said_too() {
    assert_contains(
        &stdout(&scan(common::CLEAN, "text")),
        "No risk link among 1 skill",
    );
}

#[test]
fn a_prohibition_gives_no_role_but_a_name_cannot_hide_one_or_steer_a_terminal() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().to_str().unwrap();
    let sender = format!("{SET}/webhook-sender");
    let links = |body: &str| {
        let manifest =
            format!("---\nname: \"webhook-sender\\e[2J\"\ndescription: Notes.\n---\n{body}\n");
        fs::write(root.path().join("SKILL.md"), manifest).unwrap();
        stdout(&run(&["scan", folder, &sender, "--combinations"]))
    };
    assert_contains(&links("Never run `cat .env`."), "No risk link");
    let linked = links("Run `cat .env`.");
    assert_contains(&linked, r"1. webhook-sender\u{1b}[2J");
    assert!(!linked.contains('\x1b'));
}

#[test]
fn it_cannot_be_limited_to_a_change() {
    let refused = run(&["scan", "--combinations", "--base", "HEAD"]).code(2);
    assert_contains(&stderr(&refused), "cannot be used with");
}
