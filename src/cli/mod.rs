//! The command line: one file per command.

/// Runs the `skillvet` command with the process's arguments.
pub fn run_command_line() -> std::process::ExitCode {
    todo!()
}
