//! `POST /scan`: judges the archive in the body.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use super::judge::Judge;
use super::log::log;
use super::rejection::{JSON, Rejection, blocking};
use super::server::Server;
use crate::audit::UploadError;
use crate::model::{MAX_LISTING_BYTES, MAX_UPLOAD_NAME_BYTES};
use crate::policy::every_rule;
use crate::report::{RuleIndex, json, sarif};
use crate::source::git::sha256;

/// A mistyped `publisher` would otherwise pass a check that was never made.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameters {
    #[serde(default)]
    format: Format,
    #[serde(default = "default_name")]
    name: String,
    publisher: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Json,
    Sarif,
}

fn default_name() -> String {
    "upload".to_owned()
}

impl Parameters {
    fn check(&self) -> Result<(), Rejection> {
        // It starts every path in the report, so it can be neither a path nor a URL itself.
        let is_slug = self.name.len() <= MAX_UPLOAD_NAME_BYTES
            && self.name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && (self.name.chars()).all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        if !is_slug {
            return Err(Rejection::bad_request(format!(
                "`name` must start with a letter or digit, and hold at most {MAX_UPLOAD_NAME_BYTES} of those, `.`, `_` and `-`"
            )));
        }
        let is_name = |name: &String| {
            (1..=MAX_LISTING_BYTES).contains(&name.len()) && !name.contains(char::is_control)
        };
        if !self.publisher.as_ref().is_none_or(is_name) {
            return Err(Rejection::bad_request(format!(
                "`publisher` must be from 1 to {MAX_LISTING_BYTES} bytes long, with no control character"
            )));
        }
        Ok(())
    }
}

pub async fn scan(
    State(server): State<Arc<Server>>,
    parameters: Result<Query<Parameters>, QueryRejection>,
    body: Body,
) -> Result<Response, Rejection> {
    let Query(parameters) =
        parameters.map_err(|error| Rejection::bad_request(error.body_text()))?;
    parameters.check()?;
    let full = || Rejection::busy("the queue of uploads is full");
    // The client is told before it sends the body, but takes no place until all of that is here.
    if server.places.available_permits() == 0 {
        return Err(full());
    }
    let upload = server.upload_bodies.read(body).await?;
    if upload.bytes.is_empty() {
        return Err(Rejection::bad_request(
            "the body is empty; send the bytes of an archive",
        ));
    }
    let place = Arc::clone(&server.places)
        .try_acquire_owned()
        .map_err(|_| full())?;
    let judge = server.judge();
    let turn = judge.turn().await?;
    blocking(move || {
        // The work goes on if the client leaves, and so must these.
        let (_place, _turn, upload) = (place, turn, upload);
        answer(&server, &judge, &parameters, &upload.bytes)
    })
    .await
}

fn answer(
    server: &Server,
    judge: &Judge,
    parameters: &Parameters,
    bytes: &[u8],
) -> Result<Response, Rejection> {
    let unpacked = judge.workers.analyse(&parameters.name, bytes);
    let unpacked = unpacked.inspect_err(|error| note(server, error, &parameters.name, bytes))?;
    let marketplace = server.database.marketplace()?;
    let report = judge.conclude(unpacked, parameters.publisher.as_deref(), &marketplace);
    server.metrics.count_upload(report.verdict().as_str());

    let (rules, mut body) = (
        RuleIndex::new(every_rule(judge.scanner.rules())),
        Vec::new(),
    );
    let (kind, written) = match parameters.format {
        Format::Json => (JSON, json::write(&mut body, &report, &rules)),
        Format::Sarif => (
            "application/sarif+json",
            sarif::write(&mut body, &report, &rules),
        ),
    };
    written.map_err(Rejection::internal)?;
    Ok(([(CONTENT_TYPE, kind)], body).into_response())
}

/// An upload that ended its worker is logged, with the hash by which to find it again.
fn note(server: &Server, error: &UploadError, name: &str, bytes: &[u8]) {
    let outcome = match error {
        UploadError::NoWorker(_) => return,
        UploadError::Unusable(_) => return server.metrics.count_upload("unusable"),
        UploadError::TimedOut(_) => "timed-out",
        UploadError::Failed(_) => "failed",
    };
    server.metrics.count_upload(outcome);
    log(&format!("{name} (SHA-256 {}): {error}", sha256(bytes)));
}
