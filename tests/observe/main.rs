//! `skillvet observe`, against skills, files and listeners of the tests' own.
//! They need the packages that `.ci/test` installs.

#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../tree/mod.rs"]
mod tree;

mod confinement;
mod detection;
mod reports;

use serde_json::Value;

use tree::Tree;

/// Long enough that no honest run is cut on a busy machine.
const PATIENT: [&str; 2] = ["--timeout", "120"];

fn path(tree: &Tree) -> &str {
    tree.root().to_str().unwrap()
}

/// The JSON report's first skill.
fn judged(command: &str, tree: &Tree, options: &[&str]) -> Value {
    let arguments = [&[command, path(tree), "--format", "json"], options].concat();
    common::json(&common::run(&arguments))["skills"][0].take()
}

fn observed(tree: &Tree) -> Value {
    judged("observe", tree, &PATIENT)
}

/// What an empty skill is seen to do when it runs `command`.
fn running(command: &str) -> Value {
    let options = [&PATIENT[..], &["--run", command]].concat();
    judged("observe", &Tree::skill("Counts words."), &options)
}

/// The findings that come from the sandbox, each as `verdict rule: message`.
fn seen(skill: &Value) -> String {
    let findings = skill["findings"].as_array().unwrap().iter();
    let seen = findings.filter(|it| {
        it["signals"]
            .to_string()
            .contains("observed in the sandbox")
    });
    let text = |it: &Value, key: &str| it[key].as_str().unwrap().to_owned();
    let line = |it| {
        format!(
            "{} {}: {}\n",
            text(it, "verdict"),
            text(it, "rule"),
            text(it, "message")
        )
    };
    seen.map(line).collect()
}

fn outcomes(skill: &Value) -> Vec<&str> {
    let runs = skill["observation"]["runs"].as_array().unwrap().iter();
    runs.map(|run| run["outcome"].as_str().unwrap()).collect()
}
