//! What a report says of an audit: the chosen skills in order, and what they show together.
//! It holds a few words for each skill. Evidence is read from the store as it is written out.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::campaigns::{self, Listings, Subject, Survey};
use super::filter::{any_of, is_named};
use super::statistics::Statistics;
use super::store::PackedSkill;
use super::{Audit, AuditError, Changed, Entry, Filter, Takedown, Trouble, content, queue};
use crate::graph::{self, Node};
use crate::model::{Confidence, Listing, Report, Severity, Skill, Traits, Verdict};
use crate::policy::reputation;

pub struct Overview<'a> {
    pub audit: &'a Audit,
    /// The skills that pass the filter, in the order of a scan.
    pub rows: Vec<Row>,
    /// How many skills the audit holds.
    pub total: usize,
    /// All of a scan's report but its skills. The risk links are those of the whole audit.
    pub frame: Report,
    /// What has to do with the chosen skills.
    pub survey: Survey,
    /// `None` when there is no earlier run to compare with.
    pub changes: Option<Vec<Changed>>,
    /// The run that `changes` are counted from. Zero stands for the earlier runs of shards.
    pub since: i64,
    pub statistics: Statistics,
    pub notices: Vec<String>,
}

pub struct Row {
    pub id: i64,
    pub path: String,
    pub name: String,
    pub verdict: Verdict,
    pub listing: Listing,
    /// The id of its campaign, and how many members that has.
    pub campaign: Option<(String, usize)>,
    /// The place of its item in the whole audit's triage queue, from 1.
    pub rank: Option<usize>,
    pub is_decided: bool,
    pub is_complete: bool,
    /// It lies in another package, and was published with that.
    pub is_nested: bool,
    /// It or its publisher has to do with a takedown.
    pub is_marked: bool,
    /// How many of its findings are notes, and how many policy set aside.
    pub notes: usize,
    pub suppressed: usize,
    strongest: Option<(Verdict, Severity, Confidence)>,
    is_admitted: bool,
    archive: Option<String>,
    digest: String,
    return_of: Option<String>,
}

impl Row {
    /// The order of the queue, and then of the rest.
    pub fn urgency(&self) -> impl Ord + '_ {
        let queued = self.rank.map(|rank| (rank, self.is_nested));
        (queued.is_none(), queued, self.weight())
    }

    /// What to take down first: the worst harm from known hands, then the surest, then what
    /// reaches the most people.
    pub(super) fn weight(&self) -> impl Ord + '_ {
        let spread = self.campaign.as_ref().map(|(_, members)| *members);
        let harm = (self.verdict, self.is_marked, self.strongest);
        let weight = (harm, self.listing.downloads, spread);
        (self.is_decided, Reverse(weight), &self.path)
    }
}

impl<'a> Overview<'a> {
    pub fn new(audit: &'a Audit, filter: &Filter) -> Result<Self, AuditError> {
        let mirror = &audit.run.details.mirror;
        let mut notices = audit.notices();
        let mut statistics = Statistics::new(&audit.rules);
        let (mut rows, traits) = read(audit, filter, &mut statistics, &mut notices)?;
        let total = rows.len();
        let mut frame = audit.run.details.frame();
        let (mut survey, outermost) = compare(&rows, traits, &removed(audit, &rows)?, &mut frame);
        place(&mut rows, &survey, &outermost);
        check(filter, audit, &survey)?;

        let since = (filter.since.map(i64::from).or(audit.run.previous)).unwrap_or_default();
        let mut changes = audit.changes(since)?;
        changes.iter_mut().for_each(|c| c.relocate(mirror));
        changes.retain(|change| any_of(&filter.movements, |kind| *kind == change.kind));
        let moved: FxHashSet<_> = changes.iter().map(|change| &change.path).collect();
        let present: FxHashSet<_> = rows.iter().map(|row| &row.path).collect();
        let is_gone: Vec<_> = changes.iter().map(|c| !present.contains(&c.path)).collect();
        rows.retain(|row| {
            let campaign = row.campaign.as_ref().map(|(id, _)| id);
            row.is_admitted
                && any_of(&filter.campaigns, |id| Some(id) == campaign)
                && (filter.movements.is_empty() || moved.contains(&row.path))
        });
        if let Some(limit) = filter.limit {
            rows.sort_by(|a, b| a.urgency().cmp(&b.urgency()));
            rows.truncate(limit);
            rows.sort_by(|a, b| (a.path != *mirror, &a.path).cmp(&(b.path != *mirror, &b.path)));
        }

        let chosen: FxHashSet<_> = rows.iter().map(|row| row.path.as_str()).collect();
        let mut is_gone = is_gone.into_iter();
        changes.retain(|change| match is_gone.next() {
            Some(true) => filter.admits_removed(&change.path, change.before, mirror),
            _ => chosen.contains(&*change.path),
        });
        changes.sort_by_key(|change| (change.kind, Reverse(change.after.or(change.before))));
        let is_chosen =
            |member: &campaigns::Member| !member.removed && chosen.contains(&*member.path);
        // One whose members are all removed has no skill to be chosen by.
        survey.campaigns.retain(|campaign| {
            !filter.is_narrowing()
                || filter.campaigns.contains(&campaign.id)
                || campaign.members.iter().any(is_chosen)
        });
        survey.copies.retain(|copy| is_chosen(&copy.skill));
        survey.lookalikes.retain(|twin| is_chosen(&twin.skill));

        if rows.len() < statistics.overall.any_finding.total {
            statistics = Statistics::new(&audit.rules);
            for skill in audit.unpack_each(rows.iter().map(|row| row.id), PackedSkill::skill) {
                statistics.add(&skill?);
            }
        }
        Ok(Self {
            audit,
            total,
            frame,
            survey,
            changes: audit.run.previous.map(|_| changes),
            since,
            statistics,
            notices,
            rows,
        })
    }

