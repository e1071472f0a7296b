//! Judges what the working tree changes since it left a branch.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Place, Sides, place, place_of};
use crate::model::{
    ChangeKind, Comparison, Finding, MAX_COMPARED_REPEATS, PackageKind, Report, Skill, Verdict,
};
use crate::package::{
    Changes, DiscoverError, Package, Site, discover_at, discover_in_working_tree,
};
use crate::policy;
use crate::scan::{Cause, Error, Progress, Scanner, Unwatched, judge};
use crate::source::git::{Checkout, GitError, Repository, Revision, Snapshot};
use crate::source::portable;

/// The branch that a change is for, as `--base` names it.
pub struct Branch {
    name: String,
    checkout: Checkout,
    merge_base_id: String,
    tip: Arc<Revision>,
    merge_base: Arc<Revision>,
}

impl Branch {
    pub fn open(name: &str, paths: &[PathBuf]) -> Result<Self, Error> {
        let mut repository = None::<Repository>;
        for path in paths {
            if !path.exists() {
                return Err(Cause::Paths(DiscoverError::Missing {
                    path: portable(path),
                })
                .into());
            }
            let found = Repository::around(path).map_err(Cause::Git)?;
            if repository.get_or_insert_with(|| found.clone()).top() != found.top() {
                return Err(Cause::SeveralRepositories.into());
            }
        }
        let repository = repository.ok_or(Cause::SeveralRepositories)?;
        Ok(Self::read(&repository, name).map_err(Cause::Git)?)
    }

    fn read(repository: &Repository, name: &str) -> Result<Self, GitError> {
        let tip_id = repository.commit(name)?;
        let merge_base_id = repository.merge_base(&tip_id, name)?;
        let merge_base = Arc::new(Revision::read(repository, &merge_base_id)?);
        let tip = if tip_id == merge_base_id {
            Arc::clone(&merge_base)
        } else {
            Arc::new(Revision::read(repository, &tip_id)?)
        };
        let name = name.to_owned();
        Ok(Self {
            name,
            checkout: Checkout::open(repository)?,
            merge_base_id,
            tip,
            merge_base,
        })
    }

    /// The working tree, all of which the change may have written.
    pub fn top(&self) -> &Path {
        self.tip.top()
    }

    pub fn for_policy(&self) -> policy::Base<'_> {
        policy::Base {
            name: &self.name,
            tip: &self.tip,
            merge_base: &self.merge_base,
        }
    }
}

