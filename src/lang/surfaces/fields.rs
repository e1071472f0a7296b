//! Values in a manifest that are an act for whatever program is given it.

use super::collector::Collector;
use super::nodes::scalars;
use crate::budget;
use crate::catalog::fields::FIELDS;
use crate::lang::form::{Expr, Kind};
use crate::lang::origin::Origin;
use crate::model::{Action, Class, Marks, Stance};
use crate::package::data::Node;

pub fn note(value: &Node, out: &mut Collector) {
    for (node, text) in scalars(value) {
        if let Some(field) = FIELDS.meaning(&out.path, text) {
            let name = field.name(&out.path, text);
            let act = Expr::act(field.action, field.class, &name, out.span(node));
            out.found
                .push(act.framed(Some(Stance::Called), field.marks));
        }
    }
}

/// The YAML tags that make a loader run code. The parser drops tags, so this reads the text.
pub fn code_tags(text: &str, origin: &Origin) -> Expr {
    let starts = text.match_indices('!').map(|(at, _)| at).filter(|at| {
        let before = text[..*at].trim_end_matches(' ');
        before.is_empty() || before.ends_with([':', '-', '[', ',', '\n'])
    });
    let acts = starts.filter_map(|at| {
        let rest = &text[at..text.floor_char_boundary(at + 128)];
        let tag = rest.split_whitespace().next()?;
        FIELDS.code_tags.iter().find(|code| tag.contains(code))?;
        let span = origin.span(at..at + tag.len());
        Some(Expr::act(Action::Contain, Class::Serialized, tag, span))
    });
    Kind::Block(acts.take_while(|_| budget::has_room()).collect())
        .at(origin.span(0..0))
        .framed(Some(Stance::Called), Marks::NONE)
}
