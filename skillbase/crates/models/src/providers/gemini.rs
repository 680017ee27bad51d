//! Gemini's `generateContent`.

use serde_json::{Map, Value, json};
use skillbase::ToolInfo;
use skillbase::hosting::json;
use skillbase::schema::{SchemaError, rewrite};

use super::Ending;
use super::history::{allowed_name, drop_repeated_calls, is_fit_to_keep, object_of};
use super::wire::{Answer, ModelTurn, ToolCall, check_names, first_words};

/// What Google's SDK lists as supported in a JSON Schema, less references.
const KEYWORDS: &[&str] = &[
    "type",
    "format",
    "description",
    "enum",
    "items",
    "minItems",
    "maxItems",
    "minimum",
    "maximum",
    "anyOf",
    "properties",
    "additionalProperties",
    "required",
];

pub(super) fn declaration(tool: &ToolInfo) -> Result<Value, SchemaError> {
    let is_name = |name: &str| {
        !name.starts_with(|c: char| c.is_ascii_digit())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let mut schema = rewrite::portable(tool.schema(), |node, path| {
        if path.is_empty() {
            check_names(
                node,
                is_name,
                "letters, digits and `_`, with no digit first",
            )
        } else {
            Ok(())
        }
    })?;
    // Recursive tools have been refused with no reason given.
    rewrite::flatten(&mut schema, KEYWORDS)?;
    let mut declaration = json!({ "name": tool.name(), "description": tool.description() });
    let takes_nothing = schema["properties"].as_object().is_some_and(Map::is_empty)
        && schema["additionalProperties"] == false;
    if !takes_nothing {
        declaration["parametersJsonSchema"] = schema;
    }
    Ok(declaration)
}

/// A whole response, or its first candidate's content. The Python SDK writes keys in snake case unless told not to.
pub(super) fn read(reply: &Value) -> Option<ModelTurn> {
    let candidate = &reply["candidates"][0];
    let content = reply
        .get("candidates")
        .map_or(reply, |_| &candidate["content"]);
    let finish = first_words([&candidate["finishReason"], &candidate["finish_reason"]]);
    let block = first_words([
        &reply["promptFeedback"]["blockReason"],
        &reply["prompt_feedback"]["block_reason"],
    ]);
    let mut parts = match content["parts"].as_array() {
        Some(parts) => parts.clone(),
        None if finish.is_empty() && block.is_empty() => return None,
        None => Vec::new(),
    };
    // A part with nothing in it is refused. One with a signature has a second key, and stays.
    parts.retain(|part| *part != json!({ "text": "" }) && *part != json!({}));
    drop_repeated_calls(&mut parts, |part| {
        let call = part.get("functionCall")?;
        Some([&call["id"], &call["name"], &call["args"]])
    });
    let calls = parts.iter_mut().filter_map(take_call).collect();
    let explanation = first_words([&candidate["finishMessage"], &candidate["finish_message"]]);
    let model = first_words([&reply["modelVersion"], &reply["model_version"]]);
    Some(ModelTurn {
        text: parts
            .iter()
            .filter(|part| part["thought"] != true)
            .filter_map(|part| part["text"].as_str())
            .collect(),
        messages: Vec::from_iter(
            (!parts.is_empty()).then(|| json!({ "role": "model", "parts": parts })),
        ),
        calls,
        ending: if block.is_empty() {
            ending_of(&finish)
        } else {
            Ending::Refused
        },
        reason: format!("{block}{finish} {explanation}"),
        is_last_call_cut: false,
        // Gemini 3 was the first to take images in a result.
        images_follow: is_before_gemini_3(&model),
    })
}

fn take_call(part: &mut Value) -> Option<ToolCall> {
    let key = ["functionCall", "function_call"]
        .into_iter()
        .find(|key| part[key].is_object())?;
    let call = &mut part[key];
    let taken = ToolCall::new(
        call["id"].as_str().map(Into::into),
        &call["name"],
        &call["args"],
    );
    if taken.is_too_large() || (!is_fit_to_keep(&call["args"]) && !call["args"].is_null()) {
        call["args"] = object_of(&taken);
    }
    call["name"] = allowed_name(&taken.name).into();
    Some(taken)
}

fn ending_of(finish_reason: &str) -> Ending {
    match finish_reason {
        "" | "STOP" | "FINISH_REASON_UNSPECIFIED" => Ending::Finished,
        // After `CONTINUATION`, Google wants the same request with a token, and never the partial turn.
        "MAX_TOKENS" | "CONTINUATION" => Ending::CutOff,
        "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "LANGUAGE" => {
            Ending::Refused
        }
        _ => Ending::Failed,
    }
}

pub(crate) fn is_before_gemini_3(model: &str) -> bool {
    let version = model.split_once("gemini-").map(|(_, version)| version);
    let major = version.and_then(|version| version.split(['.', '-']).next()?.parse::<u32>().ok());
    major.is_some_and(|major| major < 3)
}

pub(super) fn results(answers: &[(&ToolCall, &Answer)], images_follow: bool) -> Vec<Value> {
    let image = |(mime, data): &(String, String)| json!({ "inlineData": { "mimeType": mime, "data": data } });
    let part = |(call, answer): &(&ToolCall, &Answer)| {
        // A `$ref` key would be read as a pointer to one of the result's parts, so such data goes as text.
        let data = (answer.is_data && !answer.text.contains("\"$ref\""))
            .then(|| json::to_value(&answer.text))
            .flatten();
        let key = if answer.is_error { "error" } else { "output" };
        let mut response = json!({ "name": allowed_name(&call.name), "response": { key: data.unwrap_or_else(|| Value::from(answer.text.as_str())) } });
        if let Some(id) = &call.id {
            response["id"] = id.as_str().into();
        }
        if !answer.images.is_empty() && !images_follow {
            response["parts"] = answer.images.iter().map(image).collect();
        }
        json!({ "functionResponse": response })
    };
    let mut parts: Vec<Value> = answers.iter().map(part).collect();
    if images_follow {
        parts.extend(
            answers
                .iter()
                .flat_map(|(_, answer)| &answer.images)
                .map(image),
        );
    }
    vec![json!({ "role": "user", "parts": parts })]
}
