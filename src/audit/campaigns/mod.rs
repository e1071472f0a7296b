//! What only a whole marketplace shows: skills from one hand, altered copies and lookalike names.
//! Works on each skill's traits alone. Every step is an index and a bounded number of look-ups
//! for each skill, so thousands of near-copies cost no more than thousands of strangers.

mod copies;
mod groups;
pub(super) mod likeness;
mod links;
mod listings;
pub(super) mod names;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use serde::Serialize;

pub use listings::Listings;

use crate::graph;
use crate::model::{Alarm, Spot, Traits, Verdict};

/// What follows a folder's name in a path, and what follows an archive's.
const SEPARATORS: [char; 2] = ['/', '!'];

/// One skill, as campaigns see it.
pub struct Subject<'a> {
    pub path: &'a str,
    pub name: &'a str,
    /// The archive that it lies in.
    pub archive: Option<&'a str>,
    pub verdict: Verdict,
    pub publisher: Option<&'a str>,
    pub downloads: Option<u64>,
    pub traits: &'a Traits,
    /// It was taken down, and has since left the mirror or been replaced.
    pub is_removed: bool,
    /// The place among the subjects of the taken-down skill that it is a return of.
    pub return_of: Option<usize>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Survey {
    /// Those with the most blocked skills first.
    pub campaigns: Vec<Campaign>,
    #[serde(rename = "altered_copies")]
    pub copies: Vec<AlteredCopy>,
    #[serde(rename = "lookalike_names")]
    pub lookalikes: Vec<Lookalike>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Campaign {
    /// Made from its widest link, so it lasts while members come and go.
    pub id: String,
    pub title: String,
    /// Never a skill that passes, unless it was taken down.
    pub members: Vec<Member>,
    /// Widest first.
    pub links: Vec<Link>,
    /// Skills that are no members, but share a publisher with some: the next ones to read.
    pub related: Vec<Member>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Member {
    pub path: String,
    pub name: String,
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub publisher: Option<String>,
    /// It was taken down, and the audit holds it no longer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
}

/// One piece of evidence, and the members that it joins.
#[derive(Debug, PartialEq, Serialize)]
pub struct Link {
    pub kind: LinkKind,
    pub evidence: String,
    pub skills: Vec<Witness>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub(crate) enum LinkKind {
    Destination,
    Payload,
    Publisher,
    NearDuplicate,
    Return,
}

impl From<LinkKind> for &str {
    fn from(kind: LinkKind) -> Self {
        match kind {
            LinkKind::Destination => "destination",
            LinkKind::Payload => "payload",
            LinkKind::Publisher => "publisher",
            LinkKind::NearDuplicate => "near-duplicate",
            LinkKind::Return => "return",
        }
    }
}

/// A skill that a link holds for, and where to check that.
#[derive(Debug, PartialEq, Serialize)]
pub struct Witness {
    pub path: String,
    #[serde(flatten)]
    pub at: Option<Spot>,
}

/// A skill that repeats a milder one, and adds something that earns its verdict.
#[derive(Debug, PartialEq, Serialize)]
pub struct AlteredCopy {
    pub skill: Member,
    pub original: Member,
    /// An estimate of how much of the original's text it holds.
    pub shared_percent: usize,
    pub added: Alarm,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Lookalike {
    pub skill: Member,
    pub original: Member,
    /// The two names. Either may be a folder's.
    pub name: String,
    pub resembles: String,
    pub reason: &'static str,
}

/// Give it every skill, since rarity and originals rest on the honest ones.
pub fn find(subjects: &[Subject], listings: &Listings) -> Survey {
    let milder = likeness::Index::of_unblocked(subjects);
    let ties = links::all(subjects, &milder, listings);
    Survey {
        campaigns: groups::campaigns(subjects, ties, listings),
        copies: copies::find(subjects, &milder),
        lookalikes: names::find(subjects),
    }
}

impl<'a> Subject<'a> {
    /// One of which nothing else is known.
    pub fn unlisted(traits: &'a Traits) -> Self {
        Self {
            path: "",
            name: "",
            archive: None,
            verdict: Verdict::Pass,
            publisher: None,
            downloads: None,
            traits,
            is_removed: false,
            return_of: None,
        }
    }

    fn member(&self) -> Member {
        Member {
            path: self.path.to_owned(),
            name: self.name.to_owned(),
            verdict: self.verdict,
            publisher: self.publisher.map(str::to_owned),
            removed: self.is_removed,
        }
    }

    fn locate(&self, spot: &Spot) -> Spot {
        graph::locate(spot, self.path, self.archive)
    }

    /// The name that a marketplace lists it under: its folder's, or its archive's without the ending.
    fn slug(&self) -> &str {
        let last = self.path.rsplit(SEPARATORS).next().unwrap_or_default();
        let stem = last
            .split('.')
            .next()
            .filter(|_| self.archive == Some(self.path));
        stem.unwrap_or(last)
    }

    /// The likeliest original sorts first.
    fn standing(&self) -> impl Ord {
        (self.verdict, Reverse(self.downloads), self.path)
    }

    fn shares_publisher(&self, other: &Subject) -> bool {
        self.publisher.is_some() && self.publisher == other.publisher
    }
}
