//! Runs a job again, on a fresh disk, when a run was kept from going on: by a port on which
//! nothing listened, or by a sleep that outlasted its time.

use super::ObserveError;
use super::protocol::{Job, Limit, Record, RunRecord};
use super::trace::Call;
use crate::catalog::sandbox::SANDBOX;
use crate::model::{MAX_OBSERVED_LISTENERS, MAX_OBSERVED_ROUNDS};

/// The stand-in listens on these at every address. Others would be in the way of a skill's own server.
pub const USUAL_PORTS: [u16; 3] = [53, 80, 443];

pub fn run(
    mut job: Job,
    run: impl Fn(&Job) -> Result<Record, ObserveError>,
) -> Result<Record, ObserveError> {
    let mut record = Record::default();
    if job.tasks.is_empty() {
        return Ok(record);
    }
    for _ in 0..MAX_OBSERVED_ROUNDS {
        let earlier = std::mem::replace(&mut record, run(&job)?);
        for (run, earlier) in record.runs.iter_mut().zip(earlier.runs) {
            keep(run, earlier);
        }
        if !adapt(&mut job, &record) {
            break;
        }
    }
    Ok(record)
}

/// Nothing that was seen is lost because a later round went another way.
fn keep(run: &mut RunRecord, earlier: RunRecord) {
    run.trace.events.splice(..0, earlier.trace.events);
    run.exchanges.splice(..0, earlier.exchanges);
    run.opened.extend(earlier.opened);
    for (path, change) in earlier.changes {
        run.changes.entry(path).or_insert(change);
    }
}

fn may_be_waiting(run: &RunRecord) -> bool {
    let mut programs = run
        .trace
        .events
        .iter()
        .filter_map(|event| match &event.call {
            Call::Execute { path, .. } => Some(path),
            _ => event.by.as_ref(),
        });
    run.trace.ends_asleep || programs.any(|program| SANDBOX.timer_programs.matches(program))
}

/// Returns whether another round could show more.
fn adapt(job: &mut Job, record: &Record) -> bool {
    let mut has_changed = false;
    job.zone = record.zone.clone();
    for (task, run) in job.tasks.iter_mut().zip(&record.runs) {
        if run.limit == Some(Limit::Time) && may_be_waiting(run) && !task.skips_sleep {
            (task.skips_sleep, has_changed) = (true, true);
        }
        for event in &run.trace.events {
            if let Call::Connect(to) = event.call
                && !(to.ip().is_loopback() || to.ip().is_unspecified() || to.port() == 0)
                && !(to.is_ipv4() && USUAL_PORTS.contains(&to.port()))
                && job.listeners.len() < MAX_OBSERVED_LISTENERS
            {
                has_changed |= job.listeners.insert(to);
            }
        }
    }
    has_changed
}
