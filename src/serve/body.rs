//! Reads a request's body, within limits on its size and time, and on all bodies together.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::rejection::Rejection;

pub struct Received {
    pub bytes: Vec<u8>,
    _room: OwnedSemaphorePermit,
}

pub struct BodyReader {
    /// One permit for each byte. They are taken as bytes arrive, so a mere claim holds none.
    room: Arc<Semaphore>,
    max_bytes: usize,
    time: Duration,
}

impl BodyReader {
    /// It holds as much as `bodies` of the largest size.
    pub fn new(max_bytes: usize, bodies: usize, time: Duration) -> Self {
        let room = max_bytes.saturating_mul(bodies).min(Semaphore::MAX_PERMITS);
        Self {
            room: Arc::new(Semaphore::new(room)),
            max_bytes,
            time,
        }
    }

    pub async fn read(&self, body: Body) -> Result<Received, Rejection> {
        timeout(self.time, self.read_untimed(body))
            .await
            .map_err(|_| {
                let why = format!("the body did not arrive within {} s", self.time.as_secs());
                Rejection::new(StatusCode::REQUEST_TIMEOUT, why)
            })?
    }

    async fn read_untimed(&self, mut body: Body) -> Result<Received, Rejection> {
        // Before the first read, which tells a waiting client to go on.
        self.check_size(body.size_hint().lower())?;
        let (mut bytes, mut room) = (Vec::new(), self.reserve(0)?);
        while let Some(frame) = poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await {
            let frame =
                frame.map_err(|_| Rejection::bad_request("the body is malformed or cut short"))?;
            let chunk = frame.into_data().unwrap_or_default();
            self.check_size((bytes.len() + chunk.len()) as u64)?;
            room.merge(self.reserve(chunk.len())?);
            bytes.extend_from_slice(&chunk);
        }
        Ok(Received { bytes, _room: room })
    }

    fn check_size(&self, bytes: u64) -> Result<(), Rejection> {
        if bytes <= self.max_bytes as u64 {
            return Ok(());
        }
        let why = format!("the body is past the limit of {} MiB", self.max_bytes >> 20);
        Err(Rejection::new(StatusCode::PAYLOAD_TOO_LARGE, why))
    }

    fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Rejection> {
        let permits = u32::try_from(bytes).unwrap_or(u32::MAX);
        let room = Arc::clone(&self.room).try_acquire_many_owned(permits);
        room.map_err(|_| Rejection::busy("the server holds as many bytes of requests as it may"))
    }
}
