//! Chooses the policy to obey. A hostile clone's `skillvet.toml` looks exactly like the user's
//! own, so one is never obeyed just for being there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::baseline::Baseline;
use super::feed::Feeds;
use super::scope::Anchors;
use super::store::Store;
use super::{FILE_NAME, Policy, PolicyError, trusted};
use crate::model::{MAX_FEED_BYTES, Notice, NoticeKind, PolicyOrigin};
use crate::source::git::Revision;
use crate::support::date::today;
use crate::support::own_files;

/// What the user asked for.
#[derive(Default)]
pub struct Request<'a> {
    pub config: Option<&'a Path>,
    pub baseline: Option<&'a Path>,
    pub rule_folders: &'a [PathBuf],
    pub feeds: &'a [PathBuf],
    pub scanned: &'a [PathBuf],
    /// The project whose agents load all that is scanned, so that its policy holds for all of it.
    pub project: Option<&'a Path>,
    pub base: Option<&'a Base<'a>>,
    /// Leaves the baseline unread, for writing a new one.
    pub without_baseline: bool,
}

/// The branch that a change is for.
pub struct Base<'a> {
    pub name: &'a str,
    /// Policy comes from here, because the author chooses the merge base.
    pub tip: &'a Revision,
    pub merge_base: &'a Revision,
}

pub fn locate(request: &Request) -> Result<Policy, PolicyError> {
    let store = Store { base: request.base };
    let nearby = Vec::from_iter(request.scanned.iter().map(|path| nearest_file(path)));
    let (mut policy, used) = choose(request, &store, &nearby)?.unwrap_or_default();
    let beside = nearby
        .iter()
        .flatten()
        .next()
        .and_then(|file| file.parent());
    policy.home = match request.base.map(|base| base.tip.top()).or(beside) {
        _ if policy.provenance.file.is_some() => policy.anchors.clone(),
        project => Anchors::new(project),
    };

    // What the change could have edited in the hope of being obeyed.
    let mut watched: BTreeSet<_> = policy.rule_folders().into_iter().collect();
    watched.extend(request.config.map(|path| store.location(path)));
    watched.extend(request.base.map(|base| base.tip.top().join(FILE_NAME)));

    for folder in request.rule_folders {
        let folder = store.location(folder);
        policy.rule_texts.extend(store.rule_files(&folder)?);
        watched.insert(folder);
    }
    let baseline = request.baseline.map(|path| store.location(path));
    if let Some(location) = baseline.or_else(|| policy.baseline_path())
        && !request.without_baseline
    {
        policy.read_baseline(&location, &store)?;
        watched.insert(location);
    }

    let named = policy.settings.feeds.iter();
    let named = named.map(|file| policy.anchors.resolve(file));
    let mut feeds: Vec<_> = named.collect();
    for location in request.feeds.iter().map(|file| store.location(file)) {
        feeds.extend((!feeds.contains(&location)).then_some(location));
    }
    policy.read_feeds(&feeds, &store)?;
    watched.extend(feeds);

    let edits = watched
        .iter()
        .filter_map(|location| edit_notice(location, &store));
    let seen = nearby.iter().flatten().collect::<BTreeSet<_>>().into_iter();
    let ignored = seen.filter(|location| {
        // The root's own file is covered by the notice of an edit, unless another replaces it.
        **location != used && (request.config.is_some() || !watched.contains(*location))
    });
    let ignored = ignored.map(|location| ignored_notice(location, request));
    policy.provenance.notices.extend(edits.chain(ignored));
    Ok(policy)
}

/// The policy, and the location of its file.
fn choose(
    request: &Request,
    store: &Store,
    nearby: &[Option<PathBuf>],
) -> Result<Option<(Policy, PathBuf)>, PolicyError> {
    let load = |location: PathBuf, store: &Store, origin| {
        let Some(document) = store.read(&location)? else {
            return Ok(None);
        };
        let mut policy = Policy::parse(document, &location, store)?;
        if matches!(origin, PolicyOrigin::Base | PolicyOrigin::TrustedProject) {
            policy.anchors.keep_first();
        }
        policy.provenance.file = Some((policy.document.name.clone(), origin));
        Ok::<_, PolicyError>(Some((policy, location)))
    };
    if let Some(path) = request.config {
        let location = store.location(path);
        let found = load(location.clone(), store, PolicyOrigin::Flag)?;
        if found.is_none() && !is_added(&location, store) {
            let file = store.name(&location);
            return Err(PolicyError::Missing { file });
        }
        return Ok(found);
    }
    let project = match request.base {
        Some(base) => load(base.tip.top().join(FILE_NAME), store, PolicyOrigin::Base)?,
        None => match trusted_file(request, nearby)? {
            Some(file) => load(file, store, PolicyOrigin::TrustedProject)?,
            None => None,
        },
    };
    match (project, own_files::config_folder()) {
        (None, Some(folder)) => load(
            store.location(&folder.join(FILE_NAME)),
            store,
            PolicyOrigin::User,
        ),
        (project, _) => Ok(project),
    }
}

