//! Without the feature `opentelemetry`: the items of `enabled.rs`, which do nothing.

#![expect(missing_docs, reason = "`enabled.rs` has them")]

use tracing::Span;

#[derive(Debug)]
pub struct Histogram;

impl Histogram {
    pub fn of_seconds(_: &'static str) -> Self {
        Self
    }

    pub fn of_tokens(_: &'static str) -> Self {
        Self
    }

    pub fn record(&self, _: f64, _: &[(&'static str, Option<&str>)]) {}
}

#[derive(Debug)]
pub struct RemoteParent;

impl RemoteParent {
    pub fn read<'a>(_: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        None
    }

    pub fn none() -> Self {
        Self
    }

    pub fn adopt(self, _: &Span) {}

    pub fn link_from(self, _: &Span) {}
}
