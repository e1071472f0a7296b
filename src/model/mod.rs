//! The shared vocabulary: spans, behaviours, findings, verdicts and the report.
//! Knows no other module.

mod behaviour;
mod class;
mod finding;
mod limits;
mod mark;
mod report;
mod span;
mod stance;
mod verdict;
mod words;

pub(crate) use behaviour::{Action, Behaviour, Flow, Hop, Target};
pub(crate) use class::Class;
pub use finding::{Category, Excerpt, Finding, Location, Step};
pub(crate) use limits::*;
pub(crate) use mark::{Mark, Marks};
pub use report::{
    Alignment, Capability, CapabilityKind, Exclusion, Gap, PackageKind, Report, Skill,
};
pub(crate) use span::{FileId, Span};
pub use stance::Stance;
pub use verdict::{Confidence, Severity, Verdict};
