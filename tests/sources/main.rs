//! Every kind of source, through the built command. Servers are on loopback and repositories on
//! disk: no test reaches another host.

#[path = "../common/mod.rs"]
mod common;

mod absent;
mod archives;
mod clawhub;
mod compressed;
mod downloads;
mod faults;
mod git;
mod install;
mod marketplace;
mod pack;
mod server;
mod world;
