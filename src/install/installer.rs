//! Takes each skill from its source, through its verdict, into its folders and the lock.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::lock::{Lock, Locked};
use super::occupant::{Fate, Occupant};
use super::offers::{Offer, Offers};
use super::origin::{Origin, fetch};
use super::swap::{Swap, commit, sweep};
use super::target::Place;
use super::{InstallError, Target};
use crate::catalog::installers::INSTALLERS;
use crate::installed::Receipts;
use crate::model::{Report, Verdict};
use crate::package::Replica;
use crate::scan::{Candidate, Scanner, Vetting};
use crate::source::{Fetching, Source};

pub struct Options {
    pub fetching: Fetching,
    /// Takes what each source holds now, and lets a named source replace another.
    pub updates: bool,
    /// Moves an edited skill aside.
    pub is_forced: bool,
    pub trusts_sources: bool,
}

/// Whoever asked for the skills.
pub trait User {
    fn see(&mut self, report: &Report);
    fn hear(&mut self, remark: &str);
    /// Whether to install a skill whose verdict is `review`.
    fn accepts(&mut self, name: &str) -> bool;
    fn learn(&mut self, name: &str, outcome: Result<Outcome, InstallError>);
}

pub enum Outcome {
    Installed {
        /// The folders that were written. None, if all held these bytes already.
        written: Vec<String>,
        is_update: bool,
        pin: Option<String>,
        /// Where edited copies were moved to.
        kept: Vec<String>,
    },
    Refused {
        verdict: Verdict,
        /// The folders that hold these very bytes already.
        present: Vec<String>,
        has_earlier: bool,
    },
}

pub struct Installer<'a> {
    scanner: &'a Scanner,
    target: &'a Target,
    options: Options,
    user: &'a mut dyn User,
    receipts: Receipts,
    lock: Lock,
    /// The folders that hold what was judged in this run.
    settled: Vec<PathBuf>,
}

/// The last source that was fetched, which the next skill is likely to share.
type Fetched = Option<(Source, Offers)>;

impl<'a> Installer<'a> {
    pub fn new(
        scanner: &'a Scanner,
        target: &'a Target,
        options: Options,
        user: &'a mut dyn User,
    ) -> Result<Self, InstallError> {
        Ok(Self {
            receipts: Receipts::open(&target.inventory)?,
            lock: Lock::read(target)?.unwrap_or_default(),
            settled: Vec::new(),
            scanner,
            target,
            options,
            user,
        })
    }

    /// Installs the `skills` of a source that the user named. One that fails does not stop the rest.
    pub fn add(
        mut self,
        source: &Source,
        skills: &[String],
        agents: &[String],
    ) -> Result<(), InstallError> {
        let agents = BTreeSet::from_iter(agents.iter().cloned());
        self.target.folders(&agents)?;
        let offers = Offers::new(fetch(source, true, self.options.fetching, self.target)?);
        offers.remarks().iter().for_each(|it| self.user.hear(it));
        if matches!(source, Source::Download(url) if url.query().is_some() || !url.username().is_empty())
        {
            (self.user).hear("the lock file leaves out the URL's login and query, so restoring may need the URL again");
        }
        for offer in offers.choose(skills)? {
            let outcome = self.add_one(source, &offers, offer, agents.clone());
            self.user.learn(&offer.name, outcome);
        }
        self.target.approve(&self.settled)
    }

    fn add_one(
        &mut self,
        source: &Source,
        offers: &Offers,
        offer: &Offer,
        mut agents: BTreeSet<String>,
    ) -> Result<Outcome, InstallError> {
        let site = offers.site(offer);
        let origin = Origin::of(source, &offers.found, site, self.target);
        match self.lock.skills.get(&offer.name) {
            // An author chooses the name, and could choose that of a skill which the user relies on.
            Some(old) if old.origin.publisher() != origin.publisher() && !self.options.updates => {
                return Err(InstallError::OtherSource(old.origin.source.clone()));
            }
            Some(old) => agents.extend(old.agents.iter().cloned()),
            None if agents.is_empty() => agents.extend(INSTALLERS.default.iter().map(Into::into)),
            None => {}
        }
        let is_named = !site.is_from_remote_entry();
        self.take(offers, offer, &site.replica(), (origin, agents), is_named)
    }

    /// Restores or updates the `skills` of the lock file, or all of them.
    pub fn follow_lock(mut self, skills: &[String]) -> Result<(), InstallError> {
        let mut chosen = Vec::from_iter(Lock::require(self.target)?.chosen(skills, self.target)?);
        chosen.sort_by(|(_, one), (_, other)| one.origin.cmp(&other.origin));
        if chosen.is_empty() {
            self.user.hear("the lock file lists no skill");
        }
        let mut fetched = None;
        for (name, locked) in chosen {
            let outcome = match self.options.updates {
                true => self.update(&name, locked, &mut fetched),
                false => self.restore(&name, locked, &mut fetched),
            };
            self.user.learn(&name, outcome);
        }
        self.target.approve(&self.settled)
    }

