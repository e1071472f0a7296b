//! Which request goes where, and what is done for every one. `schema/openapi.json` describes them.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use serde_json::json;

use super::log::log;
use super::metrics::OPENMETRICS;
use super::rejection::{JSON, Rejection, blocking, json_response};
use super::server::Server;
use super::{decisions, uploads};

const OPENAPI: &str = include_str!("../../schema/openapi.json");

/// No answer is stored, framed, embedded or taken for another type. The dashboard adds its own
/// policy, which can say all but `frame-ancestors`.
const HEADERS: [(&str, &str); 7] = [
    ("cache-control", "no-store"),
    ("content-security-policy", "frame-ancestors 'none'"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub fn router(server: &Arc<Server>) -> Router {
    let routes = [
        ("/", get(dashboard)),
        ("/scan", post(uploads::scan)),
        ("/decisions", get(decisions::list).post(decisions::record)),
        ("/health", get(health)),
        ("/metrics", get(metrics)),
        (
            "/openapi.json",
            get(async || ([(CONTENT_TYPE, JSON)], OPENAPI)),
        ),
    ];
    let guarded = |route| from_fn_with_state((Arc::clone(server), route), around);
    let mut router = Router::new().fallback(no_route).layer(guarded("other"));
    for (path, methods) in routes {
        router = router.route(path, methods.fallback(no_method).layer(guarded(path)));
    }
    router.with_state(Arc::clone(server))
}

async fn no_route() -> Rejection {
    Rejection::new(
        StatusCode::NOT_FOUND,
        "there is no such route; /openapi.json lists them",
    )
}

async fn no_method() -> Rejection {
    Rejection::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "the route does not take this method",
    )
}

async fn around(
    State((server, route)): State<(Arc<Server>, &'static str)>,
    request: Request,
    next: Next,
) -> Response {
    let started = Instant::now();
    let mut response = match server.settings.access.check(&request) {
        Ok(()) => next.run(request).await,
        Err(rejection) => rejection.into_response(),
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    server
        .metrics
        .count_request(route, response.status(), started.elapsed());
    response
}

async fn dashboard(State(server): State<Arc<Server>>) -> Result<Response, Rejection> {
    // However long the page takes, those who wait for it hold no thread that an upload needs.
    let turn = Arc::clone(&server.rendering).acquire_owned().await;
    blocking(move || {
        let _turn = turn;
        Ok(Html(server.database.page()?).into_response())
    })
    .await
}

async fn health(State(server): State<Arc<Server>>) -> Result<Response, Rejection> {
    blocking(move || {
        // Anyone may ask, so the cause is only logged.
        let failed = |what, error| {
            log(&format!("{what}: {error}"));
            Rejection::busy(what)
        };
        let revision = server.database.revision();
        revision.map_err(|error| failed("the database cannot be read", error))?;
        let judge = server.judge();
        // Workers that are all busy are working.
        if let Some(_turn) = judge.spare_turn() {
            let checked = judge.workers.check();
            checked.map_err(|error| failed("no worker can be started", error))?;
        }
        Ok(json_response(&json!({ "status": "ok" })))
    })
    .await
}

async fn metrics(State(server): State<Arc<Server>>) -> Result<Response, Rejection> {
    let text = server.metrics.text(server.uploads_in_flight());
    Ok((
        [(CONTENT_TYPE, OPENMETRICS)],
        text.map_err(Rejection::internal)?,
    )
        .into_response())
}
