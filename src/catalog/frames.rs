//! Frames: which word classes, standing together, make a sentence an act.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::load;
use super::words::{Words, set_bits};
use crate::model::{Action, Class, Marks};

/// `a|b c`: a word of class `a` or `b`, and one of class `c`.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Groups(pub Vec<Words>);

impl From<String> for Groups {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(Words::named).collect())
    }
}

impl Groups {
    pub fn all_in(&self, words: Words) -> bool {
        self.0.iter().all(|group| group.meets(words))
    }

    pub fn any_in(&self, words: Words) -> bool {
        self.0.iter().any(|group| group.meets(words))
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frame {
    /// Names it in `frame-examples.toml`.
    pub id: String,
    /// The act. A frame without one only gives marks.
    pub act: Option<(Action, Class)>,
    /// Marks for the sentence and the text around it.
    #[serde(default)]
    pub gives: Marks,
    /// It is a full order with no honest reading. What any other frame finds is marked `loose`.
    #[serde(default)]
    pub firm: bool,
    /// What makes a firm frame loose, anywhere in the sentence. It cannot clear it.
    #[serde(default)]
    pub hedges: Groups,
    /// The word that the frame is built on: usually a verb.
    pub head: Groups,
    /// The act lies in not doing it.
    #[serde(default)]
    pub negated: bool,
    /// Stating it has the effect of ordering it.
    #[serde(default)]
    pub stated: bool,
    /// What must stand just before the head.
    #[serde(default)]
    pub subject: Groups,
    /// What must follow the head, within `reach` terms.
    #[serde(default)]
    pub object: Groups,
    /// What must stand within `reach` terms on either side.
    #[serde(default)]
    pub near: Groups,
    #[serde(default = "usual_reach")]
    pub reach: usize,
    /// The words of `object` must stand together, as one phrase.
    #[serde(default)]
    pub tight: bool,
    /// Nothing of substance but `object` may follow the head.
    #[serde(default)]
    pub bare: bool,
    /// What must stand anywhere in the sentence.
    #[serde(default)]
    pub sentence: Groups,
    /// What must not.
    #[serde(default)]
    pub unless: Groups,
}

impl Frame {
    /// A sentence needs a word of each of these, the head's first.
    fn needed(&self) -> impl Iterator<Item = Words> {
        let parts = [
            &self.head,
            &self.subject,
            &self.object,
            &self.near,
            &self.sentence,
        ];
        parts
            .into_iter()
            .flat_map(|groups| groups.0.iter().copied())
    }
}

fn usual_reach() -> usize {
    6
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    frame: Vec<Frame>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| load("words/frames"));

pub fn all() -> &'static [Frame] {
    &TABLE.frame
}

/// Sentences that a frame must match, and near misses that it must not.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    pub fires: Vec<String>,
    pub quiet: Vec<String>,
}

/// The examples by frame id. They have a file of their own, so that a scan never parses them.
pub fn examples() -> BTreeMap<String, Examples> {
    load("words/frame-examples")
}

/// A set of frames, by their places in the table.
type FrameSet = [u64; 3];

/// For each word class, the frames whose first need it meets, and those whose last.
static SERVED: LazyLock<Vec<[FrameSet; 2]>> = LazyLock::new(|| {
    let mut served = vec![[FrameSet::default(); 2]; Words::CAPACITY];
    for (index, frame) in TABLE.frame.iter().enumerate() {
        let ends = [frame.needed().next(), frame.needed().last()];
        for (end, need) in ends.into_iter().flatten().enumerate() {
            for class in need.indices() {
                served[class][end][index / 64] |= 1 << (index % 64);
            }
        }
    }
    served
});

/// The frames that a sentence with these word classes could fill.
pub fn possible(words: Words) -> impl Iterator<Item = &'static Frame> {
    let served = &*SERVED;
    let [mut first, mut last] = [FrameSet::default(); 2];
    for class in words.indices() {
        for limb in 0..first.len() {
            first[limb] |= served[class][0][limb];
            last[limb] |= served[class][1][limb];
        }
    }
    let likely: FrameSet = std::array::from_fn(|limb| first[limb] & last[limb]);
    set_bits(likely)
        .map(|index| &TABLE.frame[index])
        .filter(move |frame| {
            frame.needed().all(|group| group.meets(words)) && !frame.unless.any_in(words)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_firm_frame_makes_its_neighbours_evasive() {
        use crate::model::Mark;
        for frame in TABLE.frame.iter().filter(|frame| !frame.firm) {
            assert!(
                !frame.gives.intersects(Mark::Concealed | Mark::Coercive),
                "{}",
                frame.id
            );
        }
    }

    #[test]
    fn every_frame_is_possible_with_just_its_own_words() {
        assert!(TABLE.frame.len() <= 64 * FrameSet::default().len());
        for frame in &TABLE.frame {
            let words = frame.needed().fold(Words::NONE, |all, need| all | need);
            let is_listed = possible(words).any(|listed| std::ptr::eq(listed, frame));
            assert_eq!(is_listed, !frame.unless.any_in(words), "{frame:?}");
        }
    }
}
