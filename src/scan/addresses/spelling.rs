//! The parts of an address as it is written.

use crate::catalog::feeds::FEEDS;
use crate::catalog::hosts::is_bare_host;

const MAX_HOST_BYTES: usize = 253;
const MAX_PATH_BYTES: usize = 2048;

/// The path that `text` starts with.
fn leading_path(text: &str) -> &str {
    let is_in_path = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-~@%+".contains(byte);
    let length = text
        .bytes()
        .take(MAX_PATH_BYTES)
        .take_while(is_in_path)
        .count();
    text[..length].trim_end_matches('.')
}

/// Each host with a path and no scheme, as a URL, with where it starts.
pub fn without_scheme(text: &str) -> impl Iterator<Item = (usize, String)> {
    let mut done = 0;
    memchr::memchr_iter(b'/', text.as_bytes()).filter_map(move |at| {
        let is_in_host = |byte: &u8| byte.is_ascii_alphanumeric() || b".-".contains(byte);
        let back = text.as_bytes().get(done..at)?.iter().rev().copied();
        let start = at - back.take(MAX_HOST_BYTES).take_while(is_in_host).count();
        let (host, path) = (&text[start..at], leading_path(&text[at..]));
        // The rest of this path, or of a URL that it ends, holds no other host.
        done = at + path.len();
        let is_address = host.contains('.') && !text[..start].ends_with(['@', '_']);
        (is_address && is_bare_host(host)).then(|| (start, format!("https://{host}{path}")))
    })
}

/// Each repository that is named as an installer takes it, as a URL, with where that starts.
pub fn shorthands(text: &str) -> impl Iterator<Item = (usize, String)> {
    FEEDS.shorthands.iter().flat_map(move |(lead, host)| {
        let ends = memchr::memmem::find_iter(text.as_bytes(), lead).map(|at| at + lead.len());
        ends.filter_map(move |at| {
            let name = leading_path(&text[at..]);
            let (owner, _) = name.split_once('/')?;
            let is_owner = !owner.is_empty() && !owner.contains(['.', '~']);
            is_owner.then(|| (at, format!("https://{host}/{name}")))
        })
    })
}

/// Where links and images lead once their escapes are undone.
pub fn links(text: &str) -> Vec<(usize, String)> {
    use pulldown_cmark::{Event, Parser, Tag};
    let events = Parser::new(text).into_offset_iter();
    let link = |(event, range): (Event, std::ops::Range<usize>)| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            let scheme = if dest_url.starts_with("//") {
                "https:"
            } else {
                ""
            };
            Some((range.start, format!("{scheme}{dest_url}")))
        }
        _ => None,
    };
    let found = events.filter_map(link);
    found.filter(|(_, url)| url.contains("://")).collect()
}

/// A browser ends the host at a backslash and undoes `%` escapes in it, where curl does neither.
pub fn browsers_host(text: &str) -> Option<String> {
    let authority = text.split_once("://")?.1.split('/').next()?;
    let url = authority
        .contains(['\\', '%'])
        .then(|| url::Url::parse(text));
    Some(url?.ok()?.host_str()?.to_owned())
}

/// What follows the host in a URL, in `user@host:path`, or in a host with a path.
pub fn path_of(text: &str, host: &str) -> Option<String> {
    let text = text.split(['?', '#']).next()?;
    let (has_scheme, rest) = text
        .split_once("://")
        .map_or((false, text), |(_, rest)| (true, rest));
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let place = authority.rsplit('@').next()?;
    let (name, port) = place.split_once(':').unwrap_or((place, ""));
    // What is filled in right after the host may be a path, and goes before the one that shows.
    if !name.trim_end_matches('.').to_lowercase().ends_with(host) {
        return None;
    }
    match port.bytes().all(|byte| byte.is_ascii_digit()) {
        true => Some(path.to_owned()),
        false if has_scheme => None,
        false => Some(format!("/{}{path}", port.trim_start_matches('/'))),
    }
}

/// All that follows the path.
pub fn query_of(text: &str) -> Option<&str> {
    Some(text.split_once(['?', '#'])?.1).filter(|query| !query.is_empty())
}
