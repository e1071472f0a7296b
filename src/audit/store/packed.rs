//! Results and analyses as their rows hold them. From version 4 on, an analysis is compressed with
//! a fixed dictionary, and a result with its analysis, which it mostly repeats.

use std::borrow::Cow;

use rusqlite::types::{Assign, FromSql, FromSqlError, ToSql, ValueRef};
use rusqlite::{Connection, Row};

use super::{one_row, rows};
use crate::audit::compression::{compress, decompress};
use crate::audit::error::Trouble;
use crate::audit::stored::{Inventory, StoredSkill};
use crate::model::{Skill, Traits};

/// Part of the format: no database could be read after a change to it.
const DICTIONARY: &str = include_str!("dictionary.txt");

/// A query whose first columns are those of a [`PackedSkill`].
macro_rules! select_skills {
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT analyses.id, analyses.result, traits_version, traits, skills.result",
            $columns,
            " FROM skills LEFT JOIN analyses ON analyses.id = analysis ",
            $rest
        )
    };
}
pub(super) use select_skills;

/// One column's JSON.
pub enum Packed {
    /// As earlier versions wrote it, and as a result without an analysis is.
    Plain(String),
    Compressed(Vec<u8>),
}

impl Packed {
    /// A part of an analysis.
    pub fn new(json: &str) -> Self {
        Self::Compressed(compress(json, DICTIONARY))
    }

    /// A skill's result, given the JSON of its analysis.
    pub fn result(json: String, analysis: Option<&str>) -> Self {
        match analysis {
            Some(analysis) => Self::Compressed(compress(&json, analysis)),
            None => Self::Plain(json),
        }
    }

    /// The inverse of [`Packed::new`].
    pub fn json(&self) -> Result<Cow<'_, str>, Trouble> {
        self.json_with(DICTIONARY)
    }

    fn json_with(&self, dictionary: &str) -> Result<Cow<'_, str>, Trouble> {
        Ok(match self {
            Self::Plain(json) => json.into(),
            Self::Compressed(bytes) => decompress(bytes, dictionary)?.into(),
        })
    }

    fn size(&self) -> usize {
        match self {
            Self::Plain(json) => json.len(),
            Self::Compressed(bytes) => bytes.len(),
        }
    }
}

impl FromSql for Packed {
    fn column_result(value: ValueRef) -> Result<Self, FromSqlError> {
        match value {
            ValueRef::Blob(bytes) => Ok(Self::Compressed(bytes.to_vec())),
            _ => String::column_result(value).map(Self::Plain),
        }
    }
}

impl ToSql for Packed {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Plain(json) => json.to_sql(parameter),
            Self::Compressed(bytes) => bytes.to_sql(parameter),
        }
    }
}

pub struct PackedAnalysis {
    pub traits_version: u32,
    pub traits: Packed,
    pub result: Packed,
}

impl PackedAnalysis {
    /// The first columns are `id, result, traits_version, traits`.
    pub(super) fn read(row: &Row) -> Result<Self, Trouble> {
        Ok(Self {
            result: row.get(1)?,
            traits_version: row.get(2)?,
            traits: row.get(3)?,
        })
    }

    pub fn size(&self) -> usize {
        self.result.size() + self.traits.size()
    }

    /// `None` if another release made them in another way.
    pub fn traits(&self) -> Result<Option<Traits>, Trouble> {
        match self.traits_version {
            Traits::VERSION => Ok(serde_json::from_str(&self.traits.json()?)?),
            _ => Ok(None),
        }
    }
}

pub struct PackedSkill {
    /// With its id. A skill that crashed its worker has none.
    pub analysis: Option<(i64, PackedAnalysis)>,
    result: Packed,
}

impl PackedSkill {
    /// From a row of [`select_skills`].
    pub(super) fn read(row: &Row) -> Result<Self, Trouble> {
        let analysis = |id| PackedAnalysis::read(row).map(|analysis| (id, analysis));
        Ok(Self {
            analysis: row.get::<_, Option<i64>>(0)?.map(analysis).transpose()?,
            result: row.get(4)?,
        })
    }

    pub(super) fn with_id(db: &Connection, id: i64) -> Result<Self, Trouble> {
        let sql = select_skills!("", "WHERE skills.id = ?");
        one_row(db, sql, [id], Self::read)
    }

    pub(super) fn at(db: &Connection, path: &str) -> Result<Option<Self>, Trouble> {
        Ok(rows(db, select_skills!("", "WHERE path = ?"), [path], Self::read)?.pop())
    }

    pub fn size(&self) -> usize {
        let analysis = self.analysis.as_ref().map(|(_, own)| own.size());
        self.result.size() + analysis.unwrap_or_default()
    }

    pub fn analysis_id(&self) -> Option<i64> {
        self.analysis.as_ref().map(|(id, _)| *id)
    }

    /// Empty if it has no analysis.
    pub fn analysis_json(&self) -> Result<Cow<'_, str>, Trouble> {
        let json = self.analysis.as_ref().map(|(_, own)| own.result.json());
        json.unwrap_or(Ok("".into()))
    }

    pub fn json(&self) -> Result<Cow<'_, str>, Trouble> {
        self.json_given(&self.analysis_json()?)
    }

    /// For a caller that has the JSON of the analysis already.
    pub fn json_given(&self, analysis: &str) -> Result<Cow<'_, str>, Trouble> {
        self.result.json_with(analysis)
    }

    /// With paths from the mirror's folder.
    pub fn skill(&self) -> Result<Skill, Trouble> {
        parse_skill(&self.json()?)
    }

    /// The same, with the addresses and checksums that its analysis alone keeps.
    pub fn skill_with_inventory(&self) -> Result<Skill, Trouble> {
        let analysis = self.analysis_json()?;
        let mut skill = parse_skill(&self.json_given(&analysis)?)?;
        if self.analysis.is_some() {
            let kept: Inventory = serde_json::from_str(&analysis)?;
            (skill.ledger.addresses, skill.ledger.checksums) = (kept.addresses, kept.checksums);
        }
        Ok(skill)
    }

    /// Empty without an analysis, and `None` if another release made them in another way.
    pub fn traits(&self) -> Result<Option<Traits>, Trouble> {
        match &self.analysis {
            Some((_, analysis)) => analysis.traits(),
            None => Ok(Some(Traits::default())),
        }
    }
}

pub fn parse_skill(json: &str) -> Result<Skill, Trouble> {
    Ok(serde_json::from_str::<StoredSkill>(json)?.into())
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn the_dictionary_is_that_of_version_4() {
        assert_eq!(Sha256::digest(DICTIONARY)[..4], [0xee, 0xdb, 0xe1, 0xa5]);
    }
}