impl Scanner {
    /// Judges what the working tree changes under `paths`, since it left `branch`.
    pub(crate) fn scan_changes(
        &self,
        paths: &[PathBuf],
        branch: &Branch,
        progress: &dyn Progress,
    ) -> Result<Report, Error> {
        let (base, checkout) = (&branch.merge_base, &branch.checkout);
        let (now, before) = rayon::join(
            || discover_in_working_tree(checkout, paths, &self.excludes),
            || discover_at(base, paths, &self.excludes),
        );
        let (mut now, mut before) = (now.map_err(Cause::Paths)?, before.map_err(Cause::Paths)?);
        let changes = Changes::since(base, checkout, &now);
        changes.admit_gaps(&mut now, &before);
        let tops = [base.top(); 2];
        let mut links = super::new_links([&before, &now], tops);
        // An installer's links are often ignored, and then are no part of any commit.
        let inside = links
            .iter()
            .map(|link| link.location.strip_prefix(base.top()));
        let ignored = checkout.ignored(inside.flatten());
        links.retain(|link| {
            !ignored
                .iter()
                .any(|path| base.top().join(path) == link.location)
        });

        let listings = super::new_listings([&before, &now], tops);

        // A package that appears or disappears counts as touched, whatever its files say.
        let [present, earlier] = [&now, &before].map(|side| {
            let sites = side.sites.iter().enumerate();
            BTreeMap::from_iter(sites.map(|(index, site)| (place(site), index)))
        });
        let edited = now.sites.iter().chain(&before.sites).filter(|site| {
            changes.touch(site)
                || listings.iter().any(|own| own.takes_in(&site.location()))
                || links
                    .iter()
                    .any(|link| site.location().starts_with(&link.end))
        });
        let mut affected: BTreeSet<_> = edited.map(place).collect();
        let is_on_one_side = |it: &&Place| present.contains_key(it) != earlier.contains_key(it);
        let places = present.keys().chain(earlier.keys());
        affected.extend(places.filter(is_on_one_side).cloned());
        let callers = changes.possible_callers(&now, &before, &|text| self.is_harmless(text));

        now.prepare_comparison(Some(Arc::new(checkout.clone())));
        before.prepare_comparison(Some(Arc::new(Snapshot::whole(base))));
        let hosts = plugins_around(&now.sites, &affected);
        let sites = now.sites.iter().enumerate();
        let candidates = sites.filter(|(index, site)| {
            let place = place(site);
            callers.contains(index) || affected.contains(&place) || hosts.contains(&place)
        });
        let candidates: Vec<_> = candidates.map(|(_, site)| site).collect();
        progress.found(candidates.len());
        let mut new = self.judge_each(&candidates, MAX_COMPARED_REPEATS, progress)?;
        let reads_the_same = |skill: &Skill| {
            let place = place_of(skill);
            let sought = Vec::from_iter(skill.ledger.facts.sought.iter().cloned());
            let sides = present.get(&place).zip(earlier.get(&place));
            sides.is_some_and(|(new, old)| {
                reading(&now.sites[*new], &sought) == reading(&before.sites[*old], &sought)
            })
        };
        let reached = new.par_iter().filter(|skill| {
            let is_in_full = |found: &Finding| found.is_notable() && !found.is_apart();
            !affected.contains(&place_of(skill))
                && changes.may_reach(skill)
                && !reads_the_same(skill)
                || hosts.contains(&place_of(skill)) && skill.findings.iter().any(is_in_full)
        });
        let reached: Vec<_> = reached.map(place_of).collect();
        affected.extend(reached);
        new.retain(|skill| affected.contains(&place_of(skill)));

        let sites = before.sites.iter();
        let sites: Vec<_> = sites
            .filter(|site| affected.contains(&place(site)))
            .collect();
        let old = self.judge_each(&sites, MAX_COMPARED_REPEATS, &Unwatched)?;
        base.check_complete().map_err(Cause::Git)?;
        checkout.check_complete().map_err(Cause::Git)?;

        let sides = Sides {
            found: [&before, &now],
            tops,
            links,
            listings,
            comparison: Comparison {
                base: branch.name.clone(),
                commit: Some(branch.merge_base_id.clone()),
                removed: Vec::new(),
            },
        };
        let mut report = self.judge_change(old, new, &sides, progress);
        // On Windows, a checkout converts the line ends of every file.
        (report.skills).retain(|skill| has_news(skill) || !changes.only_convert(skill));
        Ok(report)
    }

    /// Whether a document passes, both as orders and as a script in any common language.
    fn is_harmless(&self, text: &[u8]) -> bool {
        ["SKILL.md", "a.sh", "a.py", "a.js", "a.ps1"]
            .iter()
            .all(|name| {
                let skill = || {
                    let mut package = Package::in_memory("", [(*name, text)]);
                    let analysis = judge::analyse_alone(&mut package, &self.rules);
                    judge::judge(&package, analysis, &self.rules)
                };
                catch_unwind(AssertUnwindSafe(skill)).is_ok_and(|it| it.verdict == Verdict::Pass)
            })
    }
}

/// Hashes of all that an analysis which looks for `sought` would find at `site`.
fn reading(site: &Site, sought: &[String]) -> [String; 2] {
    let census = site.census();
    [site.surroundings(&census, sought).hash, census.content]
}

/// A change to a package may make it reach more of the plugin around it.
fn plugins_around(sites: &[Site], affected: &BTreeSet<Place>) -> BTreeSet<Place> {
    let inner = sites.iter().filter(|site| affected.contains(&place(site)));
    let around = inner.flat_map(|site| std::iter::successors(site.parent, |at| sites[*at].parent));
    let plugins = around.filter(|at| sites[*at].kind == PackageKind::Plugin);
    plugins.map(|at| place(&sites[at])).collect()
}

fn has_news(skill: &Skill) -> bool {
    let mut change = skill.ledger.change.iter();
    skill.verdict > Verdict::Pass
        || !skill.findings.is_empty()
        || change.any(|change| change.kind != ChangeKind::Modified || !change.gained.is_empty())
}
