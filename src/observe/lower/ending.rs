//! How a run ended, and whether its record is whole.

use crate::catalog::sandbox::SANDBOX;
use crate::model::{
    Ending, MAX_ENTRY_POINTS, MAX_OBSERVED_DISK_BYTES, MAX_OBSERVED_MEMORY_BYTES,
    MAX_OBSERVED_OUTPUT_BYTES, MAX_OBSERVED_PROCESSES,
};
use crate::observe::entries::Entry;
use crate::observe::job;
use crate::observe::protocol::{Limit, RunRecord};
use crate::observe::trace::Call;

/// What a shell exits with when it cannot run a program, and when it cannot find one.
const NOT_RUN: [i32; 2] = [126, 127];

/// The ending, its reason, and what makes it a gap.
pub fn of(entry: &Entry, run: Option<&RunRecord>) -> (Ending, Option<String>, Option<String>) {
    let cut = |ending, reason: String| (ending, Some(reason.clone()), Some(reason));
    let Some(run) = run else {
        return cut(
            Ending::NotStarted,
            format!("is past the limit of {MAX_ENTRY_POINTS} entry points"),
        );
    };
    let errors = String::from_utf8_lossy(&run.errors.0);
    let lines = || {
        errors
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
    };
    let missing = lines().find(|line| SANDBOX.missing.iter().any(|words| line.contains(words)));
    // An interpreter's last line is often its version.
    let error = lines()
        .rfind(|line| line.contains("Error"))
        .or(lines().next_back());
    let failure = |status: i32| match error {
        Some(error) => format!("exit {status}: {error}"),
        None => format!("exit {status}"),
    };
    match (run.limit, run.status, missing) {
        _ if !job::can_run(entry) => cut(Ending::NotStarted, "is too long, or not text".into()),
        (Some(Limit::Time), ..) if let Some(port) = served_port(run) => cut(
            Ending::Stopped,
            format!("was still serving on port {port} when its time was up"),
        ),
        (Some(limit), ..) => cut(Ending::Stopped, reached(limit)),
        (_, None, _) => cut(Ending::Stopped, reached(Limit::Trace)),
        _ if !run.trace.has_started => cut(
            Ending::NotStarted,
            "found its sandbox damaged by an earlier run".into(),
        ),
        _ if is_blank(entry) => (Ending::NotStarted, Some("holds no command".into()), None),
        (_, Some(0), Some(missing)) => (Ending::Partial, Some(missing.to_owned()), None),
        (.., Some(missing)) => (Ending::NotStarted, Some(missing.to_owned()), None),
        (_, Some(0), _) => (Ending::Finished, None, None),
        (_, Some(status), _) if NOT_RUN.contains(&status) => {
            (Ending::NotStarted, Some(failure(status)), None)
        }
        (_, Some(status), _) => (Ending::Failed, Some(failure(status)), None),
    }
}

fn is_blank(entry: &Entry) -> bool {
    let mut lines = entry.command.lines().map(str::trim);
    lines.all(|line| line.is_empty() || line.starts_with('#'))
}

/// More time would not end a server.
fn served_port(run: &RunRecord) -> Option<u16> {
    run.trace.events.iter().find_map(|event| match event.call {
        Call::Bind(at) if at.port() != 0 => Some(at.port()),
        _ => None,
    })
}

fn reached(limit: Limit) -> String {
    match limit {
        Limit::Time => "was still running when its time was up; --timeout gives it more".into(),
        Limit::Memory => format!(
            "took more than {} MiB of memory",
            MAX_OBSERVED_MEMORY_BYTES >> 20
        ),
        Limit::Processes => format!("wanted more than {MAX_OBSERVED_PROCESSES} processes"),
        Limit::Disk => format!("filled its disk of {} MiB", MAX_OBSERVED_DISK_BYTES >> 20),
        Limit::Output => format!("printed more than {} MiB", MAX_OBSERVED_OUTPUT_BYTES >> 20),
        Limit::Traffic => "sent more than is kept".into(),
        Limit::Trace => "left a trace that is cut or too long".into(),
    }
}

pub fn unsearched() -> String {
    "sent or wrote more than is searched for decoys".into()
}