    fn update(
        &mut self,
        name: &str,
        locked: Locked,
        fetched: &mut Fetched,
    ) -> Result<Outcome, InstallError> {
        let source = locked.origin.latest(self.target)?;
        let offers = self.fetch_locked(&source, locked.origin.publisher(), fetched)?;
        let offer = offers.one(name, locked.origin.folder.as_deref())?;
        let site = offers.site(offer);
        let origin = Origin::of(&source, &offers.found, site, self.target);
        let is_named = self.options.trusts_sources && !site.is_from_remote_entry();
        self.take(
            offers,
            offer,
            &site.replica(),
            (origin, locked.agents),
            is_named,
        )
    }

    fn restore(
        &mut self,
        name: &str,
        locked: Locked,
        fetched: &mut Fetched,
    ) -> Result<Outcome, InstallError> {
        // An intact copy has the very bytes that the source would give.
        for place in self.target.places(name, &locked.agents)? {
            if let Some(replica) = Occupant::of(&place.path).matching(&locked.digest) {
                let candidate = Candidate {
                    replica,
                    shown: &place.shown,
                    found: None,
                };
                return self.put(name, &candidate, locked, self.options.trusts_sources);
            }
        }
        let Locked {
            origin,
            agents,
            files,
            ..
        } = locked;
        let source = origin.pinned(self.target)?;
        // The user named the registry, and not where the lock file says that it pointed.
        let publisher = origin
            .repository
            .as_deref()
            .filter(|_| origin.source.starts_with("clawhub:"));
        let offers =
            self.fetch_locked(&source, publisher.unwrap_or(origin.publisher()), fetched)?;
        for offer in offers.named(name) {
            let replica = offers.site(offer).replica();
            if replica.hashes() == files {
                let is_named = self.options.trusts_sources;
                return self.take(offers, offer, &replica, (origin, agents), is_named);
            }
        }
        Err(InstallError::OtherBytes(origin.source))
    }

