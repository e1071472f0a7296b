//! Finds what a skill has in common with those that were taken down.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::particulars::telling_files;
use super::{held, is_most, repeats};
use crate::audit::campaigns::likeness::{MIN_FEATURES, ceiling, comparable, holds, most_frequent};
use crate::audit::content;
use crate::audit::stored::Takedown;
use crate::model::{Finding, MAX_HOLDERS, Mention, Skill, Spot, Traits};
use crate::package::is_manifest;
use crate::policy::feed::{Place, Places, use_of};
use crate::policy::reputation::Reputation;
use crate::support::date::timestamp;
use crate::support::text::clip;

/// A copy of an honest skill adds little, so this few of the added features will do.
const MIN_ADDED_FEATURES: usize = 2;
/// How many runs of words are new in a text that was only renamed, and had a passage cut.
const SEAM_FEATURES: u64 = 12;
const QUOTED_LENGTH: usize = 80;

/// Every takedown that stands, oldest first. Each index gives places in that list.
#[derive(Default)]
pub struct Takedowns {
    all: Vec<Takedown>,
    by_hash: FxHashMap<String, Vec<usize>>,
    by_feature: FxHashMap<u32, Vec<usize>>,
    by_indicator: FxHashMap<u64, usize>,
    by_publisher: FxHashMap<String, usize>,
    destinations: Places<usize>,
}

impl Takedowns {
    pub fn new(all: Vec<Takedown>) -> Self {
        let mut known = Self::default();
        let note = |holders: &mut Vec<usize>, index| {
            holders.extend((holders.len() < MAX_HOLDERS).then_some(index));
        };
        let mut places = BTreeSet::new();
        for (index, takedown) in all.iter().enumerate() {
            let own = &takedown.particulars;
            for hash in own.files.iter().chain([&own.digest, &takedown.digest]) {
                note(known.by_hash.entry(hash.clone()).or_default(), index);
            }
            for feature in own.text.iter().chain(&own.code) {
                note(known.by_feature.entry(*feature).or_default(), index);
            }
            for key in &own.indicators {
                known.by_indicator.entry(*key).or_insert(index);
            }
            if let Some(publisher) = &takedown.publisher {
                known
                    .by_publisher
                    .entry(publisher.to_lowercase())
                    .or_insert(index);
            }
            let new = own.destinations.iter().filter(|text| places.insert(*text));
            for place in new.filter_map(|text| Place::parse(text)) {
                known.destinations.insert(place, index);
            }
        }
        known.by_hash.remove("");
        Self { all, ..known }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Adds a finding for each likeness to a takedown from before the run `before`.
    pub fn judge(&self, skill: &mut Skill, traits: &Traits, publisher: Option<&str>, before: i64) {
        let counts = |index: &usize| self.all[*index].run < before;
        let mut used = self.destinations.used_by(skill);
        used.retain(|(.., index)| counts(index));
        let shared = traits.indicators.iter();
        let shared = shared.filter_map(|own| Some((own, self.by_indicator.get(&own.key)?)));
        let shared: Vec<_> = shared.filter(|(_, index)| counts(index)).collect();
        let tied = used.iter().map(|(.., index)| **index);
        let tied: Vec<_> = tied
            .chain(shared.iter().map(|(_, index)| **index))
            .collect();

        let copy = self.candidates(skill, traits).chain(tied.iter().copied());
        let copy = copy.filter(counts).find_map(|index| {
            let (takedown, is_tied) = (&self.all[index], tied.contains(&index));
            let own = &takedown.particulars;
            let is_original = own.originals.contains(&skill.path)
                || publisher.is_some_and(|it| own.original_publishers.contains(&it.to_lowercase()));
            let relation = relation(skill, traits, takedown, is_tied);
            let relation = relation.filter(|_| is_tied || !is_original)?;
            Some((index, manifest(skill), relation.to_owned()))
        });
        let copy = copy.or_else(|| {
            let (indicator, index) = shared.first()?;
            let shown = clip(&indicator.shown, QUOTED_LENGTH);
            Some((
                **index,
                indicator.at.clone(),
                format!("has `{shown}` in common with"),
            ))
        });
        let mut findings = Vec::new();
        let mut raise = |rule: Reputation, index: usize, at: &Spot, subject: &str, lead: &str| {
            let message = format!("{lead} {}", self.all[index].citation());
            findings.push(rule.finding(skill, at, subject, message));
        };
        if let Some((index, at, relation)) = &copy {
            raise(
                Reputation::Return,
                *index,
                at,
                &self.all[*index].path,
                relation,
            );
        }
        for (address, entry, index) in &used {
            let lead = format!("{}, a destination of", use_of(address));
            raise(Reputation::Destination, **index, &address.at, entry, &lead);
        }
        if let Some(name) = publisher
            && let Some(index) = self
                .by_publisher
                .get(&name.to_lowercase())
                .filter(|it| counts(it))
        {
            let lead = format!("comes from {name}, who published");
            raise(Reputation::Publisher, *index, &manifest(skill), "", &lead);
        }
        let earlier = copy.map(|(index, ..)| index).or(tied.first().copied());
        let earlier = earlier.map(|index| self.all[index].path.clone());
        skill.ledger.facts.return_of = earlier.or(skill.ledger.facts.return_of.take());
        // A shard may have known of the same takedown.
        let has = |new: &Finding| {
            let mut known = skill.findings.iter().chain(&skill.ledger.set_aside);
            known.any(|old| old.fingerprint == new.fingerprint)
        };
        findings.retain(|new| !has(new));
        skill.findings.extend(findings);
    }

    fn candidates(&self, skill: &Skill, traits: &Traits) -> impl Iterator<Item = usize> {
        let files = skill.ledger.checksums.iter().map(|own| &own.sha256);
        let hashes = [content::own_digest(skill)].into_iter().chain(files);
        let exact = hashes.filter_map(|hash| self.by_hash.get(hash)).flatten();
        let features = traits.text.iter().chain(&traits.code);
        let votes = features.filter_map(|feature| self.by_feature.get(feature));
        exact
            .copied()
            .chain(most_frequent(votes.flatten().copied().collect()))
    }
}

/// How `skill` repeats `takedown`, in words that go before its path. `is_tied` says that the two
/// share a particular destination or payload.
fn relation(
    skill: &Skill,
    traits: &Traits,
    takedown: &Takedown,
    is_tied: bool,
) -> Option<&'static str> {
    let (own, digest) = (&takedown.particulars, content::own_digest(skill));
    let is_back = skill.path == takedown.path && *digest == takedown.digest;
    if !digest.is_empty() && (*digest == own.digest || is_back) {
        return Some("is a copy of");
    }
    let is_alike = repeats(&traits.text, &own.traits.text);
    let least = if is_alike {
        MIN_ADDED_FEATURES
    } else {
        MIN_FEATURES
    };
    let has_text = is_most(held(&own.text, &own.traits.text, &traits.text), least);
    let has_code = is_most(
        held(&own.code, &own.traits.code, &traits.code),
        MIN_FEATURES,
    );
    let has = |hash: &String| skill.ledger.checksums.iter().any(|own| own.sha256 == *hash);
    let has_files = !own.files.is_empty() && own.files.iter().all(has);
    match () {
        () if is_alike && is_tied => Some("is a near copy of"),
        () if has_text && !is_what_it_copied(skill, traits, takedown) => Some("is a near copy of"),
        () if has_files => Some("has files of"),
        () if has_code => Some("has nearly the same scripts as"),
        () => None,
    }
}

