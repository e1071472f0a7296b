//! The HTTP server of a marketplace: it judges uploads against an audit, records decisions and
//! shows the dashboard. Only worker processes open an upload.

mod access;
mod body;
mod connections;
mod database;
mod decisions;
mod error;
mod judge;
mod log;
mod metrics;
mod queue;
mod rejection;
mod reload;
mod routes;
mod server;
mod settings;
mod signals;
mod token;
mod uploads;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::runtime;

pub use access::{Access, public_host};
pub use error::ServeError;
pub use settings::Settings;
pub use token::Token;

use server::Server;
use signals::Signal;

/// How long work that nobody waits for any more, such as a dashboard, may delay the exit.
const LAST_WAIT: Duration = Duration::from_secs(1);

/// Serves until a signal says to stop. `announce` is given the address once all is ready.
pub fn run(
    settings: Settings,
    announce: impl FnOnce(SocketAddr) -> io::Result<()>,
) -> Result<(), ServeError> {
    // This thread only moves bytes. All other work is done on the runtime's blocking threads.
    let runtime = runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(ServeError::Start)?;
    let outcome = runtime.block_on(async {
        let address = settings.address;
        let listener = TcpListener::bind(address).await;
        let listener = listener.map_err(|source| ServeError::Listen { address, source })?;
        let server = Arc::new(Server::start(settings)?);
        let mut stop = Signal::stop().map_err(ServeError::Start)?;
        let hangup = Signal::hangup().map_err(ServeError::Start)?;
        let address = listener.local_addr();
        address.and_then(announce).map_err(ServeError::Start)?;

        let router = routes::router(&server);
        let accepting =
            connections::accept(listener, router, server.settings.read_timeout, stop.next());
        let open = tokio::select! {
            open = accepting => open,
            never = reload::when_due(&server, hangup) => match never {},
        };
        tokio::select! {
            () = open.finish() => {}
            () = stop.next() => {}
        }
        server.judge().workers.end();
        Ok(())
    });
    runtime.shutdown_timeout(LAST_WAIT);
    outcome
}