    fn fetch_locked<'f>(
        &self,
        source: &Source,
        publisher: &str,
        fetched: &'f mut Fetched,
    ) -> Result<&'f Offers, InstallError> {
        // A path in one project says nothing of the same path in another.
        let is_relative = matches!(source, Source::Path(_)) && Path::new(publisher).is_relative();
        let is_trusted =
            self.options.trusts_sources || !is_relative && self.receipts.has_source(publisher);
        let last = match fetched.take() {
            Some(last) if last.0 == *source => last,
            _ => {
                let found = fetch(source, is_trusted, self.options.fetching, self.target)?;
                (source.clone(), Offers::new(found))
            }
        };
        Ok(&fetched.insert(last).1)
    }

    fn take(
        &mut self,
        offers: &Offers,
        offer: &Offer,
        replica: &Replica,
        (origin, agents): (Origin, BTreeSet<String>),
        is_named: bool,
    ) -> Result<Outcome, InstallError> {
        let site = offers.site(offer);
        let home = site.location();
        let overlaps = |it: &Place| it.path.starts_with(&home) || home.starts_with(&it.path);
        if let Some(place) = (self.target.places(&offer.name, &agents)?.into_iter()).find(overlaps)
        {
            return Err(InstallError::Overlap(place.shown));
        }
        for path in &replica.left_out {
            self.user
                .hear(&format!("{}/{path} is git's, and is not copied", site.path));
        }
        let files = replica.hashes();
        let locked = Locked {
            origin,
            agents,
            digest: files.digest(),
            files,
        };
        let candidate = Candidate {
            replica,
            shown: &site.path,
            found: Some((&offers.found, site)),
        };
        self.put(&offer.name, &candidate, locked, is_named)
    }

    /// Judges `candidate`, and writes it if it may be. `is_named` if the user vouched for its source.
    fn put(
        &mut self,
        name: &str,
        candidate: &Candidate,
        locked: Locked,
        is_named: bool,
    ) -> Result<Outcome, InstallError> {
        let places = self.target.places(name, &locked.agents)?;
        let paths: Vec<&Path> = places.iter().map(|place| &*place.path).collect();
        let occupants: Vec<_> = paths.iter().map(|path| Occupant::of(path)).collect();
        let held = || places.iter().zip(&occupants);
        let earlier = held().find_map(|(place, occupant)| {
            let found = occupant.unedited(place, self.locked_at(name, place), &self.receipts);
            found.filter(|(_, digest)| *digest != locked.digest)
        });
        let (old, old_digest) = earlier.unzip();
        let vetting = (self.scanner).vet(candidate, old, paths[0], &paths[1..])?;
        let verdict = self.present(&vetting, &paths, &locked.digest, old_digest.as_deref());
        let present = held().filter(|(_, occupant)| occupant.matching(&locked.digest).is_some());
        let refusal = Outcome::Refused {
            verdict,
            present: present.map(|(place, _)| place.shown.clone()).collect(),
            has_earlier: old.is_some(),
        };
        if verdict == Verdict::Block {
            return Ok(refusal);
        }
        check_copy(candidate.replica)?;
        if verdict == Verdict::Review {
            // Nobody is asked about what could not be written anyway.
            self.needed(name, &places, candidate.replica, &locked.digest)?;
            if !self.user.accepts(name) {
                return Ok(refusal);
            }
        }

        let needed = self.needed(name, &places, candidate.replica, &locked.digest)?;
        paths.iter().for_each(|path| sweep(path));
        let stage = |(place, fate): &(&Place, Fate)| {
            Swap::stage(&place.path, Some(candidate.replica), *fate)
        };
        let swaps = needed.iter().map(stage).collect::<Result<_, _>>()?;
        // First, so that after a kill either version is known for skillvet's own.
        self.receipts.amend(&paths, |receipt| {
            receipt.written.insert(locked.digest.clone());
            let is_accepted = vetting.whole.verdict() == Verdict::Review;
            (receipt.accepted).extend(is_accepted.then(|| locked.digest.clone()));
            (receipt.sources).extend(is_named.then(|| locked.origin.publisher().to_owned()));
        })?;
        let (mut lock, pin) = (self.lock.clone(), locked.origin.pin());
        let is_news = lock.skills.insert(name.to_owned(), locked.clone()) != Some(locked);
        let kept = commit(swaps, is_news.then_some(&lock), self.target)?;
        self.lock = lock;
        self.settled.extend(paths.into_iter().map(Path::to_owned));
        Ok(Outcome::Installed {
            written: needed.iter().map(|(it, _)| it.shown.clone()).collect(),
            is_update: old.is_some(),
            pin,
            kept,
        })
    }

    /// Shows what is news, and returns its verdict. A `review` that the user accepted counts no more.
    fn present(
        &mut self,
        vetting: &Vetting,
        paths: &[&Path],
        new: &str,
        old: Option<&str>,
    ) -> Verdict {
        let is_accepted = |digest: &str| {
            let mut receipts = paths.iter().filter_map(|path| self.receipts.of(path));
            receipts.any(|receipt| receipt.accepted.contains(digest))
        };
        let whole = match vetting.whole.verdict() {
            Verdict::Review
                if is_accepted(new) || vetting.is_compared && old.is_some_and(is_accepted) =>
            {
                Verdict::Pass
            }
            verdict => verdict,
        };
        let change = vetting.change.as_ref().map(Report::verdict);
        let is_familiar = |path: &&Path| {
            let receipt = self.receipts.of(path);
            receipt.is_some_and(|it| it.written.contains(new)) && path.exists()
        };
        let is_news = whole > Verdict::Pass || !paths.iter().all(is_familiar);
        if change.map_or(is_news, |change| whole > change) {
            self.user.see(&vetting.whole);
        }
        vetting.change.iter().for_each(|it| self.user.see(it));
        whole.max(change.unwrap_or(whole))
    }

    /// The places that do not hold `replica` yet. Fails if one holds what must stay.
    fn needed<'p>(
        &self,
        name: &str,
        places: &'p [Place],
        replica: &Replica,
        digest: &str,
    ) -> Result<Vec<(&'p Place, Fate)>, InstallError> {
        let mut needed = Vec::new();
        for place in places {
            let (occupant, locked) = (Occupant::of(&place.path), self.locked_at(name, place));
            // A digest leaves out the modes.
            let lacks_a_mode = |held: &Replica| {
                cfg!(unix)
                    && !held.executables.is_superset(&replica.executables)
                    && occupant.unedited(place, locked, &self.receipts).is_some()
            };
            if occupant.matching(digest).is_none_or(lacks_a_mode) {
                let fate = occupant.fate(place, locked, &self.receipts, self.options.is_forced)?;
                needed.push((place, fate));
            }
        }
        Ok(needed)
    }

    /// The lock's entry for `name`, if `place` is one of its folders.
    fn locked_at(&self, name: &str, place: &Place) -> Option<&Locked> {
        self.lock.skills.get(name).filter(|locked| {
            let places = self.target.places(name, &locked.agents);
            places.is_ok_and(|places| places.iter().any(|it| it.path == place.path))
        })
    }
}

fn check_copy(replica: &Replica) -> Result<(), InstallError> {
    let unread = replica
        .unread()
        .map(|(path, cause)| (path, cause.to_string()));
    let link = replica.outward_link();
    let link = link.map(|path| (path, "it is a link that leads out of the skill".into()));
    match unread.chain(link).next() {
        Some((path, cause)) => Err(InstallError::Uncopied {
            path: path.to_owned(),
            cause,
        }),
        None => Ok(()),
    }
}
