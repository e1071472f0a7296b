//! Runs skillvet, and measures its time and the memory of all its processes together.

use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, path::Path, thread};

use crate::common::process::{Cost, measure};
use crate::memory::{PEAK, family_kibibytes};

/// Reading `/proc` takes CPU time from the run, so a long one is sampled less often.
const SAMPLE_INTERVALS: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(500)];

/// Runs skillvet in `folder`, and prints a row for it. `line` is split at spaces.
pub fn run(folder: &Path, line: &str) -> io::Result<Cost> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_skillvet"));
    command
        .args(line.split(' '))
        .current_dir(folder)
        .stdout(Stdio::null());
    let (running, ended) = mpsc::channel();
    let mut sampler = None;
    let (mut cost, told) = measure(&mut command, &[0], |process| {
        sampler = Some(thread::spawn(move || peak_kibibytes(process, &ended)));
    })?;
    drop(running);
    let family = sampler.and_then(|sampler| sampler.join().ok());
    let family = family.unwrap_or_default() as f64 * 1024.0 / 1e6;
    cost.megabytes = cost.megabytes.max(family);
    let tally = told.lines().find(|line| line.starts_with("Audited"));
    let tally = tally.and_then(|line| line.split_once(": "));
    let tally = tally.map_or("", |(_, counts)| counts);
    cost.print(&format!("{line:<72} {tally}"));
    Ok(cost)
}

/// Samples until the sender of `ended` is dropped. Zero where there is no `/proc`.
fn peak_kibibytes(process: u32, ended: &Receiver<()>) -> u64 {
    let started = Instant::now();
    let [shortest, longest] = SAMPLE_INTERVALS;
    let interval = || (started.elapsed() / 100).clamp(shortest, longest);
    let mut peak = 0;
    while ended.recv_timeout(interval()) == Err(RecvTimeoutError::Timeout) {
        peak = peak.max(family_kibibytes(process, PEAK));
    }
    peak
}
