//! What `--llm-dry-run` shows in place of a report. Requests are read one package at a time.

use std::io::{self, Write};

use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::escape::{Source, visible, write_json};
use super::words::llm;
use super::{Palette, VERSION};
use crate::llm::{Fate, Preview, PreviewRequest, Stage};
use crate::model::{Skill, Verdict};
use crate::support::text::count;

const SCHEMA: u32 = 1;

#[derive(Default, Serialize)]
struct Totals {
    escalated: usize,
    requests: usize,
    cached: usize,
    repeats: usize,
    over_budget: usize,
    estimated_tokens: u64,
    max_reply_tokens: u64,
}

impl Totals {
    fn of(stage: &Stage) -> io::Result<Self> {
        let mut totals = Self::default();
        for preview in stage.previews()? {
            totals.escalated += 1;
            for request in preview?.requests {
                match request.fate {
                    Fate::Cached => totals.cached += 1,
                    Fate::Repeat => totals.repeats += 1,
                    Fate::OverBudget => totals.over_budget += 1,
                    Fate::Send => {
                        totals.requests += 1;
                        totals.estimated_tokens += request.estimated_tokens;
                        totals.max_reply_tokens += request.max_reply_tokens;
                    }
                }
            }
        }
        Ok(totals)
    }
}

/// The line that ends a dry run.
pub fn summary(stage: &Stage, scanned: usize) -> io::Result<String> {
    let totals = Totals::of(stage)?;
    let mut line = format!(
        "dry run, nothing sent: {} of {} escalated; {}, about {} tokens in and at most {} out",
        totals.escalated,
        count(scanned, "skill"),
        count(totals.requests, "request"),
        totals.estimated_tokens,
        totals.max_reply_tokens,
    );
    for (n, words) in [
        (totals.cached, "in the cache"),
        (totals.repeats, "the same as another"),
        (totals.over_budget, "over the budget"),
    ] {
        line.extend((n > 0).then(|| format!("; {n} more {words}")));
    }
    Ok(line)
}

pub fn write_text(
    out: &mut dyn Write,
    stage: &Stage,
    scanned: usize,
    palette: Palette,
) -> io::Result<()> {
    let used = stage.account();
    for preview in stage.previews()? {
        let Preview {
            path,
            escalated_for,
            problem,
            requests,
            ..
        } = preview?;
        writeln!(out, "{}", palette.strong(visible(&path)))?;
        if !escalated_for.is_empty() {
            writeln!(out, "  signs: {}", visible(&escalated_for.join("; ")))?;
        }
        if let Some(problem) = problem {
            writeln!(out, "  not sent: {}", visible(&problem))?;
        }
        for (index, request) in requests.iter().enumerate() {
            write!(
                out,
                "  request {} of {}, about {} tokens: ",
                index + 1,
                requests.len(),
                request.estimated_tokens
            )?;
            match request.fate {
                Fate::Cached => writeln!(out, "in the cache")?,
                Fate::Repeat => writeln!(out, "the same as an earlier one")?,
                Fate::OverBudget => writeln!(out, "over the budget")?,
                Fate::Send => write_request(out, &used.endpoint, request, palette)?,
            }
        }
        writeln!(out)?;
    }
    for (label, text) in llm::troubles(&used) {
        writeln!(out, "{label}: {}", visible(&text))?;
    }
    writeln!(out, "{}", summary(stage, scanned)?)
}

/// Messages are shown line by line behind a gutter, and every other field as JSON.
fn write_request(
    out: &mut dyn Write,
    endpoint: &str,
    request: &PreviewRequest,
    palette: Palette,
) -> io::Result<()> {
    let verb = if endpoint.contains(' ') || !endpoint.contains("://") {
        "to"
    } else {
        "POST"
    };
    writeln!(out, "{verb} {}", visible(endpoint))?;
    let message = |out: &mut dyn Write, role: &str, content: &Value| {
        writeln!(out, "    {}", palette.strong(format!("{role} message:")))?;
        let text = Source::new(content.as_str().unwrap_or_default()).text;
        text.lines()
            .try_for_each(|line| writeln!(out, "    {} {line}", palette.gutter("|")))
    };
    for (key, value) in request.body.as_object().into_iter().flatten() {
        match (key.as_str(), value.as_array()) {
            ("system", _) => message(out, key, value)?,
            ("messages", Some(messages)) => {
                for item in messages {
                    message(
                        out,
                        item["role"].as_str().unwrap_or_default(),
                        &item["content"],
                    )?;
                }
            }
            _ => writeln!(
                out,
                "    {} {}",
                palette.strong(format!("{key}:")),
                visible(&value.to_string())
            )?,
        }
    }
    Ok(())
}

#[derive(Serialize)]
struct Wire<'a> {
    schema: u32,
    version: &'a str,
    dry_run: bool,
    endpoint: &'a str,
    scanned: usize,
    summary: Totals,
    notices: &'a [String],
    #[serde(serialize_with = "stream")]
    skills: &'a Stage,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_escalated: Option<Vec<Unsent<'a>>>,
}

#[derive(Serialize)]
struct Unsent<'a> {
    path: &'a str,
    verdict: Verdict,
}

fn stream<S: Serializer>(stage: &Stage, serializer: S) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(None)?;
    for preview in stage.previews().map_err(S::Error::custom)? {
        list.serialize_element(&preview.map_err(S::Error::custom)?)?;
    }
    list.end()
}

/// An audit holds no list of `skills`, and so names none that it leaves out.
pub fn write_as_json<'a>(
    out: &mut dyn Write,
    stage: &Stage,
    scanned: usize,
    skills: Option<&'a [Skill]>,
) -> io::Result<()> {
    let used = stage.account();
    let unsent = |skills: &'a [Skill]| {
        // In a dry run, only these get an outcome.
        let left_out = skills.iter().filter(|skill| skill.ledger.llm.is_some());
        left_out
            .map(|skill| Unsent {
                path: &skill.path,
                verdict: skill.verdict,
            })
            .collect()
    };
    let document = Wire {
        schema: SCHEMA,
        version: VERSION,
        dry_run: true,
        endpoint: &used.endpoint,
        scanned,
        not_escalated: skills.map(unsent),
        summary: Totals::of(stage)?,
        notices: &used.notices,
        skills: stage,
    };
    write_json(out, &document)
}
