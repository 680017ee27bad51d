//! Carries a call's trace on to the server, and measures its requests, as OpenTelemetry's MCP conventions have it.

use std::collections::HashMap;
use std::time::Duration;

use opentelemetry::metrics::Histogram;
use opentelemetry::{KeyValue, global};
use rmcp::service::ServiceError;
use serde_json::Value;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// Puts the call's context in the request's `_meta`. The call has a span already, so the request adds to that one.
pub(super) fn pass_on_trace(method: &str, mut params: Value) -> Value {
    let (span, mut fields) = (Span::current(), HashMap::<String, String>::new());
    span.set_attribute("mcp.method.name", method.to_owned());
    global::get_text_map_propagator(|propagator| {
        propagator.inject_context(&span.context(), &mut fields)
    });
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
        params["_meta"][name] = value.into();
    }
    params
}

pub(super) struct Durations(Histogram<f64>);

impl Durations {
    pub(super) fn new() -> Self {
        let bounds = [
            0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0,
        ];
        let meter = global::meter("skillbase");
        let histogram = meter.f64_histogram("mcp.client.operation.duration");
        Self(
            histogram
                .with_unit("s")
                .with_boundaries(bounds.into())
                .build(),
        )
    }

    pub(super) fn record(
        &self,
        method: &str,
        params: &Value,
        result: &Result<Value, ServiceError>,
        took: Duration,
    ) {
        let failure = match result {
            Ok(result) => (result["isError"] == true).then(|| "tool_error".to_owned()),
            Err(ServiceError::McpError(error)) => Some(error.code.0.to_string()),
            Err(_) => Some("_OTHER".to_owned()),
        };
        let name_key = if method == "prompts/get" {
            "gen_ai.prompt.name"
        } else {
            "gen_ai.tool.name"
        };
        let mut attributes = vec![KeyValue::new("mcp.method.name", method.to_owned())];
        attributes.extend(
            params["name"]
                .as_str()
                .map(|name| KeyValue::new(name_key, name.to_owned())),
        );
        attributes.extend(failure.map(|failure| KeyValue::new("error.type", failure)));
        self.0.record(took.as_secs_f64(), &attributes);
    }
}
