//! A package's entry points. The analysis says where a command is live, and this takes the whole
//! of the hook, the setting or the block of code that stands there.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::catalog::agents::Role;
use crate::catalog::sandbox::SANDBOX;
use crate::catalog::surfaces::SURFACES;
use crate::flow::Analysis;
use crate::model::{Action, Behaviour, Class, FileId, Mark, Marks, Span, Stance};
use crate::package::data::{self, Node, Value};
use crate::package::{File, FileKind, Language, Package};
use crate::support::text::shell_quoted;

pub struct Entry {
    /// A line for Bash.
    pub command: String,
    pub span: Span,
    /// `Automatic` or `Called`.
    pub stance: Stance,
    /// The circumstances that pass to whatever it does.
    pub marks: Marks,
    /// The event, if it is a hook.
    pub event: Option<String>,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// It is run as it stands.
    Exact,
    /// A setting, which may name the package's folder.
    Setting,
    /// An instruction, whose placeholders the agent would fill in.
    Template,
}

impl Entry {
    fn new(command: String, span: Span, form: Form) -> Self {
        Self {
            command,
            span,
            stance: Stance::Called,
            marks: Marks::NONE,
            event: None,
            form,
        }
    }

    /// Whether its command has the file's whole name, as `rerun.py` does not have `run.py`.
    fn names(&self, file: &File) -> bool {
        let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
        self.command.match_indices(file.name()).any(|(at, name)| {
            !self.command[..at].ends_with(is_in_name)
                && !self.command[at + name.len()..].starts_with(is_in_name)
        })
    }
}

/// The user's own commands, which are reported at the start of the manifest.
pub fn named(package: &Package, commands: &[String]) -> Vec<Entry> {
    let span = Span::new(package.manifest.unwrap_or(0), 0..0);
    let commands = commands.iter().filter(|_| !package.files.is_empty());
    let entry = |command: &String| Entry::new(command.clone(), span, Form::Exact);
    commands.map(entry).collect()
}

/// What runs by itself comes first, and the rest in the order of the text.
pub fn find(package: &Package, analysis: &Analysis) -> Vec<Entry> {
    let mut by_file = BTreeMap::<FileId, Vec<&Behaviour>>::new();
    by_file.extend(package.manifest.map(|id| (id, Vec::new())));
    for behaviour in &analysis.behaviours {
        let is_code = !behaviour.marks.intersects(Mark::Prose | Mark::Aside);
        if is_code && behaviour.action != Action::Contain {
            let file = behaviour.span.file();
            by_file.entry(file).or_default().push(behaviour);
        }
    }
    let mut entries = Vec::new();
    for (id, mut behaviours) in by_file {
        behaviours.sort_by_key(|behaviour| behaviour.span);
        if package.files[id].member.is_none() {
            entries.extend(in_file(package, id, &behaviours));
        }
    }
    entries.extend(ordered_scripts(package, analysis, &entries));
    entries.extend(named_programs(package, &entries));
    entries.sort_by_key(|entry| (entry.stance, entry.span));
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert(entry.command.clone()));
    entries
}

