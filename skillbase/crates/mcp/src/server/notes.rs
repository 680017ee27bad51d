//! What the server itself says in a result, such as that it was cut. Some clients show a model only the text and
//! others only the structured content, so a note goes into both.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

/// The one key of structured content that is ours.
const KEY: &str = "_skillbase_notes";

/// Declares the key in an output schema, and in each of its alternatives.
pub(super) fn declare_in(schema: &mut Value) {
    let Some(node) = schema.as_object_mut() else {
        return;
    };
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let branches = node.get_mut(keyword).and_then(Value::as_array_mut);
        branches.into_iter().flatten().for_each(declare_in);
    }
    if let Value::Object(properties) = node.entry("properties").or_insert(json!({})) {
        properties.insert(
            KEY.into(),
            json!({
                "type": "array",
                "items": { "type": "string" },
                "description": "Notes from the server on this result. Follow them.",
            }),
        );
    }
}

/// Each note is a block of its own, so that JSON in the first stays valid.
pub(super) fn add_to(result: &mut CallToolResult, notes: Vec<String>, is_declared: bool) {
    result.content.extend(notes.iter().map(ContentBlock::text));
    // A server behind the gateway may have left notes of its own.
    if let Some(Value::Object(data)) = result
        .structured_content
        .as_mut()
        .filter(|_| is_declared && !notes.is_empty())
        && let Value::Array(all) = data.entry(KEY).or_insert(json!([]))
    {
        all.extend(notes.into_iter().map(Value::from));
    }
}
