//! Traces and metrics, as the OpenTelemetry SDK's own exporters receive them.

use std::sync::LazyLock;

use opentelemetry::trace::{SpanId, SpanKind, Status, TracerProvider};
use opentelemetry::{KeyValue, global};
use opentelemetry_sdk::metrics::data::{AggregatedMetrics, MetricData};
use opentelemetry_sdk::metrics::{InMemoryMetricExporter, SdkMeterProvider};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{InMemorySpanExporter, SdkTracerProvider, SpanData};
use serde_json::Value;
use skillbase::chat::Chat;
use skillbase::mcp::McpService;
use skillbase::prelude::*;
use skillbase::swaig::SwaigService;
use skillbase::{AgentBuilder, Caller, Environment, Tool};
use support::*;
use tracing::subscriber::DefaultGuard;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;

use crate::chat::server::{Response, Server};
use crate::chat::wire::reply;

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const OTHER_TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const PARENT: &str = "00f067aa0ba902b7";

/// Every test of the process measures into this, so these tests use names of their own.
static METRICS: LazyLock<(SdkMeterProvider, InMemoryMetricExporter)> = LazyLock::new(|| {
    let exporter = InMemoryMetricExporter::default();
    let provider = SdkMeterProvider::builder()
        .with_periodic_exporter(exporter.clone())
        .build();
    global::set_meter_provider(provider.clone());
    global::set_text_map_propagator(TraceContextPropagator::new());
    (provider, exporter)
});

/// The count and the sum of the histogram `name`, over the series that have all of `attributes`.
fn measured(name: &str, attributes: &[(&'static str, &'static str)]) -> (u64, f64) {
    let (provider, exporter) = &*METRICS;
    provider.force_flush().unwrap();
    let exports = exporter.get_finished_metrics().unwrap();
    let metrics = exports
        .last()
        .unwrap()
        .scope_metrics()
        .flat_map(|scope| scope.metrics());
    let mut total = (0, 0.0);
    for metric in metrics.filter(|metric| metric.name() == name) {
        let AggregatedMetrics::F64(MetricData::Histogram(histogram)) = metric.data() else {
            panic!("{name} is no histogram");
        };
        for point in histogram.data_points() {
            let has = |(key, value): &(&'static str, &'static str)| {
                point
                    .attributes()
                    .any(|one| *one == KeyValue::new(*key, *value))
            };
            if attributes.iter().all(has) {
                total = (total.0 + point.count(), total.1 + point.sum());
            }
        }
    }
    total
}

