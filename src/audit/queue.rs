//! The triage queue. A campaign, or a skill with the packages inside it, is one item.

use rustc_hash::FxHashMap;

use super::campaigns::Campaign;
use super::{Overview, Row};
use crate::model::Verdict;

/// What one decision settles.
pub struct Item<'a> {
    /// Its place in the whole audit's queue, from 1.
    pub rank: usize,
    pub campaign: Option<&'a Campaign>,
    /// The most urgent first, and a skill before those inside it.
    pub rows: Vec<&'a Row>,
}

impl Overview<'_> {
    /// The items that hold a chosen skill, most urgent first.
    pub fn queue(&self) -> Vec<Item<'_>> {
        let campaigns = self.survey.campaigns.iter();
        let campaigns: FxHashMap<_, _> = campaigns.map(|one| (&one.id, one)).collect();
        let mut rows = self.by_urgency();
        rows.retain(|row| row.rank.is_some());
        let item = |rows: &[_]| {
            let first: &Row = rows[0];
            let campaign = first.campaign.as_ref().filter(|_| !first.is_nested);
            Item {
                rank: first.rank.unwrap_or_default(),
                campaign: campaign.and_then(|(id, _)| campaigns.get(id).copied()),
                rows: rows.to_vec(),
            }
        };
        rows.chunk_by(|a, b| a.rank == b.rank).map(item).collect()
    }
}

/// Gives each waiting row its item's rank. `outermost` has, for each row, the row that it was
/// published in.
pub(super) fn rank(rows: &mut [Row], outermost: &[usize]) {
    let is_waiting = |index: &usize| {
        let row = &rows[*index];
        !row.is_decided && (row.verdict > Verdict::Pass || row.is_marked && !row.is_nested)
    };
    let mut waiting: Vec<_> = (0..rows.len()).filter(is_waiting).collect();
    waiting.sort_by_key(|index| rows[*index].weight());
    let mut ranks = FxHashMap::default();
    let mut rank_of = |index: usize| {
        let (listing, next) = (outermost[index], ranks.len() + 1);
        let campaign = rows[listing].campaign.as_ref().map(|(id, _)| id);
        *ranks.entry(campaign.ok_or(listing)).or_insert(next)
    };
    let ranked: Vec<_> = waiting.iter().map(|at| (*at, rank_of(*at))).collect();
    for (index, rank) in ranked {
        rows[index].rank = Some(rank);
    }
}
