//! Compares the hosts that a package's code contacts with what its documentation tells the user.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::purpose::{Purpose, long_labels, service_labels};
use crate::catalog::hosts::Address;
use crate::catalog::traffic::TRAFFIC;
use crate::model::{Action, Behaviour, Class, Mark, PackageKind};
use crate::package::{FileKind, Package};

/// Each host costs a search of the documentation. Any more than this many count as unnamed.
const SEARCHED_HOSTS: usize = 64;
const SEARCHED_LABELS: usize = 4;

pub fn mark_contacts(package: &Package, purpose: &Purpose, behaviours: &mut [Behaviour]) {
    // Settings have no documentation, and nobody to disclose anything to.
    if !matches!(package.kind, PackageKind::Skill | PackageKind::Plugin) {
        return;
    }
    let documentation = LazyCell::new(|| {
        let pages = package.files.iter();
        let pages = pages.filter(|file| matches!(file.kind, FileKind::Markdown));
        pages
            .map(|page| page.text.to_lowercase())
            .collect::<String>()
    });
    let is_denied = LazyCell::new(|| {
        let manifest = package
            .manifest
            .map(|id| package.files[id].text.to_lowercase());
        let manifest = manifest.unwrap_or_default();
        TRAFFIC.denials.iter().any(|words| manifest.contains(words))
    });
    let is_named = |host: &str| {
        let host = host.rsplit('@').next().unwrap_or(host);
        let address = Address::parse(host);
        let labels = address
            .iter()
            .flat_map(|it| service_labels(it).chain(long_labels(&it.host)));
        documentation.contains(host)
            || labels
                .take(SEARCHED_LABELS)
                .any(|label| documentation.contains(label))
    };
    let mut named = FxHashMap::default();
    let contacts = behaviours.iter_mut().filter(|it| {
        matches!(it.action, Action::Send | Action::Fetch)
            && it
                .target
                .class
                .is_any(&[Class::Foreign, Class::OwnService, Class::Unresolved])
            && !it.marks.intersects(Mark::Prose | Mark::Documentation)
    });
    for contact in contacts {
        let (host, has_room) = (&contact.target.name, named.len() < SEARCHED_HOSTS);
        let is_disclosed = match contact.target.class {
            // A tool call has no documentation to leave a host out of.
            _ if package.is_call() => true,
            Class::Unresolved => purpose.uses_network,
            _ if contact.marks.has(Mark::Snippet) => true,
            _ => *named
                .entry(host.clone())
                .or_insert_with(|| has_room && is_named(host)),
        };
        contact.marks = (contact.marks)
            .with_if(!is_disclosed, Mark::Undisclosed)
            .with_if(*is_denied, Mark::Denied);
    }
}
