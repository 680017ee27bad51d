//! Exports traces and metrics by OTLP, to `OTEL_EXPORTER_OTLP_ENDPOINT` or else to a collector on this machine.
//!
//! `cargo run -p examples --features otlp --bin traced -- call count_words --text "one two"`

use std::error::Error;
use std::process::ExitCode;

use opentelemetry::global;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{MetricExporter, SpanExporter};
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use skillbase::prelude::*;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// Counts the words of a text.
#[skill(name = "words")]
fn count_words(
    /// The text to count.
    text: &str,
) -> usize {
    text.split_whitespace().count()
}

#[tokio::main]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    let traces = SdkTracerProvider::builder()
        .with_batch_exporter(SpanExporter::builder().with_http().build()?)
        .build();
    let metrics = SdkMeterProvider::builder()
        .with_periodic_exporter(MetricExporter::builder().with_http().build()?)
        .build();

    // These come before the agent, which makes its histograms as it is built.
    global::set_text_map_propagator(TraceContextPropagator::new());
    global::set_meter_provider(metrics.clone());

    // A program with a subscriber of its own prints its own logs. Stdout may belong to an MCP client.
    let logs = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let spans = tracing_opentelemetry::layer().with_tracer(traces.tracer("traced"));
    let exported = Targets::new()
        .with_target("skillbase", LevelFilter::INFO)
        .with_target(module_path!(), LevelFilter::INFO);
    tracing_subscriber::registry()
        .with(logs.with_filter(LevelFilter::WARN))
        .with(spans.with_filter(exported))
        .init();

    let exit = Agent::builder("counter").add_skill("words").run().await;

    // Sends what is still waiting.
    traces.shutdown()?;
    metrics.shutdown()?;
    Ok(exit)
}
