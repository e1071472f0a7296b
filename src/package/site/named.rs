//! Finds the files outside a package that its settings have a host load.

use std::path::Path;

use super::Site;
use crate::catalog::agents::AGENTS;
use crate::model::PackageKind;
use crate::package::format::{self, Format};
use crate::package::roles::{Named, NamedBy};
use crate::package::{Package, paths};
use crate::source::portable;

const SIGNATURE_BYTES: u64 = 4096;

impl Site {
    /// Gives the package's new files their roles, and adds the files that they name.
    pub(super) fn assign_roles(&self, package: &mut Package) {
        let known = package.hashes.len();
        package.assign_roles(|package, Named { path, role, by }| {
            let names: &[&str] = match by {
                _ if path.contains('*') => &[],
                // All of the folder would be read if it stood in the link's place.
                NamedBy::Link => &["*"],
                NamedBy::Setting | NamedBy::Guess => role.file_names(),
            };
            let in_folder = names
                .iter()
                .map(|name| paths::normalised(&format!("{path}/**/{name}")));
            for sought in std::iter::once(path.clone()).chain(in_folder) {
                let obstacle = self.add_reached(package, &sought).1;
                if let Some(obstacle) = obstacle.filter(|_| *by != NamedBy::Guess) {
                    package.add_gap("", format!("a host loads {path} for it, which {obstacle}"));
                }
            }
        });
        if package.hashes.len() > known || package.is_own() {
            package.update_digest();
        }
    }

    /// Whether the user's settings start a compiled program from where such programs are installed.
    /// A tool call may start one from anywhere, as it does after each build.
    pub(super) fn is_installed_program(&self, path: &Path) -> bool {
        let is_compiled = |start: Vec<u8>| format::sniff("", &start) == Some(Format::Program);
        let is_in_place = || {
            AGENTS
                .program_folders
                .matches(&format!("/{}", portable(path)))
        };
        (self.call.is_some() || self.kind == PackageKind::Settings && is_in_place())
            && self
                .root
                .source
                .read_start(path, SIGNATURE_BYTES)
                .is_ok_and(|start| {
                    // A shell would run a script that hides behind a signature.
                    start
                        .split(|byte| *byte == b'\n')
                        .next()
                        .is_some_and(|line| line.contains(&0))
                        && is_compiled(start)
                })
    }
}
