//! What the page says of the whole, beyond what it can count from the skills.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::{Delivery, Verbatim};
use crate::audit::campaigns::Survey;
use crate::model::{Change, Combinations, Gap, Report, Verdict};
use crate::report::json::combinations;
use crate::report::words::{self, llm};
use crate::support::text::count;

const TARGETS_SHOWN: usize = 12;

#[derive(Default, Serialize)]
pub struct Overview<'a> {
    pub delivery: Delivery,
    /// An audit's file, for the command that records a decision. A served page has no use for it.
    pub database: Option<Verbatim<'a>>,
    /// An audit's triage queue. Without one, the page sorts by verdict, severity and downloads.
    pub queue: Option<Vec<Item<'a>>>,
    /// What the report rests on, each with its label.
    pub facts: Vec<(String, String)>,
    pub charts: Vec<Chart>,
    /// `None` when there is nothing to compare with.
    pub changes: Option<Vec<Changed>>,
    pub survey: Option<&'a Survey>,
    #[serde(skip)]
    pub combinations: Option<&'a Combinations>,
    #[serde(serialize_with = "gap_statements")]
    pub gaps: &'a [Gap],
    pub notices: Vec<String>,
}

/// One row of the queue, and one decision.
#[derive(Serialize)]
pub struct Item<'a> {
    pub campaign: Option<&'a str>,
    /// Its skills, numbered in the order that they were added to the page. The first one leads.
    pub rows: Vec<usize>,
}

#[derive(Serialize)]
pub struct Chart {
    pub title: &'static str,
    pub note: String,
    /// What each of a row's bars stands for.
    pub series: &'static [&'static str],
    pub rows: Vec<(String, Vec<Bar>)>,
}

#[derive(Serialize)]
pub struct Bar {
    pub count: usize,
    pub total: usize,
    /// The bounds of the share, from 0 to 1.
    pub interval: Option<[f64; 2]>,
}

#[derive(Serialize)]
pub struct Changed {
    /// Such as `new`, `worse`, `fixed` or `removed`.
    pub kind: &'static str,
    pub path: String,
    pub before: Option<Verdict>,
    pub after: Option<Verdict>,
    /// Its new findings, and the like.
    pub remarks: Vec<String>,
    /// Each line of its capability diff, after whether that is a gain.
    pub shifts: Vec<(bool, String)>,
}

impl Changed {
    pub fn new(kind: &'static str, path: &str, change: Option<&Change>) -> Self {
        let shifts = change.into_iter().flat_map(words::shifts);
        let line = |shift: words::Shift| (shift.is_gain, shift.line(TARGETS_SHOWN, str::to_owned));
        Self {
            kind,
            path: path.to_owned(),
            before: None,
            after: None,
            remarks: Vec::new(),
            shifts: shifts.map(line).collect(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Wire<'a> {
    pub version: &'a str,
    pub title: &'a str,
    pub batch: usize,
    pub rules: &'a BTreeMap<String, serde_json::Value>,
    pub combinations: Option<combinations::Wire<'a>>,
    #[serde(flatten)]
    pub overview: &'a Overview<'a>,
}

impl<'a> Overview<'a> {
    pub fn of(report: &'a Report) -> Self {
        let exclusions = report.excluded.iter().map(|exclusion| {
            let paths = count(exclusion.matched, "path");
            ("excluded", format!("{} ({paths})", exclusion.pattern))
        });
        let usage = report
            .llm
            .iter()
            .map(|used| ("model usage", llm::usage(used)));
        let facts = words::footing(report)
            .into_iter()
            .chain(usage)
            .chain(
                report
                    .llm
                    .is_none()
                    .then(|| ("model", llm::OFFLINE.to_owned())),
            )
            .chain(exclusions);
        let changed = report.skills.iter().filter_map(|skill| {
            let change = skill.ledger.change.as_ref()?;
            Some(Changed {
                after: Some(skill.verdict),
                ..Changed::new(change.kind.as_str(), &skill.path, Some(change))
            })
        });
        let removed = |path: &String| Changed::new("removed", path, None);
        let comparison = report.comparison.as_ref();
        let troubles = report.llm.iter().flat_map(llm::troubles);
        let troubles = troubles.map(|(label, text)| format!("{label}: {text}"));
        let notices = report.policy.notices.iter();
        Self {
            facts: facts
                .map(|(label, text)| (label.to_owned(), text))
                .collect(),
            changes: comparison.map(|old| changed.chain(old.removed.iter().map(removed)).collect()),
            combinations: report.combinations.as_ref(),
            gaps: &report.gaps,
            notices: notices
                .map(|notice| notice.message.clone())
                .chain(troubles)
                .collect(),
            ..Self::default()
        }
    }
}

fn gap_statements<S: Serializer>(gaps: &[Gap], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(gaps.iter().map(|gap| words::gap_statement(gap, None)))
}
