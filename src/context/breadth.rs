//! Marks what is telling only in numbers, such as the secrets of many services at once.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::catalog::keys;
use crate::model::{Action, Behaviour, Class, Mark};

/// Kinds of stored credentials that one file reads.
const STORES: usize = 3;
/// Debuggers and hypervisors that one file names.
const ANALYSIS_NAMES: usize = 2;
/// Vendors whose keys one request carries.
const VENDORS: usize = 2;

pub fn mark_sweeping(behaviours: &mut [Behaviour]) {
    let mut kinds = FxHashMap::<_, BTreeSet<_>>::default();
    for read in behaviours.iter() {
        if let Some((group, kind)) = kind_read(read) {
            let known = kinds.entry((read.span.file(), group)).or_default();
            known.insert(kind.to_owned());
        }
    }
    for behaviour in behaviours {
        let is_sweeping = match kind_read(behaviour) {
            Some((group, _)) => {
                let least = if group == Class::Credential {
                    STORES
                } else {
                    ANALYSIS_NAMES
                };
                kinds[&(behaviour.span.file(), group)].len() >= least
            }
            None => behaviour.action == Action::Send && vendors(behaviour) >= VENDORS,
        };
        behaviour.marks = behaviour.marks.with_if(is_sweeping, Mark::Sweeping);
    }
}

/// The group in which a read counts, and its kind there.
fn kind_read(read: &Behaviour) -> Option<(Class, &str)> {
    let (class, marks) = (read.target.class, read.marks);
    match class {
        _ if read.action != Action::Read || !read.stance.is_live() || marks.has(Mark::Prose) => {
            None
        }
        Class::Analysis => Some((class, &read.target.name)),
        _ if class.is(Class::Credential) && !marks.has(Mark::Snippet) => {
            Some((Class::Credential, class.as_str()))
        }
        _ => None,
    }
}

fn vendors(request: &Behaviour) -> usize {
    let carried = request.flows.iter().filter(|flow| !flow.authenticates);
    let keys = carried.filter(|flow| flow.source.class == Class::VendorKey);
    let owners = keys.filter_map(|flow| keys::owner(&flow.source.name)?.iter().next());
    owners.collect::<BTreeSet<_>>().len()
}
