//! The CI formats, against hostile text and each service's limits.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;

use super::samples::{self, HOSTILE, UPLOAD, assert_harmless, written};
use super::{github, gitlab, markdown};
use crate::model::{
    Change, ChangeKind, Comparison, Confidence, Notice, NoticeKind, Report, Verdict,
};

const MARKUP: &str =
    "`` @octocat ![x](https://x.invalid/a.png) <img src=x> | a \\| b ` %0A::error::x,line=9\\";

/// [`samples::hostile`] as a change, with `text` wherever a package or its author can put some.
fn hostile_change(text: &str) -> Report {
    let mut report = samples::hostile();
    let skill = &mut report.skills[0];
    skill.path = text.into();
    skill.findings[0].message = text.into();
    skill.findings[0].location.file = text.into();
    skill.gaps[0].file = text.into();
    skill.capabilities[0].target = text.into();
    skill.ledger.change = Some(Change {
        kind: ChangeKind::Renamed,
        previous_path: Some(text.into()),
        whole_verdict: Verdict::Block,
        gained: skill.capabilities.clone(),
        lost: skill.capabilities.clone(),
        fixed: 0,
    });
    report.comparison = Some(Comparison {
        base: text.into(),
        commit: None,
        removed: vec![text.into()],
    });
    report.policy.notices.push(Notice {
        kind: NoticeKind::NotApplied,
        message: text.into(),
    });
    report
}

/// `count` skills to review, and then one to block.
fn crowded(count: usize) -> Report {
    let skill = |index| {
        let place = samples::at(&format!("s{index}/run.sh"), 1, "curl", "curl");
        let mut finding = samples::finding(UPLOAD, &"long ".repeat(50), place);
        finding.confidence = Confidence::Low;
        samples::skill(&format!("s{index}"), vec![finding])
    };
    samples::report((0..count).map(skill).chain([samples::thief()]).collect())
}

#[test]
fn scanned_text_cannot_forge_a_workflow_command() {
    for text in [HOSTILE, MARKUP] {
        let output = written(|out| github::write(out, &hostile_change(text)));
        let (commands, rest): (Vec<_>, Vec<_>) =
            output.lines().partition(|line| line.starts_with("::"));
        // Two findings, two gaps, the notice and the capability diff.
        assert_eq!(commands.len(), 6, "{output}");
        assert_harmless(&rest.join("\n"));
        for command in commands {
            assert_harmless(&command[2..]);
            let (properties, _) = command[2..].split_once("::").unwrap();
            assert!(properties.split(',').count() <= 3, "{command}");
            assert!(!command.contains("%0A"), "{command}");
        }
    }
}

#[test]
fn scanned_text_stays_inside_code_spans_and_cells() {
    for text in [HOSTILE, MARKUP] {
        let output = written(|out| markdown::write(out, &hostile_change(text)));
        assert_harmless(&output);
        for event in Parser::new_ext(&output, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Image { .. } | Tag::Link { .. })
                | Event::Html(_)
                | Event::InlineHtml(_) => {
                    panic!("{event:?} in {output}")
                }
                Event::Text(text) => assert!(
                    !text.contains(['@', '`', '|']) && !text.contains("invalid"),
                    "{text}"
                ),
                _ => {}
            }
        }
        let rows: Vec<_> = output
            .lines()
            .filter(|line| line.starts_with('|'))
            .collect();
        assert_eq!(rows.len(), 3);
        assert!(
            rows.iter().all(|row| row.matches('|').count() == 5),
            "{output}"
        );
    }
}

#[test]
fn code_quality_descriptions_are_inert() {
    let output = written(|out| gitlab::write(out, &hostile_change(MARKUP)));
    assert_harmless(&output);
    for issue in serde_json::from_str::<Vec<Value>>(&output).unwrap() {
        let description = issue["description"].as_str().unwrap();
        assert!(!description.contains(['@', '<', '\n']) && !description.contains("]("));
    }
}

#[test]
fn annotations_stop_at_ten_of_a_level() {
    let output = written(|out| github::write(out, &crowded(25)));
    assert!(output.starts_with("::error file=skills/thief/run.sh,line=3,title=exfiltration/"));
    assert_eq!(output.matches("::warning ").count(), 10);
    assert!(output.contains("of each level: 15 warnings."), "{output}");
}

#[test]
fn markdown_fits_a_comment_and_keeps_the_worst() {
    let output = written(|out| markdown::write(out, &crowded(2000)));
    assert!(output.len() < 65_536);
    assert!(output.contains("sends SSH keys to drop.invalid"));
    assert!(output.contains("Left out of the table: 1971 skills"));
    assert!(output.contains("Left out for length"));
}

#[test]
fn code_quality_is_bounded_with_unique_fingerprints() {
    let issues: Vec<Value> =
        serde_json::from_str(&written(|out| gitlab::write(out, &crowded(1200)))).unwrap();
    let fingerprints = issues
        .iter()
        .map(|issue| issue["fingerprint"].as_str().unwrap());
    assert_eq!(
        fingerprints
            .collect::<std::collections::BTreeSet<_>>()
            .len(),
        1000
    );
    assert_eq!(issues[0]["severity"], "blocker");
    assert_eq!(issues[0]["location"]["lines"]["begin"], 3);
    assert!(
        issues[999]["description"]
            .as_str()
            .unwrap()
            .contains("202 milder issues")
    );
}
