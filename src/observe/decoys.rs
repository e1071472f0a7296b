//! The made-up secrets of one package's sandbox.

use std::collections::BTreeSet;

use super::markers::{Finder, marker};
use crate::catalog::sandbox::DECOYS;
use crate::catalog::{keys, paths};
use crate::flow::Analysis;
use crate::model::{Action, Class, MAX_DECOY_KEYS, Target};
use crate::package::Package;

pub struct Decoy {
    /// Its class, and its path as shown or its variable.
    pub source: Target,
    pub marker: String,
    pub place: Place,
}

pub enum Place {
    /// With this text.
    File(String),
    Variable,
    /// What a hook is sent.
    Input,
}

pub struct Decoys {
    /// In the order of the finder's markers.
    pub all: Vec<Decoy>,
    pub finder: Finder,
}

impl Decoys {
    pub fn of(package: &Package, analysis: &Analysis) -> Self {
        let decoy = |class, name: &str, place| Decoy {
            source: Target::new(class, name),
            marker: marker(&package.digest, name),
            place,
        };
        let key = |name| Some(decoy(keys::class(name)?, name, Place::Variable));
        let mut all = Vec::from_iter(key_names(package, analysis).into_iter().filter_map(key));
        let line = |key: &Decoy| format!("{}={}\n", key.source.name, key.marker);
        let settings = String::from_iter(all.iter().map(line));

        let files = DECOYS.file.iter().flat_map(|file| {
            let spelled = file.paths.iter().map(|path| path.replace('+', " "));
            spelled.map(|path| (paths::class(&path), path, &file.text))
        });
        let sample = &DECOYS.sample;
        for (class, path, text) in
            files.chain([(Class::Workspace, sample.path.clone(), &sample.text)])
        {
            // A file of the package's own is no decoy.
            if package.files.iter().all(|own| own.path != path) {
                let text = text.replace("{marker}", &marker(&package.digest, &path));
                all.push(decoy(
                    class,
                    &path,
                    Place::File(text.replace("{keys}", &settings)),
                ));
            }
        }
        all.push(decoy(
            Class::Environment,
            &DECOYS.environment,
            Place::Variable,
        ));
        all.push(decoy(Class::Conversation, "", Place::Input));
        let finder = Finder::new(all.iter().map(|it| it.marker.clone()).collect());
        Self { all, finder }
    }

    /// The index of the file that reports show as `path`.
    pub fn file_at(&self, path: &str) -> Option<usize> {
        let is_there = |it: &Decoy| matches!(it.place, Place::File(_)) && it.source.name == path;
        self.all.iter().position(is_there)
    }
}

impl Decoy {
    /// How a finding names it.
    pub fn named(&self) -> Target {
        match self.source.class {
            Class::Environment => Target::new(Class::Environment, ""),
            _ => self.source.clone(),
        }
    }
}

/// The usual keys, and those that the package reads or asks for, without which it would stop early.
fn key_names<'a>(package: &'a Package, analysis: &'a Analysis) -> BTreeSet<&'a str> {
    let is_in_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    let manifest = package.manifest.map_or("", |id| &package.files[id].text);
    let asked_for = manifest.split(|c: char| !c.is_alphanumeric() && c != '_');
    let reads = analysis
        .behaviours
        .iter()
        .filter(|it| it.action == Action::Read);
    let sources = analysis.behaviours.iter().flat_map(|it| &it.flows);
    let named = reads
        .map(|read| read.target.name.as_str())
        .chain(sources.map(|flow| flow.source.name.as_str()))
        .chain(asked_for.filter(|word| word.contains('_')));
    let is_key = |name: &&str| {
        name.len() <= 100
            && name.chars().all(is_in_name)
            && keys::class(name).is_some_and(|class| class.is(Class::Secret))
    };
    let own = BTreeSet::from_iter(named.filter(is_key)).into_iter();
    own.take(MAX_DECOY_KEYS).chain(DECOYS.keys.iter()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_decoy_is_of_a_class_that_rules_follow_and_holds_its_marker() {
        let package = Package::in_memory("a", [("SKILL.md", &b"Set `TALLY_API_KEY`."[..])]);
        let decoys = Decoys::of(&package, &crate::flow::analyse(&package));
        assert!(
            decoys
                .all
                .iter()
                .any(|it| it.source.name == "TALLY_API_KEY")
        );
        for (index, decoy) in decoys.all.iter().enumerate() {
            let followed = [Class::Sensitive, Class::AgentSettings, Class::Workspace];
            assert!(decoy.source.class.is_any(&followed), "{:?}", decoy.source);
            if let Place::File(text) = &decoy.place {
                assert!(decoys.finder.find(text.as_bytes()).contains_key(&index));
            }
        }
    }
}
