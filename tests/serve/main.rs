//! `skillvet serve` on loopback, over small made-up marketplaces. Every answer that a test gets
//! is also held to the OpenAPI description.

// The tests find and signal the server's workers through `/proc`.
#![cfg(target_os = "linux")]

mod access;
mod client;
#[path = "../common/mod.rs"]
mod common;
mod decisions;
mod description;
mod lifetime;
mod limits;
#[allow(dead_code, reason = "the audit's own tests use the rest")]
#[path = "../audit/market.rs"]
mod market;
mod openapi;
mod processes;
mod server;
#[path = "../tree/mod.rs"]
mod tree;
mod uploads;
