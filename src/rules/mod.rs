//! Rules: typed data, matched against behaviours and flows. Knows nothing of the network,
//! and of files only its own.

mod about;
pub mod advice;
mod condition;
mod expand;
mod expression;
mod holding;
mod load;
mod message;
mod nearest;
mod neighbours;
mod source;

pub use about::{About, Example};
pub use condition::Condition;
pub use holding::Place;
pub use message::render as render_message;
pub use nearest::WRONG_ACTION;
pub use neighbours::Neighbours;
pub use source::RuleError;

use crate::model::{Action, Behaviour, Confidence, Flow, Mark, Severity, Stance, Verdict};
use condition::Alternative;

pub struct Rule {
    pub about: About,
    pub file: String,
    pub is_built_in: bool,
    message: String,
    /// What reports say of all its findings in a package, if they show those as one.
    summary: Option<String>,
    /// Rules that say less about the same behaviour, and give way to this one.
    replaces: Vec<String>,
    /// In the order of writing, which decides between equally strong ones.
    alternatives: Vec<Alternative>,
}

/// The built-in rules and the user's own.
pub struct RuleSet {
    rules: Vec<Rule>,
    /// For each action, the places of the rules that can match it, and of their alternatives that can.
    by_action: Vec<Vec<(usize, Vec<usize>)>>,
    /// The name and text of each of the user's own files.
    pub added: Vec<(String, String)>,
}

/// One rule's match on one behaviour.
pub struct Hit<'a> {
    pub about: &'a About,
    pub behaviour: &'a Behaviour,
    /// The flows that the rule asked for.
    pub flows: Vec<&'a Flow>,
    pub severity: Severity,
    pub confidence: Confidence,
    pub message: String,
    pub summary: Option<&'a str>,
    /// Nothing that a host loads can reach it.
    pub is_apart: bool,
    /// The rules that also hold, and gave way to this one.
    pub replaced: Vec<&'a str>,
}

impl Hit<'_> {
    pub fn strength(&self) -> (Verdict, Severity, Confidence) {
        (
            Verdict::of(self.severity, self.confidence),
            self.severity,
            self.confidence,
        )
    }
}

impl RuleSet {
    fn new(rules: Vec<Rule>, added: Vec<(String, String)>) -> Self {
        let concerned = |action: &Action| {
            let places = |rule: &Rule| -> Vec<usize> {
                let all = 0..rule.alternatives.len();
                all.filter(|at| rule.alternatives[*at].concerns(*action))
                    .collect()
            };
            let all = rules.iter().map(places).enumerate();
            all.filter(|(_, places)| !places.is_empty()).collect()
        };
        Self {
            by_action: Action::ALL.iter().map(concerned).collect(),
            rules,
            added,
        }
    }

    /// Every rule, sorted by id.
    pub fn iter(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter()
    }

    /// Every rule's description, sorted by id.
    pub fn about(&self) -> impl Iterator<Item = &About> {
        self.rules.iter().map(|rule| &rule.about)
    }

    pub fn check<'a>(&'a self, behaviours: &'a [Behaviour]) -> Vec<Hit<'a>> {
        let neighbours = Neighbours::new(behaviours);
        let mut all = Vec::new();
        for behaviour in behaviours {
            let mut hits: Vec<_> = self.by_action[behaviour.action as usize]
                .iter()
                .map(|(index, places)| (&self.rules[*index], places))
                .filter_map(|(rule, places)| {
                    Some((rule, rule.check(places, behaviour, &neighbours)?))
                })
                .collect();
            let held: Vec<_> = hits
                .iter()
                .map(|(_, hit)| (hit.about, hit.strength().0))
                .collect();
            let mut replaced = Vec::new();
            for (rule, hit) in &mut hits {
                let verdict = hit.strength().0;
                let weaker = held.iter().filter(|(_, other)| *other <= verdict);
                let weaker = weaker.filter(|(other, _)| rule.replaces.contains(&other.id));
                hit.replaced = weaker.map(|&(other, _)| other.id.as_str()).collect();
                replaced.extend_from_slice(&hit.replaced);
            }
            let hits = hits.into_iter().map(|(_, hit)| hit);
            all.extend(hits.filter(|hit| !replaced.contains(&hit.about.id.as_str())));
        }
        all
    }
}

impl Rule {
    /// The strongest of the alternatives at `places` that holds, and of equals the first.
    fn check<'a>(
        &'a self,
        places: &[usize],
        behaviour: &'a Behaviour,
        neighbours: &Neighbours,
    ) -> Option<Hit<'a>> {
        let ceiling = if behaviour.marks.has(Mark::Illustrative) {
            Confidence::Medium
        } else {
            Confidence::High
        };
        let as_if_run = behaviour.is_claimed_example().then(|| Behaviour {
            stance: Stance::Ordered,
            ..behaviour.clone()
        });
        let hits = places.iter().rev().filter_map(|at| {
            let condition = &self.alternatives[*at];
            let severity = condition.severity.unwrap_or(self.about.severity);
            let confidence = condition.confidence.unwrap_or(self.about.confidence);
            let flows = match &as_if_run {
                // What would block if it were run is not cleared by calling it an example.
                Some(run) if Verdict::of(severity, confidence) == Verdict::Block => {
                    condition.check(run, neighbours)?;
                    condition.flows(behaviour)
                }
                _ => condition.check(behaviour, neighbours)?,
            };
            Some(Hit {
                about: &self.about,
                behaviour,
                severity,
                confidence: confidence.min(ceiling),
                message: message::render(
                    condition.message.as_ref().unwrap_or(&self.message),
                    behaviour,
                    &flows,
                ),
                summary: self.summary.as_deref(),
                is_apart: false,
                flows,
                replaced: Vec::new(),
            })
        });
        hits.max_by_key(Hit::strength)
    }
}
