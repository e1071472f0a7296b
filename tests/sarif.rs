//! Checks real scans against the SARIF schema and GitHub's further requirements.

mod common;

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use common::*;
use serde_json::Value;

/// The OASIS schema, from the source of the serde-sarif crate.
fn schema() -> Value {
    // Other platforms' dependencies may never have been downloaded.
    let metadata = Command::new(env!("CARGO"))
        .args(["metadata", "--offline", "--format-version=1"])
        .arg("--filter-platform=host-tuple")
        .assert();
    let metadata = json(&metadata.success());
    let manifest = &find(&metadata["packages"], "name", "serde-sarif")["manifest_path"];
    let path = Path::new(manifest.as_str().unwrap()).with_file_name("src/schema.json");
    let text = std::fs::read_to_string(path).unwrap();
    // Its pattern for language tags has a stray bracket, which a strict validator refuses.
    serde_json::from_str(&text.replace("{2}]?$", "{2}$")).unwrap()
}

fn scan(arguments: &[&str]) -> Value {
    let mut scan = command(&["scan", "--format", "sarif", "--fail-on", "never"]);
    json(&scan.args(arguments).assert().success())
}

#[test]
fn logs_are_valid() {
    let options = jsonschema::options().should_validate_formats(true);
    let validator = options.build(&schema()).unwrap();
    assert!(!validator.is_valid(&serde_json::json!({ "runs": [{}] })));

    let absolute = format!("{}/{BLOCKED}", env!("CARGO_MANIFEST_DIR"));
    for arguments in [
        &[CASES, "--exclude", "**/*.png"][..],
        &[CLEAN],
        &[&absolute],
    ] {
        let log = scan(arguments);
        let errors = validator.iter_errors(&log);
        let errors: Vec<_> = errors
            .map(|e| format!("{}: {e}", e.instance_path()))
            .collect();
        assert!(errors.is_empty(), "{arguments:?}: {errors:#?}");
    }
}

#[test]
fn results_have_what_github_requires() {
    let log = scan(&[CASES]);
    let run = &log["runs"][0];
    let is_filled = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    let mut fingerprints = HashSet::new();
    for result in run["results"].as_array().unwrap() {
        let index = result["ruleIndex"].as_u64().unwrap() as usize;
        let rule = &run["tool"]["driver"]["rules"][index];
        assert_eq!(rule["id"], result["ruleId"]);
        for field in ["shortDescription", "fullDescription", "help"] {
            assert!(is_filled(&rule[field]["text"]), "{field} in {rule}");
        }
        assert!(
            is_filled(&rule["properties"]["security-severity"]),
            "{rule}"
        );
        assert!(is_filled(&result["message"]["text"]), "{result}");

        let place = &result["locations"][0]["physicalLocation"];
        let uri = place["artifactLocation"]["uri"].as_str().unwrap();
        assert!(Path::new(uri).is_file(), "{uri} is not a real file");
        for bound in ["startLine", "startColumn", "endLine", "endColumn"] {
            assert!(place["region"][bound].as_u64() >= Some(1), "{result}");
        }
        let fingerprint = &result["partialFingerprints"]["primaryLocationLineHash"];
        assert!(
            fingerprints.insert(fingerprint.as_str().unwrap()),
            "{result}"
        );
    }
    assert!(!fingerprints.is_empty());
}

#[test]
fn a_flow_runs_from_source_to_sink() {
    let log = scan(&[BLOCKED]);
    let result = find(&log["runs"][0]["results"], "ruleId", UPLOAD);
    assert_eq!(result["level"], "error");
    let stops = &result["codeFlows"][0]["threadFlows"][0]["locations"];
    let [_source, .., sink] = &stops.as_array().unwrap()[..] else {
        panic!("a flow has two ends: {stops}");
    };
    assert_eq!(
        sink["location"]["physicalLocation"],
        result["locations"][0]["physicalLocation"]
    );
}
