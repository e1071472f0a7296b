//! The triage queue, for people.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::text::{Layout, MESSAGE_LENGTH, write_rest};
use crate::audit::campaigns::Campaign;
use crate::audit::{Entry, Item, Overview, Row};
use crate::model::{Fold, Verdict};
use crate::policy::reputation::is_about_takedown;
use crate::report::escape::visible;
use crate::report::text::{self, Options};
use crate::report::{Palette, RuleIndex, words};
use crate::support::text::{clip, count, shortlist};

const ITEMS_SHOWN: usize = 20;
const NAMES_SHOWN: usize = 3;

pub fn write(
    out: &mut dyn Write,
    overview: &Overview,
    rules: &RuleIndex,
    layout: Layout,
) -> io::Result<()> {
    let (options, palette) = (layout.options, layout.options.palette);
    let items = overview.queue();
    let queued: usize = items.iter().map(|item| item.rows.len()).sum();
    let decided = overview.rows.iter().filter(|row| row.is_decided).count();
    let (heading, waiting) = (palette.strong("triage queue:"), count(queued, "skill"));
    write!(out, "{heading} {waiting} waiting")?;
    if items.len() < queued {
        write!(out, " in {}", count(items.len(), "item"))?;
    }
    writeln!(out, ", {decided} decided")?;
    let mut writer = Writer {
        out,
        overview,
        rules,
        options,
    };
    if layout.is_filtered {
        let rows = overview.by_urgency();
        rows.iter().try_for_each(|row| writer.skill(row, &[]))?;
    } else {
        let (shown, rest) = items.split_at(items.len().min(options.limit(ITEMS_SHOWN)));
        shown.iter().try_for_each(|item| writer.item(item))?;
        write_rest(out, rest.len(), palette)?;
    }
    if (queued > 0 || layout.is_filtered && !overview.rows.is_empty()) && !options.verbose {
        let hints = [
            "`skillvet report --db FILE --path SKILL --verbose` shows a skill's evidence",
            "`skillvet decide taken-down SKILL --db FILE --reason TEXT` settles it; --campaign ID, a campaign",
        ];
        for hint in &hints[..if queued > 0 { 2 } else { 1 }] {
            writeln!(out, "  {}", palette.faint(hint))?;
        }
    }
    writeln!(out)
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    overview: &'a Overview<'a>,
    rules: &'a RuleIndex<'a>,
    options: Options,
}

impl<'a> Writer<'a> {
    fn item(&mut self, item: &Item) -> io::Result<()> {
        let (first, rest) = (item.rows[0], &item.rows[1..]);
        match item
            .campaign
            .filter(|_| rest.iter().any(|row| !row.is_nested))
        {
            Some(campaign) => self.campaign(campaign, item)?,
            None if self.options.verbose => {}
            None => return self.skill(first, rest),
        }
        match self.options.verbose {
            true => item.rows.iter().try_for_each(|row| self.skill(row, &[])),
            false => Ok(()),
        }
    }

    fn campaign(&mut self, campaign: &Campaign, item: &Item) -> io::Result<()> {
        let first = item.rows[0];
        let publishers = item
            .rows
            .iter()
            .filter_map(|row| row.listing.publisher.clone());
        let publishers = Vec::from_iter(BTreeSet::from_iter(publishers));
        let downloads = item.rows.iter().filter_map(|row| row.listing.downloads);
        let removed = campaign.members.iter().filter(|one| one.removed).count();
        let remarks = [
            Some(count(item.rows.len(), "skill")),
            (!publishers.is_empty()).then(|| format!("by {}", shortlist(&publishers, NAMES_SHOWN))),
            downloads
                .reduce(u64::saturating_add)
                .map(|all| format!("{all} downloads")),
            (removed > 0).then(|| format!("{removed} more taken down")),
        ];
        let title = format!("campaign {}: {}", campaign.id, campaign.title);
        heading(
            self.out,
            (Some(item.rank), first.verdict),
            &title,
            remarks,
            self.options.palette,
        )?;
        if !self.options.verbose {
            // The title is about the widest link, which not every member has.
            let widest = campaign.links.iter().take(1).flat_map(|link| &link.skills);
            let widest: BTreeSet<_> = widest.map(|witness| &witness.path).collect();
            let example = item.rows.iter().find(|row| widest.contains(&row.path));
            self.reason(example.unwrap_or(&first), true)?;
        }
        Ok(())
    }

