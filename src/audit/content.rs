//! The content that a decision is about: a package's own files, and the packages inside it.

use super::hash_of;
use crate::model::Skill;

/// Empty if the package could not be read at all.
pub fn digest(skill: &Skill) -> String {
    let own = own_digest(skill);
    match &skill.ledger.facts.nested_digest {
        Some(nested) if !own.is_empty() => hash_of([own.as_str(), nested.as_str()]),
        _ => own.clone(),
    }
}

/// Without the packages inside it.
pub fn own_digest(skill: &Skill) -> &String {
    let facts = &skill.ledger.facts;
    let own = (facts.unjudged_digest.as_ref()).or(facts.steady_digest.as_ref());
    own.unwrap_or(&skill.digest)
}

/// Whether any change to the content would show in its digest.
pub fn is_whole(skill: &Skill) -> bool {
    let facts = &skill.ledger.facts;
    (skill.whole_digest().is_some() || facts.unjudged_digest.is_some())
        && !facts.has_unhashed_nested
}

/// Makes `inner` a part of the content of a package around it.
pub fn fold(enclosing: &mut Skill, inner: &Skill) {
    let facts = &mut enclosing.ledger.facts;
    let so_far = facts.nested_digest.take().unwrap_or_default();
    facts.nested_digest = Some(hash_of([so_far.as_str(), &inner.path, &digest(inner)]));
    facts.has_unhashed_nested |= !is_whole(inner);
}
