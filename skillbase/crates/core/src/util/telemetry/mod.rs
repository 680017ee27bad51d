//! What OpenTelemetry needs beyond the fields of a span: remote parents and histograms.
//!
//! Names follow the semantic conventions 1.41.0. The program chooses the propagator and the exporters. Without the feature
//! `opentelemetry`, nothing here has any effect.

#[cfg(not(feature = "opentelemetry"))]
mod disabled;
#[cfg(feature = "opentelemetry")]
mod enabled;

use tracing::Span;

#[cfg(not(feature = "opentelemetry"))]
pub use self::disabled::{Histogram, RemoteParent};
#[cfg(feature = "opentelemetry")]
pub use self::enabled::{Histogram, RemoteParent};

/// Whether a histogram keeps what it is given. If not, nothing needs to be measured for it.
pub const HAS_METRICS: bool = cfg!(feature = "opentelemetry");

/// Marks a span as failed. It must have the fields `error.type` and `otel.status_code`.
pub fn record_failure(span: &Span, error_type: &str) {
    span.record("error.type", error_type);
    span.record("otel.status_code", "error");
}
