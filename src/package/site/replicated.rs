//! What an installer needs of a package that was found.

use super::Site;
use crate::package::Replica;
use crate::package::root::Scope;
use crate::source::portable;

impl Site {
    /// Its whole folder but for any `.git`, whose settings git would obey in the copy.
    pub fn replica(&self) -> Replica {
        Replica::read(&*self.root.source, &self.folder, |entry| {
            entry.name().eq_ignore_ascii_case(".git")
        })
    }

    /// Its folder inside its source.
    pub fn inner_folder(&self) -> String {
        portable(&self.folder)
    }

    /// Whether it came from a marketplace's remote entry, and not from the source that was named.
    pub fn is_from_remote_entry(&self) -> bool {
        self.root.scope == Scope::Plugin
    }
}
