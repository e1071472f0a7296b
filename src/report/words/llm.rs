//! The words for what a model said, which every format shares. Nothing here is escaped yet, and a
//! model's text is as untrusted as the package's.

use crate::model::{Effect, Finding, LlmUse, Outcome, Report, Skill, Verdict, file_name};
use crate::support::text::{count, shortlist};

const REASONS_SHOWN: usize = 3;
/// For a report with a `pass` that rests on the rules alone.
pub const OFFLINE: &str = "not read by a language model (add --llm)";

/// Whether a model read all of the skill.
pub fn is_read(skill: &Skill) -> bool {
    (skill.ledger.llm.as_ref()).is_some_and(|outcome| outcome.unread().is_none())
}

/// What the model said of a finding, and what came of it.
pub fn remark(finding: &Finding) -> Option<String> {
    let opinion = finding.ruling.opinion.as_ref()?;
    let result = match (opinion.effect, &opinion.overruled) {
        (Effect::Added, _) => return None,
        (Effect::Lowered, _) => ", so it is lowered to a note".to_owned(),
        (Effect::Raised, _) => ", so its confidence is raised to high".to_owned(),
        (Effect::None, Some(why)) => format!(", which changes nothing, as {why}"),
        (Effect::None, None) => String::new(),
    };
    let quote = opinion.quote.iter().map(|quote| {
        let file = file_name(&quote.path, quote.member.as_deref());
        format!(" It quotes {file}:{}: {}", quote.line, quote.text())
    });
    Some(format!(
        "{}{result}: {}{}",
        opinion.assessment,
        opinion.reason,
        quote.collect::<String>()
    ))
}

/// The model's name, and the verdict before and after.
fn statement(skill: &Skill, outcome: &Outcome) -> String {
    if let (0, Some(reason)) = (outcome.answered, outcome.unread()) {
        return format!("not read: {reason}");
    }
    let mut text = format!(
        "{}: {} before, {} after",
        outcome.model, outcome.before, skill.verdict
    );
    if outcome.parts > 1 {
        text += &format!("; {} of {} parts answered", outcome.answered, outcome.parts);
    }
    if outcome.discarded > 0 {
        text += &format!(
            "; {} dropped for want of a true quotation",
            count(outcome.discarded, "accusation")
        );
    }
    text
}

/// The statement and all else that is known, each line with its label. Empty without the stage.
pub fn lines(skill: &Skill) -> Vec<(&'static str, String)> {
    let Some(outcome) = &skill.ledger.llm else {
        return Vec::new();
    };
    let mut lines = vec![("model", statement(skill, outcome))];
    if !outcome.escalated_for.is_empty() && outcome.answered > 0 {
        lines.push(("signs", shortlist(&outcome.escalated_for, REASONS_SHOWN)));
    }
    let purpose = outcome.purpose.iter();
    lines
        .extend(purpose.map(|purpose| ("purpose", format!("{}: {}", purpose.fit, purpose.reason))));
    lines.extend(
        outcome
            .reasoning
            .iter()
            .map(|text| ("reasoning", text.clone())),
    );
    lines
}

/// Those lines as one text for each skill: changed verdicts first, then the unread.
pub fn accounts(report: &Report) -> impl Iterator<Item = (&Skill, String)> {
    let judged = report
        .skills
        .iter()
        .filter_map(|skill| Some((skill, skill.ledger.llm.as_ref()?)));
    let mut judged: Vec<_> = judged.collect();
    judged.sort_by_key(|(skill, outcome)| {
        let is_changed = outcome.answered > 0 && skill.verdict != outcome.before;
        (!is_changed, is_read(skill))
    });
    judged.into_iter().map(|(skill, _)| {
        let lines = lines(skill)
            .into_iter()
            .map(|(label, text)| format!("; {label}: {text}"));
        (skill, skill.path.clone() + &lines.collect::<String>())
    })
}

/// Who was asked, and whatever went wrong with the run as a whole.
pub fn footing(used: &LlmUse) -> impl Iterator<Item = (&'static str, String)> {
    let asked = format!(
        "{} at {}; {} escalated",
        used.model,
        used.endpoint,
        count(used.escalated, "skill")
    );
    std::iter::once(("model", asked)).chain(troubles(used))
}

pub fn troubles(used: &LlmUse) -> impl Iterator<Item = (&'static str, String)> {
    let stopped = used
        .stopped
        .iter()
        .map(|cause| ("model stopped", cause.clone()));
    stopped.chain(used.notices.iter().map(|notice| ("notice", notice.clone())))
}

/// What a report without the stage says of it, if anything passes.
pub fn offline(report: &Report) -> Option<&'static str> {
    let has_pass = report.skills.iter().any(|it| it.verdict == Verdict::Pass);
    (report.llm.is_none() && has_pass).then_some(OFFLINE)
}

/// How many were read, and the cost, with no text from outside.
pub fn usage(used: &LlmUse) -> String {
    let cached = match used.cached {
        0 => String::new(),
        cached => format!(" and {cached} from the cache"),
    };
    let requests = count(used.requests as usize, "model request");
    format!(
        "{} read by the model, {} not; {requests}{cached}, {} tokens in, {} out",
        used.escalated.saturating_sub(used.failed),
        used.failed + used.unsent,
        used.input_tokens,
        used.output_tokens
    )
}
