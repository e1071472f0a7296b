//! A running server, which ends with its test.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::client::{Connection, Request, Response, address_of};
use crate::description::assert_described;
use crate::market::Market;
use crate::processes::Process;
use crate::tree::{manifest, zip};

pub const TOKEN: &str = "made-up-token-for-a-test";

/// One skill of each verdict, audited into `a.db`.
pub fn audited() -> Market {
    let market = Market::small();
    market.audit("");
    market
}

/// An archive of one skill.
pub fn upload(body: &str) -> Vec<u8> {
    zip(&[("SKILL.md", manifest(body))])
}

pub fn ruling(decision: &str, path: &str) -> Value {
    json!({"decision": decision, "reason": "Read it.", "skills": [{"path": path}]})
}

pub fn command(market: &Market, flags: &str) -> Command {
    let mut command = market.command(&format!("serve --db a.db --jobs 1 {flags}"));
    command.env_remove("SKILLVET_TOKEN");
    command
}

pub struct Server {
    pub child: Child,
    pub address: SocketAddr,
    log: PathBuf,
}

impl Server {
    pub fn start(market: &Market, flags: &str) -> Self {
        Self::of(
            market,
            &mut command(market, &format!("--listen 127.0.0.1:0 {flags}")),
        )
    }

    pub fn of(market: &Market, command: &mut Command) -> Self {
        let log = market.path("log");
        command
            .stdout(Stdio::piped())
            .stderr(File::create(&log).unwrap());
        let mut child = command.spawn().unwrap();
        let announced = address_of(&mut child);
        let announced = announced.unwrap_or_else(|_| panic!("{:?}", fs::read_to_string(&log)));
        let address = (Ipv4Addr::LOCALHOST, announced.port()).into();
        Self {
            child,
            address,
            log,
        }
    }

    pub fn connect(&self) -> Connection {
        Connection::open(self.address).unwrap()
    }

    #[track_caller]
    pub fn send(&self, request: &Request) -> Response {
        self.begin(request).answer()
    }

    /// Sends the request, and does not wait.
    pub fn begin(&self, request: &Request) -> Pending {
        let mut connection = self.connect();
        connection.write(&request.bytes()).unwrap();
        Pending(connection, request.clone())
    }

    #[track_caller]
    pub fn get(&self, target: &str) -> Response {
        self.send(&Request::get(target))
    }

    #[track_caller]
    pub fn decide(&self, decision: &Value) -> Response {
        self.send(&Request::decision(decision))
    }

    #[track_caller]
    pub fn verdict(&self, archive: Vec<u8>) -> Value {
        self.send(&Request::scan("", archive)).json()["summary"]["verdict"].take()
    }

    /// Each standing decision, as its kind and path.
    pub fn decisions(&self) -> Vec<String> {
        let listed = self.get("/decisions").json();
        let words = |it: &Value| {
            ["decision", "path"]
                .map(|key| it[key].as_str().unwrap())
                .join(" ")
        };
        listed["decisions"]
            .as_array()
            .unwrap()
            .iter()
            .map(words)
            .collect()
    }

    pub fn has_metric(&self, line: &str) -> bool {
        self.get("/metrics").body.lines().any(|own| own == line)
    }

    pub fn process(&self) -> Process {
        Process(self.child.id())
    }

    #[track_caller]
    pub fn worker(&self) -> Process {
        let [only] = self.process().children().try_into().unwrap();
        only
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Pending(Connection, Request);

impl Pending {
    #[track_caller]
    pub fn answer(mut self) -> Response {
        let response = self.0.read().unwrap();
        assert_described(&self.1, &response);
        response
    }
}
