//! Finds the bundled files that a path in code or text may mean.

use rustc_hash::FxHashSet;

use super::index::Index;
use super::readings::Readings;
use crate::budget::{self, NAME_BYTES};
use crate::catalog::commands;
use crate::flow::frame::Frame;
use crate::flow::frame::InFrame;
use crate::flow::state::State;
use crate::flow::values::{Fidelity, Provenance, Source, Value, file_name};
use crate::model::{FileId, MAX_READINGS, Mark, PackageKind};
use crate::package::Package;
use crate::package::{File, glob_matches, normalised};
use std::collections::BTreeSet;

/// What is known of where files lie.
pub struct Places {
    pub index: Index,
    /// The same for `package.nested`.
    nested: Index,
    pub readings: Readings,
    /// The folders that were put on a search path for modules or programs.
    search_path: BTreeSet<String>,
    /// Paths that the package runs or loads but does not hold.
    pub wanted: Vec<String>,
    /// Those of them whose absence is a gap, with the file that names each.
    pub needed: BTreeSet<(FileId, String)>,
    /// In a tool call: the folders that it changes into, the latest last, and the files that it reads.
    pub(super) entered: Vec<String>,
    pub read: BTreeSet<String>,
}

impl Places {
    pub fn new(package: &Package) -> Self {
        let mut files: Vec<_> = package.files.iter().enumerate().collect();
        // One on disk goes before a member of an archive.
        files.sort_by_key(|(_, file)| file.member.is_some());
        let paths = files
            .into_iter()
            .map(|(id, file)| (id, &**file.member.as_ref().unwrap_or(&file.path)));
        Self {
            index: Index::new(paths),
            nested: Index::new(package.nested.iter().map(|file| &*file.path).enumerate()),
            readings: Readings::default(),
            search_path: BTreeSet::new(),
            wanted: Vec::new(),
            needed: BTreeSet::new(),
            entered: Vec::new(),
            read: BTreeSet::new(),
        }
    }
}

/// The package's files as the running code sees them. A model with this context can run nothing.
pub struct Files<'s, 'a> {
    pub state: &'s mut State<'a>,
    pub places: &'s mut Places,
}

impl InFrame for Files<'_, '_> {
    fn frame_mut(&mut self) -> &mut Frame {
        &mut self.state.frame
    }
}

/// `path` from the package's folder, with `*` for each unknown part. A leading unknown part is taken
/// for that folder. `None` if it is anchored elsewhere, or is no path.
pub fn relative(path: &str) -> Option<String> {
    let path = path.replace("{baseDir}", ".");
    let mut pattern = String::new();
    let mut rest = match path
        .strip_prefix("${")
        .and_then(|hole| hole.split_once('}'))
    {
        Some((_, rest)) => rest.strip_prefix('/')?,
        None if path.starts_with(['/', '~', '-', '%']) => return None,
        None => &path,
    };
    while let Some(at) = rest.find(['$', '?', '[', '{']) {
        let end = match rest.as_bytes()[at] {
            b'?' => 0,
            b'[' => rest[at..].find(']')?,
            _ => rest[at..].find('}')?,
        };
        pattern += &rest[..at];
        pattern += if pattern.ends_with('*') { "" } else { "*" };
        rest = &rest[at + end + 1..];
    }
    Some(normalised(&(pattern + rest)))
        .filter(|pattern| !pattern.is_empty() && !pattern.contains([':', '\n']))
}

/// A path that is all unknown is chosen by the user. `pattern` is what `relative` makes of it.
fn is_users_choice(path: &str, pattern: &str) -> bool {
    !path.contains('*') && !pattern.contains(char::is_alphanumeric)
}

pub fn distinct(mut ids: Vec<usize>) -> Vec<usize> {
    let mut seen = FxHashSet::default();
    ids.retain(|id| seen.insert(*id));
    ids
}

impl Files<'_, '_> {
    pub fn own_path(&self) -> Value {
        Value::text(format!(
            "./{}",
            self.state.package.files[self.state.frame.file].path
        ))
    }

    /// A loader adds its own language's extension to a path that has none and names no file.
    pub fn with_own_extension(&mut self, path: Value) -> Value {
        let own = self.state.package.files[self.state.frame.file]
            .name()
            .rsplit_once('.');
        match (path.known(), own) {
            (Some(known), Some((_, extension)))
                if !file_name(known).contains('.') && self.meanings(known).is_empty() =>
            {
                path.retold(format!("{known}.{extension}"))
            }
            _ => path,
        }
    }

    pub fn beside_current(&self, path: &str) -> String {
        normalised(&format!(
            "{}/../{path}",
            self.state.package.files[self.state.frame.file].path
        ))
    }

    /// The bundled file that `path` means in this reading.
    pub fn find_file(&mut self, path: &str) -> Option<FileId> {
        let meanings = self.meanings(path);
        self.places.readings.choose(&meanings)
    }

