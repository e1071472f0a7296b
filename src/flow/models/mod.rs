//! What calls and programs do. Each function takes the narrowest context that it needs: the state,
//! the files as well, or a runtime that can also run code.

pub mod contacts;
pub mod defaults;
pub mod disk;
pub mod fields;
pub mod filters;
pub mod installs;
pub mod library;
pub mod network;
pub mod operations;
pub mod processes;
pub mod programs;
pub mod proxies;
pub mod runtime;
mod sdks;
pub mod transfers;
pub mod uncatalogued;
pub mod variables;
pub mod wrappers;
pub mod writing;
