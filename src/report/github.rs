//! Annotations for GitHub Actions, as workflow commands.

use std::io::{self, Write};

use super::escape::visible;
use super::words::{self, combinations, llm};
use super::{Palette, Summary};
use crate::model::{Report, Verdict};
use crate::support::text::{clip, count};

/// The runner drops a step's further annotations of each level.
const PER_LEVEL: usize = 10;
/// The runner cuts a message at 4,096 UTF-16 units, which may be two for each character.
const MESSAGE_LENGTH: usize = 2000;
const TARGETS_SHOWN: usize = 8;

struct Annotation<'a> {
    place: Option<(&'a str, usize)>,
    title: &'a str,
    message: String,
}

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let findings = words::worst_first(report);
    let of_level = |verdict| {
        let same = findings
            .iter()
            .filter(move |(_, fold)| fold.first.verdict() == verdict);
        same.map(|(_, fold)| Annotation {
            place: Some((&fold.first.location.file, words::line_in_file(fold.first))),
            title: &fold.first.rule,
            message: words::statement(fold),
        })
    };
    // A gap fails the job too, so it is an error.
    let gaps = words::gaps(report).map(|(gap, digest)| Annotation {
        place: Some((&gap.file, 1)),
        title: "Not inspected",
        message: words::gap_statement(gap, digest),
    });
    let notices = report.policy.notices.iter().map(|notice| Annotation {
        place: None,
        title: "Policy",
        message: notice.message.clone(),
    });
    let opinions = llm::accounts(report).map(|(_, message)| Annotation {
        place: None,
        title: "Model",
        message,
    });
    let observations = words::observation::accounts(report).map(|(_, message)| Annotation {
        place: None,
        title: "Observed",
        message,
    });
    let opinions = observations.chain(opinions);
    let chains = combinations::chains(report).map(|chain| Annotation {
        place: Some((
            &chain.sink.at.file,
            combinations::line_in_file(&chain.sink.at),
        )),
        title: "Possible chain",
        message: combinations::statement(chain, str::to_owned),
    });
    let remarks = notices.chain(gains(report)).chain(chains);
    let remarks = remarks.chain(opinions).chain(of_level(Verdict::Pass));

    let mut left_out = Vec::new();
    for (level, annotations) in [
        (
            "error",
            of_level(Verdict::Block).chain(gaps).collect::<Vec<_>>(),
        ),
        ("warning", of_level(Verdict::Review).collect()),
        ("notice", remarks.collect()),
    ] {
        for annotation in annotations.iter().take(PER_LEVEL) {
            annotation.write(out, level)?;
        }
        if annotations.len() > PER_LEVEL {
            left_out.push(count(annotations.len() - PER_LEVEL, level));
        }
    }
    if !left_out.is_empty() {
        let left_out = left_out.join(", ");
        writeln!(
            out,
            "Left out, past GitHub's limit of {PER_LEVEL} annotations of each level: {left_out}."
        )?;
    }
    for (label, text) in words::footing(report) {
        writeln!(out, "{label}: {}", visible(&text))?;
    }
    for exclusion in &report.excluded {
        writeln!(out, "excluded: {}", visible(&exclusion.pattern))?;
    }
    writeln!(out, "{}", Summary::of(report).line(Palette::Plain))
}

fn gains(report: &Report) -> impl Iterator<Item = Annotation<'_>> {
    report.skills.iter().filter_map(|skill| {
        let change = skill.ledger.change.as_ref()?;
        let first = change.gained.first()?;
        let shifts = words::shifts(change)
            .into_iter()
            .filter(|shift| shift.is_gain);
        let lines: Vec<_> = shifts
            .map(|shift| shift.line(TARGETS_SHOWN, str::to_owned))
            .collect();
        (!lines.is_empty()).then(|| Annotation {
            place: Some((&first.file, first.member.as_ref().map_or(first.line, |_| 1))),
            title: "New capabilities",
            message: format!("{}: {}", skill.path, lines.join("; ")),
        })
    })
}

impl Annotation<'_> {
    fn write(&self, out: &mut dyn Write, level: &str) -> io::Result<()> {
        write!(out, "::{level} ")?;
        if let Some((file, line)) = self.place {
            write!(out, "file={},line={line},", property(file))?;
        }
        let message = clip(&visible(&self.message), MESSAGE_LENGTH).replace('%', "%25");
        writeln!(out, "title={}::{message}", property(self.title))
    }
}

fn property(text: &str) -> String {
    visible(text)
        .replace('%', "%25")
        .replace(':', "%3A")
        .replace(',', "%2C")
}
