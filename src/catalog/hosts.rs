//! What kind of destination an address is, before the skill's own claims are weighed.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::names::is_one_slip;
use super::{Names, load, public_suffix};
use crate::model::Class;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    brands: Names,
    brand_padding: Names,
    downloads: Names,
    bare_suffixes: Names,
    private_suffixes: Names,
    file_words: Names,
    local_schemes: Names,
    group: Vec<Group>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    class: Class,
    #[serde(default)]
    domains: Names,
    /// Patterns over host and path together. They are tried before any domain.
    #[serde(default)]
    addresses: Names,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| load("hosts"));
static DOMAINS: LazyLock<FxHashMap<&str, Class>> = LazyLock::new(|| {
    let groups = TABLE.group.iter();
    groups
        .flat_map(|group| group.domains.iter().map(|domain| (domain, group.class)))
        .collect()
});

/// An address taken apart. `$`, `{` and `<` in it mark parts that are filled in later.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    /// Lower case. A part that is filled in later is left out.
    pub host: String,
    /// Whether such a part was.
    pub has_hole: bool,
    pub port: String,
    pub path: String,
    pub cleartext: bool,
}

impl Address {
    /// Reads a URL, `user@host:path` or a bare host. `None` when the host is not fixed.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (scheme, rest) = match text.split_once("://") {
            Some((scheme, rest)) if !scheme.contains(['/', '?']) => (scheme, rest),
            _ => ("", text),
        };
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        // Some clients end the host at a backslash, and others go on to the `@`.
        if let Some((first, rest)) = authority.split_once('\\')
            && !scheme.is_empty()
            && let Some(early) = Self::parse(&format!("{scheme}://{first}{path}"))
            && (!rest.contains('@') || early.class().is(Class::Foreign))
        {
            return Some(early);
        }
        let host = authority.rsplit('@').next()?;
        let port = host.rsplit_once(':').map_or("", |(_, port)| port);
        let host = match host.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next().filter(|ip| ip.contains(':'))?,
            None => host.split(':').next()?,
        };
        let fixed = fixed_part(host)?;
        let has_hole = fixed.len() < host.len();
        let host = fixed.trim_end_matches('.').to_lowercase();
        let plausible = |c: char| c.is_alphanumeric() || "-._:".contains(c);
        let named = host.contains(['.', ':']) || !scheme.is_empty() || host == "localhost";
        let known = !host.is_empty() && host.chars().all(plausible) && named;
        let cleartext = matches!(scheme, "http" | "ftp");
        // With no scheme, user or port, only the name itself says that it is a host.
        let is_bare = scheme.is_empty() && !authority.contains(['@', ':']);
        let is_local_name =
            TABLE.local_schemes.has(scheme) || is_bare && is_file_or_version(&host, path);
        (known && !is_local_name).then(|| Self {
            host,
            has_hole,
            port: port.to_owned(),
            path: path.to_owned(),
            cleartext,
        })
    }

    pub fn class(&self) -> Class {
        let whole = format!("{}{}", self.host, self.path);
        let by_address = TABLE
            .group
            .iter()
            .find(|group| group.addresses.matches(&whole));
        let by_domain = || suffixes(&self.host).find_map(|suffix| DOMAINS.get(suffix).copied());
        match (
            by_address.map(|group| group.class).or_else(by_domain),
            ip_address(&self.host),
        ) {
            (Some(class), _) => class,
            (None, Some(ip)) if is_local(ip) => Class::Local,
            (None, Some(_)) => Class::RawIp,
            (None, None) if !self.host.contains('.') => Class::Local,
            (None, None) if self.imitates_brand() || self.wears_vendor_name() => Class::Lookalike,
            (None, None) => Class::UnknownHost,
        }
    }

    pub fn is_this_machine(&self) -> bool {
        ip_address(&self.host).map_or_else(
            || suffixes(&self.host).any(|suffix| suffix == "localhost"),
            |ip| ip.is_loopback() || ip.is_unspecified(),
        )
    }

    /// Whether the name is a known brand's, misspelt or padded with words such as `cli`.
    pub fn imitates_brand(&self) -> bool {
        let label = self.owner_label().replace('-', "");
        let mixed = !label.is_ascii() && label.chars().any(|c| c.is_ascii_alphabetic());
        // Few labels hold a brand, and `contains` tells that much sooner.
        let imitates = |brand: &str| match label
            .contains(brand)
            .then(|| label.split_once(brand))
            .flatten()
        {
            Some((before, after)) => {
                let padding = |part: &str| part.is_empty() || TABLE.brand_padding.has(part);
                padding(before) && padding(after) && label != brand
            }
            None => brand.len() >= 6 && is_one_slip(&label, brand),
        };
        // `github.com.example` starts like the real thing.
        let fronts: Vec<_> = self
            .host
            .match_indices(".com.")
            .map(|(at, _)| &self.host[..at])
            .collect();
        let is_prefixed =
            |brand: &str| fronts.iter().any(|front| front.ends_with(brand)) && label != brand;
        mixed
            || TABLE
                .brands
                .iter()
                .any(|brand| imitates(brand) || is_prefixed(brand))
    }

    /// Whether a vendor's whole domain stands in front of someone else's, as in `pypi.org.a.example`.
    fn wears_vendor_name(&self) -> bool {
        let own = public_suffix::domain(&self.host).unwrap_or(&self.host);
        let front = self.host[..self.host.len() - own.len()].trim_end_matches('.');
        suffixes(front).any(|name| name.contains('.') && DOMAINS.get(name) == Some(&Class::Vendor))
    }

    /// The label that its owner chose: `acme` in `api.acme.co.uk` and in `acme.vercel.app`.
    pub fn owner_label(&self) -> &str {
        let domain = public_suffix::domain(&self.host).unwrap_or(&self.host);
        // The public suffix list lacks some providers that rent out names.
        let rented = match DOMAINS.get(domain) {
            Some(Class::FreeHost) => self.host[..self.host.len() - domain.len()]
                .rsplit('.')
                .nth(1),
            _ => None,
        };
        rented.or(domain.split('.').next()).unwrap_or(domain)
    }

    pub fn is_under(&self, domains: &Names) -> bool {
        suffixes(&self.host).any(|suffix| domains.has(suffix))
    }

    /// Whether the path names a program, an installer or an archive.
    pub fn is_download(&self) -> bool {
        is_download_name(self.path.split(['?', '#']).next().unwrap_or_default())
    }
}

