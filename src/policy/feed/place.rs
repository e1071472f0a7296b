//! A host or the start of an address, spelled in one way so that two can be compared.

use std::fmt;

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use crate::catalog::feeds::FEEDS;
use crate::catalog::hosts::{Address, service_at};
use crate::catalog::public_suffix;
use crate::model::{Class, UsedAddress};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The host and path in lower case, with no escapes, `www.`, `.git` or final slash.
    pub(super) key: String,
    /// The parts of its query and fragment.
    pub(super) parameters: Vec<String>,
    /// Only on a service that gives each customer one. Elsewhere a host is hostile on every port.
    pub(super) port: Option<u16>,
}

impl Place {
    /// Reads a URL, or a host with or without a path.
    pub fn parse(text: &str) -> Option<Self> {
        let after_scheme = text.split_once("://");
        let after_scheme = after_scheme.filter(|(scheme, _)| !scheme.contains(['/', '?']));
        let rest = after_scheme.map_or(text, |(_, rest)| rest);
        let url = Url::parse(&format!("http://{rest}")).ok()?;
        let host = match url.host()? {
            Host::Domain(name) => {
                let name = name.trim_end_matches('.');
                let is_plausible = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
                let name = name.strip_prefix("www.").unwrap_or(name);
                (name.contains('.') && name.chars().all(is_plausible)).then(|| name.to_owned())?
            }
            // Clients take `7` and `1.5` for addresses, and no list means them so.
            Host::Ipv4(ip) if after_scheme.is_none() && !rest.starts_with(&ip.to_string()) => {
                return None;
            }
            Host::Ipv4(ip) => ip.to_string(),
            Host::Ipv6(ip) => ip.to_canonical().to_string(),
        };
        let port = url
            .port()
            .filter(|_| service_at(&host) == Some(Class::Tunnel));
        let path = plain(url.path());
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        let segments = segments.map(unversioned);
        let mut key = segments.fold(host, |key, segment| key + "/" + segment);
        for (alias, usual) in &FEEDS.aliases {
            if let Some(rest) = key.strip_prefix(alias)
                && (rest.is_empty() || rest.starts_with('/'))
            {
                key = format!("{usual}{rest}");
            }
        }
        let tails = url.query().into_iter().chain(url.fragment());
        Some(Self {
            parameters: tails.flat_map(parameters).collect(),
            key,
            port,
        })
    }

    /// With every query and port that the package spells it with.
    pub fn of(address: &UsedAddress) -> Option<Self> {
        let path = address.path.as_deref().unwrap_or_default();
        let mut place = match address.host.as_str() {
            // A mail address says nothing against its provider.
            host if host.contains('@') => None,
            host if host.contains(':') => Self::parse(&format!("http://[{host}]{path}")),
            host => Self::parse(&format!("http://{host}{path}")),
        }?;
        place.parameters = address
            .queries
            .iter()
            .flat_map(|it| parameters(it))
            .collect();
        Some(place)
    }

    pub fn host(&self) -> &str {
        self.key.split('/').next().unwrap_or_default()
    }

    /// Whether it is one customer's part of a service that many use.
    pub fn is_account(&self) -> bool {
        self.service().is_some() && !self.is_shared()
    }

    /// The part that every spelling of it has, and the fewest other addresses.
    pub fn last_name(&self) -> &str {
        self.key.rsplit('/').next().unwrap_or_default()
    }

    /// The host, and on a shared one the first two names of the path.
    pub fn site(&self) -> String {
        let parts = if self.service().is_some() { 3 } else { 1 };
        Vec::from_iter(self.key.split('/').take(parts)).join("/")
    }

    /// Whether it is all of a service that many use, and no one customer's part of it.
    pub fn is_shared(&self) -> bool {
        let mut segments = self.key.split('/').skip(1);
        self.service().is_some()
            && segments.all(|segment| FEEDS.shared_paths.has(segment))
            && self.parameters.is_empty()
            && self.port.is_none()
    }

    /// Whether it is shared, and honest skills use it. A list may well mean all of a paste site.
    pub fn is_well_known(&self) -> bool {
        self.is_shared() && !self.service().is_some_and(|class| class.is(Class::Foreign))
    }

    fn service(&self) -> Option<Class> {
        let host = self.host();
        let class = || Address::parse(host).map_or(Class::SharedHost, |own| own.class());
        let is_listed = FEEDS.shared_hosts.has(host);
        service_at(host)
            .or_else(|| {
                is_listed.then(|| match class() {
                    Class::UnknownHost => Class::SharedHost,
                    known => known,
                })
            })
            .or_else(|| is_public_suffix(host).then_some(Class::SharedHost))
    }
}

fn is_public_suffix(host: &str) -> bool {
    public_suffix::of(host).is_some_and(|suffix| suffix == host)
}

/// Installers write a revision after a repository's name, as in `kit.git@main`.
fn unversioned(segment: &str) -> &str {
    let name = segment.split('@').next().filter(|name| !name.is_empty());
    let name = name.unwrap_or(segment);
    name.strip_suffix(".git").unwrap_or(name)
}

fn plain(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().to_lowercase()
}

fn parameters(query: &str) -> impl Iterator<Item = String> {
    let parts = query.split(['&', '#']);
    parts.filter(|part| !part.is_empty()).map(plain)
}

/// As a feed would list it. Escapes that were undone are made again where they would end it.
impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const ENDING: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS
            .add(b' ')
            .add(b'#')
            .add(b'?')
            .add(b'%')
            .add(b',')
            .add(b';')
            .add(b'|')
            .add(b'^');
        let escaped = |text| percent_encoding::utf8_percent_encode(text, ENDING);
        let (host, path) = self.key.split_at(self.host().len());
        match host.contains(':') {
            true => write!(out, "[{host}]")?,
            false => write!(out, "{host}")?,
        }
        if let Some(port) = self.port {
            write!(out, ":{port}")?;
        }
        write!(out, "{}", escaped(path))?;
        let marks = std::iter::once('?').chain(std::iter::repeat('&'));
        let mut parameters = marks.zip(&self.parameters);
        parameters.try_for_each(|(mark, part)| write!(out, "{mark}{}", escaped(part)))
    }
}
