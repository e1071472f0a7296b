//! Judges only what changed: against a branch, or between any two versions.

mod branch;
mod versions;
mod vetting;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use branch::Branch;
pub use vetting::{Candidate, Vetting};

use super::consult::{self, Before};
use super::{Progress, Scanner, judge};
use crate::catalog::secrets::redact_path;
use crate::llm::Stage;
use crate::model::{Comparison, Finding, Notice, NoticeKind, PackageKind, Report, Skill, Verdict};
use crate::package::{Discovery, Link, Listing, Site};
use crate::policy::{Usage, additions, compare, pairing, uses};
use crate::source::portable;

/// The two sides of a comparison, the earlier first.
struct Sides<'a> {
    found: [&'a Discovery; 2],
    /// The folders that stand for each other.
    tops: [&'a Path; 2],
    /// The links to folders that the change adds or redirects.
    links: Vec<Link>,
    /// The folders that the change has a manifest name.
    listings: Vec<Listing>,
    comparison: Comparison,
}

/// Where the earlier side's `location` would stand on the later side.
fn counterpart(location: &Path, [before, now]: [&Path; 2]) -> PathBuf {
    let inner = location.strip_prefix(before);
    inner.map_or_else(|_| location.to_owned(), |inner| now.join(inner))
}

/// A project's loose settings and a package can share a folder across a change.
type Place = (PathBuf, bool);

fn place(site: &Site) -> Place {
    (site.location(), site.kind == PackageKind::Project)
}

fn place_of(skill: &Skill) -> Place {
    (
        skill.ledger.location.clone(),
        skill.kind == PackageKind::Project,
    )
}

/// Says why a package that the change does not touch is reported.
fn listing_notice(skill: &Skill, listing: &Listing, top: &Path) -> Notice {
    let manifest = portable(
        listing
            .manifest
            .strip_prefix(top)
            .unwrap_or(&listing.manifest),
    );
    Notice {
        kind: NoticeKind::Changed,
        message: format!(
            "{} now has a host load {}, so a suppression by path alone no longer holds there",
            redact_path(&manifest),
            skill.path
        ),
    }
}

fn new_links([before, now]: [&Discovery; 2], tops: [&Path; 2]) -> Vec<Link> {
    let moved = |link: &Link| [&link.location, &link.end].map(|at| counterpart(at, tops));
    let known: BTreeSet<_> = before.links.iter().map(moved).collect();
    let is_new = |link: &&Link| !known.contains(&[link.location.clone(), link.end.clone()]);
    // The earlier side cannot follow a link out of its tree, and all that lies there is new anyway.
    let inside = now
        .links
        .iter()
        .filter(|link| link.end.starts_with(tops[1]));
    inside.filter(is_new).cloned().collect()
}

fn new_listings([before, now]: [&Discovery; 2], tops: [&Path; 2]) -> Vec<Listing> {
    let moved = |listing: Listing| Listing {
        manifest: counterpart(&listing.manifest, tops),
        folder: counterpart(&listing.folder, tops),
        ..listing
    };
    let known = before.listings().into_iter().map(moved).collect();
    now.listings().difference(&known).cloned().collect()
}

/// What is left of each project that lost all of its settings, and with them a restriction.
fn emptied(old: &[Skill], new: &[Skill], tops: [&Path; 2]) -> Vec<Skill> {
    let projects = old.iter().filter(|old| old.kind == PackageKind::Project);
    let left = projects.filter_map(|project| {
        let location = counterpart(&project.ledger.location, tops);
        let heirs = new.iter().filter(|new| new.ledger.location == location);
        let heirs: Vec<_> = heirs.collect();
        let is_emptied = heirs.iter().all(|heir| heir.kind != PackageKind::Project)
            && (location == tops[1] || location.is_dir());
        let remains = is_emptied.then(|| additions::remains_of(project, &heirs));
        let mut remains = remains.flatten()?;
        remains.ledger.location = location;
        Some(remains)
    });
    left.collect()
}

impl Scanner {
    /// A model, if there is one, is asked about what the comparison alone would report.
    fn judge_change(
        &self,
        old: Vec<Skill>,
        mut new: Vec<Skill>,
        sides: &Sides,
        progress: &dyn Progress,
    ) -> Report {
        if let Some(stage) = self.llm() {
            let mut plain = self.compare(old.clone(), new.clone(), sides);
            // An emptied project has nothing to read.
            let present: BTreeSet<_> = new.iter().map(place_of).collect();
            (plain.skills).retain(|skill| present.contains(&place_of(skill)));
            let before = Before {
                sites: &sides.found[0].sites,
                skills: &old,
                pairs: &pairing::pair(&old, &new, sides.tops),
            };
            let sites = &sides.found[1].sites;
            consult::escalate(stage, sites, &mut new, plain.skills, before, progress);
        }
        self.compare(old, new, sides)
    }

    fn compare(&self, mut old: Vec<Skill>, mut new: Vec<Skill>, sides: &Sides) -> Report {
        new.extend(emptied(&old, &new, sides.tops));
        let sites = sides.found[1].sites.iter();
        let sites: BTreeMap<_, _> = sites.map(|site| (place(site), site)).collect();
        let pairs = pairing::pair(&old, &new, sides.tops);
        let paired: BTreeSet<_> = pairs.iter().flatten().collect();
        let removed = old
            .iter()
            .enumerate()
            .filter(|(index, _)| !paired.contains(index));
        let comparison = Comparison {
            removed: removed.map(|(_, skill)| skill.path.clone()).collect(),
            ..sides.comparison.clone()
        };

        let (mut usage, mut skills, mut notices) = (Usage::default(), Vec::new(), Vec::new());
        for (mut skill, pair) in new.into_iter().zip(pairs) {
            let links = sides.links.iter();
            let links = links.filter(|link| skill.ledger.location.starts_with(&link.end));
            let links: Vec<_> = links.collect();
            let listings = sides.listings.iter();
            let listings = listings.filter(|listing| listing.takes_in(&skill.ledger.location));
            let listings: Vec<_> = listings.collect();
            let mut earlier = pair.map(|index| &mut old[index]);
            let (mut is_moved, mut is_untouched) = (false, false);
            if let Some(earlier) = &mut earlier {
                let counterpart = counterpart(&earlier.ledger.location, sides.tops);
                is_moved = counterpart != skill.ledger.location;
                let is_same = skill.whole_digest().is_some() && skill.digest == earlier.digest;
                is_untouched = is_same && !is_moved && links.is_empty();
                // A package inside it may have come to reach what lay apart.
                let had_apart = earlier.findings.iter().any(Finding::is_apart);
                if is_untouched && listings.is_empty() && !had_apart {
                    continue;
                }
                // Policy goes by path, and must see the old version where it would stand now.
                earlier.ledger.location = counterpart;
                self.policy.apply(earlier, &mut Usage::default());
            }
            let site = sites.get(&place_of(&skill)).copied();
            uses::note(earlier.as_deref(), &mut skill, site, &listings);
            additions::raise(earlier.as_deref(), &mut skill);
            let mut skill = self.apply_policy(skill, &links, &mut usage);
            let shift = compare::Shift {
                is_moved,
                is_linked: !links.is_empty(),
            };
            compare::against(earlier.as_deref(), &mut skill, shift);
            if is_untouched && skill.findings.is_empty() {
                continue;
            }
            let listing = listings.first().filter(|_| is_untouched);
            notices.extend(listing.map(|listing| listing_notice(&skill, listing, sides.tops[1])));
            let shown = links.first().filter(|_| skill.verdict > Verdict::Pass);
            notices.extend(shown.map(|link| Notice {
                kind: NoticeKind::Changed,
                message: format!(
                    "the new link {} leads to {}, so all of its findings count, under the policy \
                     for either path",
                    link.shown, skill.path
                ),
            }));
            skills.push(skill);
        }
        let found = sides.found[1];
        judge::nest(&found.sites, &mut skills);
        let mut policy = self.policy.account(&usage, &skills, true);
        policy.notices.extend(notices);
        Report {
            policy,
            combinations: None,
            skills,
            excluded: found.excluded.clone(),
            gaps: found.gaps.clone(),
            sources: found.sources.clone(),
            advisories: Some(self.advisories.usage()),
            installed: None,
            comparison: Some(comparison),
            llm: self.llm().map(Stage::account),
        }
    }

    /// A host loads `skill` from each of `links` too, so the strictest of their policies holds.
    fn apply_policy(&self, mut skill: Skill, links: &[&Link], usage: &mut Usage) -> Skill {
        let real = skill.ledger.location.clone();
        let mut strictest = None::<Skill>;
        let weight = |skill: &Skill| (skill.verdict, skill.findings.len());
        for link in links {
            let inner = real.strip_prefix(&link.end).unwrap_or(&real);
            let mut linked = skill.clone();
            linked.ledger.location = link.location.iter().chain(inner).collect();
            self.policy.apply(&mut linked, usage);
            linked.ledger.location.clone_from(&real);
            strictest = strictest.into_iter().chain([linked]).max_by_key(weight);
        }
        self.policy.apply(&mut skill, usage);
        strictest
            .filter(|linked| weight(linked) > weight(&skill))
            .unwrap_or(skill)
    }
}
