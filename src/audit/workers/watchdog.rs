//! Ends a worker process that owes an answer for too long.

use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::audit::AuditError;
use crate::support::locked;

pub const TICK: Duration = Duration::from_millis(100);

/// Holds a worker where the watchdog can reach it.
#[derive(Clone, Default)]
pub struct Slot(Arc<Mutex<Watch>>);

#[derive(Default)]
struct Watch {
    child: Option<Child>,
    /// How long it has owed an answer.
    waited: Option<Duration>,
    is_overdue: bool,
}

impl Slot {
    pub fn hold(&self, child: Child) {
        *locked(&self.0) = Watch {
            child: Some(child),
            ..Watch::default()
        };
    }

    /// The worker owes an answer for as long as `exchange` runs.
    pub fn timed<T>(&self, exchange: impl FnOnce() -> T) -> T {
        locked(&self.0).waited = Some(Duration::ZERO);
        let outcome = exchange();
        locked(&self.0).waited = None;
        outcome
    }

    /// Time is counted in ticks, so that a suspended audit does not blame its workers.
    pub fn tick(&self, step: Duration, limit: Duration) {
        let watch = &mut *locked(&self.0);
        let (Some(child), Some(waited)) = (&mut watch.child, &mut watch.waited) else {
            return;
        };
        *waited += step;
        if *waited > limit && !limit.is_zero() {
            watch.is_overdue = true;
            let _ = child.kill();
        }
    }

    pub fn is_overdue(&self) -> bool {
        locked(&self.0).is_overdue
    }

    pub fn is_running(&self) -> bool {
        let watch = &mut *locked(&self.0);
        let status = watch.child.as_mut().map(Child::try_wait);
        matches!(status, Some(Ok(None))) && !watch.is_overdue
    }

    pub fn end(&self) -> Option<(Child, ExitStatus)> {
        let mut child = locked(&self.0).child.take()?;
        // A process that is already dying keeps its own status.
        let _ = child.kill();
        let status = child.wait().ok()?;
        Some((child, status))
    }
}

/// A thread that ticks some slots until this is dropped.
pub struct Watchdog {
    _running: Sender<()>,
}

impl Watchdog {
    pub fn start(slots: Vec<Slot>, limit: Duration) -> Result<Self, AuditError> {
        let (_running, dropped) = mpsc::channel();
        let started = thread::Builder::new().spawn(move || {
            while dropped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                slots.iter().for_each(|slot| slot.tick(TICK, limit));
            }
        });
        started.map_err(|error| AuditError::Worker(error.to_string()))?;
        Ok(Self { _running })
    }
}
