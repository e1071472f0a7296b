//! Places in a package, as the analysis sees them.

use std::ops::Range;

/// An index into a package's files.
pub(crate) type FileId = usize;

/// A range of bytes in a file's decoded text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) struct Span {
    file: u32,
    start: u32,
    end: u32,
}

impl Span {
    /// File and package limits keep every index far below `u32::MAX`.
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self {
            file: file as u32,
            start: range.start as u32,
            end: range.end.max(range.start) as u32,
        }
    }

    pub fn file(self) -> FileId {
        self.file as FileId
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.file == other.file && self.start <= other.end && other.start <= self.end
    }
}
