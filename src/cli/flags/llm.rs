//! The flags of the optional model stage.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use crate::cli::Error;
use crate::llm::{self, Config, LlmError, Provider, Scanned, Scope, Settings, Stage};
use crate::policy::Policy;

/// Set on each flag, since a heading for the group would take in the flags that follow it.
const HEADING: &str = "Language model";

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("llm-on").multiple(true))]
pub struct Llm {
    /// Have a language model read every skill that is not blocked already
    #[arg(long, value_enum, value_name = "WHICH", group = "llm-on", help_heading = HEADING)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "unblocked")]
    llm: Option<Scope>,

    /// Show what --llm would send and the estimated tokens, and send nothing
    ///
    /// With --format json, `skills[].requests[].body` is the exact body, and outside an audit
    /// `not_escalated` lists the other skills. It needs no key, and exits as the static scan would.
    #[arg(long, group = "llm-on", help_heading = HEADING)]
    llm_dry_run: bool,

    /// The model's name; an agent program needs none
    #[arg(long, value_name = "NAME", requires = "llm-on", help_heading = HEADING)]
    llm_model: Option<String>,

    /// The server, as in http://localhost:11434/v1, with any key in SKILLVET_LLM_API_KEY [default: the provider's own]
    ///
    /// Plain http is for loopback and private addresses only, and redirects are not followed. With
    /// an agent program it names a gateway, which never gets the login.
    #[arg(long, value_name = "URL", requires = "llm-on", help_heading = HEADING)]
    llm_base_url: Option<String>,

    /// An agent program that you are logged in to, or a protocol; most servers speak openai [default: openai]
    #[arg(long, value_enum, value_name = "NAME", requires = "llm-on", help_heading = HEADING)]
    llm_provider: Option<Provider>,

    /// The tokens for one request and its reply; longer skills are split [default: 28000, or 100000 for a program]
    ///
    /// Give at least 4096, and no more than the server's context. A quarter, up to 16384, is for
    /// the reply.
    #[arg(long, value_name = "TOKENS", requires = "llm-on", help_heading = HEADING)]
    llm_context: Option<u64>,

    /// The most requests in this run, retries included [default: 1000]
    #[arg(long, value_name = "N", requires = "llm-on", help_heading = HEADING)]
    llm_max_requests: Option<u64>,

    /// The most tokens in this run, sent and received [default: 5000000]
    #[arg(long, value_name = "N", requires = "llm-on", help_heading = HEADING)]
    llm_max_tokens: Option<u64>,

    /// The most requests in flight [default: 4]
    #[arg(long, value_name = "N", requires = "llm-on", help_heading = HEADING)]
    llm_concurrency: Option<u64>,

    /// How long to wait for one reply [default: 180]
    #[arg(long, value_name = "SECONDS", requires = "llm-on", help_heading = HEADING)]
    llm_timeout: Option<u64>,

    /// Neither read nor write the cache of replies
    ///
    /// The cache is skillvet/llm/v1 in the user's cache folder, and nothing in it expires. An audit
    /// still uses the last run's replies, from its database.
    #[arg(long, requires = "llm-on", help_heading = HEADING)]
    llm_no_cache: bool,
}

pub trait ModelFlags: Args {
    /// `None` unless the stage was asked for. No setting is taken from under `scanned`.
    fn stage(&self, policy: &Policy, scanned: &[PathBuf]) -> Result<Option<Stage>, Error>;
}

/// For a command that never asks a model.
#[derive(Debug, Args)]
pub struct NoModel {}

impl ModelFlags for NoModel {
    fn stage(&self, _: &Policy, _: &[PathBuf]) -> Result<Option<Stage>, Error> {
        Ok(None)
    }
}

impl ModelFlags for Llm {
    fn stage(&self, policy: &Policy, scanned: &[PathBuf]) -> Result<Option<Stage>, Error> {
        let Some(scope) = self.llm.or(self.llm_dry_run.then_some(Scope::Unblocked)) else {
            return Ok(None);
        };
        let flags = Config {
            provider: self.llm_provider,
            model: self.llm_model.clone(),
            base_url: self.llm_base_url.clone(),
            context: self.llm_context,
            max_requests: self.llm_max_requests,
            max_tokens: self.llm_max_tokens,
            concurrency: self.llm_concurrency,
            timeout: self.llm_timeout,
            cache: self.llm_no_cache.then_some(false),
        };
        let scanned = Scanned::new(scanned);
        let own = policy.llm_settings(flags, &scanned)?;
        if !own.config.names_a_service() && !self.llm_dry_run {
            return Err(LlmError::NoService(llm::services(&scanned)).into());
        }
        let mut settings = Settings::new(own.config, scope, self.llm_dry_run)?;
        (settings.cache, settings.notices) = (own.cache, own.notices);
        Ok(Some(Stage::new(settings, &scanned)?))
    }
}
