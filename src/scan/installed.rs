//! Judges what is installed, each package once, and works out which host loads which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Cause, Error, Progress, Scanner};
use crate::catalog::agents::{AGENTS, Host};
use crate::graph;
use crate::installed::{InstalledError, Inventory, LoadPath, Record, shadows};
use crate::model::{Installed, Loader, PackageKind, Placement, Report, Skill};
use crate::package::{Discovery, discover_installed};
use crate::source::{Source, portable};

impl Scanner {
    /// `candidates` are weighed as if every host loaded them. `approve` is as for [`Record::approve`].
    pub(crate) fn scan_installed(
        &self,
        inventory: &Inventory,
        candidates: &[Source],
        approve: Option<&[String]>,
        progress: &dyn Progress,
    ) -> Result<Report, Error> {
        let record = Record::open(inventory).map_err(Cause::Installed)?;
        let offered = (!candidates.is_empty()).then(|| self.scan_sources(candidates, progress));
        let offered = offered.transpose()?.unwrap_or_default();
        let mut found = self.search(&inventory.load_paths)?;
        let loose = found.add_host_folders(&inventory.folders, &inventory.home, &self.excludes);
        let loose = loose.map_err(Cause::Paths)?;
        let mut report = self.judge_found(found, progress)?;

        let mut names = Vec::new();
        for skill in offered.skills {
            let place = (skill.ledger.location.clone(), skill.kind);
            if !report
                .skills
                .iter()
                .any(|own| (&own.ledger.location, own.kind) == (&place.0, place.1))
            {
                report.skills.push(skill);
            }
            names.push(place);
        }
        report
            .skills
            .sort_by(|left, right| left.path.cmp(&right.path));
        report
            .gaps
            .extend(offered.gaps.into_iter().chain(inventory.gaps.clone()));
        report.gaps.sort();
        report.gaps.dedup();
        report.sources.extend(offered.sources);
        for (own, other) in report.excluded.iter_mut().zip(offered.excluded) {
            own.matched += other.matched;
        }

        let numbered = report.skills.iter().enumerate();
        let indices =
            numbered.map(|(index, skill)| ((skill.ledger.location.clone(), skill.kind), index));
        let indices: BTreeMap<_, _> = indices.collect();
        let mut installed = Installed {
            hosts: self.loaders(inventory, &indices, &loose, &report.skills)?,
            candidates: names
                .iter()
                .filter_map(|place| indices.get(place).copied())
                .collect(),
            notices: inventory.notices.clone(),
            ..Installed::default()
        };
        installed.shadows = shadows(&installed, &report.skills);
        let is_partial = !self.excludes.is_empty() || !report.gaps.is_empty();
        record.compare(&mut installed, &mut report.skills, is_partial);
        let has_news = installed
            .approvals
            .as_ref()
            .is_some_and(|record| !record.removed.is_empty());
        if report.skills.is_empty() && !is_partial && !has_news && installed.notices.is_empty() {
            return Err(Cause::Installed(InstalledError::Nothing(inventory.home.clone())).into());
        }
        if let Some(names) = approve {
            record
                .approve(&mut installed, &report.skills, names)
                .map_err(Cause::Installed)?;
        }

        // Skills that no one host loads together cannot chain.
        let groups = installed.hosts.iter().map(|host| {
            let members = host
                .skills()
                .into_iter()
                .chain(installed.candidates.iter().copied());
            (
                host.name.to_owned(),
                members.map(|index| &report.skills[index]).collect(),
            )
        });
        report.combinations = Some(graph::of_groups(&groups.collect::<Vec<_>>()));
        report.installed = Some(installed);
        Ok(report)
    }

    /// Records the installed skills that `names` choose, and reports nothing.
    pub(crate) fn approve(&self, inventory: &Inventory, names: &[String]) -> Result<(), Error> {
        self.scan_installed(inventory, &[], Some(names), &super::Unwatched)
            .map(drop)
    }

    pub(super) fn search(&self, load_paths: &[LoadPath]) -> Result<Discovery, Cause> {
        let roots: Vec<_> = load_paths
            .iter()
            .flat_map(|load_path| load_path.roots.clone())
            .collect();
        let plugins = load_paths
            .iter()
            .flat_map(|load_path| load_path.plugins.clone())
            .collect();
        discover_installed(&roots, plugins, &self.excludes).map_err(Cause::Paths)
    }

    /// Searches each load path by itself, since a joint search keeps only one path to each package.
    pub(super) fn loaders(
        &self,
        inventory: &Inventory,
        indices: &BTreeMap<(PathBuf, PackageKind), usize>,
        loose: &BTreeMap<(PathBuf, PackageKind), BTreeSet<usize>>,
        skills: &[Skill],
    ) -> Result<Vec<Loader>, Cause> {
        let loaders = AGENTS.hosts.iter().map(|host| Loader {
            id: &host.id,
            name: &host.name,
            placements: Vec::new(),
        });
        let mut loaders: Vec<_> = loaders.collect();
        for load_path in &inventory.load_paths {
            let sites = self.search(std::slice::from_ref(load_path))?.sites;
            for site in &sites {
                let Some(&skill) = indices.get(&(site.location(), site.kind)) else {
                    continue;
                };
                let mut parents =
                    std::iter::successors(site.parent, |parent| sites[*parent].parent);
                let placement = Placement {
                    skill,
                    path: site.path.clone(),
                    scope: load_path.scope,
                    slot: load_path.slot(&site.path),
                    is_in_plugin: load_path.holds_plugins
                        || parents.any(|parent| sites[parent].kind == PackageKind::Plugin),
                };
                for host in &load_path.hosts {
                    loaders[*host].placements.push(placement.clone());
                }
            }
        }
        for (place, hosts) in loose {
            let Some(&skill) = indices.get(place) else {
                continue;
            };
            let placement = Placement {
                skill,
                path: skills[skill].path.clone(),
                scope: inventory.scope_of(&place.0, place.1),
                slot: portable(&place.0),
                is_in_plugin: false,
            };
            for host in hosts {
                loaders[*host].placements.push(placement.clone());
            }
        }
        let is_listed =
            |(loader, host): &(Loader, &Host)| !host.optional || !loader.placements.is_empty();
        let listed = loaders.into_iter().zip(&AGENTS.hosts).filter(is_listed);
        Ok(listed.map(|(loader, _)| loader).collect())
    }
}
