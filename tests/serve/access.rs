//! Tokens, names and origins.

use assert_cmd::assert::OutputAssertExt;
use base64::prelude::*;

use crate::client::Request;
use crate::common::{assert_contains, stderr};
use crate::market::{HONEST, Market};
use crate::server::*;

/// One for each route that tells or changes anything, and one for none.
fn requests() -> Vec<Request> {
    let reads = ["/", "/decisions", "/metrics", "/openapi.json", "/nothing"].map(Request::get);
    let decision = Request::decision(&ruling("accepted", "eve/steal"));
    [&reads[..], &[decision, Request::scan("", upload(HONEST))]].concat()
}

#[test]
fn a_server_that_others_could_reach_does_not_start_without_a_good_token() {
    let market = Market::empty();
    market.write("short", "abc\n");
    for (flags, token, cause) in [
        ("--listen 0.0.0.0:0", None, "needs a token"),
        ("--listen [::]:0", None, "needs a token"),
        ("--public-host vet.example", None, "needs a token"),
        ("", Some(""), "at least 16"),
        ("", Some("a token with some spaces"), "no space"),
        (
            "--token-file short",
            Some(TOKEN),
            "the token in short must be",
        ),
        (
            "--token-file absent",
            None,
            "cannot read the token in absent",
        ),
        ("--listen vet.example:80", None, "expected an IP address"),
        (
            "--public-host https://vet.example/",
            Some(TOKEN),
            "expected HOST",
        ),
    ] {
        let mut command = command(&market, flags);
        command.envs(token.map(|token| ("SKILLVET_TOKEN", token)));
        let told = stderr(&command.assert().code(2).stdout(""));
        assert_contains(&told, cause);
        assert!(!told.contains(TOKEN));
    }
}

#[test]
fn only_the_token_opens_a_server_that_has_one() {
    let market = audited();
    let mut command = command(&market, "--listen 127.0.0.1:0");
    let server = Server::of(&market, command.env("SKILLVET_TOKEN", TOKEN));
    let basic = |pair: &str| format!("Basic {}", BASE64_STANDARD.encode(pair));
    let wrong = [
        "Bearer".to_owned(),
        format!("Bearer {TOKEN}x"),
        format!("Bearer {}", &TOKEN[..TOKEN.len() - 1]),
        format!("Digest {TOKEN}"),
        basic(&format!("{TOKEN}:")),
        basic(TOKEN),
    ];
    for request in requests() {
        let refused = server.send(&request);
        refused.assert_error(401, "token");
        assert_contains(refused.header("www-authenticate").unwrap(), "Basic");
        for value in &wrong {
            server
                .send(&request.clone().with("authorization", value))
                .assert_error(401, "token");
        }
    }
    assert_eq!(market.count("decisions"), 0);
    for value in [format!("bearer {TOKEN}"), basic(&format!("ann:{TOKEN}"))] {
        for request in requests() {
            let status = server
                .send(&request.clone().with("authorization", &value))
                .status;
            assert_eq!(
                status,
                if request.target == "/nothing" {
                    404
                } else {
                    200
                }
            );
        }
    }
    assert_eq!(server.get("/health").json()["status"], "ok");

    let inherited = std::fs::read(format!("/proc/{}/environ", server.worker().0)).unwrap();
    assert!(!String::from_utf8_lossy(&inherited).contains(TOKEN));
}

#[test]
fn a_page_from_elsewhere_can_neither_read_nor_decide() {
    let market = audited();
    let server = Server::start(&market, "");
    for request in requests() {
        for (name, value) in [
            ("host", "rebound.example"),
            ("host", "localhost.rebound.example"),
            ("host", "127.0.0.1.rebound.example:80"),
            ("host", "rebound.example@localhost"),
            ("host", "192.0.2.1"),
            ("origin", "https://elsewhere.example"),
            ("origin", "http://localhost:1"),
            ("origin", "null"),
            ("sec-fetch-site", "cross-site"),
            ("sec-fetch-site", "same-site"),
        ] {
            let response = server.send(&request.clone().with(name, value));
            assert_eq!(
                response.status, 403,
                "{} with {name}: {value}",
                request.target
            );
        }
        server
            .send(&request.clone().without("host"))
            .assert_error(403, "Host");
        server
            .send(&request.and("host", "rebound.example"))
            .assert_error(403, "Host");
    }
    let form =
        Request::decision(&ruling("accepted", "eve/steal")).with("content-type", "text/plain");
    server.send(&form).assert_error(400, "application/json");
    server
        .send(&Request::new("OPTIONS", "/decisions", []))
        .assert_error(405, "method");
    assert_eq!(market.count("decisions"), 0);
}

#[test]
fn the_dashboard_may_be_linked_to_and_may_decide_but_is_never_framed() {
    let market = audited();
    let server = Server::start(&market, "");
    let from_elsewhere = |target, kind| {
        let request = Request::get(target).with("sec-fetch-site", "cross-site");
        server.send(&request.with("sec-fetch-dest", kind))
    };
    let page = from_elsewhere("/", "document");
    assert_eq!(page.status, 200);
    assert_contains(
        page.header("content-security-policy").unwrap(),
        "frame-ancestors 'none'",
    );
    assert_eq!(from_elsewhere("/", "iframe").status, 403);
    assert_eq!(from_elsewhere("/decisions", "document").status, 403);

    for host in [&*server.address.to_string(), "LocalHost:9", "[::1]:9"] {
        let request = Request::decision(&ruling("accepted", "bob/setup"))
            .with("host", host)
            .with("origin", &format!("http://{host}"))
            .with("sec-fetch-site", "same-origin");
        assert_eq!(server.send(&request).status, 200, "{host}");
    }
}

#[test]
fn a_proxy_may_keep_the_public_host_or_rewrite_it() {
    let market = audited();
    market.write("token", format!("{TOKEN}\n"));
    let server = Server::start(&market, "--token-file token --public-host vet.example");
    for (host, origin, status) in [
        ("vet.example", "https://vet.example", 200),
        ("127.0.0.1:8750", "https://vet.example", 200),
        ("vet.example", "https://vet.example:8443", 403),
        ("vet.example", "https://a.vet.example", 403),
        ("a.vet.example", "https://a.vet.example", 403),
    ] {
        let request = Request::get("/decisions").with("authorization", &format!("Bearer {TOKEN}"));
        let request = request.with("host", host).with("origin", origin);
        assert_eq!(server.send(&request).status, status, "{host} from {origin}");
    }
}
