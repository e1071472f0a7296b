//! Measures skillvet against a parse-only floor, other scanners and larger input.
//!
//!     cargo bench --bench speed -- MIRROR
//!
//! `docs/contributing/benchmarks.md` gives the method.

mod bench;
#[path = "../common/mod.rs"]
mod common;
mod floor;
mod job;
mod parts;
mod peers;
mod reports;
mod sample;
mod skills;

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, ValueEnum};

use bench::{Bench, THREADS};
use common::target::conclude;

/// The floor runs in this program, and must allocate as skillvet does.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures skillvet's speed. Exits 1 if a target is missed, and 2 if a measurement fails.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench speed --")]
struct Options {
    /// A folder of skills
    mirror: Option<PathBuf>,
    /// Runs only these parts
    #[arg(long, value_delimiter = ',', value_name = "PARTS")]
    only: Vec<Part>,
    /// The build to measure
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_skillvet"))]
    skillvet: PathBuf,
    /// Where install-peers put the other scanners
    #[arg(long, value_name = "DIR", default_value = "target/peers")]
    peers: PathBuf,
    /// Runs only these peers
    #[arg(long, value_delimiter = ',', value_name = "PEERS")]
    against: Vec<peers::Name>,
    /// Compares with the peers on every Nth skill
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// How often each measurement is taken
    #[arg(long, value_name = "N", default_value = "3")]
    rounds: NonZeroUsize,
    /// Is the floor: parses the mirror, and measures nothing
    #[arg(long)]
    parse: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// CPU time against the floor, and peak memory
    Floor,
    /// Two threads against one
    Threads,
    /// One skill in a new process
    Typical,
    /// Ten times the skills
    Skills,
    /// A file ten times the size
    Files,
    /// CPU time against the other scanners
    Peers,
}

fn main() -> ExitCode {
    let mut options = Options::parse();
    let outcome = match options.mirror.take() {
        // A bare `cargo bench` or `cargo test --all-targets` comes here.
        None => Options::command().print_help().map(|()| ExitCode::SUCCESS),
        Some(mirror) if options.parse => floor::run(&mirror, THREADS).map(|tally| {
            println!("{tally}");
            ExitCode::SUCCESS
        }),
        Some(mirror) => run(&mirror, options),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run(mirror: &Path, options: Options) -> io::Result<ExitCode> {
    let bench = Bench::new(mirror, options)?;
    let parts = match bench.options.only.as_slice() {
        [] => Part::value_variants(),
        chosen => chosen,
    };
    if parts.contains(&Part::Peers) {
        peers::require(&bench)?;
    }
    println!("Each row has the median times, the highest memory and the number of runs.");
    let mut targets = Vec::new();
    for part in parts {
        targets.extend(match part {
            Part::Floor => parts::floor(&bench),
            Part::Threads => parts::threads(&bench),
            Part::Typical => parts::typical(&bench),
            Part::Skills => parts::more_skills(&bench),
            Part::Files => parts::larger_files(&bench),
            Part::Peers => peers::compare(&bench),
        }?);
    }
    Ok(conclude(&targets))
}
