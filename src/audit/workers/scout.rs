//! Searches the mirror. An archive has to be listed to find its packages, and its author chose
//! every byte, so a worker lists it first. One that crashes or stalls the worker is a gap.

use super::process::Worker;
use super::protocol::{Order, Setup};
use super::watchdog::{Slot, Watchdog};
use crate::audit::{AuditError, Request};
use crate::package::{ArchiveAddress, Discovery};
use crate::scan::Scanner;

pub fn search(scanner: &Scanner, request: &Request) -> Result<Discovery, AuditError> {
    let (slot, setup) = (&Slot::default(), Setup::for_audit(scanner, request));
    let limits = request.limits;
    let _watchdog = Watchdog::start(vec![slot.clone()], limits.timeout)?;
    let (mut idle, mut trouble) = (None::<Worker>, None::<AuditError>);
    let mut scout = |archive: ArchiveAddress| -> Result<(), String> {
        let start = || Worker::start(slot, &setup, limits);
        let started = trouble
            .take()
            .map_or_else(|| idle.take().map_or_else(start, Ok), Err);
        // No worker can be had, which ends the audit once the search returns.
        let mut worker = started.map_err(|error| trouble.insert(error).to_string())?;
        let answer = worker.ask::<()>(&Order::Scout(archive));
        idle = answer.is_ok().then_some(worker);
        answer.map_err(|failure| failure.reason)
    };
    let found = scanner.discover(request.mirror, &mut scout)?;
    trouble.map_or(Ok(found), Err)
}
