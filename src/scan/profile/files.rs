//! Tells a path from a query or a word that stood where a path might.

use super::Standing;
use crate::catalog::profile::PROFILE;
use crate::model::{Action, Behaviour, Class};

pub fn standing(behaviour: &Behaviour) -> Standing {
    let name = behaviour.target.name.trim();
    if behaviour.target.class != Class::File || name.is_empty() {
        return Standing::Done;
    }
    let first = name.split([' ', '\n', ';', '(']).next().unwrap_or(name);
    let is_query = first.len() < name.len() && PROFILE.query_starts.has_any_case(first)
        || PROFILE.client_commands.has(first);
    // A script may write any name, but reads a file of one plain word far less often than a
    // pattern or an option's value is taken for one.
    let is_word = name
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    let is_expression = name.contains(['\n', '|', ';', '"', '=']) && name.contains(' ');
    match behaviour.action {
        Action::Read if is_query => Standing::Misread,
        Action::Read if is_word || is_expression => Standing::Mentioned,
        _ => Standing::Done,
    }
}
