//! The dashboard: one page, drawn by the script under `dashboard/` from packed data.
//!
//! No scanned text is ever markup. It travels as compressed JSON in Base64, and the script only
//! makes text nodes of it. Evidence is packed in batches, which the page opens when asked, so
//! neither side holds the evidence of a whole marketplace.

mod addresses;
mod overview;
mod pack;
mod page;
mod skill;

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::json;

pub use overview::{Bar, Changed, Chart, Item, Overview};
pub use pack::Verbatim;
pub use page::Delivery;

use super::json::combinations;
use super::{RuleIndex, VERSION};
use crate::model::{Report, Skill};
use crate::support::text::unfold;
use addresses::Addresses;
use pack::Batches;

/// How many skills are packed together.
const BATCH: usize = 250;

/// What a marketplace knows of a skill.
#[derive(Default)]
pub struct Listing<'a> {
    pub publisher: Option<&'a str>,
    pub version: Option<&'a str>,
    pub downloads: Option<u64>,
    /// The operator's decision, and its reason.
    pub decision: Option<(&'a str, &'a str)>,
    /// The id of its campaign.
    pub campaign: Option<&'a str>,
}

/// A page in the making. It keeps nothing of a skill but packed bytes.
pub struct Dashboard<'a> {
    title: String,
    rules: &'a RuleIndex<'a>,
    fired: BTreeMap<String, serde_json::Value>,
    rows: Batches,
    details: Batches,
}

impl<'a> Dashboard<'a> {
    pub fn new(title: &str, rules: &'a RuleIndex<'a>) -> Self {
        Self {
            title: title.to_owned(),
            rules,
            fired: BTreeMap::new(),
            rows: Batches::new(BATCH * 20),
            details: Batches::new(BATCH),
        }
    }

    pub fn add(&mut self, skill: &Skill, listing: &Listing) -> io::Result<()> {
        for finding in skill.findings.iter().chain(&skill.ledger.set_aside) {
            if !self.fired.contains_key(&finding.rule)
                && let Some(about) = self.rules.get(&finding.rule)
            {
                let (why, remedy) = (unfold(&about.why), unfold(&about.remedy));
                let rule = json!({ "title": about.title, "why": why, "remedy": remedy });
                self.fired.insert(finding.rule.clone(), rule);
            }
        }
        let addresses = Addresses::of(skill);
        let row = skill::Row::of(skill, listing, addresses.joined);
        self.rows.push(&row)?;
        let detail = skill::Detail::of(skill, listing, addresses.uses);
        self.details.push(&detail)
    }

    pub fn write(self, out: &mut dyn Write, overview: &Overview) -> io::Result<()> {
        let whole = overview::Wire {
            version: VERSION,
            title: &self.title,
            batch: BATCH,
            rules: &self.fired,
            combinations: overview.combinations.map(combinations::Wire::from),
            overview,
        };
        let blocks = [
            ("whole", vec![pack::packed(&whole)?]),
            ("rows", self.rows.finish()?),
            ("details", self.details.finish()?),
        ];
        page::write(out, &blocks, overview.delivery)
    }
}

/// The dashboard of one scan.
pub fn write(out: &mut dyn Write, report: &Report, rules: &RuleIndex) -> io::Result<()> {
    let mut dashboard = Dashboard::new(common_folder(report), rules);
    for skill in &report.skills {
        dashboard.add(skill, &Listing::default())?;
    }
    dashboard.write(out, &Overview::of(report))
}

fn common_folder(report: &Report) -> &str {
    let first = report.skills.first().map_or("", |skill| &skill.path);
    let holds_all = |folder: &&str| {
        let is_inside = |rest: &str| rest.is_empty() || rest.starts_with('/');
        let mut skills = report.skills.iter();
        skills.all(|skill| skill.path.strip_prefix(folder).is_some_and(is_inside))
    };
    let parent = |folder: &&'_ str| folder.rfind('/');
    let mut folders = std::iter::successors(Some(first), |folder| Some(&folder[..parent(folder)?]));
    folders.find(holds_all).unwrap_or_default()
}
