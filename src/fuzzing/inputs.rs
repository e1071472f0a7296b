//! Targets for what comes from beside a package: the user's files, git, and registries.

use std::io::Write;
use std::path::Path;

use super::headed;
use crate::advisory::{Record, Requirement, assess_targets};
use crate::audit::Metadata;
use crate::catalog::packages::Ecosystem;
use crate::catalog::{hosts, keys, paths};
use crate::package::decode_text;
use crate::policy::baseline::Baseline;
use crate::policy::feed::{Feeds, Place};
use crate::policy::{Anchors, Document, PolicyFile};
use crate::rules::RuleSet;
use crate::source::pointer::Pointer;
use crate::source::{Source, git, without_credentials};

/// What `ls-tree` prints, a `.gitattributes`, or an address under `insteadOf`.
pub fn git(input: &[u8]) {
    for (_, path) in git::records(input) {
        assert!(path.is_relative() && path.iter().all(|part| part != ".."));
    }
    input.split(|byte| *byte == 0).for_each(|line| {
        git::record(line);
    });
    let text = String::from_utf8_lossy(input);
    git::sets_encoding(&text);
    git::covers_host(&text, text.len() / 2);
}

/// An argument or a registry's pointer, or a host, path or key that a package names.
pub fn address(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Ok(Source::Git(remote)) = Source::parse(Path::new(&*text)) {
        assert!(
            !remote.spelled().starts_with('-'),
            "git would see an option"
        );
    }
    let _ = Pointer::parse(input);
    without_credentials(&text);
    if let Some(address) = hosts::Address::parse(&text) {
        address.class();
        address.imitates_brand();
        address.is_download();
    }
    hosts::is_bare_host(&text);
    paths::class(&text);
    keys::class(&text);
}

/// A requirement on one line, and then an OSV record.
pub fn versions(input: &[u8]) {
    let (text, json) = headed(input);
    for (ecosystem, name) in [(Ecosystem::Pypi, "PyPI"), (Ecosystem::Npm, "npm")] {
        let Some(wanted) = Requirement::parse(ecosystem, &text) else {
            continue;
        };
        if let Some(allowed) = &wanted.allowed {
            assert_eq!(allowed.others().others(), *allowed);
            assert!(allowed.and(&allowed.others()).is_empty());
        }
        if let Ok(record) = serde_json::from_slice::<Record>(json) {
            let entries = record.entries(ecosystem, name).into_iter();
            assess_targets(&wanted, &Vec::from_iter(entries.map(|(_, entry)| entry)));
        }
    }
}

/// A policy or a baseline. The files that a policy names are not opened.
pub fn policy(input: &[u8]) {
    let (name, text) = ("skillvet.toml".to_owned(), decode_text(input));
    let document = Document { name, text };
    if let Ok(settings) = document.parse::<PolicyFile>() {
        let _ = settings.check(&document);
    }
    let _ = Baseline::parse(&document, Anchors::default());
}

pub fn rule(input: &[u8]) {
    let _ = RuleSet::load_with(&[], &[("own.toml".into(), decode_text(input))]);
}

pub fn metadata(input: &[u8]) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input).unwrap();
    let _ = Metadata::read(file.path());
}

/// A place must be read back as it is exported.
pub fn feed(input: &[u8]) {
    let (name, text) = (
        "feed".to_owned(),
        String::from_utf8_lossy(input).into_owned(),
    );
    if let Some(exported) = Place::parse(&text).map(|place| place.to_string()) {
        assert!(!exported.contains(char::is_whitespace), "{exported:?}");
        assert!(Place::parse(&exported).is_some(), "{exported:?}");
    }
    let feed = crate::policy::Document { name, text };
    let _ = Feeds::default().add(&feed, Default::default());
}
