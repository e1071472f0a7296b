//! The `skillvet` command.

fn main() -> std::process::ExitCode {
    skillvet::run_command_line()
}
