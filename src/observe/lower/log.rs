//! The text of one run's record, with a behaviour for each line.

use std::collections::{BTreeMap, HashSet};

use crate::model::{Action, Behaviour, FileId, Flow, Hop, Marks, Span, Target};
use crate::observe::decoys::Decoys;
use crate::observe::entries::Entry;
use crate::observe::markers::Found;
use crate::package::{File, FileKind, Package};
use crate::support::text::shortlist;

const NAMES_SHOWN: usize = 3;

pub struct Log<'a> {
    pub text: String,
    pub behaviours: Vec<Behaviour>,
    pub folder: &'a str,
    pub decoys: &'a Decoys,
    /// When and on which line each decoy was first read.
    pub reads: BTreeMap<usize, (u64, Span)>,
    file: FileId,
    entry: &'a Entry,
    lines: HashSet<String>,
}

impl<'a> Log<'a> {
    /// `file` is the number that the text will have in the package.
    pub fn new(file: FileId, entry: &'a Entry, folder: &'a str, decoys: &'a Decoys) -> Self {
        Self {
            text: String::new(),
            behaviours: Vec::new(),
            folder,
            decoys,
            reads: BTreeMap::new(),
            file,
            entry,
            lines: HashSet::new(),
        }
    }

    /// Returns the line's place, unless it is a repeat.
    pub fn add(
        &mut self,
        line: &str,
        (action, target): (Action, Target),
        marks: Marks,
        flows: Vec<Flow>,
    ) -> Option<Span> {
        // A name with a line end in it would pass for another event.
        let line = line.replace(['\n', '\r'], " ");
        let span = Span::new(self.file, self.text.len()..self.text.len() + line.len());
        self.lines.insert(line.clone()).then_some(())?;
        self.text.extend([&line, "\n"]);
        self.behaviours.push(Behaviour {
            flows,
            ..Behaviour::new(action, target, span, self.entry.stance, marks)
        });
        Some(span)
    }

    pub fn flow(&self, decoy: usize) -> Flow {
        let source = self.decoys.all[decoy].named();
        let read = self.reads.get(&decoy).map(|&(_, span)| Hop {
            span,
            note: format!("reads {}", source.class.phrase()),
        });
        Flow {
            source,
            origin: None,
            authenticates: false,
            hops: read.into_iter().collect(),
        }
    }

    pub fn flows(&self, found: &Found) -> Vec<Flow> {
        found.keys().map(|decoy| self.flow(*decoy)).collect()
    }

    /// As in `, with ~/.netrc (base64, gzip)`. Empty if nothing was found.
    pub fn carrying(&self, found: &Found) -> String {
        let describe = |(decoy, form): (&usize, &Vec<&str>)| {
            let source = self.decoys.all[*decoy].named();
            let name = Some(&*source.name).filter(|name| !name.is_empty());
            let name = name.unwrap_or(source.class.phrase());
            match form.is_empty() {
                true => name.to_owned(),
                false => format!("{name} (under {})", form.join(", ")),
            }
        };
        let names = Vec::from_iter(found.iter().rev().map(describe));
        match names.is_empty() {
            true => String::new(),
            false => format!(", with {}", shortlist(&names, NAMES_SHOWN)),
        }
    }
}

/// A place for a log among the package's files.
pub fn file() -> File {
    File {
        path: String::new(),
        member: None,
        kind: FileKind::Text,
        text: String::new(),
        literal: None,
        in_shell: None,
        frontmatter: None,
        role: None,
    }
}

/// Makes the file `id` a member of the real file that holds the entry point of `run`.
pub fn place(package: &mut Package, id: FileId, entries: &[Entry], run: usize, part: &str) {
    let holder = package.files[entries[run].span.file()].path.clone();
    let file = &mut package.files[id];
    (file.path, file.member) = (holder, Some(format!("observed-run-{}{part}", run + 1)));
}
