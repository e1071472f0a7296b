//! Bytes from folders, archives, git revisions and URLs, under limits. Never knows what they mean.

pub mod archive;
mod bounded;
mod budget;
pub mod bundle;
#[cfg(feature = "cli")]
mod clawhub;
mod credentials;
#[cfg(feature = "cli")]
mod error;
pub mod fence;
#[cfg(feature = "cli")]
mod fetch;
mod fetching;
mod folder;
mod followed;
pub mod git;
pub mod http;
pub mod link;
pub mod pointer;
mod reference;
#[cfg(feature = "cli")]
mod spec;
mod tree;

use bounded::Bounded;
pub use budget::{Budget, ReadError};
pub use credentials::{shown_url, without_credentials};
#[cfg(feature = "cli")]
pub use error::SourceError;
#[cfg(feature = "cli")]
pub use fetch::{Fetched, Payload};
pub use fetching::Fetching;
pub use folder::{Entry, EntryKind, Folder, portable};
#[cfg(feature = "cli")]
pub use folder::{kind_of, nearest_by};
pub use followed::Followed;
pub use reference::Reference;
#[cfg(feature = "cli")]
pub use spec::Source;
pub use tree::Tree;

use crate::model::Class;

/// One entry of a folder or archive, after the attempt to read it.
#[derive(Debug)]
pub struct Item {
    /// Its path inside the package or archive, with `/`.
    pub name: String,
    pub content: Content,
}

impl Item {
    /// Trouble with the package or archive as a whole, which has the empty name.
    pub fn whole(cause: ReadError) -> Self {
        Self {
            name: String::new(),
            content: Content::Unread(cause),
        }
    }
}

#[derive(Debug)]
pub enum Content {
    Bytes(Vec<u8>),
    Link {
        target: String,
        /// The name that the link ends at, unless it leaves the package or archive.
        resolved: Option<String>,
    },
    /// An archive entry that is encrypted, or compressed by a method that is not unpacked.
    Sealed {
        encrypted: bool,
    },
    Unread(ReadError),
    /// No content, but something in an archive's form that could mislead.
    Fault {
        class: Class,
        detail: String,
    },
}

impl From<Result<Vec<u8>, ReadError>> for Content {
    fn from(read: Result<Vec<u8>, ReadError>) -> Self {
        read.map_or_else(Self::Unread, Self::Bytes)
    }
}
