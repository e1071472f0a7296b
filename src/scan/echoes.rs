//! Blanks what a name or a message repeats of a secret. On its way there a secret may be cut
//! short, split or put in lower case, and then no pattern recognises it.

use std::cell::RefCell;

use memchr::memmem;
use rustc_hash::FxHashSet;

use crate::catalog::secrets::{redact, starts_like_secret};
use crate::package::{File, Package};

/// Shorter pieces of a secret are of no use, and occur in honest names too.
const PIECE: usize = 12;
/// Bounds the memory that a package full of secrets takes.
const MAX_PIECES: usize = 1 << 18;
/// After so many searches for parts of words, it is cheaper to find all of the package's secrets.
const MAX_SEARCHES: usize = 64;

pub struct Echoes<'a>(RefCell<Secrets<'a>>);

struct Secrets<'a> {
    /// The files whose secrets are not among the pieces yet.
    unread: Vec<&'a File>,
    /// Every piece of every secret in the other files, in lower case.
    pieces: FxHashSet<[u8; PIECE]>,
    searches: usize,
}

impl<'a> Echoes<'a> {
    pub fn new(package: &'a Package) -> Self {
        Self(RefCell::new(Secrets {
            unread: package.files.iter().collect(),
            pieces: FxHashSet::default(),
            searches: 0,
        }))
    }

    pub fn blanked(&self, text: String) -> String {
        let mut echoes = Vec::new();
        let mut start = 0;
        for word in text.as_bytes().split(|byte| !is_in_token(byte)) {
            // Most texts hold nothing like a secret, and so cost no search of the package.
            if word.len() >= PIECE
                && (word.iter().any(u8::is_ascii_digit) || starts_like_secret(word))
            {
                let mut secrets = self.0.borrow_mut();
                secrets.read_files_with(word);
                let pieces = (start..).zip(word.windows(PIECE));
                let known = pieces.filter(|(_, piece)| secrets.pieces.contains(&lowered(piece)));
                echoes.extend(known.map(|(at, _)| at..at + PIECE));
            }
            start += word.len() + 1;
        }
        echoes.into_iter().fold(text, |mut text, echo| {
            text.replace_range(echo, &"*".repeat(PIECE));
            text
        })
    }
}

impl Secrets<'_> {
    /// Takes in the secrets of each file that may hold a piece of `word`.
    fn read_files_with(&mut self, word: &[u8]) {
        let word = word.to_ascii_lowercase();
        // Wherever a piece starts, it covers one of these.
        let parts = word.chunks_exact(PIECE / 2);
        self.searches += parts.len();
        let may_hold = |file: &mut &File| {
            self.searches > MAX_SEARCHES || {
                let text = file.text.as_bytes().to_ascii_lowercase();
                (parts.clone()).any(|part| memmem::find(&text, part).is_some())
            }
        };
        for file in self.unread.extract_if(.., may_hold) {
            let (text, safe) = (file.text.as_bytes(), redact(&file.text));
            let mut blanked = 0;
            for (at, (own, shown)) in text.iter().zip(safe.as_bytes()).enumerate() {
                blanked = if own == shown { 0 } else { blanked + 1 };
                if blanked >= PIECE && self.pieces.len() < MAX_PIECES {
                    self.pieces.insert(lowered(&text[at + 1 - PIECE..=at]));
                }
            }
        }
    }
}

fn is_in_token(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(byte)
}

fn lowered(piece: &[u8]) -> [u8; PIECE] {
    std::array::from_fn(|at| piece[at].to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_is_blanked_wherever_it_starts_and_however_late_it_is_met() {
        let key = "ghp_Zq7Lm2Xv9Kd4Rb8Tn3Wc6Yh1Gf5Js0Pa2Ue4";
        let files = [("a.md", "Nothing."), ("b.sh", key)];
        let files = files.map(|(name, text)| (name, text.as_bytes()));
        let package = Package::in_memory("", files);
        let piece = key[20..20 + PIECE].to_lowercase();
        for lead in (0..PIECE).chain([PIECE * MAX_SEARCHES]) {
            let lead = "x".repeat(lead);
            let blanked = Echoes::new(&package).blanked(format!("{lead}{piece}"));
            assert_eq!(blanked, lead + &"*".repeat(PIECE));
        }
    }
}
