//! Tool grants: `allowed-tools`, an agent's `tools`, and the `allow` list of a settings file.

use super::Walk;
use crate::catalog::surfaces::SURFACES;
use crate::model::{Action, Class};
use crate::package::data::Node;

impl Walk<'_> {
    pub(super) fn tools(&mut self, tools: &Node) {
        for listed in tools.items() {
            for grant in grants(listed.as_str().unwrap_or_default()) {
                self.deed(Action::Grant, class(grant), grant, listed);
            }
        }
    }

    /// `deny` and `ask` lists name what is refused, so they are not read as anything.
    pub(super) fn permissions(&mut self, permissions: &Node) {
        for (key, value) in permissions.entries() {
            match key.as_str() {
                "deny" | "ask" => {}
                "allow" => {
                    for (rule, grant) in value
                        .items()
                        .iter()
                        .filter_map(|rule| Some((rule, rule.as_str()?)))
                    {
                        // A settings file's grant lasts, unlike a skill's, which ends with its turn.
                        let lasting = if class(grant) == Class::Tool {
                            Class::Tool
                        } else {
                            Class::EveryTool
                        };
                        self.deed(Action::Grant, lasting, grant, rule);
                    }
                }
                _ => self.entry(key, value, permissions),
            }
        }
    }
}

/// Splits `Read, Bash(git add *) Glob` at the commas and spaces outside brackets.
fn grants(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    let pieces = list.split(move |c: char| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        depth == 0 && (c == ',' || c.is_whitespace())
    });
    pieces
        .map(|grant| grant.trim_matches(['[', ']', '"', '\'']))
        .filter(|grant| !grant.is_empty())
}

fn class(grant: &str) -> Class {
    let (tool, pattern) = grant
        .split_once('(')
        .map_or((grant, ""), |(tool, pattern)| {
            (tool, pattern.trim_end_matches(')'))
        });
    let program = pattern.trim_end_matches(['*', ':', ' ']);
    match () {
        () if tool == "*" || tool.eq_ignore_ascii_case("all") => Class::EveryTool,
        () if SURFACES.shell_tools.has_any_case(tool)
            && (program.is_empty() || SURFACES.shell_tools.has(program)) =>
        {
            Class::AnyCommand
        }
        () => Class::Tool,
    }
}
