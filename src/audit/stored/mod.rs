//! The JSON that the database holds. Every later release must read these types as any
//! earlier one wrote them: add a field only with a default, and never rename or remove one.
//! That holds too for the advisory and model types inside them, which `fixtures/audit` pins.

mod finding;
mod paths;
mod risk;
mod run;
mod skill;
mod takedown;

pub use paths::{Packing, joined, place, relocate};
pub use risk::StoredRisk;
pub use run::{StoredRule, StoredRun, Strays};
pub(crate) use skill::{Inventory, StoredCapability, StoredSkill};
pub use takedown::{Particulars, Takedown};

/// These types have no map with other keys than text, so writing them cannot fail.
pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored types are plain data")
}

pub fn all<T, U: From<T>>(items: impl IntoIterator<Item = T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