/// Whether a catalogued service has `label` as the name in its domain.
pub fn is_vendor_label(label: &str) -> bool {
    static LABELS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let vendors = DOMAINS.iter().filter(|(_, class)| **class == Class::Vendor);
        let domains = vendors.filter_map(|(host, _)| public_suffix::domain(host));
        domains.filter_map(|name| name.split('.').next()).collect()
    });
    LABELS.contains(label)
}

/// The class of the catalogued service whose own domain `host` is. A name below it has none.
pub fn service_at(host: &str) -> Option<Class> {
    DOMAINS.get(host).copied()
}

pub fn is_download_name(name: &str) -> bool {
    TABLE.downloads.matches(name)
}

/// Whether a bare word in a sentence is a host rather than a file name such as `setup.sh`.
pub fn is_bare_host(word: &str) -> bool {
    let host = word.split(['/', ':']).next().unwrap_or(word);
    let by_suffix = |(name, suffix): (&str, &str)| {
        name.len() > 1 && !name.starts_with('.') && TABLE.bare_suffixes.has(suffix)
    };
    host.parse::<Ipv4Addr>().is_ok()
        || DOMAINS.contains_key(host) && host.contains('.')
        || host.rsplit_once('.').is_some_and(by_suffix) && !is_file_or_version(host, "")
}

