//! What several layers need, and that knows nothing of skills.

#[cfg(feature = "cli")]
pub mod date;
#[cfg(feature = "cli")]
pub mod draft;
#[cfg(feature = "cli")]
pub mod own_files;
#[cfg(feature = "cli")]
pub mod table;
pub mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

use regex::Regex;

/// A panic is reported where it is caught or joined, so a lock that it poisoned is taken as usual.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hash of several texts that does not depend on where one ends and the next begins.
pub fn hash_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for text in texts {
        hasher.update(&(text.len() as u64).to_le_bytes());
        hasher.update(text.as_bytes());
    }
    hasher.finalize()
}

/// For a pattern that is written in the source, never for one that comes from input.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}
