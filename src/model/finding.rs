//! A finding and its evidence.

use std::ops::Range;

use super::words::spelled_enum;
use super::{
    Confidence, Effect, Identity, Novelty, Opinion, Severity, Stance, Suppression, Verdict,
};

spelled_enum! {
    /// SkillScan's four categories. A rule's id starts with its category.
    #[non_exhaustive]
    pub enum Category {
        /// Text that turns the agent against its user.
        Injection = "injection",
        /// Data leaving the machine.
        Exfiltration = "exfiltration",
        /// More power than the task needs, or its misuse.
        Escalation = "escalation",
        /// Code that cannot be vouched for.
        SupplyChain = "supply-chain",
    }
}

/// One rule's match, with all that is needed to check it. Secrets are already redacted.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's id, such as `exfiltration/credential-upload`.
    pub rule: String,
    /// The rule's category.
    pub category: Category,
    /// How much harm it means.
    pub severity: Severity,
    /// How sure the evidence is.
    pub confidence: Confidence,
    /// What happens, in one line.
    pub message: String,
    /// Where it happens. For a flow, this is the sink.
    pub location: Location,
    /// The steps that lead to `location`, source first. Empty when there is no flow.
    pub steps: Vec<Step>,
    /// Who carries the behaviour out.
    pub stance: Stance,
    /// Circumstances that strengthen the evidence, such as "kept from the user".
    pub signals: Vec<String>,
    /// The plain text behind an encoding or invisible characters.
    pub decoded: Option<String>,
    /// Identifies the finding within its package. It survives line shifts and reformatting.
    pub fingerprint: String,
    pub(crate) identity: Identity,
    pub(crate) ruling: Ruling,
}

/// What policy and comparison made of a finding.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Ruling {
    /// The verdict that policy gives its rule.
    pub level: Option<Verdict>,
    pub suppression: Option<Suppression>,
    /// The policy entry that would accept it, in TOML.
    pub entry: Option<Box<str>>,
    pub novelty: Option<Novelty>,
    /// The files through which a change first runs or loads it. They are absolute.
    pub put_to_use_by: Vec<std::path::PathBuf>,
    /// What a model said of it.
    pub opinion: Option<Box<Opinion>>,
}

impl Finding {
    /// The verdict that this finding alone justifies. `Pass` makes it a note.
    pub fn verdict(&self) -> Verdict {
        match self.effect() {
            Effect::Lowered => self.ruling.level.unwrap_or(Verdict::Pass),
            _ => self.unlowered_verdict(),
        }
    }

    /// Whether it lies in a part of a plugin's repository, such as its tests, that nothing which a
    /// host loads can reach. Such a finding has at most medium confidence, and so does not block.
    pub fn is_apart(&self) -> bool {
        self.identity.is_apart
    }

    pub(crate) fn is_observed(&self) -> bool {
        let observed = super::Mark::Observed.signal();
        self.signals.iter().any(|own| Some(&**own) == observed)
    }

    /// What a model did to it.
    pub(crate) fn effect(&self) -> Effect {
        self.ruling
            .opinion
            .as_ref()
            .map_or(Effect::None, |opinion| opinion.effect)
    }

    /// Whether a report shows it unasked: all but notes, and whatever a model lowered.
    pub(crate) fn is_notable(&self) -> bool {
        self.unlowered_verdict() > Verdict::Pass
    }

    fn unlowered_verdict(&self) -> Verdict {
        self.ruling
            .level
            .unwrap_or(Verdict::of(self.severity, self.confidence))
    }

    /// Orders findings from the mildest to the worst.
    pub(crate) fn strength(&self) -> (Verdict, Severity, Confidence) {
        (self.verdict(), self.severity, self.confidence)
    }
}

/// One step of a flow.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// What happens here, such as "reads an SSH key".
    pub message: String,
    /// Where.
    pub location: Location,
}

/// A place in a file. Lines and columns start at 1, and columns count Unicode code points.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// A real file, as reached from the scanned path, with `/` separators.
    pub file: String,
    /// The entry inside `file`, when that is an archive or document. Lines then refer to the entry.
    pub member: Option<String>,
    /// The first line.
    pub line: usize,
    /// The first column.
    pub column: usize,
    /// The last line.
    pub end_line: usize,
    /// The column after the last one.
    pub end_column: usize,
    /// The source, where the file has text.
    pub excerpt: Option<Excerpt>,
}

/// A few source lines from `Location::line` on, bounded in size, with secrets redacted.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excerpt {
    /// The lines, joined by `\n`. They may hold control and invisible characters.
    pub text: String,
    /// The bytes of `text` that are the evidence.
    pub highlight: Range<usize>,
}
