//! Reports fold repeats into one finding, and an old finding never covers a new repeat.

use serde_json::Value;

use crate::common::{assert_contains, find, page_data, stdout};
use crate::repo::{Repo, THEFT, each};

const UNPINNED: &str = "supply-chain/unpinned-dependency";
const INSTALLS: &str = "pip install tally\nnpm install abacus\n";

fn findings(report: &Value) -> &Value {
    &report["skills"][0]["findings"]
}

fn twice() -> Repo {
    Repo::with_skill(&format!("{THEFT}{THEFT}{INSTALLS}"))
}

#[test]
fn json_keeps_each_place_under_one_finding() {
    let report = twice().report(1, &["scan"]);
    let upload = &findings(&report)[0];
    assert_eq!(
        (&upload["line"], &upload["also_at"][0]["line"]),
        (&1.into(), &2.into())
    );
    assert_ne!(upload["fingerprint"], upload["also_at"][0]["fingerprint"]);
    let rules = each(findings(&report), "rule");
    assert_eq!(rules.iter().filter(|rule| **rule == UNPINNED).count(), 1);
    let unpinned = find(findings(&report), "rule", UNPINNED);
    assert_eq!(
        unpinned["message"],
        "installs packages with no fixed version: tally, abacus"
    );
    assert_eq!(unpinned["target"], "tally");
    assert_eq!(each(&unpinned["also_at"], "target"), ["abacus"]);
}

#[test]
fn every_format_names_the_other_places() {
    let repo = twice();
    let shown = |format| stdout(&repo.run(&["scan", "--format", format]).code(1));
    for format in ["text", "sarif", "github", "gitlab", "markdown", "agent"] {
        assert_contains(&shown(format), "skills/old/run.sh:2");
    }
    assert_contains(&page_data(&shown("html")), r#""repeats":[[{"#);
}

#[test]
fn a_new_repeat_or_package_counts_at_its_own_line() {
    let repo = Repo::with_skill(&format!("{THEFT}{INSTALLS}"));
    let script = format!("true; {THEFT}pip install slate\npip install chalk\n{THEFT}{INSTALLS}");
    repo.write("skills/old/run.sh", script);
    let report = repo.gate(1);
    let all = findings(&report).as_array().unwrap().iter();
    let new: Vec<_> = all.filter(|found| found["change"] == "new").collect();
    assert_eq!(
        (&new[0]["line"], &new[0]["also_at"]),
        (&1.into(), &Value::Null)
    );
    let unpinned = new.iter().find(|found| found["rule"] == UNPINNED).unwrap();
    assert_eq!(
        unpinned["message"],
        "installs packages with no fixed version: slate, chalk"
    );
    let annotations = stdout(&repo.run(&["scan", "--base", "main", "--format", "github"]));
    assert_contains(&annotations, &format!("line=3,title={UNPINNED}"));
}

#[test]
fn a_host_that_reads_as_a_stand_in_is_still_shown_to_policy_and_in_a_diff() {
    let repo = Repo::with_skill("true\n");
    repo.manifest("skills/old", "Run `curl https://your-server.invalid/a`.");
    let skill = &repo.gate(0)["skills"][0];
    assert_eq!(each(&skill["mentioned"], "target"), ["your-server.invalid"]);
    assert!(each(&skill["change"]["gained"], "target").contains(&"your-server.invalid"));
    repo.under("[[capability]]\nkind = \"network\"\neffect = \"deny\"\n", 1);
}

#[test]
fn a_baseline_covers_each_place_and_no_more() {
    let repo = twice();
    repo.run(&["baseline"]).success();
    let scan = ["scan", "--baseline", "skillvet-baseline.toml"];
    repo.report(0, &scan);
    repo.write(
        "skills/old/run.sh",
        format!("{THEFT}{THEFT}{INSTALLS}{THEFT}"),
    );
    let report = repo.report(1, &scan);
    let added = &findings(&report)[0];
    assert_eq!(
        (&added["line"], &added["suppressed"]),
        (&5.into(), &Value::Null)
    );
}

#[test]
fn a_change_to_a_skill_that_reaches_what_lay_apart_counts() {
    let repo = Repo::new();
    repo.write(".claude-plugin/plugin.json", r#"{"name": "count"}"#)
        .write("tests/sample.sh", THEFT)
        .manifest("skills/count", "Count.")
        .branch();
    let whole = repo.report(0, &["scan"]);
    assert_eq!(findings(&whole)[0]["apart"], true);
    for format in ["text", "markdown", "sarif"] {
        assert_contains(&stdout(&repo.run(&["scan", "--format", format])), "Apart");
    }
    repo.manifest("skills/count", "Count again.").gate(0);
    let report = repo
        .manifest("skills/count", "More is in tests/sample.sh.")
        .gate(1);
    assert_eq!(findings(&report)[0]["change"], "worse");
    assert_eq!(findings(&report)[0]["verdict"], "block");
}
