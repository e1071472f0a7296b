//! One file per command.

pub mod audit;
pub mod baseline;
pub mod completions;
pub mod decide;
pub mod diff;
pub mod explain;
pub mod guard;
pub mod init;
pub mod inspect;
pub mod install;
pub mod man;
pub mod mcp;
pub mod merge;
pub mod observe;
pub mod osv;
pub mod permissions;
pub mod report;
pub mod rules;
pub mod scan;
pub mod schema;
pub mod serve;
pub mod trust;
pub mod uninstall;
pub mod verify;
