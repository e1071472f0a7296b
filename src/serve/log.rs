//! What the operator is told while the server runs.

use std::io::{self, Write};

use crate::report::escape::visible;

/// One line on standard error, whatever `text` holds. A closed stream does not stop the server.
pub fn log(text: &str) {
    let _ = writeln!(io::stderr(), "skillvet: {}", visible(text));
}
