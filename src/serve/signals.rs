//! The signals that stop the server, or have it read its settings again.

use std::future::poll_fn;
use std::io;
use std::task::Poll;

#[cfg(unix)]
use tokio::signal::unix::{Signal as Stream, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlC as Stream, ctrl_c};

/// Any of several signals, caught from the moment that this is made.
pub struct Signal(Vec<Stream>);

impl Signal {
    pub async fn next(&mut self) {
        poll_fn(|context| {
            let mut streams = self.0.iter_mut();
            match streams.any(|stream| stream.poll_recv(context).is_ready()) {
                true => Poll::Ready(()),
                false => Poll::Pending,
            }
        })
        .await;
    }
}

#[cfg(unix)]
impl Signal {
    pub fn stop() -> io::Result<Self> {
        let (interrupt, terminate) = (SignalKind::interrupt(), SignalKind::terminate());
        Ok(Self(vec![signal(interrupt)?, signal(terminate)?]))
    }

    pub fn hangup() -> io::Result<Self> {
        Ok(Self(vec![signal(SignalKind::hangup())?]))
    }
}

#[cfg(windows)]
impl Signal {
    pub fn stop() -> io::Result<Self> {
        Ok(Self(vec![ctrl_c()?]))
    }

    pub fn hangup() -> io::Result<Self> {
        Ok(Self(Vec::new()))
    }
}