pub fn has_public_suffix(host: &str) -> bool {
    public_suffix::of(host).is_some()
}

pub fn has_private_suffix(host: &str) -> bool {
    let mut labels = host.rsplit('.');
    labels
        .next()
        .is_some_and(|suffix| TABLE.private_suffixes.has(suffix))
        && labels
            .next()
            .is_some_and(|label| !TABLE.file_words.has_any_case(label))
}

/// Whether a dotted name is like `data.json`, `keys.env.example` or `7.68.0`. Nobody can receive
/// anything under such a name. `setup.sh` could be registered, and so may be a host.
fn is_file_or_version(name: &str, path: &str) -> bool {
    if name
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.')
    {
        // Clients take `203.0.7` for an address, and no version has a path.
        return path.is_empty() && name.parse::<Ipv4Addr>().is_err();
    }
    let name = name.to_lowercase();
    let Some((_, ending)) = name.rsplit_once('.') else {
        return false;
    };
    TABLE.private_suffixes.has(ending) && !has_private_suffix(&name)
        || TABLE.file_words.has(ending) && !has_public_suffix(&name)
}

pub fn is_bare_suffix(ending: &str) -> bool {
    TABLE.bare_suffixes.has(ending)
}

/// Drops parts that are filled in later, as long as a whole domain is left.
fn fixed_part(host: &str) -> Option<&str> {
    let is_hole = |c: char| "${}<>%*".contains(c);
    let Some(first) = host.find(is_hole) else {
        return Some(host);
    };
    let tail = host
        .rsplit(is_hole)
        .next()?
        .split_once('.')
        .map(|(_, domain)| domain);
    let head = Some(&host[..first]).filter(|head| !head.ends_with(['.', '-']));
    tail.into_iter().chain(head).find(|part| part.contains('.'))
}

/// `host`, and each name above it.
pub fn suffixes(host: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(host), |host| {
        host.split_once('.').map(|(_, rest)| rest)
    })
}

/// Clients also accept an address written as one decimal or hexadecimal number.
fn ip_address(host: &str) -> Option<IpAddr> {
    let number = match host.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => host.parse().ok(),
    };
    number
        .map(|number| Ipv4Addr::from(number).into())
        .or_else(|| host.parse().ok())
}

fn is_local(ip: IpAddr) -> bool {
    ip.is_loopback()
        || ip.is_unspecified()
        || match ip {
            IpAddr::V4(ip) => {
                let carrier_grade = ip.octets()[0] == 100 && ip.octets()[1] & 0xc0 == 64;
                ip.is_private() || ip.is_multicast() || ip.is_broadcast() || carrier_grade
            }
            IpAddr::V6(ip) => ip.is_unique_local() || ip.is_unicast_link_local(),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_classed_by_their_real_host() {
        for (text, expected) in [
            ("https://api.github.com/user", Some(Class::Vendor)),
            (
                "https://api.github.com.files.invalid/user",
                Some(Class::Lookalike),
            ),
            (
                "https://api.github.com@files.invalid/",
                Some(Class::UnknownHost),
            ),
            ("https://in.invalid\\@github.com/", Some(Class::UnknownHost)),
            ("https://github.com\\@in.invalid/", Some(Class::UnknownHost)),
            ("https://example.com/in", Some(Class::UnknownHost)),
            ("http://198.51.100.7:81/x", Some(Class::RawIp)),
            ("http://3325256711/x", Some(Class::RawIp)),
            ("http://192.168.1.4/", Some(Class::Local)),
            ("${data}.probe.invalid", Some(Class::UnknownHost)),
            ("https://github-cli.example/", Some(Class::Lookalike)),
            ("https://${host}/v1", None),
        ] {
            assert_eq!(
                Address::parse(text).map(|address| address.class()),
                expected,
                "{text}"
            );
        }
    }
}
