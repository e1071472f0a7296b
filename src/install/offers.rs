//! The skills that a source holds, and the choice among them.

use std::collections::BTreeSet;

use super::InstallError;
use super::target::folder_name;
use crate::model::{PackageKind, file_name};
use crate::package::{Discovery, Site};
use crate::support::text::shortlist;

const NAMES_SHOWN: usize = 500;

pub struct Offers {
    pub found: Discovery,
    skills: Vec<Offer>,
}

pub struct Offer {
    /// That of its folder, once it is installed.
    pub name: String,
    site: usize,
    folder: String,
    /// It lies in another skill, and is installed with that.
    is_nested: bool,
}

impl Offers {
    pub fn new(found: Discovery) -> Self {
        let mut skills = Vec::<Offer>::new();
        for (index, site) in found.sites.iter().enumerate() {
            if site.kind != PackageKind::Skill {
                continue;
            }
            let mut parents = std::iter::successors(site.parent, |it| found.sites[*it].parent);
            let name = folder_name(&site.load().name).or_else(|| folder_name(&site.folder_name()));
            skills.push(Offer {
                name: name.unwrap_or_else(|| "unnamed-skill".into()),
                site: index,
                folder: site.inner_folder(),
                is_nested: parents.any(|parent| skills.iter().any(|it| it.site == parent)),
            });
        }
        Self { found, skills }
    }

    pub fn site(&self, offer: &Offer) -> &Site {
        &self.found.sites[offer.site]
    }

    pub fn named<'a>(&'a self, name: &str) -> Vec<&'a Offer> {
        let name = folder_name(name);
        let skills = self.skills.iter();
        skills
            .filter(|it| Some(&it.name) == name.as_ref())
            .collect()
    }

    /// Those that `wanted` names, by name or folder. With none named, the only skill.
    pub fn choose(&self, wanted: &[String]) -> Result<Vec<&Offer>, InstallError> {
        let outermost = self.skills.iter().filter(|offer| !offer.is_nested);
        let names: BTreeSet<_> = outermost.map(|offer| &*offer.name).collect();
        let names = match wanted {
            _ if names.is_empty() => return Err(InstallError::NoSkill),
            [] if names.len() > 1 => return Err(InstallError::Unchosen(self.names())),
            [_, ..] if wanted.iter().all(|it| it != "*") => wanted.iter().map(|it| &**it).collect(),
            _ => names,
        };
        let one = |name| self.one(name, Some(name).filter(|_| !wanted.is_empty()));
        let mut chosen = names.into_iter().map(one).collect::<Result<Vec<_>, _>>()?;
        chosen.sort_by_key(|offer| (&offer.name, offer.site));
        chosen.dedup_by_key(|offer| offer.site);
        match chosen.windows(2).find(|pair| pair[0].name == pair[1].name) {
            Some(pair) => Err(namesakes(pair)),
            None => Ok(chosen),
        }
    }

    /// The skill called `name`. Of several that differ, the one in `folder`.
    pub fn one(&self, name: &str, folder: Option<&str>) -> Result<&Offer, InstallError> {
        let lies_in = |offer: &&Offer, folder: &str| offer.folder == folder.trim_end_matches('/');
        let mut named = self.named(name);
        if named.is_empty() {
            named.extend(self.skills.iter().filter(|offer| lies_in(offer, name)));
        }
        if let Some(offer) = named
            .iter()
            .find(|it| lies_in(it, folder.unwrap_or_default()))
        {
            return Ok(offer);
        }
        // Repositories keep a copy of a skill for each agent.
        let hashes = |offer: &Offer| self.site(offer).replica().hashes();
        match named[..] {
            [] => Err(InstallError::UnknownSkill {
                name: name.to_owned(),
                known: self.names(),
            }),
            [first, ref rest @ ..] if rest.iter().all(|it| hashes(it) == hashes(first)) => {
                Ok(first)
            }
            _ => Err(namesakes(&named)),
        }
    }

    fn names(&self) -> String {
        let names: BTreeSet<_> = self.skills.iter().map(|it| it.name.clone()).collect();
        shortlist(&Vec::from_iter(names), NAMES_SHOWN)
    }

    /// What the source holds besides skills that could be installed.
    pub fn remarks(&self) -> Vec<String> {
        let is_offered = |index: usize| {
            let mut around = std::iter::successors(Some(index), |it| self.found.sites[*it].parent);
            around.any(|site| self.skills.iter().any(|offer| offer.site == site))
        };
        let sites = self.found.sites.iter().enumerate();
        let plugins =
            sites.filter(|(at, site)| site.kind == PackageKind::Plugin && !is_offered(*at));
        let plugins: Vec<_> = plugins.map(|(_, site)| site.path.clone()).collect();
        let plugins = (!plugins.is_empty()).then(|| {
            let plugins = shortlist(&plugins, 3);
            format!(
                "a plugin's hooks, commands and servers are neither judged nor installed: {plugins}"
            )
        });
        let gaps = self.found.gaps.iter().map(|gap| {
            let file = file_name(&gap.file, gap.member.as_deref());
            format!("not searched for skills: {file}: {}", gap.reason)
        });
        plugins.into_iter().chain(gaps).collect()
    }
}

fn namesakes(offers: &[&Offer]) -> InstallError {
    let folders: Vec<_> = offers.iter().map(|offer| offer.folder.clone()).collect();
    InstallError::Namesakes {
        name: offers.first().map(|it| it.name.clone()).unwrap_or_default(),
        folders: shortlist(&folders, NAMES_SHOWN),
    }
}
