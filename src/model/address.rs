//! What a package uses, links to and bundles, for policies, feeds and takedowns.

use serde::{Deserialize, Serialize};

use super::words::spelled_enum;
use super::{Action, Spot};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct UsedAddress {
    pub host: String,
    /// As it is spelled, without its query. Absent when it is not known.
    pub path: Option<String>,
    /// Each query or fragment that it is spelled with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub queries: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<u16>,
    /// Absent for an address that the package only links to or holds.
    pub action: Option<Action>,
    pub class: String,
    /// The firmest of its mentions.
    #[serde(default, skip_serializing_if = "Mention::is_plain")]
    pub mention: Mention,
    /// Its file is relative to the package.
    pub at: Spot,
}

spelled_enum! {
    /// How a package holds an address. Firmer ones sort first.
    #[derive(Default)]
    pub(crate) enum Mention {
        /// A request, a link or a URL.
        #[default]
        Plain = "plain",
        /// No URL is written out: a sentence sends the reader to the host, or an encoding holds it.
        Implied = "implied",
        Example = "example",
        /// It stands in a list of what to keep away from.
        Denied = "denied",
    }
}

impl Mention {
    fn is_plain(&self) -> bool {
        *self == Self::Plain
    }
}

/// The SHA-256 of a file or of an archive's member, as `sha256sum` prints it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Checksum {
    /// Relative to the package.
    pub file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    pub sha256: String,
}

impl Checksum {
    pub fn spot(&self) -> Spot {
        Spot {
            file: self.file.clone(),
            member: self.member.clone(),
            line: 1,
        }
    }
}
