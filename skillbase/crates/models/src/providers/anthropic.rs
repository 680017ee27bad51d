//! Anthropic's Messages.

use serde_json::{Value, json};
use skillbase::ToolInfo;
use skillbase::schema::{SchemaError, rewrite};

use super::history::{Ids, Shape, drop_repeated_calls};
use super::wire::{Answer, ModelTurn, ToolCall, check_names, first_words, texts};
use super::{Ending, strict};

const STRICT_KEYWORDS: &[&str] = &[
    "type",
    "description",
    "enum",
    "anyOf",
    "default",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "minItems",
    "pattern",
    "format",
];
const LIMITS: [(usize, &str); 3] = [
    (20, "strict tools"),
    (24, "optional parameters"),
    (16, "parameters that are unions"),
];

/// What the strict tools of one request have used of [`LIMITS`].
#[derive(Default)]
pub(super) struct Budget([usize; 3]);

/// With a budget, the tool is strict and is charged to it.
pub(super) fn definition(
    tool: &ToolInfo,
    budget: Option<&mut Budget>,
) -> Result<Value, SchemaError> {
    let is_name = |name: &str| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
    };
    let mut schema = rewrite::portable(tool.schema(), |node, path| {
        if path.is_empty() {
            check_names(node, is_name, "letters, digits, `_`, `.` and `-`")
        } else {
            Ok(())
        }
    })?;
    let is_strict = budget
        .map(|budget| make_strict(&mut schema, budget))
        .transpose()?
        .is_some();
    let mut definition =
        json!({ "name": tool.name(), "description": tool.description(), "input_schema": schema });
    if !tool.examples().is_empty() {
        definition["input_examples"] = tool
            .examples()
            .iter()
            .map(|one| one.arguments().clone())
            .collect();
    }
    if is_strict {
        definition["strict"] = true.into();
    }
    Ok(definition)
}

fn make_strict(schema: &mut Value, budget: &mut Budget) -> Result<(), SchemaError> {
    let [tools, mut optional, mut unions] = budget.0;
    rewrite::walk(schema, |node, path| {
        if node.contains_key("$ref") {
            return Err(SchemaError::new(
                path,
                "strict mode cannot express a recursive type; take a flat list, or use `strict_where_possible`",
            ));
        }
        strict::require_closed(node, path)?;
        rewrite::limit_format(node, &[strict::FORMATS, &["uri"]].concat());
        if node.get("minItems").and_then(Value::as_u64) > Some(1) {
            rewrite::describe(node, "minItems");
        }
        if node
            .get("pattern")
            .and_then(Value::as_str)
            .is_some_and(|pattern| {
                ["\\b", "\\B", "(?"]
                    .iter()
                    .any(|part| pattern.contains(part))
            })
        {
            rewrite::describe(node, "pattern");
        }
        rewrite::keep_only(node, STRICT_KEYWORDS);
        for (name, property) in node
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
        {
            optional += usize::from(!strict::is_required(node, name));
            unions += usize::from(property.get("anyOf").or(property.get("oneOf")).is_some());
        }
        Ok(())
    })?;
    let used = [tools + 1, optional, unions];
    if let Some((_, (limit, what))) = used
        .into_iter()
        .zip(LIMITS)
        .find(|(used, (limit, _))| used > limit)
    {
        return Err(SchemaError::new(
            "",
            format!(
                "it would take the request past {limit} {what}; offer fewer, or use `strict_where_possible`"
            ),
        ));
    }
    budget.0 = used;
    Ok(())
}

pub(super) fn read(reply: &Value) -> Option<ModelTurn> {
    const CALL: Shape = Shape {
        id: "id",
        arguments: "input",
        is_text: false,
    };
    let mut blocks = reply["content"].as_array()?.clone();
    drop_repeated_calls(&mut blocks, |block| {
        (block["type"] == "tool_use").then(|| [&block["id"], &block["name"], &block["input"]])
    });
    let ending = match reply["stop_reason"].as_str().unwrap_or_default() {
        "pause_turn" | "compaction" => Ending::Paused,
        "max_tokens" | "model_context_window_exceeded" => Ending::CutOff,
        "refusal" => Ending::Refused,
        "schema_enforcement_failed" => Ending::Failed,
        other => Ending::of_unknown(other),
    };
    let is_last_call_cut = ending == Ending::CutOff
        && blocks
            .last()
            .is_some_and(|block| block["type"] == "tool_use");
    if ending == Ending::CutOff {
        // Thinking is refused without its signature, and a server's call without its result.
        blocks.pop_if(|block| block["type"] == "thinking" || block["type"] == "server_tool_use");
    }
    // A blank text and an empty message are refused too.
    blocks.retain(|block| {
        block["type"] != "text" || !first_words([&block["text"]]).trim().is_empty()
    });

    let mut ids = Ids::default();
    let calls = blocks
        .iter_mut()
        .filter(|block| block["type"] == "tool_use")
        .filter_map(Value::as_object_mut)
        .map(|block| CALL.take(block, &mut ids))
        .collect();
    let text: String = texts(&reply["content"], "text").collect();
    let reason = match first_words([&reply["stop_details"]["explanation"]]) {
        explanation if !explanation.is_empty() => explanation,
        _ if ending == Ending::Refused && !text.trim().is_empty() => text.clone(),
        _ => first_words([&reply["stop_reason"]]),
    };
    Some(ModelTurn {
        messages: Vec::from_iter(
            (!blocks.is_empty()).then(|| json!({ "role": "assistant", "content": blocks })),
        ),
        calls,
        text,
        ending,
        reason,
        is_last_call_cut,
        ..ModelTurn::default()
    })
}

/// All results go in the one user message that follows.
pub(super) fn results(answers: &[(&ToolCall, &Answer)]) -> Vec<Value> {
    let block = |(call, answer): &(&ToolCall, &Answer)| {
        let images = answer.images.iter().map(|(mime, data)| json!({ "type": "image", "source": { "type": "base64", "media_type": mime, "data": data } }));
        let content = match answer.images[..] {
            [] => Value::from(answer.text.as_str()),
            _ => [json!({ "type": "text", "text": answer.text })]
                .into_iter()
                .chain(images)
                .collect(),
        };
        json!({ "type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": answer.is_error })
    };
    vec![json!({ "role": "user", "content": Value::from_iter(answers.iter().map(block)) })]
}
