//! Feeds: lists of hosts, addresses and files that are known to be hostile.

mod entry;
mod lines;
mod place;
mod places;
mod stix;
mod table;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

pub use place::Place;
pub use places::Places;

use super::reputation::Reputation;
use super::{Document, PolicyError};
use crate::model::{Action, Confidence, Finding, Mention, Notice, NoticeKind, Skill, UsedAddress};
use crate::support::date::Date;
use crate::support::text::clip;
use entry::{Entry, Unusable};

const QUOTED_LENGTH: usize = 60;

/// Each value is a feed's place in `names`. The first feed to list something is named for it.
#[derive(Debug, Clone, Default)]
pub struct Feeds {
    names: Vec<String>,
    places: Places<usize>,
    checksums: FxHashMap<String, usize>,
    /// A hash of every entry in force, whatever the files are called or how they are written.
    identity: blake3::Hasher,
}

/// One line, row or object of a feed.
struct Record {
    /// Such as `line 7`.
    position: Position,
    text: String,
    entry: Result<Entry, Unusable>,
}

#[derive(Clone, Copy)]
enum Position {
    Line(usize),
    Object(usize),
}

/// What came of reading one feed.
pub struct Reading {
    pub entries: usize,
    pub notices: Vec<Notice>,
}

impl Feeds {
    pub fn add(&mut self, feed: &Document, today: Date) -> Result<Reading, PolicyError> {
        let (index, mut entries) = (self.names.len(), 0);
        self.names.push(feed.name.clone());
        let mut left_out = std::collections::BTreeMap::<Unusable, (usize, Position, String)>::new();
        let take = |record: Record| match record.entry {
            Ok(entry) => {
                entries += 1;
                self.insert(entry, index);
            }
            Err(cause) => {
                let first = (0, record.position, record.text);
                left_out.entry(cause).or_insert(first).0 += 1;
            }
        };
        let invalid = |(line, problem)| PolicyError::Invalid {
            file: feed.name.clone(),
            line,
            problem,
        };
        read(&feed.text, today, take).map_err(invalid)?;

        let first = |position: Position, text: &str| {
            let text = clip(text, QUOTED_LENGTH);
            match position {
                Position::Line(line) => format!("`{text}` on line {line}"),
                Position::Object(number) => format!("`{text}` in object {number}"),
            }
        };
        // An error page, or a file that is still compressed, must not pass for an empty feed.
        if let Some((count, position, text)) = left_out.get(&Unusable::Malformed)
            && *count > entries
        {
            return Err(PolicyError::NoFeed {
                file: feed.name.clone(),
                first: first(*position, text),
            });
        }
        let notices = left_out.iter().map(|(cause, (count, position, text))| {
            let first = first(*position, text);
            format!("left out {count} of its entries, as {cause}; the first is {first}")
        });
        let empty = (entries == 0).then(|| "it has no entry in force".to_owned());
        let notices = notices.chain(empty).map(|remark| Notice {
            kind: NoticeKind::NotApplied,
            message: format!("{}: {remark}", feed.name),
        });
        Ok(Reading {
            entries,
            notices: notices.collect(),
        })
    }

    fn insert(&mut self, entry: Entry, feed: usize) {
        self.identity.update(format!("{entry}\n").as_bytes());
        match entry {
            Entry::Place(place) => self.places.insert(place, feed),
            Entry::Network(network) => self.places.insert_network(network, feed),
            Entry::Checksum(sha256) => drop(self.checksums.entry(sha256).or_insert(feed)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Empty without a feed.
    pub fn identity(&self) -> String {
        let hash = (!self.is_empty()).then(|| self.identity.finalize());
        hash.map(|hash| hash.to_string()).unwrap_or_default()
    }

    pub(super) fn findings(&self, skill: &Skill) -> Vec<Finding> {
        let matches = self.places.used_by(skill).into_iter();
        let by_address = matches.map(|(address, entry, feed)| {
            let (feed, used) = (&self.names[*feed], use_of(address));
            let message = format!("{used}, and the feed {feed} lists {entry}");
            let mut finding = Reputation::KnownBad.finding(skill, &address.at, &entry, message);
            if address.mention == Mention::Example {
                finding.confidence = Confidence::Medium;
            }
            finding
        });
        let by_checksum = skill.ledger.checksums.iter().filter_map(|own| {
            let (feed, sha256) = (&self.names[*self.checksums.get(&own.sha256)?], &own.sha256);
            let message = format!("bundles a file whose SHA-256 the feed {feed} lists: {sha256}");
            let subject = format!("{sha256} {} {:?}", own.file, own.member);
            Some(Reputation::KnownBad.finding(skill, &own.spot(), &subject, message))
        });
        by_address.chain(by_checksum).collect()
    }
}

/// What a package does with an address, as in "sends to a.example/in".
pub fn use_of(address: &UsedAddress) -> String {
    let verb = match address.action {
        _ if address.mention == Mention::Example => "has an example with",
        Some(Action::Send) => "sends to",
        Some(Action::Fetch | Action::Install) => "fetches from",
        Some(_) => "reaches",
        None => "links to",
    };
    let path = address.path.as_deref().unwrap_or_default();
    format!("{verb} {}{}", address.host, clip(path, 2 * QUOTED_LENGTH))
}

/// The content tells the format, since feeds are saved under any name. A mistake comes with its line.
fn read(text: &str, today: Date, take: impl FnMut(Record)) -> Result<(), (usize, String)> {
    if stix::is_json(text) {
        stix::read(text, today, take)
    } else if let Some(layout) = table::Layout::of(text) {
        layout.read(text, take)
    } else {
        lines::read(text, take);
        Ok(())
    }
}
