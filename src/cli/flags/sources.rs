//! The flags of every command that takes sources other than paths.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::cli::Error;
use crate::model::FETCH_SECONDS;
use crate::source::{Fetching, Source};

#[derive(Debug, Args)]
pub struct Sources {
    /// Fetch the plugins that a marketplace lists and does not hold
    ///
    /// Without it, each such entry is a gap. What a fetched entry lists in turn is not followed,
    /// nor are an npm package's dependencies.
    #[arg(long)]
    follow_remote: bool,

    /// The time allowed for fetching each source
    #[arg(long, value_name = "SECONDS", default_value_t = FETCH_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    fetch_timeout: u64,
}

impl Sources {
    pub fn fetching(&self) -> Fetching {
        Fetching {
            timeout: Duration::from_secs(self.fetch_timeout),
            follows_remote: self.follow_remote,
        }
    }
}

pub fn parse(arguments: &[PathBuf]) -> Result<Vec<Source>, Error> {
    let sources = arguments.iter().map(|argument| Source::parse(argument));
    Ok(sources.collect::<Result<_, _>>()?)
}
