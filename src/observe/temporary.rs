//! Numbers the random names of temporary files, so that a report and its fingerprints repeat.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::protocol::Record;
use super::trace::Call;
use crate::catalog::sandbox::SANDBOX;

pub fn number(record: &mut Record) {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&SANDBOX.temporary_name).expect("the pattern is valid"));
    let mut numbers = HashMap::new();
    // A numbered name fits the pattern too, so no file can take the place of another.
    let mut rename = |text: &mut String| {
        let numbered = |found: &Captures| {
            let next = numbers.len() + 1;
            let number = numbers.entry(found[0].to_owned()).or_insert(next);
            format!("/tmp/tmp.{number:X>10}")
        };
        *text = NAME.replace_all(text, numbered).into_owned();
    };
    for run in &mut record.runs {
        for event in &mut run.trace.events {
            match &mut event.call {
                Call::Open { path, .. } => rename(path),
                Call::Execute { path, arguments } => {
                    rename(path);
                    arguments.iter_mut().for_each(&mut rename);
                }
                Call::Connect(_) | Call::Bind(_) => {}
            }
        }
        for (mut path, change) in std::mem::take(&mut run.changes) {
            rename(&mut path);
            run.changes.insert(path, change);
        }
        let mut errors = String::from_utf8_lossy(&run.errors.0).into_owned();
        rename(&mut errors);
        run.errors.0 = errors.into();
    }
}