/// Whether `skill` is the taken-down one without its harm, and with nothing in the harm's place.
/// So is an honest original that the marketplace did not list.
fn is_what_it_copied(skill: &Skill, traits: &Traits, takedown: &Takedown) -> bool {
    let own = &takedown.particulars;
    let Some(harm) = &own.harm else {
        return false;
    };
    let addresses = skill.ledger.addresses.iter();
    let mut places = addresses
        .filter(|it| it.mention != Mention::Denied)
        .filter_map(Place::of);
    let [text, theirs] = comparable(&traits.text, &own.traits.text);
    let added = text.iter().filter(|feature| !holds(theirs, **feature));
    let sampled = ceiling(&traits.text).min(ceiling(&own.traits.text));
    let seams = (SEAM_FEATURES * u64::from(sampled) / u64::from(u32::MAX)) as usize;
    // Its own listing may be mended in other words.
    (added.count() <= seams.max(MIN_ADDED_FEATURES) || skill.path == takedown.path)
        && (telling_files(skill, None).iter()).all(|script| own.scripts.contains(script))
        && skill.findings.iter().all(|it| !harm.contains(&it.rule))
        && places.all(|place| own.sites.contains(&place.site()))
}

/// Where a finding about the whole package stands.
pub fn manifest(skill: &Skill) -> Spot {
    let files = skill.ledger.files.values().map(|file| &file.path);
    let file = files.min_by_key(|path| (!is_manifest(path.as_ref()), path.len()));
    Spot {
        file: file.cloned().unwrap_or_default(),
        member: None,
        line: 1,
    }
}

impl Takedown {
    fn citation(&self) -> String {
        let (moment, reason) = (timestamp(self.made), clip(&self.reason, QUOTED_LENGTH));
        let day = moment.split('T').next().unwrap_or_default();
        format!("{}, taken down on {day}: {reason}", self.path)
    }
}
