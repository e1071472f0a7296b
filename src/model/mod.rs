//! The shared vocabulary: spans, behaviours, findings, verdicts and the report.
//! Knows no other module.

mod finding;
mod limits;
mod report;
mod span;
mod stance;
mod verdict;
mod words;

pub use finding::{Category, Excerpt, Finding, Location, Step};
pub(crate) use limits::*;
pub use report::{
    Alignment, Capability, CapabilityKind, Exclusion, Gap, PackageKind, Report, Skill,
};
pub(crate) use span::{FileId, Span};
pub use stance::Stance;
pub use verdict::{Confidence, Severity, Verdict};
