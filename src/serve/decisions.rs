//! `POST /decisions` and `GET /decisions`.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;

use super::queue::wait_for;
use super::rejection::{JSON, Rejection, blocking, json_response};
use super::server::Server;
use crate::audit::{Audit, Resolution, Ruling};
use crate::support::date::timestamp;

/// A mistyped `digest` would otherwise decide on content that nobody read.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WireResolution {
    decision: Ruling,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    skills: Vec<WireSkill>,
    campaign: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WireSkill {
    path: String,
    digest: Option<String>,
}

fn parse(body: &[u8]) -> Result<Resolution, Rejection> {
    let invalid = |why: &str| Rejection::new(StatusCode::UNPROCESSABLE_ENTITY, why);
    let wire: WireResolution =
        serde_json::from_slice(body).map_err(|error| match error.is_data() {
            true => invalid(&format!("the body is not a decision: {error}")),
            false => Rejection::bad_request(format!("the body is not JSON: {error}")),
        })?;
    let reason = wire.reason.trim();
    if reason.is_empty() && wire.decision != Ruling::Open {
        return Err(invalid(&format!("`{}` needs a `reason`", wire.decision)));
    } else if wire.skills.is_empty() && wire.campaign.is_none() {
        return Err(invalid(
            "the decision names neither `skills` nor a `campaign`",
        ));
    }
    let skills = wire.skills.into_iter();
    Ok(Resolution {
        ruling: wire.decision,
        reason: reason.to_owned(),
        skills: skills.map(|skill| (skill.path, skill.digest)).collect(),
        campaign: wire.campaign,
    })
}

/// No form can send this type, so even a browser that names no origin cannot be made to decide.
fn is_json(headers: &HeaderMap) -> bool {
    let kind = headers
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok());
    let essence = kind.and_then(|kind| kind.split(';').next());
    essence.is_some_and(|essence| essence.trim().eq_ignore_ascii_case(JSON))
}

pub async fn record(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Rejection> {
    if !is_json(&headers) {
        return Err(Rejection::bad_request(format!(
            "a decision needs `Content-Type: {JSON}`"
        )));
    }
    let resolution = parse(&server.decision_bodies.read(body).await?.bytes)?;
    let turn = wait_for(&server.deciding, "earlier decisions").await?;
    blocking(move || {
        let _turn = turn;
        let paths = server.database.decide(&resolution)?.paths;
        let decision = resolution.ruling.as_str();
        server.metrics.count_decision(decision, paths.len());
        Ok(json_response(
            &json!({ "decision": decision, "skills": paths }),
        ))
    })
    .await
}

pub async fn list(State(server): State<Arc<Server>>) -> Result<Response, Rejection> {
    let turn = wait_for(&server.listing, "earlier lists").await?;
    blocking(move || {
        let _turn = turn;
        let audit = Audit::open(&server.database.path)?;
        let decisions = audit.standing_decisions().map(|(path, decision)| {
            json!({
                "path": path,
                "decision": decision.ruling.as_str(),
                "reason": decision.reason,
                "made": timestamp(decision.made),
            })
        });
        let takedowns = audit.takedowns()?.into_iter().map(|takedown| {
            json!({
                "path": audit.show(&takedown.path),
                "name": takedown.name,
                "publisher": takedown.publisher,
                "reason": takedown.reason,
                "made": timestamp(takedown.made),
            })
        });
        Ok(json_response(&json!({
            "decisions": decisions.collect::<Vec<_>>(),
            "takedowns": takedowns.collect::<Vec<_>>(),
        })))
    })
    .await
}
