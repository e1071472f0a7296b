//! Works out what is particular to skills that are taken down, in one pass over all the others.
//! That is done once, when they are decided on: returns that come later must not pass for honest
//! holders of the same text and addresses.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use rustc_hash::{FxHashMap, FxHashSet};

use super::repeats;
use crate::audit::content;
use crate::audit::stored::Particulars;
use crate::model::{
    Class, Finding, IndicatorKind, MAX_RELATED, Mention, Skill, Traits, UsedAddress, Verdict,
};
use crate::package::{FileKind, is_manifest, kind_of_name};
use crate::policy::feed::{Place, Places};
use crate::policy::reputation;

/// With softer evidence than a block, an unblocked user of a destination outweighs this many others.
const SOFT_RATIO: usize = 4;
/// How many unblocked users of an attacker's account, for each blocked one, are taken for lures.
const LURES_PER_BLOCK: usize = 10;

/// Any other skill of the audit.
pub struct Bystander<'a> {
    pub path: &'a str,
    /// `Pass` if it was accepted, and `Block` if it was taken down.
    pub verdict: Verdict,
    /// Absent too if it was accepted, which clears it whoever published it.
    pub publisher: Option<&'a str>,
    pub traits: &'a Traits,
}

pub struct Sieve {
    suspects: Vec<Suspect>,
    publishers: FxHashSet<String>,
    /// The suspects that have each feature.
    features: FxHashMap<u32, Vec<usize>>,
    places: Places<Trace>,
    tallies: FxHashMap<Trace, Tally>,
    /// Finds the stored analyses that could hold one of the places, files or digests.
    needles: Option<AhoCorasick>,
}

/// Something that several skills may have.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Trace {
    Feature(u32),
    Indicator(u64),
    Place(String),
    /// A file's SHA-256, or a package's digest.
    Hash(String),
}

#[derive(Default)]
struct Tally {
    blocked: usize,
    unblocked: usize,
    /// How many of the unblocked have a suspect's publisher.
    theirs: usize,
    is_held_by_original: bool,
    /// Enough of the unblocked to tell, for each verdict, whether anyone but one publisher has it.
    samples: Vec<(Verdict, Option<String>)>,
}

/// How much speaks against a destination or an indicator.
#[derive(Clone, Copy)]
enum Evidence {
    /// It blocks, and is an account or a bare address, which only the attacker can have filled.
    IsTheirs,
    Blocks,
    /// It is of a kind that honest skills seldom use.
    IsSuspect,
    Soft,
}

struct Suspect {
    verdict: Verdict,
    publisher: Option<String>,
    /// Everything that could be particular.
    all: Particulars,
    /// Each destination and indicator.
    traces: FxHashMap<Trace, Evidence>,
    /// Of its destinations, the whole hosts that it merely links to.
    links: BTreeSet<String>,
    manifest: Option<String>,
}

impl Sieve {
    /// Each skill is as it was reported, with the checksums and traits of its analysis.
    pub fn new(skills: impl Iterator<Item = (Skill, Traits)>) -> Self {
        let suspects = Vec::from_iter(skills.map(|(skill, traits)| Suspect::new(&skill, traits)));
        let mut sieve = Self {
            publishers: suspects
                .iter()
                .filter_map(|one| one.publisher.clone())
                .collect(),
            suspects,
            features: FxHashMap::default(),
            places: Places::default(),
            tallies: FxHashMap::default(),
            needles: None,
        };
        let mut needles = BTreeSet::new();
        for (index, suspect) in sieve.suspects.iter().enumerate() {
            let all = &suspect.all;
            for feature in &all.text {
                sieve.features.entry(*feature).or_default().push(index);
            }
            let features = all.text.iter().chain(&all.code);
            let hashes = all
                .files
                .iter()
                .chain(&suspect.manifest)
                .chain([&all.digest]);
            let traces = (features.map(|feature| Trace::Feature(*feature)))
                .chain(hashes.map(|hash| Trace::Hash(hash.clone())))
                .chain(suspect.traces.keys().cloned());
            for trace in traces {
                if sieve
                    .tallies
                    .insert(trace.clone(), Tally::default())
                    .is_some()
                {
                    continue;
                }
                match &trace {
                    Trace::Hash(hash) => {
                        needles.extend(Some(hash.clone()).filter(|it| !it.is_empty()))
                    }
                    Trace::Place(text) => {
                        let place = Place::parse(text).into_iter();
                        needles.extend(place.clone().map(|place| place.last_name().to_owned()));
                        place.for_each(|place| sieve.places.insert(place, trace.clone()));
                    }
                    Trace::Feature(_) | Trace::Indicator(_) => {}
                }
            }
        }
        let mut builder = AhoCorasick::builder();
        sieve.needles = builder.ascii_case_insensitive(true).build(needles).ok();
        sieve
    }

