//! Accepts connections, limits their number and their silence, and closes them in good order.

use std::pin::{Pin, pin};
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncWriteExt, copy, sink};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::log::log;
use super::rejection::{JSON, RETRY_SECONDS, Rejection};
use crate::model::{MAX_CONNECTIONS, MAX_HEADER_BYTES};

/// How long a client may go on sending after its last answer.
const LINGER: Duration = Duration::from_secs(2);
/// How many connections past the limit are told so at once. Any more are only closed.
const MAX_TURNED_AWAY: usize = 128;
/// The pause after a failure to accept, which would recur at once.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

/// The connections that were open when the server stopped accepting.
pub struct Open {
    served: JoinSet<()>,
    stopping: watch::Sender<bool>,
}

impl Open {
    /// Closes each once the request in hand is answered.
    pub async fn finish(mut self) {
        self.stopping.send_replace(true);
        while self.served.join_next().await.is_some() {}
    }
}

pub async fn accept(
    listener: TcpListener,
    router: Router,
    patience: Duration,
    stop: impl Future<Output = ()>,
) -> Open {
    let (stopping, is_stopping) = watch::channel(false);
    let (mut served, mut turned_away) = (JoinSet::new(), JoinSet::new());
    let mut stop = pin!(stop);
    loop {
        let accepted = tokio::select! {
            () = &mut stop => return Open { served, stopping },
            accepted = listener.accept() => accepted,
        };
        while served
            .try_join_next()
            .or(turned_away.try_join_next())
            .is_some()
        {}
        match accepted {
            Ok((stream, _)) if served.len() < MAX_CONNECTIONS => {
                served.spawn(serve(stream, router.clone(), patience, is_stopping.clone()));
            }
            Ok((stream, _)) if turned_away.len() < MAX_TURNED_AWAY => {
                let why = format!("the server is at its limit of {MAX_CONNECTIONS} connections");
                turned_away.spawn(close(stream, Some(Rejection::busy(why))));
            }
            Ok(_) => {}
            Err(error) => {
                log(&format!("cannot accept a connection: {error}"));
                sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

async fn serve(
    stream: TcpStream,
    router: Router,
    patience: Duration,
    mut is_stopping: watch::Receiver<bool>,
) {
    // Without either option the connection is only slower to answer, or to end.
    let _ = stream.set_nodelay(true);
    // A client that never reads its answer would otherwise hold the connection for good.
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(
        &stream,
        patience.as_millis().try_into().unwrap_or(0),
    );
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .max_header_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    let mut running = Pin::new(&mut connection);
    let outcome = tokio::select! {
        outcome = &mut running => outcome,
        _ = is_stopping.changed() => {
            running.as_mut().graceful_shutdown();
            running.await
        }
    };
    let parts = connection.into_parts();
    // hyper closes without a word. That is right only for a client that began no request.
    let is_slow = outcome.is_err_and(|error| error.is_timeout()) && !parts.read_buf.is_empty();
    let rejection = is_slow.then(|| {
        let why = format!("the headers did not arrive within {} s", patience.as_secs());
        Rejection::new(StatusCode::REQUEST_TIMEOUT, why)
    });
    close(parts.io.into_inner(), rejection).await;
}

/// Closing a socket that has unread bytes resets it, and a client that is still sending its body
/// would lose the answer. So the rest is read and dropped for a while.
async fn close(mut stream: TcpStream, rejection: Option<Rejection>) {
    let closing = async {
        if let Some(rejection) = rejection {
            stream.write_all(&without_request(&rejection)).await?;
        }
        // hyper may have done so already.
        let _ = stream.shutdown().await;
        copy(&mut stream, &mut sink()).await
    };
    let _ = timeout(LINGER, closing).await;
}

/// A whole response, for a connection on which hyper has read no request.
fn without_request(rejection: &Rejection) -> Vec<u8> {
    let (status, body) = (rejection.status, rejection.body());
    let head = format!(
        "HTTP/1.1 {status}\r\ncontent-type: {JSON}\r\ncontent-length: {}\r\n\
         retry-after: {RETRY_SECONDS}\r\ncache-control: no-store\r\nconnection: close\r\n\r\n",
        body.len()
    );
    [head.into_bytes(), body].concat()
}