/// This thread's spans.
struct Spans(InMemorySpanExporter, #[expect(dead_code)] DefaultGuard);

impl Spans {
    fn start() -> Self {
        LazyLock::force(&METRICS);
        drop(Events::of_logs());
        let exporter = InMemorySpanExporter::default();
        let provider = SdkTracerProvider::builder()
            .with_simple_exporter(exporter.clone())
            .build();
        let subscriber = tracing_subscriber::registry()
            .with(tracing_opentelemetry::layer().with_tracer(provider.tracer("test")))
            .with(Targets::new().with_target("skillbase", LevelFilter::INFO));
        Self(exporter, tracing::subscriber::set_default(subscriber))
    }

    fn take(&self) -> Vec<SpanData> {
        let spans = self.0.get_finished_spans().unwrap();
        self.0.reset();
        spans
    }
}

fn attribute(span: &SpanData, key: &str) -> Option<opentelemetry::Value> {
    let mut found = span.attributes.iter().filter(|one| one.key.as_str() == key);
    let value = found.next().map(|one| one.value.clone());
    assert!(found.next().is_none(), "{key} is there twice");
    value
}

#[track_caller]
fn named<'a>(
    spans: &'a [SpanData],
    name: &str,
    attributes: &[(&str, &'static str)],
) -> &'a SpanData {
    let span = spans
        .iter()
        .find(|span| span.name == name)
        .unwrap_or_else(|| panic!("no {name} in {spans:#?}"));
    for (key, value) in attributes {
        assert_eq!(
            attribute(span, key),
            Some((*value).into()),
            "{key} of {name}"
        );
    }
    span
}

fn tree(spans: &[SpanData], parent: SpanId, depth: usize) -> String {
    let mut children = Vec::from_iter(spans.iter().filter(|span| span.parent_span_id == parent));
    children.sort_by_key(|span| span.start_time);
    let lines = children.iter().map(|span| {
        format!(
            "{}{}\n{}",
            "  ".repeat(depth),
            span.name,
            tree(spans, span.span_context.span_id(), depth + 1)
        )
    });
    lines.collect()
}

fn builder(tools: impl IntoIterator<Item = Tool>) -> AgentBuilder {
    Agent::builder("shop")
        .environment(Environment::empty())
        .add_skill(skill_of(tools))
}

fn echo_named(name: &str) -> Tool {
    raw_echo(
        name,
        json!({ "type": "object", "properties": { "text": { "type": "string" } } }),
    )
}

async fn serve_mcp(builder: AgentBuilder) -> String {
    let service = McpService::without_auth(&builder.build().await.unwrap()).unwrap();
    serve(axum::Router::new().fallback_service(service)).await
}

#[tokio::test]
async fn one_trace_runs_from_a_chat_through_a_nested_call_and_the_gateway_to_another_server() {
    let exporter = Spans::start();
    let url = serve_mcp(builder([echo_named("stock_level").blocking()])).await;
    let restock = Tool::raw(
        "restock",
        "Restocks.",
        json!({ "type": "object" }),
        |_: Value, call: CallContext| async move {
            Ok::<_, ToolError>(call.call_tool("stock_level", json!({})).await?)
        },
    );
    let agent = builder([restock.destructive()])
        .add_skill_with("mcp_gateway", json!({ "gateway_url": url }));
    let agent = agent.build().await.unwrap();
    let server = Server::start().await;
    server.will([
        reply("anthropic", "", &[("restock", "{}")]),
        reply("anthropic", "Done.", &[]),
    ]);
    let model = skillbase::chat::Model::new("anthropic:traced")
        .unwrap()
        .base_url(&server.url);
    let mut chat = Chat::new(agent.session(Caller::default()), model).unwrap();
    exporter.take();

    chat.send("Restock.");
    while chat.next().await.unwrap().is_some() {}

    let spans = exporter.take();
    let expected = "\
invoke_agent shop
  chat traced
  execute_tool restock
    execute_tool stock_level
      tools/call stock_level
        execute_tool stock_level
  chat traced
";
    assert_eq!(tree(&spans, SpanId::INVALID, 0), expected);
    assert!(
        spans
            .iter()
            .all(|span| span.span_context.trace_id() == spans[0].span_context.trace_id())
    );
    assert!(spans.iter().all(|span| span.status == Status::Unset));

    let model_call = named(
        &spans,
        "chat traced",
        &[
            ("gen_ai.operation.name", "chat"),
            ("gen_ai.provider.name", "anthropic"),
            ("gen_ai.request.model", "traced"),
        ],
    );
    assert_eq!(model_call.span_kind, SpanKind::Client);
    assert_eq!(
        attribute(model_call, "gen_ai.usage.input_tokens"),
        Some(10.into())
    );
    let tool = named(
        &spans,
        "execute_tool restock",
        &[
            ("gen_ai.operation.name", "execute_tool"),
            ("gen_ai.tool.name", "restock"),
            ("tool", "restock"),
            ("skill", "tools"),
            ("outcome", "Ok"),
        ],
    );
    assert!(attribute(tool, "gen_ai.tool.call.id").is_some());
    assert_eq!(attribute(tool, "gen_ai.tool.call.arguments"), None);
    assert_eq!(attribute(tool, "gen_ai.tool.call.result"), None);
    let request = named(
        &spans,
        "tools/call stock_level",
        &[
            ("mcp.method.name", "tools/call"),
            ("gen_ai.tool.name", "stock_level"),
            ("mcp.protocol.version", "2026-07-28"),
            ("network.transport", "tcp"),
        ],
    );
    assert_eq!(request.span_kind, SpanKind::Server);

    let (of_model, of_tool) = (
        ("gen_ai.request.model", "traced"),
        ("gen_ai.tool.name", "stock_level"),
    );
    assert_eq!(
        measured(
            "gen_ai.client.token.usage",
            &[of_model, ("gen_ai.token.type", "input")]
        ),
        (2, 20.0)
    );
    assert_eq!(
        measured(
            "gen_ai.client.token.usage",
            &[of_model, ("gen_ai.token.type", "output")]
        ),
        (2, 10.0)
    );
    assert_eq!(
        measured("gen_ai.client.operation.duration", &[of_model]).0,
        2
    );
    assert_eq!(measured("mcp.client.operation.duration", &[of_tool]).0, 1);
    assert_eq!(measured("mcp.server.operation.duration", &[of_tool]).0, 1);
    assert_eq!(measured("gen_ai.execute_tool.duration", &[of_tool]).0, 2);

    server.will([Response::status(401, &[], "no")]);
    chat.send("Again.");
    chat.next().await.unwrap_err();
    named(
        &exporter.take(),
        "invoke_agent shop",
        &[("error.type", "401")],
    );
    assert_eq!(
        measured(
            "gen_ai.client.operation.duration",
            &[of_model, ("error.type", "401")]
        )
        .0,
        1
    );
}

#[tokio::test]
async fn a_reply_of_chat_completions_gives_its_id_and_model() {
    let (spans, server) = (Spans::start(), Server::start().await);
    server.will([reply("openai", "Hi.", &[])]);
    let session = builder([])
        .build()
        .await
        .unwrap()
        .session(Caller::new("ann"));
    let mut chat = server.chat("openai", &session);
    chat.send("Hello.");
    chat.final_answer::<String>().await.unwrap();
    named(
        &spans.take(),
        "chat m",
        &[
            ("gen_ai.response.id", "reply-1"),
            ("gen_ai.response.model", "m-1"),
        ],
    );
}

fn traceparent(trace: &str) -> String {
    format!("00-{trace}-{PARENT}-01")
}

async fn send_mcp(url: &str, mut params: Value, in_header: &str, in_meta: &str) {
    params["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}, "traceparent": in_meta });
    let request = support::mcp::request(url, "", "tools/call", params.clone())
        .header("traceparent", in_header);
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    assert_eq!(request.json(&body).send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn the_parent_is_the_context_in_meta_or_else_that_in_the_headers() {
    let spans = Spans::start();
    let url = serve_mcp(builder([echo_named("echo")])).await;
    // The second goes through rmcp.
    for params in [json!({ "name": "echo" }), json!({ "name": "echo", "x": 0 })] {
        for (in_header, in_meta, links) in [
            (String::new(), traceparent(TRACE), 0),
            (traceparent(TRACE), "00-broken".to_owned(), 0),
            (traceparent(OTHER_TRACE), traceparent(TRACE), 1),
        ] {
            spans.take();
            send_mcp(&url, params.clone(), &in_header, &in_meta).await;
            let spans = spans.take();
            assert_eq!(
                tree(&spans, SpanId::from_hex(PARENT).unwrap(), 0),
                "tools/call echo\n  execute_tool echo\n"
            );
            let request = named(&spans, "tools/call echo", &[("jsonrpc.request.id", "1")]);
            assert_eq!(request.span_context.trace_id().to_string(), TRACE);
            assert_eq!(request.links.len(), links);
        }
    }
}

#[tokio::test]
async fn a_swaig_call_joins_the_trace_in_its_headers() {
    let spans = Spans::start();
    let service =
        SwaigService::without_auth(&builder([echo_named("echo")]).build().await.unwrap()).unwrap();
    let url = serve(axum::Router::new().fallback_service(service)).await;
    let document: Value = http()
        .get(format!("{url}/?call_id=c"))
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    let hook = document["sections"]["main"][1]["ai"]["SWAIG"]["functions"][0]["web_hook_url"]
        .as_str()
        .unwrap();
    let call = json!({ "function": "echo", "call_id": "c", "argument": { "parsed": [{}] } });
    http()
        .post(hook)
        .header("traceparent", traceparent(TRACE))
        .json(&call)
        .send()
        .await
        .unwrap();
    assert_eq!(
        tree(&spans.take(), SpanId::from_hex(PARENT).unwrap(), 0),
        "POST /swaig\n  execute_tool echo\n"
    );
}

#[tokio::test]
async fn a_failure_sets_the_status_and_the_type_of_error() {
    let spans = Spans::start();
    let url = serve_mcp(builder([echo_named("strict")])).await;
    send_mcp(
        &url,
        json!({ "name": "strict", "arguments": { "text": {} } }),
        "",
        "",
    )
    .await;
    send_mcp(&url, json!({ "name": "invented" }), "", "").await;
    send_mcp(&url, json!({ "name": "strict<|invented" }), "", "").await;
    let asking = builder([echo_named("asking").approval()])
        .build()
        .await
        .unwrap();
    assert!(
        asking
            .call("asking", "{}")
            .await
            .unwrap_err()
            .pending()
            .is_some()
    );
    let spans = spans.take();
    assert_eq!(
        named(&spans, "execute_tool asking", &[]).status,
        Status::Unset
    );
    for (name, error) in [
        ("execute_tool strict", "InvalidArguments"),
        ("tools/call strict", "tool_error"),
        ("tools/call invented", "-32602"),
    ] {
        assert!(matches!(
            named(&spans, name, &[("error.type", error)]).status,
            Status::Error { .. }
        ));
    }
    named(
        &spans,
        "tools/call invented",
        &[("rpc.response.status_code", "-32602")],
    );
    let durations = |name| {
        measured(
            "mcp.server.operation.duration",
            &[("gen_ai.tool.name", name)],
        )
        .0
    };
    assert_eq!(
        ["strict", "invented", "strict<|invented"].map(durations),
        [1, 0, 0]
    );
}

#[tokio::test]
async fn content_is_recorded_on_request_with_secrets_redacted() {
    let spans = Spans::start();
    let _secret = Secret::new("a-secret-for-spans");
    let asked =
        Environment::empty().with("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true");
    for builder in [
        builder([echo_named("echo")]).trace_content(),
        builder([echo_named("echo")]).environment(asked),
    ] {
        let agent = builder.build().await.unwrap();
        let arguments = format!(
            r#"{{"text": "key \u0061-secret-for-spans {}"}}"#,
            "é".repeat(20_000)
        );
        agent.call("echo", arguments).await.unwrap();
        let spans = spans.take();
        for key in ["gen_ai.tool.call.arguments", "gen_ai.tool.call.result"] {
            let content = attribute(named(&spans, "execute_tool echo", &[]), key)
                .unwrap()
                .to_string();
            assert_has(&content, &[r#"{"text":"key "#, "éé…"]);
            assert_lacks(&content, &["secret-for-spans"]);
        }
    }
}

#[tokio::test]
async fn a_request_that_its_client_gives_up_is_measured_as_a_failure() {
    let spans = Spans::start();
    let (began, mut has_begun) = tokio::sync::mpsc::channel(1);
    let stall = Tool::raw(
        "given_up",
        "Stalls.",
        json!({ "type": "object" }),
        move |_: Value| {
            began.try_send(()).unwrap();
            std::future::pending::<()>()
        },
    );
    let url = serve_mcp(builder([stall])).await;
    tokio::select! {
        () = send_mcp(&url, json!({ "name": "given_up" }), "", "") => unreachable!(),
        _ = has_begun.recv() => {}
    }
    let has_ended = async {
        while !spans
            .take()
            .iter()
            .any(|span| span.name == "tools/call given_up")
        {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(30), has_ended)
        .await
        .unwrap();
    let attributes = [
        ("gen_ai.tool.name", "given_up"),
        ("error.type", "cancelled"),
    ];
    assert_eq!(measured("mcp.server.operation.duration", &attributes).0, 1);
}

#[tokio::test]
async fn a_uri_is_recorded_only_on_request() {
    let spans = Spans::start();
    for (builder, expected) in [
        (builder([]), None),
        (builder([]).trace_content(), Some("customers://ann".into())),
    ] {
        let url = serve_mcp(builder).await;
        support::mcp::send(support::mcp::request(
            &url,
            "",
            "resources/read",
            json!({ "uri": "customers://ann" }),
        ))
        .await;
        assert_eq!(
            attribute(
                named(&spans.take(), "resources/read", &[]),
                "mcp.resource.uri"
            ),
            expected
        );
    }
}

#[test]
fn the_command_line_s_logs_leave_the_conventions_fields_out() {
    let mut probe = std::process::Command::new(crate::cli::PROBE);
    let ran = crate::cli::run_with(
        probe.env("SKILLBASE_LOG", "info").args(["call", "refuse"]),
        b"",
    );
    assert_has(
        &ran.err,
        &[r#"call{skill="faults" tool="refuse" outcome=Failed duration_us="#],
    );
    assert_lacks(&ran.err, &["gen_ai", "otel", "error.type", " }"]);
    assert_has(&ran.err, &[r#"restocking server.address="depot""#]);
}
