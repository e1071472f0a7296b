//! Audits of small made-up marketplaces, through the command line.

mod acceptances;
mod archives;
#[path = "../common/mod.rs"]
mod common;
mod database;
mod decisions;
mod equality;
#[cfg(target_os = "linux")]
mod failures;
mod feeds;
mod market;
mod metadata;
mod model;
mod queue;
mod repeats;
mod reports;
#[allow(dead_code, reason = "the model's own tests use the rest")]
#[path = "../llm/server.rs"]
mod server;
mod shards;
mod staleness;
#[cfg(target_os = "linux")]
mod stamps;
mod takedowns;
#[path = "../tree/mod.rs"]
mod tree;
#[cfg(target_os = "linux")]
mod writes;
