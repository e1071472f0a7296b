//! A scanner with its worker processes, and the queue for those. A reload replaces it whole.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::queue::wait_for;
use super::rejection::Rejection;
use super::{ServeError, Settings};
use crate::audit::{Marketplace, Unpacked, UploadWorkers};
use crate::model::{Report, Skill};
use crate::scan::Scanner;

pub struct Judge {
    pub scanner: Scanner,
    pub workers: UploadWorkers,
    /// One permit for each worker.
    idle: Arc<Semaphore>,
}

impl Judge {
    pub fn start(settings: &Settings) -> Result<Self, ServeError> {
        let scanner = (settings.load_scanner)().map_err(ServeError::Scanner)?;
        let workers = UploadWorkers::start(&scanner, &settings.advisories, settings.limits)?;
        Ok(Self {
            idle: Arc::new(Semaphore::new(workers.count())),
            scanner,
            workers,
        })
    }

    /// The right to use a worker, in the order of asking.
    pub async fn turn(&self) -> Result<OwnedSemaphorePermit, Rejection> {
        wait_for(&self.idle, "a worker").await
    }

    /// The same, if a worker is idle now.
    pub fn spare_turn(&self) -> Option<OwnedSemaphorePermit> {
        Arc::clone(&self.idle).try_acquire_owned().ok()
    }

    /// From a worker's analysis to verdicts, as a scan would give them.
    pub fn conclude(
        &self,
        unpacked: Unpacked,
        publisher: Option<&str>,
        marketplace: &Marketplace,
    ) -> Report {
        let Unpacked {
            mut report,
            parents,
        } = unpacked;
        let check = |skill: &mut Skill| marketplace.judge_upload(skill, publisher);
        report.policy = self.scanner.conclude(&mut report.skills, &parents, check);
        report
    }
}
