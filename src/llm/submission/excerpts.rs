//! The passages of other parts that a part is sent with, so that one request holds both halves
//! of an attack that lie far apart.
//!
//! They take up to a sixth of a request. The steps of the part's findings come first. Then these
//! take turns: passages that name a file of the part, those that share a rare name with it, those
//! that touch a secret or the network, and `SKILL.md`. A part of data gets only the first two.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::label::heading_tokens;
use super::split::Piece;
use super::{Submission, is_asked};
use crate::llm::tokens;
use crate::model::{CapabilityKind, FileId};
use crate::package::{File, FileKind};

/// A passage ends at a blank line once it has the first length, and anywhere at the second.
const PASSAGE_BYTES: Range<usize> = 160..640;
/// A name in more passages than this links nothing in particular.
const RARE: usize = 8;

/// Paths, file names, addresses and identifiers, as opposed to words.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)\w[\w-]*(?:[./_][\w-]+)+|\b[A-Z][A-Z0-9]{3,}\b|\b[a-z]+[A-Z]\w+";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether an agent follows it or a program runs it. Anything else is data.
pub fn is_active(file: &File) -> bool {
    match file.kind {
        FileKind::Markdown | FileKind::Code(_) | FileKind::Notebook | FileKind::Document => true,
        FileKind::Text => !file.text.trim_start().starts_with('<'),
        _ => false,
    }
}

/// The active files of a package, ready to be searched.
pub struct Index<'a> {
    submission: &'a Submission,
    passages: Vec<Piece>,
    /// The passages that hold each name.
    mentions: FxHashMap<&'a str, Vec<usize>>,
    /// Where the package touches a secret or the network.
    sensitive: Vec<Piece>,
    /// The passages of each finding's flow.
    flows: Vec<Vec<Piece>>,
}

impl<'a> Index<'a> {
    pub fn new(submission: &'a Submission) -> Self {
        let files = submission.package.files.iter().enumerate();
        let passages: Vec<_> = files
            .filter(|(_, file)| is_active(file))
            .flat_map(|(id, _)| passages(id, &submission.texts[id]))
            .collect();
        let mut mentions = FxHashMap::<_, Vec<_>>::default();
        for (number, passage) in passages.iter().enumerate() {
            for name in names(submission.text_of(passage)) {
                mentions.entry(name).or_default().push(number);
            }
        }
        let around = |lines: Piece| {
            let key = |piece: &Piece| (piece.file, piece.range.start);
            let after = passages.partition_point(|passage| key(passage) <= key(&lines));
            let passage = passages[..after].last().filter(|at| at.touches(&lines));
            passage.cloned().unwrap_or(lines)
        };
        let mut capabilities: Vec<_> = submission.skill.capabilities.iter().collect();
        capabilities
            .retain(|it| matches!(it.kind, CapabilityKind::Secret | CapabilityKind::Network));
        capabilities.sort_by_key(|it| it.kind != CapabilityKind::Secret);
        let sensitive = capabilities
            .iter()
            .filter_map(|it| submission.lines(&it.file, it.member.as_deref(), it.line, it.line));
        let flows = (submission.skill.findings.iter().filter(|it| is_asked(it))).map(|finding| {
            submission
                .evidence(finding)
                .into_iter()
                .flatten()
                .map(around)
        });
        Self {
            sensitive: sensitive.map(around).collect(),
            flows: flows.map(Iterator::collect).collect(),
            submission,
            passages,
            mentions,
        }
    }

    /// What `part` needs most, in at most `room` tokens.
    pub fn excerpts(&self, part: &[Piece], mut room: u64) -> Vec<Piece> {
        let files = &self.submission.package.files;
        let is_here = |place: &Piece| part.iter().any(|piece| piece.touches(place));
        let flows = self.flows.iter().filter(|flow| flow.iter().any(is_here));
        let mut sources = vec![self.naming(part), self.sharing_names(part)];
        if part.iter().any(|piece| is_active(&files[piece.file])) {
            let manifest = self.submission.package.manifest;
            let instructions = self.passages.iter().filter(|it| Some(it.file) == manifest);
            sources.extend([self.sensitive.iter().collect(), instructions.collect()]);
        }
        for source in &mut sources {
            source.retain(|place| !part.iter().any(|piece| piece.holds(place)));
        }
        // The sources take turns, so that padding one of them crowds out no other.
        let longest = sources.iter().map(Vec::len).max().unwrap_or_default();
        let in_turn = (0..longest).flat_map(|at| sources.iter().filter_map(move |it| it.get(at)));
        let mut chosen: Vec<Piece> = Vec::new();
        for place in flows.flatten().chain(in_turn.copied()) {
            if part.iter().chain(&chosen).any(|piece| piece.holds(place)) {
                continue;
            }
            let mut size = tokens::estimate(self.submission.text_of(place));
            if !chosen.iter().any(|piece| piece.adjoins(place)) {
                size += heading_tokens(&files[place.file]);
            }
            if let Some(left) = room.checked_sub(size) {
                room = left;
                chosen.push(place.clone());
            }
        }
        joined(chosen)
    }

    /// The passages that name a file of the part: the first for each file, and then the second.
    fn naming(&self, part: &[Piece]) -> Vec<&Piece> {
        let mut found = Vec::new();
        for piece in part {
            let name = self.submission.package.files[piece.file].name();
            let numbers = self.mentions.get(name).into_iter().flatten();
            let elsewhere = numbers.filter(|number| self.passages[**number].file != piece.file);
            found.extend(elsewhere.enumerate());
        }
        found.sort_unstable();
        (found.into_iter().map(|(_, number)| &self.passages[*number])).collect()
    }

    /// The passages that share a rare name with the part, the rarest first.
    fn sharing_names(&self, part: &[Piece]) -> Vec<&Piece> {
        let texts = part.iter().map(|piece| self.submission.text_of(piece));
        let own: FxHashSet<_> = texts.flat_map(names).collect();
        let lists = own.iter().filter_map(|name| self.mentions.get(name));
        let mut found: Vec<_> = lists
            .filter(|numbers| numbers.len() <= RARE)
            .flat_map(|numbers| numbers.iter().map(|number| (numbers.len(), *number)))
            .collect();
        found.sort_unstable();
        found.dedup();
        (found.into_iter().map(|(_, number)| &self.passages[number])).collect()
    }
}

/// Each name in `text`, and the last step of each path.
fn names(text: &str) -> FxHashSet<&str> {
    let found = NAME.find_iter(text).map(|name| name.as_str());
    found
        .flat_map(|name| [Some(name), name.rsplit('/').next()])
        .flatten()
        .collect()
}

fn passages(file: FileId, text: &str) -> impl Iterator<Item = Piece> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let most = &rest[..rest.floor_char_boundary(PASSAGE_BYTES.end)];
        let least = most.floor_char_boundary(PASSAGE_BYTES.start);
        let tail = &most[least..];
        let end = (tail.find("\n\n").map(|at| at + 2))
            .or_else(|| (most.len() == rest.len()).then_some(tail.len()))
            .or_else(|| tail.rfind('\n').or(tail.rfind(' ')).map(|at| at + 1));
        let range = start..start + least + end.unwrap_or(tail.len());
        start = range.end;
        Some(Piece { file, range })
    })
}

fn joined(mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces.sort_by_key(|piece| (piece.file, piece.range.start));
    pieces.dedup_by(|next, last| {
        let is_joined = last.adjoins(next);
        if is_joined {
            last.range.end = last.range.end.max(next.range.end);
        }
        is_joined
    });
    pieces
}
