//! Values, behaviours and taint across functions, files and languages.
//! Works on the shared form alone, and never sees a syntax tree.

mod frame;
mod interpreter;
mod models;
mod recorder;
mod resolve;
mod state;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeSet;

use crate::context::{self, Purpose};
use crate::model::{Alignment, Behaviour, Class, FileId};
use crate::package::Package;
pub use models::network::at_destination;
use recorder::Contacts;

pub struct Analysis {
    pub behaviours: Vec<Behaviour>,
    /// What install commands ask PyPI and npm for. Only advisories judge these.
    pub requirements: Vec<Behaviour>,
    pub contacts: Contacts,
    pub alignment: Alignment,
    /// Files that were not wholly inspected, and why.
    pub gaps: Vec<(FileId, String)>,
    /// What it runs or loads but may not hold, as [`Site::reach`](crate::package::Site::reach) takes it.
    pub wanted: Vec<String>,
    /// Those of them that it runs, each with the file that does. One that is out of reach is a gap.
    pub needed: Vec<(FileId, String)>,
    /// Each file that runs, imports or orders followed another, with that one.
    pub starts: BTreeSet<(FileId, FileId)>,
    /// The files whose text was given to a POSIX shell, whatever their kind.
    pub run_by_shell: BTreeSet<FileId>,
    /// What a tool call reads, spelled as `wanted` is.
    pub read: Vec<String>,
}

pub fn analyse(package: &Package) -> Analysis {
    let purpose = Purpose::of(package);
    let (mut recorder, places) = interpreter::run(package, &purpose);
    let (mut behaviours, mut wanted) = (recorder.take_behaviours(), places.wanted);
    let requested = [Class::PypiRequirement, Class::NpmRequirement];
    let requirements = behaviours.extract_if(.., |own| requested.contains(&own.target.class));
    let mut requirements: Vec<_> = requirements.collect();
    let alignment = context::apply(package, &purpose, &mut behaviours, &mut requirements);
    wanted.extend(resolve::displaced(package));
    wanted.sort();
    wanted.dedup();
    Analysis {
        behaviours,
        requirements,
        contacts: recorder.contacts,
        alignment,
        gaps: recorder.gaps.into_iter().collect(),
        wanted,
        starts: recorder.starts,
        run_by_shell: recorder.run_by_shell,
        needed: places.needed.into_iter().collect(),
        read: places.read.into_iter().collect(),
    }
}
