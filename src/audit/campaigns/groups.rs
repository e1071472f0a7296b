//! Joins links into campaigns.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use petgraph::unionfind::UnionFind;

use super::links::Tie;
use super::listings::Listings;
use super::{Campaign, Link, LinkKind, Member, Subject, Witness};
use crate::model::{MAX_RELATED, Verdict};
use crate::support::text::shortened;

/// Honest authors do publish a doubtful skill two or three times. A group with no blocked
/// member must be larger than that.
const MIN_UNBLOCKED: usize = 5;
const ID_LENGTH: usize = 8;
const TITLE_LENGTH: usize = 60;

pub fn campaigns(subjects: &[Subject], ties: Vec<Tie>, listings: &Listings) -> Vec<Campaign> {
    let mut sets = UnionFind::new(subjects.len());
    for pair in ties.iter().flat_map(|tie| tie.skills.windows(2)) {
        sets.union(pair[0].0, pair[1].0);
    }
    let mut groups: BTreeMap<usize, Vec<Tie>> = BTreeMap::new();
    for tie in ties {
        groups
            .entry(sets.find_mut(tie.skills[0].0))
            .or_default()
            .push(tie);
    }
    let described = groups
        .into_values()
        .map(|ties| describe(subjects, ties, listings));
    let mut campaigns: Vec<_> = described
        .filter(|campaign| {
            campaign.blocked() > 0
                || campaign.members.len() >= MIN_UNBLOCKED
                || campaign
                    .links
                    .iter()
                    .any(|link| link.kind == LinkKind::Return)
        })
        .collect();
    campaigns.sort_by_cached_key(|campaign| {
        (
            Reverse((campaign.blocked(), campaign.members.len())),
            campaign.id.clone(),
        )
    });
    campaigns
}

fn describe(subjects: &[Subject], mut ties: Vec<Tie>, listings: &Listings) -> Campaign {
    // Returns come last, so that they leave a campaign its id.
    ties.sort_by_key(|tie| {
        (
            tie.kind == LinkKind::Return,
            Reverse(tie.skills.len()),
            tie.kind,
        )
    });
    let members: BTreeSet<_> = ties
        .iter()
        .flat_map(|tie| &tie.skills)
        .map(|one| one.0)
        .collect();
    let publishers = members
        .iter()
        .filter_map(|index| subjects[*index].publisher);
    let publishers: BTreeSet<_> = publishers.collect();
    let related = publishers
        .iter()
        .flat_map(|publisher| &listings.by_publisher[publisher]);
    let related = related.filter(|index| !members.contains(index) && !subjects[**index].is_removed);
    let related = related
        .take(MAX_RELATED)
        .map(|index| subjects[*index].member());

    let widest = &ties[0];
    let identity = format!(
        "{} {} {}",
        <&str>::from(widest.kind),
        widest.key,
        widest.evidence
    );
    let link = |tie: &Tie| Link {
        kind: tie.kind,
        evidence: tie.evidence.clone(),
        skills: tie
            .skills
            .iter()
            .map(|(index, at)| Witness {
                path: subjects[*index].path.to_owned(),
                at: at.map(|at| subjects[*index].locate(at)),
            })
            .collect(),
    };
    Campaign {
        id: blake3::hash(identity.as_bytes()).to_hex()[..ID_LENGTH].to_owned(),
        title: title(widest, subjects),
        related: related.collect(),
        members: members
            .iter()
            .map(|index| subjects[*index].member())
            .collect(),
        links: ties.iter().map(link).collect(),
    }
}

fn title(widest: &Tie, subjects: &[Subject]) -> String {
    let evidence = shortened(&widest.evidence, TITLE_LENGTH);
    match widest.kind {
        LinkKind::Destination => format!("Contacts {evidence}"),
        LinkKind::Payload => format!("Carries {evidence}"),
        LinkKind::Publisher => format!("Published by {evidence}"),
        LinkKind::Return => format!("Returns of {evidence}"),
        LinkKind::NearDuplicate => format!("Copies of {}", subjects[widest.skills[0].0].name),
    }
}

impl Campaign {
    pub fn blocked(&self) -> usize {
        let is_blocked = |member: &&Member| member.verdict == Verdict::Block;
        self.members.iter().filter(is_blocked).count()
    }
}
