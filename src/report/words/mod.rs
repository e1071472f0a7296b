//! The wording that formats share. Nothing here is escaped yet.

pub mod acceptance;
pub mod advisories;
mod change;
pub mod combinations;
mod finding;
mod footing;
pub mod installed;
pub mod llm;
pub mod observation;
pub mod opening;
pub mod source;

pub use change::{Shift, existing_in, rank, remark, shifts, suppressed_in, tallies};
pub use finding::{
    APART, APART_HEADING, APART_MEANING, WORSE, also_at, gap_statement, gaps, is_worse,
    line_in_file, marks, other_places, place, statement, undeclared, worst_first,
};
pub use footing::{footing, gates_not_run, trust_statement};
