//! Finds the files that a mention may mean. Namesakes are all meant.

use std::collections::{BTreeMap, BTreeSet};

use super::mentions::Mention;
use crate::catalog::wildcard;
use crate::model::{FileId, MAX_NAME_COMPARISONS};
use crate::package::{FileKind, Package};

/// A plugin's files and folders, by their paths in lower case.
pub struct Places {
    files: BTreeMap<String, Vec<FileId>>,
    /// The paths of files and folders by their last name, and of files by that without its extension.
    by_name: BTreeMap<String, BTreeSet<String>>,
    documents: BTreeSet<String>,
    answered: BTreeSet<Mention>,
    comparisons: usize,
}

impl Places {
    pub fn of(package: &Package) -> Self {
        let mut places = Self {
            files: BTreeMap::new(),
            by_name: BTreeMap::new(),
            documents: BTreeSet::new(),
            answered: BTreeSet::new(),
            comparisons: 0,
        };
        for (id, file) in package.files.iter().enumerate() {
            let path = file.path.to_lowercase();
            let ends = path.match_indices('/').map(|(at, _)| at);
            for place in ends.chain([path.len()]).map(|end| &path[..end]) {
                places.name(last_name(place), place);
            }
            if let Some((stem, _)) = last_name(&path).rsplit_once('.') {
                places.name(stem, &path);
                if !matches!(file.kind, FileKind::Code(_)) {
                    places.documents.insert(path.clone());
                }
            }
            places.files.entry(path).or_default().push(id);
        }
        places
    }

    fn name(&mut self, name: &str, place: &str) {
        let namesakes = self.by_name.entry(name.to_owned()).or_default();
        namesakes.insert(place.to_owned());
    }

    /// Leaves out what it has given for a mention before. `None` past the limit.
    pub fn meant_by(&mut self, mentions: BTreeSet<Mention>) -> Option<Vec<FileId>> {
        let mut meant = Vec::new();
        for mention in mentions {
            if self.answered.contains(&mention) {
                continue;
            }
            let (places, comparisons) = self.places_of(&mention);
            let before = meant.len();
            meant.extend(places.into_iter().flat_map(|place| self.within(place)));
            self.comparisons += 1 + comparisons + meant.len() - before;
            if self.comparisons > MAX_NAME_COMPARISONS {
                return None;
            }
            // Most words name nothing, and cost more to remember than to look up again.
            if comparisons > 0 || meant.len() > before {
                self.answered.insert(mention);
            }
        }
        Some(meant)
    }

    /// With how many names were compared to find them.
    fn places_of<'a>(&'a self, mention: &'a Mention) -> (Vec<&'a str>, usize) {
        let named = |name: &str| {
            self.by_name
                .get(name)
                .into_iter()
                .flatten()
                .map(String::as_str)
        };
        match mention {
            Mention::Folder(folder) => (vec![folder], 0),
            Mention::Word(word) => {
                let is_meant = |place: &&str| !self.documents.contains(*place);
                (named(word).filter(is_meant).collect(), named(word).count())
            }
            Mention::Path(names) | Mention::File(names) => {
                let last = names.last().map_or("", String::as_str);
                let is_any = matches!(mention, Mention::Path(_));
                // The path may count from a folder inside the plugin.
                let agrees = |place: &&str| {
                    let mut own = place.rsplit('/').skip(1);
                    names
                        .iter()
                        .rev()
                        .skip(1)
                        .all(|given| own.next() == Some(given))
                        && (is_any || last_name(place) == last && self.files.contains_key(*place))
                };
                (named(last).filter(agrees).collect(), named(last).count())
            }
            Mention::Pattern(pattern) => {
                let fitting = self.by_name.keys().filter(|name| wildcard(pattern, name));
                (
                    fitting.flat_map(|name| named(name)).collect(),
                    self.by_name.len(),
                )
            }
        }
    }

    /// The file at `place`, or all those in it.
    fn within(&self, place: &str) -> Vec<FileId> {
        let start = if place.is_empty() {
            String::new()
        } else {
            format!("{place}/")
        };
        let after = self.files.range(start.clone()..);
        let inside = after.take_while(|(path, _)| path.starts_with(&start));
        let all = inside.map(|(_, ids)| ids).chain(self.files.get(place));
        all.flatten().copied().collect()
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
