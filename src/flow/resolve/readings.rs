//! A name may fit several files, or a file and a library, and only a run would tell which is meant.
//! Whatever uses such a name is read once for each meaning, so a harmless namesake hides nothing.

use rustc_hash::FxHashMap;

use crate::model::{FileId, MAX_READINGS};

#[derive(Default)]
pub struct Readings {
    /// Counts from zero, which takes the likeliest meaning of every name.
    pub current: usize,
    /// The last reading that the names met so far call for.
    last: usize,
    /// The same for each file that has run, since a run that is remembered meets no names.
    last_of_file: FxHashMap<FileId, usize>,
}

impl Readings {
    /// What a name means in this reading.
    pub fn choose<T: Copy>(&mut self, meanings: &[T]) -> Option<T> {
        let count = meanings.len().min(MAX_READINGS);
        self.last = self.last.max(count.checked_sub(1)?);
        Some(meanings[self.current % count])
    }

    /// Moves on to the next reading that is called for, or else back to the first.
    pub fn advance(&mut self) -> bool {
        self.current += 1;
        let has_more = self.current <= self.last;
        if !has_more {
            (self.current, self.last) = (0, 0);
        }
        has_more
    }

    /// Starts to count the readings that one file calls for. Returns what [`Self::leave`] takes.
    pub fn enter(&mut self) -> usize {
        std::mem::take(&mut self.last)
    }

    /// Returns whether the file calls for more than one reading.
    pub fn leave(&mut self, id: FileId, outer: usize) -> bool {
        self.recall(id);
        let own = self.last;
        self.last_of_file.insert(id, own);
        self.last = own.max(outer);
        own > 0
    }

    pub fn recall(&mut self, id: FileId) {
        let own = self.last_of_file.get(&id);
        self.last = self.last.max(own.copied().unwrap_or(0));
    }
}
