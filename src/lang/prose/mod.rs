//! The front end for sentences, in four stages. None imports a later one.
//!
//! 1. Tokens: `token` splits the text, and `term` gives the pieces their word classes.
//! 2. Clauses: `clause` finds the verbs and their moods, and `sentence` holds the result.
//! 3. Acts: verbs get objects and destinations in `acts`, or fill a `frame`.
//! 4. Context: in `context`, the surrounding text decides each act's stance and marks.

mod acts;
mod clause;
pub(super) mod context;
mod frame;
mod gist;
mod grammar;
mod sentence;
mod term;
mod token;
mod watch;

pub use frame::check_frames;
pub use gist::{Gist, gists, private_data};
pub use watch::watch_frames;

pub use super::driver::aside;
