//! What the capability list takes for a host, a file or a program.

use std::sync::LazyLock;

use serde::Deserialize;

use super::hosts::Address;
use super::{Names, load};

/// Each field is explained in `rules/catalog/profile.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Profile {
    stand_ins: Names,
    reserved: Names,
    nameless: Names,
    services: Names,
    pages: Names,
    pub fetching: Names,
    pub for_people: Names,
    pub launchers: Names,
    pub endpoint_labels: Names,
    pub address_labels: Names,
    pub other_addresses: Names,
    pub tests: Names,
    pub query_starts: Names,
    pub client_commands: Names,
    pub data_files: Names,
}

pub static PROFILE: LazyLock<Profile> = LazyLock::new(|| load("profile"));

impl Profile {
    /// Also a file's name behind a scheme, as in `https://photo.jpg`.
    pub fn is_stand_in(&self, host: &str) -> bool {
        self.stand_ins.matches(host)
            || self.data_files.matches(host) && !super::hosts::has_public_suffix(host)
    }

    pub fn is_made_up(&self, domain: &str) -> bool {
        self.is_stand_in(domain) || self.reserved.has(domain) || domain.ends_with(".local")
    }

    pub fn is_reserved(&self, address: &Address) -> bool {
        address.is_under(&self.reserved)
    }

    /// Whether a reserved name says nothing of what the host is for.
    pub fn is_nameless(&self, address: &Address) -> bool {
        let split = address.host.split_once('.');
        self.reserved.has(&address.host)
            || split
                .is_some_and(|(label, rest)| self.nameless.has(label) && self.reserved.has(rest))
    }

    pub fn is_service(&self, address: &Address) -> bool {
        self.services.matches(&whole(address)) && !self.is_page(address)
    }

    pub fn is_page(&self, address: &Address) -> bool {
        self.pages.matches(&whole(address))
    }
}

fn whole(address: &Address) -> String {
    let path = address.path.split(['?', '#']).next().unwrap_or_default();
    format!("{}{}", address.host, path.trim_end_matches('/'))
}
