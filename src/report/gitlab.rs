//! GitLab's Code Quality report.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::escape::{visible, write_json};
use super::words::{self, llm};
use crate::model::{Finding, Report, Severity, Verdict};
use crate::package::relative_path;
use crate::support::text::{clip, count};

/// Keeps the file within the few megabytes that GitLab parses.
const MAX_ISSUES: usize = 1000;
const DESCRIPTION_LENGTH: usize = 1000;

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let findings = words::worst_first(report);
    let blocking = findings.partition_point(|(_, fold)| fold.first.verdict() == Verdict::Block);
    let mut issues = Vec::new();
    for (skill, fold) in &findings {
        let finding = fold.first;
        let place = (finding.location.file.as_str(), words::line_in_file(finding));
        let identity = format!("{}\0{}", in_repository(&skill.path), fold.fingerprint());
        issues.push(issue(
            &finding.rule,
            severity(finding),
            &words::statement(fold),
            place,
            &identity,
        ));
    }
    let gaps = words::gaps(report).map(|(gap, digest)| {
        let text = format!("Not inspected: {}", words::gap_statement(gap, digest));
        issue(
            "skillvet/not-inspected",
            "major",
            &text,
            (&gap.file, 1),
            &text,
        )
    });
    let notices = report.policy.notices.iter().map(|notice| {
        issue(
            "skillvet/policy",
            "info",
            &notice.message,
            ("skillvet.toml", 1),
            &notice.message,
        )
    });
    let sources = report.sources.iter().map(|record| {
        let text = format!("Scanned: {}", super::words::source::statement(record));
        issue("skillvet/source", "info", &text, (&record.source, 1), &text)
    });
    issues.splice(blocking..blocking, gaps.chain(sources));
    issues.extend(notices);
    for (label, text) in report.llm.iter().flat_map(llm::troubles) {
        let text = format!("{label}: {text}");
        issues.push(issue(
            "skillvet/model",
            "info",
            &text,
            ("skillvet.toml", 1),
            &text,
        ));
    }
    let opinions = llm::accounts(report).map(|it| ("skillvet/model", it));
    let observations = words::observation::accounts(report).map(|it| ("skillvet/observed", it));
    for (check, (skill, text)) in opinions.chain(observations) {
        issues.push(issue(
            check,
            "info",
            &text,
            (&skill.path, 1),
            &in_repository(&skill.path),
        ));
    }

    if issues.len() > MAX_ISSUES {
        let left_out = issues.split_off(MAX_ISSUES - 1);
        let text = format!(
            "Left out: {}. The JSON report has them all.",
            count(left_out.len(), "milder issue")
        );
        let mut last = issue("skillvet/left-out", "info", &text, ("", 1), "left-out");
        last["location"]["path"] = left_out[0]["location"]["path"].clone();
        issues.push(last);
    }
    write_json(out, &issues)
}

fn issue(
    check: &str,
    severity: &str,
    text: &str,
    (file, line): (&str, usize),
    identity: &str,
) -> Value {
    json!({
        "description": inert(&clip(text, DESCRIPTION_LENGTH)),
        "check_name": check,
        "fingerprint": blake3::hash(identity.as_bytes()).to_hex()[..32],
        "severity": severity,
        "location": { "path": in_repository(file), "lines": { "begin": line } },
    })
}

/// GitLab takes a path from the top of the repository, whatever folder the job named or ran in.
/// What is not on disk, such as a fetched source, stays as it is.
fn in_repository(shown: &str) -> String {
    let relative = || {
        let here = Path::new(".").canonicalize().ok()?;
        let path = Path::new(shown);
        // The last part may be a link, or lie in an archive.
        let folder = Path::new(".").join(path.parent()?).canonicalize().ok()?;
        let location = match path.file_name() {
            Some(name) => folder.join(name),
            None => path.canonicalize().ok()?,
        };
        let tops = |from: &Path| {
            let above = from
                .ancestors()
                .filter(|folder| folder.join(".git").exists());
            above.map(Path::to_owned).collect::<Vec<_>>()
        };
        let mut bases = tops(&here)
            .into_iter()
            .chain([here.clone()])
            .chain(tops(&location));
        let base = bases.find(|base| location.starts_with(base));
        Some(relative_path(&base.unwrap_or(here), &location))
    };
    let is_on_disk = Path::new(shown).is_absolute() || Path::new(shown).symlink_metadata().is_ok();
    let found = is_on_disk.then(relative).flatten();
    match found.as_deref().unwrap_or(shown.trim_start_matches('/')) {
        "" => ".".to_owned(),
        path => path.to_owned(),
    }
}

/// GitLab shows a description as plain text, but bots repost it as Markdown.
fn inert(text: &str) -> String {
    visible(text)
        .replace('<', "\\u{3c}")
        .replace("](", "]\\u{28}")
        .replace('@', "\\u{40}")
}

fn severity(finding: &Finding) -> &'static str {
    match (finding.verdict(), finding.severity) {
        (Verdict::Block, Severity::Critical) => "blocker",
        (Verdict::Block, _) => "critical",
        (Verdict::Review, _) => "major",
        (Verdict::Pass, Severity::Info) => "info",
        (Verdict::Pass, _) => "minor",
    }
}
