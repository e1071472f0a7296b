//! Audits of a whole marketplace: the run, its store, and what only the whole shows.
//!
//! A run has two stages. Workers analyse whatever the store does not know, and each analysis is
//! committed at once. Then one transaction applies policy and replaces the results. So a kill
//! loses no finished work, and a reader always sees one whole run.

pub mod campaigns;
mod changes;
mod compression;
mod content;
mod decide;
mod error;
mod filter;
mod freshness;
mod judgement;
mod marketplace;
mod memory;
mod merge;
mod metadata;
mod overview;
mod plan;
mod queue;
mod read_ahead;
mod run;
mod shard;
mod shortfall;
mod stamps;
pub mod statistics;
mod store;
mod stored;
mod takedowns;
mod workers;

pub use changes::{Changed, Movement};
pub use decide::{Decided, Resolution, decide};
pub use error::{AuditError, Trouble};
pub use filter::Filter;
pub use marketplace::{Marketplace, marketplace};
pub use merge::merge;
pub use metadata::Metadata;
pub use overview::{Overview, Row};
pub use queue::Item;
pub use run::{Request, audit};
pub use shard::Shard;
pub use store::{Audit, Entry, Monitor, Revision, Ruling};
pub use stored::Takedown;
pub use workers::{
    Limits, TOKEN_VARIABLE, Tally, Unpacked, UploadError, UploadWorkers, Watcher, serve,
};

/// Changes with any change to the code or the built-in rules. See `build.rs`.
const ENGINE: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("SKILLVET_ENGINE"));

/// One hash of several texts, as the database holds it.
fn hash_of<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    crate::support::hash_of(parts).to_string()
}
