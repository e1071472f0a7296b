//! The user's `--exclude` patterns.

use super::{DiscoverError, PathPattern, paths};

#[derive(Debug, Default)]
pub struct Excludes {
    patterns: Vec<PathPattern>,
}

impl Excludes {
    pub fn new(patterns: &[String]) -> Result<Self, DiscoverError> {
        let compile = |pattern: &String| {
            PathPattern::new(pattern).map_err(|error| DiscoverError::BadGlob {
                pattern: pattern.clone(),
                reason: error.to_string(),
            })
        };
        let patterns = patterns.iter().map(compile).collect::<Result<_, _>>()?;
        Ok(Self { patterns })
    }

    /// The indices of the patterns that match `path`, which is relative to its root.
    pub fn matching(&self, show: impl FnOnce() -> String, path: &std::path::Path) -> Vec<usize> {
        if self.patterns.is_empty() {
            return Vec::new();
        }
        let relative = crate::source::portable(path);
        let shown = show();
        let spellings = [&shown, &relative, paths::last_component(&relative)];
        let is_match = |index: &usize| {
            let mut named = spellings.iter().filter(|name| !matches!(**name, "" | "."));
            named.any(|name| self.patterns[*index].matches(name))
        };
        (0..self.patterns.len()).filter(is_match).collect()
    }
}
