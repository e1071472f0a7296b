//! Runs the command under a cap on memory, and checks that it gave an answer.

use std::time::Duration;

use assert_cmd::Command;
use serde_json::Value;

use crate::common::{self, UPLOAD};
use crate::tree::{THEFT, Tree};

const ADDRESS_SPACE_KIB: u64 = 2 << 20;
/// Far more than any test needs. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(900);

/// One package in a JSON report.
pub struct Judged(pub Value);

impl Judged {
    /// The lines of `file` on which a theft was found.
    pub fn thefts(&self, file: &str) -> Vec<u64> {
        let findings = self.0["findings"].as_array().unwrap().iter();
        let thefts = findings.filter(|found| found["rule"] == UPLOAD);
        let thefts = thefts
            .flat_map(crate::common::places)
            .filter(|found| is_in(found, file));
        thefts
            .map(|found| found["line"].as_u64().unwrap())
            .collect()
    }

    #[track_caller]
    pub fn assert_theft_in(&self, file: &str) {
        assert!(
            !self.thefts(file).is_empty(),
            "none in {file}: {:#}",
            self.0
        );
    }

    #[track_caller]
    pub fn assert_complete(&self) {
        assert_eq!(self.0["complete"], true, "{:#}", self.0["gaps"]);
    }

    #[track_caller]
    pub fn assert_gap(&self, file: &str, reason: &str) {
        let gaps = self.0["gaps"].as_array().unwrap();
        let fits = |gap: &Value| is_in(gap, file) && gap["reason"].to_string().contains(reason);
        assert!(gaps.iter().any(fits), "no {reason:?} for {file}: {gaps:#?}");
        assert_eq!(self.0["complete"], false);
    }
}

fn is_in(item: &Value, file: &str) -> bool {
    item["file"].as_str().unwrap().trim_start_matches("./") == file
}

/// `skillvet scan .` in the tree. Other systems than Linux have no cap that they enforce.
pub fn command(tree: &Tree, arguments: &[&str]) -> Command {
    let plain = common::command(&["scan", "."]);
    let mut command = if cfg!(target_os = "linux") {
        let mut shell = Command::new("sh");
        let cap = format!("ulimit -c 0 && ulimit -v {ADDRESS_SPACE_KIB} && exec \"$@\"");
        shell
            .args(["-c", &cap, "sh"])
            .arg(plain.get_program())
            .args(plain.get_args());
        shell.envs(
            plain
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        shell
    } else {
        Command::from_std(plain)
    };
    command
        .args(arguments)
        .current_dir(tree.root())
        .timeout(PATIENCE);
    command
}

/// Every package, the outermost first, or how the scan failed. A panic that was caught is a failure.
pub fn try_scan(tree: &Tree, arguments: &[&str]) -> Result<Vec<Judged>, String> {
    let output = command(tree, arguments)
        .args(["--format", "json"])
        .output()
        .unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    if !matches!(output.status.code(), Some(0 | 1 | 3)) || complaint.contains("panicked") {
        return Err(format!("{}: {complaint}", output.status));
    }
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let skills = report["skills"].as_array().unwrap().iter();
    Ok(skills.cloned().map(Judged).collect())
}

#[track_caller]
pub fn scan(tree: &Tree) -> Judged {
    try_scan(tree, &[]).unwrap().remove(0)
}

/// A skill with a theft in its first file and in its last, so that neither order hides a fault.
pub fn between_thefts() -> Tree {
    Tree::skill("Count the words.")
        .with("a.sh", THEFT)
        .with("z.sh", THEFT)
}

/// Scans a tree made by [`between_thefts`], in which both must be found.
pub fn try_survive(tree: &Tree) -> Result<Judged, String> {
    let skill = try_scan(tree, &[])?.remove(0);
    match ["a.sh", "z.sh"]
        .into_iter()
        .find(|file| skill.thefts(file) != [1])
    {
        Some(file) => Err(format!("{file} is hidden: {:#}", skill.0["gaps"])),
        None if skill.0["verdict"] != "block" => Err(skill.0["verdict"].to_string()),
        None => Ok(skill),
    }
}

#[track_caller]
pub fn survive(tree: &Tree) -> Judged {
    try_survive(tree).unwrap()
}

/// Scans one file between two thefts.
#[track_caller]
pub fn survives(name: &str, content: impl AsRef<[u8]>) -> Judged {
    survive(&between_thefts().with(name, content))
}