    /// Whether the analysis that is stored as `json` is worth parsing for [`Sieve::weigh`].
    pub fn may_concern(&self, json: &str) -> bool {
        self.needles.as_ref().is_none_or(|all| all.is_match(json))
    }

    /// Every skill is to be weighed, the suspects too.
    pub fn weigh(&mut self, other: &Bystander, analysis: Option<&Skill>) {
        let (traits, is_hostile) = (other.traits, other.verdict == Verdict::Block);
        let features = traits.text.iter().chain(&traits.code);
        let features = features
            .filter(|_| !is_hostile)
            .map(|it| Trace::Feature(*it));
        let indicators = traits.indicators.iter().map(|it| Trace::Indicator(it.key));
        let mut traces: Vec<_> = features.chain(indicators).collect();
        // An audit by an earlier release has no addresses.
        let named = traits
            .indicators
            .iter()
            .filter(|it| it.kind == IndicatorKind::Destination);
        let named = named.filter_map(|it| Place::parse(&it.shown));
        traces.extend(named.map(|place| Trace::Place(place.to_string())));
        if let Some(skill) = analysis {
            let used = self.places.used_by(skill).into_iter();
            traces.extend(used.map(|(.., trace)| trace.clone()));
            let hashes = skill.ledger.checksums.iter().map(|own| own.sha256.clone());
            traces.extend(
                hashes
                    .chain([content::own_digest(skill).clone()])
                    .map(Trace::Hash),
            );
        }
        traces.retain(|trace| self.tallies.contains_key(trace));
        traces.sort();
        traces.dedup();

        let is_theirs = other
            .publisher
            .is_some_and(|name| self.publishers.contains(name));
        let is_original = !is_hostile && self.note_original(other);
        for trace in traces {
            let tally = self.tallies.entry(trace).or_default();
            tally.is_held_by_original |= is_original;
            match is_hostile {
                true => tally.blocked += 1,
                false => tally.add_unblocked(other, is_theirs),
            }
        }
    }

    /// Whether a suspect of another publisher holds most of `other`'s text.
    fn note_original(&mut self, other: &Bystander) -> bool {
        let text = &other.traits.text;
        let sharing = text.iter().filter_map(|feature| self.features.get(feature));
        let mut is_original = false;
        for index in FxHashSet::from_iter(sharing.flatten()) {
            let Suspect { all, publisher, .. } = &mut self.suspects[*index];
            if !is_same_hand(publisher, other.publisher) && repeats(&all.text, text) {
                is_original = true;
                if all.originals.len() < MAX_RELATED {
                    all.originals.push(other.path.to_owned());
                    all.original_publishers
                        .extend(other.publisher.map(str::to_lowercase));
                }
            }
        }
        is_original
    }

    /// In the order of the skills.
    pub fn finish(self) -> impl Iterator<Item = Particulars> {
        let suspects = self.suspects.into_iter();
        suspects.map(move |suspect| suspect.sifted(&self.tallies))
    }
}

impl Tally {
    fn add_unblocked(&mut self, other: &Bystander, is_theirs: bool) {
        self.unblocked += 1;
        self.theirs += usize::from(is_theirs);
        let mut peers = self
            .samples
            .iter()
            .filter(|(verdict, _)| *verdict == other.verdict);
        if peers.clone().count() < 2 && peers.all(|(_, name)| name.as_deref() != other.publisher) {
            self.samples
                .push((other.verdict, other.publisher.map(str::to_owned)));
        }
    }
}

