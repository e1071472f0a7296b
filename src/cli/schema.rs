//! `skillvet schema`: prints the JSON Schema of `skillvet.toml`.

use super::output::{self, Color};
use super::{Error, Status};
use crate::policy;
use crate::report::escape::write_json;

pub fn run(color: Color) -> Result<Status, Error> {
    output::to_stdout(color, |out, _| write_json(out, &policy::schema()))?;
    Ok(Status::Success)
}
