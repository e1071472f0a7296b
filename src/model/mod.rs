//! The shared vocabulary: spans, behaviours, findings, verdicts and the report.
//! Knows no other module.

mod address;
mod advisory;
mod behaviour;
mod change;
mod class;
mod combination;
mod exemption;
mod finding;
mod fold;
mod grant;
mod inspection;
mod installed;
mod limits;
mod listing;
mod llm;
mod mark;
mod measurement;
mod observation;
mod packed;
mod report;
mod source;
mod span;
mod stance;
mod standing;
mod traits;
mod verdict;
mod words;

pub(crate) use address::{Checksum, Mention, UsedAddress};
pub(crate) use advisory::{AdvisoryUse, Database};
pub(crate) use behaviour::{Action, Behaviour, Flow, Hop, Target};
pub(crate) use change::{
    Change, ChangeKind, Comparison, Described, Destination, Exposure, Identity, Novelty, Subject,
    Watched,
};
pub(crate) use class::Class;
pub(crate) use combination::{Chain, Channel, Combinations, Component, End, Fix, Hub, LinkKind};
pub(crate) use exemption::Exemption;
pub(crate) use finding::Ruling;
pub use finding::{Category, Excerpt, Finding, Location, Step};
pub(crate) use fold::{Fold, Share};
pub(crate) use grant::{Grant, Proposal, Unresolved};
pub(crate) use inspection::{
    ExampleFailure, FailureKind, InspectedBehaviour, InspectedFlow, InspectedHit, InspectedHop,
    InspectedPackage, Inspection, Mismatch, Nearest, TestRun,
};
pub(crate) use installed::{
    Approval, Approvals, Edit, Installed, Loader, Placement, Scope, Shadow,
};
pub(crate) use limits::*;
pub(crate) use listing::{Facts, Listing};
pub(crate) use llm::{
    Assessment, Claim, Effect, Fit, LlmUse, Opinion, Outcome, PurposeView, Quote, Signals,
};
pub(crate) use mark::{Mark, Marks};
pub(crate) use measurement::{MeasuredPart, Measurement, PartKind, Tally};
pub(crate) use observation::{Ending, Observation, Run, SandboxGate};
pub(crate) use packed::{file_name, name_real_file};
pub use report::{
    Alignment, Capability, CapabilityKind, Exclusion, Gap, PackageKind, Report, Skill, Undeclared,
};
pub(crate) use report::{FileRecord, Ledger};
pub(crate) use source::{SourceKind, SourceRecord};
pub(crate) use span::{FileId, Span};
pub use stance::Stance;
pub(crate) use standing::{
    FailOn, Notice, NoticeKind, PolicyOrigin, PolicyUse, Provenance, Suppression, Suppressor, Tier,
    Trust,
};
pub(crate) use traits::{Alarm, Indicator, IndicatorKind, Port, Role, Sketch, Spot, Traits};
pub use verdict::{Confidence, Severity, Verdict};
pub(crate) use words::spelled_enum;
