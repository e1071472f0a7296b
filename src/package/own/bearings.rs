//! Where a package lies on this machine, which gives its absolute paths a meaning.

use std::borrow::Cow;
use std::path::PathBuf;

use crate::package::{Package, paths};

#[derive(Debug, Clone)]
pub struct Bearings {
    /// The package's folder and the user's, both absolute.
    pub folder: PathBuf,
    pub home: PathBuf,
    /// No path leads out of this.
    pub top: PathBuf,
}

impl Package {
    /// An absolute `path` as the way there from its folder. Only on its own machine does such a path
    /// mean a file, so for any other package it stays as it is.
    pub fn way_to<'a>(&self, path: &'a str) -> Cow<'a, str> {
        let own = self.own.as_ref().map(|own| &own.bearings);
        let Some(own) = own.or(self.call.as_ref()) else {
            return path.into();
        };
        let place = path
            .strip_prefix("~/")
            .map_or_else(|| path.into(), |below| own.home.join(below));
        match place.starts_with(&own.top) {
            true => format!("./{}", paths::relative(&own.folder, &place)).into(),
            false => path.into(),
        }
    }
}
