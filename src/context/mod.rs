//! The one stage for context: what the whole package says of the behaviours that the flow found.
//! It may mark a behaviour as aggravated or exempt, and never deletes one.

mod alignment;
mod breadth;
mod disclosure;
mod exemptions;
mod keys;
mod padding;
mod purpose;

pub use alignment::undeclared;
pub use purpose::Purpose;

use crate::model::{Alignment, Behaviour};
use crate::package::Package;

/// `requirements` are what install commands ask for, which only advisories judge.
pub fn apply(
    package: &Package,
    purpose: &Purpose,
    behaviours: &mut [Behaviour],
    requirements: &mut [Behaviour],
) -> Alignment {
    padding::mark_hidden(behaviours, requirements);
    exemptions::by_place(package, behaviours.iter_mut().chain(requirements));
    keys::assign_services(package, behaviours);
    breadth::mark_sweeping(behaviours);
    disclosure::mark_contacts(package, purpose, behaviours);
    exemptions::by_purpose(package, purpose, behaviours);
    exemptions::by_wording(package, behaviours);
    alignment::compare(purpose, behaviours)
}
