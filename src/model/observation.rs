//! What became of running a package in the sandbox.

use super::Capability;
use super::words::spelled_enum;

/// All of its text is redacted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Observation {
    pub runs: Vec<Run>,
    /// What it was seen to do, each at the entry point that did it.
    pub capabilities: Vec<Capability>,
    /// Those of them that the analysis did not foresee.
    pub unpredicted: Vec<Capability>,
    /// The scripts and programs that no run opened.
    pub unreached: Vec<String>,
}

/// One entry point's run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Run {
    pub command: String,
    pub file: String,
    pub member: Option<String>,
    pub line: usize,
    pub ending: Ending,
    /// Why it did not finish.
    pub reason: Option<String>,
}

spelled_enum! {
    pub(crate) enum Ending {
        Finished = "finished",
        Failed = "failed",
        /// It came to its end, but lacked a program or package on the way.
        Partial = "partial",
        /// A limit ended it.
        Stopped = "stopped",
        NotStarted = "not-started",
    }
}

spelled_enum! {
    /// The outcome of G3.
    pub(crate) enum SandboxGate {
        Passed = "passed",
        /// Nothing was seen to be wrong, but too little ran.
        Inconclusive = "inconclusive",
        Failed = "failed",
    }
}

impl Observation {
    /// How the reason of a gap in the observation starts.
    pub const CUT: &str = "not wholly observed: ";

    /// Whether every entry point started, and at least one came to its end.
    pub fn is_conclusive(&self) -> bool {
        let any = |ending| self.runs.iter().any(|run| run.ending == ending);
        let unseen = [Ending::NotStarted, Ending::Partial, Ending::Stopped];
        any(Ending::Finished) && !unseen.into_iter().any(any)
    }
}
