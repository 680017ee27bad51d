//! Without the feature `opentelemetry`: the items of `enabled.rs`, which do nothing.

use tracing::Span;

pub(crate) struct Histogram;

impl Histogram {
    pub(crate) fn of_seconds(_: &'static str) -> Self {
        Self
    }

    pub(crate) fn of_tokens(_: &'static str) -> Self {
        Self
    }

    pub(crate) fn record(&self, _: f64, _: &[(&'static str, Option<&str>)]) {}
}

pub(crate) struct RemoteParent;

impl RemoteParent {
    pub(crate) fn read<'a>(_: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        None
    }

    pub(crate) fn none() -> Self {
        Self
    }

    pub(crate) fn adopt(self, _: &Span) {}

    pub(crate) fn link_from(self, _: &Span) {}
}
