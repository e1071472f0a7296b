//! `skillvet completions`: prints a shell's completion script.

use clap::Args;
use clap_complete::Shell;

use crate::cli::output::{self, Color};
use crate::cli::{Error, Status, definitions};

#[derive(Debug, Args)]
pub struct Arguments {
    /// The shell to complete in
    #[arg(value_enum)]
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    // clap_complete panics when a write fails, so it never sees the real output.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut definitions(), "skillvet", &mut script);
    output::to_stdout(Color::Never, |out, _| out.write_all(&script))?;
    Ok(Status::Success)
}
