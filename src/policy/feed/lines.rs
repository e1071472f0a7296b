//! Feeds with one indicator on each line, and hosts files.

use std::net::IpAddr;

use super::entry::Entry;
use super::{Position, Record};
use crate::catalog::feeds::FEEDS;

pub fn read(text: &str, mut take: impl FnMut(Record)) {
    for (line, number) in text.lines().zip(1..) {
        let mut words = line.split_whitespace().take_while(|word| !is_comment(word));
        let Some(first) = words.next() else {
            continue;
        };
        let mut give = |word: &str| {
            take(Record {
                position: Position::Line(number),
                text: word.to_owned(),
                entry: Entry::parse(word.trim_end_matches([',', ';'])),
            });
        };
        // In a hosts file the names count, whatever address they are sent to.
        let rest: Vec<_> = words.collect();
        let is_own = |name: &&str| FEEDS.own_names.has_any_case(name);
        let address = first.split('%').next().unwrap_or(first).parse::<IpAddr>();
        let is_sink = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
        match address {
            Ok(ip) if !rest.is_empty() && (is_sink(ip) || rest.iter().all(is_own)) => {
                rest.into_iter().filter(|name| !is_own(name)).for_each(give);
            }
            // DShield gives a network's first and last address, and then its prefix.
            Ok(IpAddr::V4(ip))
                if let [last, bits, ..] = rest[..]
                    && last.parse::<IpAddr>().is_ok()
                    && bits.parse::<u8>().is_ok() =>
            {
                give(&format!("{ip}/{bits}"));
            }
            _ if rest.iter().chain([&first]).all(|word| is_host(word)) => {
                [first].into_iter().chain(rest).for_each(give);
            }
            // What follows the indicator is a remark.
            _ => give(first),
        }
    }
}

pub fn is_comment(text: &str) -> bool {
    text.starts_with(['#', ';', '!']) || text.starts_with("//") || text.starts_with("[Adblock")
}

/// Several of these in a row are all meant, whereas a URL beside one may be a reference.
pub fn is_host(word: &str) -> bool {
    let entry = Entry::parse(word.trim_end_matches([',', ';']));
    matches!(entry, Ok(Entry::Network(_)))
        || matches!(entry, Ok(Entry::Place(_))) && !word.contains('/')
}
