//! Decisions, the dashboard, and other processes on the same database.

use std::sync::mpsc;
use std::thread;

use serde_json::json;

use crate::client::{Connection, Request};
use crate::common::{assert_contains, page_data};
use crate::market::*;
use crate::server::*;

#[test]
fn a_decision_is_recorded_listed_shown_and_withdrawn() {
    let market = audited();
    let server = Server::start(&market, "");
    let before = server.get("/").body;
    assert_contains(&before, "connect-src 'self'");

    let digest = &skill(&market.json("report --db a.db"), "eve/steal")["digest"].clone();
    let reason = "Steals <b>keys</b>\u{1b}[2J";
    let skills = json!([{"path": "mirror/eve/steal", "digest": digest}, {"path": "bob/setup"}]);
    let mut decided = server
        .decide(&json!({"decision": "taken-down", "reason": reason, "skills": skills}))
        .json();
    decided["skills"]
        .as_array_mut()
        .unwrap()
        .sort_by_key(ToString::to_string);
    let both = ["mirror/bob/setup", "mirror/eve/steal"];
    assert_eq!(decided, json!({"decision": "taken-down", "skills": both}));
    assert_eq!(
        server.get("/decisions").json()["decisions"][0]["reason"],
        reason
    );
    assert_eq!(paths(&market.json("report --db a.db")["queue"]), [""; 0]);
    let after = server.get("/").body;
    assert!(page_data(&after).contains("Steals") && !page_data(&before).contains("Steals"));
    assert!(!after.contains("<b>keys"));

    server
        .decide(&json!({"decision": "open", "skills": [{"path": "bob/setup"}]}))
        .json();
    assert_eq!(server.decisions(), ["taken-down mirror/eve/steal"]);
    assert!(server.has_metric(r#"skillvet_decisions_total{decision="taken-down"} 2"#));
}

#[test]
fn a_campaign_is_one_decision() {
    let market = Market::empty();
    let mirror = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/campaigns");
    std::os::unix::fs::symlink(mirror, market.path("mirror")).unwrap();
    let campaign = &market.audit("").0["campaigns"][0];
    let server = Server::start(&market, "");
    let decided = server.decide(
        &json!({"decision": "taken-down", "reason": "One hand.", "campaign": campaign["id"]}),
    );
    let decided = decided.json();
    let members = paths(&campaign["members"]);
    assert!(members.len() > 1);
    assert!(
        members
            .iter()
            .all(|member| paths(&decided["skills"]).contains(member))
    );
    assert_eq!(server.decisions().len(), paths(&decided["skills"]).len());
}

#[test]
fn a_faulty_decision_names_its_fault_and_decides_nothing() {
    let market = audited();
    let server = Server::start(&market, "");
    let good = json!({"path": "bob/setup"});
    for (changes, status, cause) in [
        (
            json!({"skills": [good, {"path": "nobody/nothing"}]}),
            404,
            "nobody/nothing",
        ),
        (json!({"campaign": "c-none"}), 404, "c-none"),
        (
            json!({"skills": [good, {"path": "eve/steal", "digest": "00"}]}),
            409,
            "eve/steal",
        ),
        (
            json!({"skills": [good, {"path": "eve/steal", "digset": "00"}]}),
            422,
            "digset",
        ),
        (json!({"skills": []}), 422, "neither"),
        (json!({"reason": " "}), 422, "reason"),
        (json!({"decision": "banned"}), 422, "banned"),
    ] {
        let mut decision = ruling("accepted", "bob/setup");
        decision
            .as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        server.decide(&decision).assert_error(status, cause);
    }
    assert_eq!(market.count("decisions"), 0);
}

#[test]
fn no_acknowledged_decision_is_lost_to_a_kill() {
    let market = audited();
    let mut acknowledged = Vec::new();
    for round in 1..=6 {
        let mut server = Server::start(&market, "");
        let (address, (answered, answers)) = (server.address, mpsc::channel());
        for path in ["ann/count", "bob/setup", "eve/steal"] {
            let answered = answered.clone();
            thread::spawn(move || {
                let mut connection = Connection::open(address).ok()?;
                (0..).try_for_each(|serial| {
                    let (mut decision, reason) = (
                        ruling("taken-down", path),
                        format!("{round} {path} {serial}"),
                    );
                    decision["reason"] = json!(reason);
                    let response = connection.exchange(&Request::decision(&decision)).ok()?;
                    answered.send((response.status, reason)).ok()
                })
            });
        }
        drop(answered);
        // The kill comes while more decisions are on their way.
        acknowledged.extend(answers.iter().take(round * 4));
        server.child.kill().unwrap();
        acknowledged.extend(answers);
    }
    assert!(acknowledged.len() >= 84);
    for (status, reason) in acknowledged {
        let stored = market.count(&format!("decisions WHERE reason = '{reason}'"));
        assert_eq!((status, stored), (200, 1), "{reason}");
    }
    assert_eq!(Server::start(&market, "").decisions().len(), 3);
}

#[test]
fn a_locked_database_refuses_decisions_and_still_serves_the_rest() {
    let market = audited();
    let server = Server::start(&market, "");
    let other = market.database();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let waiting = server.begin(&Request::decision(&ruling("accepted", "bob/setup")));
    assert_eq!(server.verdict(upload(HONEST)), "pass");
    assert_eq!(server.get("/").status, 200);
    waiting.answer().assert_error(503, "locked");
    assert_eq!(server.decisions(), [""; 0]);

    drop(other);
    server.decide(&ruling("accepted", "bob/setup")).json();
}

#[test]
fn an_audit_runs_beside_the_server() {
    let market = audited();
    let server = Server::start(&market, "");
    assert!(!page_data(&server.get("/").body).contains("new/29"));
    for n in 0..30 {
        market.skill(&format!("new/{n}"), &format!("Count to {n}."));
    }
    thread::scope(|scope| {
        let audit = scope.spawn(|| market.audit("").1);
        loop {
            assert_eq!(server.verdict(upload(&theft())), "block");
            let decided = server.decide(&ruling("accepted", "bob/setup"));
            assert!(matches!(decided.status, 200 | 503), "{decided:?}");
            if decided.status == 200 && audit.is_finished() {
                break;
            }
        }
        assert_eq!(audit.join().unwrap(), 30);
    });
    assert_contains(&page_data(&server.get("/").body), "new/29");
    server.decide(&ruling("accepted", "new/29")).json();
    assert_eq!(
        server.decisions(),
        ["accepted mirror/bob/setup", "accepted mirror/new/29"]
    );
}

#[test]
fn the_page_is_made_again_only_for_a_run_or_a_decision() {
    let market = audited();
    let server = Server::start(&market, "");
    let page = server.get("/").body;
    // As a run's analyses do, this changes the file and no revision.
    let rename = "UPDATE runs SET details = json_set(details, '$.mirror', 'renamed')";
    market.database().execute(rename, []).unwrap();
    assert!(server.get("/").body == page);

    market
        .run("decide accepted bob/setup --db a.db --reason Ours")
        .success();
    assert_contains(&page_data(&server.get("/").body), "renamed");
}
