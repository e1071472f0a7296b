//! Fetches `clawhub:owner/slug[@version]` through the registry's download endpoint.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{env, fmt, thread};

use semver::Version;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::http::{self, Guard, Limits, Reply};
use super::pointer::{BadPointer, Pointer};
use super::{Fetched, Fetching, Payload, SourceError, without_credentials};
use crate::catalog::sources::SERVICES;
use crate::model::{MAX_RATE_LIMIT_RETRIES, MAX_RATE_LIMIT_WAIT};

/// The variable that ClawHub's own client reads.
const REGISTRY_VARIABLE: &str = "CLAWHUB_REGISTRY";
/// How much of the registry's own explanation an error repeats.
const QUOTED_CHARACTERS: usize = 200;
/// How many owners or tags an error lists.
const LISTED_CHOICES: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Slug {
    owner: Option<String>,
    slug: String,
    /// A version, or a tag such as `latest`.
    version: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ClawHubProblem {
    #[error("{REGISTRY_VARIABLE} is not a URL")]
    BadRegistry,
    #[error("the skill or version was not found (404){0}")]
    NotFound(String),
    #[error("it is neither a version nor one of the skill's tags{0}")]
    UnknownTag(String),
    #[error("the registry's list of tags is malformed: {0}")]
    BadTags(String),
    #[error("version {asked} was asked for, and the registry sent {sent}")]
    OtherVersion { asked: String, sent: String },
    #[error("the slug is ambiguous (409); name its owner, as in {0}")]
    Ambiguous(String),
    #[error("the skill or version was deleted (410){0}")]
    Deleted(String),
    #[error("rate-limited by the registry (429); try again {}", when(.0))]
    RateLimited(Option<Duration>),
    #[error("the registry answered {0}{1}")]
    Status(reqwest::StatusCode, String),
    #[error(transparent)]
    BadPointer(#[from] BadPointer),
}

fn when(wait: &Option<Duration>) -> String {
    wait.map_or("later".into(), |wait| format!("in {} s", wait.as_secs()))
}

/// The registry's description of a skill.
#[derive(Deserialize)]
struct Description {
    skill: Tagged,
}

#[derive(Deserialize)]
struct Tagged {
    /// Each tag's version.
    #[serde(default)]
    tags: BTreeMap<String, String>,
}

impl Slug {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.strip_prefix('@').unwrap_or(text);
        let (name, version) = match text.split_once('@') {
            Some((name, version)) => (name, Some(version)),
            None => (text, None),
        };
        let (owner, slug) = match name.split_once('/') {
            Some((owner, slug)) => (Some(owner), slug),
            None => (None, name),
        };
        if ![owner, Some(slug), version]
            .into_iter()
            .flatten()
            .all(is_word)
        {
            return Err("expected clawhub:OWNER/SLUG or clawhub:OWNER/SLUG@VERSION".into());
        }
        Ok(Self {
            owner: owner.map(str::to_owned),
            slug: slug.to_owned(),
            version: version.map(str::to_owned),
        })
    }

    pub fn at(&self, version: Option<&str>) -> Self {
        Self {
            version: version.map(str::to_owned),
            ..self.clone()
        }
    }

    pub fn fetch(&self, fetching: Fetching) -> Result<Fetched, SourceError> {
        let wanted = match self.version.as_deref() {
            // A skill that lives on GitHub has no tags, and is served only if none is asked for.
            None | Some("latest") => return self.download(None, fetching),
            Some(wanted) => wanted,
        };
        let number = without_v(wanted);
        if Version::parse(number).is_err() {
            return self.download(Some(&self.tagged(wanted, fetching)?), fetching);
        }
        // The registry keeps a version as its publisher spelled it, which is seldom with a `v`.
        match self.download(Some(wanted), fetching) {
            Err(SourceError::ClawHub {
                problem: ClawHubProblem::NotFound(_),
                ..
            }) if number != wanted => self.download(Some(number), fetching),
            outcome => outcome,
        }
    }

    /// The version that `tag` names. The download endpoint takes tags too, but serves the latest
    /// version for one that it does not know.
    fn tagged(&self, tag: &str, fetching: Fetching) -> Result<String, SourceError> {
        let url = self.url(&["skills", &self.slug], None)?;
        let body = self.get(&url, fetching)?.bytes()?;
        let description = serde_json::from_slice::<Description>(&body);
        let malformed = |error: serde_json::Error| {
            let place = format!("see line {}, column {}", error.line(), error.column());
            self.failure(ClawHubProblem::BadTags(place))
        };
        let mut tags = description.map_err(malformed)?.skill.tags;
        tags.retain(|tag, version| is_word(tag) && is_word(version));
        tags.remove(tag).ok_or_else(|| {
            let known: Vec<_> = tags.into_keys().take(LISTED_CHOICES).collect();
            self.failure(ClawHubProblem::UnknownTag(match known.is_empty() {
                true => ", of which it has none".into(),
                false => format!(", which are {}", known.join(", ")),
            }))
        })
    }

    fn download(&self, version: Option<&str>, fetching: Fetching) -> Result<Fetched, SourceError> {
        let mut url = self.url(&["download"], Some(&self.slug))?;
        url.query_pairs_mut()
            .extend_pairs(version.map(|version| ("version", version)));
        let (reply, guard) = (self.get(&url, fetching)?, Guard::named(&url));
        let served = self.version_served(&reply);
        let body = reply.bytes()?;
        let is_pointer = body.trim_ascii_start().starts_with(b"{");
        let sent = match is_pointer {
            true => Some("a pointer to the newest commit"),
            false => served.as_deref(),
        };
        if let Some((asked, sent)) = version.zip(sent)
            && without_v(asked) != without_v(sent)
        {
            let (asked, sent) = (asked.to_owned(), sent.to_owned());
            return Err(self.failure(ClawHubProblem::OtherVersion { asked, sent }));
        }
        if is_pointer {
            let pointer = Pointer::parse(&body).map_err(|bad| self.failure(bad.into()))?;
            return pointer.follow(&self.to_string(), &guard, fetching);
        }
        let mut fetched = Fetched::of_bytes(body, &self.to_string(), &self.slug, &guard);
        fetched.record.revision = served.or(version.map(str::to_owned));
        Ok(fetched)
    }

    /// A successful reply, or else the registry's reason.
    fn get(&self, url: &Url, fetching: Fetching) -> Result<Reply, SourceError> {
        let reply = self.ask(url, &Guard::named(url), fetching.limits())?;
        let status = reply.response.status();
        if status == 200 {
            return Ok(reply);
        }
        let body = reply.bytes()?;
        Err(self.failure(match status.as_u16() {
            404 => ClawHubProblem::NotFound(quoted(&body)),
            409 if self.owner.is_none() || quoted(&body).to_lowercase().contains("ambiguous") => {
                ClawHubProblem::Ambiguous(self.choices(&body))
            }
            410 => ClawHubProblem::Deleted(quoted(&body)),
            _ => ClawHubProblem::Status(status, quoted(&body)),
        }))
    }

    /// An endpoint's address. `slug` is given for one that takes it in the query.
    fn url(&self, path: &[&str], slug: Option<&str>) -> Result<Url, SourceError> {
        let chosen = env::var_os(REGISTRY_VARIABLE).filter(|value| !value.is_empty());
        let registry = chosen.unwrap_or_else(|| SERVICES.clawhub.clone().into());
        let url = registry.to_str().and_then(|registry| {
            let registry = registry.trim().trim_end_matches('/');
            let registry = registry.trim_end_matches("/api/v1");
            let mut url = Url::parse(&format!("{registry}/api/v1")).ok()?;
            url.path_segments_mut().ok()?.extend(path);
            Some(url)
        });
        let mut url = url.ok_or_else(|| self.failure(ClawHubProblem::BadRegistry))?;
        for (name, value) in [("slug", slug), ("ownerHandle", self.owner.as_deref())] {
            if let Some(value) = value {
                url.query_pairs_mut().append_pair(name, value);
            }
        }
        Ok(url)
    }

    /// Sits out a short rate limit.
    fn ask(&self, url: &Url, guard: &Guard, limits: Limits) -> Result<Reply, SourceError> {
        let mut retries = 0..MAX_RATE_LIMIT_RETRIES;
        loop {
            let reply = http::get(url, guard, limits)?;
            if reply.response.status() != 429 {
                return Ok(reply);
            }
            match wait_asked_for(&reply) {
                Some(wait) if wait <= MAX_RATE_LIMIT_WAIT && retries.next().is_some() => {
                    thread::sleep(wait)
                }
                wait => return Err(self.failure(ClawHubProblem::RateLimited(wait))),
            }
        }
    }

    /// The archive is offered as `SLUG-VERSION.zip`.
    fn version_served(&self, reply: &Reply) -> Option<String> {
        let (_, name) = reply
            .header("content-disposition")?
            .split_once("filename=")?;
        let name = name.trim_matches('"').strip_suffix(".zip")?;
        let version = name.strip_prefix(&self.slug.to_lowercase())?;
        let version = version.strip_prefix('-').filter(|text| is_word(text))?;
        Some(version.to_owned())
    }

    fn choices(&self, body: &[u8]) -> String {
        let reply: Value = serde_json::from_slice(body).unwrap_or_default();
        let matches = reply["matches"].as_array().into_iter().flatten();
        let owners = matches.filter_map(|choice| choice["ownerHandle"].as_str());
        let mut owners: Vec<_> = owners
            .filter(|owner| is_word(owner))
            .take(LISTED_CHOICES)
            .collect();
        if owners.is_empty() {
            owners.push("OWNER");
        }
        let spell = |owner: &&str| format!("clawhub:{owner}/{}", self.slug);
        Vec::from_iter(owners.iter().map(spell)).join(" or ")
    }

    fn failure(&self, problem: ClawHubProblem) -> SourceError {
        let shown = self.to_string();
        SourceError::ClawHub { shown, problem }
    }
}

impl fmt::Display for Slug {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "clawhub:")?;
        if let Some(owner) = &self.owner {
            write!(out, "{owner}/")?;
        }
        write!(out, "{}", self.slug)?;
        self.version.iter().try_for_each(|v| write!(out, "@{v}"))
    }
}

