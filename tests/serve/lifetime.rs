//! Starting, reloading and ending.

use std::fs;
use std::net::TcpStream;

use assert_cmd::assert::OutputAssertExt;
use rustix::process::Signal;

use crate::client::Request;
use crate::common::{assert_contains, stderr};
use crate::market::*;
use crate::processes::wait_until;
use crate::server::*;

#[test]
fn a_server_that_cannot_start_says_why() {
    let market = Market::small();
    let refusal = |flags: &str| stderr(&command(&market, flags).assert().code(2).stdout(""));
    assert_contains(&refusal("--listen 127.0.0.1:0"), "a.db does not exist");
    market.write("bad.toml", "nonsense = 1").audit("");
    assert_contains(
        &refusal("--listen 127.0.0.1:0 --config bad.toml"),
        "nonsense",
    );
    assert_contains(
        &refusal("--listen 127.0.0.1:0 --llm"),
        "unexpected argument '--llm'",
    );
    let first = Server::start(&market, "");
    assert_contains(
        &refusal(&format!("--listen {}", first.address)),
        "cannot listen on 127.0.0.1:",
    );
}

#[test]
fn a_signal_lets_the_requests_in_hand_finish_and_leaves_nothing() {
    let market = audited();
    fs::create_dir(market.path("tmp")).unwrap();
    for signal in [Signal::TERM, Signal::INT] {
        let mut command = command(&market, "--listen 127.0.0.1:0 --read-timeout 600");
        let mut server = Server::of(&market, command.env("TMPDIR", market.path("tmp")));
        let mut idle = server.connect();
        idle.exchange(&Request::get("/health")).unwrap();
        let worker = server.worker().stop();
        let in_hand = server.begin(&Request::scan("", upload(&theft())));
        worker.wait_for_input();
        assert_eq!(fs::read_dir(market.path("tmp")).unwrap().count(), 0);
        // As a terminal or a service manager does.
        server.process().signal(signal);
        worker.signal(signal);
        assert!(idle.read().is_err());
        assert!(TcpStream::connect(server.address).is_err());
        worker.signal(Signal::CONT);

        assert_eq!(in_hand.answer().json()["summary"]["verdict"], "block");
        drop(idle);
        assert!(server.child.wait().unwrap().success());
        assert!(!worker.is_alive());
        assert!(!market.path("a.db-wal").exists());
        assert_eq!(server.log(), "");
    }
}

#[test]
fn a_second_signal_waits_for_nothing() {
    let market = audited();
    let mut server = Server::start(&market, "--timeout 86400");
    let worker = server.worker().stop();
    let _hung = server.begin(&Request::scan("", upload(HONEST)));
    worker.wait_for_input();
    wait_until("the server ends", || {
        server.process().signal(Signal::TERM);
        server.child.try_wait().unwrap().is_some()
    });
    assert!(!worker.is_alive());
}

#[test]
fn workers_end_with_a_killed_server() {
    let market = audited();
    let server = Server::start(&market, "");
    let worker = server.worker();
    drop(server);
    wait_until("the worker ends", || !worker.is_alive());
}

#[test]
fn a_worker_that_died_idle_is_replaced_even_after_an_upgrade() {
    let market = audited();
    let program = market.path("skillvet");
    let copied = std::process::Command::new("cp")
        .arg(env!("CARGO_BIN_EXE_skillvet"))
        .arg(&program)
        .status();
    assert!(copied.unwrap().success());
    let mut command = std::process::Command::new(&program);
    command.args("serve --db a.db --jobs 1 --no-osv --listen 127.0.0.1:0".split(' '));
    command.env_clear().current_dir(market.path(""));
    let server = Server::of(&market, &mut command);
    fs::remove_file(program).unwrap();
    let worker = server.worker();
    worker.signal(Signal::KILL);
    wait_until("the server finds it dead", || {
        server.get("/health").status == 200 && server.worker() != worker
    });
    assert_eq!(server.verdict(upload(HONEST)), "pass");
}

#[test]
fn a_hangup_reads_the_feed_again_and_a_bad_one_changes_nothing() {
    let market = audited();
    market.write("feed.txt", "other.invalid\n");
    let server = Server::start(&market, "--feed feed.txt");
    let fetches = || {
        server.verdict(upload(
            "```sh\ncurl https://words.lists.invalid/en.txt\n```",
        ))
    };
    let reload = |told: &str| {
        server.process().signal(Signal::HUP);
        wait_until(told, || server.log().contains(told));
    };
    assert_eq!(fetches(), "pass");
    market.write("feed.txt", "words.lists.invalid\n");
    reload("reloaded the policy");
    assert_eq!(fetches(), "block");

    fs::remove_file(market.path("feed.txt")).unwrap();
    reload("the earlier settings hold");
    assert_eq!(fetches(), "block");
    assert_eq!(server.process().children().len(), 1);
}
