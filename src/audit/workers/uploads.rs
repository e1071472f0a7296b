//! Worker processes that stay ready for a server's uploads.

use std::sync::Mutex;

use super::Limits;
use super::process::Worker;
use super::protocol::{Duty, Order, Setup};
use super::upload::{StoredUpload, Unpacked};
use super::watchdog::{Slot, Watchdog};
use crate::advisory::Choice;
use crate::audit::AuditError;
use crate::scan::Scanner;
use crate::support::locked;

/// Why an upload has no analysis.
#[derive(Debug, thiserror::Error)]
pub enum UploadError {
    /// It is no archive, or holds no package.
    #[error("{0}")]
    Unusable(String),
    #[error("the upload was not judged: {0}")]
    TimedOut(String),
    /// Its worker died, or ran into another limit.
    #[error("the upload was not judged: {0}")]
    Failed(String),
    #[error(transparent)]
    NoWorker(#[from] AuditError),
}

/// At most [`UploadWorkers::count`] threads may use it at once.
pub struct UploadWorkers {
    setup: Setup,
    limits: Limits,
    slots: Vec<Slot>,
    /// The last one is used first, since it has the most loaded already.
    idle: Mutex<Vec<(Slot, Option<Worker>)>>,
    _watchdog: Watchdog,
}

impl UploadWorkers {
    /// `advisories` is how the scanner came by its own.
    pub fn start(
        scanner: &Scanner,
        advisories: &Choice,
        limits: Limits,
    ) -> Result<Self, AuditError> {
        let setup = Setup::new(scanner, advisories, limits, Duty::Uploads);
        let slots: Vec<_> = (0..scanner.jobs()).map(|_| Slot::default()).collect();
        let _watchdog = Watchdog::start(slots.clone(), limits.timeout)?;
        let start = |slot: &Slot| Ok((slot.clone(), Some(Worker::start(slot, &setup, limits)?)));
        let idle = slots.iter().map(start).collect::<Result<_, AuditError>>()?;
        Ok(Self {
            idle: Mutex::new(idle),
            setup,
            limits,
            slots,
            _watchdog,
        })
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// Analyses the archive in `bytes`, which reports call `name`.
    pub fn analyse(&self, name: &str, bytes: &[u8]) -> Result<Unpacked, UploadError> {
        let order = Order::Upload {
            name: name.to_owned(),
            length: bytes.len(),
        };
        let answer = self
            .with_worker(|worker| worker.ask_about::<Result<StoredUpload, String>>(&order, bytes));
        match answer? {
            Ok(Ok(stored)) => Ok(stored.into()),
            Ok(Err(cause)) => Err(UploadError::Unusable(cause)),
            Err(failure) if failure.is_timeout => Err(UploadError::TimedOut(failure.reason)),
            Err(failure) => Err(UploadError::Failed(failure.reason)),
        }
    }

    /// Fails if the next upload would find no worker.
    pub fn check(&self) -> Result<(), AuditError> {
        self.with_worker(|_| ())
    }

    /// Ends every worker, even in the middle of an upload.
    pub fn end(&self) {
        self.slots.iter().for_each(|slot| drop(slot.end()));
    }

    /// A worker that has ended, on an earlier upload or since, is replaced first.
    fn with_worker<T>(&self, work: impl FnOnce(&mut Worker) -> T) -> Result<T, AuditError> {
        let idle = locked(&self.idle).pop();
        let (slot, worker) = idle.ok_or_else(|| AuditError::Worker("all are busy".into()))?;
        let running = worker.filter(|_| slot.is_running());
        let start = || Worker::start(&slot, &self.setup, self.limits);
        let (outcome, worker) = match running.map_or_else(start, Ok) {
            Ok(mut worker) => (Ok(work(&mut worker)), Some(worker)),
            Err(error) => (Err(error), None),
        };
        locked(&self.idle).push((slot, worker));
        outcome
    }
}
