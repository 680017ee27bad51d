//! With the feature `opentelemetry`: the program's global propagator and meter provider.

use std::collections::HashMap;

use opentelemetry::trace::TraceContextExt;
use opentelemetry::{Context, KeyValue, global, metrics};
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// The conventions' bounds for an operation of a protocol. They suit tools and models as well.
const SECONDS: [f64; 14] = [
    0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0,
];

/// A metric. It belongs to the meter provider that was set when it was made.
#[derive(Debug)]
pub struct Histogram(metrics::Histogram<f64>);

impl Histogram {
    /// A histogram of durations.
    pub fn of_seconds(name: &'static str) -> Self {
        Self::new(name, "s", SECONDS.into())
    }

    /// A histogram of counts of tokens.
    pub fn of_tokens(name: &'static str) -> Self {
        Self::new(
            name,
            "{token}",
            (0..14).map(|power| 4_f64.powi(power)).collect(),
        )
    }

    fn new(name: &'static str, unit: &'static str, bounds: Vec<f64>) -> Self {
        let meter = global::meter("skillbase");
        Self(
            meter
                .f64_histogram(name)
                .with_unit(unit)
                .with_boundaries(bounds)
                .build(),
        )
    }

    /// Adds a value. An attribute without a value is left out.
    pub fn record(&self, value: f64, attributes: &[(&'static str, Option<&str>)]) {
        let present = attributes
            .iter()
            .filter_map(|(name, value)| Some(KeyValue::new(*name, (*value)?.to_owned())));
        self.0.record(value, &Vec::from_iter(present));
    }
}

/// The span of another process that a request came from.
#[derive(Debug)]
pub struct RemoteParent(Context);

impl RemoteParent {
    /// Reads it from fields such as `traceparent`, if they are there and valid.
    pub fn read<'a>(field: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        let context = global::get_text_map_propagator(|propagator| {
            let found = propagator
                .fields()
                .filter_map(|name| Some((name.to_owned(), field(name)?.to_owned())));
            propagator.extract_with_context(&Context::new(), &found.collect::<HashMap<_, _>>())
        });
        let is_valid = context.span().span_context().is_valid();
        is_valid.then_some(Self(context))
    }

    /// Stands for no parent at all, so that a span starts a trace of its own.
    pub fn none() -> Self {
        Self(Context::new())
    }

    /// Makes it the parent of `span`. Call this before `span` is entered.
    pub fn adopt(self, span: &Span) {
        // Setting the parent fails only if nothing exports the span.
        _ = span.set_parent(self.0);
    }

    /// Links `span` to it, for a span that has another parent.
    pub fn link_from(self, span: &Span) {
        span.add_link(self.0.span().span_context().clone());
    }
}
