//! Known-bad dependencies, installed skills, and use from inside an agent.

#[path = "../common/mod.rs"]
mod common;
#[path = "../tree/mod.rs"]
mod tree;

mod approvals;
mod brief;
mod configuration;
mod database;
mod dependencies;
mod guard_calls;
mod guard_settings;
mod guard_skills;
mod hook;
mod installed;
mod plugin_report;
mod proposal;
mod server;
mod world;
