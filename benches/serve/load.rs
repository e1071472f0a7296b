//! Sends uploads from several clients, each as soon as its last is answered.

use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use crate::Result;
use crate::client::{Connection, Request};

/// Two for each worker, so that none is ever idle. The times thus include a wait in the queue.
const CLIENTS: usize = 4;

#[derive(Default)]
pub struct Sent {
    pub took: Duration,
    /// Each upload's, from connecting to the last byte of the answer, in rising order.
    pub times: Vec<Duration>,
    pub refused: usize,
}

/// Sends those with the `numbers`, going round `uploads`, each on a connection of its own.
pub fn send(address: SocketAddr, uploads: &[Request], numbers: Range<usize>) -> Result<Sent> {
    let (numbers, started) = (Mutex::new(numbers), Instant::now());
    let client = || -> Result<Vec<(Duration, u16)>> {
        let exchange = |number: usize| {
            let started = Instant::now();
            let response = Connection::open(address)?.exchange(&uploads[number % uploads.len()])?;
            if response.status != 200 {
                eprint!("{}: {}", response.status, response.body);
            }
            Ok((started.elapsed(), response.status))
        };
        std::iter::from_fn(|| numbers.lock().ok()?.next())
            .map(exchange)
            .collect()
    };
    thread::scope(|scope| {
        let mut sent = Sent::default();
        for client in [(); CLIENTS].map(|()| scope.spawn(client)) {
            for (time, status) in client.join().map_err(|_| "a client panicked")?? {
                sent.times.push(time);
                sent.refused += usize::from(status != 200);
            }
        }
        sent.took = started.elapsed();
        sent.times.sort();
        Ok(sent)
    })
}
