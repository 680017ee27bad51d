//! The span and the duration of a request, under the names of OpenTelemetry's MCP conventions.

use std::borrow::Cow;
use std::pin::pin;

use futures_util::future::BoxFuture;
use http::HeaderMap;
use http::request::Parts;
use rmcp::ErrorData;
use rmcp::model::{CallToolResponse, RequestId, RequestMetaObject};
use skillbase::Secret;
use skillbase::hosting::telemetry::{HAS_METRICS, RemoteParent, record_failure};
use skillbase::hosting::text::{cut, echo, folded};
use tokio::time::Instant;
use tracing::field::Empty;
use tracing::{Instrument, Span, info_span};

use super::shared::{Context, Server};

const TOOL_NAME: &str = "gen_ai.tool.name";
const URI_CHARS: usize = 1000;

/// What a request is for.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    None,
    Tool(&'a str),
    Prompt(&'a str),
    Resource(&'a str),
}

/// A request that is being answered. It is reported when it is dropped.
pub(super) struct Operation<'a> {
    server: &'a Server,
    span: Span,
    method: &'static str,
    /// The attribute that names its tool or prompt, as the client wrote that.
    name: Option<(&'static str, String)>,
    transport: &'static str,
    started: Instant,
    /// The request's `error.type`. Until the request has ended, this is what a dropped one gets.
    failure: Option<Cow<'static, str>>,
}

impl<'a> Operation<'a> {
    pub(super) fn of(
        server: &'a Server,
        method: &'static str,
        subject: Subject<'_>,
        context: &Context,
    ) -> Self {
        let headers = context
            .extensions
            .get::<Parts>()
            .map(|request| &request.headers);
        let operation = Self::start(server, method, subject, &context.id, &context.meta, headers);
        operation.record_version(|| Some(context.protocol_version()?.to_string()));
        operation
    }

    /// A request without `headers` came on stdio.
    pub(super) fn start(
        server: &'a Server,
        method: &'static str,
        subject: Subject<'_>,
        id: &RequestId,
        meta: &RequestMetaObject,
        headers: Option<&HeaderMap>,
    ) -> Self {
        let transport = if headers.is_some() { "tcp" } else { "pipe" };
        let span = info_span!(
            "mcp",
            method,
            otel.name = Empty,
            otel.kind = "server",
            mcp.method.name = method,
            jsonrpc.request.id = %echo(&id.to_string()),
            network.transport = transport,
            mcp.protocol.version = Empty,
            mcp.resource.uri = Empty,
            gen_ai.tool.name = Empty,
            gen_ai.prompt.name = Empty,
            rpc.response.status_code = Empty,
            "error.type" = Empty,
            otel.status_code = Empty,
        );
        let name = match subject {
            _ if span.is_disabled() && !HAS_METRICS => None,
            Subject::Tool(name) => Some((TOOL_NAME, echo(name))),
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
            // The variables of a URI are its arguments.
            if let Subject::Resource(uri) = subject
                && server.agent.traces_content()
            {
                span.record("mcp.resource.uri", &*cut(&Secret::redact(uri), URI_CHARS));
            }
            join_trace(&span, meta, headers);
        }
        Self {
            span,
            method,
            name,
            transport,
            started: Instant::now(),
            server,
            failure: Some("cancelled".into()),
        }
    }

    pub(super) fn record_version(&self, version: impl FnOnce() -> Option<String>) {
        if !self.span.is_disabled() {
            self.span.record("mcp.protocol.version", version());
        }
    }

    /// Answers the request inside its span.
    ///
    /// rmcp copies the future of each request several times, and it is as large as the largest of the handler's, so
    /// this one is boxed.
    pub(super) fn run<T>(
        self,
        work: impl Future<Output = Result<T, ErrorData>> + Send + 'a,
    ) -> BoxFuture<'a, Result<T, ErrorData>> {
        Box::pin(async move {
            let result = work.instrument(self.span.clone()).await;
            self.end(result.as_ref().err().map(error_type));
            result
        })
    }

    /// As [`run`](Self::run), for a call, whose result may say that it failed.
    pub(super) async fn run_call(
        self,
        call: impl Future<Output = Result<CallToolResponse, ErrorData>>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = pin!(call).instrument(self.span.clone()).await;
        self.end(match &result {
            Ok(CallToolResponse::Complete(result)) if result.is_error == Some(true) => {
                Some("tool_error".into())
            }
            Ok(_) => None,
            Err(error) => Some(error_type(error)),
        });
        result
    }

    fn end(mut self, failure: Option<Cow<'static, str>>) {
        self.failure = failure;
    }

    /// The name for a metric. A client can invent any number of them, and each would add a time series.
    fn known_name(&self) -> Option<(&'static str, String)> {
        match self.name.as_ref()? {
            (TOOL_NAME, name) => Some((TOOL_NAME, self.server.agent.tool(name)?.name().to_owned())),
            (field, prompt) => self.failure.is_none().then(|| (*field, folded(prompt))),
        }
    }
}

impl Drop for Operation<'_> {
    fn drop(&mut self) {
        // A failure that is named by a number is a JSON-RPC error.
        let status_code = self
            .failure
            .as_deref()
            .filter(|failure| failure.parse::<i32>().is_ok());
        if let Some(failure) = &self.failure {
            record_failure(&self.span, failure);
            self.span.record("rpc.response.status_code", status_code);
        }
        if HAS_METRICS {
            let name = self.known_name();
            let mut attributes = vec![
                ("mcp.method.name", Some(self.method)),
                ("network.transport", Some(self.transport)),
                ("error.type", self.failure.as_deref()),
                ("rpc.response.status_code", status_code),
            ];
            attributes.extend(
                name.iter()
                    .map(|(field, name)| (*field, Some(name.as_str()))),
            );
            self.server
                .durations
                .record(self.started.elapsed().as_secs_f64(), &attributes);
        }
    }
}

fn error_type(error: &ErrorData) -> Cow<'static, str> {
    error.code.0.to_string().into()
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
        // On stdio, the span around this one lasts as long as the process.
        (None, None) if headers.is_none() => RemoteParent::none().adopt(span),
        (None, None) => {}
    }
}
