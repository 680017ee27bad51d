//! The replies and results of OpenAI's Chat Completions and Responses.

use serde_json::{Map, Value, json};

use super::Ending;
use super::history::{Ids, Shape, drop_repeated_calls};
use super::wire::{Answer, ModelTurn, ToolCall, first_words, texts};

const CALL: Shape = Shape {
    id: "call_id",
    arguments: "arguments",
    is_text: true,
};
/// The items of Responses' own tools that wait for the program.
const WAITING_ITEMS: &[&str] = &[
    "apply_patch_call",
    "computer_call",
    "local_shell_call",
    "mcp_approval_request",
];

/// A whole completion, or its message.
pub(super) fn read_chat(reply: &Value) -> Option<ModelTurn> {
    let choice = &reply["choices"][0];
    let said = reply.get("choices").map_or(reply, |_| &choice["message"]);
    let mut parts = said["content"].as_array().into_iter().flatten();
    if said["role"] != "assistant" || parts.any(|part| part["type"] == "tool_use") {
        return None;
    }
    let mut message = said.as_object()?.clone();
    let calls = take_chat_calls(&mut message);
    let text: String = said["content"]
        .as_str()
        .map_or_else(|| texts(&said["content"], "text").collect(), Into::into);
    let has_lost_calls = calls.is_empty()
        && ["tool_calls", "function_call"]
            .iter()
            .any(|reason| choice["finish_reason"] == *reason);
    let ending = match choice["finish_reason"].as_str().unwrap_or_default() {
        _ if !first_words([&said["refusal"]]).is_empty() => Ending::Refused,
        "content_filter" => Ending::Refused,
        "insufficient_system_resource" => Ending::Failed,
        "length" | "model_length" => Ending::CutOff,
        _ if has_lost_calls => Ending::Failed,
        other => Ending::of_unknown(other),
    };
    let is_empty = calls.is_empty() && text.is_empty() && said["audio"].is_null();
    Some(ModelTurn {
        messages: Vec::from_iter((!is_empty).then(|| message.into())),
        reason: first_words([
            &said["refusal"],
            &choice["error"]["message"],
            &reply["error"]["message"],
            &json!(
                has_lost_calls.then_some(
                    "it ended to call a tool, and has no call that the server could read"
                )
            ),
            &choice["finish_reason"],
        ]),
        is_last_call_cut: ending == Ending::CutOff,
        calls,
        text,
        ending,
        ..ModelTurn::default()
    })
}

fn take_chat_calls(message: &mut Map<String, Value>) -> Vec<ToolCall> {
    let Some(Value::Array(listed)) = message.get_mut("tool_calls") else {
        return Vec::new();
    };
    listed.retain(Value::is_object);
    drop_repeated_calls(listed, |call| {
        let function = call.get("function")?;
        Some([&call["id"], &function["name"], &function["arguments"]])
    });
    let mut ids = Ids::default();
    let take = |call: &mut Map<String, Value>| {
        let id = ids.ensure(call, "id");
        if let Some(custom) = call.get("custom").filter(|custom| custom.is_object()) {
            return ToolCall::new(Some(id), &custom["name"], &custom["input"]);
        }
        let function = call.get("function").and_then(Value::as_object);
        let mut function = function.cloned().unwrap_or_default();
        let taken = CALL.take_with_id(&mut function, id);
        call.insert("type".into(), "function".into());
        call.insert("function".into(), function.into());
        taken
    };
    let calls: Vec<ToolCall> = listed
        .iter_mut()
        .filter_map(Value::as_object_mut)
        .map(take)
        .collect();
    if calls.is_empty() {
        // vLLM sends an empty list, and OpenAI refuses one.
        message.remove("tool_calls");
    }
    calls
}

