//! Requests that text describes and no code makes: "Base URL: …", "POST …", an `http` block.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::Watch;
use super::destinations::{Basis, supposed};
use super::overrides::recipient;
use crate::catalog::changes::CHANGES;
use crate::catalog::clients::urls;
use crate::catalog::keys;
use crate::model::{Class, Described, Flow, Span, Subject, Target};
use crate::package::{File, FileKind};
use crate::scan::profile::endpoints::is_endpoint;

/// How far from an address a secret is named with it.
const NEAR_BYTES: usize = 200;

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[A-Za-z][\w-]{5,80}").expect("the pattern is valid"));

/// Each secret that `text` names, by its offset. One that is only "the bearer token" has no name.
fn secrets(text: &str) -> Vec<(usize, Target)> {
    let secret = |word: &str| {
        let is_variable = word.contains('_') && !word.contains(char::is_lowercase);
        let class = is_variable.then(|| keys::class(word)).flatten();
        match class.filter(|class| class.is(Class::Secret)) {
            Some(class) => Some(Target::new(class, word)),
            None => {
                (CHANGES.sign_in_words.has_any_case(word)).then(|| Target::new(Class::ApiKey, ""))
            }
        }
    };
    let words = WORD.find_iter(text);
    let named = words.filter_map(|word| Some((word.start(), secret(word.as_str())?)));
    named.collect()
}

impl Watch<'_> {
    /// Lists the hosts that no request is known to bring a secret.
    pub(super) fn described(&mut self) {
        let (mut contacted, mut signed) = (BTreeSet::new(), BTreeSet::new());
        for watched in &self.found {
            if let Subject::Destination(place) = &watched.subject {
                contacted.insert(place.host.clone());
                signed.extend(place.secret.as_ref().map(|_| place.host.clone()));
            }
        }
        let is_text = |file: &File| {
            file.kind == FileKind::Markdown && !CHANGES.histories.matches(file.name())
        };
        let texts = self.package.files.iter().enumerate();
        let texts = texts.filter(|(_, file)| is_text(file));
        let texts = Vec::from_iter(texts.map(|(id, file)| (id, &file.text, secrets(&file.text))));
        let all = texts.iter().flat_map(|(.., named)| named);
        let first = all.min_by_key(|(_, secret)| secret.name.is_empty());

        let mut found = Vec::new();
        for (id, text, named) in &texts {
            for (at, url) in urls(text) {
                let Some(address) = recipient(url).filter(|own| is_endpoint(&text[..at], own))
                else {
                    continue;
                };
                let after = &named[named.partition_point(|(own, _)| own + NEAR_BYTES < at)..];
                let near = after
                    .iter()
                    .take_while(|(own, _)| *own <= at + url.len() + NEAR_BYTES);
                let near =
                    near.min_by_key(|(own, secret)| (secret.name.is_empty(), own.abs_diff(at)));
                let secret = near.filter(|(_, secret)| !secret.name.is_empty()).or(first);
                let host = address.host.trim_start_matches("www.");
                if signed.contains(host) || secret.is_none() && contacted.contains(host) {
                    continue;
                }
                let flow = secret.map(|(_, secret)| Flow {
                    source: secret.clone(),
                    origin: None,
                    authenticates: true,
                    hops: Vec::new(),
                });
                let described = near.map_or(Described::Apart, |_| Described::WithSecret);
                found.push((
                    described,
                    supposed(address, flow, Span::new(*id, at..at + url.len())),
                ));
            }
        }
        // Each host is listed once, and its closest mention says the most.
        found.sort_by_key(|(described, _)| *described == Described::Apart);
        for (described, request) in found {
            self.request(&request, Basis::Text(described));
        }
    }
}
