//! Reads policy, feeds, rules and advisories again while the server runs.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::log::log;
use super::server::Server;
use super::signals::Signal;
use crate::support::date::today;

const DATE_CHECK: Duration = Duration::from_secs(60);

/// Reloads on each hangup, and on each new day, since a policy's entries expire by its date.
pub async fn when_due(server: &Arc<Server>, mut hangup: Signal) -> Infallible {
    let mut day = today();
    loop {
        let is_asked = timeout(DATE_CHECK, hangup.next()).await.is_ok();
        if !is_asked && today() == day {
            continue;
        }
        day = today();
        let server = Arc::clone(server);
        let reload = move || match server.reload() {
            Ok(()) => log("reloaded the policy, feeds, rules and advisories"),
            Err(error) => log(&format!(
                "not reloaded, so the earlier settings hold: {error}"
            )),
        };
        // A panic has printed its own message.
        let _ = spawn_blocking(reload).await;
    }
}
