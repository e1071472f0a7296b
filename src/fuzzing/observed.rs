//! Targets for what observed code can make the sandbox's tracer and stand-in read.

use crate::observe::dns::{self, Zone};
use crate::observe::http::{self, Parsed};
use crate::observe::markers::{Finder, marker};

pub fn trace(input: &[u8]) {
    let start = "1 1.0 execve(\"\", [], 0x0) = 0\n".repeat(3);
    let trace = crate::observe::trace::parse(&(start + &String::from_utf8_lossy(input)));
    assert!(trace.has_started);
    assert!(trace.events.is_sorted_by_key(|event| event.at));
}

/// One connection or datagram, read in every way.
pub fn traffic(input: &[u8]) {
    if let Parsed::Request(request) = http::parse(input) {
        assert!(request.body.len() <= input.len());
        assert!(
            request
                .reply([203, 0, 113, 9].into(), false)
                .starts_with("HTTP/1.1 200")
        );
    }
    let is_answered = Zone::default().answer(input).is_some();
    assert!(
        !is_answered || dns::question(input).is_some(),
        "an answer is not recorded"
    );
    let key = marker("fuzz", "key");
    let sent = [input, key.as_bytes()].concat();
    let found = Finder::new(vec![key]).find_ciphered(&sent);
    assert!(
        found.contains_key(&0),
        "what stands before a marker hides it"
    );
}
