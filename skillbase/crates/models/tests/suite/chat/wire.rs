//! Writes a reply as each API streams it, and checks a request as a strict server would.

use serde_json::{Value, json};

use super::server::Response;

pub const APIS: [&str; 4] = ["openai", "openai-responses", "anthropic", "gemini"];
pub const SIGNATURE: &str = "c2lnbmVk+/==";

type Calls<'a> = &'a [(&'a str, &'a str)];

pub fn reply(api: &str, text: &str, calls: Calls<'_>) -> Response {
    Response::stream(frames(api, text, calls))
}

pub fn frame(event: &Value) -> String {
    let name = event["type"]
        .as_str()
        .map(|name| format!("event: {name}\n"));
    format!("{}data: {event}\n\n", name.unwrap_or_default())
}

/// Each reply reasons first, signs that, and costs 10 tokens in and 5 out.
pub fn frames(api: &str, text: &str, calls: Calls<'_>) -> Vec<String> {
    let events = match api {
        "openai" => completions(text, calls),
        "openai-responses" => responses(text, calls),
        "anthropic" => messages(text, calls),
        _ => candidates(text, calls),
    };
    let done = (api == "openai").then(|| "data: [DONE]\n\n".to_owned());
    events.iter().map(frame).chain(done).collect()
}

fn pieces(text: &str) -> Vec<String> {
    Vec::from_iter(text.chars())
        .chunks(5)
        .map(String::from_iter)
        .collect()
}

pub fn delta(delta: Value) -> Value {
    let mut event = json!({ "id": "reply-1", "model": "m-1", "choices": [{ "index": 0 }] });
    event["choices"][0]["delta"] = delta;
    event
}

fn completions(text: &str, calls: Calls<'_>) -> Vec<Value> {
    let details = json!([{ "type": "reasoning.encrypted", "data": SIGNATURE }]);
    let mut events = vec![delta(
        json!({ "role": "assistant", "reasoning_content": "Hmm.", "reasoning_details": details }),
    )];
    events.extend(
        pieces(text)
            .iter()
            .map(|piece| delta(json!({ "content": piece }))),
    );
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let opening = json!({ "index": index, "id": format!("c{index}"), "type": "function", "function": { "name": name } });
        let rest = pieces(arguments)
            .into_iter()
            .map(|piece| json!({ "index": index, "function": { "arguments": piece } }));
        events.extend(
            [opening]
                .into_iter()
                .chain(rest)
                .map(|piece| delta(json!({ "tool_calls": [piece] }))),
        );
    }
    events.push(json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": "stop" }] }));
    events.push(json!({ "choices": [], "usage": { "prompt_tokens": 10, "completion_tokens": 5 } }));
    events
}

fn responses(text: &str, calls: Calls<'_>) -> Vec<Value> {
    let mut events =
        vec![json!({ "type": "response.reasoning_summary_text.delta", "delta": "Hmm." })];
    events.extend(
        pieces(text)
            .iter()
            .map(|piece| json!({ "type": "response.output_text.delta", "delta": piece })),
    );
    let mut output = vec![
        json!({ "type": "reasoning", "id": "r", "summary": [], "encrypted_content": SIGNATURE }),
    ];
    if !text.is_empty() {
        output.push(json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] }));
    }
    for (index, (name, arguments)) in calls.iter().enumerate() {
        output.push(json!({ "type": "function_call", "call_id": format!("c{index}"), "name": name, "arguments": arguments }));
    }
    let done = |(index, item)| json!({ "type": "response.output_item.done", "output_index": index, "item": item });
    events.extend(output.iter().enumerate().map(done));
    let usage = json!({ "input_tokens": 10, "output_tokens": 5 });
    events.push(json!({ "type": "response.completed", "response": { "status": "completed", "output": output, "usage": usage } }));
    events
}

