//! Writing a baseline, and what it covers.

use crate::common::{assert_contains, stderr};
use crate::policy::as_saved;
use crate::repo::{Repo, THEFT, notices};

const FILE: &str = "skillvet-baseline.toml";
const SCAN: [&str; 3] = ["scan", "--baseline", FILE];

fn baselined(script: &str) -> Repo {
    let repo = Repo::with_skill(script);
    repo.run(&["baseline"]).success();
    repo
}

#[test]
fn it_survives_reformatting_but_not_new_evidence() {
    let repo = baselined(THEFT);
    let before = repo.read(FILE);
    repo.write(
        "skills/old/run.sh",
        format!("\n\n{}", THEFT.replace(' ', "   ")),
    );
    assert_eq!(
        repo.report(0, &SCAN)["skills"][0]["findings"][0]["suppressed"]["by"],
        "baseline"
    );
    repo.run(&["baseline"]).success();
    assert_eq!(repo.read(FILE), before);

    repo.write("skills/old/run.sh", THEFT.replace("drop", "other"));
    assert_eq!(notices(&repo.report(1, &SCAN)), ["unused"]);
    repo.write("skills/old/run.sh", THEFT)
        .skill("skills/copy", THEFT)
        .report(1, &SCAN);
}

#[test]
fn it_is_sorted_and_the_same_however_the_path_is_spelled() {
    let repo = Repo::new();
    repo.skill("z", THEFT)
        .skill("a \"b\"", THEFT)
        .run(&["baseline", "z", "./a \"b\"/"])
        .success();
    let text = repo.read(FILE);
    assert_contains(
        &text,
        "version = 1\n\n[[finding]]\nskill = \"a \\\"b\\\"\"\nfile = \"run.sh\"\n",
    );
    repo.report(0, &["scan", repo.top.to_str().unwrap(), "--baseline", FILE]);
}

#[test]
fn it_does_not_cover_a_script_that_has_since_been_reached() {
    let repo = Repo::new();
    repo.manifest("a", "Count the words.")
        .write("a/run.sh", THEFT)
        .run(&["baseline"])
        .success();
    repo.report(0, &SCAN);
    repo.manifest("a", "Run `sh run.sh`.").report(1, &SCAN);
}

#[test]
fn it_lists_every_repeat() {
    let many: String = (0..30)
        .map(|n| THEFT.replace("drop", &format!("drop{n}")))
        .collect();
    let repo = baselined(&many);
    repo.report(0, &SCAN);
    repo.write("skills/old/run.sh", many + THEFT)
        .report(1, &SCAN);
}

#[test]
fn a_change_cannot_baseline_itself() {
    let repo = Repo::new();
    repo.write("skillvet.toml", format!("baseline = '{FILE}'"))
        .write(FILE, "version = 1")
        .branch();
    repo.skill("a", THEFT).run(&["baseline"]).success();
    assert_eq!(notices(&repo.gate(1)), ["changed"]);
    repo.report(1, &["scan", "--base", "main", "--baseline", FILE]);
    repo.on_main(FILE, &repo.read(FILE));
    repo.gate(0);
}

#[test]
fn it_is_read_however_it_was_saved_and_another_version_is_refused() {
    let repo = baselined(THEFT);
    for bytes in as_saved(&repo.read(FILE)) {
        repo.write(FILE, bytes).report(0, &SCAN);
    }
    for (text, expected) in [
        ("version = 2\nnew = 1", "has version 2"),
        ("", "missing key `version`"),
    ] {
        assert_contains(
            &stderr(&repo.write(FILE, text).run(&SCAN).code(2)),
            expected,
        );
    }
}
