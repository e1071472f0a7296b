//! The page's markup, and the policy that lets it run its own script and nothing else.

use std::io::{self, Write};

use base64::prelude::*;
use serde::Serialize;
use sha2::{Digest, Sha256};

macro_rules! assets {
    ($($name:literal),+) => { [$(include_str!(concat!("../../../dashboard/src/", $name))),+] };
}

const STYLES: [&str; 3] = assets!["base.css", "parts.css", "views.css"];
/// Each module comes after those that it imports.
const MODULES: [&str; 23] = assets![
    "dom.js",
    "data.js",
    "history.js",
    "notice.js",
    "parts.js",
    "addresses.js",
    "shell.js",
    "decisions.js",
    "decide.js",
    "harm.js",
    "entry.js",
    "overview.js",
    "evidence.js",
    "campaigns.js",
    "list.js",
    "filters.js",
    "item.js",
    "queue.js",
    "chains.js",
    "picture.js",
    "graph.js",
    "changes.js",
    "main.js"
];

/// How the page reaches its reader.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// It makes no request.
    #[default]
    File,
    /// It sends decisions to the server that it came from.
    Served,
}

/// `blocks` holds Base64 alone, which cannot end an element.
pub fn write(
    out: &mut dyn Write,
    blocks: &[(&str, Vec<String>)],
    delivery: Delivery,
) -> io::Result<()> {
    // Lines are rejoined because a browser hashes the text after it has changed CRLF to LF.
    let style: Vec<_> = STYLES.iter().flat_map(|sheet| sheet.lines()).collect();
    let (style, script) = (style.join("\n"), script());
    let hash = |text: &str| BASE64_STANDARD.encode(Sha256::digest(text));
    let requests = match delivery {
        Delivery::File => "",
        Delivery::Served => "; connect-src 'self'",
    };
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'{requests}",
        hash(&script),
        hash(&style),
    );
    writeln!(
        out,
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>skillvet</title>
<style>{style}</style>
</head>
<body>
<p class="empty">This report is drawn by its own script. If nothing appears, allow JavaScript, or use --format text.</p>"#
    )?;
    for (name, batches) in blocks {
        for batch in batches {
            writeln!(
                out,
                r#"<script type="text/plain" class="{name}">{batch}</script>"#
            )?;
        }
    }
    writeln!(
        out,
        "<script type=\"module\">{script}</script>\n</body>\n</html>"
    )
}

/// The modules as one, so that building needs no bundler. Their top-level names all differ.
fn script() -> String {
    let mut in_import = false;
    let lines = MODULES
        .iter()
        .flat_map(|module| module.lines())
        .filter(|line| {
            let is_import = in_import || line.starts_with("import ");
            in_import = is_import && !line.ends_with(';');
            !is_import
        });
    let lines = lines.map(|line| line.strip_prefix("export ").unwrap_or(line));
    lines.collect::<Vec<_>>().join("\n")
}
