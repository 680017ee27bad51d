//! The server's results as replies.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};
use skillbase::{Content, PromptMessage, Reply, ToolError};

pub(super) const MAX_RESULT_BYTES: usize = 16 << 20;
pub(super) const TOO_LARGE: &str =
    "The server's answer is over 16 MiB, so it cannot be passed on. The call ran; ask for less.";

/// The list that a result of this kind must have.
fn required<'a>(result: &'a Value, key: &str) -> Result<&'a [Value], ToolError> {
    let missing = || {
        ToolError::new(format!(
            "The server's answer has no list `{key}`, so it cannot be passed on."
        ))
    };
    result[key]
        .as_array()
        .map(Vec::as_slice)
        .ok_or_else(missing)
}

fn items<'a>(result: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    result[key].as_array().into_iter().flatten()
}

/// The MIME type and the content of a block or a resource. A link, or anything else that has neither text nor data, is its JSON.
fn content(block: &Value) -> (&str, Content) {
    let (default, content) = match (
        block["text"].as_str(),
        block["data"]
            .as_str()
            .or(block["blob"].as_str())
            .and_then(|base64| BASE64_STANDARD.decode(base64).ok()),
    ) {
        (Some(text), _) => ("text/plain", text.into()),
        (_, Some(bytes)) => ("application/octet-stream", bytes.into()),
        _ => ("text/plain", block.to_string().into()),
    };
    (block["mimeType"].as_str().unwrap_or(default), content)
}

/// Whatever a tool's result has in place of content, if it has none in the protocol's form.
fn in_other_form(result: &Value) -> Option<Value> {
    const KNOWN: [&str; 6] = [
        "_meta",
        "cacheScope",
        "isError",
        "resultType",
        "structuredContent",
        "ttlMs",
    ];

    if items(result, "content").next().is_some() || !result["structuredContent"].is_null() {
        return None;
    }
    let mut rest = result.clone();
    if let Some(keys) = rest.as_object_mut() {
        keys.retain(|key, value| {
            !KNOWN.contains(&key.as_str())
                && !value.is_null()
                && (key != "content" || !value.is_array())
        });
    }
    Some(rest).filter(|rest| !rest.is_null() && *rest != Value::Object(Map::new()))
}

pub(super) fn of_tool(result: &Value) -> Result<Reply, ToolError> {
    let mut flags = ["isError", "is_error"].into_iter().map(|key| &result[key]);
    let has_failed = flags.any(|flag| *flag == true || *flag == "true" || *flag == 1);
    match in_other_form(result) {
        Some(rest) if has_failed || rest.get("error").is_some_and(|error| *error != false) => {
            return Err(ToolError::new(rest));
        }
        Some(rest) => return Ok(Reply::llm_output(rest.to_string())),
        None => {}
    }
    let (mut texts, mut media) = (Vec::new(), Vec::new());
    for block in items(result, "content") {
        let resource = block.get("resource");
        let uri = resource.and_then(|resource| resource["uri"].as_str());
        match (uri, content(resource.unwrap_or(block))) {
            (None, (_, Content::Text(text))) => texts.push(text),
            (uri, (mime, content)) => media.push((uri, mime, content)),
        }
    }
    let (text, data) = (
        texts.join("\n"),
        result
            .get("structuredContent")
            .filter(|data| !data.is_null())
            .cloned(),
    );
    let reply = match data {
        Some(data) if has_failed && text.is_empty() => {
            return Err(ToolError::new(data));
        }
        _ if has_failed && text.is_empty() => {
            return Err(ToolError::new(
                "The tool failed, and its server gave no reason.",
            ));
        }
        _ if has_failed => return Err(ToolError::new(text)),
        // The text usually only repeats the data.
        Some(data)
            if text.is_empty()
                || serde_json::from_str::<Value>(&text).is_ok_and(|repeated| repeated == data) =>
        {
            Reply::new().with_data(data)
        }
        data => data
            .into_iter()
            .fold(Reply::llm_output(text), Reply::with_data),
    };
    Ok(media
        .into_iter()
        .fold(reply, |reply, (uri, mime, content)| match uri {
            Some(uri) => reply.with_resource(uri, mime, content),
            None => reply.with_media(mime, content.as_bytes()),
        }))
}

pub(super) fn of_resource(result: &Value) -> Result<Reply, ToolError> {
    required(result, "contents")?
        .iter()
        .try_fold(Reply::new(), |reply, part| {
            let (mime, content) = content(part);
            Ok(reply.with_resource(part["uri"].as_str().unwrap_or_default(), mime, content))
        })
}

pub(super) fn of_prompt(result: &Value) -> Result<Vec<PromptMessage>, ToolError> {
    let message = |message: &Value| {
        let start = |text: &str| match message["role"].as_str() {
            Some("assistant") => PromptMessage::assistant(text),
            _ => PromptMessage::user(text),
        };
        let resource = message["content"].get("resource");
        Ok(
            match (resource, content(resource.unwrap_or(&message["content"]))) {
                (Some(resource), (mime, content)) => start("").with_resource(
                    resource["uri"].as_str().unwrap_or_default(),
                    mime,
                    content,
                ),
                (None, (_, Content::Text(text))) => start(&text),
                (None, (mime, bytes)) => start("").with_media(mime, bytes.as_bytes()),
            },
        )
    };
    required(result, "messages")?.iter().map(message).collect()
}

pub(super) fn of_completion(result: &Value) -> Vec<String> {
    items(&result["completion"], "values")
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect()
}
