//! Lets a measurement see which frames match, and leave one out. It is kept for the thread, like
//! the budget, so that no front end has to pass it along.

use std::cell::RefCell;
use std::collections::BTreeSet;

struct Watch {
    left_out: Option<&'static str>,
    matched: BTreeSet<&'static str>,
}

thread_local! {
    static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) };
}

/// Does `work` without the frame `left_out`, and returns the ids of the frames that matched too.
pub fn watch_frames<T>(
    left_out: Option<&'static str>,
    work: impl FnOnce() -> T,
) -> (T, BTreeSet<&'static str>) {
    let matched = BTreeSet::new();
    WATCH.set(Some(Watch { left_out, matched }));
    let result = work();
    (
        result,
        WATCH.take().map(|it| it.matched).unwrap_or_default(),
    )
}

/// Notes a frame's match, and says whether it counts.
pub(super) fn admits(id: &'static str) -> bool {
    WATCH.with_borrow_mut(|watch| {
        watch.as_mut().is_none_or(|watch| {
            watch.matched.insert(id);
            watch.left_out != Some(id)
        })
    })
}
