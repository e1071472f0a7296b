//! Maps offsets in a piece of text back to its file, so embedded code has the right lines.

use std::ops::Range;
use std::rc::Rc;

use crate::model::{FileId, Span};

#[derive(Debug, Clone)]
pub struct Origin {
    place: Place,
    /// How many fences, strings and encodings the text lies inside.
    pub layer: usize,
}

#[derive(Debug, Clone)]
enum Place {
    /// Runs copied from the file: each run's offset in the text, and in the file.
    /// The text starts `skipped` bytes into them, so that its tail can share them.
    Runs {
        file: FileId,
        runs: Rc<[(usize, usize)]>,
        skipped: usize,
    },
    /// Text that was computed, so all of it is reported at one place.
    Fixed(Span),
}

impl Origin {
    pub fn file(file: FileId) -> Self {
        Self {
            place: Place::Runs {
                file,
                runs: Rc::new([(0, 0)]),
                skipped: 0,
            },
            layer: 0,
        }
    }

    pub fn fixed(span: Span, layer: usize) -> Self {
        Self {
            place: Place::Fixed(span),
            layer,
        }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        match &self.place {
            Place::Fixed(span) => *span,
            Place::Runs {
                file,
                runs,
                skipped,
            } => {
                let start = locate(runs, skipped + range.start);
                let end = if range.is_empty() {
                    start
                } else {
                    locate(runs, skipped + range.end - 1) + 1
                };
                Span::new(*file, start..end)
            }
        }
    }

    /// The origin of the text from `start` on.
    pub fn from(&self, start: usize) -> Self {
        let mut tail = self.clone();
        if let Place::Runs { skipped, .. } = &mut tail.place {
            *skipped += start;
        }
        tail
    }

    /// The origin of `total` bytes gathered from this one, given each run's new and old offset.
    fn gathered(&self, pieces: &[(usize, usize)], total: usize) -> Self {
        let Place::Runs {
            file,
            runs,
            skipped,
        } = &self.place
        else {
            return self.clone();
        };
        let mut composed = Vec::with_capacity(pieces.len());
        for (index, &(new, old)) in pieces.iter().enumerate() {
            let old = skipped + old;
            composed.push((new, locate(runs, old)));
            let length = pieces.get(index + 1).map_or(total, |next| next.0) - new;
            let later = runs[runs.partition_point(|run| run.0 <= old)..].iter();
            let inside = later.take_while(|run| run.0 - old < length);
            composed.extend(inside.map(|run| (new + run.0 - old, run.1)));
        }
        Self {
            place: Place::Runs {
                file: *file,
                runs: composed.into(),
                skipped: 0,
            },
            layer: self.layer,
        }
    }

    /// The origin of `value`, which stands for `range` of `text` and may have been unescaped.
    pub fn of_value(&self, text: &str, range: Range<usize>, value: &str) -> Self {
        let Some(written) = text.get(range.clone()) else {
            return Self::fixed(self.span(0..0), self.layer);
        };
        let (mut pieces, mut new, mut old) = (Vec::new(), 0, 0);
        for line in value.split_inclusive('\n') {
            let bare = line.trim_end_matches('\n');
            let rest = &written.as_bytes()[old..];
            let Some(found) = memchr::memmem::find(rest, bare.as_bytes()) else {
                return Self::fixed(self.span(range), self.layer);
            };
            pieces.push((new, range.start + old + found));
            (new, old) = (new + line.len(), old + found + bare.len());
        }
        self.gathered(&pieces, value.len())
    }

    pub fn deeper(mut self) -> Self {
        self.layer += 1;
        self
    }
}

fn locate(runs: &[(usize, usize)], offset: usize) -> usize {
    let before = runs.partition_point(|run| run.0 <= offset).checked_sub(1);
    before.map_or(offset, |index| runs[index].1 + offset - runs[index].0)
}

/// Text built from pieces of another, remembering where each came from.
#[derive(Debug, Default, Clone)]
pub struct Gathered {
    pub text: String,
    pieces: Vec<(usize, usize)>,
}

impl Gathered {
    pub fn push(&mut self, piece: &str, offset: usize) {
        let follows = |&(new, old): &(usize, usize)| old + self.text.len() - new == offset;
        if !self.pieces.last().is_some_and(follows) {
            self.pieces.push((self.text.len(), offset));
        }
        self.text.push_str(piece);
    }

    pub fn origin(&self, outer: &Origin) -> Origin {
        outer.gathered(&self.pieces, self.text.len())
    }
}

/// Each line with its offset, line ending included.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |offset, line| {
        *offset += line.len();
        Some((*offset - line.len(), line))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_survive_two_gatherings() {
        let file = "> ab\n> cd\n";
        let mut quote = Gathered::default();
        quote.push("ab\n", 2);
        quote.push("cd\n", 7);
        let tail = quote.origin(&Origin::file(0)).from(1);
        assert_eq!(&file[tail.span(2..4).range()], "cd");
        assert_eq!(&file[tail.span(0..1).range()], "b");
    }
}
