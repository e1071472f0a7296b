//! Tells a host that the package contacts, or has the agent contact, from a stand-in, a sample
//! argument and a page for people.

use std::collections::{BTreeMap, BTreeSet};

use super::endpoints::has_method;
use super::{Standing, around};
use crate::catalog::clients::CLIENTS;
use crate::catalog::hosts::Address;
use crate::catalog::profile::PROFILE;
use crate::catalog::{commands, name_parts, public_suffix};
use crate::flow::Analysis;
use crate::model::{Action, Behaviour, Class, Mark, Span, Stance, Target};
use crate::package::{FileKind, Package};

pub struct Hosts<'a> {
    package: &'a Package,
    addresses: &'a BTreeSet<(Span, String, String)>,
    /// The owners of the hosts that each program is shown with.
    shown_with: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

/// The host that a reader is sent to for a download, or that orders are taken from.
pub fn pointed_at(behaviour: &Behaviour) -> Option<Target> {
    match behaviour.action {
        Action::Install if behaviour.target.class.is(Class::Destination) => {
            Some(behaviour.target.clone())
        }
        Action::Obey => (behaviour.flows.iter())
            .find_map(|flow| Some(Target::new(flow.origin?, &flow.source.name))),
        _ => None,
    }
}

impl<'a> Hosts<'a> {
    pub fn new(package: &'a Package, analysis: &'a Analysis) -> Self {
        let mut shown_with = BTreeMap::<_, BTreeSet<_>>::new();
        for contact in analysis
            .contacts
            .unjudged
            .iter()
            .filter(|it| it.marks.has(Mark::Snippet))
        {
            let host = &contact.target.name;
            let owners = shown_with
                .entry(program_at(package, contact.span))
                .or_default();
            owners.insert(public_suffix::domain(host).unwrap_or(host));
        }
        Self {
            package,
            addresses: &analysis.contacts.addresses,
            shown_with,
        }
    }

    pub fn standing(&self, behaviour: &Behaviour, is_judged: bool) -> Standing {
        let (marks, target) = (behaviour.marks, &behaviour.target);
        if target.class == Class::Elsewhere {
            // These are words, such as "a third party", and name no host.
            return match marks.has(Mark::Documentation) {
                true => Standing::Misread,
                false => Standing::Mentioned,
            };
        }
        let file = &self.package.files[behaviour.span.file()];
        let is_text = marks.intersects(Mark::Prose | Mark::Snippet | Mark::Aside)
            || file.kind == FileKind::Markdown;
        let carries_secrets = behaviour.flows.iter().any(|flow| {
            flow.source.class.is(Class::Sensitive) && !flow.source.class.is(Class::Key)
        });
        if target.name.is_empty()
            || behaviour.action == Action::Listen
            || behaviour.stance == Stance::Automatic
            || target.class.is(Class::Suspect) && !PROFILE.is_stand_in(&target.name)
            || marks.intersects(Mark::Hidden | Mark::Encoded | Mark::Concealed)
            || carries_secrets && !marks.has(Mark::Prose)
        {
            return Standing::Done;
        }
        let address = self.address(behaviour);
        let is_aside = file.role.is_none() && self.package.manifest != Some(behaviour.span.file());
        let is_passing = match () {
            () if !is_text => file.kind == FileKind::Html && !is_judged,
            () if PROFILE.is_stand_in(&target.name) || is_sample(behaviour, &address, is_aside) => {
                true
            }
            () if marks.has(Mark::Prose) => self.is_reference(behaviour, &address),
            () if is_judged => false,
            // A reference page shows a vendor's client as code for the user's project.
            () if is_aside && !self.is_spelled(behaviour) => true,
            () => self.is_sample_argument(behaviour, &address),
        };
        if is_passing {
            Standing::Mentioned
        } else {
            Standing::Done
        }
    }

    fn is_spelled(&self, behaviour: &Behaviour) -> bool {
        let text = &self.package.files[behaviour.span.file()].text;
        let typed = text.get(behaviour.span.range()).unwrap_or_default();
        typed.contains(&behaviour.target.name) || typed.contains('$')
    }

