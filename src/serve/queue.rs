//! Waiting for one's turn, which must end soon either way.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::rejection::Rejection;
use crate::model::SERVE_QUEUE_WAIT;

/// A request whose client has gone leaves the queue at once.
pub async fn wait_for(
    turns: &Arc<Semaphore>,
    what: &str,
) -> Result<OwnedSemaphorePermit, Rejection> {
    let turn = timeout(SERVE_QUEUE_WAIT, Arc::clone(turns).acquire_owned()).await;
    turn.ok().and_then(Result::ok).ok_or_else(|| {
        let seconds = SERVE_QUEUE_WAIT.as_secs();
        Rejection::busy(format!("the request waited {seconds} s for {what}"))
    })
}