    /// Each chosen skill with its evidence, read when it is asked for.
    pub fn entries(&self) -> impl Iterator<Item = Result<(&Row, Entry<'a>), AuditError>> {
        self.entries_by(PackedSkill::skill)
    }

    /// The same, with the skills' addresses and checksums.
    pub fn entries_with_inventory(
        &self,
    ) -> impl Iterator<Item = Result<(&Row, Entry<'a>), AuditError>> {
        self.entries_by(PackedSkill::skill_with_inventory)
    }

    fn entries_by(
        &self,
        unpack: fn(&PackedSkill) -> Result<Skill, Trouble>,
    ) -> impl Iterator<Item = Result<(&Row, Entry<'a>), AuditError>> {
        let ids = self.rows.iter().map(|row| row.id);
        let skills = self.rows.iter().zip(self.audit.unpack_each(ids, unpack));
        skills.map(|(row, skill)| Ok((row, self.audit.entry_of(skill?))))
    }

    /// The chosen skills, most urgent first. Those with a decision come last.
    pub fn by_urgency(&self) -> Vec<&Row> {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by(|a, b| a.urgency().cmp(&b.urgency()));
        rows
    }
}

/// Counts in `statistics` each skill that the filter admits by itself.
fn read(
    audit: &Audit,
    filter: &Filter,
    statistics: &mut Statistics,
    notices: &mut Vec<String>,
) -> Result<(Vec<Row>, Vec<Traits>), AuditError> {
    let (mut rows, mut traits) = (Vec::new(), Vec::new());
    let (mut broken, mut outdated) = (Vec::new(), 0);
    let ids = audit.ids()?;
    // Traits that cannot be read count as another release's.
    let unpack = |packed: &PackedSkill| Ok((packed.skill()?, packed.traits().ok().flatten()));
    for (&id, unpacked) in ids
        .iter()
        .zip(audit.unpack_each(ids.iter().copied(), unpack))
    {
        let (skill, own) = unpacked?;
        let entry = audit.entry_of(skill);
        let is_admitted = filter.admits(&entry, &audit.run.details.mirror);
        let Entry { skill, decision } = entry;
        if is_admitted {
            statistics.add(&skill);
        }
        outdated += usize::from(own.is_none());
        traits.push(own.unwrap_or_default());
        broken.extend((skill.ledger.facts.has_broken_listing).then(|| skill.path.clone()));
        rows.push(Row {
            id,
            digest: content::digest(&skill),
            is_nested: false,
            is_marked: skill
                .findings
                .iter()
                .any(|it| reputation::is_about_takedown(&it.rule)),
            return_of: (skill.ledger.facts.return_of.as_ref()).map(|path| audit.show(path)),
            strongest: skill.findings.iter().map(|f| f.strength()).max(),
            notes: skill.tally().1,
            suppressed: skill.ledger.set_aside.len(),
            path: skill.path,
            name: skill.name,
            verdict: skill.verdict,
            listing: skill.ledger.facts.listing,
            campaign: None,
            archive: skill.ledger.archive,
            rank: None,
            is_decided: decision.is_some(),
            is_complete: skill.complete,
            is_admitted,
        });
    }
    notices.extend(broken.first().map(|first| {
        let count = broken.len();
        format!(
            "{count} of the mirror's metadata files cannot be understood; the first is in {first}"
        )
    }));
    notices.extend((outdated > 0).then(|| {
        format!("campaigns and chains leave out what another release analysed ({outdated} of the skills); run the audit again")
    }));
    Ok((rows, traits))
}

