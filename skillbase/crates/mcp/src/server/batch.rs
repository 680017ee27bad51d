//! JSON-RPC batches, which protocol 2025-03-26 demands and no other version allows. rmcp has none.

use axum::body::Body;
use futures_util::stream;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use rmcp::ErrorData;
use rmcp::model::RequestId;
use serde_json::json;
use serde_json::value::RawValue;
use skillbase::ResponseBody;

const VERSION: &str = "2025-03-26";
const MAX_MESSAGES: usize = 100;
const EVENT_STREAM: &str = "text/event-stream";

pub(super) fn is_batch(json: &[u8]) -> bool {
    json.trim_ascii_start().starts_with(b"[")
}

/// The messages of a batch from a client of `version`.
pub(super) fn split<'a>(batch: &'a [u8], version: Option<&str>) -> Result<Vec<&'a [u8]>, String> {
    if version != Some(VERSION) {
        return Err(format!(
            "Only protocol {VERSION} has batches; send each message by itself"
        ));
    }
    let messages: Vec<&RawValue> = serde_json::from_slice(batch)
        .map_err(|error| format!("The batch is not valid JSON: {error}"))?;
    if !(1..=MAX_MESSAGES).contains(&messages.len()) {
        return Err(format!(
            "A batch must have from 1 to {MAX_MESSAGES} messages"
        ));
    }
    Ok(messages
        .into_iter()
        .map(|message| message.get().as_bytes())
        .collect())
}

/// The HTTP responses to a batch's messages as one. A refusal of one message becomes an error for its ID.
pub(super) async fn merge(
    responses: Vec<(Option<RequestId>, Response<ResponseBody>)>,
) -> Response<ResponseBody> {
    let mut streams = Vec::new();
    for (id, response) in responses
        .into_iter()
        .filter(|(_, response)| response.status() != StatusCode::ACCEPTED)
    {
        let (head, ResponseBody(body)) = response.into_parts();
        let events = if head
            .headers
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind == EVENT_STREAM)
        {
            body
        } else {
            let text = axum::body::to_bytes(body, usize::MAX)
                .await
                .unwrap_or_default();
            let mut message = String::from_utf8_lossy(&text).into_owned();
            if head.status != StatusCode::OK {
                message = json!({ "jsonrpc": "2.0", "id": id, "error": ErrorData::invalid_request(message, None) }).to_string();
            }
            Body::from(format!("data: {message}\n\n"))
        };
        streams.push(events.into_data_stream());
    }
    let mut response = Response::new(ResponseBody(Body::empty()));
    if streams.is_empty() {
        *response.status_mut() = StatusCode::ACCEPTED;
    } else {
        response
            .headers_mut()
            .insert(CONTENT_TYPE, HeaderValue::from_static(EVENT_STREAM));
        *response.body_mut() = ResponseBody(Body::from_stream(stream::select_all(streams)));
    }
    response
}
