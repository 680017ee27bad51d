//! Gemini's `generateContent`.

use serde_json::{Map, Value, json};

use super::wire::{Answer, ModelTurn, ToolCall, check_names};
use crate::ToolInfo;
use crate::schema::{SchemaError, rewrite};
use crate::tool::data;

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
    rewrite::unroll_recursion(&mut schema);
    rewrite::walk(&mut schema, |node, _| {
        rewrite::loosen_one_of(node);
        if let Some(Value::Object(patterns)) = rewrite::take(node, "patternProperties") {
            rewrite::note(
                node,
                &format!(
                    "Keys match {}.",
                    patterns.keys().cloned().collect::<Vec<_>>().join(" or ")
                ),
            );
            node.extend(
                patterns
                    .into_iter()
                    .next()
                    .map(|(_, values)| ("additionalProperties".to_owned(), values)),
            );
        }
        rewrite::keep_only(node, KEYWORDS);
        Ok(())
    })?;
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
    let content = reply
        .get("candidates")
        .map_or(reply, |candidates| &candidates[0]["content"]);
    let parts = content["parts"].as_array()?;
    let calls = parts.iter().filter_map(|part| {
        [&part["functionCall"], &part["function_call"]]
            .into_iter()
            .find(|call| call.is_object())
    });
    Some(ModelTurn {
        messages: vec![content.clone()],
        is_cut_off: false,
        calls: calls
            .map(|call| ToolCall::new(&call["id"], &call["name"], &call["args"]))
            .collect(),
        text: parts
            .iter()
            .filter(|part| part["thought"] != true)
            .filter_map(|part| part["text"].as_str())
            .collect(),
    })
}

pub(super) fn results(answers: &[(&ToolCall, &Answer)]) -> Vec<Value> {
    let part = |(call, answer): &(&ToolCall, &Answer)| {
        // A `$ref` key would be read as a pointer to one of the result's parts, so such data goes as text.
        let data = (answer.is_data && !answer.text.contains("\"$ref\""))
            .then(|| data::to_value(&answer.text))
            .flatten();
        let key = if answer.is_error { "error" } else { "output" };
        let mut response = json!({ "name": call.name, "response": { key: data.unwrap_or_else(|| Value::from(answer.text.as_str())) } });
        if let Some(id) = &call.id {
            response["id"] = id.as_str().into();
        }
        if !answer.images.is_empty() {
            response["parts"] = answer
                .images
                .iter()
                .map(|(mime, data)| json!({ "inlineData": { "mimeType": mime, "data": data } }))
                .collect();
        }
        json!({ "functionResponse": response })
    };
    vec![json!({ "role": "user", "parts": Value::from_iter(answers.iter().map(part)) })]
}
