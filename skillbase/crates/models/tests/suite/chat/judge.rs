//! A provider that holds each request to its API's rules, has a small context, and signs its thinking as Anthropic does.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::server::Response;
use super::wire::{SIGNATURE, frames, history};

pub fn messages(request: &Value) -> &[Value] {
    ["messages", "input", "contents"]
        .iter()
        .find_map(|key| request[key].as_array())
        .unwrap()
}

/// Each API's own answer to a request that is too long.
pub fn too_long(api: &str) -> Response {
    let error = match api {
        "openai" => json!({ "code": "context_length_exceeded", "message": "Please send less." }),
        "openai-responses" => {
            let error = json!({ "code": "context_length_exceeded", "message": "Your input exceeds the context window of this model." });
            let event = json!({ "type": "response.failed", "response": { "status": "failed", "error": error, "output": [] } });
            return Response::stream([super::wire::frame(&event)]);
        }
        "anthropic" => {
            json!({ "type": "invalid_request_error", "message": "prompt is too long: 213462 tokens > 200000 maximum" })
        }
        _ => {
            json!({ "code": 400, "message": "The input token count (9000) exceeds the maximum number of tokens allowed (8000)." })
        }
    };
    Response::status(400, &[], json!({ "error": error }))
}

/// A reply whose signature holds only after this request's prompt, tools and messages.
pub fn signed_reply(api: &str, request: &Value, text: &str, calls: &[(&str, &str)]) -> Response {
    let signature = signature(request, messages(request).len());
    Response::stream(
        frames(api, text, calls)
            .iter()
            .map(|frame| frame.replace(SIGNATURE, &signature)),
    )
}

fn signature(request: &Value, place: usize) -> String {
    let mut hasher = DefaultHasher::new();
    (
        &request["system"],
        &request["tools"],
        &messages(request)[..place],
    )
        .hash(&mut hasher);
    hasher.finish().to_string()
}

/// Panics on a request that the API would refuse.
#[track_caller]
pub fn check(api: &str, request: &Value) {
    let all = Vec::from_iter(
        messages(request)
            .iter()
            .filter(|message| message["role"] != "system"),
    );
    let letters = history(request);
    assert_eq!(all[0]["role"], "user", "{request}");
    assert!(
        letters.starts_with('U') && letters.ends_with(['U', 'R']),
        "{letters}"
    );
    for (place, message) in all.iter().enumerate() {
        let next = all.get(place + 1).map_or(&Value::Null, |next| *next);
        let parts = message["content"]
            .as_array()
            .or(message["parts"].as_array());
        assert!(parts.is_none_or(|parts| !parts.is_empty()), "{message}");
        assert!(
            message["role"] != "user" || next["role"] != "user",
            "{request}"
        );
        match api {
            "openai" => assert!(
                message["role"] != "assistant" || next["role"] != "assistant",
                "{request}"
            ),
            "openai-responses" => {
                let is_said =
                    |item: &Value| item["type"] == "function_call" || item["type"] == "message";
                assert!(message["type"] != "reasoning" || is_said(next), "{request}");
                assert!(
                    !is_said(next) || is_said(message) || message["type"] == "reasoning",
                    "{request}"
                );
            }
            "anthropic" => {
                assert_ne!(message["role"], next["role"], "{request}");
                for block in parts
                    .into_iter()
                    .flatten()
                    .filter(|block| block["type"] == "thinking")
                {
                    assert_eq!(
                        block["signature"],
                        signature(request, place),
                        "thinking {place} is stale in {request}"
                    );
                }
            }
            _ => {
                assert_ne!(message["role"], next["role"], "{request}");
                let has = |key: &str| parts.unwrap().iter().any(|part| part.get(key).is_some());
                assert!(!has("functionCall") || has("thoughtSignature"), "{message}");
            }
        }
    }
}