fn trusted_file(
    request: &Request,
    nearby: &[Option<PathBuf>],
) -> Result<Option<PathBuf>, PolicyError> {
    // One project's trust does not stretch to another path in the same scan.
    let shared = nearby
        .first()
        .filter(|first| nearby.iter().all(|other| other == *first));
    let files = request.project.and_then(nearest_file).into_iter();
    for file in files.chain(shared.cloned().flatten()) {
        if trusted::is_trusted(&file)? {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// The nearest `skillvet.toml` at or above `path`.
fn nearest_file(path: &Path) -> Option<PathBuf> {
    let place = path.canonicalize().ok()?;
    let mut files = place.ancestors().map(|folder| folder.join(FILE_NAME));
    files.find(|file| file.symlink_metadata().is_ok())
}

/// Whether a file that the base lacks is in the working tree.
fn is_added(location: &Path, store: &Store) -> bool {
    store.in_base(location).is_some() && location.exists()
}

impl Policy {
    fn read_feeds(&mut self, locations: &[PathBuf], store: &Store) -> Result<(), PolicyError> {
        let mut feeds = Feeds::default();
        for location in locations {
            let Some(feed) = store.read_up_to(location, MAX_FEED_BYTES)? else {
                if is_added(location, store) {
                    continue;
                }
                let file = store.name(location);
                return Err(PolicyError::Missing { file });
            };
            let reading = feeds.add(&feed, today())?;
            self.provenance.feeds.push((feed.name, reading.entries));
            self.provenance.notices.extend(reading.notices);
        }
        self.feeds = feeds.into();
        Ok(())
    }

    fn read_baseline(&mut self, location: &Path, store: &Store) -> Result<(), PolicyError> {
        match store.read(location)? {
            Some(document) => {
                self.baseline = Some(Baseline::parse(&document, self.baseline_anchors(location))?);
                self.provenance.baseline = Some(document.name);
            }
            None if is_added(location, store) => {}
            None => {
                let file = store.name(location);
                return Err(PolicyError::MissingBaseline { file });
            }
        }
        Ok(())
    }

    pub(super) fn baseline_anchors(&self, location: &Path) -> Anchors {
        self.anchors.behind(location.parent().unwrap_or(location))
    }
}

fn edit_notice(location: &Path, store: &Store) -> Option<Notice> {
    let (base, path) = store.in_base(location)?;
    let on_disk = store.files_on_disk(location).unwrap_or_default();
    let now = on_disk
        .iter()
        .filter_map(|file| Some(store.in_base(file)?.1));
    let mut files = now.chain(base.merge_base.files_under(path));
    files
        .any(|file| base.merge_base.differs_at(file))
        .then(|| Notice {
            kind: NoticeKind::Changed,
            message: format!(
                "this change edits {}, which is not obeyed until it is in {}",
                crate::source::portable(path),
                base.name
            ),
        })
}

fn ignored_notice(location: &Path, request: &Request) -> Notice {
    let advice = match (request.config, request.base) {
        (Some(_), _) => "--config names another file",
        (None, Some(_)) => "with --base, only the one at the repository's root counts",
        (None, None) if trusted::is_trusted(location).unwrap_or(false) => {
            "it is trusted, but not for all that was scanned; scan its folder alone, or pass --config"
        }
        (None, None) => "if it is yours, run `skillvet trust` in its folder, or pass --config",
    };
    let name = Anchors::new([]).name(location);
    Notice {
        kind: NoticeKind::NotApplied,
        message: format!("{name} was seen and not applied; {advice}"),
    }
}
