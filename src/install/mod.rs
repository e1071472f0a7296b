//! Writes skills that were judged into the agents' folders, records them in a lock file, and checks
//! the folders against that. The scanner gives every verdict.

mod error;
mod installer;
mod lock;
mod npx;
mod occupant;
mod offers;
mod origin;
mod removal;
mod shorthand;
mod swap;
mod target;
mod verify;

pub use error::InstallError;
pub use installer::{Installer, Options, Outcome, User};
pub use removal::remove;
pub use shorthand::Request;
pub use target::Target;
pub use verify::{Check, State, verify};
