//! Why a request is not served, as its status and its JSON body.

use std::fmt::Display;

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::log::log;
use crate::audit::{AuditError, Trouble, UploadError};
use crate::report::escape::write_json_line;

pub const JSON: &str = "application/json";
pub const RETRY_SECONDS: u16 = 1;

#[derive(Debug)]
pub struct Rejection {
    pub status: StatusCode,
    message: String,
}

impl Rejection {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        let message = message.to_string();
        Self { status, message }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn busy(message: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    /// Trouble that is no client's fault, and so the operator hears of it.
    pub fn internal(message: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message).logged()
    }

    fn logged(self) -> Self {
        log(&self.message);
        self
    }

    pub fn body(&self) -> Vec<u8> {
        encoded(&json!({ "error": self.message }))
    }
}

/// A response with `value` as its body, escaped as every report's JSON is.
pub fn json_response(value: &Value) -> Response {
    ([(CONTENT_TYPE, JSON)], encoded(value)).into_response()
}

fn encoded(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Neither a `Value` nor a vector can fail.
    let _ = write_json_line(&mut bytes, value);
    bytes
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let mut response = (self.status, [(CONTENT_TYPE, JSON)], self.body()).into_response();
        let headers = response.headers_mut();
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            headers.insert(RETRY_AFTER, RETRY_SECONDS.into());
        } else if self.status == StatusCode::UNAUTHORIZED {
            // A browser knows only the first, and asks its user for the password.
            for challenge in [r#"Basic realm="skillvet""#, r#"Bearer realm="skillvet""#] {
                headers.append(WWW_AUTHENTICATE, HeaderValue::from_static(challenge));
            }
        }
        response
    }
}

impl From<AuditError> for Rejection {
    fn from(error: AuditError) -> Self {
        match &error {
            AuditError::Unknown(_) => Self::new(StatusCode::NOT_FOUND, error),
            AuditError::Changed { .. } => Self::new(StatusCode::CONFLICT, error),
            AuditError::Usage(_) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, error),
            AuditError::Database {
                trouble: Trouble::Locked | Trouble::InUse,
                ..
            } => Self::busy(
                "an audit or another program has locked the database; nothing was changed",
            ),
            AuditError::Worker(_) => Self::busy(error).logged(),
            _ => Self::internal(error),
        }
    }
}

impl From<UploadError> for Rejection {
    fn from(error: UploadError) -> Self {
        match error {
            UploadError::NoWorker(error) => error.into(),
            UploadError::TimedOut(_) => Self::new(StatusCode::REQUEST_TIMEOUT, error),
            // Not a 5xx, which would invite the client to send the same bytes again.
            UploadError::Unusable(_) | UploadError::Failed(_) => {
                Self::new(StatusCode::UNPROCESSABLE_ENTITY, error)
            }
        }
    }
}

/// Runs `work` where it may block. A panic in it costs only its request.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Rejection> + Send + 'static,
) -> Result<T, Rejection> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|_| Rejection::internal("skillvet crashed on this request"))?
}
