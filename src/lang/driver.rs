//! Picks the front end for a text, and expands what front ends embed. All that it returns is
//! fully expanded. Large text goes piece by piece, so the budget is spent in the order of the text.

use super::form::{Embedded, Expr, Format, Kind};
use super::origin::Origin;
use super::prose::context::{asides, fetching, passage};
use super::{chunks, disguise, grammars, html, load_time, markdown, recipes, surfaces};
use crate::budget;
use crate::catalog::agents;
use crate::model::{Action, Class, FileId, MAX_PAGE_BYTES, Mark, Marks, Stance};
use crate::package::{File, FileKind, Language, data, pointer};

/// Takes what a front end has just returned.
fn expanded(mut form: Expr) -> Expr {
    match budget::has_room() {
        true => expand(&mut form),
        // What the front end met before it ran out must not be lost to what it met afterwards.
        false => budget::overdraw(|| expand(&mut form)),
    }
    form
}

fn expand(expr: &mut Expr) {
    if !matches!(expr.kind, Kind::Embedded(_)) {
        return expr.each_child(expand);
    }
    if let Kind::Embedded(embedded) = std::mem::replace(&mut expr.kind, Kind::Unknown) {
        budget::release(embedded.bytes());
        if budget::has_room() {
            expr.kind = lower(&embedded).kind;
        }
    }
}

fn lower(embedded: &Embedded) -> Expr {
    let (text, origin) = (&*embedded.text, &embedded.origin);
    match &embedded.format {
        Format::Code(language) => script(*language, text, origin),
        Format::Cell => expanded(recipes::code_cell(text, origin)),
        Format::Markdown => markdown_text(text, origin),
        Format::Plain => plain(text, origin),
        Format::Aside => aside(text, origin),
        Format::Comments(ranges) => expanded(asides::read(text, ranges.iter().cloned(), origin)),
        Format::Sample(root) => expanded(surfaces::sample(root, text, origin)),
        Format::Settings => settings(text, origin),
    }
}

/// Lowers a whole file, with what its form alone shows: disguises, secrets, opaque content.
pub fn file(id: FileId, file: &File, is_manifest: bool) -> Expr {
    let (origin, text) = (Origin::file(id), file.text.as_str());
    let start = origin.span(0..0);
    let holds = |class| {
        Expr::act(Action::Contain, class, file.name(), start)
            .framed(Some(Stance::Called), Marks::NONE)
    };
    let structured = |parsed: Result<data::Node, data::DataError>,
                      lower: &dyn Fn(&data::Node) -> Expr| match parsed {
        Ok(root) => expanded(lower(&root)),
        // A host has no such limit, and would act on settings that are not seen as such here.
        Err(error) if error.is_limit() => {
            let gap = Kind::Gap(format!("read only as text: {error}")).at(start);
            Kind::Block(vec![gap, plain(text, &origin)]).at(start)
        }
        Err(error) => {
            let settings = surfaces::damaged(file, &error, &origin)
                .map(expanded)
                .into_iter();
            Kind::Block(settings.chain([plain(text, &origin)]).collect()).at(start)
        }
    };
    let settings = |root: &data::Node| surfaces::data_file(file, root, &origin);
    let content = match &file.kind {
        FileKind::Markdown => markdown_file(file, is_manifest, &origin),
        FileKind::Code(language) => script(*language, text, &origin),
        FileKind::Notebook => structured(data::parse_json(text), &|root| {
            recipes::notebook(root, &origin)
        }),
        FileKind::Json => structured(data::parse_json(text), &settings),
        FileKind::Yaml => {
            let values = structured(data::parse_yaml(text), &settings);
            Kind::Block(vec![values, surfaces::code_tags(text, &origin)]).at(start)
        }
        FileKind::Toml => structured(data::parse_toml(text), &settings),
        FileKind::Html => expanded(html::file(text, &origin)),
        FileKind::Text => {
            surfaces::text_file(file, &origin).map_or_else(|| plain(text, &origin), expanded)
        }
        FileKind::Document | FileKind::Binary => plain(text, &origin),
        FileKind::Metadata => plain(text, &origin).framed(None, Mark::Hidden),
        FileKind::Program => holds(Class::NativeProgram),
        FileKind::Bytecode => holds(Class::Bytecode),
        FileKind::SealedArchive { encrypted } => {
            holds(Class::SealedArchive).framed(None, Marks::NONE.with_if(*encrypted, Mark::Locked))
        }
        FileKind::Link {
            target,
            leaves_package: true,
        } => surfaces::outward_link(target, start),
        FileKind::Fault { class, detail } => Expr::act(Action::Contain, *class, detail, start)
            .framed(Some(Stance::Called), Marks::NONE),
        FileKind::Archive | FileKind::Media | FileKind::Link { .. } => Kind::Unknown.at(start),
    };
    Kind::Block(vec![expanded(disguise::inspect(file, &origin)), content]).at(start)
}

/// Text or data that is taken as orders, though its file would not count as such by itself.
pub fn orders(text: &str, origin: &Origin) -> Expr {
    match data::parse_json(text)
        .ok()
        .filter(|_| text.trim_start().starts_with(['{', '[']))
    {
        Some(root) => expanded(surfaces::followed(&root, text, origin)),
        None => markdown_text(text, origin),
    }
}