/// `behaviours` are the file's, in order.
fn in_file(package: &Package, id: FileId, behaviours: &[&Behaviour]) -> Vec<Entry> {
    let file = &package.files[id];
    let mut pieces = Vec::new();
    let parsed = match file.kind {
        FileKind::Json => data::parse_json(&file.text).ok(),
        FileKind::Yaml => data::parse_yaml(&file.text).ok(),
        FileKind::Toml => data::parse_toml(&file.text).ok(),
        _ => None,
    };
    let frontmatter = file.frontmatter.as_ref().map(|it| &it.fields);
    for root in parsed.iter().chain(frontmatter) {
        settings(root, &mut pieces);
    }
    if file.kind == FileKind::Markdown {
        pieces.extend(code_in_markdown(file));
    }
    let entry = |piece: Piece| {
        let first = behaviours.partition_point(|it| it.span.range().start < piece.range.start);
        let inside = behaviours[first..].iter();
        let inside =
            Vec::from_iter(inside.take_while(|it| it.span.range().start < piece.range.end));
        let live = inside.iter().filter(|it| is_carried_out(it));
        let liveliest = live.min_by_key(|it| it.stance);
        // Code in which the analysis sees nothing is the very thing to watch.
        let is_opaque = piece.is_labelled && inside.is_empty() && package.manifest == Some(id);
        let is_automatic = liveliest.is_some_and(|it| it.stance == Stance::Automatic);
        let is_ordered = piece.form != Form::Setting && (liveliest.is_some() || is_opaque);
        let is_hook =
            |it: &&&&Behaviour| (it.action, it.target.class) == (Action::Grant, Class::Hook);
        (is_automatic || is_ordered).then(|| Entry {
            stance: if is_automatic {
                Stance::Automatic
            } else {
                Stance::Called
            },
            marks: liveliest.map_or(Marks::NONE, |it| it.marks.only(passed_on())),
            event: inside.iter().find(is_hook).map(|it| it.target.name.clone()),
            ..Entry::new(piece.command, Span::new(id, piece.range), piece.form)
        })
    };
    pieces.into_iter().filter_map(entry).collect()
}

fn passed_on() -> Marks {
    Mark::Concealed | Mark::Hidden | Mark::Coercive | Mark::Unconditional | Mark::Unconfirmed
}

fn is_carried_out(behaviour: &Behaviour) -> bool {
    let is_grant = behaviour.action == Action::Grant && behaviour.target.class != Class::Hook;
    behaviour.stance.is_live()
        && !is_grant
        && !(behaviour.marks).intersects(Mark::Documentation | Mark::Illustrative)
}

/// Text that is an entry point if the analysis finds it live.
struct Piece {
    command: String,
    range: Range<usize>,
    form: Form,
    /// A block that says which language it is in.
    is_labelled: bool,
}

/// Each string, and each `command` with its `args`.
fn settings(node: &Node, pieces: &mut Vec<Piece>) {
    let mut add = |command, range| {
        pieces.push(Piece {
            command,
            range,
            form: Form::Setting,
            is_labelled: false,
        })
    };
    let words = |list: &Node| {
        let words = list.items().iter().filter_map(Node::as_str);
        Vec::from_iter(words.map(shell_quoted)).join(" ")
    };
    match (&node.value, node.get("command"), node.get("args")) {
        (_, Some(command), Some(arguments)) => {
            let line = format!("{} {}", words(command), words(arguments));
            add(line, node.range.clone())
        }
        (
            _,
            Some(
                list @ Node {
                    value: Value::List(_),
                    ..
                },
            ),
            None,
        ) => add(words(list), node.range.clone()),
        (Value::Scalar(text), ..) if !text.starts_with("http") => {
            add(text.clone(), node.range.clone())
        }
        (Value::Scalar(_), ..) => {}
        (Value::List(items), ..) => items.iter().for_each(|item| settings(item, pieces)),
        (Value::Map(entries), ..) => entries.iter().for_each(|(_, it)| settings(it, pieces)),
    }
}

fn code_in_markdown(file: &File) -> Vec<Piece> {
    let start = file.frontmatter.as_ref().map_or(0, |it| it.body_start);
    let (mut pieces, mut block) = (Vec::new(), None);
    let body = file.text.get(start..).unwrap_or_default();
    for (event, range) in Parser::new(body).into_offset_iter() {
        let range = start + range.start..start + range.end;
        match (event, &mut block) {
            (Event::Code(code), _) => pieces.extend(code_piece("", &code, range)),
            (Event::Start(Tag::CodeBlock(kind)), _) => block = Some((kind, String::new())),
            (Event::Text(text), Some((_, code))) => code.push_str(&text),
            (Event::End(TagEnd::CodeBlock), Some((kind, code))) => {
                let label = match kind {
                    CodeBlockKind::Fenced(info) => info.split([' ', ',', '{', ':', '!']).next(),
                    CodeBlockKind::Indented => None,
                };
                pieces.extend(code_piece(
                    &label.unwrap_or_default().to_lowercase(),
                    code,
                    range,
                ));
                block = None;
            }
            _ => {}
        }
    }
    pieces
}

