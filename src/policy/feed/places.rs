//! A set of hosts, networks and starts of addresses, and which of them a package uses.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use ipnet::IpNet;

use super::Place;
use crate::catalog::hosts::suffixes;
use crate::model::{Mention, Skill, UsedAddress};

/// What stands for the hidden part of a secret.
const REDACTED: &str = "****";
/// Less of a secret than this could be anyone's.
const MIN_SHOWN: usize = 4;

#[derive(Debug, Clone)]
pub struct Places<T> {
    /// By key.
    places: BTreeMap<String, Vec<Listed<T>>>,
    networks: BTreeMap<IpNet, T>,
    prefix_lengths: BTreeSet<u8>,
}

#[derive(Debug, Clone)]
struct Listed<T> {
    parameters: Vec<String>,
    port: Option<u16>,
    value: T,
}

impl<T> Default for Places<T> {
    fn default() -> Self {
        Self {
            places: BTreeMap::new(),
            networks: BTreeMap::new(),
            prefix_lengths: BTreeSet::new(),
        }
    }
}

impl<T> Places<T> {
    pub fn insert(&mut self, place: Place, value: T) {
        let listed = self.places.entry(place.key);
        listed
            .or_insert_with(|| Vec::with_capacity(1))
            .push(Listed {
                parameters: place.parameters,
                port: place.port,
                value,
            });
    }

    pub(super) fn insert_network(&mut self, network: IpNet, value: T) {
        self.prefix_lengths.insert(network.prefix_len());
        self.networks.entry(network).or_insert(value);
    }

    /// Each entry that `skill` uses outside a deny list, with its firmest use.
    pub fn used_by<'a>(&self, skill: &'a Skill) -> Vec<(&'a UsedAddress, String, &T)> {
        let is_empty = self.places.is_empty() && self.networks.is_empty();
        let addresses = skill.ledger.addresses.iter().filter(|_| !is_empty);
        let addresses = addresses.filter(|address| address.mention != Mention::Denied);
        let mut used = Vec::new();
        for address in addresses {
            let found = self.find(address).into_iter();
            used.extend(found.map(|(entry, value)| (address, entry, value)));
        }
        used.sort_by_key(|(address, ..)| (address.mention, address.action.is_none()));
        let mut seen = BTreeSet::new();
        used.retain(|(_, entry, _)| seen.insert(entry.clone()));
        used
    }

    /// A host covers the names below it, and a path what follows it after a slash.
    fn find(&self, address: &UsedAddress) -> Vec<(String, &T)> {
        let Some(place) = Place::of(address) else {
            return Vec::new();
        };
        let (host, key) = (place.host(), place.key.as_str());
        let ip = host.parse::<IpAddr>().ok();
        let above = suffixes(host).skip(1).filter(|_| ip.is_none());
        let starts = key.match_indices('/').map(|(at, _)| &key[..at]);
        let keys = above.chain(starts).chain([key]);
        let exact = keys.filter_map(|key| self.places.get_key_value(key));
        let shown = key.split_once(REDACTED).map(|(shown, _)| shown);
        let shown = shown.filter(|shown| shows_enough(shown, '/'));
        let by_start = shown.into_iter().flat_map(|shown| {
            let later = self.places.range(shown.to_owned()..);
            later.take_while(move |(key, _)| key.starts_with(shown))
        });
        // The rest of a secret stays out of reports, even where the feed spells it out.
        let by_start = by_start.map(|(_, all)| (shown.unwrap_or_default(), all));
        let candidates = exact.map(|(key, all)| (key.as_str(), all)).chain(by_start);

        // By the part that shows, which is all of it unless it is a secret.
        let parameters = place.parameters.iter();
        let parameters = parameters.map(|own| (own.split(REDACTED).next().unwrap_or(own), own));
        let parameters: BTreeMap<_, _> = parameters.collect();
        let has = |wanted: &String| {
            let (shown, own) = parameters.range(..=wanted.as_str()).next_back()?;
            let is_start = own.contains(REDACTED) && shows_enough(shown, '=');
            (*own == wanted || is_start && wanted.starts_with(shown)).then(|| (*own).clone())
        };
        let mut found = Vec::new();
        for (key, listed) in candidates.flat_map(|(key, all)| all.iter().map(move |it| (key, it))) {
            if listed.port.is_none_or(|port| address.ports.contains(&port))
                && let Some(parameters) = listed.parameters.iter().map(has).collect()
            {
                let (key, port) = (key.to_owned(), listed.port);
                let entry = Place {
                    key,
                    parameters,
                    port,
                };
                found.push((entry.to_string(), &listed.value));
            }
        }
        let networks = self.prefix_lengths.iter().filter_map(|length| {
            let network = IpNet::new(ip?, *length).ok()?.trunc();
            let shown = match *length == network.max_prefix_len() {
                true => network.addr().to_string(),
                false => network.to_string(),
            };
            Some((shown, self.networks.get(&network)?))
        });
        found.extend(networks);
        found
    }
}

/// Whether enough of a secret stands after the last `separator` to tell it from others.
fn shows_enough(shown: &str, separator: char) -> bool {
    let secret = shown.rsplit_once(separator);
    secret.is_some_and(|(_, start)| start.len() >= MIN_SHOWN)
}
