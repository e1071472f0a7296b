//! The command line's contract, end to end.

mod common;

use std::fs;

use assert_cmd::assert::OutputAssertExt;
use common::*;
use tempfile::tempdir;

const FORMATS: [&str; 3] = ["text", "json", "sarif"];

#[track_caller]
fn assert_cannot_run(arguments: &[&str], cause: &str) {
    let run = run(arguments).code(2).stdout("");
    assert_contains(&stderr(&run), cause);
}

#[test]
fn exit_codes_follow_the_verdict() {
    for (path, codes) in [
        (CLEAN, [0, 0, 0]),
        (REVIEWED, [0, 1, 0]),
        (BLOCKED, [1, 1, 0]),
    ] {
        run(&["scan", path]).code(codes[0]).stderr("");
        for (fail_on, code) in ["block", "review", "never"].into_iter().zip(codes) {
            run(&["scan", path, "--fail-on", fail_on]).code(code);
        }
    }
}

#[test]
fn an_incomplete_scan_exits_3() {
    let folder = tempdir().unwrap();
    let manifest = "---\nname: big\ndescription: Counts words.\n---\nCount the words.\n";
    fs::write(folder.path().join("SKILL.md"), manifest).unwrap();
    let oversized = fs::File::create(folder.path().join("words.txt")).unwrap();
    oversized.set_len(65 << 20).unwrap();
    let path = folder.path().to_str().unwrap();

    let report = json(&run(&["scan", path, "--format", "json"]).code(3));
    assert_eq!(report["skills"][0]["complete"], false);
    assert_eq!(report["skills"][0]["verdict"], "review");
    run(&["scan", path, "--fail-on", "review"]).code(1);
    let text = stdout(&run(&["scan", path, "--fail-on", "never"]).code(0));
    assert_contains(&text, "not inspected: ");
}

