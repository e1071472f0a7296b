//! Name and file resolution: which bundled file a path or an import means.

mod displaced;
mod files;
mod index;
pub mod modules;
mod readings;
mod working;

pub use displaced::displaced;
pub use files::{Files, Places};
