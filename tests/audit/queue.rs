//! A campaign, or a skill with the packages in it, is one item and one decision.

use crate::common::{self, assert_contains};
use crate::market::*;

#[test]
fn the_report_opens_with_a_queue_of_items() {
    let market = Market::empty();
    let lure = lure("github.com/made-up-eve/kit");
    market
        .publish("mirror/eve/a", &(prose(1, 50) + &lure))
        .publish("mirror/mal/b", &(prose(2, 50) + &lure))
        .publish("mirror/ann/scanner", HONEST)
        .skill("ann/scanner/tests/one", &theft())
        .skill("ann/scanner/tests/two", INSTALLER)
        .skill("ann/scanner/tests/three", &prose(3, 50))
        .publish("mirror/ann/scanner-lite", INSTALLER);
    let (report, _) = market.audit("");
    let rank = |path| skill(&report, path)["audit"]["rank"].as_u64();
    assert_eq!(rank("eve/a"), rank("mal/b"));
    assert_eq!(rank("ann/scanner"), rank("ann/scanner/tests/two"));
    assert_eq!(
        (rank("ann/scanner-lite"), rank("ann/scanner/tests/three")),
        (Some(3), None)
    );

    let text = common::stdout(&market.run("report --db a.db"));
    assert!(
        text.starts_with("triage queue: 6 skills waiting in 3 items, 0 decided\n"),
        "{text}"
    );
    let queue = text.split("\n\n").next().unwrap();
    assert_eq!(queue.matches("BLOCK").count(), 2, "{queue}");
    assert_contains(queue, "(2 skills, by eve, mal)");
    assert_contains(
        queue,
        "mirror/ann/scanner (by ann, with 2 flagged packages)",
    );

    market
        .run("decide taken-down ann/scanner --reason Harm --db a.db")
        .success();
    let report = market.json("report --db a.db");
    assert_eq!(
        paths(&report["queue"]),
        ["eve/a", "mal/b", "ann/scanner-lite"]
    );
    // The passing package in it may be someone else's.
    assert_eq!(
        (market.count("decisions"), market.count("takedowns")),
        (4, 3)
    );
}

#[test]
fn a_decision_on_the_marketplaces_own_package_is_on_nothing_else() {
    let market = Market::small();
    market
        .write("mirror/SKILL.md", crate::tree::manifest(HONEST))
        .audit("");
    market
        .run("decide accepted mirror --reason Ours --db a.db")
        .success();
    assert_eq!(
        paths(&market.json("report --db a.db")["queue"]),
        ["eve/steal", "bob/setup"]
    );
}
