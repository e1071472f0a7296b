//! Decodes stored rows on a second thread, while the caller works on those before them.

use std::collections::VecDeque;
use std::sync::mpsc::{self, SendError, Sender};
use std::{iter, thread};

/// A batch is counted in stored bytes, so that huge results are not held many at a time.
const BATCH_BYTES: usize = 64 << 10;
const BATCHES_AHEAD: usize = 2;

/// What each job gives, in their order. Each comes with the number of bytes that it decodes.
pub fn read_ahead<T, J>(jobs: impl Iterator<Item = (usize, J)>) -> impl Iterator<Item = T>
where
    T: Send + 'static,
    J: FnOnce() -> T + Send + 'static,
{
    let run = |(batch, answer): (Vec<J>, Sender<Vec<T>>)| {
        // The caller may have stopped reading.
        let _ = answer.send(batch.into_iter().map(|job| job()).collect());
    };
    let (batches, received) = mpsc::channel();
    // If no thread can be had, sending fails, and the caller runs each batch itself.
    let _ = thread::Builder::new().spawn(move || received.into_iter().for_each(run));
    let (mut jobs, mut pending) = (jobs.peekable(), VecDeque::new());
    let next_batch = move || {
        while pending.len() <= BATCHES_AHEAD && jobs.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while bytes < BATCH_BYTES
                && let Some((size, job)) = jobs.next()
            {
                batch.push(job);
                bytes += size;
            }
            let (answer, answered) = mpsc::channel();
            pending.push_back(answered);
            if let Err(SendError(unsent)) = batches.send((batch, answer)) {
                run(unsent);
            }
        }
        Some(pending.pop_front()?.recv().expect("a job panicked"))
    };
    iter::from_fn(next_batch).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_job_is_answered_in_order() {
        for size in [0, BATCH_BYTES / 3, BATCH_BYTES * 2] {
            let jobs = (0..50).map(|number| (size, move || number));
            assert!(read_ahead(jobs).eq(0..50));
        }
    }
}
