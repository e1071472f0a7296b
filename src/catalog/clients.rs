//! How programs and libraries are told which host to contact.

use std::net::IpAddr;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Names, hosts, load};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Clients {
    pub fetch_tools: Names,
    pub options: Names,
    pub keywords: Names,
    pub connectors: Names,
    pub schemes: Names,
    pub variables: Names,
    client: Vec<Client>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Client {
    names: Names,
    pub options: Names,
    pub operands: bool,
    pub quiet: bool,
}

pub static CLIENTS: LazyLock<Clients> = LazyLock::new(|| load("clients"));

impl Clients {
    pub fn named(&self, program: &str) -> Option<&Client> {
        self.client.iter().find(|client| client.names.has(program))
    }

    /// Whether a word with no scheme names another machine, and not a file or an interface to listen on.
    pub fn is_remote(&self, word: &str) -> bool {
        let Some(hosts::Address { host, .. }) = hosts::Address::parse(word) else {
            return false;
        };
        if let Ok(ip) = host.parse::<IpAddr>() {
            return !ip.is_unspecified() && !ip.is_loopback();
        }
        let Some((name, _)) = host.rsplit_once('.') else {
            return false;
        };
        // Many endings of files are countries' too, so those take a subdomain, a user or a port.
        let authority = word.split('/').next().unwrap_or(word);
        let is_spelled_out = name.contains('.') || authority.contains(['@', ':']);
        !host.starts_with('.')
            && (hosts::is_bare_host(&host)
                || hosts::has_private_suffix(&host)
                || hosts::has_public_suffix(&host) && is_spelled_out)
    }
}

/// Each URL in `text`, with where it starts.
pub fn urls(text: &str) -> impl Iterator<Item = (usize, &str)> {
    const MAX_URL_BYTES: usize = 2048;
    let ends = |c: char| c.is_whitespace() || "\"'`<>()[]|,;，。）".contains(c);
    memchr::memmem::find_iter(text.as_bytes(), "://").filter_map(move |at| {
        let scheme = text[..at].bytes().rev().take(16);
        let start = at - scheme.take_while(u8::is_ascii_alphabetic).count();
        let rest = &text[start..text.floor_char_boundary(at + MAX_URL_BYTES)];
        let url = rest.split(ends).next()?;
        // A sentence's full stop is no part of it, but `/..` is.
        let url = url.trim_end_matches([':', '!', '?', '*', '_', '\\']);
        let url = url
            .strip_suffix('.')
            .filter(|_| !url.ends_with("/.."))
            .unwrap_or(url);
        (start < at).then_some((start, url))
    })
}