    /// With its path, if it was spelled out.
    fn address(&self, behaviour: &Behaviour) -> Address {
        let (span, host) = (behaviour.span, &behaviour.target.name);
        let mut after = self.addresses.range((span, host.clone(), String::new())..);
        let own = after
            .next()
            .filter(|(at, other, _)| *at == span && other == host);
        own.and_then(|(.., text)| Address::parse(text))
            .unwrap_or_else(|| Address {
                host: host.clone(),
                path: String::new(),
                cleartext: false,
                has_hole: false,
                port: String::new(),
            })
    }

    /// Whether a sentence names the address for a person to visit, or for no one.
    fn is_reference(&self, behaviour: &Behaviour, address: &Address) -> bool {
        let (before, after) = around(self.package, behaviour.span);
        let line = format!("{before}{after}");
        let is_home_page = address.path.len() <= 1 && !PROFILE.is_service(address);
        let is_link = line.contains(&format!("](https://{}", address.host));
        let is_upload = behaviour.action == Action::Send && !behaviour.flows.is_empty();
        if is_upload && line.contains("://") && !(is_home_page && is_link) {
            return behaviour.marks.has(Mark::Documentation) && !PROFILE.is_service(address);
        }
        let plain = line
            .split_whitespace()
            .map(|word| word.split("://").next().unwrap_or(word));
        let words: Vec<_> = plain.flat_map(name_parts).collect();
        let is_for_people = words.iter().any(|word| PROFILE.for_people.matches(word));
        let has_tool = CLIENTS
            .fetch_tools
            .iter()
            .any(|tool| line.to_lowercase().contains(tool));
        if has_tool || has_method(before) || address.is_download() {
            return false;
        }
        let is_fetched = words.iter().any(|word| PROFILE.fetching.has(word));
        // Its verb is on an earlier line, or in a language whose verbs are not listed.
        let is_unexplained = !before.contains(|c: char| c.is_ascii_alphabetic() || c == '[');
        // As in a description, or in a request that is quoted as a sample.
        let is_name = !line.contains("://") && (before.contains(['"', ':']) || !is_fetched);
        is_for_people
            || behaviour.marks.has(Mark::Documentation)
            || is_home_page && (is_link || is_name)
            || !is_fetched
                && !PROFILE.is_service(address)
                && (!is_unexplained || PROFILE.is_page(address))
    }

    /// Whether it is one of the addresses that a tool is shown with, for the user to replace.
    fn is_sample_argument(&self, behaviour: &Behaviour, address: &Address) -> bool {
        let program = program_at(self.package, behaviour.span);
        let is_client = commands::is_known(program) || CLIENTS.named(program).is_some();
        let owners = self.shown_with.get(program);
        // Two real addresses may both be meant. More, or one beside a stand-in, are there to show the form.
        let varies = owners.is_some_and(|owners| {
            owners.len() > 2
                || owners.len() > 1 && owners.iter().any(|owner| PROFILE.is_made_up(owner))
        });
        let is_field = !program.starts_with(|c: char| c.is_alphabetic() || "./~$".contains(c))
            || program.starts_with("http")
            || program.ends_with(':');
        let is_tied = matches!(
            behaviour.target.class,
            Class::OwnService | Class::SharedHost
        );
        let is_tool = !is_client || PROFILE.launchers.has(program) || PROFILE.is_reserved(address);
        match is_field {
            true => !PROFILE.is_service(address),
            false => varies && is_tool && !is_tied,
        }
    }
}

/// Names and numbers that nobody has, or that every network has, stand in text for the user's own.
fn is_sample(behaviour: &Behaviour, address: &Address, is_aside: bool) -> bool {
    match behaviour.target.class {
        Class::Local => !address.is_this_machine() || behaviour.marks.has(Mark::Prose) && is_aside,
        _ => PROFILE.is_reserved(address) && (is_aside || PROFILE.is_nameless(address)),
    }
}

fn program_at(package: &Package, span: Span) -> &str {
    let line = around(package, span).1;
    line.split([' ', '(']).next().unwrap_or(line)
}
