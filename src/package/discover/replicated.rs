//! Finds the packages in a folder that is held in memory.

use std::path::Path;

use super::search::Search;
use super::sources::Gatherer;
use super::{Discovery, find_some};
use crate::package::root::Root;
use crate::package::{DiscoverError, Replica};
use crate::source::archive::{Body, Listing, Member};
use crate::source::bundle::{Bundle, Contents};
use crate::source::{Content, Fetching};

impl Replica {
    /// As if it lay at `location`, with nothing around it. Reports call it `shown`.
    pub fn discover(&self, shown: &str, location: &Path) -> Result<Discovery, DiscoverError> {
        let (mut listing, mut store) = (Listing::default(), Vec::new());
        for (name, content) in &self.entries {
            let body = match content {
                Content::Bytes(bytes) => {
                    store.extend_from_slice(bytes);
                    Body::Stored(store.len() - bytes.len()..store.len())
                }
                Content::Link { target, .. } => Body::Link(target.clone()),
                Content::Unread(cause) => Body::unread(cause),
                Content::Sealed { .. } | Content::Fault { .. } => Body::unread("not a file"),
            };
            let name = name.clone();
            listing.members.push(Member { name, body });
        }
        let size = store.len();
        let contents = Contents::new(listing, Box::new(store), size);
        let bundle = Bundle::in_memory(contents, location.to_owned());
        let name = location.file_name().unwrap_or_default().to_string_lossy();
        let gatherer = Gatherer::new(&[], Fetching::default())?;
        let root = Root::of_bundle(bundle, shown, &name, &gatherer.excludes);
        find_some(vec![root], Search::new(&[]), gatherer)
    }
}
