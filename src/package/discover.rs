//! Finds the packages under the scanned paths.

use std::path::PathBuf;

use super::Package;
use crate::model::{Exclusion, Gap, PackageKind};

#[derive(Debug, thiserror::Error)]
pub enum DiscoverError {
    #[error("todo")]
    Todo,
}

pub struct Discovery {
    /// Sorted by path, so a package comes before those nested in it.
    pub sites: Vec<Site>,
    pub excluded: Vec<Exclusion>,
    /// Unreadable folders outside every package.
    pub gaps: Vec<Gap>,
}

/// A package that was found and not yet read.
pub struct Site {
    pub path: String,
    pub kind: PackageKind,
    /// The index of the innermost enclosing skill or plugin.
    pub parent: Option<usize>,
}

impl Site {
    /// Reads the package. Failures become gaps.
    pub fn load(&self) -> Package {
        todo!()
    }

    /// Adds the file at `path`, relative to the package's folder, if it is under the scan root
    /// and not in the package yet. Returns whether anything was added.
    pub fn reach(&self, package: &mut Package, path: &str) -> bool {
        let _ = (package, path);
        todo!()
    }
}

pub fn discover(paths: &[PathBuf], excludes: &[String]) -> Result<Discovery, DiscoverError> {
    let _ = (paths, excludes);
    todo!()
}
