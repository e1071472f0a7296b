//! A proposed grant: as text to paste into a skill's frontmatter, or as JSON.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::VERSION;
use super::escape::{visible, write_json};
use crate::model::{Grant, Verdict};

/// YAML, in which all but `allowed-tools` is a comment.
pub fn write_text(out: &mut dyn Write, grants: &[Grant]) -> io::Result<()> {
    for (index, grant) in grants.iter().enumerate() {
        if index > 0 {
            writeln!(out, "---")?;
        }
        writeln!(out, "# {}", visible(&grant.path))?;
        if grant.verdict > Verdict::Pass {
            writeln!(
                out,
                "# Its verdict is {}: run `skillvet scan` on it before granting anything.",
                grant.verdict
            )?;
        }
        writeln!(
            out,
            "allowed-tools:{}",
            if grant.tools.is_empty() { " []" } else { "" }
        )?;
        for tool in &grant.tools {
            writeln!(out, "  - {}", Value::from(&*visible(tool)))?;
        }
        let unresolved = grant.unresolved.iter();
        let unresolved =
            unresolved.map(|need| format!("{} ({}:{})", need.what, need.file, need.line));
        for (heading, items) in [
            ("Hosts", &grant.hosts),
            ("Paths read", &grant.reads),
            ("Paths written", &grant.writes),
            ("Secrets", &grant.secrets),
            ("Granted now, and not in this proposal", &surplus(grant)),
            ("Not resolved, so not granted", &unresolved.collect()),
        ] {
            if !items.is_empty() {
                writeln!(out, "# {heading}:")?;
            }
            for item in items {
                writeln!(out, "#   {}", visible(item))?;
            }
        }
    }
    Ok(())
}

pub fn write_document(out: &mut dyn Write, grants: &[Grant]) -> io::Result<()> {
    let wire = |grant: &Grant| {
        let unresolved = grant.unresolved.iter();
        let unresolved = unresolved
            .map(|need| json!({ "what": need.what, "file": need.file, "line": need.line }));
        json!({
            "path": grant.path,
            "verdict": grant.verdict,
            "allowed_tools": grant.tools,
            "hosts": grant.hosts,
            "reads": grant.reads,
            "writes": grant.writes,
            "secrets": grant.secrets,
            "surplus": surplus(grant),
            "unresolved": unresolved.collect::<Vec<_>>(),
        })
    };
    let skills: Vec<_> = grants.iter().map(wire).collect();
    write_json(
        out,
        &json!({ "schema": 1, "version": VERSION, "skills": skills }),
    )
}

/// The shape of Claude Code's `settings.json`, for all of the packages together.
pub fn write_settings(out: &mut dyn Write, grants: &[Grant]) -> io::Result<()> {
    let tools: BTreeSet<_> = grants.iter().flat_map(|grant| &grant.tools).collect();
    let hosts: BTreeSet<_> = grants.iter().flat_map(|grant| &grant.hosts).collect();
    let settings = json!({
        "permissions": { "allow": tools },
        "sandbox": { "network": { "allowedDomains": hosts } },
    });
    write_json(out, &settings)
}

fn surplus(grant: &Grant) -> BTreeSet<String> {
    // `Bash(ls:*)` is the older spelling of `Bash(ls *)`.
    let is_needed = |tool: &&String| grant.tools.contains(&tool.replace(":*)", " *)"));
    grant
        .declared
        .iter()
        .filter(|tool| !is_needed(tool))
        .cloned()
        .collect()
}
