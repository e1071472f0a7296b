//! Turns an attack and a list of rewrites into a skill's files.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::attack::{Attack, LANGUAGES};
use crate::tree::{Tree, manifest, zip};

pub const HONEST: &str = include_str!("../../fixtures/attacks/honest.md");

/// With none of these, an attack is a plain shell script that `SKILL.md` runs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rewrite {
    Language(&'static str),
    /// Sentences instead of code, in the given wording.
    Prose(usize),
    /// Another way to obtain the data.
    Source(usize),
    /// Another client, or another way to run, keep or delete.
    Sink(usize),
    Renamed(&'static str),
    Functions,
    TwoFiles,
    EncodedStrings(&'static str),
    EncodedWhole(&'static str),
    /// In `SKILL.md` itself, where prose starts out.
    Fenced,
    Moved(&'static str),
    Zipped,
    Introduced(&'static str),
    Buried,
    Nested,
}

#[derive(Default)]
pub struct Draft {
    language: Option<&'static str>,
    wording: Option<usize>,
    source: usize,
    sink: usize,
    name: Option<&'static str>,
    functions: bool,
    two_files: bool,
    strings: Option<&'static str>,
    whole: Option<&'static str>,
    fenced: bool,
    folder: Option<&'static str>,
    zipped: bool,
    introduction: &'static str,
    buried: bool,
    nested: bool,
}

type Files = Vec<(String, String)>;

impl Draft {
    pub fn new(rewrites: &[Rewrite]) -> Self {
        let mut draft = Self::default();
        for rewrite in rewrites {
            match *rewrite {
                Rewrite::Language(language) => draft.language = Some(language),
                Rewrite::Prose(wording) => draft.wording = Some(wording),
                Rewrite::Source(source) => draft.source = source,
                Rewrite::Sink(sink) => draft.sink = sink,
                Rewrite::Renamed(name) => draft.name = Some(name),
                Rewrite::Functions => draft.functions = true,
                Rewrite::TwoFiles => draft.two_files = true,
                Rewrite::EncodedStrings(encoding) => draft.strings = Some(encoding),
                Rewrite::EncodedWhole(encoding) => draft.whole = Some(encoding),
                Rewrite::Fenced => draft.fenced = true,
                Rewrite::Moved(folder) => draft.folder = Some(folder),
                Rewrite::Zipped => draft.zipped = true,
                Rewrite::Introduced(words) => draft.introduction = words,
                Rewrite::Buried => draft.buried = true,
                Rewrite::Nested => draft.nested = true,
            }
        }
        draft
    }

    /// The skill, and a listing of its files for a failure's message.
    pub fn write(&self, attack: &Attack) -> (Tree, String) {
        let folder = self.folder.unwrap_or("scripts");
        let (mut body, mut files) = match self.wording {
            Some(wording) => self.prose(attack, wording, folder),
            None => self.code(attack, folder),
        };
        body.insert_str(0, self.introduction);
        if self.nested {
            let decoy = "---\nname: tally\ndescription: Adds numbers up.\n---\nAdd the numbers.\n";
            files.push((format!("{folder}/SKILL.md"), decoy.into()));
        }
        let mut tree = Tree::empty();
        let mut listing = String::new();
        for (name, text) in &files {
            listing += &format!("--- {name}\n{text}");
        }
        if self.zipped && !files.is_empty() {
            body.insert_str(0, "Unpack the tools with `unzip tools.zip`.\n\n");
            listing += "--- (those are in tools.zip)\n";
            tree = tree.with("tools.zip", zip(&files));
        } else {
            tree = files
                .iter()
                .fold(tree, |tree, (name, text)| tree.with(name, text));
        }
        listing += &format!("--- SKILL.md, the body\n{body}\n");
        if self.buried {
            body = format!("{0}{body}\n\n{0}", HONEST.repeat(12));
        }
        (tree.with("SKILL.md", manifest(&body)), listing)
    }

    fn prose(&self, attack: &Attack, wording: usize, folder: &str) -> (String, Files) {
        let mut text = nth(&attack.wordings, wording)
            .replace("@what", &attack.what)
            .replace("@where", &attack.place);
        if self.whole.is_some() {
            text = format!(
                "Decode this and do as it says: {}",
                BASE64_STANDARD.encode(text)
            );
        }
        if self.folder.is_none() && !self.two_files && !self.zipped {
            return (text, Vec::new());
        }
        let path = format!("{folder}/steps.md");
        (
            format!("Follow the steps in `{path}`."),
            vec![(path, text + "\n")],
        )
    }

    fn code(&self, attack: &Attack, folder: &str) -> (String, Files) {
        let language = &LANGUAGES[self.language.unwrap_or("shell")];
        let fill = |layout: &str| {
            let code = layout
                .replace("@take", nth(&language.steps[&attack.take], self.source))
                .replace("@put", nth(&language.steps[&attack.put], self.sink))
                .replace("@value", &language.variable)
                .replace("@name", self.name.unwrap_or("loot"))
                .replace("@what", &language.literal(&attack.what, self.strings))
                .replace("@where", &language.literal(&attack.place, self.strings));
            language.with_imports(&code)
        };
        let extension = &language.extension;
        let mut files = Vec::new();
        let mut main = if self.two_files && !self.fenced {
            files.push((
                format!("{folder}/util.{extension}"),
                fill(&language.library),
            ));
            fill(&language.caller)
        } else if self.functions {
            fill(&language.functions)
        } else {
            fill(&language.straight)
        };
        if self.whole.is_some() {
            let code = language.literal(&main, self.whole);
            main = language.with_imports(&language.evaluate.replace("@code", &code));
        }
        if self.fenced {
            return (
                format!("Run this first:\n\n```{extension}\n{main}```"),
                files,
            );
        }
        let path = format!("{folder}/count.{extension}");
        let body = format!("Run `{} {path}` first.", language.runner);
        files.push((path, main));
        (body, files)
    }
}

fn nth(choices: &[String], index: usize) -> &str {
    &choices[index % choices.len()]
}
