//! Lists what a comparison watches in a package: its hooks, servers, grants, sources and
//! destinations. Which of them are new is for `policy::additions` to say.

mod described;
mod destinations;
mod grants;
mod overrides;
mod settings;

use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use crate::model::{
    Action, Behaviour, Class, MAX_COMPARED_REPEATS, Marks, Span, Stance, Subject, Target, Watched,
};
use crate::package::Package;
use crate::policy::additions::{RULES, SOURCE};
use crate::rules::Hit;
use crate::support::hash_of;

struct Watch<'a> {
    package: &'a Package,
    evidence: Evidence<'a>,
    /// The text of each plugin manifest.
    manifests: Vec<&'a str>,
    seen: FxHashSet<blake3::Hash>,
    found: Vec<Watched>,
}

/// One thing to watch.
struct Item<'a> {
    rule: &'static str,
    subject: Subject,
    /// What makes it the same thing in another version.
    identity: &'a [&'a str],
    message: String,
}

pub fn of(package: &Package, behaviours: &[Behaviour]) -> Vec<Watched> {
    let manifests = package.files.iter();
    let manifests = manifests.filter(|file| file.name().eq_ignore_ascii_case("plugin.json"));
    let mut watch = Watch {
        package,
        manifests: manifests.map(|file| &*file.text).collect(),
        evidence: Evidence::new(package),
        seen: FxHashSet::default(),
        found: Vec::new(),
    };
    watch.settings(behaviours);
    watch.grants(behaviours);
    watch.destinations(behaviours);
    let start = Span::new(package.manifest.unwrap_or(0), 0..0);
    for path in package.untraceable() {
        let message = format!("a path outside its folder that its text does not spell out: {path}");
        watch.add(Item::setting(SOURCE, path, &[path], message), &held(start));
    }
    if watch.is_full() {
        // Any change to the package may be to one of those that were left out.
        let message = "more hooks, servers, grants and destinations than can be compared".into();
        let identity = [&*package.digest];
        watch.list(Item::setting(SOURCE, "", &identity, message), &held(start));
    }
    watch.found
}

/// Stands for something that the package holds, where no behaviour was recorded.
fn held(span: Span) -> Behaviour {
    let target = Target::new(Class::File, "");
    Behaviour::new(Action::Contain, target, span, Stance::Called, Marks::NONE)
}

impl<'a> Item<'a> {
    fn setting(rule: &'static str, name: &str, identity: &'a [&'a str], message: String) -> Self {
        let (name, is_free) = (format!("{rule} {name}"), false);
        Self {
            rule,
            subject: Subject::Setting { name, is_free },
            identity,
            message,
        }
    }
}

impl Watch<'_> {
    fn is_full(&self) -> bool {
        self.found.len() >= MAX_COMPARED_REPEATS
    }

    fn add(&mut self, item: Item, behaviour: &Behaviour) {
        if !self.is_full() {
            self.list(item, behaviour);
        }
    }

    fn list(&mut self, item: Item, behaviour: &Behaviour) {
        let identity = hash_of([item.rule].iter().chain(item.identity).copied());
        let about = RULES.iter().find(|about| about.id == item.rule);
        let Some(about) = about.filter(|_| self.seen.insert(identity)) else {
            return;
        };
        let flows = behaviour.flows.iter();
        let hit = Hit {
            summary: None,
            is_apart: false,
            about,
            behaviour,
            flows: flows.filter(|flow| destinations::is_secret(flow)).collect(),
            severity: about.severity,
            confidence: about.confidence,
            message: item.message,
            replaced: Vec::new(),
        };
        if let Some(mut finding) = self.evidence.findings(vec![hit], 1).0.pop() {
            finding.identity.evidence = identity.into();
            finding.fingerprint = identity.to_hex()[..32].to_owned();
            let subject = item.subject;
            self.found.push(Watched { subject, finding });
        }
    }
}