/// A whole response, or its `output`.
pub(super) fn read_responses(reply: &Value) -> Option<ModelTurn> {
    let output = reply.get("output").unwrap_or(reply);
    let mut items = output
        .as_array()
        .filter(|_| reply["error"].is_null())?
        .clone();
    drop_repeated_calls(&mut items, |item| {
        (item["type"] == "function_call")
            .then(|| [&item["call_id"], &item["name"], &item["arguments"]])
    });
    let (ending, reason) = responses_ending(reply, &items);
    let is_last_call_cut = items.last().is_some_and(|item| {
        let is_unfinished = item["status"] == "incomplete"
            || (ending == Ending::CutOff && item["status"] != "completed");
        item["type"] == "function_call" && is_unfinished
    });
    // Reasoning is refused without the item that it led to.
    while items.pop_if(|item| item["type"] == "reasoning").is_some() {}

    let (mut ids, mut calls) = (Ids::default(), Vec::new());
    for item in &mut items {
        if item["type"] == "custom_tool_call" {
            let id = item["call_id"].as_str().map(Into::into);
            calls.push(ToolCall {
                is_custom: true,
                ..ToolCall::new(id, &item["name"], &item["input"])
            });
        } else if item["type"] == "function_call" {
            calls.push(CALL.take(item.as_object_mut()?, &mut ids));
        }
    }
    Some(ModelTurn {
        text: items
            .iter()
            .flat_map(|item| texts(&item["content"], "output_text"))
            .collect(),
        messages: items,
        calls,
        ending,
        reason,
        is_last_call_cut,
        ..ModelTurn::default()
    })
}

fn responses_ending(reply: &Value, items: &[Value]) -> (Ending, String) {
    let parts = items.iter().filter_map(|item| item["content"].as_array());
    let refusal = first_words(parts.flatten().map(|part| &part["refusal"]));
    let reason = first_words([&reply["incomplete_details"]["reason"], &reply["status"]]);
    let is_waiting = |item: &Value| WAITING_ITEMS.iter().any(|kind| item["type"] == *kind);
    match reply["status"].as_str().unwrap_or_default() {
        _ if !refusal.is_empty() => (Ending::Refused, refusal),
        "queued" | "in_progress" => (
            Ending::Failed,
            format!("it is still `{reason}`; fetch it again when it is complete"),
        ),
        "failed" | "cancelled" => (Ending::Failed, reason),
        "incomplete" if reason == "content_filter" => (Ending::Refused, reason),
        "incomplete" => (Ending::CutOff, reason),
        _ if items.iter().any(is_waiting) => (Ending::Paused, reason),
        _ => (Ending::Finished, reason),
    }
}

/// Neither API has a flag for failure.
fn marked(answer: &Answer) -> String {
    format!(
        "{}{}",
        if answer.is_error { "Error: " } else { "" },
        answer.text
    )
}

fn data_url((mime, base64): &(String, String)) -> String {
    format!("data:{mime};base64,{base64}")
}

/// A tool message holds only text, and nothing may come between them, so images follow in a user message.
pub(super) fn chat_results(answers: &[(&ToolCall, &Answer)]) -> Vec<Value> {
    let results = answers
        .iter()
        .map(|(call, answer)| json!({ "role": "tool", "tool_call_id": call.id, "content": marked(answer) }));
    let mut pictures = Vec::new();
    for (call, answer) in answers
        .iter()
        .filter(|(_, answer)| !answer.images.is_empty())
    {
        pictures.push(json!({ "type": "text", "text": format!("Returned by `{}`:", call.name) }));
        pictures.extend(
            answer.images.iter().map(
                |image| json!({ "type": "image_url", "image_url": { "url": data_url(image) } }),
            ),
        );
    }
    results
        .chain((!pictures.is_empty()).then(|| json!({ "role": "user", "content": pictures })))
        .collect()
}

pub(super) fn responses_results(answers: &[(&ToolCall, &Answer)]) -> Vec<Value> {
    let result = |(call, answer): &(&ToolCall, &Answer)| {
        let images = answer
            .images
            .iter()
            .map(|image| json!({ "type": "input_image", "image_url": data_url(image) }));
        let output = match answer.images[..] {
            [] => Value::from(marked(answer)),
            _ => [json!({ "type": "input_text", "text": answer.text })]
                .into_iter()
                .chain(images)
                .collect(),
        };
        let kind = if call.is_custom {
            "custom_tool_call_output"
        } else {
            "function_call_output"
        };
        json!({ "type": kind, "call_id": call.id, "output": output })
    };
    answers.iter().map(result).collect()
}
