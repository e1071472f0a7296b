//! A repository's address, with the revision and folder that are wanted from it.

use std::path::{Path, PathBuf};

use url::Url;

use super::link::{Link, decoded, host_of, is_front_page};
use crate::catalog::sources::SERVICES;
use crate::source::http::Guard;
use crate::source::shown_url;

#[derive(Clone, PartialEq, Eq)]
pub struct Remote {
    /// What git is given. It may hold credentials.
    pub(super) address: String,
    /// The address without them.
    pub shown: String,
    pub(super) wanted: Wanted,
    local: Option<PathBuf>,
    /// If it was given as a link, it is shown as one, with this before the revision.
    folder_page: Option<&'static str>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Wanted {
    /// A revision, or else the default branch, and a path.
    Apart(Option<String>, String),
    /// `REVISION/PATH`. Both may hold slashes, so only the repository can tell where to split it.
    Joined(String),
    /// The default branch, unless a branch or tag is named like [`ANCHOR`].
    FrontPage,
}

/// A browser adds this to a repository's front page.
pub(super) const ANCHOR: &str = "readme";

impl Remote {
    /// Whether `text` is `user@host:path`, and unlikely to be a file or git's `REVISION:PATH`.
    pub fn is_scp_like(text: &str) -> bool {
        let address = text.split('#').next().unwrap_or(text);
        scp_parts(address).is_some_and(|(user, _, path)| user == "git" || path.ends_with(".git"))
    }

    /// Whether a web address is a repository's, rather than a file's.
    pub fn is_repository(url: &Url) -> bool {
        let path = url.path().trim_matches('/');
        path.ends_with(".git") || is_front_page(url) || Link::parse(url).is_some()
    }

