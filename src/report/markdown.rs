//! A job summary or pull-request comment.
//!
//! Scanned text appears only inside code spans and fences, where no mention, link, image or tag is live.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::escape::visible;
use super::words::{self, acceptance, combinations, llm};
use super::{Palette, Summary};
use crate::model::{Finding, Fold, Report, Skill};
use crate::support::text::{clip, count};

/// A GitHub comment holds 65,536 characters, which is less than a job summary does.
const MAX_BYTES: usize = 60_000;
const TEXT_LENGTH: usize = 300;
const CELL_LENGTH: usize = 100;
const ROWS_SHOWN: usize = 30;
const ITEMS_SHOWN: usize = 20;
const TARGETS_SHOWN: usize = 10;

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut skills: Vec<_> = report.skills.iter().collect();
    skills.sort_by_key(|skill| {
        Reverse((skill.verdict, skill.findings.first().map(Finding::strength)))
    });

    let mut page = Page::default();
    let incomplete = if report.is_complete() {
        ""
    } else {
        ", incomplete"
    };
    page.add(format!("## skillvet: {}{incomplete}\n\n", report.verdict()));
    page.add(format!("{}\n\n", Summary::of(report).line(Palette::Plain)));
    page.add_list(preamble(report), "line");
    page.add(table(&skills));
    for skill in skills {
        page.add_skill(skill);
    }
    if let Some(combinations) = &report.combinations {
        let headline = combinations::headline(combinations);
        page.add(format!("### Combinations\n\n{headline}\n\n"));
        let chains = combinations.chains.iter();
        let items = chains.map(|chain| combinations::statement(chain, code));
        page.add_list(items.collect(), "chain");
    }
    let entries = acceptance::entries(report, false, |_| true);
    if !entries.is_empty() {
        let advice = acceptance::ADVICE;
        let entries = entries[..entries.len().min(ITEMS_SHOWN)].join("\n");
        page.add(format!("{advice}:\n\n```toml\n{entries}```\n\n"));
    }
    out.write_all(page.text.as_bytes())?;
    if page.left_out > 0 {
        let lines = count(page.left_out, "line");
        writeln!(
            out,
            "\n**Left out for length: {lines} about milder results.** The JSON report has them all.\n"
        )?;
    }
    if !report.skills.is_empty() {
        writeln!(out, "Trust tiers: {}.", words::gates_not_run(report))?;
    }
    Ok(())
}

#[derive(Default)]
struct Page {
    text: String,
    left_out: usize,
}

impl Page {
    /// Once something does not fit, nothing milder may take its place.
    fn add(&mut self, text: String) {
        if self.left_out == 0 && self.text.len() + text.len() <= MAX_BYTES {
            self.text += &text;
        } else {
            self.left_out += text.lines().filter(|line| !line.is_empty()).count();
        }
    }

    fn add_list(&mut self, items: Vec<String>, noun: &str) {
        for item in items.iter().take(ITEMS_SHOWN) {
            self.add(format!("- {item}\n"));
        }
        if items.len() > ITEMS_SHOWN {
            self.add(format!(
                "- Left out: {}\n",
                count(items.len() - ITEMS_SHOWN, noun)
            ));
        }
        if !items.is_empty() {
            self.add("\n".into());
        }
    }

