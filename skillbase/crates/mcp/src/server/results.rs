//! A call's outcome as MCP has it.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};
use skillbase::hosting::Cause;
use skillbase::hosting::text::DONE;
use skillbase::{Abilities, CallError, CallErrorKind, Content, Media, Reply, ToolInfo};

use super::convert::{internal, typed};
use super::link::Link;
use super::notes;

const FIRST_WITH_LINKS: &str = "2025-06-18";
const IN_FILE_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

fn failure(message: impl ToString) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message.to_string())])
}

/// Only a tool that is not there, or a session's store that is not, is an error of the protocol.
/// The model can act on any other failure.
pub(super) fn result(
    outcome: Result<Reply, CallError>,
    tool: Option<&ToolInfo>,
    mut notes: Vec<String>,
    link: &Link,
) -> Result<CallToolResult, ErrorData> {
    let page = outcome
        .as_ref()
        .ok()
        .and_then(Reply::page)
        .map(ToString::to_string);
    let is_declared = page.is_some()
        || tool.is_none_or(|tool| tool.output_schema().is_none() || tool.uses_session());
    notes.splice(0..0, page);
    let mut result = without_notes(outcome, tool, link)?;
    notes::add_to(&mut result, notes, is_declared);
    Ok(result)
}

fn without_notes(
    outcome: Result<Reply, CallError>,
    tool: Option<&ToolInfo>,
    link: &Link,
) -> Result<CallToolResult, ErrorData> {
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
    let data = match reply.data() {
        // This is how the output schema of an `Option` has `None`.
        Some(Value::Null) if tool.is_some_and(|tool| tool.output_schema().is_some()) => {
            Some(json!({}))
        }
        data => data.filter(Value::is_object),
    };
    // The official clients throw on a result that contradicts the schema that they were given.
    if let Some(tool) = tool
        && let Err(problem) =
            tool.check_output(data.as_ref().unwrap_or(&Value::Null), reply.text().len())
    {
        // No start of it fits, so it was cut as text. Only a failure may come without structured content.
        if data.is_none() && reply.page().is_some() {
            let text = reply.content_for(&Abilities::new());
            return Ok(failure(format_args!(
                "`{}` ran, but its result is too large to send as data.\n{text}",
                tool.name()
            )));
        }
        tracing::error!(
            tool = tool.name(),
            "a result does not fit its output schema: {problem}"
        );
        return Ok(failure(format_args!(
            "`{}` ran, but its result does not fit its output schema and was not sent. Calling it again will not help.",
            tool.name()
        )));
    }
    let has_links = !reply.links().is_empty()
        && link
            .version()
            .is_some_and(|version| *version >= *FIRST_WITH_LINKS);
    let abilities = Abilities::new().media(&[""]);
    let text = reply.content_for(&if has_links {
        abilities.links()
    } else {
        abilities
    });
    let mut content = Vec::new();
    if !text.is_empty() || reply.media().is_empty() && !has_links {
        content.push(ContentBlock::text(if text.is_empty() {
            DONE
        } else {
            &text
        }));
    }
    for (index, media) in reply.media().iter().enumerate() {
        content.push(typed(block(index, media))?);
    }
    for (uri, name) in reply.links().iter().filter(|_| has_links) {
        content.push(typed(
            json!({ "type": "resource_link", "uri": uri, "name": name }),
        )?);
    }
    let mut result = CallToolResult::success(content);
    result.structured_content = data;
    Ok(result)
}

/// The failure of a prompt, a resource or a completion, none of which has a result that can say so.
pub(super) fn protocol_error(error: CallError) -> ErrorData {
    use CallErrorKind::{Forbidden, InvalidArguments, Refused, Unknown};
    if matches!(
        error.kind(),
        Unknown | Forbidden | InvalidArguments | Refused
    ) || error.cause() == Cause::NotFound
    {
        ErrorData::invalid_params(error.to_string(), None)
    } else {
        internal(error)
    }
}

pub(super) fn block(index: usize, media: &Media) -> Value {
    let mime = media.mime();
    if let (None, Some(kind @ ("image" | "audio"))) = (media.uri(), mime.split('/').next()) {
        return json!({ "type": kind, "data": media.base64(), "mimeType": mime });
    }
    let name = media
        .name()
        .map(|name| format!("/{}", utf8_percent_encode(name, IN_FILE_NAMES)));
    let attachment = format!("attachment://{index}{}", name.unwrap_or_default());
    json!({ "type": "resource", "resource": resource_contents(media.uri().unwrap_or(&attachment), mime, &media.content()) })
}

pub(super) fn resource_contents(uri: &str, mime: &str, content: &Content) -> Value {
    match content.as_text() {
        Some(text) => json!({ "uri": uri, "mimeType": mime, "text": text }),
        None => {
            json!({ "uri": uri, "mimeType": mime, "blob": BASE64_STANDARD.encode(content.as_bytes()) })
        }
    }
}
