//! What all requests share.

use std::sync::{Arc, Mutex};

use tokio::sync::Semaphore;

use super::body::BodyReader;
use super::database::Database;
use super::judge::Judge;
use super::metrics::Metrics;
use super::{ServeError, Settings};
use crate::model::{MAX_DECISION_BYTES, SERVE_BUFFERED_UPLOADS};
use crate::support::locked;

pub struct Server {
    pub settings: Settings,
    pub database: Database,
    pub metrics: Metrics,
    pub upload_bodies: BodyReader,
    pub decision_bodies: BodyReader,
    /// One permit for each upload that may be analysed or waiting.
    pub places: Arc<Semaphore>,
    all_places: usize,
    /// Requests that read or write much of the database do so one at a time, of each kind.
    pub deciding: Arc<Semaphore>,
    pub listing: Arc<Semaphore>,
    pub rendering: Arc<Semaphore>,
    judge: Mutex<Arc<Judge>>,
}

impl Server {
    pub fn start(settings: Settings) -> Result<Self, ServeError> {
        let database = Database::open(&settings.database)?;
        let judge = Judge::start(&settings)?;
        let all_places = judge.workers.count() + settings.queue;
        let reader =
            |max_bytes| BodyReader::new(max_bytes, SERVE_BUFFERED_UPLOADS, settings.read_timeout);
        Ok(Self {
            database,
            metrics: Metrics::new(),
            upload_bodies: reader(settings.max_upload_bytes),
            decision_bodies: reader(MAX_DECISION_BYTES),
            places: Arc::new(Semaphore::new(all_places)),
            all_places,
            deciding: Arc::new(Semaphore::new(1)),
            listing: Arc::new(Semaphore::new(1)),
            rendering: Arc::new(Semaphore::new(1)),
            judge: Mutex::new(Arc::new(judge)),
            settings,
        })
    }

    pub fn judge(&self) -> Arc<Judge> {
        Arc::clone(&locked(&self.judge))
    }

    pub fn uploads_in_flight(&self) -> usize {
        self.all_places - self.places.available_permits()
    }

    /// Uploads in hand finish with the old workers, which end after the last of them.
    pub fn reload(&self) -> Result<(), ServeError> {
        let judge = Arc::new(Judge::start(&self.settings)?);
        let _old = std::mem::replace(&mut *locked(&self.judge), judge);
        Ok(())
    }
}
