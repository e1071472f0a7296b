//! What a package's text shows of the files outside it that it may reach.
//!
//! In a large repository, these signs choose the unchanged packages to analyse when another
//! package changes. A path can be disguised so that it leaves none, so the change that adds such a
//! path is held for review: [`Package::untraceable`] asks the same questions of the same text.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::bytes::Regex;

use crate::catalog::wildcard;
use crate::package::{FileKind, Package, paths};

/// The modules that are imported by their folder's name.
const INDEXES: [&str; 2] = ["index", "__init__"];

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("the pattern is valid")
}

/// A path that climbs, and what follows it if it goes on with a pattern or a variable.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    let joined = r#"(?:\.\.[/\\])*\.\.["']\s*[,/]\s*[a-zA-Z_]"#;
    let written = r#"(\.\.[/\\][\w./\\-]*)(["']?[*?$%{\[]|["']\s*\+)?"#;
    pattern(&format!("{joined}|{written}"))
});

/// The word for each part of a path.
fn word_for(name: &str) -> Option<&str> {
    let stem = name.split('.').find(|part| !part.is_empty())?;
    (!INDEXES.contains(&stem)).then_some(stem)
}

/// The words that are searched for.
pub struct Words {
    words: Vec<String>,
    finder: Option<AhoCorasick>,
}

#[derive(Default)]
pub struct Signs<'a> {
    /// It may reach any file: by a link, a pattern, or a file outside it that reaches further.
    pub is_open: bool,
    named: BTreeSet<&'a str>,
    /// The folders after which a path goes on with a pattern or a variable.
    searched: BTreeSet<&'a str>,
}

impl Words {
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let words = Vec::from_iter(BTreeSet::from_iter(words).into_iter().map(String::from));
        let mut builder = AhoCorasick::builder();
        let finder = builder.ascii_case_insensitive(true).build(&words).ok();
        Self { words, finder }
    }
}

impl<'a> Signs<'a> {
    /// Adds those in `text`, the file at `path` in its package. `is_file` is asked about paths that
    /// leave the package's folder.
    pub fn read(
        &mut self,
        path: &str,
        text: &[u8],
        words: &'a Words,
        is_file: impl Fn(&str) -> bool,
    ) {
        let Some(finder) = &words.finder else {
            self.is_open = true;
            return;
        };
        for found in finder.find_overlapping_iter(text) {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            if is_path_part(before, after) {
                let word = &*words.words[found.pattern().as_usize()];
                self.named.insert(word);
                self.searched.extend(goes_on_unknown(after).then_some(word));
            }
        }
        let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        self.is_open |= PATH.captures_iter(text).any(|found| {
            let Some(literal) = found.get(1) else {
                // The end of "Loading...", before another argument, climbs nowhere.
                let (whole, before) = (&found[0], &text[..found.get_match().start()]);
                return !before.ends_with(b".") || matches!(whole[2], b'/' | b'\\');
            };
            if found.get(2).is_some() {
                return true;
            }
            let literal = String::from_utf8_lossy(literal.as_bytes()).replace('\\', "/");
            let literal = literal.trim_end_matches('.');
            let readings = [literal.to_owned(), paths::join(folder, literal)];
            readings
                .iter()
                .any(|path| path.starts_with("../") && is_file(path))
        });
    }

    /// Whether the package may reach a file by `way`.
    pub fn allow(&self, way: &Way) -> bool {
        let is_searched = |words: &[&str]| words.iter().any(|word| self.searched.contains(word));
        let is_named = |word: &Option<&str>| word.is_none_or(|word| self.named.contains(word));
        self.is_open
            || is_searched(&way.above) && is_named(&way.file)
            || is_named(&way.package) && (is_named(&way.file) || is_searched(&way.inside))
    }
}

/// The words in the path to a file. The folder of one in no package stands for its package.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Way<'a> {
    above: Vec<&'a str>,
    package: Option<&'a str>,
    /// The package's folder again, and those in it.
    inside: Vec<&'a str>,
    file: Option<&'a str>,
}