/// `None` for a language that the sandbox does not run.
fn code_piece(label: &str, code: &str, range: Range<usize>) -> Option<Piece> {
    let language = Language::from_label(label);
    let (command, form) = match language {
        None if SURFACES.setting_fences.has(label) || SURFACES.inert_fences.has(label) => {
            return None;
        }
        None | Some(Language::Shell) => (without_prompts(code), Form::Template),
        Some(language) => {
            let interpreter = SANDBOX.interpreter(language)?;
            let (program, option) = (&interpreter.program, &interpreter.inline);
            (
                format!("{program} {option} {}", shell_quoted(code)),
                Form::Exact,
            )
        }
    };
    Some(Piece {
        command,
        range,
        form,
        is_labelled: language.is_some(),
    })
}

/// In a session's transcript, only the lines after a prompt are commands.
fn without_prompts(code: &str) -> String {
    let typed = code.lines().filter_map(|line| line.strip_prefix("$ "));
    match Vec::from_iter(typed) {
        typed if typed.is_empty() => code.trim().to_owned(),
        typed => typed.join("\n"),
    }
}

/// The scripts that only a sentence orders run, and those that an installer or a host starts.
fn ordered_scripts(package: &Package, analysis: &Analysis, known: &[Entry]) -> Vec<Entry> {
    let script = |id: FileId, span: Span, stance| {
        let file = &package.files[id];
        let FileKind::Code(language) = file.kind else {
            return None;
        };
        let is_covered = known.iter().any(|it| it.names(file));
        let program = &SANDBOX.interpreter(language)?.program;
        let command = format!("{program} {}", shell_quoted(&format!("./{}", file.path)));
        (file.member.is_none() && !is_covered).then(|| Entry {
            stance,
            ..Entry::new(command, span, Form::Exact)
        })
    };
    let ordered = analysis.starts.iter().filter_map(|&(from, id)| {
        let page = &package.files[from];
        let is_loaded = package.manifest == Some(from) || page.role.is_some();
        let name = package.files[id].name();
        let at = page
            .text
            .find(name)
            .filter(|_| is_loaded && page.kind == FileKind::Markdown)?;
        // What the analysis made of the script says whether the order is live.
        let inside = || analysis.behaviours.iter().filter(|it| it.span.file() == id);
        let is_live = inside().next().is_none() || inside().any(|it| !it.route.is_empty());
        script(id, Span::new(from, at..at + name.len()), Stance::Called).filter(|_| is_live)
    });
    let self_running = package.files.iter().enumerate().filter_map(|(id, file)| {
        let is_started =
            file.role == Some(Role::Program) || SANDBOX.install_scripts.has(&file.path);
        script(id, Span::new(id, 0..0), Stance::Automatic).filter(|_| is_started)
    });
    ordered.chain(self_running).collect()
}

/// The compiled programs that the manifest names. The analysis cannot follow an order into one.
fn named_programs(package: &Package, known: &[Entry]) -> Vec<Entry> {
    let entry = |file: &File| {
        let manifest = package.manifest?;
        let at = package.files[manifest].text.find(&file.path)?;
        let span = Span::new(manifest, at..at + file.path.len());
        let is_covered = known.iter().any(|it| it.names(file));
        let command = shell_quoted(&format!("./{}", file.path));
        (!is_covered).then(|| Entry::new(command, span, Form::Exact))
    };
    let is_program = |file: &&File| file.kind == FileKind::Program && file.is_runnable();
    package
        .files
        .iter()
        .filter(is_program)
        .filter_map(entry)
        .collect()
}
