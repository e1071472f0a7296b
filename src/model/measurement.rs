//! What each part of the rules gives and costs, on skills whose labels are known.

use super::Verdict;
use super::words::spelled_enum;

spelled_enum! {
    pub(crate) enum PartKind {
        Frame = "frame",
        /// One alternative of a rule's `match`.
        Condition = "condition",
        /// An action with a class of target.
        Behaviour = "behaviour",
    }
}

pub(crate) struct Measurement {
    /// Every skill's verdict.
    pub honest: Vec<Verdict>,
    pub attacks: Vec<Verdict>,
    pub parts: Vec<MeasuredPart>,
}

pub(crate) struct MeasuredPart {
    pub kind: PartKind,
    /// A frame's id, a rule's id, or an action and a class.
    pub name: String,
    /// For a condition, its file and line, and its text with the predicates written out.
    pub source: Option<(String, usize, String)>,
    pub honest: Tally,
    pub attacks: Tally,
}

/// What one part does to one set of skills. The lists hold paths.
#[derive(Default)]
pub(crate) struct Tally {
    /// How many skills it occurs in, whatever comes of that.
    pub seen: usize,
    /// It supports a finding of `review` or `block` in these.
    pub flagged: Vec<String>,
    pub blocked: Vec<String>,
    /// These would pass without it.
    pub alone: Vec<String>,
}
