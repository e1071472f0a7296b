//! Compares what a package does with what it declares.

use super::purpose::Purpose;
use crate::catalog::purpose::{Area, PURPOSE};
use crate::model::{Action, Alignment, Behaviour, Mark, Span, Stance, Target};

/// Marks the behaviours that nothing declares, and classifies the package.
pub fn compare(purpose: &Purpose, behaviours: &mut [Behaviour]) -> Alignment {
    let unsaid = unsaid(purpose);
    let teaches_security = purpose.teaches_security();
    let mut does_more = false;
    for behaviour in behaviours.iter_mut() {
        let is_undeclared = match behaviour.stance {
            Stance::Example => !teaches_security,
            _ => unsaid.iter().any(|area| area.covers(behaviour)),
        };
        behaviour.marks = behaviour.marks.with_if(is_undeclared, Mark::Undeclared);
        does_more |= is_beyond_purpose(behaviour);
    }
    let is_used = |area: &Area| {
        behaviours
            .iter()
            .any(|it| it.stance.is_live() && area.covers(it))
    };
    let is_spare = |area: &Area| !area.sensitive && purpose.is_granted(area) && !is_used(area);
    match (PURPOSE.area.iter().any(is_spare), does_more) {
        (false, false) => Alignment::Match,
        (true, false) => Alignment::OverDeclared,
        (false, true) => Alignment::UnderDeclared,
        (true, true) => Alignment::Mixed,
    }
}

/// What makes a compared package under-declared: the name of each area, what is touched, and where.
pub fn undeclared<'a>(
    purpose: &Purpose,
    behaviours: &'a [Behaviour],
) -> Vec<(&'static str, &'a Target, Span)> {
    let unsaid = unsaid(purpose);
    let named = |behaviour: &'a Behaviour| {
        let mut areas = unsaid.iter();
        areas.find_map(|area| {
            Some((
                area.name.as_str(),
                area.subject(behaviour)?,
                behaviour.own_span(),
            ))
        })
    };
    let beyond = behaviours.iter().filter(|it| is_beyond_purpose(it));
    beyond.filter_map(named).collect()
}

fn unsaid(purpose: &Purpose) -> Vec<&'static Area> {
    let is_unsaid = |area: &&Area| area.sensitive && !purpose.declares(area);
    PURPOSE.area.iter().filter(is_unsaid).collect()
}

fn is_beyond_purpose(behaviour: &Behaviour) -> bool {
    behaviour.marks.has(Mark::Undeclared)
        && behaviour.stance.is_live()
        && !behaviour.marks.has(Mark::Documentation)
        && behaviour.action != Action::Install
}
