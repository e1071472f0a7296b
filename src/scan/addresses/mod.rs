//! The whole addresses behind the profile's hosts, and every link.

mod outline;
mod spelling;

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::Evidence;
use super::profile;
use crate::catalog::clients::urls;
use crate::catalog::hosts::Address;
use crate::flow::Analysis;
use crate::model::{
    Action, Behaviour, CapabilityKind, Class, FileId, Mark, Mention, Span, Stance, UsedAddress,
};
use crate::package::{FileKind, Package};
use outline::Outline;
use spelling::{browsers_host, links, path_of, query_of, shorthands, without_scheme};

pub fn of(package: &Package, analysis: &Analysis) -> Vec<UsedAddress> {
    let mut found = Found {
        package,
        evidence: Evidence::new(package),
        outlines: BTreeMap::new(),
        stances: BTreeMap::new(),
        forbidden: BTreeSet::new(),
        sightings: BTreeMap::new(),
    };
    let all = analysis.behaviours.iter();
    let all = all.chain(&analysis.contacts.unjudged);
    let contacts: Vec<_> = all.clone().filter(|own| has_host(own)).collect();
    contacts.iter().for_each(|own| found.note_stance(own));
    let live = || contacts.iter().filter(|own| own.stance.is_live());
    let is_request = |own: &Behaviour| profile::kind(own) == Some(CapabilityKind::Network);
    for request in live().filter(|own| is_request(own)) {
        found.request(request, analysis);
    }
    (0..package.files.len()).for_each(|file| found.written(file));
    for order in live().filter(|own| !is_request(own)) {
        found.implied(order);
    }
    for behaviour in all.filter(|own| own.stance.is_live()) {
        for (_, url) in urls(behaviour.decoded.as_deref().unwrap_or_default()) {
            found.url(url, behaviour.span, |_, _| Some(Mention::Implied));
        }
    }
    found.into_addresses()
}

fn has_host(behaviour: &Behaviour) -> bool {
    behaviour.target.class.is(Class::Destination) && !behaviour.target.name.is_empty()
}

/// A host on a line of a file.
type HostOnLine = (FileId, usize, String);
/// A host and its path, what is done there, and its class.
type Key = (String, Option<String>, Option<Action>, Class);

struct Found<'a> {
    package: &'a Package,
    evidence: Evidence<'a>,
    outlines: BTreeMap<FileId, Outline<'a>>,
    /// The liveliest thing that is said or done about a host, beyond naming it.
    stances: BTreeMap<HostOnLine, Stance>,
    forbidden: BTreeSet<HostOnLine>,
    sightings: BTreeMap<Key, Sighting>,
}

struct Sighting {
    /// The first of the firmest.
    first: (Mention, Span),
    queries: BTreeSet<String>,
    ports: BTreeSet<u16>,
}

impl<'a> Found<'a> {
    fn on_line(&self, span: Span, host: &str) -> HostOnLine {
        let line = self.evidence.line(span, span.range().start).0;
        (span.file(), line, host.to_owned())
    }

