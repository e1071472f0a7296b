//! The folders that a tool call works in. Unlike a skill's, its relative paths mean real files.

use super::files::{Files, relative};
use crate::flow::values::Value;
use crate::package::normalised;

impl Files<'_, '_> {
    pub fn change_folder(&mut self, folder: Value) {
        let package = self.state.package;
        if let Some(given) = folder.text.as_deref().filter(|_| package.is_call()) {
            let given = format!("{given}/");
            let way = relative(&package.way_to(&given)).unwrap_or_default();
            let last = self.places.entered.last();
            let last = last.filter(|_| !given.starts_with(['/', '~']));
            let onward = last.map(|last| normalised(&format!("{last}/{way}")));
            // The last change may have ended with its subshell, so both are kept.
            for folder in [way].into_iter().chain(onward) {
                self.places.entered.retain(|known| *known != folder);
                self.places.entered.push(folder);
            }
        }
        self.state.folder = folder;
    }

    /// `path` as seen from each folder that the call may be in.
    pub(super) fn in_each_folder(&self, path: &str) -> Vec<String> {
        let folders = self.places.entered.iter().map(String::as_str).chain([""]);
        let join = |folder| normalised(&format!("{folder}/{path}"));
        folders.map(join).collect()
    }

    pub fn note_read(&mut self, path: &Value) {
        let package = self.state.package;
        let given = path.text.as_deref().filter(|_| package.is_call());
        if let Some(path) = given.and_then(|path| relative(&package.way_to(path))) {
            let places = self.in_each_folder(&path);
            self.places.read.extend(places);
        }
    }
}
