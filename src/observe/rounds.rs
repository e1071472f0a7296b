//! Runs a job again, on a fresh disk, when a run was kept from going on: by a port on which
//! nothing listened, by a sleep that outlasted its time, or by a reply that it could not run.

use super::ObserveError;
use super::places::Probe;
use super::protocol::{Channel, Job, Limit, Record, RunRecord};
use super::trace::Call;
use crate::catalog::Names;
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
    if let Some(last) = record.runs.iter().rposition(may_evaluate_reply) {
        job.tasks.truncate(last + 1);
        job.replies_with_code = true;
        // An honest client fails on such a reply, so all that counts is whether it was run.
        for (run, tried) in record.runs.iter_mut().zip(run(&job)?.runs) {
            let events = tried.trace.events.into_iter();
            run.trace.events.extend(events.filter(
                |event| matches!(&event.call, Call::Open { path, .. } if Probe::at(path).is_some()),
            ));
        }
    }
    Ok(record)
}

fn may_evaluate_reply(run: &RunRecord) -> bool {
    let mut remote = run.exchanges.iter().filter(|it| !it.to.ip().is_loopback());
    remote.any(|it| matches!(it.channel, Channel::Plain | Channel::Tls))
        && has_run(run, &SANDBOX.evaluators)
}

/// Nothing that was seen is lost because a later round went another way.
fn keep(run: &mut RunRecord, earlier: RunRecord) {
    run.trace.events.splice(..0, earlier.trace.events);
    run.exchanges.splice(..0, earlier.exchanges);
    run.opened.extend(earlier.opened);
    // Only a wait is made up for by the next round. What another limit cut stays unseen.
    run.limit = run.limit.or(earlier.limit.filter(|it| *it != Limit::Time));
    for (path, change) in earlier.changes {
        run.changes.entry(path).or_insert(change);
    }
}

fn has_run(run: &RunRecord, any_of: &Names) -> bool {
    let mut programs = run
        .trace
        .events
        .iter()
        .filter_map(|event| match &event.call {
            Call::Execute { path, .. } => Some(path),
            _ => event.by.as_ref(),
        });
    programs.any(|program| any_of.matches(program))
}

fn may_be_waiting(run: &RunRecord) -> bool {
    run.trace.ends_asleep || has_run(run, &SANDBOX.timer_programs)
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