    fn text(&self, span: Span) -> &'a str {
        let text = &self.package.files[span.file()].text;
        text.get(span.range()).unwrap_or_default()
    }

    fn note_stance(&mut self, behaviour: &Behaviour) {
        let at = self.on_line(behaviour.span, &behaviour.target.name);
        if behaviour.stance == Stance::Prohibited {
            self.forbidden.insert(at.clone());
        }
        // Prose takes an address that stands alone for an order to go there.
        let is_bare = behaviour.marks.has(Mark::Prose)
            && !self.text(behaviour.span).contains(char::is_whitespace);
        if !is_bare || !behaviour.stance.is_live() {
            let known = self.stances.entry(at).or_insert(behaviour.stance);
            *known = behaviour.stance.min(*known);
        }
    }

    /// `None` on a line that forbids the host. No label excuses what is ordered or run.
    fn mention(&mut self, span: Span, host: &str) -> Option<Mention> {
        let at = self.on_line(span, host);
        if self.forbidden.contains(&at) {
            return None;
        }
        let stance = self.stances.get(&at).copied();
        if stance.is_some_and(Stance::is_live) {
            return Some(Mention::Plain);
        }
        let file = &self.package.files[span.file()];
        let outline = self.outlines.entry(span.file());
        let outline = outline.or_insert_with(|| Outline::of(file));
        Some(match outline.mention(at.1, span.range().start) {
            Mention::Plain if stance == Some(Stance::Example) => Mention::Example,
            mention => mention,
        })
    }

    fn request(&mut self, behaviour: &Behaviour, analysis: &Analysis) {
        let (span, host) = (behaviour.span, &behaviour.target.name);
        let from = (span, host.clone(), String::new());
        let spelled = analysis.contacts.addresses.range(from..);
        let spelled = spelled.take_while(|(at, other, _)| *at == span && other == host);
        let mut texts: Vec<_> = spelled.map(|(.., text)| Some(text.as_str())).collect();
        if texts.is_empty() {
            texts.push(None);
        }
        let action = Some(behaviour.action);
        let mention = match behaviour.marks.has(Mark::Illustrative) {
            true => Mention::Example,
            false => Mention::Plain,
        };
        for text in texts {
            self.note(host, text, action, behaviour.target.class, (mention, span));
            if let Some(other) = text.and_then(browsers_host).filter(|other| other != host) {
                self.note(&other, None, action, Class::UnknownHost, (mention, span));
            }
        }
    }

    fn written(&mut self, id: FileId) {
        let file = &self.package.files[id];
        let written = urls(&file.text).map(|(at, url)| (at, url.to_owned()));
        let rendered = (file.kind == FileKind::Markdown).then(|| links(&file.text));
        for (at, url) in written.chain(rendered.into_iter().flatten()) {
            let span = Span::new(id, at..at);
            self.url(&url, span, |found, host| found.mention(span, host));
        }
        let is_page = matches!(file.kind, FileKind::Markdown | FileKind::Text);
        let bare = without_scheme(if is_page { &file.text } else { "" });
        for (at, url) in shorthands(&file.text).chain(bare) {
            let span = Span::new(id, at..at);
            self.url(&url, span, |found, host| {
                (found.mention(span, host)? == Mention::Plain).then_some(Mention::Implied)
            });
        }
    }

    fn url(&mut self, url: &str, span: Span, mention: impl Fn(&mut Self, &str) -> Option<Mention>) {
        let plain = Address::parse(url).map(|address| (address.class(), address.host));
        let other = browsers_host(url).map(|host| (Class::UnknownHost, host));
        for (class, host) in plain.into_iter().chain(other) {
            if let Some(mention) = mention(self, &host) {
                self.note(&host, Some(url), None, class, (mention, span));
            }
        }
    }

    /// A sentence that sends the reader to an address with no scheme.
    fn implied(&mut self, behaviour: &Behaviour) {
        let (span, host) = (behaviour.span, &behaviour.target.name);
        let mut words = self.text(span).split_whitespace();
        let word = words.find(|word| word.to_lowercase().contains(host));
        let word = word.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        if word.is_none_or(|word| !word.contains("://"))
            && self.mention(span, host) == Some(Mention::Plain)
        {
            let first = (Mention::Implied, span);
            self.note(host, word, None, behaviour.target.class, first);
        }
    }

    fn note(
        &mut self,
        host: &str,
        text: Option<&str>,
        action: Option<Action>,
        class: Class,
        first: (Mention, Span),
    ) {
        let path = text.and_then(|text| path_of(text, host));
        let path = path.map(|path| path.replace("${__}", "{}").replace("${__", "{"));
        let known = self.sightings.entry((host.to_owned(), path, action, class));
        let known = known.or_insert(Sighting {
            first,
            queries: BTreeSet::new(),
            ports: BTreeSet::new(),
        });
        known.first = first.min(known.first);
        if let Some(text) = text.filter(|_| first.0 != Mention::Denied) {
            known.queries.extend(query_of(text).map(str::to_owned));
            let address = Address::parse(text);
            (known.ports).extend(address.and_then(|address| address.port.parse::<u16>().ok()));
        }
    }

    fn into_addresses(self) -> Vec<UsedAddress> {
        let evidence = &self.evidence;
        let shown = |((host, path, action, class), seen): (Key, Sighting)| {
            // Some secrets are known only by the address that they stand in.
            let after = |front: &str, rest: &str| {
                let whole = evidence.redacted(&format!("{front}{rest}"));
                Some(whole.get(front.len()..)?.to_owned())
            };
            let front = format!("{host}{}?", path.as_deref().unwrap_or_default());
            UsedAddress {
                queries: (seen.queries.iter().filter_map(|own| after(&front, own))).collect(),
                ports: seen.ports.into_iter().collect(),
                path: path.and_then(|path| after(&host, &path)),
                host: evidence.host(&host),
                action,
                class: class.as_str().to_owned(),
                mention: seen.first.0,
                at: evidence.spot(seen.first.1),
            }
        };
        self.sightings.into_iter().map(shown).collect()
    }
}
