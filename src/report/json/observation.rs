//! What `observe` adds to a skill in the JSON report.

use serde::Serialize;

use super::WireCapability;
use crate::model::{Observation, Run};

#[derive(Serialize)]
pub struct WireObservation<'a> {
    runs: Vec<WireRun<'a>>,
    capabilities: Vec<WireCapability<'a>>,
    unpredicted: Vec<WireCapability<'a>>,
    unreached: &'a [String],
}

#[derive(Serialize)]
struct WireRun<'a> {
    command: &'a str,
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<&'a str>,
    line: usize,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

impl<'a> From<&'a Observation> for WireObservation<'a> {
    fn from(observation: &'a Observation) -> Self {
        let run = |run: &'a Run| WireRun {
            command: &run.command,
            file: &run.file,
            member: run.member.as_deref(),
            line: run.line,
            outcome: run.ending.as_str(),
            reason: run.reason.as_deref(),
        };
        Self {
            runs: observation.runs.iter().map(run).collect(),
            capabilities: observation.capabilities.iter().map(Into::into).collect(),
            unpredicted: observation.unpredicted.iter().map(Into::into).collect(),
            unreached: &observation.unreached,
        }
    }
}
