//! A call's outcome as MCP has it.

use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::convert::{internal, typed};
use crate::text::DONE;
use crate::tool::Cause;
use crate::{Abilities, CallError, CallErrorKind, Media, Reply};

pub(super) fn failure(message: impl ToString) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message.to_string())])
}

/// Only a tool that is not there, or a session's store that is not, is an error of the protocol.
/// The model can act on any other failure.
pub(super) fn result(outcome: Result<Reply, CallError>) -> Result<CallToolResult, ErrorData> {
    let reply = match outcome {
        Ok(reply) => reply,
        Err(error)
            if matches!(
                error.kind(),
                CallErrorKind::Unknown | CallErrorKind::Forbidden
            ) =>
        {
            return Err(ErrorData::invalid_params(error.to_string(), None));
        }
        Err(error) if error.cause() == Cause::Store => return Err(internal(error)),
        Err(error) => return Ok(failure(error)),
    };
    let text = reply.text_for(&Abilities::new().media(&[""]));
    let mut content = Vec::new();
    if !text.is_empty() || reply.media().is_empty() {
        content.push(ContentBlock::text(if text.is_empty() {
            DONE
        } else {
            &text
        }));
    }
    for (index, media) in reply.media().iter().enumerate() {
        content.push(typed(block(index, media))?);
    }
    let mut result = CallToolResult::success(content);
    result.structured_content = reply.data().filter(Value::is_object);
    Ok(result)
}

fn block(index: usize, media: &Media) -> Value {
    let mime = media.mime();
    if let Some(kind @ ("image" | "audio")) = mime.split('/').next() {
        return json!({ "type": kind, "data": media.base64(), "mimeType": mime });
    }
    let is_text = mime.starts_with("text/") || mime.ends_with("json") || mime.ends_with("xml");
    let mut resource = json!({ "uri": format!("attachment://{index}"), "mimeType": mime });
    match std::str::from_utf8(media.bytes()).ok().filter(|_| is_text) {
        Some(text) => resource["text"] = text.into(),
        None => resource["blob"] = media.base64().into(),
    }
    json!({ "type": "resource", "resource": resource })
}
