//! An acceptance is of the risk that was known when it was made.

use crate::common::assert_contains;
use crate::market::*;

const ACCEPT: &str = "decide accepted bob/setup --reason Ours --db";

fn is_queued(report: &serde_json::Value) -> bool {
    paths(&report["queue"]).contains(&"bob/setup")
}

fn accepted(market: &Market, flags: &str) {
    market.audit(flags);
    market.run(&format!("{ACCEPT} a.db")).success();
}

fn with_dependencies() -> Market {
    let market = Market::small();
    let list = "tally-sync==1.0\ntally-plot==1.0\n";
    market.write("mirror/bob/setup/requirements.txt", list);
    market
}

#[test]
fn a_new_rule_or_level_ends_it_only_if_it_is_more_than_a_note() {
    let market = Market::small();
    market.write("policy.toml", "[levels]\n'exfiltration/house' = 'block'");
    for (severity, flags, ends) in [
        ("low", "", false),
        // The verdict stays `review`, but for one more reason.
        ("medium", "", true),
        ("high", "", true),
        ("low", "--config policy.toml", true),
    ] {
        accepted(&market, "");
        market.house_rule(severity, "high");
        let (report, _) = market.audit(&format!("--rules rules {flags}"));
        assert_eq!(is_queued(&report), ends, "{severity} {flags}");
        assert_eq!(is_queued(&market.audit("").0), ends, "{severity} {flags}");
    }
}

#[test]
fn a_new_advisory_ends_it_and_a_known_one_that_comes_back_does_not() {
    let market = with_dependencies();
    market.advise("2024-05-06", &["tally-sync"]);
    accepted(&market, "--osv-db osv");
    market.advise("2024-05-07", &["tally-sync", "tally-other"]);
    for flags in ["--osv-db osv", "--no-osv", "--osv-db osv"] {
        assert!(!is_queued(&market.audit(flags).0), "{flags}");
    }
    market.advise("2024-05-08", &["tally-plot"]);
    assert!(is_queued(&market.audit("--osv-db osv").0));
    accepted(&market, "--osv-db osv");
    assert!(!is_queued(&market.audit("--osv-db osv").0));
}

#[test]
fn it_ends_for_a_skill_that_was_away_or_lies_around_the_worse_one() {
    let market = with_dependencies();
    accepted(&market, "");
    market.audit("--exclude bob");
    market.advise("2024-05-06", &["tally-sync"]);
    assert!(is_queued(&market.audit("--osv-db osv").0));

    market
        .remove("bob")
        .skill("bob/setup", INSTALLER)
        .skill("bob/setup/in", HONEST)
        .write("mirror/bob/setup/in/requirements.txt", "tally-sync==1.0");
    accepted(&market, "");
    assert!(is_queued(&market.audit("--osv-db osv").0));
}

#[test]
fn it_ends_in_a_merge_wherever_it_was_made() {
    for database in ["1.db", "a.db"] {
        let market = with_dependencies();
        market.advise("2024-05-06", &["tally-sync"]);
        let merged = |flags: &str| {
            market.json(&format!("audit mirror --db 1.db --shard 1/1 {flags}"));
            market.json("merge 1.db --db a.db")
        };
        merged("");
        market.run(&format!("{ACCEPT} {database}")).success();
        assert!(!is_queued(&merged("")));
        assert!(is_queued(&merged("--osv-db osv")));
        assert!(is_queued(&merged("--osv-db osv")));
    }
}

/// Release 0.1.0 wrote the fixture. It accepted four skills that were worth a review. Then an
/// advisory made `kim/worse` a block, and `max/away` left the mirror.
fn released() -> Market {
    let market = with_dependencies();
    let dump = include_str!("../../fixtures/audit/version-1-accepted.sql");
    market.database().execute_batch(dump).unwrap();
    market.remove("ann").remove("eve");
    for (folder, name) in [
        ("kim/worse", "bad"),
        ("lee/same", "ok"),
        ("max/away", "plot"),
    ] {
        let list = format!("mirror/{folder}/requirements.txt");
        (market.skill(folder, INSTALLER)).write(&list, format!("tally-{name}==1.0\n"));
    }
    market
}

#[test]
fn the_acceptances_in_a_version_1_database_are_migrated() {
    let version = |market: &Market| market.count("pragma_user_version WHERE user_version = 4");
    for (bad, queue) in [
        (&["tally-bad"][..], &["kim/worse"][..]),
        (
            &["tally-bad", "tally-plot"],
            &["bob/setup", "kim/worse", "max/away"],
        ),
    ] {
        let market = released();
        assert_eq!(paths(&market.json("report --db a.db")["queue"]), [""; 0]);
        assert_eq!(version(&market), 0);
        let (report, _) = market.advise("2024-05-06", bad).audit("--osv-db osv");
        assert_eq!(paths(&report["queue"]), queue);
        assert_eq!((version(&market), market.count("decisions")), (1, 4));
    }

    let market = released();
    market.run("decide open lee/same --db a.db").success();
    let report = market.json("report --db a.db");
    assert_eq!(paths(&report["queue"]), ["kim/worse", "lee/same"]);
}

#[test]
fn a_version_1_shard_is_merged_and_left_as_it_is() {
    let market = released();
    let report = market.json("merge a.db --db all.db");
    assert!(!is_queued(&report));
    assert_eq!(
        market.count("pragma_user_version WHERE user_version = 1"),
        1
    );
    market.json("audit mirror --db all.db");
    let refusal = market.refusal("merge a.db --db all.db");
    assert_contains(&refusal, "before the results");
}
