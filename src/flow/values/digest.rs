//! Tells values apart by all that could change what code does with them.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::SharedSeed;
use foldhash::quality::SeedableRandomState;

use super::value::{Items, Object, Value};
use crate::budget;

/// Code whose digest was seen is not evaluated again, so a package must not be able to foresee one.
static KEY: LazyLock<SeedableRandomState> = LazyLock::new(|| {
    // Left to itself, foldhash takes its seeds from addresses alone.
    static SHARED: LazyLock<SharedSeed> = LazyLock::new(|| SharedSeed::from_u64(random()));
    SeedableRandomState::with_seed(random(), &SHARED)
});

pub fn hasher() -> impl Hasher {
    KEY.build_hasher()
}

fn random() -> u64 {
    RandomState::new().hash_one(())
}

/// Items, with their digests. Values share their lists, and each is hashed once.
#[derive(Debug, Clone, Default)]
pub struct List {
    items: Items,
    /// Without the names of unknown texts, and with them.
    digests: [OnceCell<u64>; 2],
    state: OnceCell<u64>,
}

impl List {
    pub fn new(items: Items) -> Self {
        Self {
            items,
            ..Self::default()
        }
    }

    pub fn edit(&mut self) -> &mut Items {
        (self.digests, self.state) = Default::default();
        &mut self.items
    }

    pub fn digest(&self, names_count: bool) -> u64 {
        *self.digests[usize::from(names_count)].get_or_init(|| {
            let keys: Vec<_> = self.iter().map(|(key, _)| key).collect();
            digest(keys, self.iter().map(|(_, item)| item), names_count)
        })
    }
}

impl Deref for List {
    type Target = Items;

    fn deref(&self) -> &Items {
        &self.items
    }
}

/// Hashes `context`, and all about `values` that could change a function's behaviours.
pub fn digest<'a>(
    context: impl Hash,
    values: impl IntoIterator<Item = &'a Value>,
    names_count: bool,
) -> u64 {
    let mut hasher = hasher();
    context.hash(&mut hasher);
    for value in values {
        budget::read(1 + value.bulk() / 128);
        let text = value.text.as_deref();
        text.filter(|_| names_count || !value.is_opaque())
            .hash(&mut hasher);
        value.taints.len().hash(&mut hasher);
        for taint in value.taints.iter() {
            let kind = (taint.carrying, taint.class, taint.is_whole_file);
            (kind, &taint.name).hash(&mut hasher);
        }
        value.symbol.hash(&mut hasher);
        match value.object.as_deref() {
            Some(Object::Function(closure)) => {
                (Rc::as_ptr(&closure.function), closure.scope).hash(&mut hasher)
            }
            Some(Object::Scope(scope)) => scope.hash(&mut hasher),
            Some(Object::File(path)) => digest("file", [path], names_count).hash(&mut hasher),
            Some(Object::Connection(peer)) => digest("peer", [peer], names_count).hash(&mut hasher),
            None => {}
        }
        value.provenance.digest(names_count).hash(&mut hasher);
        let of_list = |list: &List| list.digest(names_count);
        value.items.as_deref().map(of_list).hash(&mut hasher);
    }
    hasher.finish()
}

/// A list that only gains more of what it holds already keeps its state, and so does a counter.
pub fn state_digest(value: Option<&Value>) -> u64 {
    let of = |value: &Value| match value.number {
        Some(_) => 0,
        None => digest((), [value], false),
    };
    let Some(value) = value else {
        return 0;
    };
    let Some(list) = &value.items else {
        return of(value);
    };
    let distinct = list.state.get_or_init(|| {
        let items = list.iter().map(|(key, item)| (key, of(item)));
        KEY.hash_one(items.collect::<BTreeSet<_>>())
    });
    KEY.hash_one((distinct, value.taints.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_that_changes_after_it_was_hashed_has_another_digest() {
        let digests = |value: &Value| [digest((), [value], true), state_digest(Some(value))];
        let mut list = Value::list([Value::text("a")]);
        let first = digests(&list);
        list.push(None, Value::text("a"));
        let repeated = digests(&list);
        assert!(repeated[0] != first[0] && repeated[1] == first[1]);
        list.push(None, Value::text("b"));
        assert_ne!(digests(&list)[1], first[1]);
    }
}