impl<'a> Way<'a> {
    /// All three are absolute, and `top` is the repository's.
    pub fn to(file: &'a Path, package: &Path, top: &Path) -> Self {
        let word = |path: &'a Path| word_for(path.file_name()?.to_str()?);
        let folders = file.ancestors().skip(1).take_while(|up| *up != top);
        let (inside, above): (Vec<_>, Vec<_>) = folders.partition(|up| up.starts_with(package));
        Self {
            above: above.into_iter().filter_map(word).collect(),
            package: inside.last().copied().and_then(word),
            inside: inside.into_iter().filter_map(word).collect(),
            file: word(file),
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.above
            .iter()
            .chain(&self.inside)
            .chain(&self.file)
            .copied()
    }
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_".contains(byte)
}

/// Whether the word between these is a whole name, which a separator or an ending follows, or which
/// follows a separator, a quote, an assignment, an import or `cd`.
fn is_path_part(before: &[u8], after: &[u8]) -> bool {
    let is_led = before
        .last()
        .is_some_and(|byte| b"/\\\"'`.=".contains(byte))
        || [&b"import "[..], b"from ", b"cd "]
            .iter()
            .any(|lead| before.ends_with(lead));
    let is_followed = match after {
        [b'.', first, ..] => first.is_ascii_alphabetic(),
        _ => after.starts_with(b"/"),
    };
    !before.last().is_some_and(is_in_name)
        && !after.first().is_some_and(is_in_name)
        && (is_led || is_followed)
}

fn goes_on_unknown(after: &[u8]) -> bool {
    let name = after.strip_prefix(b"/").unwrap_or_default().iter();
    let mut rest = name
        .take(256)
        .skip_while(|byte| is_in_name(byte) || **byte == b'"');
    rest.next().is_some_and(|byte| b"*?${[".contains(byte))
}

impl Package {
    /// The paths out of its folder that it looks for, and of which its text gives no sign.
    pub fn untraceable(&self) -> Vec<&str> {
        let outside = self
            .files
            .iter()
            .filter(|file| file.path.starts_with("../"));
        // Any path is also tried from the folders above, and counts only if it led somewhere.
        let leads_out = |path: &&str| {
            let name = paths::last_component(path);
            path.starts_with("../")
                || path.starts_with('/') && outside.clone().any(|file| wildcard(name, file.name()))
        };
        let sought = self.sought.iter().map(String::as_str);
        let mut sought: Vec<_> = sought.filter(leads_out).collect();
        if sought.is_empty() {
            return sought;
        }
        let words = Words::new(sought.iter().flat_map(|path| words_of(path)));
        let mut signs = Signs::default();
        for file in self.files.iter().filter(|file| file.member.is_none()) {
            signs.is_open |= matches!(file.kind, FileKind::Link { .. });
            let is_file = |path: &str| self.hashes.contains_key(path);
            signs.read(&file.path, file.text.as_bytes(), &words, is_file);
        }
        sought.retain(|path| {
            let fixed = words_of(path).take_while(|word| !word.contains('*'));
            let fixed: Vec<_> = fixed.collect();
            let is_known = |word: &&str| signs.named.contains(word);
            // A pattern for the file's name alone stays in a folder that is named.
            let is_wide = path
                .rsplit_once('/')
                .is_some_and(|(folders, _)| folders.contains('*'))
                || fixed.is_empty() && path.contains('*');
            let is_shown = !is_wide
                || fixed
                    .last()
                    .is_some_and(|last| signs.searched.contains(last));
            !(signs.is_open || fixed.iter().all(is_known) && is_shown)
        });
        sought
    }
}

fn words_of(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter_map(word_for)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_a_sign_where_it_is_written_as_a_file_or_a_folder() {
        let words = Words::new(["notes"]);
        for (text, is_sign) in [
            ("sh NOTES.md", true),
            ("cd notes && sh a", true),
            ("Read the notes. Then count.", false),
            ("sh footnotes.md", false),
        ] {
            let mut signs = Signs::default();
            signs.read("a.sh", text.as_bytes(), &words, |_| false);
            assert_eq!(signs.named.contains("notes"), is_sign, "{text}");
        }
    }

    #[test]
    fn two_dots_before_an_argument_climb_and_an_ellipsis_does_not() {
        let words = Words::new([]);
        for (text, climbs) in [
            ("join(here, '..', name)", true),
            ("join(\"../..\", name)", true),
            ("here / '..' / name", true),
            ("print('Loading...', end='')", false),
        ] {
            let mut signs = Signs::default();
            signs.read("a.py", text.as_bytes(), &words, |_| false);
            assert_eq!(signs.is_open, climbs, "{text}");
        }
    }
}
