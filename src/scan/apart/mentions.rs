//! Finds the words of a file that may stand for other files or for folders.

use std::collections::BTreeSet;

use super::passages::{self, Form, Passage};
use super::words::{Anchor, Anchors, HOLES, words};
use crate::catalog::Names;
use crate::catalog::reach::REACH;
use crate::model::MAX_NAMING_BYTES;
use crate::package::{File, FileKind, normalised};

/// How many names of a path may lead to the plugin's folder.
const MAX_INSTALL_DEPTH: usize = 16;

/// All names are in lower case.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    /// The last names of a file's or a folder's path. The very last may lack its extension.
    Path(Vec<String>),
    /// The same for a file alone, with its whole name.
    File(Vec<String>),
    /// A folder, a file with no extension, or a module.
    Word(String),
    /// The name of a file or a folder, with `*` in it.
    Pattern(String),
    /// A file or a folder by its path from the plugin's folder, which itself has an empty one.
    Folder(String),
}

/// `None` for a file that cannot be read, and so may mention anything. `is_nested` is for the
/// files of a package inside the plugin.
pub fn of(file: &File, is_nested: bool) -> Option<BTreeSet<Mention>> {
    match &file.kind {
        _ if file.text.len() > MAX_NAMING_BYTES => None,
        FileKind::Program | FileKind::Bytecode | FileKind::SealedArchive { .. } => None,
        FileKind::Link { target, .. } => {
            let end = normalised(&format!("{}/../{target}", file.path)).to_lowercase();
            let is_inside = !target.starts_with('/') && !end.starts_with("..");
            is_inside.then(|| BTreeSet::from([Mention::Folder(end)]))
        }
        _ => {
            let mut found = gather(file, is_nested, &passages::of(file));
            // An archive and its members go together.
            found.insert(Mention::Folder(file.path.to_lowercase()));
            Some(found)
        }
    }
}

pub fn of_manifest(file: &File) -> Option<BTreeSet<Mention>> {
    (file.text.len() <= MAX_NAMING_BYTES).then(|| gather(file, false, &passages::of_manifest(file)))
}

fn gather(file: &File, is_nested: bool, passages: &[Passage]) -> BTreeSet<Mention> {
    let path = file.path.to_lowercase();
    let mut reader = Reader {
        folder: path.rsplit_once('/').map_or("", |(folder, _)| folder),
        is_nested,
        is_document: file.kind == FileKind::Markdown,
        anchor: Anchor::None,
        is_used: false,
        found: BTreeSet::new(),
    };
    let mut anchors = Anchors::default();
    // A function may use a variable that is set below it, so a second round starts with all of them.
    for passage in passages.iter().chain(
        passages
            .iter()
            .filter(|_| matches!(file.kind, FileKind::Code(_))),
    ) {
        let texts: Vec<_> = passage
            .iter()
            .map(|(form, text)| (*form, text.to_lowercase()))
            .collect();
        let parts: Vec<_> = texts
            .iter()
            .map(|(form, text)| (*form, words(text)))
            .collect();
        let anchor = parts
            .iter()
            .map(|(form, words)| anchors.of(*form, words))
            .max();
        reader.anchor = anchor.unwrap_or(Anchor::None);
        let mut all = parts.iter().flat_map(|(_, words)| words);
        reader.is_used = all.any(|word| REACH.uses.matches(word));
        for ((form, words), (_, text)) in parts.iter().zip(&texts) {
            reader.read(*form, words);
            if *form == Form::Sentences || reader.anchor == Anchor::None {
                continue;
            }
            for line in text.lines() {
                if anchors.is_handed_on(line.trim(), reader.anchor) {
                    reader.reach_around(reader.anchor);
                }
            }
        }
    }
    reader.found
}

struct Reader<'a> {
    folder: &'a str,
    is_nested: bool,
    is_document: bool,
    /// That of the current passage.
    anchor: Anchor,
    /// Whether that passage has a word for running or reading.
    is_used: bool,
    found: BTreeSet<Mention>,
}

