//! Takes the sandbox's place on systems that have none.

use super::ObserveError;
use super::protocol::{Job, Record};

pub enum Sandbox {}

impl Sandbox {
    pub fn find() -> Result<Self, ObserveError> {
        Err(ObserveError::Unsupported)
    }

    pub fn run(&self, _: &Job) -> Result<Record, ObserveError> {
        match *self {}
    }
}

pub fn supervise() -> Result<(), ObserveError> {
    Err(ObserveError::Unsupported)
}
