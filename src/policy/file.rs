//! The shape of `skillvet.toml`. The doc comments here become the JSON Schema's descriptions.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::PolicyError;
use super::document::Document;
use super::scope::{Digest, Fingerprint, HostPattern, PathGlob};
use crate::model::{Action, CapabilityKind, Class, Exposure, FailOn, Provenance, Tier, Verdict};
use crate::support::date::Date;

/// The policy of skillvet, a security scanner for agent skills.
///
/// An unknown key, value or rule is an error that gives its line.
///
/// Paths are relative to the file. In one from `--config` or your configuration folder, they also
/// match from the current folder. A path is a glob that covers everything inside what it matches,
/// and is matched against where a file really is, not a link to it. `*` stays within one name, and
/// `**` spans any number. A leading `/` is the root of the disk, or the file's folder. `\` is the
/// same as `/`, except that it makes a bracket or brace literal. Letter case counts on every
/// system, so that a new folder cannot borrow another's exemptions.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
#[schemars(title = "skillvet.toml", !default)]
pub struct PolicyFile {
    /// The mildest verdict that gives exit code 1. `--fail-on` overrides it.
    pub fail_on: Option<FailOn>,
    /// A file of known findings, as `skillvet baseline` writes it.
    pub baseline: Option<PathBuf>,
    /// Folders of rules to add to the built-in ones.
    #[schemars(with = "Option<Vec<String>>")]
    pub extra_rules: Vec<PathBuf>,
    /// Lists of hostile hosts, addresses, URLs and SHA-256 hashes: plain lines, hosts files, CSV or STIX 2.1.
    #[schemars(with = "Option<Vec<String>>")]
    pub feeds: Vec<PathBuf>,
    /// Hosts that skills may send to and install from. `*.` covers every host below a name.
    /// A finding is suppressed when all of its hosts, proxies included, are trusted, unless it is
    /// hidden, encoded or concealed, or uploads stored credentials or the whole environment.
    /// Trusting a host where anyone can publish trusts everyone who does.
    #[schemars(with = "Option<Vec<String>>")]
    pub trusted_hosts: Vec<HostPattern>,
    /// The verdict that a rule's findings get, by the rule's id.
    /// A level wins over a language model.
    #[schemars(with = "Option<BTreeMap<String, Level>>")]
    pub levels: BTreeMap<Spanned<String>, Level>,
    /// Findings that do not count.
    /// Every key of an entry must hold. It needs a `fingerprint`, or a `rule` with a `path` or
    /// `digest`. It cannot name a skill, since the author chooses that name. Expired and unused
    /// entries are reported, and fail nothing.
    #[schemars(with = "Option<Vec<Suppress>>")]
    pub suppress: Vec<Spanned<Suppress>>,
    /// Content that cannot be inspected, and is accepted as it is.
    /// An entry excuses that content's gap and its `opaque-program` finding. Under `--base`, no
    /// path or level does. A file that is unreadable or too large to hash has no digest, and can
    /// only be excluded.
    #[schemars(with = "Option<Vec<Accept>>")]
    pub accept: Vec<Spanned<Accept>>,
    /// What skills may do. The first entry that matches a capability decides.
    /// A key that is left out matches everything, and a capability that no entry matches is
    /// allowed. An entry that could never match is an error.
    #[schemars(with = "Option<Vec<CapabilityRule>>")]
    pub capability: Vec<Spanned<CapabilityRule>>,
    /// Who vouches for which skills. The first entry that matches a skill decides.
    #[schemars(with = "Option<Vec<Vouch>>")]
    pub provenance: Vec<Spanned<Vouch>>,
    /// What the skills of each trust tier may not do.
    /// A cap gives an `escalation/above-tier` finding, whatever a capability rule allows, and
    /// applies to that tier alone. Without caps, a tier is only reported.
    #[schemars(with = "Option<BTreeMap<Tier, TierCap>>")]
    pub tiers: BTreeMap<Tier, TierCap>,
    /// The model that `--llm` asks. It is obeyed only in the user's own configuration folder.
    /// The `--llm-*` flags override these keys, and have the defaults.
    pub llm: Option<crate::llm::Config>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Review,
    Block,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("anyOf" = [{"required": ["fingerprint"]}, {"required": ["rule", "path"]}, {"required": ["rule", "digest"]}]))]