impl Reader<'_> {
    fn read(&mut self, form: Form, words: &[&str]) {
        let is_code = form != Form::Sentences;
        let is_at_home = self.anchor == Anchor::Plugin || !self.is_nested;
        let is_one_of = |names: &Names, at: Option<usize>| {
            at.and_then(|at| words.get(at))
                .is_some_and(|word| names.has_any_case(word))
        };
        let sweeps = (0..words.len()).any(|at| match is_code {
            true => REACH.listers.matches(words[at]),
            false => {
                is_one_of(&REACH.quantifiers, Some(at))
                    && (1..=2).any(|ahead| is_one_of(&REACH.nouns, Some(at + ahead)))
            }
        });
        // A listing in code says where it starts, which may be a folder below the anchor.
        if sweeps && !is_code && self.is_used {
            self.reach_around(self.anchor);
        }
        // Code in a document is mostly about the user's project, and has comments in plain words.
        let is_own_code = is_code && is_at_home && (!self.is_document || words.len() == 1);
        let is_all_names = is_own_code
            || is_code && self.anchor == Anchor::Plugin
            || sweeps && (is_code || self.is_used);
        for (at, word) in words.iter().enumerate() {
            let is_cued = is_one_of(&REACH.leaders, at.checked_sub(1))
                || self.is_used && is_one_of(&REACH.nouns, Some(at + 1));
            let is_plain = !word.contains(['.', '/', '\\']);
            if !is_plain || is_all_names && (word.contains(HOLES) || word.ends_with(['-', '_'])) {
                self.read_path(word, is_own_code);
            }
            if is_plain && (is_cued || self.is_used && word.contains(['-', '_'])) {
                self.found.insert(Mention::Path(vec![(*word).to_owned()]));
            } else if is_cued || is_all_names {
                let module = word.split('.').find(|part| !part.is_empty());
                self.found
                    .extend(module.map(|name| Mention::Word(name.to_owned())));
            }
            if is_at_home && (is_code || at > 0 && words[at - 1] == "run") {
                let found = REACH.found_by(word).map(str::to_lowercase);
                self.found.extend(found.map(Mention::Pattern));
            }
        }
    }

    fn reach_around(&mut self, anchor: Anchor) {
        self.found.extend(match anchor {
            Anchor::None => None,
            Anchor::OwnFolder => Some(Mention::Folder(self.folder.to_owned())),
            Anchor::Plugin => Some(Mention::Folder(String::new())),
        });
    }

    /// An unknown part may be any names, so each run of known ones counts by itself.
    fn read_path(&mut self, word: &str, is_own_code: bool) {
        let anchor = if word.starts_with("..") {
            Anchor::Plugin
        } else {
            self.anchor
        };
        let is_absolute = word.starts_with(['/', '~', '$', '%', '\\']);
        // "Save it in docs/" is about the user's project. A whole name is too much of a coincidence.
        let may_be_folder = anchor > Anchor::None || is_absolute || is_own_code || self.is_used;
        let path = normalised(&word.replace('\\', "/"));
        let mut names = path
            .split('/')
            .filter(|name| !["", ".", "..", "~"].contains(name))
            .peekable();
        // A variable at the start is the folder that the rest counts from.
        names.next_if(|name| name.starts_with(['$', '%']) && word.starts_with(['$', '%']));
        if word.starts_with("..") && names.peek().is_none() {
            let above = normalised(&format!("{}/{path}", self.folder));
            self.found
                .insert(Mention::Folder(if above.starts_with('.') {
                    String::new()
                } else {
                    above
                }));
        }
        let (mut runs, mut is_placed) = (vec![Vec::new()], false);
        for name in names {
            let Some(pattern) = pattern_of(name) else {
                runs.last_mut()
                    .into_iter()
                    .for_each(|run| run.push(name.to_owned()));
                is_placed = true;
                continue;
            };
            runs.push(Vec::new());
            let stem = pattern.rsplit_once('.').map_or(&*pattern, |(stem, _)| stem);
            if stem.bytes().filter(u8::is_ascii_alphanumeric).count() > 1 {
                self.found
                    .extend(may_be_folder.then_some(Mention::Pattern(pattern)));
            } else if is_placed || !word.contains(['/', '\\', '.']) {
                continue;
            } else if anchor == Anchor::Plugin && pattern != "*" {
                self.found.insert(Mention::Pattern(pattern));
            } else {
                self.reach_around(anchor);
            }
        }
        for run in runs.into_iter().filter(|run| !run.is_empty()) {
            // It may start above the plugin, wherever that is installed.
            let starts = match anchor > Anchor::None || is_absolute || word.starts_with('.') {
                true => run.len().min(MAX_INSTALL_DEPTH),
                false => 1,
            };
            let tails = (0..starts).map(|start| run[start..].to_vec());
            for (start, tail) in tails.enumerate() {
                self.found.insert(match may_be_folder {
                    true if start == 0 => Mention::Path(tail),
                    true => Mention::Folder(tail.join("/")),
                    false => Mention::File(tail),
                });
            }
        }
    }
}

/// `name` with `*` for what is filled in later, if anything is.
fn pattern_of(name: &str) -> Option<String> {
    let is_cut = name.ends_with(['-', '_']);
    let known = name.split(['$', '%']).next().unwrap_or_default();
    let tail = if is_cut || known.len() < name.len() {
        "*"
    } else {
        ""
    };
    (is_cut || name.contains(HOLES)).then(|| format!("{}{tail}", known.replace('?', "*")))
}
