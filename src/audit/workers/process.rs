//! A worker process as its parent sees it: starting it, asking it, and telling how it died.

use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Limits;
use super::protocol::{Reply, Setup, receive, send};
use super::watchdog::Slot;
use crate::audit::AuditError;
use crate::model::MAX_RESULT_BYTES;

/// The hidden command that runs [`super::serve`].
const COMMAND: &str = "audit-worker";
const START_ATTEMPTS: usize = 3;
/// Holds the server's token, which no worker may inherit.
pub const TOKEN_VARIABLE: &str = "SKILLVET_TOKEN";

pub struct Worker {
    slot: Slot,
    limits: Limits,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

/// Why a package has no analysis. The worker that met it is not used again.
pub struct Failure {
    pub reason: String,
    pub is_timeout: bool,
}

impl Worker {
    pub fn start(slot: &Slot, setup: &Setup, limits: Limits) -> Result<Self, AuditError> {
        let mut reason = String::new();
        for _ in 0..START_ATTEMPTS {
            let spawned = Self::spawn(slot, limits);
            let mut worker = spawned.map_err(|error| AuditError::Worker(error.to_string()))?;
            match worker.ask(setup) {
                Ok(()) => return Ok(worker),
                Err(failure) => reason = failure.reason,
            }
        }
        Err(AuditError::Worker(reason))
    }

    fn spawn(slot: &Slot, limits: Limits) -> io::Result<Self> {
        let mut child = Command::new(own_program()?)
            .arg(COMMAND)
            .env_remove("RUST_BACKTRACE")
            .env_remove(TOKEN_VARIABLE)
            // The allocator would otherwise map a gibibyte for use before the limit on memory is set.
            .env("MIMALLOC_ARENA_EAGER_COMMIT", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        slot.hold(child);
        Ok(Self {
            slot: slot.clone(),
            limits,
            input,
            output: BufReader::new(output),
        })
    }

    pub fn ask<T: DeserializeOwned>(&mut self, order: &impl Serialize) -> Result<T, Failure> {
        self.ask_about(order, &[])
    }

    /// Like [`Worker::ask`], for an order that `bytes` follow.
    pub fn ask_about<T: DeserializeOwned>(
        &mut self,
        order: &impl Serialize,
        bytes: &[u8],
    ) -> Result<T, Failure> {
        let reply = self.slot.timed(|| {
            send(&mut self.input, order)?;
            self.input.write_all(bytes)?;
            receive(&mut self.output)
        });
        let reply: Reply<T> = reply.map_err(|error| self.explain(&error))?;
        reply.map_err(|reason| Failure {
            reason,
            is_timeout: false,
        })
    }

    fn explain(&self, error: &io::Error) -> Failure {
        let is_timeout = self.slot.is_overdue();
        let (status, last_words) = self.end().unzip();
        let reason = if is_timeout {
            let seconds = self.limits.timeout.as_secs();
            format!("its analysis timed out, at the limit of {seconds} s")
        } else if error.kind() == io::ErrorKind::FileTooLarge {
            let limit = MAX_RESULT_BYTES >> 20;
            format!("its result is past the limit of {limit} MiB")
        } else if last_words.is_some_and(|words| words.contains("allocat")) {
            let limit = self.limits.memory_mib;
            format!("its analysis ran out of memory, at the limit of {limit} MiB")
        } else {
            let how = status.map_or(error.to_string(), |status| status.to_string());
            format!("skillvet crashed on this package ({how})")
        };
        Failure { reason, is_timeout }
    }

    /// Ends the process, and returns its status and what it wrote to standard error.
    fn end(&self) -> Option<(ExitStatus, String)> {
        let (mut child, status) = self.slot.end()?;
        let mut last_words = Vec::new();
        child.stderr.take()?.read_to_end(&mut last_words).ok()?;
        Some((status, String::from_utf8_lossy(&last_words).into_owned()))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}

/// A server outlives an upgrade of its program's file, and Linux still has the old one.
fn own_program() -> io::Result<PathBuf> {
    let file = std::env::current_exe()?;
    let is_replaced = cfg!(target_os = "linux") && !file.exists();
    Ok(if is_replaced {
        "/proc/self/exe".into()
    } else {
        file
    })
}
