//! Where a skill came from, and fetching it from there again.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::target::real;
use super::{InstallError, Target};
use crate::model::{SourceKind, SourceRecord};
use crate::package::{Discovery, Site, discover_reference, discover_sources};
use crate::source::git::Remote;
use crate::source::{Fetching, Reference, Source, SourceError, portable, shown_url};

const STDIN: &str = "-";

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin {
    /// What an update follows, as an argument without credentials. A path starts at the project's top.
    pub source: String,
    /// Where a registry pointed.
    pub repository: Option<String>,
    pub commit: Option<String>,
    pub version: Option<String>,
    /// The skill's folder in the source, which tells namesakes apart.
    pub folder: Option<String>,
}

impl Origin {
    /// That of `site`, which was found by fetching `source`.
    pub fn of(source: &Source, found: &Discovery, site: &Site, target: &Target) -> Self {
        let folder = Some(site.inner_folder()).filter(|folder| !folder.is_empty());
        let records = found.sources.iter();
        let entry =
            records.filter(|it| site.is_from_remote_entry() && site.path.starts_with(&it.source));
        let origin = match entry.max_by_key(|record| record.source.len()) {
            Some(record) => Self::of_entry(record),
            None => Self::of_source(source, found.sources.first(), target),
        };
        Self { folder, ..origin }
    }

    fn of_source(source: &Source, record: Option<&SourceRecord>, target: &Target) -> Self {
        let revision = record.and_then(|record| record.revision.clone());
        let commit = record.and_then(|record| record.commit.clone());
        let unpinned = |source| Self {
            source,
            ..Self::default()
        };
        match source {
            Source::Stdin => unpinned(STDIN.into()),
            Source::Download(url) => unpinned(shown_url(url)),
            Source::Path(path) => {
                let path = real(path);
                let inner = (target.project.as_ref()).and_then(|top| path.strip_prefix(top).ok());
                unpinned(inner.map_or(portable(&path), |it| format!("./{}", portable(it))))
            }
            Source::Git(remote) => Self {
                commit,
                ..unpinned(as_git(remote.resolved(revision.as_deref()).spelled()))
            },
            Source::ClawHub(slug) => Self {
                version: revision.filter(|_| commit.is_none()),
                commit,
                repository: record.and_then(|record| match record.kind {
                    SourceKind::Git => Some(without_revision(&record.source).to_owned()),
                    _ => record.repository.clone(),
                }),
                ..unpinned(slug.to_string())
            },
        }
    }

    fn of_entry(record: &SourceRecord) -> Self {
        Self {
            source: match record.kind {
                SourceKind::Git => as_git(record.source.clone()),
                _ => record.source.clone(),
            },
            commit: record.commit.clone(),
            ..Self::default()
        }
    }

    /// The source without its revision or version, which is the same for all of a skill's updates.
    pub fn publisher(&self) -> &str {
        match self.source.starts_with("clawhub:") {
            true => self.source.split('@').next().unwrap_or_default(),
            false if self.commit.is_some() => {
                without_revision(&self.source).trim_end_matches(".git")
            }
            false => &self.source,
        }
    }

    /// The commit or version, for people.
    pub fn pin(&self) -> Option<String> {
        let commit = self.commit.as_ref().map(|id| format!("commit {id:.12}"));
        commit.or_else(|| Some(format!("version {}", self.version.as_ref()?)))
    }

    /// What the source holds now.
    pub fn latest(&self, target: &Target) -> Result<Source, InstallError> {
        match Source::parse(Path::new(&self.source))? {
            Source::Stdin => Err(InstallError::FromStdin),
            Source::Path(path) => Ok(Source::Path(match &target.project {
                Some(top) => target.show(&real(&top.join(path))).into(),
                None => path,
            })),
            source => Ok(source),
        }
    }

    /// What it held when the skill was installed, as far as it keeps versions.
    pub fn pinned(&self, target: &Target) -> Result<Source, InstallError> {
        let commit = self.commit.as_deref();
        Ok(match (self.latest(target)?, &self.repository) {
            (Source::ClawHub(_), Some(repository)) => {
                let remote = Remote::of_address(repository);
                let remote = remote.map_err(|problem| SourceError::Malformed {
                    argument: repository.clone(),
                    problem,
                })?;
                Source::Git(remote.resolved(commit))
            }
            (Source::ClawHub(slug), None) if self.version.is_some() => {
                Source::ClawHub(slug.at(self.version.as_deref()))
            }
            (Source::Git(remote), _) if commit.is_some() => Source::Git(remote.resolved(commit)),
            (source, _) => source,
        })
    }
}

fn without_revision(source: &str) -> &str {
    source.split('#').next().unwrap_or_default()
}

/// An address that would be taken for a download gets its mark back.
fn as_git(address: String) -> String {
    match Source::parse(Path::new(&address)) {
        Ok(Source::Download(_)) => format!("git+{address}"),
        _ => address,
    }
}

/// A source that only a lock file names gets no more trust than a marketplace's entry.
pub fn fetch(
    source: &Source,
    is_trusted: bool,
    fetching: Fetching,
    target: &Target,
) -> Result<Discovery, InstallError> {
    let as_named = || discover_sources(std::slice::from_ref(source), &[], fetching);
    let reference = match source {
        _ if is_trusted => return Ok(as_named()?),
        Source::Stdin | Source::ClawHub(_) => return Ok(as_named()?),
        Source::Git(remote) => Reference::Git(remote.clone()),
        Source::Download(url) => Reference::Archive {
            url: url.clone(),
            sha256: None,
        },
        Source::Path(path) => {
            let check = |path: &Path| match &target.project {
                Some(top) if path.starts_with(top) => Ok(()),
                _ => Err(InstallError::OutsideSource(portable(path))),
            };
            check(&real(&real(Path::new(".")).join(path)))?;
            let found = as_named()?;
            // The search follows an installer's links.
            (found.sites.iter()).try_for_each(|site| check(&site.location()))?;
            return Ok(found);
        }
    };
    discover_reference(&reference, fetching).map_err(InstallError::GuardedSource)
}