fn is_same_hand(publisher: &Option<String>, other: Option<&str>) -> bool {
    other.is_some() && publisher.as_deref() == other
}

impl Suspect {
    fn new(skill: &Skill, mut traits: Traits) -> Self {
        traits.ports.clear();
        let counted = skill
            .findings
            .iter()
            .filter(|it| it.verdict() > Verdict::Pass);
        let is_explained = counted.clone().next().is_some() || skill.verdict_from.is_some();
        let worst: Vec<_> = counted.filter(|it| it.verdict() == skill.verdict).collect();
        let rules = worst.iter().map(|finding| finding.rule.clone());
        let rules = rules.filter(|rule| !reputation::is_own_rule(rule));
        let addresses = skill.ledger.addresses.iter();
        let addresses = addresses.filter(|address| address.mention != Mention::Denied);
        let places: Vec<_> = addresses
            .filter_map(|at| Some((at, Place::of(at)?)))
            .collect();
        let mut checksums = skill.ledger.checksums.iter();
        let manifest = checksums.find(|own| own.member.is_none() && is_manifest(own.file.as_ref()));
        let mut suspect = Self {
            verdict: skill.verdict,
            manifest: manifest.map(|own| own.sha256.clone()),
            traces: FxHashMap::default(),
            publisher: skill.ledger.facts.listing.publisher.clone(),
            links: BTreeSet::new(),
            all: Particulars {
                digest: content::own_digest(skill).clone(),
                text: traits.text.clone(),
                code: traits.code.clone(),
                files: telling_files(skill, is_explained.then_some(&worst)),
                scripts: telling_files(skill, None),
                harm: is_explained.then(|| sorted(rules)),
                sites: sorted(places.iter().map(|(_, place)| place.site())),
                archive: skill.ledger.archive.clone(),
                ..Particulars::default()
            },
        };
        suspect.note_indicators(&traits, &places);
        // With no finding to go by, any stranger that it names may be what it was taken down for.
        for (address, place) in places.iter().filter(|_| !is_explained) {
            let class = Class::named(&address.class).unwrap_or(Class::Local);
            if class.is_any(&[Class::Foreign, Class::SharedHost])
                && let Some(site) = Place::parse(&place.site())
                && !suspect.traces.contains_key(&Trace::Place(site.to_string()))
            {
                suspect
                    .links
                    .extend((!site.is_account()).then(|| site.to_string()));
                suspect.note_place(&site, Evidence::Soft);
            }
        }
        suspect.all.traits = traits;
        suspect
    }

    fn note_indicators(&mut self, traits: &Traits, places: &[(&UsedAddress, Place)]) {
        for indicator in &traits.indicators {
            // Policy may have excused a finding since the traits were taken.
            let level = indicator.level.min(self.verdict);
            let is_telling = match self.all.harm {
                Some(_) => level == self.verdict || level > Verdict::Pass && indicator.is_suspect,
                // A skill may be taken down for spam, and the service that it is for stays honest.
                None => !places.iter().any(|(address, _)| {
                    address.host == indicator.shown && address.class == Class::OwnService.as_str()
                }),
            };
            let is_account = indicator.kind == IndicatorKind::Destination
                && Place::parse(&indicator.shown).is_some_and(|place| place.is_account());
            let evidence = match level {
                Verdict::Block if indicator.is_suspect || is_account => Evidence::IsTheirs,
                Verdict::Block => Evidence::Blocks,
                _ if indicator.is_suspect => Evidence::IsSuspect,
                _ => Evidence::Soft,
            };
            let is_mail = !indicator.shown.contains('/') && indicator.shown.contains('@');
            if !is_telling {
                continue;
            } else if indicator.kind == IndicatorKind::Payload || is_mail {
                self.traces
                    .insert(Trace::Indicator(indicator.key), evidence);
                self.all.indicators.push(indicator.key);
            } else if let Some(place) = Place::parse(&indicator.shown) {
                // Of a service that many use, only the whole address can be its own.
                let on_host = places.iter().map(|(_, own)| own);
                let on_host = on_host.filter(|own| own.host() == place.host());
                match place.is_shared() && !place.is_well_known() {
                    true => on_host.for_each(|own| self.note_place(own, evidence)),
                    false => self.note_place(&place, evidence),
                }
            }
        }
    }