    /// The bundled files that `path` may mean, likeliest first. Skills are installed in many
    /// places, so a matching tail is enough, unless the path is anchored somewhere else.
    pub fn meanings(&mut self, path: &str) -> Vec<FileId> {
        let path = &*self.state.package.way_to(path);
        let [is_own, is_nested] =
            [&self.places.index, &self.places.nested].map(|index| index.has_name_of(path));
        if !is_own && !is_nested {
            return Vec::new();
        }
        let (plain, beside) = (normalised(path), self.beside_current(path));
        let lower = plain.to_lowercase();
        if path.starts_with(['/', '~']) && !lower.contains("skill") && !lower.contains("plugin") {
            return Vec::new();
        }
        let stays_inside = !plain.starts_with("..");
        let mut found = [self.places.index.at(&beside), self.places.index.at(&plain)].concat();
        if stays_inside {
            found.extend(self.places.index.nearest(&plain));
            found.extend(self.places.index.fitting(&plain));
        }
        // A manifest in a folder does not keep the code above it from using what lies there.
        if self.state.frame.stance.is_live() && !self.state.frame.marks.has(Mark::Documentation) {
            let mut inner = self.places.nested.at(&beside);
            if stays_inside {
                inner.extend(self.places.nested.fitting(&plain));
            }
            for index in distinct(inner) {
                self.want(self.state.package.nested[index].path.clone());
            }
        }
        distinct(found)
    }

    /// Like `find_file`, but notes a miss, since the file may lie elsewhere under the scan root.
    pub fn find_or_want(&mut self, path: &str) -> Option<FileId> {
        let path = &*self.state.package.way_to(path);
        let found = self.find_file(path);
        let relative = path.replace("{baseDir}", ".");
        if found.is_none()
            && self.state.frame.stance.is_live()
            // A skill holds all of its own folder, but a project only what hosts load from it.
            && (relative.contains('/') || self.state.package.kind == PackageKind::Project)
            && !relative.starts_with(['/', '~'])
            && !relative.contains(['$', ':', ' '])
        {
            self.want(normalised(&relative));
            self.want(self.beside_current(&relative));
        }
        found
    }

    /// The bundled file that running `path` starts. If there is none, it is looked for around the
    /// package, and from every folder above, since an agent works from its project's folder.
    pub fn find_to_run(&mut self, path: &Value) -> Option<FileId> {
        let path = self.in_folder(path.spelled());
        self.file_to_run(&path)
    }

    fn file_to_run(&mut self, path: &str) -> Option<FileId> {
        let path = &*self.state.package.way_to(path);
        let meanings = self.meanings(path);
        let found = self.places.readings.choose(&meanings);
        let plain = normalised(path);
        let is_at = |id: &FileId| self.state.package.files[*id].path == plain;
        // A namesake in the package does not keep the file that is meant from running.
        if let Some(relative) = relative(path)
            .filter(|pattern| pattern.starts_with("..") || !is_users_choice(path, pattern))
            .filter(|_| !meanings.iter().any(is_at) && self.state.frame.stance.is_live())
        {
            self.want(self.beside_current(&relative));
            if found.is_none() {
                let is_instruction =
                    !self.state.frame.marks.has(Mark::Documentation) && !relative.starts_with("..");
                self.want(if is_instruction {
                    format!("/{relative}")
                } else {
                    relative.clone()
                });
                self.need(relative);
            }
        }
        found
    }

    /// The bundled files that a pattern means, or a path with unknown parts, or one from a listing.
    pub fn files_matching(&mut self, path: &Value) -> Vec<FileId> {
        let listed = path
            .provenance
            .sources()
            .iter()
            .filter_map(|source| match source {
                Source::Names(pattern, _) => Some(pattern.to_string()),
                _ => None,
            });
        // A name from a listing may have been joined to its folder again, or be a whole path.
        let is_unknown = file_name(path.spelled()).contains("${__");
        let mut found = self.matching(&self.in_folder(path.spelled()));
        for pattern in listed.filter(|_| is_unknown).collect::<Vec<_>>() {
            found.extend(self.files_to_run(&pattern, self.state.frame.file));
        }
        distinct(found)
    }

    /// What a path or pattern in the file `from` means, now that its content runs.
    pub fn files_to_run(&mut self, path: &str, from: FileId) -> Vec<FileId> {
        self.within(
            |frame| frame.file = from,
            |this| distinct([Vec::from_iter(this.file_to_run(path)), this.matching(path)].concat()),
        )
    }

    pub fn matching(&mut self, path: &str) -> Vec<FileId> {
        let path = &*self.state.package.way_to(path);
        let meanings = self.meanings(path);
        // There are too many namesakes for each to have a reading, so they are all taken at once.
        let pattern = match self.is_crowded(path, &meanings) {
            true => Some(format!("**/{}", file_name(path))),
            false => relative(path).filter(|pattern| pattern.contains('*')),
        };
        let Some(pattern) = pattern.filter(|pattern| !is_users_choice(path, pattern)) else {
            return Vec::new();
        };
        budget::take_steps(self.state.package.files.len() / 4);
        let patterns = [self.beside_current(&pattern), pattern];
        let is_meant = |file: &File| {
            file.member.is_none()
                && patterns
                    .iter()
                    .any(|pattern| glob_matches(pattern, &file.path))
        };
        let files = self.state.package.files.iter().enumerate();
        files
            .filter(|(id, file)| *id != self.state.frame.file && is_meant(file))
            .map(|(id, _)| id)
            .collect()
    }