/// The takedowns whose skills the audit no longer holds, with paths as reports show them.
fn removed(audit: &Audit, rows: &[Row]) -> Result<Vec<Takedown>, AuditError> {
    let present: FxHashSet<_> = rows.iter().map(|row| (&row.path, &row.digest)).collect();
    let mut takedowns = audit.takedowns()?;
    for takedown in &mut takedowns {
        let archive = takedown.particulars.archive.iter_mut();
        (archive.chain([&mut takedown.path])).for_each(|path| *path = audit.show(path));
    }
    takedowns.retain(|one| !present.contains(&(&one.path, &one.digest)));
    Ok(takedowns)
}

/// Returns the survey, and for each row the one that it was published in.
fn compare(
    rows: &[Row],
    traits: Vec<Traits>,
    removed: &[Takedown],
    frame: &mut Report,
) -> (Survey, Vec<usize>) {
    // Where a path was used again, a return is of what was removed.
    let paths = rows.iter().map(|row| &row.path).zip(0..);
    let paths = paths.chain(removed.iter().map(|one| &one.path).zip(rows.len()..));
    let has_returns = rows.iter().any(|row| row.return_of.is_some());
    let places: FxHashMap<_, usize> = paths.filter(|_| has_returns).collect();
    let subjects = rows.iter().zip(&traits).map(|(row, traits)| Subject {
        path: &row.path,
        name: &row.name,
        archive: row.archive.as_deref(),
        verdict: row.verdict,
        publisher: row.listing.publisher.as_deref(),
        downloads: row.listing.downloads,
        return_of: row
            .return_of
            .as_ref()
            .and_then(|path| places.get(path).copied()),
        ..Subject::unlisted(traits)
    });
    let mut subjects: Vec<_> = subjects.collect();
    let nodes = subjects.iter().map(|subject| Node {
        path: subject.path,
        name: subject.name,
        archive: subject.archive,
        verdict: subject.verdict,
        ports: &subject.traits.ports,
    });
    frame.combinations = Some(graph::combine(&nodes.collect::<Vec<_>>()));
    subjects.extend(removed.iter().map(|one| Subject {
        path: &one.path,
        name: &one.name,
        archive: one.particulars.archive.as_deref(),
        verdict: one.verdict,
        publisher: one.publisher.as_deref(),
        is_removed: true,
        ..Subject::unlisted(&one.particulars.traits)
    }));
    let listings = Listings::of(&subjects);
    (campaigns::find(&subjects, &listings), listings.outermost)
}

/// Gives each row its campaign and its place in the queue.
fn place(rows: &mut [Row], survey: &Survey, outermost: &[usize]) {
    let mut campaigns = FxHashMap::default();
    for campaign in &survey.campaigns {
        let members = campaign.members.iter().filter(|one| !one.removed);
        campaigns.extend(members.map(|one| (&one.path, campaign)));
    }
    for (index, row) in rows.iter_mut().enumerate() {
        let campaign = campaigns.get(&row.path);
        row.campaign = campaign.map(|own| (own.id.clone(), own.members.len()));
        row.is_nested = outermost[index] != index;
    }
    queue::rank(rows, outermost);
}

/// A mistyped name would otherwise read as good news.
fn check(filter: &Filter, audit: &Audit, survey: &Survey) -> Result<(), AuditError> {
    let is_rule = |name: &&String| audit.rules.iter().any(|about| is_named(&about.id, name));
    let is_campaign = |id: &&String| survey.campaigns.iter().any(|known| known.id == **id);
    let last = audit.run.id;
    let problem = if let Some(name) = filter.rules.iter().find(|name| !is_rule(name)) {
        format!("no rule is named `{name}`; `skillvet rules` lists them")
    } else if let Some(id) = filter.campaigns.iter().find(|id| !is_campaign(id)) {
        format!("the audit has no campaign `{id}`; `skillvet report` lists them")
    } else if let Some(run) = filter.since.filter(|run| i64::from(*run) > last) {
        format!("there is no run {run}; the last is {last}")
    } else {
        return Ok(());
    };
    Err(AuditError::Unknown(problem))
}