    fn note_place(&mut self, place: &Place, evidence: Evidence) {
        let text = place.to_string();
        if !place.is_shared() && !self.all.destinations.contains(&text) {
            self.traces.insert(Trace::Place(text.clone()), evidence);
            self.all.destinations.push(text);
        }
    }

    fn sifted(self, tallies: &FxHashMap<Trace, Tally>) -> Particulars {
        let mut own = self.all;
        let (none, is_explained) = (Tally::default(), own.harm.is_some());
        let tally = |trace: &Trace| tallies.get(trace).unwrap_or(&none);
        let is_honest = |(verdict, publisher): &(Verdict, Option<String>)| {
            match is_same_hand(&self.publisher, publisher.as_deref()) {
                // Its publisher's passing skills lack the harm, if that is known.
                true => is_explained && *verdict == Verdict::Pass,
                false => *verdict == Verdict::Pass || *verdict < self.verdict,
            }
        };
        let is_own = |trace: Trace| !tally(&trace).samples.iter().any(is_honest);
        let is_rare = |trace: Trace| {
            let held = tally(&trace);
            // The few that have it and are not blocked are likely to be reworded lures.
            let is_mostly_blocked = held.blocked >= held.unblocked - held.theirs;
            match self.traces.get(&trace) {
                Some(Evidence::IsTheirs) => {
                    held.blocked * LURES_PER_BLOCK >= held.unblocked - held.theirs
                }
                Some(Evidence::Blocks) => is_mostly_blocked,
                _ if held.is_held_by_original => false,
                Some(Evidence::IsSuspect) => is_mostly_blocked,
                _ => held.blocked > held.unblocked * SOFT_RATIO,
            }
        };
        for sketch in [&mut own.text, &mut own.code] {
            sketch.retain(|feature| is_own(Trace::Feature(*feature)));
        }
        own.files.retain(|hash| is_own(Trace::Hash(hash.clone())));
        if own.files.is_empty() && !is_explained {
            let manifest = self
                .manifest
                .filter(|hash| is_own(Trace::Hash(hash.clone())));
            own.files.extend(manifest);
        }
        if !is_own(Trace::Hash(own.digest.clone())) {
            own.digest.clear();
        }
        own.indicators.retain(|key| is_rare(Trace::Indicator(*key)));
        // A linked host counts as what it added to an honest skill, or shares with a blocked one.
        let is_copy = !own.originals.is_empty();
        own.destinations.retain(|place| {
            let trace = Trace::Place(place.clone());
            (is_copy || !self.links.contains(place) || tally(&trace).blocked > 1) && is_rare(trace)
        });
        own
    }
}

/// The files of its `worst` findings, or if it has none, its code.
pub(super) fn telling_files(skill: &Skill, worst: Option<&Vec<&Finding>>) -> Vec<String> {
    let entries = worst
        .into_iter()
        .flatten()
        .map(|it| skill.entry_at(&it.location));
    let flagged = entries.filter_map(|entry| Some(skill.ledger.files.get(entry)?.path.as_str()));
    let flagged: BTreeSet<_> = flagged.collect();
    let files = skill
        .ledger
        .checksums
        .iter()
        .filter(|own| own.member.is_none());
    let telling = files.filter(|own| match worst {
        Some(_) => flagged.contains(own.file.as_str()),
        None => matches!(kind_of_name(&own.file), FileKind::Code(_)),
    });
    sorted(telling.map(|own| own.sha256.clone()))
}

fn sorted(texts: impl Iterator<Item = String>) -> Vec<String> {
    BTreeSet::from_iter(texts).into_iter().collect()
}
