//! Cuts a file into the passages within which one word bears on another.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::catalog::reach::REACH;
use crate::catalog::settings::SETTINGS;
use crate::catalog::surfaces::SURFACES;
use crate::package::data::{Node, Value};
use crate::package::{File, FileKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Sentences,
    Code,
}

/// A paragraph with its inline code, a code block, a setting, or a line of a program.
pub type Passage = Vec<(Form, String)>;

pub fn of(file: &File) -> Vec<Passage> {
    let mut passages = Vec::new();
    let literal = file.literal.iter().map(|literal| &literal.text);
    match (&file.kind, file.parsed()) {
        (_, Some(root)) => settings(&root, Form::Code, &mut passages),
        (FileKind::Markdown, _) => {
            let frontmatter = file.frontmatter.as_ref();
            if let Some(frontmatter) = frontmatter {
                settings(&frontmatter.fields, Form::Code, &mut passages);
            }
            let start = frontmatter
                .filter(|it| it.error.is_none())
                .map_or(0, |it| it.body_start);
            markdown(file.text.get(start..).unwrap_or_default(), &mut passages);
        }
        (FileKind::Text | FileKind::Html | FileKind::Document | FileKind::Metadata, _) => {
            let paragraph = |text: &str| vec![(Form::Sentences, text.to_owned())];
            passages.extend(file.text.split("\n\n").map(paragraph));
        }
        _ => {
            let texts = literal.chain([&file.text]);
            let line = |line: &str| {
                let is_remark = ["# ", "// ", "/** ", "* "]
                    .iter()
                    .any(|sign| line.trim_start().starts_with(sign));
                vec![(
                    if is_remark {
                        Form::Sentences
                    } else {
                        Form::Code
                    },
                    line.to_owned(),
                )]
            };
            passages.extend(texts.flat_map(|text| text.lines().map(line)));
        }
    }
    passages
}

/// What a host acts on in a package's manifest, as it installs and loads the plugin.
pub fn of_manifest(file: &File) -> Vec<Passage> {
    let Some(root) = file.parsed() else {
        return of(file);
    };
    let mut passages = Vec::new();
    for (key, value) in root.entries() {
        if !REACH.development_keys.has(key) {
            settings(value, form_under(key), &mut passages);
            continue;
        }
        let scripts = value.entries().iter();
        for (_, script) in scripts.filter(|(name, _)| SURFACES.lifecycle_scripts.has(name)) {
            settings(script, Form::Code, &mut passages);
        }
    }
    passages
}

fn form_under(key: &str) -> Form {
    match REACH.descriptive_keys.has_any_case(key) || SETTINGS.prompts.has(&format!(".{key}")) {
        true => Form::Sentences,
        false => Form::Code,
    }
}

fn settings(node: &Node, form: Form, passages: &mut Vec<Passage>) {
    match &node.value {
        Value::Scalar(text) => passages.push(vec![(form, text.clone())]),
        Value::List(items) => items.iter().for_each(|item| settings(item, form, passages)),
        Value::Map(entries) => {
            for (key, value) in entries {
                passages.push(vec![(Form::Sentences, key.clone())]);
                settings(value, form_under(key), passages);
            }
        }
    }
}

fn markdown(text: &str, passages: &mut Vec<Passage>) {
    let parser = Parser::new(text);
    for (_, link) in parser.reference_definitions().iter() {
        let title = link.title.as_deref().unwrap_or_default();
        passages.push(vec![(Form::Sentences, format!("{} {title}", link.dest))]);
    }
    let (mut passage, mut words, mut form) = (Passage::new(), String::new(), Form::Sentences);
    for event in parser {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => words += &text,
            Event::Code(code) => {
                words.extend([" ", &code, " "]);
                passage.push((Form::Code, code.into_string()));
            }
            Event::Start(
                Tag::Link {
                    dest_url, title, ..
                }
                | Tag::Image {
                    dest_url, title, ..
                },
            ) => {
                passage.push((Form::Code, dest_url.into_string()));
                words.extend([" ", &title, " "]);
            }
            Event::Start(Tag::Emphasis | Tag::Strong)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong) => {}
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Link | TagEnd::Image) => {
                words.push(' ')
            }
            other => {
                passage.push((form, std::mem::take(&mut words)));
                passages.push(std::mem::take(&mut passage));
                form = match other {
                    Event::Start(Tag::CodeBlock(_)) => Form::Code,
                    _ => Form::Sentences,
                };
            }
        }
    }
}
