//! Reads the source that the user names, in the short forms of `npx skills` too.

use std::path::Path;

use crate::source::git::Remote;
use crate::source::{Source, SourceError};

pub struct Request {
    pub source: Source,
    /// From `owner/repo@skill`.
    pub skill: Option<String>,
}

impl Request {
    /// `owner/repo` is a path if `owner` exists here, so that a slip in a path fetches nothing.
    pub fn parse(argument: &Path) -> Result<Self, SourceError> {
        let source = Source::parse(argument)?;
        let text = argument.to_str().unwrap_or_default();
        let is_short = text.split_once('/').is_some_and(|(owner, _)| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
            !owner.is_empty()
                && owner.chars().all(is_plain)
                && Path::new(owner).symlink_metadata().is_err()
        });
        match text.strip_prefix("github:").or(is_short.then_some(text)) {
            Some(short) => Self::on_github(short).map_err(|problem| SourceError::Malformed {
                argument: text.to_owned(),
                problem,
            }),
            None => Ok(Self {
                source,
                skill: None,
            }),
        }
    }

    /// `OWNER/REPO[/FOLDER][#REVISION][@SKILL]`, with the last two in either order.
    fn on_github(text: &str) -> Result<Self, String> {
        let after = |mark| text.split_once(mark)?.1.split(['#', '@']).next();
        let place = text.split(['#', '@']).next().unwrap_or_default();
        let second_slash = place.match_indices('/').nth(1);
        let (repository, folder) = place.split_at(second_slash.map_or(place.len(), |(at, _)| at));
        Ok(Self {
            source: Source::Git(Remote::on_github(repository)?.at(after('#'), folder)?),
            skill: after('@').map(str::to_owned),
        })
    }
}