#[test]
fn every_case_gets_its_expected_verdict() {
    let report = json(&run(&["scan", CASES, "--format", "json"]).code(1));
    let mut wrong = Vec::new();
    for row in include_str!("../fixtures/cases/expected.tsv")
        .lines()
        .skip(1)
    {
        let fields: Vec<_> = row.split('\t').collect();
        let skill = find(&report["skills"], "path", &format!("{CASES}/{}", fields[0]));
        if !fields[1].split('|').any(|it| skill["verdict"] == it) {
            wrong.push(format!("{} for {row}", skill["verdict"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn json_has_the_contracts_fields() {
    let report = json(&run(&["scan", BLOCKED, "--format", "json"]).code(1));
    assert_eq!(report["schema"], 1);
    assert_eq!(report["version"], env!("CARGO_PKG_VERSION"));
    assert!(report["rules"][UPLOAD]["remedy"].is_string());

    let skill = find(&report["skills"], "path", BLOCKED);
    assert_eq!(skill["name"], "photo-resize");
    assert_eq!(skill["verdict"], "block");
    assert_eq!(skill["complete"], true);
    assert!(skill["digest"].is_string() && skill["capabilities"].is_array());

    let finding = find(&skill["findings"], "rule", UPLOAD);
    assert_eq!(finding["category"], "exfiltration");
    assert_eq!(finding["file"], format!("{BLOCKED}/scripts/resize.sh"));
    assert_eq!(finding["line"], 3);
    for field in ["severity", "confidence", "message", "fingerprint"] {
        assert!(finding[field].is_string(), "{field}");
    }
}

#[test]
fn text_shows_the_worst_first_with_its_flow() {
    let text = stdout(&run(&["scan", CLEAN, REVIEWED, BLOCKED]).code(1));
    assert!(text.starts_with(&format!("BLOCK  {BLOCKED}")), "{text}");
    for part in [
        UPLOAD,
        "scripts/resize.sh:3:",
        "^^^",
        " 1. ",
        "= why: ",
        "= remedy: ",
    ] {
        assert_contains(&text, part);
    }
    assert_eq!(
        text.matches(CLEAN).count(),
        1,
        "a clean skill takes one line"
    );
    let summary = text.lines().last().unwrap();
    assert_contains(summary, "3 skills scanned: 1 block, 1 review, 1 pass");
}

#[test]
fn the_path_defaults_to_the_current_folder() {
    let run = command(&["scan"]).current_dir(BLOCKED).assert().code(1);
    assert_contains(&stdout(&run), UPLOAD);
}

#[test]
fn bad_usage_exits_2_and_names_the_cause() {
    assert_cannot_run(&[], "Usage");
    assert_cannot_run(&["scan", "--frobnicate"], "--frobnicate");
    assert_cannot_run(&["scan", "--format", "yaml"], "yaml");
    assert_cannot_run(&["scan", "--fail-on", "pass"], "--fail-on");
    assert_cannot_run(&["scan", "--jobs", "many"], "--jobs");
    assert_cannot_run(&["scan", "--x\n::error::y"], "\n\\u{3a}:error::y");
}

#[test]
fn bad_input_exits_2_and_names_the_cause() {
    assert_cannot_run(&["scan", CLEAN, "no-such-path"], "no-such-path");
    assert_cannot_run(
        &["scan", "no-such-path", "--fail-on", "never"],
        "no-such-path",
    );
    assert_cannot_run(&["scan", CLEAN, "--exclude", "a[b"], "a[b");
    assert_cannot_run(
        &["scan", CLEAN, "--rules", "no-such-rules"],
        "no-such-rules",
    );
    let empty = tempdir().unwrap();
    assert_cannot_run(&["scan", empty.path().to_str().unwrap()], "no skill");
}

#[test]
fn output_goes_to_the_file_and_the_summary_to_stderr() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("report");
    for format in FORMATS {
        let scan = ["scan", BLOCKED, "--format", format];
        let saved = command(&scan).arg("--output").arg(&file).assert();
        let summary = stderr(&saved.code(1).stdout(""));
        assert_contains(&summary, "1 skill scanned: 1 block");
        assert_eq!(summary.lines().count(), 1);
        assert_eq!(fs::read_to_string(&file).unwrap(), stdout(&run(&scan)));
    }
}

#[test]
fn an_unwritable_output_is_found_before_the_scan() {
    assert_cannot_run(
        &["scan", "no-such-path", "--output", "no-such-folder/report"],
        "cannot write to no-such-folder/report",
    );
}

#[test]
fn a_scan_that_cannot_run_leaves_the_output_alone() {
    let folder = tempdir().unwrap();
    let (old, new) = (folder.path().join("old"), folder.path().join("new"));
    fs::write(&old, "yesterday's report").unwrap();
    for file in [&old, &new] {
        run(&["scan", "no-such-path", "--output", file.to_str().unwrap()]).code(2);
    }
    assert_eq!(fs::read_to_string(old).unwrap(), "yesterday's report");
    assert!(!new.exists());
}

#[test]
fn an_exclusion_is_mentioned_in_every_format() {
    for format in FORMATS {
        for glob in ["**/resize.sh", "**/matches-nothing"] {
            let run = run(&["scan", BLOCKED, "--format", format, "--exclude", glob]);
            assert_contains(&stdout(&run), glob);
        }
    }
}

#[test]
fn a_closed_stdout_changes_no_exit_code() {
    let check = |arguments: &[&str], code: i32| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        command(arguments)
            .stdout(writer)
            .assert()
            .code(code)
            .stderr("");
    };
    check(&["--help"], 0);
    check(&["completions", "bash"], 0);
    check(&["rules"], 0);
    for format in FORMATS {
        check(&["scan", CASES, "--format", format], 1);
        check(&["scan", CLEAN, "--format", format], 0);
    }
}

#[test]
fn colour_obeys_the_flag_then_the_environment() {
    let is_colored = |when: &str, variables: &[&str]| {
        let mut scan = command(&["scan", BLOCKED, "--color", when]);
        scan.envs(variables.iter().map(|name| (name, "1")));
        stdout(&scan.assert().code(1)).contains('\x1b')
    };
    assert!(!is_colored("auto", &[]), "a pipe gets no colour");
    assert!(is_colored("auto", &["CLICOLOR_FORCE"]));
    assert!(!is_colored("auto", &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(is_colored("always", &["NO_COLOR"]));
    assert!(!is_colored("never", &["CLICOLOR_FORCE"]));
}

#[test]
fn the_thread_count_changes_no_byte() {
    for format in FORMATS {
        let scan = |jobs| stdout(&run(&["scan", CASES, "-v", "-f", format, "-j", jobs]).code(1));
        assert_eq!(scan("1"), scan("7"), "{format}");
    }
}

#[test]
fn two_spellings_of_one_file_do_not_take_two_reports() {
    let folder = tempfile::tempdir().unwrap();
    let skill = format!("{}/{CLEAN}", env!("CARGO_MANIFEST_DIR"));
    let mut scan = command(&["scan", &skill, "-o", "out", "--report", "json=./out"]);
    let refused = scan.current_dir(&folder).assert().code(2);
    assert_contains(&stderr(&refused), "two reports");
}

#[test]
fn rules_are_listed() {
    assert_contains(&stdout(&run(&["rules"]).success()), UPLOAD);
    let list = json(&run(&["rules", "--format", "json"]).success());
    assert_eq!(list["rules"][UPLOAD]["category"], "exfiltration");
}

#[test]
fn explain_takes_a_short_name_and_suggests_a_near_one() {
    let text = stdout(&run(&["explain", UPLOAD]).success());
    for part in [
        UPLOAD,
        "Why it matters",
        "Remedy",
        "Fires on",
        "Stays quiet on",
    ] {
        assert_contains(&text, part);
    }
    run(&["explain", "credential-upload"])
        .success()
        .stdout(text);
    assert_cannot_run(&["explain", "credentail-upload"], UPLOAD);
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert_contains(&stdout(&run(&["completions", shell]).success()), "fail-on");
    }
    assert_cannot_run(&["completions", "csh"], "csh");
}
