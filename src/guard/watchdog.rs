//! Turns a panic or a hang into an error, because a host goes on after either.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::GuardError;
use crate::model::STACK_BYTES;

/// Work that is late is left running, so the process should end soon after.
pub fn supervised<T: Send + 'static>(
    seconds: u64,
    work: impl FnOnce() -> Result<T, GuardError> + Send + 'static,
) -> Result<T, GuardError> {
    let (sender, receiver) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(STACK_BYTES);
    let worker = worker.spawn(move || drop(sender.send(work())));
    let worker = worker.map_err(GuardError::Thread)?;
    match receiver.recv_timeout(Duration::from_secs(seconds)) {
        Ok(outcome) => outcome,
        Err(RecvTimeoutError::Timeout) => Err(GuardError::TimedOut(seconds)),
        Err(RecvTimeoutError::Disconnected) => {
            let panic = worker.join().err();
            let message = panic.as_ref().and_then(|panic| {
                let formatted = panic.downcast_ref::<String>().map(String::as_str);
                formatted.or_else(|| panic.downcast_ref::<&str>().copied())
            });
            Err(GuardError::Crashed(message.unwrap_or("a panic").to_owned()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_error_with_its_message() {
        let outcome = supervised::<()>(600, || panic!("out of range"));
        assert!(matches!(outcome, Err(GuardError::Crashed(cause)) if cause == "out of range"));
    }
}
