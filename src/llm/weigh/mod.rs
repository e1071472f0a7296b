//! Decides what a package's replies may change. An accusation needs a quotation that is found;
//! an acquittal needs every reply to agree, and a package that gave the model no orders.

mod appeals;
mod claims;
mod guard;
mod quote;

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::client::Failure;
use super::reply::{Answer, Reply};
use super::settings::Settings;
use super::signals;
use super::submission::split::Piece;
use super::submission::{Question, Submission};
use crate::model::{
    Assessment, Confidence, Effect, Finding, Fit, Opinion, Outcome, PurposeView, Skill,
};
pub use claims::claims_in;
use claims::distinct;
pub use quote::Searchable;

/// The outcome for a package that no model saw.
pub fn unjudged(skill: &Skill, settings: &Settings, problem: &str) -> Outcome {
    Outcome {
        model: settings.shown_model(),
        escalated_for: signals::reasons(skill),
        before: skill.verdict,
        parts: 0,
        answered: 0,
        reasoning: Vec::new(),
        purpose: None,
        opinions: BTreeMap::new(),
        claims: Vec::new(),
        discarded: 0,
        failure: Some(problem.to_owned()),
        unsent: None,
        replies: BTreeMap::new(),
    }
}

/// One part's answer on one finding.
struct Vote<'a> {
    answer: &'a Answer<Assessment>,
    quote: Option<Piece>,
    saw_all_evidence: bool,
}

/// `answers` are in the order of the submission's questions.
pub fn outcome(
    submission: &Submission,
    answers: &[Result<Reply, Failure>],
    settings: &Settings,
) -> Outcome {
    let answered = submission.questions.iter().zip(answers);
    let replies: Vec<_> = answered
        .filter_map(|(question, answer)| Some((question, answer.as_ref().ok()?)))
        .collect();
    let mut outcome = Outcome {
        parts: answers.len(),
        answered: replies.len(),
        failure: answers
            .iter()
            .find_map(|answer| Some(answer.as_ref().err()?.problem.clone())),
        ..unjudged(&submission.skill, settings, "")
    };
    let mut votes: BTreeMap<usize, Vec<Vote>> = BTreeMap::new();
    let mut claims = Vec::new();
    for (question, reply) in &replies {
        if !reply.reasoning.is_empty() && !outcome.reasoning.contains(&reply.reasoning) {
            outcome.reasoning.push(reply.reasoning.clone());
        }
        if outcome
            .purpose
            .as_ref()
            .is_none_or(|so_far| so_far.fit < reply.purpose.assessment)
        {
            outcome.purpose = Some(PurposeView {
                fit: reply.purpose.assessment,
                reason: reply.purpose.reason.clone(),
            });
        }
        let text = Searchable::new(submission, question.part);
        for (index, vote) in votes_in(submission, question, reply, &text) {
            outcome.discarded += usize::from(
                vote.answer.assessment == Assessment::Confirmed && vote.quote.is_none(),
            );
            votes.entry(index).or_default().push(vote);
        }
        for claim in claims_in(submission, reply, &text) {
            outcome.discarded += usize::from(claim.is_none());
            claims.extend(claim);
        }
    }
    outcome.claims = distinct(claims);

    let is_accused =
        |reply: &Reply| !reply.missed.is_empty() || reply.purpose.assessment == Fit::Mismatch;
    let is_confirmed = votes
        .values()
        .flatten()
        .any(|vote| vote.answer.assessment == Assessment::Confirmed);
    let objection = LazyCell::new(|| match () {
        () if replies.iter().any(|(_, reply)| reply.addresses_reviewer) => {
            Some(guard::ADDRESSES_REVIEWER)
        }
        () if replies.len() < answers.len() => Some("the model did not judge the whole package"),
        () if is_confirmed || replies.iter().any(|(_, reply)| is_accused(reply)) => {
            Some("the model found harm elsewhere in the package")
        }
        () => guard::distrust(submission),
    });
    for (index, votes) in &votes {
        let finding = &submission.skill.findings[*index];
        let opinion = opinion(submission, finding, votes, || *objection);
        outcome
            .opinions
            .extend(opinion.map(|opinion| (finding.fingerprint.clone(), opinion)));
    }
    outcome
}

fn votes_in<'a>(
    submission: &Submission,
    question: &Question,
    reply: &'a Reply,
    text: &Searchable,
) -> Vec<(usize, Vote<'a>)> {
    let pieces = &submission.parts[question.part];
    let vote = |(position, index): (usize, &usize)| {
        let (answer, evidence) = (
            reply.on(position)?,
            submission.evidence(&submission.skill.findings[*index]),
        );
        let mut found = text.find(&answer.quote);
        found.sort_by_key(|place| !evidence.iter().flatten().any(|lines| lines.touches(place)));
        let is_shown = |lines: &Option<Piece>| {
            lines
                .as_ref()
                .is_some_and(|lines| pieces.iter().any(|piece| piece.holds(lines)))
        };
        Some((
            *index,
            Vote {
                answer,
                quote: found.into_iter().next(),
                saw_all_evidence: evidence.iter().all(is_shown),
            },
        ))
    };
    question
        .findings
        .iter()
        .enumerate()
        .filter_map(vote)
        .collect()
}

/// The worst vote decides.
fn opinion(
    submission: &Submission,
    finding: &Finding,
    votes: &[Vote],
    objection: impl Fn() -> Option<&'static str>,
) -> Option<Opinion> {
    let worst = votes
        .iter()
        .max_by_key(|vote| (vote.answer.assessment, vote.quote.is_some()))?;
    let assessment = worst.answer.assessment;
    let (wanted, overruled) = match assessment {
        Assessment::Confirmed if finding.confidence < Confidence::High => (
            Effect::Raised,
            match worst.quote {
                None => Some("its quotation is not in the package"),
                Some(_) => finding
                    .is_apart()
                    .then_some("nothing that a host loads reaches it"),
            },
        ),
        Assessment::Confirmed | Assessment::Unsure => (Effect::None, None),
        Assessment::Benign => {
            let is_unseen = !votes.iter().any(|vote| vote.saw_all_evidence);
            let unseen = is_unseen.then_some("no one request held all of its evidence");
            (
                Effect::Lowered,
                guard::protection(finding).or_else(objection).or(unseen),
            )
        }
    };
    Some(Opinion {
        assessment,
        reason: worst.answer.reason.clone(),
        effect: if overruled.is_some() {
            Effect::None
        } else {
            wanted
        },
        overruled: overruled.map(str::to_owned),
        quote: worst
            .quote
            .as_ref()
            .filter(|_| assessment == Assessment::Confirmed)
            .map(|place| quote::at(submission, place)),
    })
}
