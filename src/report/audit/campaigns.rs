//! Campaigns, altered copies and lookalike names, for people.

use std::collections::BTreeSet;
use std::io::{self, Write};

use crate::audit::campaigns::{Campaign, Member, Survey};
use crate::report::escape::visible;
use crate::report::text::Options;
use crate::report::words::combinations::place;
use crate::support::text::{count, shortlist};

const CAMPAIGNS_SHOWN: usize = 10;
const ROWS_SHOWN: usize = 5;
const NAMES_SHOWN: usize = 4;

pub fn write_text(out: &mut dyn Write, survey: &Survey, options: Options) -> io::Result<()> {
    let palette = options.palette;
    let heading = |out: &mut dyn Write, label: &str, total: usize| match total {
        0 => writeln!(out, "{} none", palette.strong(label)),
        _ => writeln!(out, "{} {total}", palette.strong(label)),
    };
    heading(out, "campaigns:", survey.campaigns.len())?;
    write_some(
        out,
        &survey.campaigns,
        CAMPAIGNS_SHOWN,
        options,
        |out, campaign| write_campaign(out, campaign, options),
    )?;
    writeln!(out)?;
    heading(out, "altered copies:", survey.copies.len())?;
    write_some(out, &survey.copies, ROWS_SHOWN, options, |out, copy| {
        let (skill, original) = (visible(&copy.skill.path), visible(&copy.original.path));
        writeln!(
            out,
            "  - {skill} holds about {}% of {original}, and",
            copy.shared_percent
        )?;
        let added = format!("{} ({})", copy.added.message, place(&copy.added.at));
        writeln!(out, "    {}", visible(&added))
    })?;
    writeln!(out)?;
    heading(out, "lookalike names:", survey.lookalikes.len())?;
    write_some(out, &survey.lookalikes, ROWS_SHOWN, options, |out, one| {
        let line = format!(
            "{} ({}) resembles {} ({}): {}",
            one.name, one.skill.path, one.resembles, one.original.path, one.reason
        );
        writeln!(out, "  - {}", visible(&line))
    })?;
    writeln!(out)
}

/// Writes the first `usual` items, or all when verbose, and says how many are left.
fn write_some<T>(
    out: &mut dyn Write,
    items: &[T],
    usual: usize,
    options: Options,
    write: impl Fn(&mut dyn Write, &T) -> io::Result<()>,
) -> io::Result<()> {
    let (shown, rest) = items.split_at(items.len().min(options.limit(usual)));
    shown.iter().try_for_each(|item| write(out, item))?;
    if !rest.is_empty() {
        let more = format!("and {} more (--verbose shows all)", rest.len());
        writeln!(out, "    {}", options.palette.faint(more))?;
    }
    Ok(())
}

fn write_campaign(out: &mut dyn Write, campaign: &Campaign, options: Options) -> io::Result<()> {
    let palette = options.palette;
    let size = count(campaign.members.len(), "skill");
    let id = palette.strong(format!("campaign {}:", campaign.id));
    let title = visible(&campaign.title);
    writeln!(
        out,
        "\n  {id} {title} ({size}, {} blocked)",
        campaign.blocked()
    )?;
    let paths = |members: &[Member], removed: bool| {
        let chosen = members.iter().filter(|one| one.removed == removed);
        chosen.map(|one| one.path.clone()).collect()
    };
    let publishers = campaign
        .members
        .iter()
        .filter_map(|one| one.publisher.clone());
    let lists: [(_, Vec<_>); 4] = [
        ("members", paths(&campaign.members, false)),
        ("taken down", paths(&campaign.members, true)),
        (
            "publishers",
            BTreeSet::from_iter(publishers).into_iter().collect(),
        ),
        ("also theirs", paths(&campaign.related, false)),
    ];
    for (label, names) in lists.iter().filter(|(_, names)| !names.is_empty()) {
        let names = shortlist(names, options.limit(NAMES_SHOWN));
        writeln!(out, "    {label:<15} {}", visible(&names))?;
    }
    write_some(out, &campaign.links, ROWS_SHOWN, options, |out, link| {
        let (kind, size) = (<&str>::from(link.kind), count(link.skills.len(), "skill"));
        writeln!(out, "    {kind:<15} {} ({size})", visible(&link.evidence))?;
        let places = link.skills.iter().filter_map(|witness| witness.at.as_ref());
        places.take(options.limit(1)).try_for_each(|at| {
            writeln!(
                out,
                "{:20}{} {}",
                "",
                palette.gutter("-->"),
                visible(&place(at))
            )
        })
    })
}
