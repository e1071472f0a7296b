//! What one sentence does. `movement` reads its verbs, with the help of `sending`,
//! `address` and `references`.

mod address;
pub mod memory;
pub mod movement;
pub mod reader;
mod references;
pub mod scrambled;
mod sending;
