//! How long `skillvet observe` takes for a skill with one trivial script.

#[allow(dead_code, reason = "each benchmark uses its own part")]
mod common;

use std::process::{Command, ExitCode, Stdio};
use std::{fs, io};

use common::process::measure;
use common::target::{Target, conclude};

const RUNS: usize = 11;
const MANIFEST: &str =
    "---\nname: word-count\ndescription: Counts words.\n---\nRun `python3 count.py <file>`.\n";
const SCRIPT: &str = "import sys\nprint(len(open(sys.argv[1]).read().split()))\n";

fn main() -> io::Result<ExitCode> {
    let skill = tempfile::tempdir()?;
    fs::write(skill.path().join("SKILL.md"), MANIFEST)?;
    fs::write(skill.path().join("count.py"), SCRIPT)?;
    let report = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_skillvet"));
    command
        .arg("observe")
        .arg(skill.path())
        .stdout(Stdio::null());
    command.arg("--output").arg(report.path());
    let mut costs = Vec::new();
    for _ in 0..RUNS {
        costs.push(measure(&mut command, &[0], |_| {})?.0);
        if !fs::read_to_string(report.path())?.contains("sandbox gate passed") {
            return Err(io::Error::other("the script did not run to its end"));
        }
    }
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let median = costs[RUNS / 2];
    median.print(&format!("a trivial skill, the median of {RUNS} runs"));
    let target = Target::new("seconds to observe a trivial skill", median.seconds, ..=1.0);
    Ok(conclude(&[target]))
}
