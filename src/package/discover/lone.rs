//! Tells a `SKILL.md` from what a server sends in its place.

use std::sync::LazyLock;

use regex::Regex;

use crate::package::data::{Node, parse_json, parse_yaml};
use crate::package::layout::LAYOUT;
use crate::package::{frontmatter, pointer};
use crate::support::pattern;

/// Longer than a bare status line, and shorter than a useful skill.
const NOTICE_BYTES: usize = 80;
/// Room for a login page's links and footer, as Markdown.
const PAGE_BYTES: usize = 2000;

/// What `text` is, if it is plainly not a skill. Anything whose frontmatter names or describes it may be one.
pub(super) fn impostor(text: &str) -> Option<String> {
    const YAML: &str = "YAML, such as a server's error message";
    let is_named = |fields: &Node| fields.get("name").or(fields.get("description")).is_some();
    let text = text.trim();
    if !text.starts_with("---") {
        return plain_impostor(text);
    }
    let Some(front) = frontmatter::parse(text) else {
        let is_data = |fields: Node| !fields.entries().is_empty() && !is_named(&fields);
        return parse_yaml(text).is_ok_and(is_data).then(|| YAML.into());
    };
    match text.get(front.body_start..).unwrap_or_default().trim() {
        _ if is_named(&front.fields) => None,
        "" => Some(YAML.into()),
        body => plain_impostor(body),
    }
}

/// Whether it is a short page, with no code, that asks for a login or reports an error.
fn is_notice_page(text: &str) -> bool {
    static TITLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"(?i)\A\W*({})\W*\z", LAYOUT.notices.titles)));
    static REQUEST: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"(?im)^\W*({})", LAYOUT.notices.requests)));
    text.len() <= PAGE_BYTES
        && !text.contains('`')
        && (text.lines().take(1).any(|line| TITLE.is_match(line)) || REQUEST.is_match(text))
}

fn plain_impostor(text: &str) -> Option<String> {
    static PAGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?is)\A(<!--.*?-->\s*|<\?xml[^>]*>\s*)*<(!doctype\s+html|html|head|body)[\s>]")
    });
    static PART_OF_PAGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\A<(meta|script|title|link|h1|div|center|a)[\s>]|<(form|input)\s|</(form|body|html)>",
        )
    });
    static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^#{1,6} "));
    static NOTICE: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!("(?i){}", LAYOUT.notices.status)));
    let has_heading = || HEADING.is_match(text);
    let what = if text.is_empty() {
        "empty"
    } else if let Some(absence) = pointer::absence(text.as_bytes()) {
        return Some(format!("a pointer to a file that is {absence}"));
    } else if text.starts_with(['{', '[']) && parse_json(text).is_ok() {
        "JSON, such as a server's error message"
    } else if PAGE.is_match(text) || PART_OF_PAGE.is_match(text) && !has_heading() {
        "a web page, such as a login page; for a repository, write git+URL"
    } else if (text.starts_with("<?xml") || text.starts_with("<Error>")) && !has_heading() {
        "XML, such as a server's error message"
    } else if text.len() <= NOTICE_BYTES && NOTICE.is_match(text) && !has_heading() {
        "a server's error message"
    } else if is_notice_page(text) {
        "a login page or a server's error message"
    } else {
        return None;
    };
    Some(what.to_owned())
}
