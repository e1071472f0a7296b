//! Limits on size, time and queue, and uploads that end their worker.

use rustix::process::Signal;

use crate::client::Request;
use crate::common::assert_contains;
use crate::market::*;
use crate::processes::wait_until;
use crate::server::*;
use crate::tree::{manifest, zip};

const MIB: usize = 1 << 20;

#[test]
fn a_large_body_gets_413_however_it_is_sent() {
    let market = audited();
    let server = Server::start(&market, "--max-upload 1");
    let chunks = format!("{MIB:x}\r\n{}\r\n1\r\na\r\n", "a".repeat(MIB));
    let unsent = Request::scan("", []).with("content-length", &(MIB + 1).to_string());
    for request in [
        // The client reads nothing until it has sent all.
        Request::scan("", vec![0; 12 * MIB]),
        // These never end, so the answer cannot have waited for the rest.
        unsent.clone().with("expect", "100-continue"),
        unsent,
        Request::scan("", chunks)
            .without("content-length")
            .with("transfer-encoding", "chunked"),
    ] {
        server.send(&request).assert_error(413, "limit of 1 MiB");
    }
    server
        .send(&Request::scan("", vec![b'a'; MIB]))
        .assert_error(422, "neither a zip");

    let padded = Request::get("/health").with("padding", &"a".repeat(MIB));
    assert_eq!(server.connect().exchange(&padded).unwrap().status, 431);
}

#[test]
fn slow_headers_and_bodies_get_408_and_an_idle_connection_is_closed() {
    let market = audited();
    let server = Server::start(&market, "--read-timeout 1");
    let (mut idle, mut slow) = (server.connect(), server.connect());
    slow.write(b"POST /scan HTTP/1.1\r\nHost: local").unwrap();
    let unfinished = server.begin(&Request::scan("", "PK").with("content-length", "100"));
    slow.read()
        .unwrap()
        .assert_error(408, "headers did not arrive within 1 s");
    unfinished
        .answer()
        .assert_error(408, "body did not arrive within 1 s");
    assert_eq!(
        idle.read().unwrap_err().kind(),
        std::io::ErrorKind::UnexpectedEof
    );
}

#[test]
fn slow_clients_take_no_place_in_the_queue() {
    let market = audited();
    let server = Server::start(&market, "--queue 0 --max-upload 1 --read-timeout 600");
    let unfinished = Request::scan("", "PK").with("content-length", &MIB.to_string());
    let _waiting: Vec<_> = (0..20).map(|_| server.begin(&unfinished)).collect();
    assert_eq!(server.verdict(upload(HONEST)), "pass");
}

#[test]
fn bodies_together_are_held_to_a_limit() {
    let market = audited();
    let server = Server::start(&market, "--max-upload 1 --read-timeout 600");
    let nearly = Request::scan("", vec![0; MIB - 1]).with("content-length", &MIB.to_string());
    let waiting: Vec<_> = (0..9).map(|_| server.begin(&nearly)).collect();
    let refused = r#"skillvet_requests_total{route="/scan",status="503"}"#;
    wait_until("one finds no room", || {
        server.get("/metrics").body.contains(refused)
    });
    drop(waiting);
    let honest = Request::scan("", upload(HONEST));
    wait_until("there is room again", || server.send(&honest).status == 200);
}

#[test]
fn a_full_queue_gets_503_and_those_in_it_are_served() {
    let market = audited();
    let server = Server::start(&market, "--queue 1");
    let (worker, request) = (server.worker().stop(), Request::scan("", upload(HONEST)));
    let admitted = [server.begin(&request), server.begin(&request)];
    wait_until("both are admitted", || {
        server.has_metric("skillvet_uploads_in_flight 2")
    });
    server
        .send(&request)
        .assert_error(503, "queue of uploads is full");
    assert_eq!(server.get("/health").status, 200);
    worker.signal(Signal::CONT);
    assert_eq!(admitted.map(|pending| pending.answer().status), [200; 2]);
}

#[test]
fn an_upload_leaves_the_queue_with_its_client_or_after_a_wait() {
    let market = audited();
    let server = Server::start(&market, "--timeout 600");
    let (worker, request) = (server.worker().stop(), Request::scan("", upload(HONEST)));
    let first = server.begin(&request);
    worker.wait_for_input();
    let second = server.begin(&request);
    wait_until("it waits", || {
        server.has_metric("skillvet_uploads_in_flight 2")
    });
    drop(second);
    wait_until("it has left", || {
        server.has_metric("skillvet_uploads_in_flight 1")
    });
    server
        .send(&request)
        .assert_error(503, "waited 10 s for a worker");
    worker.signal(Signal::CONT);
    assert_eq!(first.answer().status, 200);
}

#[test]
fn a_connection_past_the_limit_gets_503() {
    let market = audited();
    let server = Server::start(&market, "--read-timeout 600");
    let open: Vec<_> = (0..512).map(|_| server.connect()).collect();
    let health = || server.connect().exchange(&Request::get("/health")).unwrap();
    health().assert_error(503, "limit of 512 connections");
    drop(open);
    wait_until("there is room again", || health().status == 200);
}

#[test]
fn a_hang_costs_only_its_own_request() {
    let market = audited();
    let server = Server::start(&market, "--timeout 6");
    let worker = server.worker().stop();
    let response = server.send(&Request::scan("", upload(HONEST)));
    response.assert_error(408, "timed out, at the limit of 6 s");
    assert!(!worker.is_alive());
    assert_eq!(server.verdict(upload(&theft())), "block");
    assert!(server.has_metric(r#"skillvet_uploads_total{outcome="timed-out"} 1"#));
}

#[test]
fn a_crash_costs_only_its_own_request() {
    let market = audited();
    let server = Server::start(&market, "");
    let worker = server.worker().stop();
    let doomed = server.begin(&Request::scan("name=doomed", upload(HONEST)));
    worker.wait_for_input();
    let next = server.begin(&Request::scan("", upload(HONEST)));
    worker.signal(Signal::KILL);
    doomed.answer().assert_error(422, "crashed");
    assert_eq!(next.answer().status, 200);
    assert_contains(&server.log(), "doomed (SHA-256 ");
}

#[test]
fn an_archive_that_blows_up_costs_only_its_own_request() {
    let market = audited();
    let server = Server::start(&market, "--memory 64");
    // Every name implies sixty folders, so a small archive makes a large tree.
    let deep = "a-long-name-of/".repeat(60);
    let entry = |n| (format!("{n}/{deep}SKILL.md"), manifest(HONEST));
    let archive = zip(&Vec::from_iter((0..2000).map(entry)));
    server
        .send(&Request::scan("", archive))
        .assert_error(422, "out of memory, at the limit of 64 MiB");
    assert_eq!(server.verdict(upload(HONEST)), "pass");
}
