//! The description and the server agree: on every route, method, status and body.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::client::Request;
use crate::description::{API, faults, operation};
use crate::market::HONEST;
use crate::server::*;

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().unwrap().iter()
}

fn described() -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for (path, methods) in entries(&API["paths"]) {
        for (method, operation) in entries(methods) {
            let statuses = entries(&operation["responses"]);
            all.extend(statuses.map(|(status, _)| format!("{method} {path} {status}")));
        }
    }
    all
}

#[test]
fn every_described_status_is_given_and_no_other() {
    let market = audited();
    market.write("token", TOKEN);
    // Without the log, a writer locks readers out too.
    let other = market.database();
    other.execute_batch("PRAGMA journal_mode = DELETE").unwrap();
    let server = Server::start(
        &market,
        "--token-file token --max-upload 1 --read-timeout 3",
    );
    let mut given = BTreeSet::new();
    let mut send = |requests: &[Request], change: &dyn Fn(Request) -> Request| {
        let bearer = format!("Bearer {TOKEN}");
        let begin = |it: &Request| server.begin(&change(it.clone().with("authorization", &bearer)));
        for (request, pending) in requests
            .iter()
            .zip(Vec::from_iter(requests.iter().map(begin)))
        {
            let (path, method) = operation(request);
            given.insert(format!("{method} {path} {}", pending.answer().status));
        }
    };
    let posts = [
        Request::scan("", upload(HONEST)),
        Request::decision(&ruling("accepted", "bob/setup")),
    ];
    let gets = ["/", "/decisions", "/health", "/metrics", "/openapi.json"].map(Request::get);
    let all = [&posts[..], &gets].concat();
    send(&all, &|it| it);
    send(&all, &|it| it.without("authorization"));
    send(&all, &|it| it.with("origin", "null"));
    send(&posts, &|it| it.with("content-length", "0"));
    send(&posts, &|it| it.with("content-length", "99999"));
    send(&posts, &|it| it.with("content-length", "9999999"));
    let mut changed = ruling("accepted", "bob/setup");
    changed["skills"][0]["digest"] = json!("00");
    let faulty = [changed, ruling("accepted", "nobody"), json!({})];
    send(&faulty.each_ref().map(Request::decision), &|it| it);
    send(&[Request::scan("", "words")], &|it| it);
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    send(&all, &|it| it);
    other.execute_batch("DROP TABLE decisions; COMMIT").unwrap();
    send(&all, &|it| it);
    assert_eq!(given, described());
}

#[test]
fn the_description_is_served_and_lists_every_method() {
    let market = audited();
    let server = Server::start(&market, "");
    assert_eq!(server.get("/openapi.json").json(), *API);
    for (path, methods) in entries(&API["paths"]) {
        for method in ["GET", "POST", "PUT", "PATCH", "DELETE"] {
            let response = server.send(&Request::new(method, path, []));
            let is_described = methods.get(method.to_lowercase()).is_some();
            assert_eq!(response.status != 405, is_described, "{method} {path}");
            assert!(is_described || response.header("allow").is_some());
        }
    }
    let routes = include_str!("../../src/serve/routes.rs")
        .split("\"/")
        .skip(1);
    let routes = routes.map(|rest| format!("/{}", rest.split('"').next().unwrap()));
    let paths = entries(&API["paths"]).map(|(path, _)| path.clone());
    assert_eq!(BTreeSet::from_iter(routes), paths.collect());
}

#[test]
fn a_decision_is_taken_exactly_if_its_schema_allows_it() {
    let market = audited();
    let server = Server::start(&market, "");
    let skills = json!([{"path": "bob/setup", "digest": null}]);
    for decision in [
        json!({"decision": "open", "skills": skills}),
        json!({"decision": "accepted", "reason": "Ours.", "skills": skills, "campaign": null}),
        json!({"decision": "accepted", "skills": skills}),
        json!({"decision": "accepted", "reason": "\n", "skills": skills}),
        json!({"decision": "open", "skills": [], "campaign": null}),
        json!({"decision": "open", "skills": ["bob/setup"]}),
        json!({"decision": "open", "skills": skills, "more": 1}),
    ] {
        let is_valid = faults(
            &json!({"$ref": "#/components/schemas/Resolution"}),
            &decision,
        )
        .is_empty();
        assert_eq!(
            server.decide(&decision).status,
            if is_valid { 200 } else { 422 },
            "{decision}"
        );
    }
}
