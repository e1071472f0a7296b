//! The tools of a rule writer: conditions, `rules test`, `rules measure` and `inspect`.

#[path = "../common/mod.rs"]
mod common;
#[path = "../tree/mod.rs"]
mod tree;

mod conditions;
mod examples;
mod inspect;
mod measure;
mod snapshots;

use assert_cmd::assert::{Assert, OutputAssertExt};
use tree::Tree;

const ID: &str = "exfiltration/house";

/// A rule that blocks. `body` starts on line 8.
fn rule(body: &str) -> String {
    format!(
        "id = '{ID}'\ntitle = 'A house rule'\nseverity = 'high'\nconfidence = 'high'\n\
         message = 'to {{verb}} {{target}}'\nwhy = 'It is our policy.'\nremedy = 'Do not.'\n{body}\n"
    )
}

/// Runs the command inside `tree`, so that no temporary path shows.
fn run_in(tree: &Tree, arguments: &[&str]) -> Assert {
    common::command(arguments).current_dir(tree.root()).assert()
}
