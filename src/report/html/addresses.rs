//! Where a skill connects or sends its reader, for the page's search and its list of addresses.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::skill::inside;
use crate::catalog::clients::urls;
use crate::catalog::hosts::Address;
use crate::model::{Capability, CapabilityKind, Finding, Mention, Skill, UsedAddress};
use crate::package::LAYOUT;

/// Past this many, only a host that is not listed yet is added, without its path.
const PATHS_LISTED: usize = 100;
const MAX_LISTED: usize = 300;
/// `dashboard/src/addresses.js` cuts what is searched for to the same length.
const PATH_BYTES: usize = 100;

/// Those in findings come first, then those that it uses, then those that it links to.
#[derive(Default)]
pub struct Addresses {
    /// Each as ` host/path`. One string takes far less of a browser's memory than a list.
    pub joined: String,
    pub uses: Uses,
    seen: FxHashSet<String>,
    hosts: FxHashSet<String>,
}

#[derive(Default, Serialize)]
pub struct Uses {
    /// How each address is used, and where.
    listed: Vec<(&'static str, String)>,
    omitted: usize,
}

impl Addresses {
    pub fn of(skill: &Skill) -> Self {
        let mut all = Self::default();
        let place = |file: &str, member: &Option<String>, line: usize| {
            format!("{}:{line}", inside(skill, file, member.as_deref()))
        };
        let recorded = &skill.ledger.addresses;
        let cited = skill.findings.iter().flat_map(|finding| {
            let at = &finding.location;
            // An excerpt may end within an address, so it only stands in for the record.
            let addresses = cited_in(finding, recorded.is_empty());
            addresses.map(|address| (address, place(&at.file, &at.member, at.line)))
        });
        for (address, place) in cited {
            all.add(&address.host, &address.path, "in a finding", place);
        }
        let mut recorded = Vec::from_iter(recorded.iter().filter(|one| leads_somewhere(one)));
        recorded.sort_by_cached_key(|one| {
            let is_named = |finding: &Finding| finding.message.contains(&one.host);
            (!skill.findings.iter().any(is_named), one.action.is_none())
        });
        for one in recorded {
            let usage = match (one.action, one.mention) {
                (Some(action), _) => action.as_str(),
                (None, Mention::Plain) => Capability::LINK,
                (None, mention) => mention.as_str(),
            };
            let place = place(&one.at.file, &one.at.member, one.at.line);
            all.add(&one.host, one.path.as_deref().unwrap_or(""), usage, place);
        }
        for one in &skill.capabilities {
            let is_host = one.kind == CapabilityKind::Network && !one.target.contains([' ', '/']);
            if is_host && !all.hosts.contains(&one.target) {
                let place = place(&one.file, &one.member, one.line);
                all.add(&one.target, "", one.action, place);
            }
        }
        all
    }

    fn add(&mut self, host: &str, path: &str, usage: &'static str, place: String) {
        // A space would start another address.
        let host = &host.replace(' ', "");
        let path = path.split(['?', '#', ' ']).next().unwrap_or_default();
        let path = path[..path.floor_char_boundary(PATH_BYTES)].trim_matches('/');
        let mut address = format!(" {host}/{path}");
        if !self.seen.insert(address.clone()) {
            return;
        }
        let listed = self.uses.listed.len();
        if listed >= PATHS_LISTED {
            if listed >= MAX_LISTED || self.hosts.contains(host) {
                self.uses.omitted += 1;
                return;
            }
            address = format!(" {host}/");
        }
        self.hosts.insert(host.to_owned());
        self.joined.push_str(&address);
        self.uses.listed.push((usage, place));
    }
}

/// A deny list sends nobody there, and neither does the marketplace's own record of the skill.
fn leads_somewhere(address: &UsedAddress) -> bool {
    let is_metadata = address.action.is_none() && address.at.file == LAYOUT.listing.file;
    address.mention != Mention::Denied && !is_metadata
}

fn cited_in(finding: &Finding, with_excerpts: bool) -> impl Iterator<Item = Address> {
    let places = finding.steps.iter().map(|step| &step.location);
    let places = places.chain([&finding.location]);
    let excerpts = places.filter_map(move |at| at.excerpt.as_ref().filter(|_| with_excerpts));
    let texts = excerpts.map(|excerpt| excerpt.text.as_str());
    let written = texts.chain(finding.decoded.as_deref()).flat_map(urls);
    written.filter_map(|(_, url)| Address::parse(url))
}