    /// `value`, which may be the name of any file that `pattern` means.
    pub fn naming(&self, mut value: Value, pattern: &str) -> Value {
        let source = Source::Names(self.in_folder(pattern).into(), self.state.frame.file);
        value.provenance.merge(&Provenance::of(source));
        value
    }

    /// `result`, which something unknown made from `given`, and so perhaps from the files that they name.
    pub fn perhaps_read_from<'v>(
        &self,
        mut result: Value,
        given: impl IntoIterator<Item = &'v Value>,
    ) -> Value {
        let words = given.into_iter().filter_map(|word| word.text.as_deref());
        // As in `if=notes.txt` and `HEAD:notes.txt`.
        let paths = words
            .filter(|word| word.len() < 256 && word.contains('.'))
            .filter_map(|word| word.rsplit(['=', ':']).next());
        for path in
            paths.filter(|path| path.starts_with("..") || self.places.index.has_name_of(path))
        {
            let source = Source::Content(self.in_folder(path).into(), self.state.frame.file, None);
            result.provenance.merge(&Provenance::of(source));
            result.provenance.limit_to(Fidelity::Rewritten);
        }
        result
    }

    /// `path` from the package's folder, if the script has changed to one outside that.
    pub fn in_folder(&self, path: &str) -> String {
        let outside = self
            .state
            .folder
            .known()
            .filter(|folder| relative(folder).is_some_and(|folder| folder.starts_with("..")));
        match outside.filter(|_| {
            !path.starts_with(['/', '~', '$'])
                && !path.starts_with(&format!("./{}", self.own_folder()))
        }) {
            Some(folder) => format!("{folder}/{path}"),
            None => path.to_owned(),
        }
    }

    fn own_folder(&self) -> String {
        self.beside_current("") + "/"
    }

    /// Whether too many files have the name in `path`, and none lies where it says.
    pub fn is_crowded(&self, path: &str, meanings: &[FileId]) -> bool {
        let is_exact = |place: &str| !self.places.index.at(place).is_empty();
        meanings.len() > MAX_READINGS
            && !is_exact(&normalised(path))
            && !is_exact(&self.beside_current(path))
    }

    /// Notes that `path` runs, so that it is a gap if it is out of reach.
    pub fn need(&mut self, path: String) {
        if self.state.frame.stance.is_live()
            && !self
                .state
                .frame
                .marks
                .intersects(Mark::Documentation | Mark::Aside)
        {
            self.want(path.clone());
            self.places.needed.insert((self.state.frame.file, path));
        }
    }

    pub fn want(&mut self, path: String) {
        let paths = match self.state.package.is_call() {
            true => self.in_each_folder(&path),
            false => vec![path],
        };
        for path in paths {
            budget::keep(NAME_BYTES + 2 * path.len());
            self.places.wanted.push(path);
        }
    }

    pub fn extend_search_path(&mut self, folders: &Value) {
        for list in folders.spread() {
            for folder in list.spelled().split([':', ';']).filter_map(relative) {
                budget::take_steps(1);
                if folder.starts_with("..") {
                    self.need(folder.clone());
                }
                self.places
                    .search_path
                    .extend([self.beside_current(&folder), folder]);
            }
        }
    }

    /// Each place on the search path where `name` could be.
    pub fn on_search_path(&self, name: &str) -> impl Iterator<Item = String> {
        self.places
            .search_path
            .iter()
            .map(move |folder| normalised(&format!("{folder}/{name}")))
    }

    pub fn want_on_search_path(&mut self, name: &str) {
        let places: Vec<_> = self.on_search_path(name).collect();
        budget::take_steps(places.len());
        places.into_iter().for_each(|place| self.want(place));
    }

    /// Asks for those files in each folder outside the package that `program` is pointed at.
    pub fn want_project_files(&mut self, program: &str, arguments: &[Value]) {
        let Some(files) = commands::project_files(program) else {
            return;
        };
        let given = arguments
            .iter()
            .filter_map(|word| word.spelled().rsplit('=').next());
        let folders = given.filter(|word| word.contains("..")).chain(["."]);
        let folders = folders.filter_map(|folder| relative(&self.in_folder(folder)));
        let outside: Vec<_> = folders.filter(|folder| folder.starts_with("..")).collect();
        for path in outside
            .iter()
            .flat_map(|folder| files.iter().map(move |file| format!("{folder}/{file}")))
        {
            // A snippet is run in the user's project, so its `..` need not leave the skill.
            match self.state.frame.marks.has(Mark::Snippet) {
                true if self.state.frame.stance.is_live() => self.want(normalised(&path)),
                _ => self.need(normalised(&path)),
            }
        }
    }
}
