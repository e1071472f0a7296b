//! One indicator, however a feed writes it.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;

use super::Place;

/// A wider network is a slip, and would block most bare addresses.
const MIN_PREFIX_BITS: u8 = 8;
const DEFANGED: [(&str, &str); 10] = [
    ("[.]", "."),
    ("(.)", "."),
    ("{.}", "."),
    ("[dot]", "."),
    ("(dot)", "."),
    ("[DOT]", "."),
    ("\\.", "."),
    ("[://]", "://"),
    ("[:]", ":"),
    ("[/]", "/"),
];

#[derive(Debug, PartialEq)]
pub enum Entry {
    Place(Place),
    Network(IpNet),
    /// In lower case.
    Checksum(String),
}

/// Why an entry is left out. Each text follows "as".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Unusable {
    #[error("no host, address, URL or SHA-256 hash")]
    Malformed,
    #[error("kinds of indicator that skillvet does not match")]
    Unsupported,
    #[error("places that everyone shares, which only a [[capability]] rule can deny")]
    Shared,
}

impl Entry {
    pub fn parse(text: &str) -> Result<Self, Unusable> {
        let text = text.trim().trim_matches(['"', '\'']);
        let refang = |text: String, (from, to): &(&str, &str)| text.replace(from, to);
        let text = match text.contains(['[', '(', '{', '\\']) {
            true => DEFANGED.iter().fold(text.to_owned(), refang),
            false => text.to_owned(),
        };
        let digits = text.to_ascii_lowercase();
        let digits = digits.trim_start_matches("sha256:");
        if digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return match digits.len() {
                64 => Ok(Self::Checksum(digits.to_owned())),
                32 | 40 | 96 | 128 => Err(Unusable::Unsupported),
                _ => Err(Unusable::Malformed),
            };
        }
        let single = text.parse::<IpAddr>();
        let single = single.or(text.parse::<SocketAddr>().map(|socket| socket.ip()));
        if let Ok(network) = single.map(IpNet::from).or(text.parse()) {
            let is_own = network.addr().is_loopback() || network.addr().is_unspecified();
            return match is_own || network.prefix_len() < MIN_PREFIX_BITS {
                true => Err(Unusable::Shared),
                false => Ok(Self::Network(network.trunc())),
            };
        }
        let host = text.split(['/', '?']).next().unwrap_or_default();
        if host.contains('@') {
            return Err(Unusable::Unsupported);
        }
        // As ad blockers and proxies write a host with all below it.
        let bare = text.trim_start_matches(['|', '*', '.']);
        let ends = |c| c == '^' || c == '$' && text.starts_with('|') || c == '#' && host == text;
        let bare = bare
            .split(ends)
            .next()
            .unwrap_or(bare)
            .trim_end_matches('*');
        match Place::parse(bare).ok_or(Unusable::Malformed)? {
            place if place.is_well_known() => Err(Unusable::Shared),
            place => Ok(Self::Place(place)),
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Place(place) => place.fmt(out),
            Self::Network(network) => network.fmt(out),
            Self::Checksum(sha256) => sha256.fmt(out),
        }
    }
}
