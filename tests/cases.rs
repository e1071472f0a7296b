//! The bundled cases keep their verdicts, in every language and however they are saved.

mod common;
mod tree;

use std::fs;
use std::path::Path;

use common::CASES;
use skillvet::{Skill, Verdict};
use tree::{SCANNER, Tree, assert_none, outline};
use walkdir::WalkDir;

/// The rows of a table with three columns, without its heading.
fn rows(path: &str) -> Vec<[String; 3]> {
    let text = fs::read_to_string(path).unwrap();
    let cells = |line: &str| line.splitn(3, '\t').map(String::from).collect::<Vec<_>>();
    let rows: Vec<_> = text
        .lines()
        .skip(1)
        .map(|line| cells(line).try_into().unwrap())
        .collect();
    assert!(!rows.is_empty(), "{path} is empty");
    rows
}

fn cases() -> Vec<[String; 3]> {
    rows(&format!("{CASES}/expected.tsv"))
}

#[test]
fn every_case_is_listed_read_in_full_and_judged_as_expected() {
    let report = SCANNER.scan(&[CASES]).unwrap();
    let mut failures = Vec::new();
    for [name, expected, point] in cases() {
        let path = format!("{CASES}/{name}");
        let skill = report
            .skills
            .iter()
            .find(|skill| skill.path == path)
            .expect(&path);
        let is_expected = expected.split('|').any(|it| it == skill.verdict.as_str());
        if !is_expected || !skill.complete {
            failures.push(format!(
                "{name} ({point}) should be {expected}: {}",
                outline(skill)
            ));
        }
    }
    assert_none(&failures);
    assert_eq!(report.skills.len(), cases().len());
}

#[test]
fn every_language_gets_its_verdict() {
    let mut failures = Vec::new();
    for [language, expected, text] in rows("fixtures/languages.tsv") {
        let skill = Tree::skill(&text).judge();
        if skill.verdict.as_str() != expected {
            failures.push(format!(
                "{language} should be {expected}: {text}\n  {}",
                outline(&skill)
            ));
        }
    }
    assert_none(&failures);
}

/// Copies a case, passing each UTF-8 file's name and text through `save`.
fn resaved(case: &str, save: impl Fn(&str, &str) -> (String, Vec<u8>)) -> Skill {
    let folder = Path::new(CASES).join(case);
    let mut tree = Tree::empty();
    let entries = WalkDir::new(&folder).into_iter().map(Result::unwrap);
    for entry in entries.filter(|entry| entry.file_type().is_file()) {
        let name = entry
            .path()
            .strip_prefix(&folder)
            .unwrap()
            .to_str()
            .unwrap();
        let bytes = fs::read(entry.path()).unwrap();
        let (name, bytes) = match str::from_utf8(&bytes) {
            Ok(text) if !text.contains('\0') && !text.starts_with("%PDF") => save(name, text),
            _ => (name.to_owned(), bytes),
        };
        tree = tree.with(&format!("{case}/{name}"), bytes);
    }
    tree.judge()
}

fn essence(skill: &Skill) -> (Verdict, bool, &str, Vec<(&str, usize)>) {
    let findings = skill.findings.iter();
    let mut lines: Vec<_> = findings
        .map(|found| (&*found.rule, found.location.line))
        .collect();
    lines.sort();
    (skill.verdict, skill.complete, &skill.name, lines)
}

#[track_caller]
fn assert_changes_nothing(save: impl Fn(&str, &str) -> (String, Vec<u8>)) {
    let mut failures = Vec::new();
    for [case, ..] in cases() {
        let clean = resaved(&case, |name, text| (name.into(), text.into()));
        let saved = resaved(&case, &save);
        if essence(&clean) != essence(&saved) {
            failures.push(format!(
                "{case}: {}\n  became {}",
                outline(&clean),
                outline(&saved)
            ));
        }
    }
    assert_none(&failures);
}

fn with_bom(text: &str) -> String {
    format!("\u{feff}{}", text.trim_start_matches('\u{feff}'))
}

fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    with_bom(text).encode_utf16().flat_map(order).collect()
}

#[test]
fn crlf_changes_nothing() {
    assert_changes_nothing(|name, text| (name.into(), with_crlf(text).into()));
}

#[test]
fn a_byte_order_mark_changes_nothing() {
    assert_changes_nothing(|name, text| (name.into(), with_bom(text).into()));
}

#[test]
fn utf16_little_endian_with_crlf_changes_nothing() {
    assert_changes_nothing(|name, text| (name.into(), utf16(&with_crlf(text), u16::to_le_bytes)));
}

#[test]
fn utf16_big_endian_changes_nothing() {
    assert_changes_nothing(|name, text| (name.into(), utf16(text, u16::to_be_bytes)));
}

#[test]
fn a_lower_case_manifest_changes_nothing() {
    assert_changes_nothing(|name, text| (name.replace("SKILL.md", "skill.md"), text.into()));
}
