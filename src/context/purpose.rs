//! What a package says it is for.
//! These are the author's claims: they can explain a behaviour, and never clear hard evidence.

use rustc_hash::FxHashSet;

use crate::catalog::hosts::{Address, is_vendor_label};
use crate::catalog::purpose::{Area, PURPOSE};
use crate::catalog::{keys, name_parts};
use crate::model::Class;
use crate::package::Package;
use crate::package::data::{self, Node, Value};

pub struct Purpose {
    /// The name, description and other frontmatter, in lower case.
    statement: String,
    words: FxHashSet<String>,
    /// The parts of its name that could be a service's name.
    names: Vec<String>,
    /// The tools that it is granted, in lower case.
    tools: Vec<String>,
    pub(super) uses_network: bool,
}

impl Purpose {
    pub fn of(package: &Package) -> Self {
        let mut statement = package.name.clone();
        let mut tools = Vec::new();
        let fields = package
            .manifest
            .and_then(|id| package.files[id].frontmatter.as_ref())
            .map(|frontmatter| &frontmatter.fields);
        for (key, value) in fields.map_or(&[][..], Node::entries) {
            match key.to_ascii_lowercase().replace('_', "-").as_str() {
                "allowed-tools" => tools.extend(
                    value
                        .items()
                        .iter()
                        .filter_map(Node::as_str)
                        .flat_map(|grants| grants.split(|c: char| !c.is_alphanumeric()))
                        .map(str::to_lowercase),
                ),
                "hooks" => {}
                _ => gather(value, &mut statement),
            }
        }
        match package.manifest.map(|id| &package.files[id]) {
            // Hosts fall back on the body's opening when there is no description.
            Some(manifest)
                if fields
                    .and_then(|fields| fields.get("description"))
                    .is_none() =>
            {
                statement += &manifest.text[..manifest.text.floor_char_boundary(400)]
            }
            Some(_) => {}
            None => {
                let manifests = package
                    .files
                    .iter()
                    .filter(|file| file.name().eq_ignore_ascii_case("plugin.json"))
                    .filter_map(|file| data::parse_json(&file.text).ok());
                manifests.for_each(|root| {
                    root.get("description")
                        .into_iter()
                        .for_each(|description| gather(description, &mut statement))
                });
            }
        }
        let mut names = name_parts(&package.name);
        names.push(names.concat());
        // A catalogued service's hosts are known, so one that only resembles its name is not among them.
        names.retain(|name| is_distinctive(name) && !is_vendor_label(name));
        let statement_words = statement
            .split(|c: char| !c.is_alphanumeric())
            .map(str::to_lowercase);
        let words = statement_words.chain(name_parts(&statement)).collect();
        let mut purpose = Self {
            statement: statement.to_lowercase(),
            words,
            names,
            tools,
            uses_network: false,
        };
        purpose.uses_network = PURPOSE
            .area
            .iter()
            .any(|area| area.classes.contains(&Class::Foreign) && purpose.declares(area));
        purpose
    }

    /// The class of `address` for this package. A suspect host stays so, whatever it is called.
    pub fn class_of(&self, address: &Address) -> Class {
        let is_filled_in = address.path.contains(['$', '{', '<']) && !address.path.contains(":AA")
            || !address.path.contains(|c: char| c.is_ascii_digit());
        match address.class() {
            Class::ChatHook if is_filled_in => Class::Vendor,
            Class::UnknownHost | Class::FreeHost if self.names_service(address) => {
                Class::OwnService
            }
            class => class,
        }
    }

    /// Anyone can name a host after their skill, so a likeness to the name alone counts only when
    /// the description owns up to using the network.
    fn names_service(&self, address: &Address) -> bool {
        let owner = address.owner_label();
        let is_alike = |label: &str| {
            self.names.iter().any(|name| {
                name.len() >= 4 && label.contains(name.as_str()) || name.contains(label)
            })
        };
        let is_named =
            |label: &str| self.words.contains(label) || self.uses_network && is_alike(label);
        service_labels(address).any(|label| is_named(&label.replace('-', "")))
            || is_distinctive(owner) && self.statement.contains(&format!("{owner}."))
    }

    /// Whether a key of no known vendor is named after the host, or is the skill's own at its own service.
    pub fn key_belongs_to(&self, key: &str, address: &Address) -> bool {
        let is_variable = !key.contains(['/', '.', ' ']);
        let parts: Vec<_> = name_parts(key)
            .into_iter()
            .filter(|part| is_variable && is_distinctive(part) && !keys::is_secret_word(part))
            .collect();
        let host = address.host.replace(['-', '.'], "");
        let is_named_after = parts.iter().any(|part| host.contains(part.as_str()));
        is_named_after
            || self.class_of(address) == Class::OwnService
                && (parts.is_empty() || parts.iter().any(|part| self.words.contains(part)))
    }

    pub(super) fn declares(&self, area: &Area) -> bool {
        let is_said = |term: &str| match term.strip_suffix('*') {
            Some(stem) => self.words.iter().any(|word| word.starts_with(stem)),
            None if term.is_ascii() => self.words.contains(term),
            None => self.statement.contains(term),
        };
        area.words.iter().any(is_said) || self.is_granted(area)
    }

    pub(super) fn is_granted(&self, area: &Area) -> bool {
        area.tools
            .iter()
            .any(|tool| self.tools.iter().any(|granted| granted == tool))
    }

    pub(super) fn teaches_security(&self) -> bool {
        self.declares(&PURPOSE.security)
    }
}

/// The labels of a host that could be a service's name.
pub fn service_labels(address: &Address) -> impl Iterator<Item = &str> {
    // Under a reserved name, the label before it tells one service from another.
    let reserved = address.host.strip_suffix(".example.com");
    let subdomain = reserved.and_then(|rest| rest.rsplit('.').next());
    let labels = std::iter::once(address.owner_label()).chain(subdomain);
    labels.filter(|label| is_distinctive(label))
}

/// The labels of a host that are too long to turn up in a text by chance.
pub fn long_labels(host: &str) -> impl Iterator<Item = &str> {
    let name = host.rsplit_once('.').map_or(host, |(name, _)| name);
    name.split('.')
        .filter(|label| label.len() >= 6 && is_distinctive(label))
}

fn is_distinctive(word: &str) -> bool {
    word.len() >= 3 && !PURPOSE.generic.has(word)
}

fn gather(node: &Node, text: &mut String) {
    match &node.value {
        Value::Scalar(scalar) => text.extend([" ", scalar]),
        Value::List(items) => items.iter().for_each(|item| gather(item, text)),
        Value::Map(entries) => entries.iter().for_each(|(_, value)| gather(value, text)),
    }
}
