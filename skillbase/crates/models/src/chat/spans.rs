//! The spans and metrics of a chat, under the names of OpenTelemetry's GenAI conventions.

use serde_json::Value;
use skillbase::hosting::telemetry::{Histogram, record_failure};
use skillbase::hosting::text::cut;
use tokio::time::Instant;
use tracing::field::Empty;
use tracing::{Span, info_span};

use super::{ChatError, Model, Usage};
use crate::providers::Api;

/// How much is kept of the names that a server gives.
const ID_CHARS: usize = 200;

/// The span of one message of the user, which holds the requests to the model and the calls that they ask for.
pub(super) fn exchange(agent: &str, model: &Model) -> Span {
    info_span!(
        "exchange",
        otel.name = format_args!("invoke_agent {agent}"),
        gen_ai.operation.name = "invoke_agent",
        gen_ai.provider.name = provider(model.api),
        gen_ai.agent.name = agent,
        "error.type" = Empty,
        otel.status_code = Empty,
    )
}

pub(super) fn error_type(error: &ChatError) -> String {
    match error.status() {
        Some(status) => status.to_string(),
        None => format!("{:?}", error.kind()),
    }
}

/// The conventions name a provider by its API, so a local server counts as the one that it imitates.
fn provider(api: Api) -> &'static str {
    match api {
        Api::OpenaiChat | Api::OpenaiResponses => "openai",
        Api::Anthropic => "anthropic",
        Api::Gemini => "gcp.gemini",
    }
}

pub(super) struct Metrics {
    durations: Histogram,
    tokens: Histogram,
}

impl Metrics {
    pub(super) fn new() -> Self {
        Self {
            durations: Histogram::of_seconds("gen_ai.client.operation.duration"),
            tokens: Histogram::of_tokens("gen_ai.client.token.usage"),
        }
    }
}

/// One request to a model, with its retries.
pub(super) struct ModelCall<'a> {
    pub(super) span: Span,
    model: &'a Model,
    metrics: &'a Metrics,
    started: Instant,
}

impl<'a> ModelCall<'a> {
    pub(super) fn start(model: &'a Model, host: Option<&str>, metrics: &'a Metrics) -> Self {
        let span = info_span!(
            "chat",
            otel.name = format_args!("chat {}", model.name),
            otel.kind = "client",
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = provider(model.api),
            gen_ai.request.model = model.name,
            server.address = host,
            gen_ai.response.id = Empty,
            gen_ai.response.model = Empty,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            gen_ai.usage.cache_read.input_tokens = Empty,
            gen_ai.usage.cache_creation.input_tokens = Empty,
            "error.type" = Empty,
            otel.status_code = Empty,
        );
        Self {
            span,
            model,
            metrics,
            started: Instant::now(),
        }
    }

    pub(super) fn record_reply(&self, reply: &Value, usage: Option<Usage>) {
        let text = |keys: [&str; 2]| {
            keys.iter()
                .find_map(|key| reply[key].as_str())
                .map(|text| cut(text, ID_CHARS))
        };
        self.span
            .record("gen_ai.response.id", text(["id", "responseId"]).as_deref());
        self.span.record(
            "gen_ai.response.model",
            text(["model", "modelVersion"]).as_deref(),
        );
        let Some(usage) = usage else {
            return;
        };
        for (field, tokens) in [
            ("gen_ai.usage.input_tokens", usage.input_tokens),
            ("gen_ai.usage.output_tokens", usage.output_tokens),
            ("gen_ai.usage.cache_read.input_tokens", usage.cached_tokens),
            (
                "gen_ai.usage.cache_creation.input_tokens",
                usage.cache_write_tokens,
            ),
        ] {
            // An unsigned number would be exported as text.
            self.span.record(field, i64::try_from(tokens).ok());
        }
        for (kind, tokens) in [
            ("input", usage.input_tokens),
            ("output", usage.output_tokens),
        ] {
            self.measure(
                &self.metrics.tokens,
                tokens as f64,
                ("gen_ai.token.type", Some(kind)),
            );
        }
    }

    pub(super) fn end(self, error: Option<&ChatError>) {
        let failure = error.map(error_type);
        if let Some(failure) = &failure {
            record_failure(&self.span, failure);
        }
        let seconds = self.started.elapsed().as_secs_f64();
        self.measure(
            &self.metrics.durations,
            seconds,
            ("error.type", failure.as_deref()),
        );
    }

    fn measure(&self, histogram: &Histogram, value: f64, own: (&'static str, Option<&str>)) {
        let attributes = [
            ("gen_ai.operation.name", Some("chat")),
            ("gen_ai.provider.name", Some(provider(self.model.api))),
            ("gen_ai.request.model", Some(self.model.name.as_str())),
            own,
        ];
        histogram.record(value, &attributes);
    }
}