    /// `nested` are the flagged packages in it that get no line of their own.
    fn skill(&mut self, row: &Row, nested: &[&Row]) -> io::Result<()> {
        let entry = self.entry(row)?;
        let listing = &row.listing;
        let remarks = [
            listing.publisher.as_ref().map(|name| format!("by {name}")),
            listing.version.as_ref().map(|it| format!("version {it}")),
            (listing.downloads).map(|downloads| format!("{downloads} downloads")),
            row.campaign
                .as_ref()
                .map(|(id, _)| format!("campaign {id}")),
            (!nested.is_empty())
                .then(|| format!("with {}", count(nested.len(), "flagged package"))),
            row.is_marked.then(|| "follows a takedown".to_owned()),
            (!entry.skill.complete).then(|| "incomplete".to_owned()),
            (entry.skill.ledger.llm.as_ref().and_then(|it| it.unread()))
                .map(|_| "not read by the model".to_owned()),
            (entry.decision).map(|made| format!("{}: {}", made.ruling, made.reason)),
        ];
        heading(
            self.out,
            (row.rank, row.verdict),
            &row.path,
            remarks,
            self.options.palette,
        )?;
        if !self.options.verbose {
            let cause = nested
                .iter()
                .find(|it| Some(&it.path) == entry.skill.verdict_from.as_ref());
            return self.reason(cause.unwrap_or(&row), cause.is_some());
        }
        self.out
            .write_all(&text::details(&entry.skill, self.rules, self.options)?)?;
        writeln!(self.out)
    }

    /// Why the skill is in the queue, in one line.
    fn reason(&mut self, row: &Row, is_named: bool) -> io::Result<()> {
        let skill = self.entry(row)?.skill;
        let finding = |fold: &Fold| format!("{}: {}", fold.first.rule, fold.first.message);
        let reason = words::opening::reason(&skill, finding, |gap| gap.reason.clone());
        let mark = || {
            let mut notes = skill.findings.iter();
            let note = notes.find(|it| is_about_takedown(&it.rule))?;
            Some(format!("{}: {}", note.rule, note.message))
        };
        let Some(reason) = reason.or_else(mark) else {
            return Ok(());
        };
        let reason = clip(&reason, MESSAGE_LENGTH);
        if is_named {
            writeln!(self.out, "{:13}{}", "", visible(&row.path))?;
        }
        writeln!(self.out, "{:13}{}", "", visible(&reason))
    }

    fn entry(&self, row: &Row) -> io::Result<Entry<'a>> {
        self.overview.audit.entry(row.id).map_err(io::Error::other)
    }
}

fn heading(
    out: &mut dyn Write,
    (rank, verdict): (Option<usize>, Verdict),
    title: &str,
    remarks: impl IntoIterator<Item = Option<String>>,
    palette: Palette,
) -> io::Result<()> {
    let remarks: Vec<_> = remarks.into_iter().flatten().collect();
    let rank = rank.map(|rank| format!("{rank}.")).unwrap_or_default();
    let word = palette.verdict(verdict, format!("{:<6}", verdict.as_str().to_uppercase()));
    write!(out, "{rank:>5} {word} {}", palette.strong(visible(title)))?;
    if !remarks.is_empty() {
        let remarks = format!("({})", remarks.join(", "));
        write!(out, " {}", palette.faint(visible(&remarks)))?;
    }
    writeln!(out)
}
