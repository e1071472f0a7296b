//! Files that are not this release's database, or not free.

use std::fs;

use serde_json::{Value, json};

use crate::common::{UPLOAD, assert_contains};
use crate::market::*;

const COMMANDS: [&str; 3] = [
    "audit mirror --db a.db",
    "report --db a.db",
    "decide accepted ann/count --reason Ours --db a.db",
];

#[track_caller]
fn assert_refused_and_untouched(market: &Market, cause: &str) {
    let before = fs::read(market.path("a.db")).unwrap();
    for command in COMMANDS {
        assert_contains(&market.refusal(command), cause);
    }
    assert_eq!(fs::read(market.path("a.db")).unwrap(), before);
}

#[test]
fn a_foreign_file_is_left_alone() {
    let market = Market::small();
    let foreign = "CREATE TABLE skills (name TEXT); PRAGMA user_version = 1";
    market.database().execute_batch(foreign).unwrap();
    assert_refused_and_untouched(&market, "a.db was not made by skillvet");
    for text in ["Notes of my own, which no tool may replace.\n", "x"] {
        market.write("a.db", text);
        assert_refused_and_untouched(&market, "a.db was not made by skillvet");
    }
}

#[test]
fn a_newer_or_damaged_database_is_left_alone() {
    let market = Market::small();
    market.audit("");
    let whole = fs::read(market.path("a.db")).unwrap();
    market
        .database()
        .execute_batch("PRAGMA user_version = 5")
        .unwrap();
    assert_refused_and_untouched(&market, "has version 5");
    market.write("a.db", &whole[..whole.len() / 2]);
    assert_refused_and_untouched(&market, "is damaged");
}

#[test]
fn another_programs_lock_stops_an_audit_and_not_a_report() {
    let market = Market::small();
    let (before, _) = market.audit("");
    let other = market.database();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_contains(&market.refusal(COMMANDS[0]), "locked by another program");
    assert_eq!(market.json("report --db a.db"), before);
}

#[test]
fn mistaken_paths_make_and_replace_nothing() {
    let market = Market::small();
    assert_contains(&market.refusal("report --db a.db"), "does not exist");
    assert_contains(&market.refusal("audit nowhere --db a.db"), "does not exist");
    assert_contains(
        &market.refusal("audit mirror --db no/a.db"),
        "cannot be opened",
    );
    assert_contains(&market.refusal("audit mirror --db mirror"), "is a folder");
    assert_eq!(fs::read_dir(market.path("")).unwrap().count(), 1);
    market.audit("");
    let refusal = market.refusal("report --db a.db --output ./a.db");
    assert_contains(&refusal, "the report would replace it");
    assert_eq!(fs::read_dir(market.path("")).unwrap().count(), 2);
}

/// The fixture was written by the first release that had audits. Never write it again.
#[test]
fn a_version_1_database_still_opens() {
    let market = Market::small();
    let dump = include_str!("../../fixtures/audit/version-1.sql");
    market.database().execute_batch(dump).unwrap();
    let report = market.json("report --db a.db");
    assert_eq!(paths(&report["queue"]), ["eve/steal"]);
    assert_eq!(changes(&report), ["worse eve/steal", "removed old/gone"]);
    assert_eq!(skill(&report, "eve/steal")["findings"][0]["rule"], UPLOAD);
    assert_eq!(skill(&report, "eve/steal")["audit"]["publisher"], "eve");
    assert_eq!(
        skill(&report, "bob/setup")["audit"]["decision"]["reason"],
        "Ours"
    );
    assert_eq!(
        market.count(&format!("findings WHERE rule = '{UPLOAD}'")),
        1
    );
    assert_eq!(report["llm"]["model"], "tiny");
    assert_eq!(report["advisories"]["databases"][0]["ecosystem"], "PyPI");
    assert_eq!(
        skill(&report, "kim.zip")["capabilities"][0]["member"],
        "a.sh"
    );
    for format in ["text", "jsonl", "csv", "sarif", "html"] {
        market
            .run(&format!("report --db a.db -v -f {format}"))
            .success();
    }

    // Another engine's analyses are not used, and the operator's decision outlasts them.
    let (report, analysed) = market.audit_like_scan("");
    assert_eq!((analysed, paths(&report["queue"])), (3, vec!["eve/steal"]));
}

/// The rows of the view `findings`, sorted.
fn viewed(market: &Market) -> Vec<String> {
    let sql = "SELECT json_array(skill, rule, category, severity, confidence, verdict, message,
                                 file, line, fingerprint) FROM findings ORDER BY 1";
    let database = market.database();
    let mut statement = database.prepare(sql).unwrap();
    let rows = statement.query_map([], |row| row.get(0)).unwrap();
    rows.map(Result::unwrap).collect()
}

#[test]
fn the_view_of_findings_follows_the_results() {
    let reported = |report: Value| {
        let mut rows = Vec::new();
        for skill in report["skills"].as_array().unwrap() {
            for finding in skill["findings"].as_array().unwrap() {
                let keys =
                    "rule category severity confidence verdict message file line fingerprint";
                let values = keys.split(' ').map(|key| &finding[key]);
                let row = Vec::from_iter([&skill["path"]].into_iter().chain(values));
                rows.push(json!(row).to_string().replace("\"mirror/", "\""));
            }
        }
        rows.sort();
        rows
    };
    let market = Market::tangled();
    let before = reported(market.audit("").0);
    assert!(before.len() > 3);
    assert_eq!(viewed(&market), before);
    market.skill("ann/count", &theft()).remove("eve");
    market.skill("bob/setup", HONEST);
    let after = reported(market.audit("").0);
    assert_eq!(viewed(&market), after);
    assert_eq!(market.count("finding_rows"), after.len() as i64);
}

#[test]
fn a_migration_keeps_the_report_and_the_view() {
    for dump in [
        include_str!("../../fixtures/audit/version-1.sql"),
        include_str!("../../fixtures/audit/version-3.sql"),
    ] {
        let market = Market::small();
        market.database().execute_batch(dump).unwrap();
        let report = || market.json("report --db a.db");
        let (before, view) = (report(), viewed(&market));
        assert!(!view.is_empty());
        market.run("decide open ann/count --db a.db").success();
        assert_eq!(
            market.count("pragma_user_version WHERE user_version = 4"),
            1
        );
        assert_eq!((report(), viewed(&market)), (before, view));

        market.audit_like_scan("");
        assert_eq!(market.count("analyses WHERE typeof(result) = 'text'"), 0);
        assert_eq!(
            market.count("pragma_freelist_count WHERE freelist_count"),
            0
        );
    }
}

#[test]
fn a_damaged_analysis_is_an_error() {
    let market = Market::small();
    market.audit("");
    let swap = "UPDATE skills SET analysis = analysis % 3 + 1";
    market.database().execute_batch(swap).unwrap();
    assert_contains(&market.refusal("report --db a.db"), "is damaged");
}