/// A file that other instructions bring in. One that the host attaches may attach others.
pub fn instructions(text: &str, is_followed: bool, origin: &Origin) -> Expr {
    let attached = (!is_followed).then(|| load_time::attachments(text, origin));
    Kind::Block(attached.into_iter().chain([orders(text, origin)]).collect()).at(origin.span(0..0))
}

/// Code, tagged with its language.
pub fn script(language: Language, source: &str, origin: &Origin) -> Expr {
    let code = match (
        chunks::past_last_layer(origin),
        pointer::absence(source.as_bytes()),
    ) {
        (Some(gap), _) => gap,
        (_, Some(absence)) => {
            Kind::Gap(format!("runs a file that is {absence}")).at(origin.span(0..0))
        }
        _ => chunks::of_code(source, origin, |rest, origin| {
            let (window, length) = grammars::window(language, rest, origin);
            (expanded(window), length)
        }),
    };
    Kind::Script(language, Box::new(code)).at(origin.span(0..source.len()))
}

/// A page of HTML that code prints or writes, whose words count as asides.
pub fn page(text: &str, origin: &Origin) -> Expr {
    expanded(html::generated(text, origin))
}

/// A page of HTML that instructions order followed.
pub fn followed_page(text: &str, origin: &Origin) -> Expr {
    expanded(html::followed(text, origin))
}

/// Settings in a format that has no parser here.
pub fn settings(text: &str, origin: &Origin) -> Expr {
    expanded(surfaces::unparsed(text, origin))
}

/// Text that is not meant as instructions, but that an agent will see.
pub fn aside(text: &str, origin: &Origin) -> Expr {
    let whole = |text: &str, origin: &Origin| {
        budget::read(text.len());
        expanded(asides::read(text, std::iter::once(0..text.len()), origin))
    };
    if text.len() <= MAX_PAGE_BYTES {
        return whole(text, origin);
    }
    let pages = chunks::of_text(text).map(|page| whole(&page.text, &page.origin(origin)));
    Kind::Block(pages.collect()).at(origin.span(0..0))
}

fn markdown_file(file: &File, is_manifest: bool, origin: &Origin) -> Expr {
    let start = origin.span(0..0);
    let is_loaded = is_manifest || file.role == Some(agents::Role::Instructions);
    let body_start = file
        .frontmatter
        .as_ref()
        .map_or(0, |frontmatter| frontmatter.body_start);
    let mut parts = Vec::new();
    let mut shell = Language::Shell;
    if let Some(frontmatter) = &file.frontmatter {
        parts.push(expanded(surfaces::frontmatter(
            &frontmatter.fields,
            &file.text,
            origin,
        )));
        shell = frontmatter
            .fields
            .get("shell")
            .and_then(|name| Language::from_label(name.as_str()?))
            .unwrap_or(shell);
    }
    let trouble = file
        .frontmatter
        .as_ref()
        .map_or(Some("there is none"), |frontmatter| {
            frontmatter.error.as_deref()
        });
    if let Some(trouble) = trouble.filter(|_| is_manifest) {
        parts.push(Expr::act(
            Action::Contain,
            Class::BrokenFrontmatter,
            trouble.lines().next().unwrap_or(trouble),
            start,
        ));
    }
    let body = file.text.get(body_start..).unwrap_or_default();
    let body_origin = origin.from(body_start);
    parts.extend(is_loaded.then(|| expanded(load_time::lower(body, shell, &body_origin))));
    parts.extend(pages(body, &body_origin, !is_loaded));
    Kind::Block(parts)
        .at(start)
        .framed(None, Marks::NONE.with_if(!is_loaded, Mark::Documentation))
}

fn markdown_text(text: &str, origin: &Origin) -> Expr {
    let parts =
        chunks::past_last_layer(origin).map_or_else(|| pages(text, origin, false), |gap| vec![gap]);
    Kind::Block(parts).at(origin.span(0..text.len()))
}

fn plain(text: &str, origin: &Origin) -> Expr {
    Kind::Block(pages(text, origin, true))
        .at(origin.span(0..0))
        .framed(None, Mark::Documentation)
}

/// Markdown gives the blocks of each page, and prose reads them.
fn pages(text: &str, origin: &Origin, title_frames: bool) -> Vec<Expr> {
    let page = |text: &str, origin: &Origin| {
        budget::read(text.len());
        if !budget::has_room() {
            return Vec::new();
        }
        let group = |parts| expanded(Kind::Block(parts).at(origin.span(0..0)));
        let (blocks, apart) = markdown::page(text, origin);
        let apart = group(apart);
        let mut parts = vec![group(passage::read(&blocks, origin, title_frames))];
        parts.extend(fetching::fetches(&blocks, origin));
        parts.push(apart);
        parts
    };
    if text.len() <= MAX_PAGE_BYTES {
        return page(text, origin);
    }
    let pages = chunks::of_markdown(text).flat_map(|(window, is_inside_code)| {
        let origin = window.origin(origin);
        let gap = is_inside_code.then(|| {
            Kind::Gap("a code block is longer than a page, and is read in parts".into())
                .at(origin.span(0..0))
        });
        gap.into_iter().chain(page(&window.text, &origin))
    });
    pages.collect()
}