fn messages(text: &str, calls: Calls<'_>) -> Vec<Value> {
    let deltas = |kind: &str, key: &str, text: &str| {
        Vec::from_iter(
            pieces(text)
                .iter()
                .map(|piece| json!({ "type": kind, key: piece })),
        )
    };
    let mut thinking = deltas("thinking_delta", "thinking", "Hmm.");
    thinking.push(json!({ "type": "signature_delta", "signature": SIGNATURE }));
    let mut blocks = vec![
        (
            json!({ "type": "thinking", "thinking": "", "signature": "" }),
            thinking,
        ),
        (
            json!({ "type": "text", "text": "" }),
            deltas("text_delta", "text", text),
        ),
    ];
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let opening =
            json!({ "type": "tool_use", "id": format!("c{index}"), "name": name, "input": {} });
        blocks.push((
            opening,
            deltas("input_json_delta", "partial_json", arguments),
        ));
    }
    let usage = json!({ "input_tokens": 4, "cache_read_input_tokens": 6, "output_tokens": 1 });
    let mut events = vec![
        json!({ "type": "message_start", "message": { "role": "assistant", "content": [], "usage": usage } }),
        json!({ "type": "ping" }),
    ];
    for (index, (opening, deltas)) in blocks.iter().enumerate() {
        events.push(
            json!({ "type": "content_block_start", "index": index, "content_block": opening }),
        );
        events.extend(
            deltas.iter().map(
                |delta| json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            ),
        );
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events.push(json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" }, "usage": { "output_tokens": 5 } }));
    events.push(json!({ "type": "message_stop" }));
    events
}

fn candidates(text: &str, calls: Calls<'_>) -> Vec<Value> {
    let mut parts = vec![
        json!({ "text": "Hmm.", "thought": true }),
        json!({ "text": "", "thoughtSignature": SIGNATURE }),
    ];
    parts.extend(pieces(text).iter().map(|piece| json!({ "text": piece })));
    for (name, arguments) in calls {
        parts.push(json!({ "functionCall": { "name": name, "args": serde_json::from_str::<Value>(arguments).unwrap() } }));
    }
    let mut events = Vec::from_iter(parts.iter().map(
        |part| json!({ "candidates": [{ "content": { "role": "model", "parts": [part] } }] }),
    ));
    let usage =
        json!({ "promptTokenCount": 10, "candidatesTokenCount": 3, "thoughtsTokenCount": 2 });
    events.push(json!({ "candidates": [{ "finishReason": "STOP" }], "usageMetadata": usage }));
    events
}

/// A request's history in letters: `U`ser, `M`odel's text, `C`all and `R`esult. It panics on a malformed call, on empty
/// text, and on a call that has no result.
#[track_caller]
pub fn history(request: &Value) -> String {
    let messages = ["messages", "input", "contents"]
        .iter()
        .find_map(|key| request[key].as_array())
        .unwrap();
    let (mut letters, mut open) = (String::new(), Vec::new());
    for message in messages
        .iter()
        .filter(|message| message["role"] != "system")
    {
        let lists = ["content", "parts", "tool_calls"]
            .iter()
            .filter_map(|key| message[key].as_array());
        for item in [message].into_iter().chain(lists.flatten()) {
            let first = |places: &[&str]| places.iter().find_map(|place| item.pointer(place));
            let result_of = first(&["/tool_call_id", "/tool_use_id", "/functionResponse/name"]);
            if let Some(arguments) = first(&[
                "/function/arguments",
                "/arguments",
                "/input",
                "/functionCall/args",
            ]) {
                let parsed = arguments
                    .as_str()
                    .map(|text| serde_json::from_str::<Value>(text).unwrap());
                assert!(parsed.as_ref().unwrap_or(arguments).is_object(), "{item}");
                open.push(first(&["/call_id", "/id", "/functionCall/name"]).unwrap());
                letters.push('C');
            } else if let Some(id) = result_of.or(item.get("call_id")) {
                assert_eq!(open.remove(0), id);
                letters.push('R');
            } else if let Some(Value::String(text)) = first(&["/content", "/text"])
                && first(&["/thought", "/thoughtSignature"]).is_none()
            {
                assert!(
                    !text.is_empty() && (open.is_empty() || message["role"] != "user"),
                    "{request}"
                );
                letters.push(if message["role"] == "user" { 'U' } else { 'M' });
            }
        }
    }
    assert!(open.is_empty(), "{request}");
    letters
}
