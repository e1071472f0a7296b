//! Turns help text, which is plain but for its backticks, into Markdown.

use std::fmt::Display;

pub fn prose(text: &str) -> String {
    let escape = |(place, part): (usize, &str)| match place % 2 {
        0 => part.replace('<', "\\<").replace('*', "\\*"),
        _ => part.to_owned(),
    };
    Vec::from_iter(text.split('`').enumerate().map(escape)).join("`")
}

pub fn cell(text: &str) -> String {
    let text = prose(text).replace('|', "\\|");
    text.replace("\n\n", "<br>").replace('\n', " ")
}

pub fn code_list(items: impl IntoIterator<Item = impl Display>, between: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| format!("`{item}`"))).join(between)
}