    fn add_skill(&mut self, skill: &Skill) {
        let mut serious = skill.folds();
        serious.retain(|fold| fold.first.is_notable());
        let [findings, apart] = [false, true].map(|is_apart| {
            let alike = serious
                .iter()
                .filter(|fold| fold.first.is_apart() == is_apart);
            Vec::from_iter(alike.map(finding_item))
        });
        let gaps = skill.gaps.iter().map(|gap| {
            let digest = skill
                .digest_for(gap)
                .map(|digest| format!(", digest `{digest}`"));
            format!(
                "**not inspected** {}{}",
                code(&words::gap_statement(gap, None)),
                digest.unwrap_or_default()
            )
        });
        let gaps: Vec<_> = gaps.collect();
        let shifts = skill.ledger.change.iter().flat_map(words::shifts);
        let shifts: Vec<_> = shifts
            .map(|shift| shift.line(TARGETS_SHOWN, code))
            .collect();
        let opinions = llm::lines(skill).into_iter();
        let opinions = opinions.chain(words::observation::lines(skill));
        let opinions: Vec<_> = opinions
            .map(|(label, text)| format!("{label}: {}", code(&text)))
            .collect();
        if serious.is_empty() && gaps.is_empty() && shifts.is_empty() && opinions.is_empty() {
            return;
        }
        self.add(format!("### {}: {}\n\n", code(&skill.path), skill.verdict));
        self.add_list(findings, "milder finding");
        self.add_list(gaps, "gap");
        self.add_list(opinions, "line");
        let undeclared = skill.undeclared.iter().map(words::undeclared);
        let undeclared = undeclared.map(|act| format!("**not declared** {}", code(&act)));
        self.add_list(undeclared.collect(), "line");
        if !apart.is_empty() {
            self.add(format!(
                "{} ({}):\n\n",
                words::APART_HEADING,
                words::APART_MEANING
            ));
        }
        self.add_list(apart, "milder finding");
        if !shifts.is_empty() {
            self.add("Capabilities:\n\n".into());
        }
        self.add_list(shifts, "line");
    }
}

fn preamble(report: &Report) -> Vec<String> {
    let footing = words::footing(report).into_iter();
    let mut items: Vec<_> = footing
        .map(|(label, text)| format!("{label}: {}", code(&text)))
        .collect();
    let mut add = |label: &str, text: &str| items.push(format!("**{label}** {}", code(text)));
    for gap in &report.gaps {
        add("not inspected", &words::gap_statement(gap, None));
    }
    for notice in &report.policy.notices {
        add("notice", &notice.message);
    }
    for exclusion in &report.excluded {
        add("excluded", &exclusion.pattern);
    }
    for path in report
        .comparison
        .iter()
        .flat_map(|comparison| &comparison.removed)
    {
        add("removed", path);
    }
    items
}

fn table(skills: &[&Skill]) -> String {
    if skills.is_empty() {
        return String::new();
    }
    let mut table = "| Verdict | Skill | Tier | Details |\n|---|---|---|---|\n".to_owned();
    // Renderers disagree on how a pipe is escaped inside code in a cell.
    let cell = |text: &str| code(&clip(&visible(text).replace('|', "\\u{7c}"), CELL_LENGTH));
    for skill in skills.iter().take(ROWS_SHOWN) {
        let change = skill
            .ledger
            .change
            .iter()
            .map(|change| match &change.previous_path {
                Some(path) => format!("renamed from {}", cell(path)),
                None => change.kind.to_string(),
            });
        let (findings, notes) = skill.tally();
        let counted = [(findings, "finding"), (notes, "note")];
        let counted = counted
            .into_iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, noun)| count(n, noun));
        let details: Vec<_> = change.chain(counted).chain(words::tallies(skill)).collect();
        let (verdict, tier) = (skill.verdict, skill.ledger.trust.tier);
        table += &format!(
            "| {verdict} | {} | {tier} | {} |\n",
            cell(&skill.path),
            details.join(", ")
        );
    }
    if skills.len() > ROWS_SHOWN {
        table += &format!(
            "\nLeft out of the table: {}.\n",
            count(skills.len() - ROWS_SHOWN, "skill")
        );
    }
    table + "\n"
}

fn finding_item(fold: &Fold) -> String {
    let finding = fold.first;
    let others = words::also_at(fold, code).map(|places| format!("; also at {places}"));
    let others = others.unwrap_or_default();
    let worse = if words::is_worse(finding) {
        format!("; {}", words::WORSE)
    } else {
        String::new()
    };
    let opinion = llm::remark(finding).map(|remark| format!("; the model says {}", code(&remark)));
    let opinion = opinion.unwrap_or_default();
    format!(
        "**{}** {} at {} ({}){others}{worse}{opinion}",
        finding.verdict(),
        code(&fold.message()),
        code(&words::place(finding)),
        code(&finding.rule),
    )
}

/// A code span. Backticks are spelled out, so that nothing can close it.
fn code(text: &str) -> String {
    match clip(&visible(text).replace('`', "\\u{60}"), TEXT_LENGTH) {
        text if text.is_empty() => "` `".to_owned(),
        // Some renderers take a backslash as escaping the closing backtick.
        text if text.ends_with('\\') => format!("` {text} `"),
        text => format!("`{text}`"),
    }
}
