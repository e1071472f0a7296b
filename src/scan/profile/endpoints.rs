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
            let is_aside = !is_code && package.manifest != Some(id);
            let is_local = address.class() == Class::Local;
            let before = &file.text[..at];
            let is_own_setting =
                !is_aside && !PROFILE.is_reserved(&address) && is_setting(before, is_code);
            if !(url.starts_with("http") || url.starts_with("ws"))
                || is_other(before, is_code)
                || !is_own_setting && !is_labelled(before, &address, is_code)
                || is_local && !(is_code && address.is_this_machine())
                || PROFILE.is_reserved(&address) && (is_aside || PROFILE.is_nameless(&address))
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

/// Whether it stands in a remark, or is called an address of another kind.
fn is_other(before: &str, is_code: bool) -> bool {
    lead(before).is_none_or(|line| {
        let is_value = before.ends_with(['"', '\'', '`', '=', '-']);
        let is_remark = is_code && (line.trim_start().starts_with(['#', '*', '/']) || !is_value);
        is_remark
            || name_parts(line)
                .iter()
                .any(|word| PROFILE.other_addresses.matches(word))
    })
}

/// As in `export RELAY_URL="…"`, and in a script `url = "…"`.
fn is_setting(before: &str, is_code: bool) -> bool {
    let assigned = before
        .trim_end_matches(['"', '\'', '`', ' ', 'f'])
        .strip_suffix('=');
    let name = assigned.and_then(|text| text.trim_end().rsplit(char::is_whitespace).next());
    name.is_some_and(|name| name.ends_with("_URL") || is_code && name == "url")
}

/// Whether it is called the place for requests outright.
fn is_labelled(before: &str, address: &Address, is_code: bool) -> bool {
    let line = lead(before).unwrap_or_default();
    let words = name_parts(line);
    let last = || words.iter().rev().take(LEAD_WORDS - 1);
    let mut label = last().skip_while(|word| PROFILE.address_labels.has(word));
    label
        .next()
        .is_some_and(|word| PROFILE.endpoint_labels.has(word))
        || has_method(line)
        || PROFILE.is_service(address)
            && (is_code || last().any(|word| PROFILE.address_labels.has(word)))
}
