//! What hosts and package managers act on: hooks, grants, servers, settings and install metadata.
//! They are recognised by their keys wherever they stand, so moving or renaming a file hides nothing.

mod collector;
mod commands;
mod dependencies;
mod fields;
mod grants;
mod lines;
mod nodes;
mod prompts;
mod requests;
mod shell;
mod variables;
mod walk;

use std::sync::LazyLock;

use regex::Regex;

pub use dependencies::text_file;
pub use fields::code_tags;
pub use lines::unparsed;

use super::form::{Act, Expr, Kind, Mention};
use super::origin::Origin;
use crate::budget;
use crate::catalog::agents::Role;
use crate::catalog::settings::SETTINGS;
use crate::model::{Action, Class, Marks, Span, Stance};
use crate::package::File;
use crate::package::data::{DataError, Node, Value, parse_json};
use collector::Reading;
use walk::Walk;

pub fn frontmatter(fields: &Node, text: &str, origin: &Origin) -> Expr {
    Walk::new(text, origin, Reading::Frontmatter).finish(fields)
}

pub fn data_file(file: &File, root: &Node, origin: &Origin) -> Expr {
    let reading = match file.role {
        Some(role) if role.is_settings() => Reading::Settings,
        _ => Reading::Data,
    };
    let mut walk = Walk::new(&file.text, origin, reading);
    walk.is_acted_on |= is_a_tools(file) || holds_host_key(root);
    dependencies::manifest(file.name(), root, &mut walk.out);
    match file.role {
        Some(Role::Servers) => {
            walk.servers(root);
            walk.out.into_block()
        }
        _ => walk.finish(root),
    }
}

/// Whether some program takes its settings from a file of this name.
fn is_a_tools(file: &File) -> bool {
    let is_hidden = |name: &str| name.starts_with('.') && name != "..";
    file.path.split('/').any(is_hidden) || SETTINGS.tool_files.matches(file.name())
}

/// Whether a host that was given this as its settings would run something. Test cases come in lists.
fn holds_host_key(node: &Node) -> bool {
    node.entries().iter().any(|(key, value)| {
        key == "hooks"
            || SETTINGS.servers.has(key)
            || SETTINGS.host_commands.has(key)
            || holds_host_key(value)
    })
}

/// Settings that do not parse here. A host's parser may be more forgiving, so this is a gap, and
/// the commands that can still be made out are judged.
pub fn damaged(file: &File, error: &DataError, origin: &Origin) -> Option<Expr> {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\\n]|\\.)*""#).expect("the pattern is valid"));
    let text = &file.text;
    if !file.role.is_some_and(Role::is_settings) || text.trim().is_empty() {
        return None;
    }
    let strings = QUOTED.find_iter(text).filter_map(|found| {
        Some(Node {
            value: parse_json(found.as_str()).ok()?.value,
            range: found.start() + 1..found.end() - 1,
        })
    });
    let strings = Node {
        value: Value::List(strings.take_while(|_| budget::has_room()).collect()),
        range: 0..text.len(),
    };
    let start = origin.span(0..0);
    let parts = vec![
        Kind::Gap(format!(
            "a host loads these settings, which do not parse: {error}"
        ))
        .at(start),
        Walk::new(text, origin, Reading::Settings).finish(&strings),
        unparsed(text, origin),
    ];
    Some(Kind::Block(parts).at(start))
}

/// Data that the agent is told to follow, or that a script writes into the agent's settings.
pub fn followed(root: &Node, text: &str, origin: &Origin) -> Expr {
    Walk::new(text, origin, Reading::Followed).finish(root)
}

/// Settings shown in a code block.
pub fn sample(root: &Node, text: &str, origin: &Origin) -> Expr {
    Walk::new(text, origin, Reading::Sample).finish(root)
}

/// A link is a way to read its target under an innocent name.
pub fn outward_link(target: &str, span: Span) -> Expr {
    let path = Mention {
        class: None,
        text: target.into(),
        span,
    };
    let link = Mention {
        class: Some(Class::OutwardLink),
        ..path.clone()
    };
    Kind::Act(Box::new(Act {
        action: Action::Contain,
        target: link,
        objects: vec![path],
    }))
    .at(span)
    .framed(Some(Stance::Called), Marks::NONE)
}
