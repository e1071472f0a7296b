//! Extracts the text of the XML parts of Office and OpenDocument files.

use crate::package::decode;

/// The beginnings of the names of the parts that a reader of the document is given.
const TEXT_PARTS: &[&str] = &[
    "content.xml",
    "meta.xml",
    "docprops/",
    "ppt/comments/",
    "ppt/notesslides/",
    "ppt/slides/",
    "word/comments",
    "word/document",
    "word/endnotes",
    "word/footer",
    "word/footnotes",
    "word/header",
    "xl/comments",
    "xl/drawings/",
    "xl/sharedstrings",
    "xl/threadedcomments/",
    "xl/worksheets/",
];

/// Elements that hold a piece of a paragraph, so that their end must not split a word.
const RUNS: &[&str] = &[
    "t",
    "r",
    "span",
    "a",
    "instrText",
    "delText",
    "hyperlink",
    "ins",
    "del",
    "smartTag",
    "sdt",
    "sdtContent",
];
const PARAGRAPHS: &[&str] = &["p", "h", "si", "row", "comment", "text"];

pub fn marks_document(member: &str) -> bool {
    matches!(
        member,
        "[Content_Types].xml" | "META-INF/manifest.xml" | "word/document.xml" | "mimetype"
    )
}

/// `None` for other parts, and for anything that only borrows a part's name.
pub fn text_of_part(member: &str, bytes: &[u8]) -> Option<String> {
    let name = member.to_ascii_lowercase();
    if !name.ends_with(".xml") || !TEXT_PARTS.iter().any(|part| name.starts_with(part)) {
        return None;
    }
    decode::text(bytes)
        .filter(|xml| xml.trim_start().starts_with('<'))
        .map(|xml| text_of_xml(&xml))
}

/// All character data, with runs joined and a blank line between paragraphs. Comments and the
/// alternative text of pictures follow at the end.
pub fn text_of_xml(xml: &str) -> String {
    let (mut text, mut asides) = (String::new(), String::new());
    let mut rest = xml;
    while let Some((data, markup)) = rest.split_once('<') {
        // Indentation between elements is not text, but a run of one space is.
        if !(data.contains('\n') && data.trim().is_empty()) {
            push_unescaped(&mut text, data);
        }
        if let Some(section) = markup.strip_prefix("![CDATA[") {
            let (data, after) = section.split_once("]]>").unwrap_or((section, ""));
            text.push_str(data);
            rest = after;
        } else if let Some(section) = markup.strip_prefix("!--") {
            let (comment, after) = section.split_once("-->").unwrap_or((section, ""));
            asides.extend([comment, "\n\n"]);
            rest = after;
        } else if let Some((tag, after)) = markup.split_once('>') {
            separate(&mut text, tag);
            if let Some((description, _)) = tag
                .split_once(" descr=\"")
                .and_then(|(_, value)| value.split_once('"'))
            {
                push_unescaped(&mut asides, description);
                asides.push_str("\n\n");
            }
            rest = after;
        } else {
            rest = markup;
            break;
        }
    }
    push_unescaped(&mut text, rest);
    decode::normalise([text.trim(), asides.trim()].join("\n\n").trim().to_owned())
}

/// Adds the white space that `tag` stands for.
fn separate(text: &mut String, tag: &str) {
    let qualified = tag
        .trim_start_matches('/')
        .split([' ', '\t', '\n', '/'])
        .next()
        .unwrap_or_default();
    let name = qualified.rsplit(':').next().unwrap_or_default();
    let closes = tag.starts_with('/');
    match name {
        "br" | "cr" | "line-break" => text.push('\n'),
        "tab" | "s" => text.push(' '),
        _ if !closes || text.ends_with("\n\n") => {}
        _ if PARAGRAPHS.contains(&name) => {
            text.push_str(if text.ends_with('\n') { "\n" } else { "\n\n" })
        }
        // Formatting, such as `rPr` and its children, stands between the runs of one word.
        _ if RUNS.contains(&name)
            || qualified.starts_with("w:")
            || qualified.starts_with("a:")
            || name == "rPr" => {}
        _ if !text.ends_with('\n') => text.push('\n'),
        _ => {}
    }
}

fn push_unescaped(text: &mut String, data: &str) {
    let mut pieces = data.split('&');
    text.push_str(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (character, rest) = piece
            .split_once(';')
            .and_then(|(name, rest)| Some((entity(name)?, rest)))
            .unwrap_or(('&', piece));
        text.push(character);
        text.push_str(rest);
    }
}

fn entity(name: &str) -> Option<char> {
    match name {
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ => char::from_u32(match name.strip_prefix("#x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        }),
    }
}
