//! What an audit needs to know of a package, besides its findings.

use std::collections::BTreeSet;

use super::Class;

/// What a marketplace says about a skill.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Listing {
    pub publisher: Option<String>,
    pub version: Option<String>,
    pub downloads: Option<u64>,
}

impl Listing {
    /// Each value from `self`, or else from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            publisher: self.publisher.or(other.publisher),
            version: self.version.or(other.version),
            downloads: self.downloads.or(other.downloads),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Facts {
    /// The paths that the analysis looked for outside the package, found or not.
    pub sought: BTreeSet<String>,
    /// A link in it leaves its folder.
    pub has_outward_link: bool,
    /// Each requirement that was looked up in the advisories.
    pub requirements: Vec<(Class, String)>,
    /// It gives itself no name, so its folder's name went into the analysis.
    pub is_named_by_folder: bool,
    /// The archive that directly holds it, as its path spells that.
    pub innermost_archive: Option<String>,
    pub has_scripts: bool,
    pub listing: Listing,
    /// It has a marketplace's metadata file, which cannot be understood.
    pub has_broken_listing: bool,
    /// The digest of a package that crashed its worker. Kept apart, so that policy cannot accept it.
    pub unjudged_digest: Option<String>,
    /// Its digest as it would be with a download count of zero, if its metadata file has a count.
    pub steady_digest: Option<String>,
    /// A hash of the packages inside it. Only an audit fills it in.
    pub nested_digest: Option<String>,
    /// Some bytes of those packages did not go into that hash.
    pub has_unhashed_nested: bool,
    /// The path of the taken-down skill that it repeats, or whose destination it uses.
    pub return_of: Option<String>,
}
