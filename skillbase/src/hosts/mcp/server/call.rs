//! One `tools/call`, with its cancellation and approval.

use std::pin::pin;
use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{CallToolRequestParams, CallToolResponse};
use serde_json::{Value, json};

use super::approval::{self, Verdict};
use super::progress::with_progress;
use super::results::result;
use super::shared::{Context, Exchange, Server};
use crate::hosts::mcp::HOST;
use crate::{CallError, CallOptions, Cancellation, HostRequest, Reply};

pub(super) async fn call_tool(
    server: &Server,
    request: CallToolRequestParams,
    context: Context,
) -> Result<CallToolResponse, ErrorData> {
    let exchange = Exchange::of(&context)?;
    let arguments: Arc<str> = match (&exchange.arguments, &request.arguments) {
        (Some(text), _) => text.clone(),
        (None, parsed) => json!(parsed.clone().unwrap_or_default()).to_string().into(),
    };
    let options = CallOptions::new().request(host_request(&request, arguments.clone(), &context));
    let session = &exchange.session;

    let respond = async |outcome: Result<Reply, CallError>| {
        let tool = match &outcome {
            Ok(_) => session.tool(&request.name).await.ok().flatten(),
            Err(_) => None,
        };
        result(outcome, tool.as_ref()).map(Into::into)
    };
    let verdict = match approval::answered(&request, &server.seal)? {
        Some(verdict) => verdict,
        None => {
            let call = |options| session.call_with(&request.name, &*arguments, options);
            let outcome = for_client(server, &context, exchange, options.clone(), call).await;
            let Some(pending) = outcome.as_ref().err().and_then(CallError::pending) else {
                return respond(outcome).await;
            };
            Box::pin(approval::ask(
                pending.clone(),
                &request.name,
                server,
                &context,
            ))
            .await?
        }
    };
    match verdict {
        Verdict::Run(pending) => {
            let resume = |options| session.resume_with(&pending, options);
            respond(Box::pin(for_client(server, &context, exchange, options, resume)).await).await
        }
        Verdict::Respond(response) => Ok(*response),
    }
}

fn host_request(
    request: &CallToolRequestParams,
    arguments: Arc<str>,
    context: &Context,
) -> HostRequest {
    let (name, meta) = (request.name.clone(), context.meta.clone());
    HostRequest::new(HOST, move || {
        let arguments: Value = serde_json::from_str(&arguments).unwrap_or_default();
        json!({ "name": name, "arguments": arguments, "_meta": meta })
    })
}

/// Runs `call` with the client's cancellation and progress, and the server's shutdown.
pub(super) async fn for_client<Call: Future>(
    server: &Server,
    context: &Context,
    exchange: &Exchange,
    options: CallOptions,
    call: impl FnOnce(CallOptions) -> Call,
) -> Call::Output {
    let cancellation = Cancellation::new();
    let options = options
        .cancellation(cancellation.clone())
        .shutdown(&server.shutdown);
    let mut call = pin!(with_progress(context, exchange, options, call));
    tokio::select! {
        biased;
        outcome = &mut call => return outcome,
        () = exchange.abandoned(context) => cancellation.cancel(),
    }
    call.await
}
