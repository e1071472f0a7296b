//! Targets that go from a package's bytes to its findings, and on to a model or a report.

use std::sync::LazyLock;

use serde_json::Value;

use super::{formats, headed};
use crate::lang::declared;
use crate::llm::{self, Config, Provider, Reply, Scope, Searchable, Settings, Submission};
use crate::model::{MIN_LLM_CONTEXT, Skill};
use crate::package::Package;
use crate::report::{Palette, RuleIndex, agent, github, gitlab, html, json, markdown, sarif, text};
use crate::scan::{self, Scanner};

/// Stands between the files of one input. Each starts with a line that holds its name.
pub const SEPARATOR: &[u8] = b"\n=== ";

pub static SCANNER: LazyLock<Scanner> =
    LazyLock::new(|| Scanner::builder().combinations().build().unwrap());

pub fn files_in(input: &[u8]) -> Vec<(String, &[u8])> {
    let ends = memchr::memmem::find_iter(input, SEPARATOR).chain([input.len()]);
    let mut start = 0;
    let file = |end: usize| {
        let from = std::mem::replace(&mut start, end + SEPARATOR.len());
        headed(&input[from..end])
    };
    ends.map(file).collect()
}

/// One file, whose name picks the front end.
pub fn file(input: &[u8]) {
    let (name, bytes) = headed(input);
    let mut package = Package::in_memory("skill", [(&*name, bytes)]);
    for file in &package.files {
        for entry in declared::in_file(file).unwrap_or_default() {
            assert!(file.text.get(entry.range).is_some(), "{}", entry.text);
        }
    }
    let skill = judged(&mut package);
    for finding in &skill.findings {
        let steps = finding.steps.iter().map(|step| &step.location);
        for place in steps.chain([&finding.location]) {
            assert!((place.line, place.column) <= (place.end_line, place.end_column));
            if let Some(excerpt) = &place.excerpt {
                let evidence = excerpt.text.get(excerpt.highlight.clone());
                assert!(evidence.is_some(), "{excerpt:?}");
            }
        }
    }
}

fn judged(package: &mut Package) -> Skill {
    let analysis = scan::analyse_alone(package, SCANNER.rules());
    scan::judge(package, analysis, SCANNER.rules())
}

/// Several files, scanned as a tar so that no name reaches the disk, and then every report.
pub fn package(input: &[u8]) {
    let listing = [b"SKILL.md\nCount the words.", SEPARATOR, input].concat();
    let has_manifest = files_in(input).iter().any(|(name, _)| name == "SKILL.md");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("skill.tar");
    let tar = formats::tar_of(if has_manifest { input } else { &listing });
    std::fs::write(&path, tar).unwrap();
    let Ok(report) = SCANNER.scan(&[path]) else {
        return;
    };
    // The fuzzer stops at any panic. Elsewhere the pipeline catches it, and leaves this gap.
    let mut gaps = report.skills.iter().flat_map(|skill| &skill.gaps);
    assert!(gaps.all(|gap| !gap.reason.starts_with("skillvet crashed")));

    let rules = RuleIndex::new(SCANNER.rules().about());
    let (verbose, palette) = (true, Palette::Plain);
    let mut out = Vec::new();
    for write in [json::write, sarif::write] {
        let mut document = Vec::new();
        write(&mut document, &report, &rules).unwrap();
        serde_json::from_slice::<Value>(&document).unwrap();
        out.append(&mut document);
    }
    text::write(
        &mut out,
        &report,
        &rules,
        text::Options { verbose, palette },
    )
    .unwrap();
    agent::write(&mut out, &report, &rules).unwrap();
    for write in [github::write, gitlab::write, markdown::write] {
        write(&mut out, &report).unwrap();
    }
    let out = String::from_utf8(out).unwrap();
    let steers = |c: char| c.is_control() && c != '\n' || c == '\u{202e}';
    assert_eq!(out.chars().find(|c| steers(*c)), None, "{out}");
    html::write(&mut std::io::sink(), &report, &rules).unwrap();
}

/// A server's response or a model's reply on one line, and then the files that it is about.
pub fn reply(input: &[u8]) {
    let (response, listing) = headed(input);
    llm::protocol::complaint(&response);
    let envelope = serde_json::from_str(&response).unwrap_or_default();
    let mut texts = [Provider::Openai, Provider::Anthropic]
        .map(|provider| llm::protocol::completion(provider, &envelope).text)
        .into_iter();
    let text = texts.find_map(Result::ok).unwrap_or(response);
    let Ok(reply) = Reply::parse(&text, 0) else {
        return;
    };

    let files = files_in(listing);
    let mut package =
        Package::in_memory("skill", files.iter().map(|(name, bytes)| (&**name, *bytes)));
    let config = Config {
        base_url: Some("https://model.invalid/v1".into()),
        context: Some(MIN_LLM_CONTEXT),
        ..Config::default()
    };
    let settings = Settings::new(config, Scope::All, true).unwrap();
    let submission = Submission::new(judged(&mut package), package, None, &settings);
    for question in &submission.questions {
        submission.prompt(question);
        let shown = Searchable::new(&submission, question.part);
        llm::claims_in(&submission, &reply, &shown);
    }
}