    /// Reads `ADDRESS`, `ADDRESS#REVISION`, `ADDRESS#REVISION:FOLDER` or a link to a page.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (address, fragment) = text.split_once('#').unwrap_or((text, ""));
        let url = Url::parse(address).ok();
        if let Some(link) = url.as_ref().and_then(Link::parse) {
            return Ok(Self {
                wanted: joined(&link.rest)?,
                folder_page: Some(link.folder_page),
                ..Self::of_address(link.repository.as_str())?
            });
        }
        let remote = Self::of_address(address)?;
        if fragment.is_empty() {
            return Ok(remote);
        } else if fragment == ANCHOR {
            let wanted = Wanted::FrontPage;
            return Ok(Self { wanted, ..remote });
        }
        match fragment.split_once(':') {
            Some((revision, path)) => remote.at(Some(revision).filter(|r| !r.is_empty()), path),
            None => Ok(Self {
                wanted: joined(fragment)?,
                ..remote
            }),
        }
    }

    pub fn on_github(repository: &str) -> Result<Self, String> {
        match repository.split_once('/') {
            Some((owner, name)) if is_name(owner) && is_name(name) => {
                Self::of_address(&format!("https://{}/{repository}", SERVICES.github))
            }
            _ => Err("expected a repository as OWNER/NAME".into()),
        }
    }

    pub fn of_address(address: &str) -> Result<Self, String> {
        let whole = |address: String, shown: String, local| Self {
            address,
            shown: shown.trim_end_matches('/').to_owned(),
            wanted: Wanted::Apart(None, String::new()),
            local,
            folder_page: None,
        };
        let as_option = "its user, host or path would read as an option";
        if let Some((user, host, path)) = scp_parts(address) {
            if [user, host, path].iter().any(|part| part.starts_with('-')) {
                return Err(as_option.into());
            }
            return Ok(whole(address.to_owned(), address.to_owned(), None));
        }
        let mut url = Url::parse(address).map_err(|error| error.to_string())?;
        if !matches!(url.scheme(), "https" | "http" | "ssh" | "git" | "file") {
            return Err(format!("the scheme `{}:` is not supported", url.scheme()));
        }
        let starts = [host_of(&url), url.username()];
        if starts.iter().any(|part| decoded(part).starts_with('-')) {
            return Err(as_option.into());
        }
        url.set_query(None);
        url.set_fragment(None);
        let local = (url.scheme() == "file").then(|| url.to_file_path());
        let local = local.transpose();
        let local =
            local.map_err(|()| "a file: URL needs an absolute path, as in file:///srv/a")?;
        Ok(whole(url.to_string(), shown_url(&url), local))
    }

    pub fn at(self, revision: Option<&str>, path: &str) -> Result<Self, String> {
        if revision.is_some_and(|revision| !is_revision(revision)) {
            return Err("the revision must be a branch, a tag or a commit".into());
        }
        let wanted = Wanted::Apart(revision.map(str::to_owned), inner_path(path)?);
        Ok(Self { wanted, ..self })
    }

    /// The same, with `revision` told apart from the folder and no longer shown as a link.
    pub fn resolved(&self, revision: Option<&str>) -> Self {
        let path = match &self.wanted {
            Wanted::Apart(_, path) => path,
            Wanted::Joined(both) => revision.and_then(|it| both.strip_prefix(it)).unwrap_or(""),
            Wanted::FrontPage => "",
        };
        Self {
            wanted: Wanted::Apart(revision.map(Into::into), path.trim_matches('/').into()),
            folder_page: None,
            ..self.clone()
        }
    }

    pub fn local_path(&self) -> Option<&Path> {
        self.local.as_deref()
    }

    /// The repository's own name.
    pub fn name(&self) -> &str {
        let last = self.shown.rsplit(['/', ':']).next();
        last.unwrap_or_default().trim_end_matches(".git")
    }

    /// Treats its origin as named by the user.
    pub fn guard(&self) -> Guard {
        Url::parse(&self.address).map_or_else(|_| Guard::default(), |url| Guard::named(&url))
    }

    /// The host, if it is reached over SSH.
    pub(super) fn ssh_host(&self) -> Option<String> {
        let by_url = || {
            Url::parse(&self.address)
                .ok()
                .filter(|u| u.scheme() == "ssh")
        };
        let by_scp = scp_parts(&self.address).map(|(_, host, _)| host.to_owned());
        by_scp.or_else(|| Some(by_url()?.host_str()?.to_owned()))
    }

    /// What the paths in `revision` start with.
    pub(super) fn shown_at(&self, revision: Option<&str>) -> String {
        match (revision, self.folder_page) {
            (Some(revision), Some(page)) => format!("{}/{page}/{revision}", self.shown),
            (Some(revision), None) => format!("{}#{revision}", self.shown),
            (None, _) => self.shown.clone(),
        }
    }

    /// As an argument that would scan it.
    pub fn spelled(&self) -> String {
        match &self.wanted {
            Wanted::FrontPage => self.shown_at(Some(ANCHOR)),
            Wanted::Joined(both) => self.shown_at(Some(both)),
            Wanted::Apart(revision, path) if path.is_empty() => self.shown_at(revision.as_deref()),
            Wanted::Apart(revision, path) => {
                format!(
                    "{}#{}:{path}",
                    self.shown,
                    revision.as_deref().unwrap_or("")
                )
            }
        }
    }
}

fn is_name(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    !matches!(text, "" | "." | "..") && text.chars().all(is_plain)
}

fn scp_parts(address: &str) -> Option<(&str, &str, &str)> {
    let (login, path) = address.split_once(':')?;
    let (user, host) = login.split_once('@')?;
    (is_name(user) && is_name(host) && !path.starts_with(':')).then_some((user, host, path))
}

fn joined(text: &str) -> Result<Wanted, String> {
    let both = inner_path(text)?;
    if !is_revision(both.split('/').next().unwrap_or_default()) {
        return Err("the revision must be a branch, a tag or a commit".into());
    }
    Ok(Wanted::Joined(both))
}

/// Nothing in it can act as an option, a pattern or a refspec.
pub(super) fn is_revision(name: &str) -> bool {
    let is_special = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
    !name.is_empty()
        && !name.starts_with(['-', '+'])
        && !name.contains(is_special)
        && !name.contains("..")
}

fn inner_path(path: &str) -> Result<String, String> {
    let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
    let parts: Vec<_> = parts.collect();
    if parts.contains(&"..") {
        return Err("the folder must lie inside the repository".into());
    }
    Ok(parts.join("/"))
}
