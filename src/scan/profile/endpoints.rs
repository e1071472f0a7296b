//! Addresses that a package presents as the place for requests, though no request was followed to
//! them: "Base URL: …", `POST …`, or a script's table of servers.

use std::collections::BTreeSet;

use crate::catalog::changes::CHANGES;
use crate::catalog::clients::urls;
use crate::catalog::hosts::Address;
use crate::catalog::name_parts;
use crate::catalog::profile::PROFILE;
use crate::context::Purpose;
use crate::flow::Analysis;
use crate::model::{Class, Span, Stance, Target};
use crate::package::{FileKind, Package};

/// How far before an address the words stand that say what it is.
const LEAD_BYTES: usize = 80;
const LEAD_WORDS: usize = 4;

pub fn of(package: &Package, analysis: &Analysis) -> Vec<(Target, Span)> {
    let all = analysis
        .behaviours
        .iter()
        .chain(&analysis.contacts.unjudged);
    let disowned = all.filter(|own| matches!(own.stance, Stance::Prohibited | Stance::Example));
    let mut passed: BTreeSet<_> = disowned.map(|own| own.target.name.clone()).collect();
    let (mut found, mut purpose) = (Vec::new(), None);
    for (id, file) in package.files.iter().enumerate() {
        let is_code = matches!(file.kind, FileKind::Code(_));
        if !is_code && file.kind != FileKind::Markdown
            || CHANGES.histories.matches(file.name())
            || PROFILE.tests.matches(file.name())
        {
            continue;
        }
        for (at, url) in urls(&file.text) {
            let Some(address) = Address::parse(url).filter(|own| !passed.contains(&own.host))
            else {
                continue;
            };
            if !(url.starts_with("http") || url.starts_with("ws"))
                || !is_labelled(&file.text[..at], &address, is_code)
                || address.class() == Class::Local
                || PROFILE.is_reserved(&address)
                    && (id != package.manifest.unwrap_or(id) || PROFILE.is_nameless(&address))
                || PROFILE.is_stand_in(&address.host)
                || PROFILE.is_page(&address)
            {
                continue;
            }
            let class = purpose
                .get_or_insert_with(|| Purpose::of(package))
                .class_of(&address);
            passed.insert(address.host.clone());
            found.push((
                Target::new(class, address.host),
                Span::new(id, at..at + url.len()),
            ));
        }
    }
    found
}

/// The text that leads up to an address. One that stands alone goes by the heading or label above it.
/// A link has none, since it is for reading.
fn lead(before: &str) -> Option<&str> {
    let lead = &before[before.floor_char_boundary(before.len().saturating_sub(LEAD_BYTES))..];
    let mut lines = lead.rsplit('\n');
    let line = lines.find(|line| !line.starts_with("```") && line.contains(char::is_alphanumeric));
    (!lead.ends_with("](")).then(|| line.unwrap_or_default())
}

pub fn has_method(line: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_alphanumeric());
    words.any(|word| CHANGES.methods.has(word))
}

/// Whether the address after `before` may be the place for requests. This errs towards yes.
pub fn is_endpoint(before: &str, address: &Address) -> bool {
    lead(before).is_some_and(|line| {
        let words = name_parts(line);
        let mut last = words.iter().rev().take(LEAD_WORDS);
        CHANGES.endpoint_hosts.matches(&address.host)
            || last.any(|word| CHANGES.endpoint_words.matches(word))
            || has_method(line)
    })
}

/// Whether it is called that outright.
fn is_labelled(before: &str, address: &Address, is_code: bool) -> bool {
    let Some(line) = lead(before) else {
        return false;
    };
    let words = name_parts(line);
    let is_remark = is_code
        && (line.trim_start().starts_with(['#', '*', '/'])
            || !before.ends_with(['"', '\'', '`', '=', '-']));
    if is_remark
        || words
            .iter()
            .any(|word| PROFILE.other_addresses.matches(word))
    {
        return false;
    }
    let last = || words.iter().rev().take(LEAD_WORDS - 1);
    let mut label = last().skip_while(|word| PROFILE.address_labels.has(word));
    let is_named = label
        .next()
        .is_some_and(|word| PROFILE.endpoint_labels.has(word));
    // As in `export RELAY_URL="…"`.
    let name = line
        .trim_end_matches(['"', '\'', ' '])
        .strip_suffix('=')
        .map(str::trim_end);
    let is_setting = name.is_some_and(|name| name.ends_with("_URL"));
    is_named
        || is_setting
        || has_method(line)
        || PROFILE.is_service(address)
            && (is_code || last().any(|word| PROFILE.address_labels.has(word)))
}
