//! Which of one package's behaviours give it a role, by `rules/catalog/combinations.toml`.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::catalog::secrets::redact;
use crate::catalog::{load, paths};
use crate::model::{Action, Behaviour, Class, Flow, MAX_PORTS, Mark, Role, Span, Stance};
use crate::rules::{Condition, Neighbours, render_message};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    port: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    role: Role,
    weight: u8,
    message: String,
    #[serde(rename = "match")]
    conditions: Vec<Condition>,
    #[serde(default)]
    keyless: bool,
    #[serde(default)]
    unsaved: bool,
    file: Option<FileFrom>,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "lowercase")]
enum FileFrom {
    Target,
    Source,
    Program,
    Script,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| load("combinations"));

/// A port whose place is not yet a line, and whose message is not yet redacted.
pub struct Opening {
    pub role: Role,
    pub via: Option<String>,
    pub weight: u8,
    pub message: String,
    pub span: Span,
}

/// The heaviest and then earliest behaviour for each role and file.
/// `text` gives the source of a span.
pub fn openings<'a>(behaviours: &[Behaviour], text: impl Fn(Span) -> &'a str) -> Vec<Opening> {
    let neighbours = Neighbours::new(behaviours);
    let written = LazyCell::new(|| written_paths(behaviours));
    let saved = LazyCell::new(|| saved_sources(behaviours));
    let mut best = BTreeMap::new();
    for entry in &TABLE.port {
        // A file that the package writes itself is not handed over to it.
        let takes_file = matches!(entry.role, Role::SendsFile | Role::RunsFile);
        let is_own = |path: &String| takes_file && written.contains(path);
        for behaviour in behaviours {
            let Some(flows) = entry.check(behaviour, &neighbours) else {
                continue;
            };
            if entry.unsaved && saved.contains(&behaviour.span) {
                continue;
            }
            let weight = entry.weight - u8::from(entry.weight > 1 && !is_reached(behaviour));
            let rank = (Reverse(weight), behaviour.span);
            for via in entry.files(behaviour, &flows, text(behaviour.span)) {
                let key = (via, entry.role);
                let is_better = best.get(&key).is_none_or(|(known, _)| rank < *known);
                if is_better && !key.0.as_ref().is_some_and(is_own) {
                    let message = render_message(&entry.message, behaviour, &flows);
                    best.insert(key, (rank, message));
                }
            }
        }
    }
    // Roles without a file sort first, so no number of files crowds them out.
    let kept = best.into_iter().take(MAX_PORTS);
    kept.map(|((via, role), ((weight, span), message))| Opening {
        role,
        via,
        weight: weight.0,
        message,
        span,
    })
    .collect()
}

impl Entry {
    fn check<'a>(&self, behaviour: &'a Behaviour, around: &Neighbours) -> Option<Vec<&'a Flow>> {
        let signs_in = |flow: &Flow| flow.authenticates || flow.source.class == Class::OwnKey;
        if behaviour.marks.has(Mark::Illustrative)
            || self.keyless && behaviour.flows.iter().any(signs_in)
        {
            return None;
        }
        let mut conditions = self.conditions.iter();
        conditions.find_map(|condition| condition.check(behaviour, around))
    }

    /// The files that it hands over, or a single `None` for a role that needs no file.
    fn files(&self, behaviour: &Behaviour, flows: &[&Flow], command: &str) -> Vec<Option<String>> {
        let mut words = command.split_whitespace();
        let paths: Vec<&str> = match self.file {
            None => return vec![None],
            Some(FileFrom::Target) => vec![&behaviour.target.name],
            Some(FileFrom::Source) => flows.iter().map(|flow| &*flow.source.name).collect(),
            Some(FileFrom::Program) => words.next().into_iter().collect(),
            Some(FileFrom::Script) => {
                let script = words.skip(1).find(|word| !word.starts_with('-'));
                script.into_iter().collect()
            }
        };
        paths
            .into_iter()
            .filter_map(shared_path)
            .map(Some)
            .collect()
    }
}

/// Whether instructions, a hook or another file lead to it. A script that nothing names may never run.
fn is_reached(behaviour: &Behaviour) -> bool {
    behaviour.stance != Stance::Called || !behaviour.route.is_empty()
}

fn writes(behaviours: &[Behaviour]) -> impl Iterator<Item = &Behaviour> {
    let is_write = |it: &&Behaviour| it.action == Action::Write && it.stance.is_live();
    behaviours.iter().filter(is_write)
}

fn written_paths(behaviours: &[Behaviour]) -> BTreeSet<String> {
    let paths = writes(behaviours).filter_map(|it| shared_path(&it.target.name));
    paths.collect()
}

/// Where the data that is written to files was read or fetched.
fn saved_sources(behaviours: &[Behaviour]) -> BTreeSet<Span> {
    let flows = writes(behaviours).flat_map(|it| &it.flows);
    flows.filter_map(|it| Some(it.hops.first()?.span)).collect()
}

/// One spelling of a path that means the same file to every package.
fn shared_path(text: &str) -> Option<String> {
    // A secret in it is blanked first, since lower case would disguise it.
    let unquoted = redact(text).replace(['"', '\''], "");
    let path = paths::normalise(&unquoted);
    let is_fixed = !path.contains(['$', '{', '…', '*', '<']) && !path.ends_with('/');
    let is_shared = path.starts_with('/') && !path.starts_with("/dev/") || path.starts_with("~/");
    (is_fixed && is_shared).then_some(path)
}