impl Pointer {
    /// The archive is what an installer gets, and its files may differ from the commit's.
    fn follow(&self, shown: &str, guard: &Guard, how: Fetching) -> Result<Fetched, SourceError> {
        let malformed = |problem: String| SourceError::ClawHub {
            shown: shown.to_owned(),
            problem: BadPointer(problem).into(),
        };
        let remote = self.remote().map_err(malformed)?;
        let Some(url) = &self.archive_url else {
            return Fetched::git(&remote, Some(guard), how);
        };
        let url = Url::parse(url).map_err(|error| malformed(error.to_string()))?;
        let mut fetched = Fetched::download(&url, guard, how)?;
        if let Payload::Bytes { folder, .. } = &mut fetched.payload {
            *folder = Some(self.path.trim_matches('/').to_owned());
        }
        fetched.record.source = shown.to_owned();
        fetched.record.repository = Some(remote.shown);
        fetched.record.commit = Some(self.commit.to_lowercase());
        Ok(fetched)
    }
}

fn without_v(version: &str) -> &str {
    version.strip_prefix(['v', 'V']).unwrap_or(version)
}

fn is_word(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
    (1..=128).contains(&text.len()) && text.chars().all(is_plain)
}

fn wait_asked_for(reply: &Reply) -> Option<Duration> {
    let value = reply.header("retry-after");
    http::retry_after(value.or_else(|| reply.header("ratelimit-reset"))?)
}

/// The registry's own words, ready to follow a message.
fn quoted(body: &[u8]) -> String {
    let text = String::from_utf8_lossy(&body[..body.len().min(4096)]);
    let line = without_credentials(text.trim().lines().next().unwrap_or_default());
    if line.is_empty() || line.starts_with('<') {
        return String::new();
    }
    format!(
        ": {}",
        String::from_iter(line.chars().take(QUOTED_CHARACTERS))
    )
}
