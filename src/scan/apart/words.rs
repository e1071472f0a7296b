//! Cuts text into words that may be paths, and tells where they count from.

use std::collections::BTreeMap;

use super::passages::Form;
use crate::catalog::reach::REACH;

/// Each of these starts a part of a path that is filled in later.
pub const HOLES: [char; 4] = ['*', '?', '$', '%'];

pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-+~/".contains(c)
}

pub fn words(text: &str) -> Vec<&str> {
    let is_between = |c| !is_in_name(c) && !HOLES.contains(&c) && c != '\\';
    // These open and close comments.
    let pieces = text
        .split_whitespace()
        .filter(|piece| !["/*", "/**", "*/", "**/"].contains(piece));
    let words = pieces.flat_map(|piece| piece.split(is_between));
    // Bold text in a code block is no pattern.
    let words = words.map(|word| match word.contains(['/', '.']) {
        true => word,
        false => word.trim_start_matches("**").trim_end_matches("**"),
    });
    let words = words.map(
        |word| match word.ends_with("..") && !word.ends_with("...") {
            true => word,
            false => word.trim_end_matches(['.', '?']),
        },
    );
    words.filter(|word| !word.is_empty()).collect()
}

/// Where a passage can tell that it is. Without that, its paths count from the user's project.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Anchor {
    None,
    OwnFolder,
    Plugin,
}

/// The words of one file that stand for a place in the plugin. It learns the variables that do.
#[derive(Default)]
pub struct Anchors(BTreeMap<String, Anchor>);

impl Anchors {
    fn of_word(&self, word: &str) -> Anchor {
        let variable = word.trim_start_matches('$').split(['/', '\\', '.']).next();
        match variable.and_then(|name| self.0.get(name)) {
            _ if REACH.roots.matches(word) => Anchor::Plugin,
            Some(anchor) => *anchor,
            None if REACH.selves.matches(word) => Anchor::OwnFolder,
            None => Anchor::None,
        }
    }

    pub fn of(&self, form: Form, words: &[&str]) -> Anchor {
        let climbs = |word: &&str| {
            REACH.climbers.matches(word) || word.split(['/', '\\']).any(|name| name == "..")
        };
        // From a file, one step up is its own folder.
        let steps = words
            .iter()
            .map(|word| word.matches("dirname").count() + word.matches(".parent").count());
        let is_from_folder =
            |word: &&str| self.of_word(word) > Anchor::None && !REACH.selves.matches(word);
        let spare = usize::from(!words.iter().any(is_from_folder));
        match words.iter().map(|word| self.of_word(word)).max() {
            _ if form == Form::Sentences
                && words.iter().any(|word| REACH.root_phrases.has(word)) =>
            {
                Anchor::Plugin
            }
            Some(Anchor::OwnFolder) if words.iter().any(climbs) || steps.sum::<usize>() > spare => {
                Anchor::Plugin
            }
            anchor => anchor.unwrap_or(Anchor::None),
        }
    }

    /// Whether a line of code hands such a place on whole, so that anything in it may be used.
    /// One that only keeps it in a variable does not, and that variable then stands for it.
    pub fn is_handed_on(&mut self, line: &str, anchor: Anchor) -> bool {
        let (kept_in, value) = match line.split_once('=') {
            Some((left, value)) if !left.contains(['(', '-', '$']) || left.starts_with('$') => {
                (words(left), value)
            }
            _ => (Vec::new(), line),
        };
        let all = words(value);
        let Some(last) = all
            .iter()
            .rposition(|word| self.of_word(word) > Anchor::None)
        else {
            return false;
        };
        let is_tested = all[..last].last().is_some_and(|word| REACH.tests.has(word))
            || all[..last].len() > 1 && all[last - 1] == "$" && REACH.tests.has(all[last - 2]);
        let rest = value.rfind(all[last]).map_or("", |at| &value[at..]);
        if is_tested || has_fixed_name(rest) {
            return false;
        }
        let is_of_path = |word: &&str| {
            self.of_word(word) > Anchor::None
                || !word.contains(|c: char| c.is_ascii_alphabetic() || c == '*')
                || REACH.path_makers.matches(word)
        };
        if kept_in.is_empty() || !all.iter().all(is_of_path) {
            return true;
        }
        for name in kept_in.iter().filter(|name| !REACH.declarers.has(name)) {
            let variable = name
                .trim_start_matches('$')
                .split('.')
                .next()
                .unwrap_or(name);
            let known = self.0.entry(variable.to_owned()).or_insert(anchor);
            *known = anchor.max(*known);
        }
        false
    }
}

/// Whether the first thing after the place that `text` starts with is a name below it, as in
/// `$root/lib` and `root, "lib"`.
fn has_fixed_name(text: &str) -> bool {
    let Some(opening) = text.find(['/', '\\', '"', '\'']) else {
        return false;
    };
    let (between, rest) = text.split_at(opening);
    let start = rest
        .find(|c: char| !"/\\\"'`.,+)} ".contains(c))
        .unwrap_or(rest.len());
    let (signs, name) = rest.split_at(start);
    let is_opened = signs
        .trim_end_matches('.')
        .ends_with(['/', '\\', '"', '\'']);
    let is_next = words(between)
        .iter()
        .skip(1)
        .all(|word| word.starts_with('.'));
    is_opened && is_next && name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
}
