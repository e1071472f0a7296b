//! Judges the installed skills that one call would put to use, exactly as `scan --installed` does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Cause, Error, Scanner, Unwatched, Usage};
use crate::installed::{Inventory, Record};
use crate::model::{Approval, Edit, Gap, Installed, PackageKind, Placement, Skill};
use crate::package::Site;

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// As the host calls it: `skill`, or `plugin:skill`.
    Named(&'a str),
    /// By their real folders.
    At(&'a BTreeSet<PathBuf>),
}

pub struct ActiveSkill {
    pub skill: Skill,
    pub approval: Approval,
    /// The files that differ from the approved ones, where those are known.
    pub edits: Vec<Edit>,
}

#[derive(Default)]
pub struct Activated {
    /// Each with its own verdict, outermost first.
    pub skills: Vec<ActiveSkill>,
    /// What could not be searched, if nothing has the name.
    pub hidden_by: Option<Gap>,
}

impl Scanner {
    /// Takes every skill of `host`'s that fits, since which of them it would choose is not known,
    /// with the plugin around each and the skills inside it.
    pub(crate) fn scan_activated(
        &self,
        inventory: &Inventory,
        host: &str,
        wanted: Wanted,
    ) -> Result<Activated, Error> {
        let record = Record::open(inventory).map_err(Cause::Installed)?;
        let mut found = self.search(&inventory.load_paths)?;
        // These take some files from the plugins, whose digests depend on that.
        let loose = found.add_host_folders(&inventory.folders, &inventory.home, &self.excludes);
        loose.map_err(Cause::Paths)?;
        let sites = &found.sites;
        let places = sites.iter().map(|site| (site.location(), site.kind));
        let indices = places.zip(0..).collect();
        let mut hosts = self.loaders(inventory, &indices, &BTreeMap::new(), &[])?;
        let own = hosts.iter().filter(|loader| loader.id == host);
        let placements: Vec<_> = own.flat_map(|loader| &loader.placements).collect();
        let fitting = match wanted {
            Wanted::Named(name) => named(name, &placements, sites),
            Wanted::At(folders) => {
                let all = placements.iter().map(|placed| placed.skill);
                all.filter(|at| folders.contains(&sites[*at].location()))
                    .collect()
            }
        };
        let is_inside = |at: &usize| {
            lineage(*at, sites)
                .any(|it| fitting.contains(&it) && sites[it].kind == PackageKind::Skill)
        };
        let around = fitting.iter().flat_map(|at| lineage(*at, sites));
        let chosen: BTreeSet<_> = around.chain((0..sites.len()).filter(is_inside)).collect();
        let chosen = Vec::from_iter(chosen);

        let chosen_sites: Vec<_> = chosen.iter().map(|at| &sites[*at]).collect();
        let mut skills = self.judge_each(&chosen_sites, self.detail.max_repeats, &Unwatched)?;
        for skill in &mut skills {
            self.policy.apply(skill, &mut Usage::default());
        }
        for loader in &mut hosts {
            loader.placements.retain_mut(|placed| {
                let index = chosen.binary_search(&placed.skill);
                index.map(|index| placed.skill = index).is_ok()
            });
        }
        let mut installed = Installed {
            hosts,
            ..Installed::default()
        };
        record.compare(&mut installed, &mut skills, true);
        let mut approvals = installed.approvals.unwrap_or_default();
        let active = |(index, skill)| {
            let state = approvals.states.get(index).copied().flatten();
            ActiveSkill {
                skill,
                approval: state.unwrap_or(Approval::Unapproved),
                edits: approvals.edits.remove(&index).flatten().unwrap_or_default(),
            }
        };
        let is_missing = skills.is_empty() && matches!(wanted, Wanted::Named(_));
        let mut gaps = found.gaps.iter().chain(&inventory.gaps);
        Ok(Activated {
            hidden_by: gaps.next().filter(|_| is_missing).cloned(),
            skills: skills.into_iter().enumerate().map(active).collect(),
        })
    }
}

/// A site, and then each that encloses it.
fn lineage(at: usize, sites: &[Site]) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(at), |at| sites[*at].parent)
}

fn named(name: &str, placements: &[&Placement], sites: &[Site]) -> BTreeSet<usize> {
    // Some hosts go by the frontmatter's name, and some by the folder's.
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for placed in placements {
        let declared = || vec![sites[placed.skill].declared_name().to_lowercase()];
        let folder = placed.path.rsplit('/').next().map(str::to_lowercase);
        names
            .entry(placed.skill)
            .or_insert_with(declared)
            .extend(folder);
    }
    let called = |name: &str, kind| {
        let fitting = names
            .iter()
            .filter(|(at, names)| sites[**at].kind == kind && names.iter().any(|own| own == name));
        BTreeSet::from_iter(fitting.map(|(at, _)| *at))
    };
    let name = name.trim().trim_start_matches('/').to_lowercase();
    let mut found = called(&name, PackageKind::Skill);
    if let Some((prefix, last)) = name.split_once(':') {
        let plugins = called(prefix, PackageKind::Plugin);
        let last = last.rsplit(':').next().unwrap_or(last);
        let mut skills = called(last, PackageKind::Skill);
        let is_theirs = |at: &usize| lineage(*at, sites).any(|it| plugins.contains(&it));
        if skills.iter().any(is_theirs) {
            skills.retain(is_theirs);
        }
        // A plugin's commands are files of the plugin itself.
        found.extend(skills.into_iter().chain(plugins));
    }
    found
}
