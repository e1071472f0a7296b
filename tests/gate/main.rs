//! The pull-request gate and policy, on real temporary git repositories.

#![cfg(unix)]

mod acceptance;
mod action;
mod additions;
mod baseline;
mod changes;
mod checkout;
#[path = "../common/mod.rs"]
mod common;
mod defaults;
mod grants;
mod history;
mod hosts;
mod policy;
mod privilege;
mod reach;
mod repeats;
mod repo;
mod secrets;
#[allow(dead_code, reason = "the tests of sources use the rest")]
#[path = "../sources/server.rs"]
mod server;
