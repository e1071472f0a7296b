//! Tells a command from a word that was read as one. Inline code and unlabelled blocks hold
//! output, names and sentences as often as commands.

use std::collections::BTreeSet;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use rustc_hash::FxHashMap;

use super::{Standing, around};
use crate::catalog::profile::PROFILE;
use crate::catalog::{commands, name_parts};
use crate::model::{Behaviour, Class, FileId, Stance};
use crate::package::{FileKind, Language, Package};

pub struct Programs<'a> {
    package: &'a Package,
    /// The names of its scripts, and the words of its own name.
    own: BTreeSet<String>,
    shell_blocks: FxHashMap<FileId, Vec<Range<usize>>>,
}

impl<'a> Programs<'a> {
    pub fn new(package: &'a Package) -> Self {
        let scripts = package
            .files
            .iter()
            .filter(|file| matches!(file.kind, FileKind::Code(_)));
        let scripts = scripts.map(|file| commands::program_name(file.name()));
        let own = scripts
            .chain(name_parts(&package.name))
            .chain([package.name.to_lowercase()]);
        Self {
            package,
            own: own.collect(),
            shell_blocks: FxHashMap::default(),
        }
    }

    pub(super) fn standing(&mut self, behaviour: &Behaviour) -> Standing {
        let (name, span) = (&behaviour.target.name, behaviour.span);
        if behaviour.target.class != Class::Program || !behaviour.flows.is_empty() {
            return Standing::Done;
        }
        let (before, line) = around(self.package, span);
        let typed = line.get(..span.range().len()).unwrap_or(line);
        let mut words = typed.split_whitespace();
        let (first, arguments) = (words.next().unwrap_or_default(), words);
        if PROFILE.data_files.matches(name) && !first.starts_with("./") {
            return Standing::Mentioned;
        }
        // As in `"key": 1` and `result.get(key)`, which a shell was given by mistake.
        let unquoted = line.trim_start_matches(['"', '\'']);
        let end = unquoted
            .find([' ', '(', '[', ':', '"', '\'', '>'])
            .unwrap_or(unquoted.len());
        let is_called_by_name = [first, &unquoted[..end]]
            .iter()
            .any(|word| commands::program_name(word) == *name);
        let rest = unquoted[end..].trim_start_matches(['"', '\'']);
        let is_other_syntax = rest.starts_with(['(', ':', '>', '['])
            || ["= ", "== ", "(", "- ", "— ", "→ "]
                .iter()
                .any(|sign| rest.trim_start().starts_with(sign));
        if commands::is_known(name) || behaviour.stance == Stance::Automatic {
            return Standing::Done;
        }
        let file = &self.package.files[span.file()];
        let is_script = matches!(file.kind, FileKind::Code(language) if language.is_shell());
        // As in `/review`, which a person types to the agent.
        let is_slash_command = first.strip_prefix('/') == Some(name);
        // As in `[on|off]` and `0.8 (slower)`.
        let is_aside =
            before.trim_end().ends_with(['|', '(']) && !before.ends_with("$(") && typed == first;
        let is_sure = match file.kind {
            _ if is_script => true,
            _ if is_slash_command || is_called_by_name && is_other_syntax => false,
            FileKind::Code(_) | FileKind::Html | FileKind::Notebook => {
                // Code in another language starts a program through a call.
                !is_called_by_name
                    || before.ends_with(['"', '\'', '`'])
                    || arguments.clone().any(is_option)
            }
            FileKind::Markdown => {
                self.own.contains(name)
                    || first.contains('/')
                        && is_called_by_name
                        && first.starts_with(['.', '~', '$', '{', '/'])
                    || !is_aside
                        && (arguments.clone().any(is_option)
                            || ["run", "Run"]
                                .iter()
                                .any(|verb| before.ends_with(&format!("{verb} `")))
                            || self.is_in_shell_block(span.file(), span.range().start))
            }
            _ => true,
        };
        if is_sure {
            Standing::Done
        } else {
            Standing::Mentioned
        }
    }

    fn is_in_shell_block(&mut self, id: FileId, offset: usize) -> bool {
        let text = &self.package.files[id].text;
        let blocks = self.shell_blocks.entry(id).or_insert_with(|| {
            let is_shell = |label: &str| {
                Language::from_label(label)
                    .is_some_and(|it| it.is_shell() || it == Language::PowerShell)
            };
            let blocks = labelled_blocks(text).into_iter();
            blocks
                .filter(|(_, label)| is_shell(label))
                .map(|(range, _)| range)
                .collect()
        });
        let after = blocks.partition_point(|block| block.end <= offset);
        blocks
            .get(after)
            .is_some_and(|block| block.contains(&offset))
    }
}

fn is_option(word: &str) -> bool {
    word.starts_with('-')
        && word
            .trim_start_matches('-')
            .starts_with(char::is_alphabetic)
}

/// Each fenced block, with its label in lower case.
pub fn labelled_blocks(text: &str) -> Vec<(Range<usize>, String)> {
    let fence = |(event, range)| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
            let label = info.split([' ', ',', '{', ':']).next()?;
            Some((range, label.to_ascii_lowercase()))
        }
        _ => None,
    };
    let events = Parser::new(text).into_offset_iter();
    events.filter_map(fence).collect()
}
