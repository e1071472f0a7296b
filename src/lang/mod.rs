//! Front ends. Each lowers one language to the shared form, and emits what is embedded in it as a
//! node, which `driver` expands. Knows nothing of severity or output.

mod batch;
mod block;
mod calls;
mod chunks;
pub mod codec;
pub mod declared;
mod disguise;
mod driver;
mod embed;
pub mod form;
mod go;
mod grammars;
mod guess;
mod html;
mod javascript;
mod load_time;
mod markdown;
mod origin;
mod powershell;
pub mod prose;
mod python;
mod recipes;
mod request;
mod ruby;
mod shell;
mod snippet;
mod surfaces;
mod syntax;
mod unclosed;

pub use driver::{file, followed_page, instructions, orders, page, script, settings};
pub use guess::guess;
pub use origin::Origin;
pub use unclosed::unclosed_block;
