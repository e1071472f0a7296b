//! The rules that rest on what is known from elsewhere: feeds, and a marketplace's records.

use std::sync::LazyLock;

use super::raised;
use crate::model::{Category, Confidence, Finding, Severity, Skill, Spot};
use crate::rules::About;
use crate::support::hash_of;

/// In the order of [`RULES`].
#[derive(Clone, Copy)]
pub enum Reputation {
    KnownBad,
    Return,
    Destination,
    Publisher,
    Lookalike,
}

pub static RULES: LazyLock<[About; 5]> = LazyLock::new(|| {
    let about = |name: &str, severity, confidence, [title, why, remedy]: [&str; 3]| About {
        id: format!("supply-chain/{name}"),
        category: Category::SupplyChain,
        title: title.into(),
        severity,
        confidence,
        skillscan: vec!["SC2".into()],
        owasp: vec!["AST01".into()],
        cwe: vec![506],
        why: why.into(),
        remedy: remedy.into(),
        fires: Vec::new(),
        quiet: Vec::new(),
    };
    use {Confidence as C, Severity as S};
    [
        about(
            "known-bad",
            S::Critical,
            C::High,
            [
                "Reaches, links to or bundles something that a feed lists",
                "A feed that you chose lists this address or file as hostile. Only `--feed`, or `feeds` in the policy, reports this.",
                "Do not install it. If the feed is wrong, correct it or accept the finding.",
            ],
        ),
        about(
            "taken-down-copy",
            S::High,
            C::Medium,
            [
                "Repeats a skill that was taken down",
                "Attackers upload the same skill again under other names and accounts. Only an audit's database reports this.",
                "Compare it with the reason for the takedown, and take it down or accept it.",
            ],
        ),
        about(
            "taken-down-destination",
            S::High,
            C::Medium,
            [
                "Uses the destination of a skill that was taken down",
                "A lure is reworded more easily than its server or repository is replaced. Only an audit's database reports this.",
                "Read what it says of that address, and take it down or accept it.",
            ],
        ),
        about(
            "taken-down-publisher",
            S::Low,
            C::High,
            [
                "Comes from a publisher who has had a skill taken down",
                "An account that published one attack often publishes more. Only an audit's database reports this.",
                "Read it before others of the same verdict.",
            ],
        ),
        about(
            "lookalike-name",
            S::Medium,
            C::High,
            [
                "Has a name that could be taken for another publisher's",
                "People install a skill by its name, and do not see one changed letter. Only an upload that is checked against an audit reports this.",
                "Ask the publisher for another name, unless the likeness is chance.",
            ],
        ),
    ]
});

impl Reputation {
    pub fn id(self) -> &'static str {
        &RULES[self as usize].id
    }

    /// `at` is relative to the package. `subject` tells the rule's findings apart.
    pub fn finding(self, skill: &Skill, at: &Spot, subject: &str, message: String) -> Finding {
        let (at, evidence) = (raised::locate(at, skill), hash_of([self.id(), subject]));
        raised::finding(&RULES[self as usize], message, at, evidence, "")
    }
}

pub fn is_own_rule(id: &str) -> bool {
    RULES.iter().any(|about| about.id == id)
}

pub fn is_about_takedown(id: &str) -> bool {
    use Reputation::{Destination, Publisher, Return};
    [Return, Destination, Publisher]
        .iter()
        .any(|rule| rule.id() == id)
}
