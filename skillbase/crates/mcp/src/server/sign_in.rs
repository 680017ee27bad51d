//! Sends a client back to sign in, when a tool says that another service has refused its user.
//!
//! A client that gets a 401 signs in and repeats its request by itself. So only a call that is safe to repeat gets one.
//! Any other gets its error as a result, with the challenge in `_meta`, where ChatGPT looks for it.

use std::time::Duration;

use axum::body::Body;
use futures_util::{StreamExt, stream};
use http::{Response, StatusCode};
use rmcp::model::CallToolResult;
use serde_json::json;
use skillbase::hosting::Cause;
use skillbase::hosting::http::Refusal;
use skillbase::{CallError, ToolInfo};

use super::shared::{Exchange, Server};

/// How long the head of a stream is held back. A client cannot resume a stream before it has the head.
pub(super) const HOLD: Duration = Duration::from_secs(2);

pub(super) fn is_safe_to_repeat(tool: &ToolInfo) -> bool {
    tool.is_read_only() || tool.is_idempotent()
}

/// Marks the request for a 401, if its user must sign in again and it can be repeated.
pub(super) fn note(exchange: &Exchange, error: &CallError) {
    if error.cause() == Cause::SignIn && error.tool().is_some_and(is_safe_to_repeat) {
        _ = exchange.sign_in.set(error.to_string());
    }
}

pub(super) fn add_challenge(server: &Server, result: &mut CallToolResult) {
    if let Some(challenge) = server
        .challenge
        .as_ref()
        .and_then(|challenge| challenge.to_str().ok())
    {
        result
            .meta
            .get_or_insert_default()
            .insert("mcp/www_authenticate".into(), json!([challenge]));
    }
}

/// The 401 that takes the place of a call's answer, if one does.
pub(super) fn refusal(server: &Server, exchange: &Exchange) -> Option<Refusal> {
    let (message, challenge) = (exchange.sign_in.get()?, server.challenge.clone()?);
    tracing::warn!(reason = message, "a client was sent to sign in again");
    Some(Refusal {
        challenge: Some(challenge),
        ..Refusal::new(StatusCode::UNAUTHORIZED, message)
    })
}

/// Waits briefly for the first message in a response of rmcp's, which begins before its tool has ended.
pub(super) async fn hold(response: Response<Body>) -> Response<Body> {
    let (head, body) = response.into_parts();
    let (mut rest, mut first) = (body.into_data_stream().fuse(), Vec::new());
    let reading = async {
        while let Some(part) = rest.next().await {
            // An event with no message comes first, to give the stream an ID.
            let has_message = part.as_ref().is_ok_and(|part| part.contains(&b'{'));
            first.push(part);
            if has_message {
                return;
            }
        }
    };
    _ = tokio::time::timeout(HOLD, reading).await;
    Response::from_parts(head, Body::from_stream(stream::iter(first).chain(rest)))
}
