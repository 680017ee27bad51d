//! The span and the duration of a request, under the names of OpenTelemetry's MCP conventions.

use std::pin::pin;

use http::HeaderMap;
use http::request::Parts;
use rmcp::ErrorData;
use rmcp::model::{CallToolResponse, RequestId, RequestMetaObject};
use tokio::time::Instant;
use tracing::field::Empty;
use tracing::{Instrument, Span, info_span};

use super::shared::{Context, Server};
use crate::telemetry::{HAS_METRICS, RemoteParent, record_failure};
use crate::text::{echo, echo_up_to};

/// What a request is for.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    None,
    Tool(&'a str),
    Prompt(&'a str),
    Resource(&'a str),
}

/// A request that is being answered.
pub(super) struct Operation {
    span: Span,
    method: &'static str,
    /// The attribute that names its tool or prompt.
    name: Option<(&'static str, String)>,
    transport: &'static str,
    started: Instant,
}

impl Operation {
    pub(super) fn of(method: &'static str, subject: Subject<'_>, context: &Context) -> Self {
        let headers = context
            .extensions
            .get::<Parts>()
            .map(|request| &request.headers);
        let operation = Self::start(method, subject, &context.id, &context.meta, headers);
        operation.record_version(|| Some(context.protocol_version()?.to_string()));
        operation
    }

    /// A request without `headers` came on stdio.
    pub(super) fn start(
        method: &'static str,
        subject: Subject<'_>,
        id: &RequestId,
        meta: &RequestMetaObject,
        headers: Option<&HeaderMap>,
    ) -> Self {
        let transport = if headers.is_some() { "tcp" } else { "pipe" };
        let span = info_span!(
            "mcp",
            otel.name = Empty,
            otel.kind = "server",
            mcp.method.name = method,
            jsonrpc.request.id = %echo(&id.to_string()),
            network.transport = transport,
            mcp.protocol.version = Empty,
            mcp.resource.uri = Empty,
            gen_ai.tool.name = Empty,
            gen_ai.prompt.name = Empty,
            "error.type" = Empty,
            otel.status_code = Empty,
        );
        let name = match subject {
            _ if span.is_disabled() && !HAS_METRICS => None,
            Subject::Tool(name) => Some(("gen_ai.tool.name", echo(name))),
            Subject::Prompt(name) => Some(("gen_ai.prompt.name", echo(name))),
            Subject::Resource(_) | Subject::None => None,
        };
        if !span.is_disabled() {
            match &name {
                Some((field, name)) => span
                    .record("otel.name", format!("{method} {name}"))
                    .record(*field, name),
                None => span.record("otel.name", method),
            };
            if let Subject::Resource(uri) = subject {
                span.record("mcp.resource.uri", echo_up_to(uri, 1000));
            }
            join_trace(&span, meta, headers);
        }
        Self {
            span,
            method,
            name,
            transport,
            started: Instant::now(),
        }
    }

    pub(super) fn record_version(&self, version: impl FnOnce() -> Option<String>) {
        if !self.span.is_disabled() {
            self.span.record("mcp.protocol.version", version());
        }
    }

    pub(super) async fn run<T>(
        self,
        server: &Server,
        work: impl Future<Output = Result<T, ErrorData>>,
    ) -> Result<T, ErrorData> {
        let result = pin!(work).instrument(self.span.clone()).await;
        self.end(server, result.as_ref().map(|_| false));
        result
    }

    /// As [`run`](Self::run), for a call, whose result may say that it failed.
    pub(super) async fn run_call(
        self,
        server: &Server,
        call: impl Future<Output = Result<CallToolResponse, ErrorData>>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = pin!(call).instrument(self.span.clone()).await;
        let has_failed = |response: &CallToolResponse| matches!(response, CallToolResponse::Complete(result) if result.is_error == Some(true));
        self.end(server, result.as_ref().map(has_failed));
        result
    }

    fn end(self, server: &Server, has_tool_failed: Result<bool, &ErrorData>) {
        let failure = match has_tool_failed {
            Ok(has_failed) => has_failed.then(|| "tool_error".to_owned()),
            Err(error) => Some(error.code.0.to_string()),
        };
        if let Some(failure) = &failure {
            record_failure(&self.span, failure);
        }
        if HAS_METRICS {
            let mut attributes = vec![
                ("mcp.method.name", Some(self.method)),
                ("network.transport", Some(self.transport)),
                ("error.type", failure.as_deref()),
            ];
            // A name that was refused is the client's invention, and each would add a time series.
            let known = self.name.as_ref().filter(|_| has_tool_failed.is_ok());
            attributes.extend(known.map(|(field, name)| (*field, Some(name.as_str()))));
            server
                .durations
                .record(self.started.elapsed().as_secs_f64(), &attributes);
        }
    }
}

/// The message's own context comes first, since one HTTP request may carry several messages.
fn join_trace(span: &Span, meta: &RequestMetaObject, headers: Option<&HeaderMap>) {
    let of_message = RemoteParent::read(|name| meta.get(name)?.as_str());
    let of_transport = RemoteParent::read(|name| headers?.get(name)?.to_str().ok());
    match (of_message, of_transport) {
        (Some(parent), Some(transport)) => {
            parent.adopt(span);
            transport.link_from(span);
        }
        (Some(parent), None) | (None, Some(parent)) => parent.adopt(span),
        // On stdio, the span round this one lasts as long as the process.
        (None, None) if headers.is_none() => RemoteParent::none().adopt(span),
        (None, None) => {}
    }
}
