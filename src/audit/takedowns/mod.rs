//! Remembers what was taken down, and knows it when it returns.

mod particulars;
mod returns;

pub use particulars::{Bystander, Sieve};
pub use returns::{Takedowns, manifest};

use super::campaigns::likeness::{MIN_FEATURES, comparable, holds};

/// How much of a text a near copy holds.
const NEAR_PERCENT: usize = 70;

/// How many of `part`'s features `text` holds, and of how many that could be told. `part` is taken
/// from the sketch `whole`.
fn held(part: &[u32], whole: &[u32], text: &[u32]) -> (usize, usize) {
    let [whole, text] = comparable(whole, text);
    let told = part.iter().filter(|feature| holds(whole, **feature));
    let found = told.clone().filter(|feature| holds(text, **feature));
    (found.count(), told.count())
}

fn is_most((found, of): (usize, usize), least: usize) -> bool {
    found >= least && found * 100 >= of * NEAR_PERCENT
}

/// Whether `text` holds most of `other`.
fn repeats(text: &[u32], other: &[u32]) -> bool {
    is_most(held(other, other, text), MIN_FEATURES)
}
