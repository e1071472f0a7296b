//! What a rule writer reads: a package's behaviours, a run of the rules' examples, and a measurement.

pub mod examples;
pub mod json;
pub mod measurement;
pub mod text;
