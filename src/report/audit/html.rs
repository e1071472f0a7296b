//! An audit as the dashboard.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::statistics::{ODDS, Table, ratio, tables};
use super::{capability_diff, remarks};
use crate::audit::{self, Overview};
use crate::report::RuleIndex;
use crate::report::html::{self, Bar, Changed, Chart, Dashboard, Item, Listing, Verbatim};
use crate::support::date::timestamp;

pub use crate::report::html::Delivery;

pub fn write(
    out: &mut dyn Write,
    overview: &Overview,
    rules: &RuleIndex,
    delivery: Delivery,
) -> io::Result<()> {
    let run = &overview.audit.run;
    let mut dashboard = Dashboard::new(&run.details.mirror, rules);
    for entry in overview.entries_with_inventory() {
        let (row, entry) = entry.map_err(io::Error::other)?;
        let listing = Listing {
            publisher: row.listing.publisher.as_deref(),
            version: row.listing.version.as_deref(),
            downloads: row.listing.downloads,
            decision: (entry.decision).map(|made| (made.ruling.as_str(), made.reason.as_str())),
            campaign: row.campaign.as_ref().map(|(id, _)| id.as_str()),
        };
        dashboard.add(&entry.skill, &listing)?;
    }

    let mut whole = html::Overview::of(&overview.frame);
    let finished = format!("{}, finished {}", run.id, timestamp(run.finished));
    whole.facts.insert(0, ("run".to_owned(), finished));
    if overview.changes.is_some() && overview.since > 0 {
        let since = format!("run {}", overview.since);
        whole.facts.insert(1, ("changes since".to_owned(), since));
    }
    whole.notices.extend(remarks(overview));
    whole.delivery = delivery;
    let database = overview.audit.database().to_string_lossy();
    whole.database = (delivery == Delivery::File).then(|| Verbatim(&database));
    whole.queue = Some(queue(overview));
    whole.survey = Some(&overview.survey);
    whole.changes = (overview.changes.as_ref()).map(|all| all.iter().map(changed).collect());
    whole.charts = tables(&overview.statistics).iter().map(chart).collect();
    dashboard.write(out, &whole)
}

fn queue<'a>(overview: &'a Overview) -> Vec<Item<'a>> {
    let numbers: FxHashMap<_, usize> = overview.rows.iter().map(|row| row.id).zip(0..).collect();
    let items = overview.queue().into_iter().map(|item| Item {
        campaign: item.campaign.map(|campaign| campaign.id.as_str()),
        rows: item.rows.iter().map(|row| numbers[&row.id]).collect(),
    });
    items.collect()
}

fn changed(change: &audit::Changed) -> Changed {
    let findings = change.findings.iter().map(|(_, message)| message.clone());
    let cause = (change.is_same_content)
        .then(|| "same content: rules, policy or advisories made the difference".to_owned());
    Changed {
        before: change.before,
        after: change.after,
        remarks: findings.chain(cause).collect(),
        ..Changed::new(
            change.kind.as_str(),
            &change.path,
            Some(&capability_diff(change)),
        )
    }
}

/// One bar for each of the table's shares. With several columns, each row is a group of bars.
fn chart(table: &Table) -> Chart {
    let mut note = "Shares of skills, with 95% intervals.".to_owned();
    if let Some(odds) = table.odds {
        let odds = odds.map(ratio);
        note += &format!(
            " Odds ratio: {} for {}, {} {}.",
            odds[0], ODDS[0], odds[1], ODDS[1]
        );
    }
    let bar = |share: &audit::statistics::Share| Bar {
        count: share.count,
        total: share.total,
        interval: (share.total > 0)
            .then(|| share.interval().into())
            .map(|bounds: [f64; 2]| bounds.map(rounded)),
    };
    let rows = table.rows.iter();
    Chart {
        title: table.title,
        note,
        series: table.columns,
        rows: rows
            .map(|(label, shares)| (label.clone(), shares.iter().map(bar).collect()))
            .collect(),
    }
}

/// To what a screen can show, since the last digits differ between systems.
fn rounded(share: f64) -> f64 {
    (share * 1e5).round() / 1e5
}
