//! Looks a package's dependencies up, and hands what is known against them to the rules.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Advisories;
use crate::catalog::packages::Ecosystem;
use crate::flow::Analysis;
use crate::lang::declared::{self, Declared};
use crate::model::{Action, Behaviour, Class, FileId, Marks, Span, Stance, Target};
use crate::package::{Package, join_paths};

/// Adds a behaviour for each requirement that an advisory covers. Returns all that were looked up.
pub fn weigh(
    package: &Package,
    analysis: &mut Analysis,
    advisories: &Advisories,
) -> Vec<(Class, String)> {
    if advisories.is_empty() {
        return Vec::new();
    }
    let mut requirements = std::mem::take(&mut analysis.requirements);
    requirements.extend(declared_in(package, &mut analysis.gaps));
    let mut known = FxHashMap::default();
    for requirement in &requirements {
        let Target { class, name, .. } = &requirement.target;
        let look_up = || look_up(advisories, *class, name);
        match known.entry(&requirement.target).or_insert_with(look_up) {
            Ok(targets) => analysis
                .behaviours
                .extend(targets.iter().map(|target| Behaviour {
                    target: target.clone(),
                    ..requirement.clone()
                })),
            Err(cause) => {
                let gap = (requirement.span.file(), cause.clone());
                if !analysis.gaps.contains(&gap) {
                    analysis.gaps.push(gap);
                }
            }
        }
    }
    let asked = known.into_keys();
    let mut asked: Vec<_> = asked.map(|one| (one.class, one.name.clone())).collect();
    asked.sort();
    asked
}

/// What the package's files list, and the files that those include.
fn declared_in(package: &Package, gaps: &mut Vec<(FileId, String)>) -> Vec<Behaviour> {
    let mut pending = Vec::new();
    for (id, file) in package.files.iter().enumerate().rev() {
        match declared::in_file(file) {
            Ok(listed) => pending.extend(listed.into_iter().rev().map(|entry| (id, entry))),
            Err(cause) => gaps.push((id, format!("its dependencies cannot be read: {cause}"))),
        }
    }
    let (mut found, mut lists) = (Vec::new(), Lists::new(package));
    while let Some((id, entry)) = pending.pop() {
        match entry.included() {
            Some(path) => pending.extend(lists.read(id, path)),
            None => found.push(Behaviour::new(
                Action::Install,
                Target::new(entry.class, entry.text),
                Span::new(id, entry.range),
                Stance::Called,
                Marks::NONE,
            )),
        }
    }
    found
}

/// The files that a manifest may include as lists of requirements.
struct Lists<'a> {
    package: &'a Package,
    /// Made when the first is included.
    by_name: FxHashMap<&'a str, Vec<FileId>>,
    asked: FxHashSet<(FileId, String)>,
    done: FxHashSet<FileId>,
}

impl<'a> Lists<'a> {
    fn new(package: &'a Package) -> Self {
        Self {
            package,
            by_name: FxHashMap::default(),
            asked: FxHashSet::default(),
            done: FxHashSet::default(),
        }
    }

    /// The entries at `path`, as seen from the file `from`, unless they are read anyway. A script
    /// may build the path from parts, so failing that, any file of that name stands for it.
    fn read(&mut self, from: FileId, path: &str) -> Vec<(FileId, Declared)> {
        let files = &self.package.files;
        if self.by_name.is_empty() {
            for (id, file) in files.iter().enumerate() {
                self.by_name.entry(file.name()).or_default().push(id);
            }
        }
        if !self.asked.insert((from, path.to_owned())) {
            return Vec::new();
        }
        let place = |id: FileId| files[id].member.as_ref().unwrap_or(&files[id].path);
        let folder = place(from)
            .rsplit_once('/')
            .map_or(".", |(folder, _)| folder);
        let wanted = join_paths(folder, path.trim_start_matches("./"));
        let name = path.rsplit(['/', '}']).next().unwrap_or(path);
        let mut named = self.by_name.get(name).cloned().unwrap_or_default();
        if named.iter().any(|id| *place(*id) == wanted) {
            named.retain(|id| *place(*id) == wanted);
        }
        named.retain(|id| self.done.insert(*id) && !declared::is_requirement_list(&files[*id]));
        let entries = |id: FileId| {
            let lines = declared::requirement_lines(&files[id].text).into_iter();
            lines.map(move |entry| (id, entry))
        };
        named.into_iter().flat_map(entries).collect()
    }
}

pub fn look_up(advisories: &Advisories, class: Class, text: &str) -> Result<Vec<Target>, String> {
    let ecosystem = match class {
        Class::PypiRequirement => Ecosystem::Pypi,
        _ => Ecosystem::Npm,
    };
    advisories.check(ecosystem, text)
}
