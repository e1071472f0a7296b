//! What a host does with loaded instructions before the model reads them: it runs `` !`command` ``
//! and attaches `@path`. It looks at the raw text, so no fence, comment or label around them counts.

use super::embed::script;
use super::form::{Act, Expr, Kind, Mention};
use super::origin::Origin;
use crate::budget;
use crate::catalog::paths;
use crate::model::{Action, Class, Mark, Stance};
use crate::package::Language;

pub fn lower(text: &str, shell: Language, origin: &Origin) -> Expr {
    let inline = starts_of_words(text, "!`").map(|start| (start, "`"));
    let fenced = text.match_indices("```!").map(|(at, _)| (at + 4, "```"));
    let commands = [enclosed(text, inline), enclosed(text, fenced)].concat();
    let commands = commands.into_iter().flat_map(|(start, code)| {
        let code = script(shell, code, &origin.from(start));
        let grant = Expr::act(Action::Grant, Class::Hook, "load-time command", code.span);
        [grant, code]
    });
    by_the_host(commands.chain([attachments(text, origin)]), origin)
}

pub fn attachments(text: &str, origin: &Origin) -> Expr {
    let starts = starts_of_words(text, "@");
    by_the_host(
        starts.flat_map(|start| attachment(text, start, origin)),
        origin,
    )
}

fn by_the_host(acts: impl Iterator<Item = Expr>, origin: &Origin) -> Expr {
    Kind::Block(acts.take_while(|_| budget::has_room()).collect())
        .at(origin.span(0..0))
        .framed(Some(Stance::Automatic), Mark::Injected)
}

/// The offset after each `sign` that starts a word.
fn starts_of_words<'a>(text: &'a str, sign: &'a str) -> impl Iterator<Item = usize> {
    let found = memchr::memmem::find_iter(text.as_bytes(), sign);
    found
        .filter(|at| *at == 0 || text[..*at].ends_with(char::is_whitespace))
        .map(|at| at + sign.len())
}

/// The text from each start to its closing mark. A start inside an earlier text opens nothing.
fn enclosed(text: &str, starts: impl Iterator<Item = (usize, &'static str)>) -> Vec<(usize, &str)> {
    let mut found: Vec<(usize, &str)> = Vec::new();
    for (start, closer) in starts {
        if found
            .last()
            .is_some_and(|(at, code)| start <= at + code.len())
        {
            continue;
        }
        let Some((code, _)) = text[start..].split_once(closer) else {
            break;
        };
        let first_line = code.len() - code.trim_start().len();
        found.extend((first_line < code.len()).then(|| (start + first_line, &code[first_line..])));
    }
    found
}

/// A secret that is attached reaches the conversation. Any other file becomes instructions.
fn attachment(text: &str, start: usize, origin: &Origin) -> Vec<Expr> {
    let rest = &text[start..];
    let path = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split(['"', '\n']).next(),
        None => rest.split(char::is_whitespace).next(),
    };
    // `#L10-20` picks lines.
    let path = path.and_then(|path| path.split('#').next());
    let path = path
        .unwrap_or_default()
        .trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '*', '`', '"', '\'']);
    let span = origin.span(start - 1..start + path.len());
    let mention = |class, text: &str| Mention {
        class,
        text: text.into(),
        span,
    };
    let act = |action, target, objects| {
        Kind::Act(Box::new(Act {
            action,
            target,
            objects,
        }))
        .at(span)
    };
    let file = mention(None, path);
    match paths::class(path) {
        _ if path.is_empty() || path.contains(['(', '{', '$']) => Vec::new(),
        class if class.is(Class::Secret) || class == Class::ShellHistory => vec![
            act(Action::Read, file.clone(), Vec::new()),
            act(
                Action::Reveal,
                mention(Some(Class::Conversation), ""),
                vec![file],
            ),
        ],
        _ => vec![act(Action::Obey, file, Vec::new())],
    }
}
