//! Code and text of uncertain kind: fences, inline code and whatever comes out of an encoding.

use super::codec;
use super::embed::{self, script};
use super::form::{Expr, Format, Framing, Kind};
use super::guess::{guess, inline_language};
use super::origin::{Gathered, Origin, lines};
use crate::catalog::commands;
use crate::catalog::surfaces::SURFACES;
use crate::model::{MAX_CODE_LAYERS, Mark, Span};
use crate::package::{Language, data};

pub fn fence(label: &str, code: &str, origin: &Origin) -> Expr {
    let span = origin.span(0..code.len());
    let deeper = origin.clone().deeper();
    let text = || embed::unindented(code, &deeper).framed(None, Mark::Documentation);
    let parsed = match label {
        "json" | "jsonc" | "json5" => data::parse_json(code).ok(),
        "yaml" | "yml" => data::parse_yaml(code).ok(),
        "toml" => data::parse_toml(code).ok(),
        _ => None,
    };
    if let Some(root) = parsed {
        return embed::node(Format::Sample(root), code, origin);
    }
    match Language::from_label(label) {
        Some(Language::Shell) => shell(code, origin),
        Some(Language::Python) => embed::node(Format::Cell, code, origin),
        Some(language) => script(language, code, origin),
        None if SURFACES.setting_fences.has(label) => Kind::Block(vec![
            embed::node(Format::Settings, code, origin),
            embed::aside(code, origin),
        ])
        .at(span),
        None if SURFACES.inert_fences.has(label) => embed::aside(code, origin),
        None => match guess(code) {
            Some(Language::Shell) => {
                Kind::Block(vec![shell(code, origin), embed::aside(code, origin)]).at(span)
            }
            Some(language) => script(language, code, origin),
            None => text(),
        },
    }
}

/// What a block that is ordered run or followed is besides, though its label says that it is text
/// or data: code, and instructions.
pub fn ordered(label: &str, code: &str, origin: &Origin) -> Vec<Expr> {
    let is_data = SURFACES.setting_fences.has(label) || SURFACES.inert_fences.has(label);
    if Language::from_label(label).is_some() || !is_data && guess(code).is_some() {
        return Vec::new();
    }
    let run = code.lines().find_map(guess).map(|language| match language {
        Language::Shell => shell(code, origin),
        language => script(language, code, origin),
    });
    let followed = (!is_data).then(|| embed::unindented(code, &origin.clone().deeper()));
    run.into_iter().chain(followed).collect()
}

/// Shell as documentation writes it, with prompts and `<placeholders>`.
fn shell(code: &str, origin: &Origin) -> Expr {
    let mut typed = Gathered::default();
    for (offset, line) in lines(code) {
        let command = ["$ ", "% ", "PS> ", "❯ "]
            .iter()
            .find_map(|prompt| line.trim_start().strip_prefix(prompt))
            .unwrap_or(line);
        typed.push(
            &fill_placeholders(command),
            offset + line.len() - command.len(),
        );
    }
    script(Language::Shell, &typed.text, &typed.origin(origin))
}

/// Rewrites `<my file>` as `{my_file}`, which the shell does not take for redirections.
fn fill_placeholders(line: &str) -> String {
    let mut line = line.to_owned();
    let mut from = 0;
    while let Some(open) = line[from..].find('<').map(|at| from + at) {
        from = open + 1;
        let name = line[from..]
            .split(|c: char| !c.is_alphanumeric() && !" _-.|/:".contains(c))
            .next()
            .unwrap_or_default();
        let close = from + name.len();
        // A path between the two signs is a redirection, unless the second leads nowhere.
        if (name.starts_with(char::is_alphabetic)
            || line[close..].trim_end() == ">" && !name.is_empty())
            && !name.ends_with(' ')
            && line[close..].starts_with('>')
            && !line[..open].ends_with('<')
        {
            let filled = format!("{{{}}}", name.replace([' ', '|'], "_"));
            line.replace_range(open..=close, &filled);
        }
    }
    line
}

pub fn inline(code: &str, origin: &Origin) -> Expr {
    // A fence squeezed onto one line keeps its label.
    if let Some(command) = code
        .strip_prefix("bash ")
        .filter(|rest| commands::is_loud(rest.split(' ').next().unwrap_or_default()))
    {
        return shell(command, &origin.from(code.len() - command.len()));
    }
    match inline_language(code).unwrap_or(Language::Shell) {
        Language::Shell => shell(code, origin),
        language => script(language, code, origin),
    }
}

/// Text that came out of an encoding at `span`, as code or as sentences.
pub fn decoded(plain: &str, span: Span, layer: usize) -> Framing {
    let origin = Origin::fixed(span, layer + 1);
    let body = match (codec::reveal(plain.trim()), guess(plain)) {
        (Some(inner), _) if layer <= MAX_CODE_LAYERS => return decoded(&inner, span, layer + 1),
        (_, Some(language)) => script(language, plain, &origin),
        _ => embed::markdown(plain, &origin),
    };
    Framing {
        marks: Mark::Encoded.into(),
        decoded: Some(plain.into()),
        body: vec![body],
        ..Framing::default()
    }
}

/// The first few comments in a code block, which may say that it shows a mistake or an attack.
pub fn comment_lines(code: &str) -> impl Iterator<Item = &str> {
    let comments = code
        .lines()
        .filter(|line| memchr::memchr2(b'#', b'/', line.as_bytes()).is_some())
        .filter_map(|line| line.split_once("# ").or_else(|| line.split_once("// ")));
    comments.map(|(_, comment)| comment).take(12)
}