pub struct Suppress {
    /// The rule's id.
    #[schemars(with = "Option<String>")]
    pub rule: Option<Spanned<String>>,
    /// The fingerprint of one finding. Without it, the entry hides later findings of the rule too.
    /// It is the same for a copy in another skill, which `path` rules out.
    #[schemars(with = "Option<String>")]
    pub fingerprint: Option<Fingerprint>,
    /// The worst verdict that the entry accepts: `review` or `block`.
    #[schemars(with = "Option<String>")]
    pub verdict: Option<Verdict>,
    /// How near to running the finding may be: `mentioned`, `dormant` (nothing starts its script),
    /// `documented` (only a README does), `reached` or `automatic`.
    #[schemars(with = "Option<String>")]
    pub exposure: Option<Exposure>,
    /// With `fingerprint`, the other hosts that the finding's request may contact, such as a proxy, divided by spaces.
    /// Without this key there may be none.
    pub via: Option<String>,
    /// A glob for the finding's file, or a folder above it.
    /// Without `fingerprint`, it must also cover each file that the data comes from.
    #[schemars(with = "Option<String>")]
    pub path: Option<PathGlob>,
    /// The digest of the finding's file, or of its skill.
    /// The JSON report has them as `file_digest` and `digest`. Any edit ends the entry.
    #[schemars(with = "Option<String>")]
    pub digest: Option<Digest>,
    /// Why the finding is acceptable.
    #[schemars(with = "String")]
    pub reason: Reason,
    /// The last day, in UTC, on which the entry holds.
    #[schemars(with = "Option<String>")]
    pub expires: Option<LastDay>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Accept {
    /// The digest of the file, or of its skill.
    #[schemars(with = "String")]
    pub digest: Digest,
    /// Why the content is acceptable.
    #[schemars(with = "String")]
    pub reason: Reason,
    /// The last day, in UTC, on which the entry holds.
    #[schemars(with = "Option<String>")]
    pub expires: Option<LastDay>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CapabilityRule {
    /// Globs for the skills' folders. Without it, every skill.
    /// The guard holds tool calls only to entries without this key.
    #[schemars(with = "Option<Vec<String>>")]
    pub skills: Option<Vec<PathGlob>>,
    /// The section of the capability profile.
    pub kind: Option<CapabilityKind>,
    /// What is done, such as `send`, `read` or `write`.
    #[schemars(with = "Option<Vec<String>>")]
    pub actions: Option<Vec<Action>>,
    /// The target's class, or a group of classes such as `credential` or `foreign`.
    #[schemars(with = "Option<Vec<String>>")]
    pub classes: Option<Vec<Class>>,
    /// Hosts with or without a path, files, keys, programs or packages. `*` stands for anything.
    /// Letter case does not count.
    ///
    /// A host is written `api.tools.example`, `*.tools.example` or `github.com/openai`. The last
    /// covers that path and all below it, but no address with `..` or an unknown path. A port other
    /// than 80 and 443, a login, a query and a network range are refused. A destination chosen at
    /// run time matches no host.
    ///
    /// A program is written `curl`, with no arguments, and `python3` is `python`. A package has no
    /// version. A grant is written `Bash(git *)`, and a key `API_KEY`. A folder covers what is in
    /// it, though to allow that it needs a final `/`, as in `~/.aws/`. Only a pattern with `..`
    /// allows a path with `..`.
    #[schemars(with = "Option<Vec<String>>")]
    pub targets: Option<Vec<Spanned<String>>>,
    /// Targets that the entry leaves to later entries.
    #[schemars(with = "Option<Vec<String>>")]
    pub except: Option<Vec<Spanned<String>>>,
    /// `review` and `deny` give an `escalation/forbidden-capability` finding; `allow` stops later
    /// entries from doing so.
    pub effect: Effect,
    /// Shown with the finding.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Allow,
    Review,
    Deny,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("anyOf" = [{"required": ["path"]}, {"required": ["digest"]}]))]
pub struct Vouch {
    /// A glob for the skills' folders.
    #[schemars(with = "Option<String>")]
    pub path: Option<PathGlob>,
    /// The skill's digest. Tier T4 needs it.
    #[schemars(with = "Option<String>")]
    pub digest: Option<Digest>,
    pub source: Provenance,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TierCap {
    /// The kinds of capability that block a skill of this tier.
    pub deny: Option<Vec<CapabilityKind>>,
    /// The kinds that need a review.
    pub review: Option<Vec<CapabilityKind>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Reason(pub String);

impl TryFrom<String> for Reason {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim() {
            "" => Err("`reason` is empty: say why this is acceptable"),
            reason => Ok(Self(reason.to_owned())),
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct LastDay(pub Date);

impl TryFrom<toml::Value> for LastDay {
    type Error = &'static str;

    /// People write dates with and without quotes.
    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let moment = match value {
            toml::Value::Datetime(moment) => Some(moment),
            toml::Value::String(text) => text.parse().ok(),
            _ => None,
        };
        let day = moment.filter(|moment| moment.time.is_none());
        let day = day.and_then(|day| day.to_string().parse().ok());
        day.map(Self)
            .ok_or("`expires` must be a date, such as 2030-01-31")
    }
}

impl PolicyFile {
    /// The checks that span several keys.
    pub fn check(&self, document: &Document) -> Result<(), PolicyError> {
        let unscoped = |table| format!("a [[{table}]] entry needs a `path` or a `digest`");
        for entry in &self.suppress {
            let own = entry.get_ref();
            if own.fingerprint.is_none() && own.path.is_none() && own.digest.is_none() {
                let problem = unscoped("suppress") + ", or better the finding's `fingerprint`";
                return Err(document.mistake(entry.span(), problem));
            }
            if own.fingerprint.is_none() && own.rule.is_none() {
                let problem = "missing key `rule`, which only a `fingerprint` can replace";
                return Err(document.mistake(entry.span(), problem));
            }
        }
        for entry in &self.provenance {
            if entry.get_ref().path.is_none() && entry.get_ref().digest.is_none() {
                return Err(document.mistake(entry.span(), unscoped("provenance")));
            }
        }
        Ok(())
    }
}
