//! Severity, confidence, and the one table that turns them into a verdict.

use super::words::spelled_enum;

spelled_enum! {
    /// How much harm a finding means, if it is real.
    pub enum Severity {
        /// Worth knowing, and no risk.
        Info = "info",
        /// Sloppy or routine.
        Low = "low",
        /// Risky or dual-use.
        Medium = "medium",
        /// Harm or deception.
        High = "high",
        /// Theft, or control of the machine.
        Critical = "critical",
    }
}

spelled_enum! {
    /// How sure the evidence is.
    pub enum Confidence {
        /// An honest reading is likely.
        Low = "low",
        /// An honest reading is possible.
        Medium = "medium",
        /// No honest reading is plausible.
        High = "high",
    }
}

spelled_enum! {
    /// What to do with a package.
    pub enum Verdict {
        /// Nothing above a note. Not a guarantee.
        Pass = "pass",
        /// Risky, dual-use or not fully inspectable. A person should look.
        Review = "review",
        /// Evidence of harm or deception. Do not install.
        Block = "block",
    }
}

impl Verdict {
    /// The verdict that one finding justifies. A package takes the worst of its findings'.
    pub fn of(severity: Severity, confidence: Confidence) -> Self {
        match (severity, confidence) {
            (Severity::Critical | Severity::High, Confidence::High) => Self::Block,
            (Severity::Critical | Severity::High | Severity::Medium, _) => Self::Review,
            (Severity::Low | Severity::Info, _) => Self::Pass,
        }
    }
}
