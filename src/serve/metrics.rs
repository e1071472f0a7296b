//! Prometheus metrics. Every label is one of skillvet's own words, so no client can add a series.

use std::fmt;
use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

pub const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
    uploads: Family<Labels, Counter>,
    decisions: Family<Labels, Counter>,
    in_flight: Gauge,
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("skillvet");
        let mut counter = |name, help| add(&mut registry, name, help, Family::default());
        let requests = counter("requests", "Requests answered, by route and status");
        let uploads = counter(
            "uploads",
            "Uploads that reached a worker, by verdict or by why there is none",
        );
        let decisions = counter("decisions", "Skills decided, by decision");
        // From 5 ms to 82 s.
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.005, 2.0, 15));
        let (seconds, help) = (
            Family::new_with_constructor(histogram),
            "The time to answer, by route",
        );
        let seconds = add(&mut registry, "request_duration_seconds", help, seconds);
        let help = "Uploads that are being analysed or wait for a worker";
        let in_flight = add(&mut registry, "uploads_in_flight", help, Gauge::default());
        Self {
            registry,
            requests,
            seconds,
            uploads,
            decisions,
            in_flight,
        }
    }

    pub fn count_request(&self, route: &'static str, status: StatusCode, took: Duration) {
        let mut labels = vec![("route", route.to_owned())];
        self.seconds
            .get_or_create(&labels)
            .observe(took.as_secs_f64());
        labels.push(("status", status.as_str().to_owned()));
        self.requests.get_or_create(&labels).inc();
    }

    pub fn count_upload(&self, outcome: &'static str) {
        self.uploads
            .get_or_create(&vec![("outcome", outcome.to_owned())])
            .inc();
    }

    pub fn count_decision(&self, decision: &'static str, skills: usize) {
        let labels = vec![("decision", decision.to_owned())];
        self.decisions.get_or_create(&labels).inc_by(skills as u64);
    }

    pub fn text(&self, uploads_in_flight: usize) -> Result<String, fmt::Error> {
        self.in_flight.set(uploads_in_flight as i64);
        let mut text = String::new();
        encode(&mut text, &self.registry).map(|()| text)
    }
}
