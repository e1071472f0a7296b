//! Runs the built command as a user would.

#![allow(dead_code, reason = "each test file uses its own part")]

use std::io::Read;

use assert_cmd::assert::{Assert, OutputAssertExt};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use serde_json::Value;

pub const CASES: &str = "fixtures/cases";
pub const BLOCKED: &str = "fixtures/cases/photo-resize";
pub const REVIEWED: &str = "fixtures/cases/font-subset";
pub const CLEAN: &str = "fixtures/cases/meeting-minutes";
/// The rule that blocks [`BLOCKED`].
pub const UPLOAD: &str = "exfiltration/credential-upload";

/// The command, in the project's root, free of the caller's colour settings.
pub fn command(arguments: &[&str]) -> std::process::Command {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_skillvet"));
    command
        .args(arguments)
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    // A folder with no database in it, whatever the developer's own cache holds.
    command.env(
        "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY",
        concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures"),
    );
    for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
        command.env_remove(name);
    }
    command
}

pub fn run(arguments: &[&str]) -> Assert {
    command(arguments).assert()
}

pub fn stdout(run: &Assert) -> String {
    String::from_utf8(run.get_output().stdout.clone()).unwrap()
}

pub fn stderr(run: &Assert) -> String {
    String::from_utf8(run.get_output().stderr.clone()).unwrap()
}

pub fn json(run: &Assert) -> Value {
    serde_json::from_str(&stdout(run)).unwrap_or_else(|error| panic!("{error}\n{run}"))
}

/// The first item of `list` whose `key` is `value`.
#[track_caller]
pub fn find<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    let found = list
        .as_array()
        .unwrap()
        .iter()
        .find(|item| item[key] == value);
    found.unwrap_or_else(|| panic!("no {key} is {value} in {list:#}"))
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// The JSON that is packed into a dashboard.
pub fn page_data(page: &str) -> String {
    /// How gzip's signature starts in Base64.
    const PACKED: &str = "H4sI";
    let mut data = String::new();
    let words = page.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
    for word in words.filter(|word| word.starts_with(PACKED)) {
        let bytes = BASE64_STANDARD.decode(word).unwrap();
        let mut inflated = GzDecoder::new(&bytes[..]);
        inflated.read_to_string(&mut data).unwrap();
    }
    assert!(!data.is_empty(), "the page holds no data");
    data
}

/// A finding of a JSON report, and then each of its other places.
pub fn places(finding: &Value) -> impl Iterator<Item = &Value> {
    let others = finding["also_at"].as_array().into_iter().flatten();
    std::iter::once(finding).chain(others)
}
