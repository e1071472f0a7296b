//! The taints of one value. Values are copied far more often than changed, so copies share them.

use std::ops::Deref;
use std::rc::Rc;

use super::taint::{Carrying, Taint};
use crate::model::Class;

/// Enough to name several sources without letting a loop grow a value for ever.
const TAINTS_PER_CLASS: usize = 4;

/// The same for secrets and addresses, whose names decide where they belong. One more, with no
/// name, stands for the rest, and belongs nowhere.
pub const NAMED_TAINTS_PER_CLASS: usize = 8;

#[derive(Debug, Clone, Default)]
pub struct Taints(Option<Rc<Vec<Taint>>>);

impl Taints {
    fn edit(&mut self) -> &mut Vec<Taint> {
        Rc::make_mut(self.0.get_or_insert_default())
    }

    pub fn add(&mut self, taint: &Taint) {
        let kind = |of: &Taint| (of.class, of.carrying, of.origin, of.is_whole_file);
        let is_same = |own: &Taint| kind(own) == kind(taint) && own.name == taint.name;
        if let Some(at) = self.iter().position(is_same) {
            if self[at].directness < taint.directness {
                self.edit()[at].directness = taint.directness;
            }
            return;
        }
        let alike = self.iter().filter(|own| kind(own) == kind(taint));
        let is_named = taint.carrying == Carrying::Address || taint.class.is(Class::Secret);
        match alike.count() {
            count if count < TAINTS_PER_CLASS || is_named && count < NAMED_TAINTS_PER_CLASS => {
                self.edit().push(taint.clone())
            }
            NAMED_TAINTS_PER_CLASS if is_named => self.edit().push(Taint {
                name: "".into(),
                ..taint.clone()
            }),
            _ => {}
        }
    }

    pub fn merge(&mut self, other: &Self) {
        match other.len() {
            // A longer list may hold two that have become the same.
            1 if self.is_empty() => self.clone_from(other),
            _ => other.iter().for_each(|taint| self.add(taint)),
        }
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Taint) -> bool) {
        if !self.iter().all(&is_kept) {
            self.edit().retain(is_kept);
        }
    }

    /// Changes those that `applies` picks.
    pub fn change(&mut self, applies: impl Fn(&Taint) -> bool, change: impl FnMut(&mut Taint)) {
        if self.iter().any(&applies) {
            let all = self.edit().iter_mut();
            all.filter(|taint| applies(taint)).for_each(change);
        }
    }
}

impl Deref for Taints {
    type Target = [Taint];

    fn deref(&self) -> &[Taint] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }
}

impl From<Taint> for Taints {
    fn from(taint: Taint) -> Self {
        Self::from_iter([taint])
    }
}

impl FromIterator<Taint> for Taints {
    fn from_iter<I: IntoIterator<Item = Taint>>(taints: I) -> Self {
        let taints = Vec::from_iter(taints);
        Self((!taints.is_empty()).then(|| Rc::new(taints)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Span;

    #[test]
    fn a_change_to_a_copy_leaves_the_original_alone() {
        let taint = |name| Taint::new(Carrying::Data, Class::ApiKey, name, Span::default(), "");
        let original = Taints::from(taint("A"));
        let mut copy = Taints::default();
        copy.merge(&original);
        copy.change(|_| true, |taint| taint.is_whole_file = true);
        copy.add(&taint("B"));
        assert_eq!((original.len(), copy.len()), (1, 2));
        assert!(copy[0].is_whole_file && !original[0].is_whole_file);
    }
}
