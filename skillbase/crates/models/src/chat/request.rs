//! The body of a request, and the messages that the user's side writes.

use serde_json::{Value, json};
use skillbase::Catalog;

use super::ChatError;
use super::endpoint::Endpoint;
use crate::providers::Api;

/// Anthropic has no default.
const ANTHROPIC_MAX_TOKENS: u32 = 8192;

pub(super) fn user_message(api: Api, text: &str) -> Value {
    match api {
        Api::Gemini => json!({ "role": "user", "parts": [{ "text": text }] }),
        _ => json!({ "role": "user", "content": text }),
    }
}

pub(super) fn model_message(api: Api, text: &str) -> Value {
    match api {
        Api::Gemini => json!({ "role": "model", "parts": [{ "text": text }] }),
        _ => json!({ "role": "assistant", "content": text }),
    }
}

pub(super) fn body(
    endpoint: &Endpoint,
    catalog: &Catalog,
    mut messages: Vec<Value>,
) -> Result<String, ChatError> {
    let (model, name) = (&endpoint.model, &endpoint.model.name);
    let prompt = Some(catalog.prompt().to_string()).filter(|prompt| !prompt.trim().is_empty());
    let mut body = match model.api {
        Api::OpenaiChat => {
            messages.splice(
                ..0,
                prompt.map(|prompt| json!({ "role": "system", "content": prompt })),
            );
            json!({ "model": name, "messages": messages, "stream": true, "stream_options": { "include_usage": true } })
        }
        Api::OpenaiResponses => {
            json!({ "model": name, "instructions": prompt, "input": messages, "stream": true })
        }
        Api::Anthropic => {
            json!({ "model": name, "system": prompt, "messages": messages, "max_tokens": ANTHROPIC_MAX_TOKENS, "stream": true })
        }
        Api::Gemini => {
            let instruction = prompt.map(|prompt| json!({ "parts": [{ "text": prompt }] }));
            json!({ "systemInstruction": instruction, "contents": messages })
        }
    };
    for (name, value) in &model.parameters {
        body[name] = value.clone();
    }
    let mut tools = endpoint.provider.tools(catalog).map_err(ChatError::setup)?;
    tools.extend(body["tools"].as_array().into_iter().flatten().cloned());
    // An empty list is refused.
    body["tools"] = json!((!tools.is_empty()).then_some(tools));
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    Ok(body.to_string())
}
